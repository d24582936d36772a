//! What an erasure would take, and what it would leave.

use std::collections::{BTreeMap, VecDeque};

use countersign_types::{Id, Timestamp};
use serde::Serialize;

use super::Selection;
use crate::{
    ActionState, Error, Operator, Platform, Result, TaskKind,
    cases::{Case, CaseState, title_of},
    policy::CaseFacts,
    records::Kept,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Case,
    Record,
    /// A spreadsheet that was uploaded for an import.
    Upload,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Chosen,
    /// A search found the person in its request, sender or messages.
    About,
    /// A search found the person elsewhere in it.
    Mentions,
    /// A child of a case that goes, or split from it, merged with it or given passages of it.
    Copy,
    /// A case that goes created it, or gave it all its required fields.
    Written,
    /// The unfinished import that may have opened a case that goes.
    Source,
    /// Stays: it has read a record that goes.
    Reader,
    /// Stays: a case that goes changed it, but it is not that case's own.
    Changed,
}

#[derive(Debug, Clone, Serialize)]
pub struct Item {
    pub kind: Kind,
    pub id: Id,
    pub character: String,
    pub title: String,
    pub reason: Reason,
    /// Whether it is a case that erasure would also end.
    pub open: bool,
    /// Why it cannot be erased now.
    pub obstacle: Option<&'static str>,
    /// Or who uploaded it.
    #[serde(skip)]
    pub(crate) opened_by: Id,
    #[serde(skip)]
    pub(crate) restrictions: Vec<crate::sources::Restriction>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Extent {
    pub goes: Vec<Item>,
    /// These may still hold some of the data.
    pub stays: Vec<Item>,
}

pub(super) const HELD: &str = "is under legal hold";
const UNSETTLED: &str = "has an action that may or may not have happened. Settle that first";

impl Reason {
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Chosen => "Chosen",
            Self::About => "Names the person",
            Self::Mentions => "Mentions the person, and may also be about others",
            Self::Copy => "Holds a copy, as a child, split or merged case, or from a search",
            Self::Written => "Written by a case that is erased",
            Self::Source => "An unfinished import that may hold a case that is erased",
            Self::Reader => "Has read a record that is erased, and holds a copy of it",
            Self::Changed => "Written to by a case that is erased, and not that case's own",
        }
    }
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::Record => "record",
            Self::Upload => "upload",
        }
    }
}

impl Item {
    pub(super) fn of_case(case: &Case, reason: Reason) -> Result<Self> {
        let state = &case.state;
        let title = state.title.map(|title| case.read(title)).transpose()?;
        Ok(Self {
            open: state.status().is_open(),
            obstacle: obstacle(state),
            opened_by: state.opened_by,
            restrictions: state.restrictions.clone(),
            ..Self::new(
                Kind::Case,
                state.id,
                &state.slug,
                title.unwrap_or_else(|| title_of(state.id, None)),
                reason,
            )
        })
    }

    pub(super) fn of_record(record: &Kept, reason: Reason) -> Self {
        Self::new(Kind::Record, record.id, &record.slug, format!("{} {}", record.kind, record.key), reason)
    }

    pub(crate) fn new(kind: Kind, id: Id, slug: &str, title: String, reason: Reason) -> Self {
        let character = slug.to_owned();
        Self {
            kind,
            id,
            character,
            title,
            reason,
            open: false,
            obstacle: None,
            opened_by: Id::NOBODY,
            restrictions: Vec::new(),
        }
    }

    pub(super) fn facts(&self) -> CaseFacts<'_> {
        CaseFacts { slug: &self.character, opened_by: self.opened_by, restrictions: &self.restrictions }
    }
}

impl Extent {
    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        self.goes.iter().for_each(|item| selection.add(item.kind, item.id));
        selection
    }

    pub fn require_no_obstacle(&self) -> Result<()> {
        let first = self.goes.iter().find_map(|item| Some(refusal(item.kind, item.id, item.obstacle?)));
        first.map_or(Ok(()), Err)
    }
}

pub(super) fn refusal(kind: Kind, id: Id, obstacle: &str) -> Error {
    Error::Stale(format!("The {} {id} {obstacle}.", kind.as_str()))
}

/// An action of unknown outcome can be settled only while its payload exists.
pub(super) fn obstacle(state: &CaseState) -> Option<&'static str> {
    let asked = state.tasks.values().any(|task| task.is_open() && task.kind == TaskKind::OutcomeUnknown);
    let tried_again = state.jobs.values().filter_map(|job| state.actions.get(&job.errand.action()?));
    let unsure =
        tried_again.into_iter().any(|action| action.maybe_sent && action.state != ActionState::Sending);
    state.hold.as_ref().map(|_| HELD).or((asked || unsure).then_some(UNSETTLED))
}

/// Whether a connector may be in the middle of a call.
pub(super) fn is_sending(state: &CaseState) -> bool {
    state.actions.values().any(|action| action.state == ActionState::Sending)
}

impl Operator {
    pub async fn extent(&self, selection: &Selection) -> Result<Extent> {
        self.0.extent(selection).await
    }
}

impl Platform {
    pub(super) async fn extent(&self, selection: &Selection) -> Result<Extent> {
        let (mut goes, mut stays) = (BTreeMap::new(), BTreeMap::new());
        let mut waiting: VecDeque<_> = selection.cases.iter().map(|&id| (id, Reason::Chosen)).collect();
        let (mut seen, mut records) = (selection.cases.clone(), Vec::new());
        let mut origins = Vec::<(String, Id, Timestamp)>::new();
        for record in self.records_by_id(&selection.records).await? {
            records.push((record, Reason::Chosen));
        }
        while let Some((id, reason)) = waiting.pop_front() {
            let case = self.load_for_erasure(id).await?;
            // Also from a case that is erased, so that an erasure which was cut short can be finished.
            let copies = self.copies_of(&id.to_string()).await?;
            waiting.extend(copies.into_iter().filter(|&id| seen.insert(id)).map(|id| (id, Reason::Copy)));
            if case.state.erased_at.is_some() {
                continue;
            }
            goes.insert((Kind::Case, id), Item::of_case(&case, reason)?);
            origins.push((case.state.slug.clone(), case.state.opened_by, case.state.opened_at));
            for (record, _) in self.records_written_by(&case).await? {
                if record.goes_with(id) {
                    records.push((record, Reason::Written));
                } else {
                    stays.insert((Kind::Record, record.id), Item::of_record(&record, Reason::Changed));
                }
            }
        }

        for (record, reason) in records {
            let mut item = Item::of_record(&record, reason);
            if let Some(origin) = record.origin.filter(|origin| !seen.contains(origin)) {
                item.obstacle = self.load_for_erasure(origin).await?.state.hold.map(|_| HELD);
            }
            goes.entry((Kind::Record, record.id)).or_insert(item);
            for reader in self.copies_of(&self.record_source(&record.slug, &record.kind, &record.key)).await?
            {
                if !seen.contains(&reader) && !stays.contains_key(&(Kind::Case, reader)) {
                    let case = self.load_for_erasure(reader).await?;
                    if case.state.erased_at.is_none() {
                        stays.insert((Kind::Case, reader), Item::of_case(&case, Reason::Reader)?);
                    }
                }
            }
        }
        for upload in self.uploads().await? {
            let opened_one = origins.iter().any(|(slug, by, at)| upload.may_have_opened(slug, *by, *at));
            if selection.uploads.contains(&upload.view.id) {
                goes.insert((Kind::Upload, upload.view.id), upload.item(Reason::Chosen));
            } else if opened_one {
                goes.insert((Kind::Upload, upload.view.id), upload.item(Reason::Source));
            }
        }
        stays.retain(|key, _| !goes.contains_key(key));
        Ok(Extent { goes: goes.into_values().collect(), stays: stays.into_values().collect() })
    }
}
