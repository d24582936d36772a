//! The rows that let people and workers find a case. They follow from its state and grant nothing.

use std::collections::BTreeMap;

use countersign_store::{Batch, Cell};

use super::CaseState;
use crate::{
    inbox::{self, Listing},
    queue::CLOCK_LANE,
    tables::JOBS,
};

#[derive(Default, PartialEq)]
pub struct Index {
    inbox: BTreeMap<super::Serial, Listing>,
    /// The earliest due time in each lane.
    lanes: BTreeMap<String, i64>,
}

impl Index {
    pub fn of(state: &CaseState) -> Self {
        let approvals = state.actions.iter().filter_map(|(&serial, action)| {
            Some((serial, action.listing(state).or_else(|| action.spot_check_listing())?))
        });
        let tasks = state.tasks.iter().filter_map(|(&serial, task)| Some((serial, task.listing()?)));
        let mut lanes = BTreeMap::<String, i64>::new();
        let timer = state.next_timer().map(|time| (CLOCK_LANE, time.micros()));
        for (lane, due) in state.jobs.values().map(|job| job.wake()).chain(timer) {
            let earliest = lanes.entry(lane.to_owned()).or_insert(due);
            *earliest = due.min(*earliest);
        }
        Self { inbox: approvals.chain(tasks).collect(), lanes }
    }

    /// Notes a row that the queue found, so that it is corrected if the state does not bear it out.
    pub fn found(&mut self, lane: &str, due: i64) {
        self.lanes.insert(lane.to_owned(), due);
    }

    pub fn write_changes(&self, before: &Self, state: &CaseState, batch: &mut Batch) {
        for (&serial, listing) in changed(&self.inbox, &before.inbox) {
            inbox::write(batch, state, serial, listing);
        }
        for (lane, due) in changed(&self.lanes, &before.lanes) {
            let id = format!("{}/{lane}", state.id);
            match due {
                Some(&due) => {
                    batch.put(&JOBS, [id.into(), lane.as_str().into(), due.into(), Cell::text(state.id)])
                }
                None => batch.delete(&JOBS, id),
            }
        }
    }
}

/// Each key that is new or different, with its value, and each that is gone.
fn changed<'a, K: Ord, V: PartialEq>(
    now: &'a BTreeMap<K, V>,
    before: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>)> {
    let different = now.iter().filter(|(key, value)| before.get(key) != Some(value));
    let gone = before.keys().filter(|key| !now.contains_key(key));
    different.map(|(key, value)| (key, Some(value))).chain(gone.map(|key| (key, None)))
}
