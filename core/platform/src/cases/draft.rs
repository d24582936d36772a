use std::{
    collections::HashSet,
    ops::{Deref, DerefMut},
    time::Duration,
};

use countersign_ledger::Entry;
use countersign_store::Batch;
use countersign_types::{Content, Digest, Entropy, Timestamp};
use serde_json::Value;

use super::{Case, index::Index, put_content};
use crate::{
    Platform, Result,
    authority::{Directory, Installed},
    policy::{Authorized, ENGINE},
    queue::Dispatch,
};

/// A case in the middle of one change. Nothing that is done to it is real until it commits.
pub struct Draft<'a> {
    case: Case,
    pub platform: &'a Platform,
    pub directory: &'a Directory,
    pub now: Timestamp,
    /// Rows that must commit with the change.
    pub batch: Batch,
    /// Whether the queue woke the case, so that its work has already waited its turn.
    pub woken: bool,
    /// A change, such as a renewed lease, that is worth storing but not worth an entry.
    pub touched: bool,
    /// To raise once the change has committed.
    pub alarms: Vec<String>,
    by: String,
    before: Index,
    entries: Vec<Entry>,
}

/// What to commit, and what to do once that has worked.
pub struct Change {
    pub case: Case,
    pub batch: Batch,
    pub dispatches: Vec<Dispatch>,
    pub alarms: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new<P>(
        platform: &'a Platform,
        directory: &'a Directory,
        case: Case,
        proof: &Authorized<P>,
    ) -> Self {
        Self {
            // A case's entries sort by time, whatever the clocks of its nodes say.
            now: platform.now().max(case.state.updated_at + Duration::from_micros(1)),
            before: if case.version == 0 { Index::default() } else { Index::of(&case.state) },
            by: proof.by().to_owned(),
            batch: Batch::default(),
            entries: Vec::new(),
            woken: false,
            alarms: Vec::new(),
            touched: false,
            case,
            platform,
            directory,
        }
    }

    /// The character as it is now, whatever version the case runs on.
    pub fn today(&self) -> Option<&'a Installed> {
        self.directory.characters.get(&self.state.slug)
    }

    /// Records what followed by itself.
    pub fn log(&mut self, kind: &'static str, facts: Value, content: impl IntoIterator<Item = Digest>) {
        let (at, subject, content) = (self.now, Some(self.state.id), content.into_iter().collect());
        self.entries.push(Entry { at, kind: kind.into(), actor: ENGINE.into(), subject, facts, content });
    }

    /// Records what the person behind this change did.
    pub fn log_act(&mut self, kind: &'static str, facts: Value, content: impl IntoIterator<Item = Digest>) {
        self.log(kind, facts, content);
        self.entries.last_mut().into_iter().for_each(|entry| entry.actor.clone_from(&self.by));
    }

    /// Records what an admin or the command line had the engine do.
    pub fn log_for(&mut self, by: &str, kind: &'static str, facts: Value) {
        self.log(kind, facts, []);
        self.entries.last_mut().into_iter().for_each(|entry| by.clone_into(&mut entry.actor));
    }

    /// Keeps words that may quote the case where they can be erased.
    pub fn put_text(&mut self, text: impl Into<String>) -> Digest {
        self.contents.put(Value::String(text.into()))
    }

    /// Keeps content that later changes need not load.
    pub fn put_bulky(&mut self, value: Value) -> Digest {
        let content = Content::new(value, &mut Entropy::random());
        put_content(&mut self.batch, self.case.state.id, &content, true);
        content.digest()
    }

    pub fn woken_from(&mut self, lane: &str, due: i64) {
        self.woken = true;
        self.before.found(lane, due);
    }

    pub(super) fn finish(mut self) -> Result<Change> {
        self.question_actions_in_doubt()?;
        let dispatches = self.lease_due_jobs()?;
        let Self { mut case, platform, mut batch, mut entries, before, touched, now, alarms, .. } = self;
        let index = Index::of(&case.state);
        if entries.is_empty() && dispatches.is_empty() && !touched && batch.is_empty() && index == before {
            return Ok(Change { case, batch, dispatches, alarms });
        }

        let listed: HashSet<Digest> = entries.iter().flat_map(|entry| &entry.content).copied().collect();
        for content in case.contents.take_unsaved() {
            put_content(&mut batch, case.state.id, &content, false);
            // The ledger vouches for all content, also that which no entry is about.
            if let Some(last) = entries.last_mut().filter(|_| !listed.contains(&content.digest())) {
                last.content.push(content.digest());
            }
        }
        if !entries.is_empty() {
            platform.ledger.record(&mut batch, &entries);
        }
        case.state.updated_at = now;
        index.write_changes(&before, &case.state, &mut batch);
        platform.put_case(&mut batch, &mut case)?;
        Ok(Change { case, batch, dispatches, alarms })
    }
}

impl Deref for Draft<'_> {
    type Target = Case;

    fn deref(&self) -> &Case {
        &self.case
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Case {
        &mut self.case
    }
}
