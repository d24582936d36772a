//! A quote covers whole numbers, with their signs: neither 234 nor 1 234 is in "(1 234)".

use std::ops::Range;

use crate::figure::{Conventions, Figure, Sign, digit, figures};

struct Number {
    digits: Range<usize>,
    bytes: Range<usize>,
    sign: Sign,
}

pub(super) struct Numbers {
    conventions: Conventions,
    all: Vec<Number>,
}

impl Numbers {
    pub fn new(source: &str) -> Self {
        let conventions = Conventions::of(source);
        Self { conventions, all: numbers(source, conventions) }
    }

    /// The range with the minus signs at its ends, unless the quote cuts a number or changes a sign.
    pub fn quoted_whole(&self, source: &str, range: Range<usize>, quote: &str) -> Option<Range<usize>> {
        let rest = self.all.get(self.all.partition_point(|number| number.digits.end <= range.start)..)?;
        let touched = rest.get(..rest.partition_point(|number| number.digits.start < range.end))?;
        let mut whole = range.clone();
        for number in touched {
            let written = source.get(number.bytes.clone())?;
            let place = |signs: &[char]| written.find(signs).map(|at| number.bytes.start + at);
            let bracket = place(&['(', '（']).unwrap_or(number.digits.start);
            if bracket < range.start || range.end < number.digits.end {
                return None;
            }
            if number.sign == Sign::Minus
                && let Some(minus) = place(&['-', '‐', '‑', '‒', '–', '−', '－'])
            {
                whole = whole.start.min(minus)..whole.end.max(source.ceil_char_boundary(minus + 1));
            }
        }
        let quoted = numbers(quote, self.conventions);
        (negatives(source, range.start, touched) == negatives(quote, 0, &quoted)).then_some(whole)
    }
}

fn numbers(text: &str, conventions: Conventions) -> Vec<Number> {
    let number = |Figure { digits, bytes, sign, .. }| Some(Number { digits: digits?, bytes, sign });
    figures(text, conventions).into_iter().filter_map(number).collect()
}

/// For each number with a minus, how many digits stand between it and the one before.
fn negatives(text: &str, mut from: usize, numbers: &[Number]) -> Vec<usize> {
    let count = |number: &Number| {
        let between = text.get(from..number.digits.start).unwrap_or_default();
        from = number.digits.start;
        between.chars().filter_map(digit).count()
    };
    numbers.iter().filter(|number| number.sign == Sign::Minus).map(count).collect()
}
