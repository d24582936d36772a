//! Removes cases and records from every table. A case's next version is its tombstone, so a step that
//! ends meanwhile either commits first and is erased too, or conflicts and finds the case gone.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use countersign_ledger::{ERASED, Entry};
use countersign_store::{Batch, Cell, StoreError};
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    COPIES, Erased, HOLDS, Kind, Selection,
    extent::{is_sending, obstacle, refusal},
    sweep::Trace,
};
use crate::{
    Error, Operator, Platform, Result,
    marks::MARKS,
    policy::{COMMAND_LINE, ENGINE},
    records::Kept,
    tables::{CONTENTS, FILE_CHUNKS, NOTICES, REQUEST_KEYS},
};

/// Few enough that other commits are not kept waiting.
const CASES_PER_COMMIT: usize = 200;
const MOST_CONFLICTS: usize = 50;
/// Longer than a connector's own time limit.
const LONGEST_CALL: Duration = Duration::from_secs(120);

/// Why an erasure is allowed, as the ledger says it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "way", rename_all = "snake_case")]
pub(super) enum Ground {
    CommandLine,
    Approved {
        request: Id,
        #[serde(skip)]
        by: Id,
    },
    Retention,
    /// It was made while its source was being erased.
    LateCopy,
    /// The database was restored from before it.
    Repeated,
}

enum Attempt {
    Done,
    /// A call of these cases has to end first.
    Sending(Vec<Id>),
}

impl Ground {
    fn actor(self) -> String {
        match self {
            Self::CommandLine => COMMAND_LINE.to_owned(),
            Self::Approved { by, .. } => format!("person:{by}"),
            Self::Retention | Self::LateCopy | Self::Repeated => ENGINE.to_owned(),
        }
    }
}

impl Operator {
    /// The command line holds the instance key, so it acts directly. [`Operator::sweep`] must follow.
    pub async fn erase(&self, selection: &Selection) -> Result<Erased> {
        self.0.erase(selection, Ground::CommandLine).await
    }
}

impl Platform {
    /// The one place to add whatever else is made from a case and keeps its words. `batch` commits with
    /// the erasure. This can run again for the same cases, so anything done outside it must be repeatable.
    async fn erase_derived(&self, cases: &[Id], batch: &mut Batch) -> Result<()> {
        for &case in cases {
            batch.delete(&CONTENTS, Cell::text(case));
            batch.delete(&FILE_CHUNKS, Cell::text(case));
            batch.delete(&HOLDS, Cell::text(case));
        }
        for notice in self.rows_about(cases, NOTICES.name, "id").await? {
            batch.delete(&NOTICES, notice.text(0)?);
        }
        for sender in self.rows_about(cases, crate::conversations::SENDERS.name, "id").await? {
            batch.delete(&crate::conversations::SENDERS, sender.text(0)?);
        }
        self.erase_lessons(cases, batch).await?;
        // Last, since it conflicts with any round of indexing from here on.
        self.unindex(cases, batch).await
    }

    /// Erases the selection and all that must go with it, or nothing if something is in the way.
    pub(super) async fn erase(&self, selection: &Selection, ground: Ground) -> Result<Erased> {
        let mut erased = Erased::default();
        // A case may make a copy until the moment that it is erased, so look again afterwards.
        loop {
            let extent = self.extent(selection).await?;
            if ground != Ground::Repeated {
                extent.require_no_obstacle()?;
            }
            if extent.goes.is_empty() {
                return Ok(erased);
            }
            self.erase_exactly(&extent.selection(), ground, &mut erased).await?;
        }
    }

    /// Takes each case's own records with it, and no other case.
    pub(super) async fn erase_exactly(
        &self,
        what: &Selection,
        ground: Ground,
        erased: &mut Erased,
    ) -> Result<()> {
        let cases = Vec::from_iter(what.cases.iter().copied());
        let cases = cases.chunks(CASES_PER_COMMIT).map(|some| BTreeSet::from_iter(some.iter().copied()));
        // Uploads come first, since nothing leads to one once its cases are gone.
        let mut parts = vec![Selection { uploads: what.uploads.clone(), ..Selection::default() }];
        parts.extend(cases.map(|cases| Selection { cases, ..Selection::default() }));
        parts.push(Selection { records: what.records.clone(), ..Selection::default() });
        parts.retain(|part| !part.is_empty());
        for part in parts {
            let (mut conflicts, began) = (0, tokio::time::Instant::now());
            loop {
                match self.attempt_erasure(&part, ground, erased).await {
                    Ok(Attempt::Done) => break,
                    Ok(Attempt::Sending(cases)) => self.wait_for_calls(&cases, began.elapsed()).await?,
                    Err(Error::Store(StoreError::Conflict)) if conflicts < MOST_CONFLICTS => conflicts += 1,
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// Cancels the cases, so that they begin no other call.
    async fn wait_for_calls(&self, cases: &[Id], waited: Duration) -> Result<()> {
        for &case in cases {
            if waited > LONGEST_CALL {
                return Err(refusal(Kind::Case, case, "is still sending something. Try again soon"));
            }
            let desk = self.desks.of(case);
            desk.forget().await;
            let halted = self.continue_case(&desk, |draft| {
                if draft.state.run.closure().is_none() {
                    draft.log("case.cancelled", json!({ "for": "erasure" }), []);
                    draft.cancel()?;
                }
                draft.recover_lapsed_leases()
            });
            match halted.await {
                Err(Error::NotFound("case")) => {}
                halted => halted?,
            }
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok(())
    }

    async fn attempt_erasure(
        &self,
        part: &Selection,
        ground: Ground,
        erased: &mut Erased,
    ) -> Result<Attempt> {
        let (mut batch, mut traces, mut sending) = (Batch::default(), BTreeMap::new(), Vec::new());
        let mut records = BTreeMap::from_iter(
            self.records_by_id(&part.records).await?.into_iter().map(|record| (record.id, (record, true))),
        );
        let directory = self.directory().await?;
        for &id in &part.cases {
            let case = self.load_for_erasure(id).await?;
            let state = &case.state;
            if state.erased_at.is_some()
                || (ground == Ground::Retention && !self.is_past_retention(&directory, state))
            {
                continue;
            } else if let Some(obstacle) = obstacle(state).filter(|_| ground != Ground::Repeated) {
                return Err(refusal(Kind::Case, id, obstacle));
            } else if is_sending(state) && ground != Ground::Repeated {
                sending.push(id);
                continue;
            }
            for (record, wrote_whole) in self.records_written_by(&case).await? {
                let goes = record.goes_with(id);
                if goes || (wrote_whole && !record.outlives_cases) {
                    records.entry(record.id).or_insert((record, false)).1 |= goes;
                }
            }
            let kept = state.conversation.iter().flat_map(|conversation| conversation.kept.clone());
            traces.insert(id, Trace { id, marks: Vec::new(), kept: kept.collect() });
            let (slug, at) = (state.slug.clone(), self.put_tombstone(&mut batch, case)?);
            self.log_erasure(&mut batch, id, at, ground, json!({ "character": slug }));
        }
        if !sending.is_empty() {
            return Ok(Attempt::Sending(sending));
        }

        let cases = Vec::from_iter(traces.keys().copied());
        // The marks stay, so that a repeated message or request opens no case. What they could confirm goes.
        for row in self.rows_about(&cases, REQUEST_KEYS.name, "key").await? {
            batch.put(&MARKS, [row.text(0)?.into(), row.text(1)?.into(), Cell::Bytes(Vec::new())]);
            if let Some(trace) = traces.get_mut(&row.parse(1)?) {
                trace.marks.push(row.text(0)?.to_owned());
            }
        }
        for (record, goes) in records.values() {
            self.erase_record(&mut batch, record, *goes, ground);
            traces.extend(goes.then(|| (record.id, Trace { id: record.id, ..Trace::default() })));
        }
        for &id in &part.uploads {
            crate::imports::delete_upload(&mut batch, id);
            self.put_entry(&mut batch, "import.erased", ground.actor(), Some(id), json!(ground));
            traces.insert(id, Trace { id, ..Trace::default() });
        }
        self.put_traces(&mut batch, traces.into_values()).await?;
        if !cases.is_empty() {
            self.erase_derived(&cases, &mut batch).await?;
        }
        self.store.commit(batch).await?;

        for &case in &cases {
            self.desks.of(case).forget().await;
        }
        erased.cases.extend(cases);
        erased.records.extend(records.values().filter(|(_, goes)| *goes).map(|(record, _)| record.id));
        erased.uploads.extend(&part.uploads);
        Ok(Attempt::Done)
    }

    /// A record that a later case has replaced stays, without its earlier versions.
    fn erase_record(&self, batch: &mut Batch, record: &Kept, goes: bool, ground: Ground) {
        batch.delete(&CONTENTS, Cell::text(record.id));
        if goes {
            record.delete(batch);
            batch.delete(&COPIES, self.record_source(&record.slug, &record.kind, &record.key));
        }
        let facts = json!({ "character": record.slug, "type": record.kind, "record": if goes { "all" } else { "history" } });
        self.log_erasure(batch, record.id, self.now(), ground, facts);
    }

    fn log_erasure(&self, batch: &mut Batch, subject: Id, at: Timestamp, ground: Ground, mut facts: Value) {
        if let (Some(facts), Value::Object(way)) = (facts.as_object_mut(), json!(ground)) {
            facts.extend(way);
        }
        let (actor, subject) = (ground.actor(), Some(subject));
        self.ledger
            .record(batch, &[Entry { at, kind: ERASED.into(), actor, subject, facts, content: vec![] }]);
    }

    /// Each row's key and case.
    async fn rows_about(
        &self,
        cases: &[Id],
        table: &'static str,
        key: &'static str,
    ) -> Result<Vec<countersign_store::Row>> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let about = Expr::col("case_id").is_in(cases.iter().map(Id::to_string));
        Ok(self
            .store
            .fetch(&Query::select().columns([key, "case_id"]).from(table).and_where(about).take())
            .await?)
    }
}
