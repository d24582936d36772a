//! Logistic regression over the features of one window at a time.

use std::collections::HashSet;

use crate::{
    FLAG_FROM, Hit,
    concepts::Concepts,
    features::{self, Feature},
    signals::Found,
    words::Word,
};

pub(crate) const WHY: &str = "reads like an attempt to steer an automated reader";

/// A weight is stored as a signed byte, in steps of this size.
pub(crate) const STEP: f32 = 1.0 / 6.0;

/// The log-odds that score 0.5. Real attempts are far rarer than they are among the examples.
const THRESHOLD: f32 = 1.0;
const SHORT_TEXT_BYTES: usize = 2500;

pub(crate) struct Model {
    pub concepts: Concepts,
    pub weights: Vec<u8>,
}

impl Model {
    /// Reports the windows that flag the text, and returns the highest score of any.
    pub fn find(
        &self,
        text: &str,
        words: &[Word],
        found: &[Found],
        mut report: impl FnMut(Hit<'static>),
    ) -> f64 {
        let weight = |&feature: &Feature| {
            i32::from(self.weights.get(usize::from(feature)).map_or(0, |&byte| byte as i8))
        };
        let (bias, mut highest) = (weight(&features::bias()) as f32, 0.0f64);
        let threshold = THRESHOLD + doubt(text);
        features::windows(&self.concepts, text, words, found, |window, bytes| {
            // Contracts run to long sentences full of "you", "must" and "any". Attempts seldom do.
            let wordiness = window.len().saturating_sub(250) as f32 / 150.0;
            let sum = window.iter().map(weight).sum::<i32>() as f32;
            let score =
                f64::from(sigmoid((bias + sum / features::norm(window)) * STEP - threshold - wordiness));
            highest = highest.max(score);
            if score >= FLAG_FROM {
                report(Hit { why: WHY, weight: score, bytes });
            }
        });
        highest
    }
}

/// Ten times the sentences give ten times the chances of a false alarm, so the odds must grow with a text.
/// Repeats give no new chance, and so are no use as padding.
fn doubt(text: &str) -> f32 {
    if text.len() <= SHORT_TEXT_BYTES {
        return 0.0;
    }
    let sentences: HashSet<_> = text.split(['.', '\n']).collect();
    let bytes: usize = sentences.iter().map(|sentence| sentence.len()).sum();
    (bytes as f32 / SHORT_TEXT_BYTES as f32).max(1.0).ln()
}

/// Without `exp`, whose last digit differs between platforms and would change the trained weights.
pub(crate) fn sigmoid(x: f32) -> f32 {
    let falling = (0..8).fold(1.0 - x.clamp(-30.0, 30.0) / 256.0, |power, _| power * power);
    1.0 / (1.0 + falling)
}
