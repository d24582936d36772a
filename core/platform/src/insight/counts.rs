//! What one case adds to the dashboard.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use countersign_types::Timestamp;

use crate::{Result, TaskKind, cases::CaseState, sources::Restriction};

pub const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;

const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// Decisions are counted by the first of these that they took less than, and last those that took longer.
pub const DECISION_TIMES: [Duration; 7] = [
    minutes(1),
    minutes(10),
    minutes(60),
    minutes(4 * 60),
    minutes(24 * 60),
    minutes(3 * 24 * 60),
    minutes(7 * 24 * 60),
];

pub const OPENED: &str = "opened";
pub const CLOSED: &str = "closed";
/// These three go by the day on which the case was opened.
pub const OPEN: &str = "open";
pub const MODEL_STEPS: &str = "asked";
pub const ABSTENTIONS: &str = "abstained";
/// Followed by an index into [`DECISION_TIMES`].
pub const DECIDED: &str = "decided";

#[derive(Debug, Default, PartialEq)]
pub struct Counts {
    /// By measure and day.
    pub amounts: Vec<(String, i64, i64)>,
    /// Those that the case had when it was counted.
    pub restrictions: Vec<Restriction>,
}

pub fn day_of(time: Timestamp) -> i64 {
    time.micros().div_euclid(DAY_MICROS)
}

impl Counts {
    /// As `followed_cases` keeps it: the amounts, and any restrictions on a second line.
    pub fn text(&self) -> Result<String> {
        let amounts = serde_json::to_string(&self.amounts)?;
        if self.restrictions.is_empty() {
            return Ok(amounts);
        }
        Ok(format!("{amounts}\n{}", serde_json::to_string(&self.restrictions)?))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (amounts, restrictions) = text.split_once('\n').unwrap_or((text, "[]"));
        Ok(Self {
            amounts: serde_json::from_str(amounts)?,
            restrictions: serde_json::from_str(restrictions)?,
        })
    }

    /// `before` remembers the day of closing, which a later comment must not move.
    pub fn of(state: &CaseState, before: &Self) -> Self {
        let mut amounts = BTreeMap::<(String, i64), i64>::new();
        let mut add = |measure: &str, day, amount: usize| {
            if amount > 0 {
                *amounts.entry((measure.to_owned(), day)).or_default() += amount as i64;
            }
        };
        let opened = day_of(state.opened_at);
        add(OPENED, opened, 1);
        if state.status().is_open() {
            add(OPEN, opened, 1);
        } else {
            let known = before.amounts.iter().find(|(measure, ..)| measure == CLOSED);
            add(CLOSED, known.map_or(day_of(state.updated_at), |&(_, day, _)| day), 1);
        }

        // An erased case no longer says what was done in it, but that work still counts.
        for (measure, day, amount) in before.amounts.iter().filter(|_| state.erased_at.is_some()) {
            if ![OPENED, OPEN, CLOSED].contains(&measure.as_str()) {
                add(measure, *day, *amount as usize);
            }
        }

        let abstentions = state.tasks.values().filter(|task| task.kind == TaskKind::Abstained);
        let mut steps: BTreeSet<_> = abstentions.map(|task| &task.step).collect();
        add(ABSTENTIONS, opened, steps.len());
        steps.extend(state.traces.iter().map(|(step, _)| step));
        add(MODEL_STEPS, opened, steps.len());

        for action in state.actions.values() {
            crate::autonomy::measures(action).iter().for_each(|(measure, at)| add(measure, day_of(*at), 1));
            if let Some(at) = action.decided_at() {
                let took = DECISION_TIMES.partition_point(|&limit| limit <= at.since(action.waiting.since));
                add(&format!("{DECIDED}{took}"), day_of(at), 1);
            }
        }
        let amounts = amounts.into_iter().map(|((measure, day), amount)| (measure, day, amount)).collect();
        Self { amounts, restrictions: state.restrictions.clone() }
    }
}
