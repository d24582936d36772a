//! How many calls this process makes to each service, at once and in a minute.

use std::{
    collections::{BTreeMap, HashMap},
    num::{NonZeroU32, NonZeroUsize},
    sync::Arc,
    time::Duration,
};

use countersign_blocks::Readiness;
use countersign_types::Timestamp;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Notify;

use crate::Platform;

const CONNECTOR_CALLS: usize = 64;
/// Calls that were not made in the last second can be made up for, since the queue polls in rounds.
const BURST: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// For each account of one connector, on each node.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub concurrency: Option<NonZeroUsize>,
    pub per_minute: Option<NonZeroU32>,
}

#[derive(Clone)]
pub struct Lanes(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    nudge: Arc<Notify>,
    limits: BTreeMap<String, Limits>,
    tool_calls: usize,
}

#[derive(Default)]
struct State {
    /// False in a process that does not run steps, or is stopping.
    open: bool,
    models_wait: bool,
    lanes: HashMap<String, Lane>,
}

#[derive(Default)]
struct Lane {
    busy: usize,
    /// Whether older jobs are waiting, which new ones must not overtake.
    backlog: bool,
    /// When the next call would be due, if all came evenly.
    next_call: Timestamp,
    paused_until: Timestamp,
}

#[derive(Clone, Copy)]
struct Capacity {
    at_once: usize,
    between_calls: Duration,
}

/// Room for one call, until it is dropped.
pub struct Slot {
    lanes: Lanes,
    lane: String,
}

impl Lanes {
    pub fn new(nudge: Arc<Notify>, limits: BTreeMap<String, Limits>) -> Self {
        let tool_calls = std::thread::available_parallelism().map_or(2, |cores| cores.get() * 2);
        Self(Arc::new(Shared { state: Mutex::default(), nudge, limits, tool_calls }))
    }

    pub fn set_open(&self, open: bool) {
        self.0.state.lock().open = open;
    }

    pub fn set_models_wait(&self, wait: bool) {
        self.0.state.lock().models_wait = wait;
    }

    /// Notes which lanes still have jobs waiting, after a round of polling.
    pub fn set_backlogs(&self, waiting: &[String]) {
        let mut state = self.0.state.lock();
        state.lanes.values_mut().for_each(|lane| lane.backlog = false);
        waiting.iter().for_each(|lane| state.lanes.entry(lane.clone()).or_default().backlog = true);
    }
}

impl Lane {
    fn room(&self, Capacity { at_once, between_calls }: Capacity, now: Timestamp) -> usize {
        let by_rate = match (now + BURST).since(self.next_call.max(now)).as_micros() {
            _ if now < self.paused_until => 0,
            _ if between_calls.is_zero() => usize::MAX,
            unspent => {
                usize::try_from(unspent.div_ceil(between_calls.as_micros().max(1))).unwrap_or(usize::MAX)
            }
        };
        at_once.saturating_sub(self.busy).min(by_rate)
    }
}

impl Platform {
    pub(super) fn take_slot(&self, name: &str, has_waited: bool) -> Option<Slot> {
        let (capacity, lanes, now) = (self.capacity(name), &self.queue.lanes, self.now());
        let mut state = lanes.0.state.lock();
        let open = state.open;
        let lane = state.lanes.entry(name.to_owned()).or_default();
        let full = lane.room(capacity, now) == 0;
        lane.backlog |= full;
        (open && !full && (has_waited || !lane.backlog)).then(|| {
            lane.busy += 1;
            lane.next_call = lane.next_call.max(now) + capacity.between_calls;
            Slot { lanes: lanes.clone(), lane: name.to_owned() }
        })
    }

    pub(super) fn free_slots(&self, name: &str) -> usize {
        let capacity = self.capacity(name);
        self.queue.lanes.0.state.lock().lanes.get(name).unwrap_or(&Lane::default()).room(capacity, self.now())
    }

    fn capacity(&self, lane: &str) -> Capacity {
        let mut parts = lane.split('/');
        let (kind, name, lanes) = (parts.next(), parts.next().unwrap_or_default(), &self.queue.lanes.0);
        let limits =
            lanes.limits.get(name).copied().filter(|_| kind == Some("connector")).unwrap_or_default();
        let at_once = match kind {
            Some("model") if lanes.state.lock().models_wait => 0,
            Some("model") if let Some(model) = self.model_named(name) => match model.readiness() {
                Readiness::Preparing(_) => 0,
                Readiness::Ready | Readiness::Unavailable(_) => model.info().concurrency.max(1),
            },
            Some("tool") if self.tools.contains_key(name) => lanes.tool_calls,
            _ => limits.concurrency.map_or(CONNECTOR_CALLS, NonZeroUsize::get),
        };
        Capacity {
            at_once,
            between_calls: limits
                .per_minute
                .map_or(Duration::ZERO, |calls| Duration::from_secs(60) / calls.get()),
        }
    }
}

impl Slot {
    pub fn lane(&self) -> &str {
        &self.lane
    }

    /// A service that asks for a pause means all calls, not only the one that it refused.
    pub fn pause_lane(&self, now: Timestamp, pause: Duration) {
        if let Some(lane) = self.lanes.0.state.lock().lanes.get_mut(&self.lane) {
            lane.paused_until = lane.paused_until.max(now + pause.min(LONGEST_PAUSE));
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(lane) = self.lanes.0.state.lock().lanes.get_mut(&self.lane) {
            lane.busy -= 1;
            if lane.backlog {
                self.lanes.0.nudge.notify_one();
            }
        }
    }
}
