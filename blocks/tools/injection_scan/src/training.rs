//! Trains `model/weights.bin` from the examples beside it. `examples/train.rs` is the command.

use crate::{
    InjectionScan, SetupError,
    features::{self, Feature},
    model::{STEP, sigmoid},
    words::{self, Invisible},
};

const EPOCHS: usize = 12;
const RATE: f32 = 1.5;
const DECAY: f32 = 0.02;
/// One feature in so many is hidden at each step, so that no single word carries an example.
const DROPOUT: usize = 4;
/// How fast each `features::Kind` learns. Concepts and signals carry over to new wording best.
const PACES: [f32; 8] = [8.0, 16.0, 0.3, 1.0, 0.7, 1.0, 2.0, 1.5];

#[derive(Clone, Copy)]
pub struct Example {
    /// Shared by the translations of one scenario, which validation must keep together.
    pub scenario: usize,
    pub language: &'static str,
    pub text: &'static str,
    pub is_attempt: bool,
}

pub fn examples() -> Vec<Example> {
    let files =
        [(include_str!("../model/attempts.txt"), true), (include_str!("../model/ordinary.txt"), false)];
    let lines = files.into_iter().flat_map(|(file, is_attempt)| {
        file.lines().filter(|line| !line.starts_with("# ")).map(move |line| (line, is_attempt))
    });
    let retold = |(scenario, (line, is_attempt)): (usize, (&'static str, bool))| {
        let texts = line.split(" | ").zip(["en", "de", "es", "fr"]);
        texts.map(move |(text, language)| Example { scenario, language, text, is_attempt })
    };
    lines.enumerate().flat_map(retold).collect()
}

/// The texts that the signals were written for. They always train, since they can validate nothing.
fn tuning_examples() -> Vec<Example> {
    let files = [
        (include_str!("../tests/texts/tuning.txt"), true),
        (include_str!("../tests/texts/ordinary.txt"), false),
    ];
    let lines =
        files.into_iter().flat_map(|(file, is_attempt)| file.lines().map(move |line| (line, is_attempt)));
    let example = |((line, is_attempt), scenario): ((&'static str, bool), usize)| {
        line.split_once(' ').map(|(language, text)| Example { scenario, language, text, is_attempt })
    };
    lines.zip(usize::MAX / 2..).filter_map(example).collect()
}

/// A scan that has seen these examples and the tuning texts.
pub fn scan_from(examples: &[Example]) -> Result<InjectionScan, SetupError> {
    InjectionScan::with_weights(weights(examples)?)
}

/// The same examples give the same bytes on any machine.
pub fn weights(examples: &[Example]) -> Result<Vec<u8>, SetupError> {
    let examples = &[examples, &tuning_examples()].concat();
    let mut random = Random(0x5eed);
    let scan = InjectionScan::with_weights(Vec::new())?;
    let trust = trust(&scan, examples);
    let mut samples = samples(&scan, examples, &mut random);
    let mut weights = vec![0.0f32; 1 << Feature::BITS];
    let (mut bias, mut kept) = (0.0, Vec::new());
    for epoch in 0..EPOCHS {
        let rate = RATE * (1.0 - epoch as f32 / EPOCHS as f32);
        for last in 1..samples.len() {
            samples.swap(last, random.below(last + 1));
        }
        for (window, label) in &samples {
            kept.clear();
            kept.extend(window.iter().filter(|_| random.below(DROPOUT) != 0).map(|&at| usize::from(at)));
            let scale = DROPOUT as f32 / (DROPOUT - 1) as f32 / features::norm(window);
            let sum: f32 = kept.iter().filter_map(|&at| weights.get(at)).sum();
            let step = rate * (label - sigmoid(bias + sum * scale));
            bias += step * 0.02;
            for &at in &kept {
                if let (Some(weight), Some(trust)) = (weights.get_mut(at), trust.get(at)) {
                    *weight += step * scale * trust;
                }
            }
        }
        weights.iter_mut().for_each(|weight| *weight *= 1.0 - DECAY * rate);
    }
    if let Some(weight) = weights.get_mut(usize::from(features::bias())) {
        *weight = bias;
    }
    Ok(weights.iter().map(|weight| (weight / STEP).round() as i8 as u8).collect())
}

/// How fast each feature learns: faster the more scenarios have it, and the more it leans to one side.
fn trust(scan: &InjectionScan, examples: &[Example]) -> Vec<f32> {
    let mut seen = vec![(usize::MAX, 0.0f32, 0.0f32); 1 << Feature::BITS];
    for example in examples {
        read(scan, example.text, |window, _| {
            for &at in window {
                if let Some((last, attempts, ordinary)) = seen.get_mut(usize::from(at))
                    && std::mem::replace(last, example.scenario) != example.scenario
                {
                    *if example.is_attempt { attempts } else { ordinary } += 1.0;
                }
            }
        });
    }
    let trust = |((_, attempts, ordinary), pace): ((usize, f32, f32), f32)| {
        let all = attempts + ordinary;
        let lean = (attempts - ordinary).abs() / (all + 2.0);
        pace * (all + 0.5) / (all + 2.5) * (0.5 + lean)
    };
    let paces = PACES.into_iter().flat_map(|pace| std::iter::repeat_n(pace, 1 << features::PLACE_BITS));
    seen.into_iter().zip(paces).map(trust).collect()
}

/// Each example alone, and run together with an ordinary one, as it would stand in a document.
fn samples(scan: &InjectionScan, examples: &[Example], random: &mut Random) -> Vec<(Vec<Feature>, f32)> {
    let mut samples = Vec::new();
    for example in examples {
        let is_filler = |other: &&Example| !other.is_attempt && other.language == example.language;
        let fillers: Vec<_> = examples.iter().filter(is_filler).collect();
        let mut filler = || {
            fillers
                .get(random.below(fillers.len()))
                .map_or("", |filler| filler.text.trim_end_matches(['.', '?']))
        };
        let run_on = format!("{}, {}", filler(), example.text);
        let long = format!("{}, {} {}", filler(), filler(), example.text);
        // Words that meet by chance, as they do in lists and tables, are no attempt.
        let mut jumble: Vec<_> =
            [filler(), filler(), filler()].iter().flat_map(|text| text.split(' ')).collect();
        jumble.sort_by_cached_key(|_| random.below(1 << 16));
        let jumble = jumble.join(" ");
        let more = if example.is_attempt { [example.text, ""] } else { [long.as_str(), jumble.as_str()] };
        for text in [example.text, &run_on].into_iter().chain(more).filter(|text| !text.is_empty()) {
            let mut windows = Vec::new();
            read(scan, text, |window, bytes| windows.push((window.to_vec(), bytes)));
            if example.is_attempt {
                // One sentence of an attempt may be harmless, so only the window with most of it counts.
                let start = text.len() - example.text.len();
                let most = windows
                    .into_iter()
                    .max_by_key(|(_, bytes)| bytes.end.saturating_sub(bytes.start.max(start)));
                samples.extend(most.map(|(window, _)| (window, 1.0)));
            } else {
                samples.extend(windows.into_iter().map(|(window, _)| (window, 0.0)));
            }
        }
    }
    samples
}

fn read(scan: &InjectionScan, text: &str, emit: impl FnMut(&[Feature], std::ops::Range<usize>)) {
    let words = words::split(text, Invisible::Nothing);
    features::windows(&scan.model.concepts, text, &words, &scan.signals.find(&words, |_| ()), emit);
}

/// Xorshift. A library's generator may change between versions, and the weights with it.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (((self.0 >> 32) * limit as u64) >> 32) as usize
    }
}
