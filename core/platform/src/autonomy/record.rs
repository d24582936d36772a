//! What people made of each operation's proposals. The follower of the ledger keeps the counts.

use std::collections::BTreeMap;

use countersign_types::Timestamp;
use serde::Serialize;

use crate::{ActionState, Actor, Platform, Result, Verdict, approvals::Action, cases::aside};

pub const RECORD_DAYS: i64 = 90;
/// Begins each measure, before its name and its operation. It sorts after the dashboard's measures.
pub const RECORD_PREFIX: &str = "work ";
/// Seconds from opening a proposal to deciding it are counted by the first of these that they are under,
/// and last the longer ones.
pub const LOOKING_TIMES: [u64; 5] = [5, 15, 60, 300, 900];
const FEWEST_TO_JUDGE: i64 = 20;
/// For 95% confidence.
const Z: f64 = 1.96;

const UNCHANGED: &str = "unchanged";
const EDITED: &str = "edited";
const REJECTED: &str = "rejected";
const IN_BATCH: &str = "batch";
/// Followed by an index into [`LOOKING_TIMES`].
const LOOKED: &str = "looked";
const ALONE: &str = "alone";
const SAMPLED: &str = "sampled";
const CHECKED: &str = "checked";
const OBJECTED: &str = "objected";

/// A count, with the Wilson interval of its share, in percent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Share {
    pub count: i64,
    pub of: i64,
    pub low: u8,
    pub high: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct OperationRecord {
    pub operation: String,
    pub title: String,
    pub unchanged: Share,
    /// Or sent back for changes.
    pub edited: Share,
    pub rejected: Share,
    /// The median and its interval, as indexes into [`LOOKING_TIMES`].
    pub median_time: Option<[usize; 3]>,
    pub ran_alone: i64,
    pub awaiting_check: i64,
    pub objections: Share,
    /// Nearly all were approved as they came, and most of them within seconds or in a batch.
    pub looks_rubber_stamped: bool,
}

/// What one action adds to the record, and when.
pub fn measures(action: &Action) -> Vec<(String, Timestamp)> {
    let mut names = Vec::new();
    let mut at = action.waiting.since;
    if let Some(vote) = action.deciding_vote().filter(|_| action.step != aside()) {
        at = vote.at;
        names.push(match vote.verdict {
            Verdict::Approve if action.unedited.is_none() => UNCHANGED.to_owned(),
            Verdict::Approve | Verdict::RequestChanges => EDITED.to_owned(),
            Verdict::Reject => REJECTED.to_owned(),
        });
        names.extend(match vote.seconds_spent {
            _ if vote.in_batch => Some(IN_BATCH.to_owned()),
            spent => spent
                .map(|spent| format!("{LOOKED}{}", LOOKING_TIMES.partition_point(|&limit| limit <= spent))),
        });
    } else if action.is_waived() && action.state == ActionState::Confirmed {
        let verdict = action.spot_check.as_ref().and_then(|check| check.verdict.as_ref());
        let applying = [
            (ALONE, true),
            (SAMPLED, action.spot_check.is_some()),
            (CHECKED, verdict.is_some()),
            (OBJECTED, verdict.is_some_and(|verdict| verdict.objection.is_some())),
        ];
        names.extend(applying.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name.to_owned()));
    }
    names.into_iter().map(|name| (format!("{RECORD_PREFIX}{name} {}", action.operation), at)).collect()
}

impl Share {
    fn new(count: i64, of: i64) -> Self {
        if of <= 0 {
            return Self { count, of, low: 0, high: 100 };
        }
        let (hits, all) = (count as f64, of as f64);
        let spread = Z * (hits * (all - hits) / all + Z * Z / 4.0).sqrt();
        let bound = |spread: f64| (100.0 * (hits + Z * Z / 2.0 + spread) / (all + Z * Z) * 1e6).round() / 1e6;
        Self { count, of, low: bound(-spread).floor() as u8, high: bound(spread).ceil() as u8 }
    }
}

/// By the ranks between which the median of such a sample lies.
fn median(bands: &[i64]) -> Option<[usize; 3]> {
    let all = bands.iter().sum::<i64>() as f64;
    let band_of = |rank: f64| {
        let mut so_far = 0;
        bands.iter().position(|count| {
            so_far += count;
            so_far as f64 >= rank.ceil().min(all).max(1.0)
        })
    };
    let spread = Z * all.sqrt() / 2.0;
    Some([band_of(all / 2.0 - spread)?, band_of(all / 2.0)?, band_of(all / 2.0 + spread + 1.0)?])
}

impl Platform {
    /// Of the last [`RECORD_DAYS`] days. It trails the cases by a few seconds.
    pub async fn track_record(&self, actor: &Actor, slug: &str) -> Result<Vec<OperationRecord>> {
        self.policy.may_administer(actor)?;
        actor.directory().require_character(slug)?;
        let mut operations = BTreeMap::<String, BTreeMap<String, i64>>::new();
        for (measure, amount) in self.sums_from(slug, RECORD_PREFIX, RECORD_DAYS).await? {
            let named = measure.strip_prefix(RECORD_PREFIX).and_then(|named| named.split_once(' '));
            if let Some((name, operation)) = named.filter(|_| amount > 0) {
                operations.entry(operation.to_owned()).or_default().insert(name.to_owned(), amount);
            }
        }
        let record = |(operation, counts): (String, BTreeMap<String, i64>)| {
            let count = |name: &str| counts.get(name).copied().unwrap_or(0);
            let looked: Vec<_> =
                (0..=LOOKING_TIMES.len()).map(|band| count(&format!("{LOOKED}{band}"))).collect();
            let decided = count(UNCHANGED) + count(EDITED) + count(REJECTED);
            let hasty = looked.first().unwrap_or(&0) + count(IN_BATCH);
            let name =
                operation.split_once('.').map(|(block, operation)| countersign_packages::OperationRef {
                    block: block.to_owned(),
                    operation: operation.to_owned(),
                });
            OperationRecord {
                title: name.map_or_else(|| operation.clone(), |name| self.operation_title(&name)),
                operation,
                unchanged: Share::new(count(UNCHANGED), decided),
                edited: Share::new(count(EDITED), decided),
                rejected: Share::new(count(REJECTED), decided),
                median_time: median(&looked),
                ran_alone: count(ALONE),
                awaiting_check: count(SAMPLED) - count(CHECKED),
                objections: Share::new(count(OBJECTED), count(CHECKED)),
                looks_rubber_stamped: decided >= FEWEST_TO_JUDGE
                    && count(UNCHANGED) * 100 >= decided * 95
                    && hasty * 2 > decided,
            }
        };
        Ok(operations.into_iter().map(record).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_published_values_and_hold_their_share() {
        let bounds = |count, of| (Share::new(count, of).low, Share::new(count, of).high);
        // Newcombe 1998, table II: 0.2553 to 0.3662, 0 to 0.1611, and 0.0061 to 0.1718.
        assert_eq!([bounds(81, 263), bounds(0, 20), bounds(1, 29)], [(25, 37), (0, 17), (0, 18)]);
        for (count, of) in (1..60).flat_map(|of| (0..=of).map(move |count| (count, of))) {
            let (low, high) = bounds(count, of);
            assert!(i64::from(low) * of <= count * 100 && count * 100 <= i64::from(high) * of && high <= 100);
        }
        assert_eq!(
            [median(&[0, 0]), median(&[0, 1]), median(&[45, 10, 45])],
            [None, Some([1; 3]), Some([0, 1, 2])]
        );
    }
}
