//! What each node does after an erasure, whoever made it: notes the ids beside its witness file, has
//! the connectors delete their files, and clears the database's own. A crash only repeats this.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use countersign_blocks::Forgotten;
use countersign_store::{Batch, CASE_TERMS, Cell, Rewrite};
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde::{Deserialize, Serialize};

use super::{ERASED_ROWS, Erased, Selection, erase::Ground};
use crate::{
    Error, Operator, Platform, Result,
    key::Purpose,
    marks::MARKS,
    tables::{CONTENTS, FILE_CHUNKS, RECORD_FIELDS, RECORDS},
};

/// One [`Trace`] a line. Apart from the checkpoint, which is written again several times a second.
const WITNESSED: &str = "witness.erased";
/// The last row of `erased` that this node has dealt with.
const SWEPT: &str = "witness.swept";
const SWEEP_EVERY: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);
const IDS_PER_QUERY: usize = 500;
const NOT_REWRITTEN: &str = "The database is too large to rewrite while people work, so fragments of erased \
    rows may remain in unused parts of its file. Run `countersign erase --finish` at a quiet time.";

pub struct Sweeper {
    folder: PathBuf,
    /// As [`SWEPT`], for this process. Its connectors have their own memory, whatever a command has done.
    reached: tokio::sync::Mutex<Option<String>>,
}

/// All that is remembered of something erased.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Trace {
    pub id: Id,
    /// Keyed hashes of the messages and requests that made the case, and the keys of its actions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
    /// See [`countersign_blocks::Incoming::kept`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Body {
    /// Makes the seal differ from that of the same erasure in another history.
    at: Timestamp,
    trace: Trace,
}

impl Sweeper {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), reached: Default::default() }
    }

    async fn with_file<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = self.folder.join(name);
        let unusable =
            |path: &Path, error| Error::Internal(format!("cannot use {}: {error}", path.display()));
        tokio::task::spawn_blocking(move || work(&path).map_err(|error| unusable(&path, error))).await?
    }
}

fn read(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text,
    }
}

/// A line that a crash cut short is written again by the next sweep.
fn witnessed(text: &str) -> impl Iterator<Item = Trace> {
    text.trim_start_matches('\u{feff}').lines().filter_map(|line| serde_json::from_str(line).ok())
}

fn append(path: &Path, traces: &[Trace]) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).read(true).open(path)?;
    file.lock()?;
    let text = io::read_to_string(&file)?;
    let mut known: BTreeSet<_> = witnessed(&text).map(|trace| trace.id).collect();
    let mut lines = Vec::from(if text.is_empty() || text.ends_with('\n') { "" } else { "\n" });
    for trace in traces.iter().filter(|trace| known.insert(trace.id)) {
        serde_json::to_writer(&mut lines, trace)?;
        lines.push(b'\n');
    }
    file.write_all(&lines)?;
    file.sync_all()?;
    path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| fs::File::open(folder.join("."))?.sync_all())
}

impl Operator {
    /// Clears this node's files of all that was erased, however long SQLite's writers must wait for it.
    pub async fn sweep(&self) -> Result<()> {
        self.0.erase_late_copies(None).await?;
        self.0.sweep(Rewrite::Always).await
    }

    /// For a restored database: erases again whatever this node's witness file knows to be erased, and
    /// clears the files. No hold and no unsettled action stops it. It does nothing where nothing is left.
    pub async fn repeat_erasures(&self) -> Result<Erased> {
        self.0.repeat_erasures().await
    }
}

impl Platform {
    pub(crate) async fn repeat_erasures(&self) -> Result<Erased> {
        let text = self.sweeper.with_file(WITNESSED, read).await?;
        let mut missed: BTreeMap<_, _> = witnessed(&text).map(|trace| (trace.id, trace)).collect();
        let known = self.erased_among(missed.keys().copied().collect()).await?;
        missed.retain(|id, _| !known.contains(id));
        let ids: BTreeSet<_> = missed.keys().copied().collect();
        let mut selection = Selection { records: ids.clone(), ..Selection::default() };
        selection
            .uploads
            .extend(self.uploads().await?.iter().map(|upload| upload.view.id).filter(|id| ids.contains(id)));
        for &id in &ids {
            match self.load_for_erasure(id).await {
                Err(Error::NotFound("case")) => {}
                found => selection.cases.extend(found.map(|_| Some(id))?),
            }
        }
        let mut erased = Erased::default();
        self.erase_exactly(&selection, Ground::Repeated, &mut erased).await?;

        // A channel's cursor went back too, so it will offer messages again that came after the backup.
        for some in Vec::from_iter(missed.into_values()).chunks(IDS_PER_QUERY) {
            let mut batch = Batch::default();
            for trace in some {
                for mark in &trace.marks {
                    batch.put(&MARKS, [mark.as_str().into(), Cell::text(trace.id), Cell::Bytes(Vec::new())]);
                }
            }
            self.put_traces(&mut batch, some.iter().cloned()).await?;
            self.store.commit(batch).await?;
        }
        self.sweep(Rewrite::IfQuick).await.map(|()| erased)
    }

    pub(super) async fn erased_among(&self, ids: Vec<Id>) -> Result<BTreeSet<Id>> {
        let mut erased = BTreeSet::new();
        for some in ids.chunks(IDS_PER_QUERY) {
            let mut query = Query::select();
            query.columns(["number", "subject", "body", "seal"]).from(ERASED_ROWS.name);
            query.and_where(Expr::col("subject").is_in(some.iter().map(Id::to_string)));
            for row in self.store.fetch(&query).await? {
                erased.extend(self.open_trace(&row)?.map(|trace| trace.id));
            }
        }
        Ok(erased)
    }

    /// The batch conflicts if another erasure takes these numbers first.
    pub(super) async fn put_traces(
        &self,
        batch: &mut Batch,
        traces: impl Iterator<Item = Trace>,
    ) -> Result<()> {
        let last = Query::select()
            .column("number")
            .from(ERASED_ROWS.name)
            .order_by("number", Order::Desc)
            .limit(1)
            .take();
        let last = self.store.fetch_optional(&last).await?.map_or(Ok(0), |row| row.int(0))?;
        for (number, trace) in (last + 1..).zip(traces) {
            let (subject, body) =
                (Cell::text(trace.id), serde_json::to_string(&Body { at: self.now(), trace })?);
            let seal = self.key.seal(Purpose::Erased, &[&number.to_be_bytes(), body.as_bytes()]);
            batch.put(&ERASED_ROWS, [number.into(), subject, body.into(), seal[..].into()]);
        }
        Ok(())
    }

    /// `None` if it was forged, and so must get nothing deleted.
    fn open_trace(&self, row: &countersign_store::Row) -> Result<Option<Trace>> {
        let (number, body) = (row.int(0)?, row.text(2)?);
        let sealed =
            self.key.verifies(Purpose::Erased, &[&number.to_be_bytes(), body.as_bytes()], row.bytes(3)?);
        Ok(sealed.then(|| serde_json::from_str::<Body>(body)).transpose()?.map(|body| body.trace))
    }

    pub(crate) async fn keep_erasing(self) {
        let mut retained = None;
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            // Before retention, which erases a source and leaves its copies.
            let finished = self.erase_late_copies(None).await.and(self.tend_erasure_requests().await);
            let expired = finished.and(self.apply_retention_daily(&mut retained).await);
            if let Err(error) = self.sweep(Rewrite::IfQuick).await.and(expired) {
                tracing::warn!(%error, "an erasure could not be finished, and will be tried again");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }

    pub(super) async fn sweep(&self, rewrite: Rewrite) -> Result<()> {
        let mut own = self.sweeper.reached.lock().await;
        let by_anyone = self.sweeper.with_file(SWEPT, read).await?;
        let swept = own.get_or_insert_with(|| by_anyone.clone()).clone();
        let place = |row: &countersign_store::Row| {
            Ok::<_, Error>(format!("{} {}", row.int(0)?, hex::encode(row.bytes(3)?)))
        };
        let from = async |number: i64| {
            let mut query = Query::select();
            query.columns(["number", "subject", "body", "seal"]).from(ERASED_ROWS.name);
            self.store
                .fetch(query.and_where(Expr::col("number").gte(number)).order_by("number", Order::Asc))
                .await
        };
        let number = swept.split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
        let mut rows = from(number).await?;
        if rows.first().map(place).transpose()?.is_some_and(|first| first == swept) {
            rows.remove(0);
        } else if number > 0 {
            // The database was restored, and has numbered its erasures anew.
            rows = from(0).await?;
        }
        let reached = rows.last().map(place).transpose()?;
        if reached.is_none() && rewrite == Rewrite::IfQuick {
            return Ok(());
        }

        let traces =
            rows.iter().filter_map(|row| self.open_trace(row).transpose()).collect::<Result<Vec<_>>>()?;
        let forgotten = Forgotten {
            cases: traces.iter().map(|trace| trace.id.to_string()).collect(),
            kept: traces.iter().flat_map(|trace| trace.kept.clone()).collect(),
        };
        self.sweeper.with_file(WITNESSED, move |path| append(path, &traces)).await?;
        let files = self.gateway.forget(&forgotten).await;
        let tables = [
            &CONTENTS,
            &FILE_CHUNKS,
            &RECORDS,
            &RECORD_FIELDS,
            &CASE_TERMS,
            &super::REQUESTS,
            &crate::imports::IMPORTS,
            &crate::imports::IMPORT_FILES,
        ];
        let is_scrubbed = rewrite == Rewrite::IfQuick && reached.as_ref() == Some(&by_anyone);
        if !is_scrubbed && !self.store.scrub(&tables, rewrite).await? {
            self.raise_alarm(&format!("{:.10}: {NOT_REWRITTEN}", self.now().to_string())).await;
        }
        files.map_err(Error::Unavailable)?;
        let Some(reached) = reached else { return Ok(()) };
        *own = Some(reached.clone());
        self.sweeper.with_file(SWEPT, |path| fs::write(path, reached)).await
    }
}
