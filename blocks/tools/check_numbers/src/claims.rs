use std::collections::HashMap;

use countersign_evidence::{Claim, Conventions, Figures, Finding, Sources, Status};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Checked {
    pub ok: bool,
    why: String,
    figures: Vec<Finding>,
}

/// Each source, and each cited passage, is read once however many claims cite it.
pub(crate) fn check(
    claims: &[Claim],
    sources: &Sources,
    conventions_of: impl Fn(&str) -> Conventions,
) -> Vec<Checked> {
    let citations = sources.citations();
    let (mut conventions, mut passages) = (HashMap::new(), HashMap::new());
    let check = |claim: &Claim| {
        let place = match citations.locate(claim) {
            Ok(place) => place,
            Err(why) => return Checked { ok: false, why, figures: Vec::new() },
        };
        let (text, ends) = (&place.document.text, place.paragraphs.first().zip(place.paragraphs.last()));
        let bytes = ends.map_or(0..0, |(first, last)| first.start..last.end);
        let conventions = *conventions.entry(place.index).or_insert_with(|| conventions_of(text));
        let passage = passages
            .entry((place.index, bytes.clone()))
            .or_insert_with(|| Figures::new(text.get(bytes).unwrap_or_default(), conventions));
        let mut figures = passage.check(&claim.text);
        if let [paragraph] = place.paragraphs {
            for figure in figures.iter_mut().filter(|figure| figure.status == Status::Missing) {
                figure.why = format!("“{}” is not in paragraph {}.", figure.text, paragraph.number);
            }
        }
        let doubts = figures.iter().filter(|figure| figure.status != Status::Found);
        let why = match doubts.map(|figure| &*figure.why).collect::<Vec<_>>().join(" ") {
            _ if figures.is_empty() => "The claim has no figures.".to_owned(),
            doubts if doubts.is_empty() => "Every figure is in the cited text.".to_owned(),
            doubts => doubts,
        };
        Checked { ok: figures.iter().all(Finding::ok), why, figures }
    };
    claims.iter().map(check).collect()
}
