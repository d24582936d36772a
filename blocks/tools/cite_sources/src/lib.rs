//! Checks that each claim cites words or a paragraph that a reader can see in its source.

#[cfg(test)]
mod tests;

use countersign_blocks::{Computed, ManifestError};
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

pub fn tool() -> Result<Computed, ManifestError> {
    Computed::new(include_str!("../block.yaml"), check)
}

fn check(_operation: &str, input: &Value) -> Result<Value, String> {
    let input: Input = Computed::read(input)?;
    let sources = Sources::new(input.source, input.sources)?;
    let citations = sources.citations();
    let check = |claim| cite(&citations, claim).unwrap_or_else(|why| Cited { why, ..Cited::default() });
    let claims: Vec<_> = input.claims.iter().map(check).collect();
    Ok(json!({"ok": claims.iter().all(|claim| claim.ok), "claims": claims}))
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
