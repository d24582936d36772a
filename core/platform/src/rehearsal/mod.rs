//! Replays past cases under a change that is not in force yet. Nothing is stored, and nothing is sent.

mod replay;
mod report;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use countersign_packages::{Files, Package};
use countersign_types::{Digest, Id, Timestamp};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use replay::Replayed;
use report::Report;
pub use report::{CaseDifference, Findings, RehearsalView};
use sea_query::{Expr, ExprTrait, Order, Query};
use tokio::sync::watch;

use crate::{
    Actor, Chosen, Error, Operator, Platform, Result, SettingsEdit, authority::Directory, settings,
    tables::CASES,
};

/// The newest are taken.
pub const MOST_REHEARSED: usize = 100_000;
const CASES_PER_TURN: usize = 64;
const MOST_KEPT: usize = 8;
/// Cases go on, so an older result is worked out again.
const FRESH_FOR: Duration = Duration::from_secs(15 * 60);
/// A small character's result is there by the time that its page is drawn.
const SHORT_WAIT: Duration = Duration::from_secs(1);

/// The latest of this node.
#[derive(Default)]
pub struct Rehearsals {
    kept: Mutex<VecDeque<Rehearsal>>,
    stage: tokio::sync::Mutex<()>,
}

struct Rehearsal {
    id: Id,
    terms: Terms,
    started_at: Timestamp,
    report: watch::Receiver<Report>,
}

#[derive(PartialEq)]
struct Terms {
    slug: String,
    package: Digest,
    settings_version: u64,
    changes: Chosen,
}

/// One character as it is today, and as it would be.
struct Worlds {
    slug: String,
    today: Directory,
    changed: Directory,
}

impl Worlds {
    fn new(
        directory: &Directory,
        slug: &str,
        changes: &Chosen,
        package: Option<Arc<Package>>,
    ) -> Result<Self> {
        let (installed, stored) = (directory.require_character(slug)?, directory.settings.get(slug));
        let today = Directory::of_one(Arc::clone(&installed.package), stored.cloned())?;
        let package = package.unwrap_or_else(|| Arc::clone(&installed.package));
        let kept = settings::kept_through_upgrade(directory, &installed.oversight, &package)?
            .next
            .or_else(|| stored.cloned());
        let upgraded = Directory::of_one(Arc::clone(&package), kept.clone())?;
        let settings = SettingsEdit::on_the_latest(slug, changes.clone()).check(&upgraded)?.next.or(kept);
        Ok(Self { slug: slug.to_owned(), today, changed: Directory::of_one(package, settings)? })
    }
}

impl Platform {
    /// Starts a rehearsal of the changes, unless this node has a recent one.
    pub async fn rehearse(&self, actor: &Actor, slug: &str, changes: &Chosen) -> Result<RehearsalView> {
        self.policy.may_administer(actor)?;
        let (installed, now) = (actor.directory().require_character(slug)?, self.now());
        let worlds = Worlds::new(actor.directory(), slug, changes, None)?;
        let terms = Terms {
            slug: slug.to_owned(),
            package: installed.package.digest,
            settings_version: installed.settings_version,
            changes: changes.clone(),
        };
        let (id, mut report) = {
            let mut kept = self.rehearsals.kept.lock();
            kept.retain(|old| now.since(old.started_at) < FRESH_FOR && old.report.borrow().failure.is_none());
            match kept.iter().find(|old| old.terms == terms) {
                Some(old) => (old.id, old.report.clone()),
                None => {
                    let (id, report) = (Id::generate(), self.start_rehearsal(worlds));
                    kept.push_front(Rehearsal { id, terms, started_at: now, report: report.clone() });
                    kept.truncate(MOST_KEPT);
                    (id, report)
                }
            }
        };
        tokio::time::timeout(SHORT_WAIT, report.wait_for(|report| report.finished)).await.ok();
        self.rehearsal(actor, id)
    }

    /// Counts every case, and lists only those that the actor may read.
    pub fn rehearsal(&self, actor: &Actor, id: Id) -> Result<RehearsalView> {
        self.policy.may_administer(actor)?;
        let kept = self.rehearsals.kept.lock();
        let Rehearsal { terms: Terms { slug, .. }, report, .. } =
            kept.iter().find(|kept| kept.id == id).ok_or(Error::NotFound("rehearsal"))?;
        Ok(report.borrow().view(id, slug, |case| self.policy.may_read(actor, case).is_ok()))
    }

    /// It ends early once nobody keeps it.
    fn start_rehearsal(&self, worlds: Worlds) -> watch::Receiver<Report> {
        let ((report, reader), platform) = (watch::channel(Report::default()), self.clone());
        self.queue.until_stopped(async move {
            let _alone = platform.rehearsals.stage.lock().await;
            tokio::select! {
                () = report.closed() => {}
                done = platform.replay_all(worlds, &report) => report.send_modify(|report| {
                    (report.finished, report.failure) = (true, done.err().map(|error| error.to_string()));
                }),
            }
        });
        reader
    }

    async fn replay_all(&self, worlds: Worlds, report: &watch::Sender<Report>) -> Result<()> {
        let mut newest = Query::select();
        newest.column("id").from(CASES.name).and_where(Expr::col("slug").eq(&worlds.slug));
        newest.order_by("opened_at", Order::Desc).limit(MOST_REHEARSED as u64);
        let ids = self
            .store
            .fetch(&newest)
            .await?
            .iter()
            .map(|row| row.parse(0))
            .collect::<Result<Vec<Id>, _>>()?;
        report.send_modify(|report| report.all = ids.len());

        let worlds = Arc::new(worlds);
        let turns: Vec<_> = ids.chunks(CASES_PER_TURN).map(|ids| self.replay_some(&worlds, ids)).collect();
        let mut turns = stream::iter(turns).buffered(2);
        while let Some(turn) = turns.next().await.transpose()? {
            report.send_modify(|report| turn.into_iter().for_each(|replayed| report.add(replayed)));
        }
        Ok(())
    }

    async fn replay_some(&self, worlds: &Arc<Worlds>, ids: &[Id]) -> Result<Vec<Replayed>> {
        let mut cases = Vec::new();
        for &id in ids {
            match self.load_case(id).await {
                Err(error @ Error::Store(_)) => return Err(error),
                loaded => cases.push((id, loaded.map(|locked| locked.unlock(&self.policy.engine())))),
            }
        }
        let (platform, worlds) = (self.clone(), Arc::clone(worlds));
        let replay = move |(id, past): (Id, Result<_>)| {
            past.and_then(|past| platform.replay_twice(past, &worlds)).unwrap_or_else(|error| {
                tracing::warn!(case = %id, %error, "a case could not be rehearsed");
                Replayed::Unreadable
            })
        };
        Ok(tokio::task::spawn_blocking(|| cases.into_iter().map(replay).collect::<Vec<_>>()).await?)
    }
}

impl Operator {
    /// `package` is a version that is not installed yet. `progress` gets how many cases are done, of how many.
    pub async fn rehearse(
        &self,
        slug: &str,
        changes: &Chosen,
        package: Option<Files>,
        progress: impl Fn(usize, usize),
    ) -> Result<RehearsalView> {
        let package = package.map(|files| countersign_packages::load(files, &self.0.packages.environment));
        let package = package
            .transpose()
            .map_err(|errors| Error::invalid("package", format!("has errors:\n{errors}")))?;
        if let Some(other) =
            package.as_ref().map(|package| &package.character.slug).filter(|other| *other != slug)
        {
            return Err(Error::invalid("package", format!("is of the character `{other}`")));
        }
        let worlds = Worlds::new(&*self.0.directory().await?, slug, changes, package.map(Arc::new))?;
        let (report, mut reader) = watch::channel(Report::default());
        let follow = reader.wait_for(|report| {
            progress(report.done, report.all);
            false
        });
        tokio::select! {
            done = self.0.replay_all(worlds, &report) => done?,
            _ = follow => {}
        }
        report.send_modify(|report| report.finished = true);
        Ok(report.borrow().view(Id::generate(), slug, |_| true))
    }
}
