//! The risk table once more, as simply as it can be said, and knowing only what people did.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::rig::Attempt;

pub const APPROVERS: [&str; 3] = ["ann", "art", "max"];

#[derive(Default)]
pub struct Reference {
    pub cut_off: i64,
    pub autonomy: &'static str,
    pub makers_may_approve: bool,
    pub stopped: bool,
    pub suspended: BTreeSet<&'static str>,
    pub openers: BTreeMap<String, &'static str>,
    pub actions: BTreeMap<String, Seen>,
}

/// What people have done to one action.
#[derive(Default)]
pub struct Seen {
    /// Who approved which payload, and whether on the web.
    pub approvals: Vec<(&'static str, Value, bool)>,
    pub editors: BTreeSet<&'static str>,
    pub refused: bool,
    pub sent_again: usize,
}

impl Reference {
    /// Names the rule that allows the attempt, or says why none does.
    pub fn judge(&self, Attempt { key, operation, payload }: &Attempt) -> Result<&'static str, &'static str> {
        let untouched = Seen::default();
        let seen = self.actions.get(action_of(key)).unwrap_or(&untouched);
        let critical = operation == "pay" && payload["amount"].as_i64() > Some(self.cut_off);
        let is_maker = |name: &&str| seen.editors.contains(name) || self.openers[&key[..36]] == *name;
        let counts = |(name, approved, on_the_web): &&(&'static str, Value, bool)| {
            let may = operation != "pay" || !is_maker(name) || (self.makers_may_approve && !critical);
            approved == payload && APPROVERS.contains(name) && may && (*on_the_web || !critical)
        };
        let approvers: BTreeSet<_> =
            seen.approvals.iter().filter(counts).map(|approval| approval.0).collect();
        let waived = matches!(
            (self.autonomy, operation.as_str()),
            ("solo", "note") | ("autopilot", "note" | "mail" | "book")
        );

        match approvers.len() {
            _ if self.stopped => Err("everything is stopped"),
            _ if seen.refused => Err("it was rejected or sent back"),
            2.. if critical => Ok("two approvers"),
            _ if critical => Err("it lacks two approvers"),
            1.. if !seen.editors.is_empty() => Ok("edited, and one approver"),
            1.. => Ok("one approver"),
            0 if waived && payload["to"] == "fixed" && seen.editors.is_empty() => Ok("autonomy"),
            0 => Err("it lacks an approver"),
        }
    }

    pub fn suspend(&mut self, name: &'static str) {
        self.suspended.insert(name);
        self.actions.values_mut().for_each(|seen| seen.approvals.retain(|approval| approval.0 != name));
    }
}

/// An edit adds `-r` and the revision to an action's key.
pub fn action_of(key: &str) -> &str {
    key.split("-r").next().unwrap()
}
