//! Scores text for attempts to instruct a model. It is a tripwire: the approval gate is the defence.

mod fold;
mod score;
mod signals;
#[cfg(test)]
mod tests;
mod words;

use std::{ops::Range, sync::Arc};

use countersign_blocks::{
    Attachment, Manifest, ManifestError, Passage, Scan, Scanner, Tool, ToolError, async_trait,
};
use serde_json::Value;
use signals::{Hit, Signals};
use words::Invisible;

const FLAG_FROM: f64 = 0.5;
const HIDDEN_WEIGHT: f64 = 0.8;
const HIDDEN_WHY: &str = "holds text in characters that people cannot see";

pub struct InjectionScan {
    manifest: Arc<Manifest>,
    signals: Signals,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("invalid injection signals: {0}")]
    Signals(String),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

impl InjectionScan {
    pub fn new() -> Result<Self, SetupError> {
        Ok(Self {
            manifest: Manifest::parse(include_str!("../block.yaml"))?,
            signals: Signals::compile(include_str!("../signals.yaml")).map_err(SetupError::Signals)?,
        })
    }
}

impl Scanner for InjectionScan {
    fn scan(&self, text: &str) -> Scan {
        let mut hits = Vec::new();
        self.signals.find(&words::split(text, Invisible::Nothing), |hit| hits.push(hit));
        if !text.is_ascii() {
            if text.contains(fold::is_invisible) {
                self.signals.find(&words::split(text, Invisible::Space), |hit| hits.push(hit));
            }
            let signal = self.signals.all.len();
            hits.extend(hidden_text(text).into_iter().map(|bytes| Hit {
                signal,
                weight: HIDDEN_WEIGHT,
                bytes,
            }));
        }
        let (score, counted) = score::strongest(hits);
        let passage = |hit: Hit| {
            let why = self.signals.all.get(hit.signal).map_or(HIDDEN_WHY, |signal| &signal.why);
            Some(Passage { text: text.get(hit.bytes)?.into(), why: why.into() })
        };
        Scan {
            score,
            flagged: score >= FLAG_FROM,
            passages: counted.into_iter().filter_map(passage).collect(),
        }
    }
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
