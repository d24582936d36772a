//! Adds up the signals that stand close together, so that a long document does not collect a score.

use crate::signals::Hit;

/// About a paragraph, in bytes.
const REACH: usize = 300;

/// The highest score of any stretch of the text, and the hits that make it, strongest first.
pub(crate) fn strongest(mut hits: Vec<Hit>) -> (f64, Vec<Hit>) {
    hits.sort_by_key(|hit| hit.bytes.start);
    let (mut best, mut near, mut counted) = ((0.0, Vec::new()), Vec::new(), Vec::<&Hit>::new());
    for (at, first) in hits.iter().enumerate() {
        near.clear();
        near.extend(hits.iter().skip(at).take_while(|hit| hit.bytes.start <= first.bytes.start + REACH));
        near.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.signal.cmp(&b.signal)));
        counted.clear();
        for &hit in &near {
            // A signal counts once, and so do words that a stronger signal has counted.
            let covers =
                |other: &Hit| other.bytes.start <= hit.bytes.start && hit.bytes.end <= other.bytes.end;
            if !counted.iter().any(|other| other.signal == hit.signal || covers(other)) {
                counted.push(hit);
            }
        }
        let score = 1.0 - counted.iter().map(|hit| 1.0 - hit.weight).product::<f64>();
        if score > best.0 {
            best = (score, counted.iter().copied().cloned().collect());
        }
    }
    ((best.0 * 100.0).round() / 100.0, best.1)
}
