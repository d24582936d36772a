//! One candidate's score, and its explanation.

use std::collections::HashMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::rubric::{Criterion, Rubric};

#[derive(Deserialize)]
pub(crate) struct Candidate {
    pub id: String,
    findings: Option<Vec<Finding>>,
}

#[derive(Deserialize)]
struct Finding {
    criterion: String,
    verdict: Verdict,
    quote: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Met,
    Partly,
    NotMet,
    /// The document was read, and does not say.
    Unknown,
    /// There is no finding that can be used.
    #[serde(skip_deserializing)]
    Missing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MustHaves {
    Met,
    Open,
    NotMet,
}

#[derive(Serialize)]
pub(crate) struct Score<'a> {
    score: Option<String>,
    at_most: String,
    pub must_haves: MustHaves,
    pub needs_person: bool,
    pub why: String,
    criteria: Vec<Line<'a>>,
    /// Exact, for ranking. None if the candidate cannot be scored.
    #[serde(skip)]
    pub points: Option<Decimal>,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    verdict: Verdict,
    weight: String,
    points: Option<String>,
    quote: Option<&'a str>,
    why: String,
    #[serde(skip)]
    earned: Decimal,
    #[serde(skip)]
    criterion: &'a Criterion,
}

impl<'a> Line<'a> {
    fn new(criterion: &'a Criterion, findings: &[&'a Finding]) -> Self {
        let quotes = findings.iter().filter_map(|finding| finding.quote.as_deref());
        let quote = quotes.filter(|quote| quote.contains(char::is_alphanumeric)).min();
        let (weight, none) = (criterion.weight, Decimal::ZERO);
        let (verdict, earned, words) = match findings.first().map(|finding| finding.verdict) {
            None | Some(Verdict::Missing) => (Verdict::Missing, none, "there is no finding"),
            Some(first) if findings.iter().any(|other| other.verdict != first) => {
                (Verdict::Missing, none, "the findings disagree")
            }
            Some(Verdict::Met | Verdict::Partly) if quote.is_none() => {
                (Verdict::Missing, none, "the finding has no quote")
            }
            Some(Verdict::Met) => (Verdict::Met, weight, "met"),
            Some(Verdict::Partly) => (Verdict::Partly, (weight / Decimal::TWO).normalize(), "partly met"),
            Some(Verdict::NotMet) => (Verdict::NotMet, none, "not met"),
            Some(Verdict::Unknown) => (Verdict::Unknown, none, "the document does not say"),
        };
        let points = (verdict != Verdict::Missing).then(|| earned.to_string());
        let tally =
            points.as_ref().map(|points| format!(", {points} of {weight} points")).unwrap_or_default();
        let why = format!("{}: {words}{tally}.", criterion.name());
        Self { id: &criterion.id, verdict, weight: weight.to_string(), points, quote, why, earned, criterion }
    }

    fn is_open(&self) -> bool {
        matches!(self.verdict, Verdict::Unknown | Verdict::Missing)
    }

    fn must_have(&self) -> MustHaves {
        match self.verdict {
            _ if !self.criterion.must_have => MustHaves::Met,
            Verdict::Met => MustHaves::Met,
            Verdict::NotMet => MustHaves::NotMet,
            Verdict::Partly | Verdict::Unknown | Verdict::Missing => MustHaves::Open,
        }
    }
}

impl<'a> Score<'a> {
    /// Findings for a criterion that the rubric no longer has are left aside.
    pub fn new(rubric: &'a Rubric, candidate: &'a Candidate) -> Self {
        let mut findings = HashMap::<_, Vec<_>>::new();
        for finding in candidate.findings.iter().flatten() {
            findings.entry(&finding.criterion).or_default().push(finding);
        }
        let line = |criterion: &'a Criterion| {
            Line::new(criterion, findings.get(&criterion.id).map_or(&[], Vec::as_slice))
        };
        let lines: Vec<_> = rubric.criteria.iter().map(line).collect();
        let earned = lines.iter().map(|line| line.earned).sum::<Decimal>().normalize();
        let open: Decimal =
            lines.iter().filter(|line| line.is_open()).map(|line| line.criterion.weight).sum();
        let must_haves = lines.iter().map(Line::must_have).max().unwrap_or(MustHaves::Met);

        let list = |label: &str, wanted: &dyn Fn(&Line) -> bool| {
            let names: Vec<_> =
                lines.iter().filter(|line| wanted(line)).map(|line| line.criterion.name()).collect();
            (!names.is_empty()).then(|| format!("{label}: {}.", names.join(", ")))
        };
        // A document that says nothing on any criterion was more likely misread than weak.
        let unscored =
            list("Not scored, for lack of a usable finding on", &|line| line.verdict == Verdict::Missing)
                .or_else(|| {
                    lines
                        .iter()
                        .all(Line::is_open)
                        .then(|| "Not scored: nothing was found on any criterion.".into())
                });
        let points = unscored.is_none().then_some(earned);
        let score = rubric.out_of_100(earned);
        let sentences = [
            unscored.or_else(|| {
                Some(format!("{earned} of {} points, which is {score} out of 100.", rubric.total))
            }),
            list("Must-have not met", &|line| line.must_have() == MustHaves::NotMet),
            list("Must-have for a person to check", &|line| line.must_have() == MustHaves::Open),
            list("The document does not say", &|line| line.verdict == Verdict::Unknown),
        ];
        Self {
            score: points.map(|_| score),
            at_most: rubric.out_of_100(earned + open),
            must_haves,
            needs_person: points.is_none() || must_haves == MustHaves::Open,
            why: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
            criteria: lines,
            points,
        }
    }
}
