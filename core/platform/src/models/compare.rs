//! Two evals on the same examples.

use std::collections::HashSet;

use countersign_packages::Package;

use super::{EvalReport, EvalRequest, ExampleId, evals::Paper};
use crate::{Error, Operator, Result, policy::COMMAND_LINE};

#[derive(Debug, Clone)]
pub struct EvalComparison {
    pub first: EvalReport,
    pub second: EvalReport,
    /// Of the examples that both sat, those that only the one got right.
    pub only_first: Vec<ExampleId>,
    pub only_second: Vec<ExampleId>,
}

impl Operator {
    /// Each side is a package, which holds the prompts, with a model and a set of lessons. Both sit
    /// the first side's examples. It earns no pass and takes none away.
    pub async fn compare(
        &self,
        sides: [(&Package, &EvalRequest); 2],
        file: Option<&str>,
    ) -> Result<Vec<EvalComparison>> {
        let [(ours, _), (theirs, _)] = sides;
        if ours.character.slug != theirs.character.slug {
            return Err(Error::invalid("package", format!("must be a version of `{}`", ours.character.slug)));
        }
        let paper = Paper { package: ours, file, counts: false };
        // Both before either is sat, so that a mistake in the second costs no run of the first.
        let [first, second] = sides.map(|(package, request)| self.0.plan_eval(package, request, paper));
        let (first, mut second) = (first.await?, second.await?);
        let mut comparisons = Vec::new();
        for first in first {
            let Some(at) = second.iter().position(|second| second.is_same_as(&first)) else { continue };
            let (first, second) =
                (first.sit(COMMAND_LINE).await?, second.remove(at).sit(COMMAND_LINE).await?);
            let (only_first, only_second) = (only_right_in(&first, &second), only_right_in(&second, &first));
            comparisons.push(EvalComparison { first, second, only_first, only_second });
        }
        if comparisons.is_empty() {
            return Err(Error::invalid("package", "must have a model step of the same id and skill"));
        }
        Ok(comparisons)
    }
}

fn only_right_in(one: &EvalReport, other: &EvalReport) -> Vec<ExampleId> {
    let right: HashSet<_> = one.right.iter().collect();
    other.misses.iter().map(|miss| &miss.example).filter(|example| right.contains(example)).cloned().collect()
}

impl EvalComparison {
    /// How often two equally good sides would differ this much or more: a two-sided sign test.
    pub fn chance(&self) -> f64 {
        sign_test(self.only_first.len(), self.only_second.len())
    }
}

fn sign_test(a: usize, b: usize) -> f64 {
    let total = (a + b) as f64;
    // In logarithms, since a half to the power of thousands is zero as a float.
    let terms = (0..=a.min(b)).scan(-total * std::f64::consts::LN_2, |log, count| {
        let term = log.exp();
        *log += ((total - count as f64) / (count as f64 + 1.0)).ln();
        Some(term)
    });
    (2.0 * terms.sum::<f64>()).min(1.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sign_test_gives_the_binomial_tails() {
        for (a, b, expected) in [(0, 0, 1.0), (0, 5, 0.0625), (9, 1, 22.0 / 1024.0), (3000, 3000, 1.0)] {
            assert!((super::sign_test(a, b) - expected).abs() < 1e-9, "{a} against {b}");
        }
    }
}
