//! Carries out an import, many rows at a time so that their commits group.

use std::collections::HashSet;

use countersign_store::{Batch, Cell};
use countersign_tables::{Row, Table};
use countersign_types::Digest;
use futures_util::future::join_all;
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    ImportState, ImportTarget,
    stored::{IMPORT_FILES, Import},
};
use crate::{Actor, Error, NewCase, Platform, RecordWrite, Result, Written, tables::REQUEST_KEYS};

/// Few enough that other requests' commits are not kept waiting.
const AT_ONCE: usize = 128;

/// Counts of rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Cases opened, or records saved.
    pub done: usize,
    /// Guarded changes to records, each in a case that waits for approval.
    pub proposed: usize,
    /// Imported before, or the same as the record that is there.
    pub already: usize,
}

pub struct Job {
    target: ImportTarget,
    rows: Vec<Row>,
    /// Of the values, so that the same rows give the same keys in whatever file they come.
    digest: Digest,
}

enum Fate {
    Done,
    Proposed,
    Already,
}

impl Progress {
    pub fn rows(self) -> usize {
        self.done + self.proposed + self.already
    }
}

impl Job {
    pub fn new(target: ImportTarget, Table { rows, .. }: Table) -> Self {
        let digest = rows.iter().fold(Digest::of(&[json!(target).to_string().as_bytes()]), |digest, row| {
            let mut row = json!([row.key, row.value]);
            row.sort_all_objects();
            Digest::of(&[&digest.0, row.to_string().as_bytes()])
        });
        Self { target, rows, digest }
    }
}

impl Platform {
    pub(super) async fn carry_out(&self, actor: &Actor, mut import: Import) {
        let (mut batch, id) = (Batch::default(), import.view.id);
        import.view.state = match self.import_all(actor, &mut import).await {
            Ok(()) => {
                // The cases hold the rows now, where erasure reaches them.
                batch.delete(&IMPORT_FILES, Cell::text(id));
                import.view.preview.iter_mut().for_each(|preview| preview.sample.clear());
                ImportState::Done
            }
            Err(error) => ImportState::Stopped(for_staff(&error)),
        };
        if let Err(error) = self.save_import(batch, &mut import).await {
            tracing::error!(%error, %id, "the end of an import was not saved");
        }
    }

    async fn import_all(&self, actor: &Actor, import: &mut Import) -> Result<()> {
        let (target, bytes) = (import.view.target.clone(), self.import_file(import).await?);
        let table = self.read_table(actor, &target, &import.view.options, bytes).await?;
        let table = table.ok().filter(|table| table.bad_rows == 0).ok_or_else(|| {
            Error::Stale(
                "The character has changed, and the file no longer fits it. Upload it again.".to_owned(),
            )
        })?;
        let job = tokio::task::spawn_blocking(|| Job::new(target, table)).await?;
        while self.import_some(actor, &job, &mut import.view.progress).await? {
            self.save_import(Batch::default(), import).await?;
        }
        Ok(())
    }

    /// Imports the next rows. Returns whether any are left.
    pub(super) async fn import_some(
        &self,
        actor: &Actor,
        job: &Job,
        progress: &mut Progress,
    ) -> Result<bool> {
        let actor = &self.recheck(actor).await?;
        let rows = job.rows.iter().enumerate().skip(progress.rows()).take(AT_ONCE);
        let rows: Vec<_> = rows.map(|(index, row)| (format!("import/{}/{index}", job.digest), row)).collect();
        // Opening would notice these too, but each by a commit that fails.
        let mut query = Query::select();
        let keys = rows.iter().map(|(key, _)| self.stored_key(actor, key));
        query.column("key").from(REQUEST_KEYS.name).and_where(Expr::col("key").is_in(keys));
        let used = self.store.fetch(&query).await?;
        let used = used.iter().map(|row| row.text(0)).collect::<Result<HashSet<_>, _>>()?;
        let mut fates = Vec::new();
        for (key, row) in &rows {
            let used = used.contains(self.stored_key(actor, key).as_str());
            fates.push(async move {
                if used { Ok(Fate::Already) } else { self.import_row(actor, &job.target, key, row).await }
            });
        }
        for (fate, (_, row)) in join_all(fates).await.into_iter().zip(&rows) {
            match fate {
                Ok(Fate::Done) => progress.done += 1,
                Ok(Fate::Proposed) => progress.proposed += 1,
                Ok(Fate::Already) => progress.already += 1,
                Err(error) => {
                    return Err(Error::Stale(format!(
                        "Row {} was not imported. {}",
                        row.number,
                        for_staff(&error)
                    )));
                }
            }
        }
        Ok(progress.rows() < job.rows.len())
    }

    async fn import_row(&self, actor: &Actor, target: &ImportTarget, key: &str, row: &Row) -> Result<Fate> {
        let Some(kind) = &target.records else {
            let (character, input) = (target.character.clone(), row.value.clone());
            let new =
                NewCase { character, input, idempotency_key: Some(key.to_owned()), ..NewCase::default() };
            return self.open_case(actor, new).await.map(|_| Fate::Done);
        };
        let values = row.value.as_object().cloned().unwrap_or_default();
        let version = match self.record(actor, &target.character, kind, &row.key).await {
            Ok(old) if values.iter().all(|(name, value)| old.values.get(name) == Some(value)) => {
                return Ok(Fate::Already);
            }
            Ok(old) => old.version,
            Err(Error::NotFound(_)) => 0,
            Err(error) => return Err(error),
        };
        // Once the record has changed, the same row is a new change to it.
        let key = &format!("{key}/{version}");
        if self.was_taken(&self.stored_key(actor, key)).await? {
            return Ok(Fate::Already);
        }
        let write =
            RecordWrite { kind: kind.clone(), key: row.key.clone(), values: Some(values), version: None };
        Ok(match self.write_record_once(actor, &target.character, &write, Some(key)).await? {
            Written::Now { .. } => Fate::Done,
            Written::Proposed { .. } => Fate::Proposed,
        })
    }
}

fn for_staff(error: &Error) -> String {
    if !matches!(error, Error::Store(_) | Error::Internal(_)) {
        return error.to_string();
    }
    tracing::error!(%error, "an import stopped");
    "The server could not save it. The cause is in its log.".to_owned()
}
