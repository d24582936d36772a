//! Checks that each claim cites words or a paragraph that a reader can see in its source.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use countersign_blocks::{Attachment, Manifest, ManifestError, Tool, ToolError, async_trait};
use countersign_evidence::{Citations, Claim, Given, Named, Sources};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Input {
    source: Option<Given>,
    #[serde(default)]
    sources: Vec<Named>,
    claims: Vec<Claim>,
}

#[derive(Default, Serialize)]
struct Cited<'a> {
    ok: bool,
    why: String,
    source: Option<&'a str>,
    paragraph: Option<u32>,
    page: Option<u32>,
    start: Option<usize>,
    end: Option<usize>,
}

pub struct CiteSources {
    manifest: Arc<Manifest>,
}

impl CiteSources {
    pub fn new() -> Result<Self, ManifestError> {
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))? })
    }
}

#[async_trait]
impl Tool for CiteSources {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, _files: &[Attachment]) -> Result<Value, ToolError> {
        if operation != "check" {
            return Err(ToolError(format!("The cite_sources block has no operation `{operation}`.")));
        }
        let input = Input::deserialize(input)
            .map_err(|error| ToolError(format!("The input cannot be read: {error}.")))?;
        let sources = Sources::new(input.source, input.sources).map_err(ToolError)?;
        let citations = sources.citations();
        let check = |claim| cite(&citations, claim).unwrap_or_else(|why| Cited { why, ..Cited::default() });
        let claims: Vec<_> = input.claims.iter().map(check).collect();
        Ok(json!({"ok": claims.iter().all(|claim| claim.ok), "claims": claims}))
    }
}

fn cite<'a>(citations: &Citations<'a>, claim: &Claim) -> Result<Cited<'a>, String> {
    if claim.quote.is_none() && claim.paragraph.is_none() {
        return Err("The claim has neither a quote nor a paragraph.".into());
    }
    let place = citations.locate(claim)?;
    let paragraph = place.paragraphs.first().ok_or("The claim cites no paragraph of the source.")?;
    let why = match claim.quote {
        Some(_) => format!("The quote is in paragraph {}.", paragraph.number),
        None => format!("The source has a paragraph {}.", paragraph.number),
    };
    Ok(Cited {
        ok: true,
        why,
        source: place.name,
        paragraph: Some(paragraph.number),
        page: paragraph.page,
        start: Some(place.bytes.start),
        end: Some(place.bytes.end),
    })
}
