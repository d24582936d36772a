use std::{
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use countersign_blocks::{Attachment, FileRef, Operation, Tool};
use countersign_platform::MOST_FILE_BYTES;
use countersign_types::{Digest, Id};
use serde_json::{Value, json};

use super::say;
use crate::{args::ToolOptions, wiring};

struct Chosen<'a> {
    tool: &'a dyn Tool,
    name: &'a str,
    operation: &'a Operation,
}

pub async fn run(options: ToolOptions) -> Result<()> {
    let tools = wiring::tools_by_themselves(options.name.split('.').next())?;
    let chosen = choose(&tools, &options.name)?;
    if let Some(path) = &options.lines {
        return run_lines(&chosen, path).await;
    }
    let output = match (&options.file, &options.input) {
        (Some(path), _) => {
            let attachment = attach(path)?;
            chosen.run(&json!({ "file": attachment.file }), &[attachment]).await?
        }
        (_, input) => {
            let input = serde_json::from_str(input.as_deref().unwrap_or_default())
                .context("--input is not valid JSON")?;
            chosen.run(&input, &[]).await?
        }
    };
    say!("{output}");
    Ok(())
}

async fn run_lines(chosen: &Chosen<'_>, path: &Path) -> Result<()> {
    let bytes: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?),
    };
    let text =
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut out = BufWriter::new(std::io::stdout());
    for (number, line) in (1..).zip(BufReader::new(text).lines()) {
        let place = || format!("{}, line {number}", path.display());
        let line = line.with_context(place)?;
        if !line.trim().is_empty() {
            let mut input: Value =
                serde_json::from_str(&line).context("not valid JSON").with_context(place)?;
            // A data set's lines carry ids and labels beside what the tool reads.
            let known = chosen.operation.input.json().get("properties").and_then(Value::as_object);
            input
                .as_object_mut()
                .zip(known)
                .into_iter()
                .for_each(|(fields, known)| fields.retain(|name, _| known.contains_key(name)));
            writeln!(out, "{}", chosen.run(&input, &[]).await.with_context(place)?)?;
        }
    }
    Ok(out.flush()?)
}

impl Chosen<'_> {
    async fn run(&self, input: &Value, files: &[Attachment]) -> Result<Value> {
        self.operation.input.check(input)?;
        Ok(self.tool.run(self.name, input, files).await?)
    }
}

/// A tool's first operation is its main one.
fn choose<'a>(tools: &'a [Arc<dyn Tool>], wanted: &str) -> Result<Chosen<'a>> {
    let mut all = tools.iter().flat_map(|tool| {
        tool.manifest().operations.iter().map(|(name, operation)| Chosen { tool: &**tool, name, operation })
    });
    let full_name = |chosen: &Chosen<'_>| format!("{}.{}", chosen.tool.manifest().name, chosen.name);
    let known: Vec<_> = all.clone().map(|chosen| full_name(&chosen)).collect();
    match all.find(|chosen| chosen.tool.manifest().name == wanted || full_name(chosen) == wanted) {
        Some(chosen) => Ok(chosen),
        None => bail!("there is no tool `{wanted}`. Choose from {}", known.join(", ")),
    }
}

fn attach(path: &Path) -> Result<Attachment> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() <= MOST_FILE_BYTES,
        "{} is larger than the limit of {} MiB",
        path.display(),
        MOST_FILE_BYTES >> 20
    );
    let file = FileRef {
        file_id: Id::generate(),
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        media_type: "application/octet-stream".to_owned(),
        size: bytes.len() as u64,
        sha256: Digest::of(&[&bytes]),
    };
    Ok(Attachment { file, bytes: bytes.into() })
}
