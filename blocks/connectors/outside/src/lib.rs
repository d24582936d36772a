//! Blocks that an operator adds as folders: commands, HTTP endpoints and MCP servers.

mod block;
mod command;
mod endpoint;
mod folder;
mod manifest;
mod mcp;
mod program;
mod settings;
#[cfg(all(test, unix))]
mod tests;

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
pub use block::Block;
use countersign_blocks::Call;
use serde_json::{Value, json};
pub use settings::Settings;

const LONGEST_OUTPUT: usize = 4 << 20;

/// What the installation gives its blocks.
pub struct Host<'a> {
    /// The `[blocks.NAME]` tables.
    pub settings: &'a BTreeMap<String, Settings>,
    /// The names of the built-in blocks.
    pub taken: &'a [String],
    /// Each program gets a folder in here to write in.
    pub homes: &'a Path,
    /// Must follow no redirects.
    pub http: &'a reqwest::Client,
}

#[derive(Default)]
pub struct Found {
    pub blocks: Vec<Arc<Block>>,
    /// For each block that was set aside, which and why.
    pub problems: Vec<String>,
}

/// Loads each folder in `parents` as a block. It runs and calls nothing.
pub fn find(parents: &[PathBuf], host: &Host<'_>) -> Found {
    let (mut found, mut named) = (Found::default(), BTreeMap::<String, Vec<PathBuf>>::new());
    for parent in parents {
        match folders_in(parent) {
            Ok(folders) => {
                folders.into_iter().for_each(|(name, path)| named.entry(name).or_default().push(path))
            }
            Err(error) => {
                found.problems.push(format!("cannot read the blocks in {}: {error}", parent.display()))
            }
        }
    }
    for (name, folders) in &named {
        for folder in folders {
            // Settings go by name, so neither of two namesakes may have the secrets.
            let block = match folders.len() {
                1 => Block::load(name, folder, host),
                _ => Err("another folder of blocks has one of the same name".to_owned()),
            };
            match block {
                Ok(block) => found.blocks.push(Arc::new(block)),
                Err(why) => found.problems.push(format!("{} is set aside: {why}", folder.display())),
            }
        }
    }
    let unused = host.settings.keys().filter(|name| !named.contains_key(*name));
    found.problems.extend(unused.map(|name| format!("[blocks.{name}] names no block's folder")));
    found
}

fn folders_in(parent: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let mut entries: Vec<_> =
        fs::read_dir(parent)?.map(|entry| entry.map(named)).collect::<Result<_, _>>()?;
    entries.retain(|(name, path)| !name.starts_with('.') && !path.is_file());
    Ok(entries)
}

/// What a command reads, and what an endpoint is sent.
fn request(call: Call<'_>) -> Value {
    let files = call.files.iter().map(
        |attachment| json!({ "file": attachment.file, "base64": BASE64_STANDARD.encode(&attachment.bytes) }),
    );
    json!({ "operation": call.operation, "key": call.key, "input": call.payload, "files": Value::from_iter(files) })
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// A manifest's author chooses the names, and they must also work in TOML, CEL and the environment.
fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}
