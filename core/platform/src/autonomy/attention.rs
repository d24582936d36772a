//! When each approver first had a proposal before them. A node knows only the pages that it drew.

use std::{collections::HashMap, time::Duration};

use countersign_types::{Id, Timestamp};
use parking_lot::Mutex;

use crate::ItemId;

/// Whoever comes back later is reading it anew.
const ONE_SITTING: Duration = Duration::from_secs(3600);
const MOST_KEPT: usize = 10_000;

#[derive(Default)]
pub struct Attention(Mutex<HashMap<(Id, ItemId), Timestamp>>);

impl Attention {
    pub fn shown(&self, person: Id, item: ItemId, now: Timestamp) {
        let mut shown = self.0.lock();
        if shown.len() >= MOST_KEPT {
            shown.clear();
        }
        let first = shown.entry((person, item)).or_insert(now);
        if now.since(*first) > ONE_SITTING {
            *first = now;
        }
    }

    pub fn seconds_spent(&self, person: Id, item: ItemId, now: Timestamp) -> Option<u64> {
        let spent = now.since(*self.0.lock().get(&(person, item))?);
        (spent <= ONE_SITTING).then_some(spent.as_secs())
    }
}
