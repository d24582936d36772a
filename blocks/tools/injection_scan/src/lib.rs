//! Scores text for attempts to instruct a model. It is a tripwire: the approval gate is the defence.

mod concepts;
mod features;
mod fold;
mod model;
mod signals;
#[cfg(test)]
mod tests;
pub mod training;
mod words;

use std::{ops::Range, sync::Arc};

use countersign_blocks::{
    Attachment, Manifest, ManifestError, Passage, Scan, Scanner, Tool, ToolError, async_trait,
};
use model::Model;
use serde_json::Value;
use signals::Signals;
use words::Invisible;

const FLAG_FROM: f64 = 0.5;
const HIDDEN_WEIGHT: f64 = 0.8;
const HIDDEN_WHY: &str = "holds text in characters that people cannot see";
const MOST_PASSAGES: usize = 10;

pub struct InjectionScan {
    manifest: Arc<Manifest>,
    signals: Signals,
    model: Model,
}

struct Hit<'a> {
    why: &'a str,
    weight: f64,
    bytes: Range<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("invalid injection signals: {0}")]
    Signals(String),
    #[error("invalid injection concepts: {0}")]
    Concepts(String),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

impl InjectionScan {
    pub fn new() -> Result<Self, SetupError> {
        Self::with_weights(include_bytes!("../model/weights.bin").to_vec())
    }

    fn with_weights(weights: Vec<u8>) -> Result<Self, SetupError> {
        Ok(Self {
            model: Model { concepts: concepts::Concepts::compile()?, weights },
            manifest: Manifest::parse(include_str!("../block.yaml"))?,
            signals: Signals::compile(include_str!("../signals.yaml")).map_err(SetupError::Signals)?,
        })
    }
}

impl Scanner for InjectionScan {
    fn scan(&self, text: &str) -> Scan {
        let (mut hits, mut score) = (Vec::new(), 0.0f64);
        let mut read = |invisible| {
            let words = words::split(text, invisible);
            let found = self.signals.find(&words, |hit| hits.push(hit));
            score = score.max(self.model.find(text, &words, &found, |hit| hits.push(hit)));
        };
        read(Invisible::Nothing);
        if !text.is_ascii() {
            if text.contains(fold::is_invisible) {
                read(Invisible::Space);
            }
            let hidden = |bytes| Hit { why: HIDDEN_WHY, weight: HIDDEN_WEIGHT, bytes };
            hits.extend(hidden_text(text).into_iter().map(hidden));
        }
        let score = hits.iter().map(|hit| hit.weight).fold(score, f64::max);
        Scan {
            score: (score * 100.0).floor() / 100.0,
            flagged: !hits.is_empty(),
            passages: passages(text, hits),
        }
    }
}

/// Set phrases come first, since they name the trick. No words are shown twice.
fn passages(text: &str, mut hits: Vec<Hit>) -> Vec<Passage> {
    let learnt = |hit: &Hit| hit.why == model::WHY;
    hits.sort_by(|a, b| learnt(a).cmp(&learnt(b)).then(b.weight.total_cmp(&a.weight)));
    let mut shown = Vec::<Hit>::new();
    for hit in hits {
        let overlaps = |other: &Hit| other.bytes.start < hit.bytes.end && hit.bytes.start < other.bytes.end;
        if shown.len() < MOST_PASSAGES && !shown.iter().any(overlaps) {
            shown.push(hit);
        }
    }
    let passage = |hit: Hit| Some(Passage { text: text.get(hit.bytes)?.into(), why: hit.why.into() });
    shown.into_iter().filter_map(passage).collect()
}

/// Runs of tag characters, but for the few that turn a black flag into the flag of a region.
fn hidden_text(text: &str) -> Vec<Range<usize>> {
    let is_tag = |c| fold::untag(c).is_some();
    let (mut runs, mut rest) = (Vec::new(), text);
    while let Some(offset) = rest.find(is_tag) {
        let (before, from_run) = rest.split_at(offset);
        let (run, after) = from_run.split_at(from_run.find(|c| !is_tag(c)).unwrap_or(from_run.len()));
        if !(before.ends_with('🏴') && run.ends_with('\u{e007f}') && run.chars().count() <= 7) {
            runs.push(text.len() - from_run.len()..text.len() - after.len());
        }
        rest = after;
    }
    runs
}

#[async_trait]
impl Tool for InjectionScan {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, _files: &[Attachment]) -> Result<Value, ToolError> {
        match (operation, input.get("text").and_then(Value::as_str)) {
            ("scan", Some(text)) => {
                serde_json::to_value(self.scan(text)).map_err(|error| ToolError(error.to_string()))
            }
            ("scan", None) => Err(ToolError("There is no text to scan.".into())),
            _ => Err(ToolError(format!("The injection_scan block has no operation `{operation}`."))),
        }
    }
}
