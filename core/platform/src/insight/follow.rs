//! Follows the ledger, and brings the index and the counts up to date with each case that changed.
//!
//! A round commits whole, with the follower's versioned position. So a crash repeats a round that
//! left no trace, and of two nodes in the same round only one succeeds.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use countersign_store::{Batch, CASE_TERMS, Cell, Row, StoreError};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};
use tokio::time::sleep;

use super::{
    CASE_COUNTS, FOLLOWED_CASES, FOLLOWER,
    audience::places,
    counts::Counts,
    terms::{Shelf, searchable},
};
use crate::{
    Error, Operator, Platform, Result,
    autonomy::RECORD_PREFIX,
    cases::CaseState,
    tables::{CASES, CONTENTS},
};

/// Changes to one case within this time cost one update.
const PAUSE: Duration = Duration::from_secs(1);
/// Leaves the work to the node that is doing it.
const PAUSE_AFTER_CONFLICT: Duration = Duration::from_secs(3);
const CHANGES_PER_ROUND: u64 = 1024;
/// A round holds SQLite's one writer, so it ends early once it has this much to write.
const TERM_BYTES_PER_ROUND: usize = 128 << 10;
const CASES_PER_QUERY: usize = 32;

pub(super) struct Position {
    version: i64,
    change: i64,
    /// The highest number that a case has.
    pub numbered: i64,
}

/// This process's last round. A case with thousands of entries spans many, and is indexed only once.
#[derive(Default)]
struct LastRound {
    follower_version: i64,
    case_versions: HashMap<String, i64>,
}

#[derive(Default)]
struct Round {
    already_indexed: HashMap<String, i64>,
    case_versions: HashMap<String, i64>,
    batch: Batch,
    term_bytes: usize,
    numbered: i64,
    /// By opener, character, measure and day.
    amounts: HashMap<(Option<Id>, String, String, i64), i64>,
}

impl Operator {
    /// Instead of waiting for the background: brings search and statistics up to date.
    pub async fn catch_up_search(&self) -> Result<()> {
        self.0.ledger.seal().await?;
        let mut last = LastRound::default();
        while self.0.follow_once(&mut last).await? {}
        Ok(())
    }
}

impl Platform {
    pub(crate) async fn keep_following(self) {
        let (mut failing, mut last) = (false, LastRound::default());
        loop {
            let round = self.follow_once(&mut last).await;
            match &round {
                Ok(true) => tokio::task::yield_now().await,
                Ok(false) => sleep(PAUSE).await,
                Err(Error::Store(StoreError::Conflict)) => sleep(PAUSE_AFTER_CONFLICT).await,
                Err(error) => {
                    if !failing {
                        tracing::warn!(%error, "search and the dashboard cannot be updated for now");
                    }
                    sleep(PAUSE).await;
                }
            }
            failing = round.is_err();
        }
    }

    pub(super) async fn follower(&self) -> Result<Position> {
        let query = Query::select().columns(["version", "position", "numbered"]).from(FOLLOWER.name).take();
        let row = self.store.fetch_optional(&query).await?;
        let row = row.ok_or_else(|| Error::Internal("the table `follower` is empty".to_owned()))?;
        Ok(Position { version: row.int(0)?, change: row.int(1)?, numbered: row.int(2)? })
    }

    /// Moves the follower's version on too, so a round that read the cases before this cannot commit after it.
    pub(crate) async fn unindex(&self, cases: &[Id], batch: &mut Batch) -> Result<()> {
        let Position { version, change, numbered } = self.follower().await?;
        batch.put(&FOLLOWER, [1.into(), (version + 1).into(), change.into(), numbered.into()]);
        let mut query = Query::select();
        query.column("number").from(FOLLOWED_CASES.name);
        query.and_where(Expr::col("case_id").is_in(cases.iter().map(Id::to_string)));
        for row in self.store.fetch(&query).await? {
            batch.delete(&CASE_TERMS, row.int(0)?);
        }
        Ok(())
    }

    /// Returns whether more is waiting.
    async fn follow_once(&self, last: &mut LastRound) -> Result<bool> {
        let (previous, from) = (std::mem::take(last), self.follower().await?);
        let changes = self.ledger.changes_after(from.change, CHANGES_PER_ROUND).await?;
        let Some(&(mut reached, _)) = changes.last() else { return Ok(false) };
        let mut more = changes.len() as u64 == CHANGES_PER_ROUND;

        let mut seen = BTreeSet::new();
        let firsts: Vec<_> = changes
            .iter()
            .filter_map(|&(at, subject)| Some((at, subject.filter(|&id| seen.insert(id))?)))
            .collect();
        let mut round = Round { numbered: from.numbered, ..Round::default() };
        if previous.follower_version == from.version {
            round.already_indexed = previous.case_versions;
        }
        for some in firsts.chunks(CASES_PER_QUERY) {
            if let Some(&(next, _)) = some.first().filter(|_| round.term_bytes > TERM_BYTES_PER_ROUND) {
                (reached, more) = (next - 1, true);
                break;
            }
            self.follow_cases(some.iter().map(|(_, id)| id.to_string()).collect(), &mut round).await?;
        }

        let Round { mut batch, numbered, amounts, case_versions, .. } = round;
        for ((opener, slug, measure, day), amount) in amounts.into_iter().filter(|&(_, amount)| amount != 0) {
            let opener = opener.map(|person| person.to_string()).unwrap_or_default();
            batch.put(&CASE_COUNTS, [opener.into(), slug.into(), measure.into(), day.into(), amount.into()]);
        }
        batch.put(&FOLLOWER, [1.into(), (from.version + 1).into(), reached.into(), numbered.into()]);
        self.store.commit_aside(batch).await?;
        *last = LastRound { follower_version: from.version + 1, case_versions };
        Ok(more)
    }

    /// Subjects that are not cases find no row.
    async fn follow_cases(&self, mut subjects: Vec<String>, round: &mut Round) -> Result<()> {
        let mut cases = Query::select();
        cases.columns(["id", "state", "counted"]).expr(Expr::cust("COALESCE(number, 0)")).column("version");
        cases.from(CASES.name).left_join(FOLLOWED_CASES.name, Expr::col("case_id").equals("id"));
        let cases = self.store.fetch(cases.and_where(Expr::col("id").is_in(padded(&subjects)))).await?;
        for row in &cases {
            round.case_versions.insert(row.text(0)?.to_owned(), row.int(4)?);
        }
        subjects.retain(|id| round.case_versions.get(id) != round.already_indexed.get(id));
        let mut contents = Query::select();
        contents.columns(["digest", "body"]).from(CONTENTS.name).and_where(Expr::cust("bulky = 0"));
        let contents =
            self.store.fetch(contents.and_where(Expr::col("owner").is_in(padded(&subjects)))).await?;

        let mut work = std::mem::take(round);
        // Documents can be long, and requests share these threads.
        *round = tokio::task::spawn_blocking(move || {
            let cases: HashMap<_, _> =
                cases.iter().filter_map(|row| Some((row.text(0).ok()?, row))).collect();
            let bodies = contents.iter().filter_map(|row| row.text(0).ok().zip(row.text(1).ok())).collect();
            for (id, row) in subjects.iter().filter_map(|id| cases.get_key_value(id.as_str())) {
                // One damaged case must not stop the rest. Reading it raises the alarm.
                if let Err(error) = work.add(id, row, &bodies) {
                    tracing::warn!(case = id, %error, "a case could not be indexed");
                }
            }
            work
        })
        .await?;
        Ok(())
    }
}

/// A list of one length is one prepared statement.
fn padded(ids: &[String]) -> impl Iterator<Item = &str> {
    ids.iter().map(String::as_str).chain(std::iter::repeat("")).take(CASES_PER_QUERY)
}

impl Round {
    fn add(&mut self, id: &str, row: &Row, bodies: &HashMap<&str, &str>) -> Result<()> {
        let state: CaseState = serde_json::from_str(row.text(1)?)?;
        let before = row.optional_text(2)?.map(Counts::parse).transpose()?.unwrap_or_default();
        let number = match row.int(3)? {
            0 => self.numbered + 1,
            known => known,
        };
        self.numbered = Ord::max(self.numbered, number);

        let contents = searchable(&state)
            .filter_map(|digest| serde_json::from_str(bodies.get(digest.to_string().as_str())?).ok());
        let terms = Shelf::of(number).terms(&state, contents);
        self.term_bytes += terms.len();
        self.batch.put(&CASE_TERMS, [number.into(), terms.into()]);

        let now = Counts::of(&state, &before);
        if now != before {
            self.batch.put(&FOLLOWED_CASES, [number.into(), Cell::text(id), now.text()?.into()]);
            for (counts, sign) in [(before, -1), (now, 1)] {
                let (open, restricted) = (places(&state, &[]), places(&state, &counts.restrictions));
                for (measure, day, amount) in counts.amounts {
                    // The track record is for admins, who read no case at all.
                    let places = if measure.starts_with(RECORD_PREFIX) { &open } else { &restricted };
                    for (opener, slug, share) in places {
                        let key = (*opener, slug.clone(), measure.clone(), day);
                        *self.amounts.entry(key).or_default() += sign * share * amount;
                    }
                }
            }
        }
        Ok(())
    }
}
