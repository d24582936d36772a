//! How many calls this process makes to each service at once.

use std::{collections::HashMap, sync::Arc};

use countersign_blocks::Readiness;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::Platform;

const CONNECTOR_CALLS: usize = 64;

#[derive(Clone)]
pub struct Lanes {
    state: Arc<Mutex<State>>,
    nudge: Arc<Notify>,
}

#[derive(Default)]
struct State {
    /// False in a process that does not run steps, or is stopping.
    open: bool,
    lanes: HashMap<String, Lane>,
}

#[derive(Default)]
struct Lane {
    busy: usize,
    /// Whether older jobs are waiting, which new ones must not overtake.
    backlog: bool,
}

/// Room for one call, until it is dropped.
pub struct Slot {
    lanes: Lanes,
    lane: String,
}

impl Lanes {
    pub fn new(nudge: Arc<Notify>) -> Self {
        Self { state: Arc::default(), nudge }
    }

    pub fn set_open(&self, open: bool) {
        self.state.lock().open = open;
    }

    /// Notes which lanes still have jobs waiting, after a round of polling.
    pub fn set_backlogs(&self, waiting: &[String]) {
        let mut state = self.state.lock();
        state.lanes.values_mut().for_each(|lane| lane.backlog = false);
        waiting.iter().for_each(|lane| state.lanes.entry(lane.clone()).or_default().backlog = true);
    }
}

impl Platform {
    pub(super) fn take_slot(&self, name: &str, has_waited: bool) -> Option<Slot> {
        let (capacity, lanes) = (self.capacity(name), &self.queue.lanes);
        let mut state = lanes.state.lock();
        let open = state.open;
        let lane = state.lanes.entry(name.to_owned()).or_default();
        lane.backlog |= lane.busy >= capacity;
        (open && lane.busy < capacity && (has_waited || !lane.backlog)).then(|| {
            lane.busy += 1;
            Slot { lanes: lanes.clone(), lane: name.to_owned() }
        })
    }

    pub(super) fn free_slots(&self, name: &str) -> usize {
        let busy = self.queue.lanes.state.lock().lanes.get(name).map_or(0, |lane| lane.busy);
        self.capacity(name).saturating_sub(busy)
    }

    fn capacity(&self, lane: &str) -> usize {
        match lane.split_once('/') {
            Some(("model", name)) if let Some(model) = self.models.get(name) => match model.readiness() {
                Readiness::Preparing(_) => 0,
                Readiness::Ready | Readiness::Unavailable(_) => model.info().concurrency.max(1),
            },
            Some(("tool", _)) => std::thread::available_parallelism().map_or(2, |cores| cores.get() * 2),
            _ => CONNECTOR_CALLS,
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(lane) = self.lanes.state.lock().lanes.get_mut(&self.lane) {
            lane.busy -= 1;
            if lane.backlog {
                self.lanes.nudge.notify_one();
            }
        }
    }
}
