//! Scores text for attempts to instruct a model. It is a tripwire: the approval gate is the defence.

mod fold;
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
const MOST_PASSAGES_PER_SIGNAL: usize = 3;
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

/// One signal's strongest hits. A signal counts once, however often it occurs.
#[derive(Clone, Default)]
struct Tally {
    weight: f64,
    places: Vec<Range<usize>>,
}

impl Tally {
    fn covers(&self, bytes: &Range<usize>) -> bool {
        self.places.iter().any(|place| place.start <= bytes.start && bytes.end <= place.end)
    }

    fn overlaps(&self, bytes: &Range<usize>) -> bool {
        self.places.iter().any(|place| place.start < bytes.end && bytes.start < place.end)
    }

    fn add(&mut self, weight: f64, bytes: Range<usize>) {
        if weight > self.weight {
            *self = Self { weight, places: Vec::new() };
        }
        if weight == self.weight && !self.overlaps(&bytes) && self.places.len() < MOST_PASSAGES_PER_SIGNAL {
            self.places.push(bytes);
        }
    }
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
        let mut tallies = vec![Tally::default(); self.signals.all.len()];
        let mut read = |invisible| {
            self.signals.find(&words::split(text, invisible), |Hit { signal, weight, bytes }| {
                if let Some(tally) = tallies.get_mut(signal) {
                    tally.add(weight, bytes);
                }
            });
        };
        read(Invisible::Nothing);
        let mut hidden = Tally::default();
        if !text.is_ascii() {
            if text.contains(fold::is_invisible) {
                read(Invisible::Space);
            }
            hidden = hidden_text(text);
        }
        tallies.push(hidden);

        let whys = self.signals.all.iter().map(|signal| signal.why.as_str()).chain([HIDDEN_WHY]);
        let (mut innocence, mut passages) = (1.0, Vec::new());
        for (why, tally) in whys.zip(&tallies) {
            // Words that a stronger signal has counted are no further evidence.
            let stronger = || tallies.iter().filter(|other| other.weight > tally.weight);
            let fresh = tally.places.iter().filter(|bytes| !stronger().any(|other| other.covers(bytes)));
            let known = passages.len();
            let texts = fresh.filter_map(|bytes| text.get(bytes.clone()));
            passages.extend(texts.map(|text| Passage { text: text.into(), why: why.into() }));
            if passages.len() > known {
                innocence *= 1.0 - tally.weight;
            }
        }
        let score = ((1.0 - innocence) * 100.0).round() / 100.0;
        Scan { score, flagged: score >= FLAG_FROM, passages }
    }
}

/// Runs of tag characters, but for the few that turn a black flag into the flag of a region.
fn hidden_text(text: &str) -> Tally {
    let is_tag = |c| fold::untag(c).is_some();
    let (mut tally, mut rest) = (Tally::default(), text);
    while let Some(offset) = rest.find(is_tag) {
        let (before, from_run) = rest.split_at(offset);
        let (run, after) = from_run.split_at(from_run.find(|c| !is_tag(c)).unwrap_or(from_run.len()));
        if !(before.ends_with('🏴') && run.ends_with('\u{e007f}') && run.chars().count() <= 7) {
            tally.add(HIDDEN_WEIGHT, text.len() - from_run.len()..text.len() - after.len());
        }
        rest = after;
    }
    tally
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
