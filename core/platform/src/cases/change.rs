//! Runs one change to a case: load, authorize, draft, commit, dispatch.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use countersign_store::StoreError;
use countersign_types::Id;
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use super::{CaseState, Draft, draft::Change, stored::Locked};
use crate::{Actor, Error, Platform, Result, crash_points, policy::Authorized};

/// Changes in one process take turns at a desk, so only other nodes can cause a conflict.
const MOST_CONFLICTS: usize = 20;

#[derive(Clone, Default)]
pub struct Desks(Arc<Mutex<HashMap<Id, Weak<Desk>>>>);

/// Exists while anything in this process is working on the case, and keeps its last committed
/// version so that the next step need not read it.
pub struct Desk {
    pub case: Id,
    pub answers: crate::queue::Answers,
    latest: Arc<tokio::sync::Mutex<Option<Locked>>>,
    desks: Desks,
}

pub type Turn = OwnedMutexGuard<Option<Locked>>;

impl Desks {
    pub fn of(&self, case: Id) -> Arc<Desk> {
        let mut desks = self.0.lock();
        desks.get(&case).and_then(Weak::upgrade).unwrap_or_else(|| {
            let desk = Arc::new(Desk {
                case,
                answers: Default::default(),
                latest: Arc::default(),
                desks: self.clone(),
            });
            desks.insert(case, Arc::downgrade(&desk));
            desk
        })
    }
}

impl Desk {
    pub async fn turn(&self) -> Turn {
        Arc::clone(&self.latest).lock_owned().await
    }

    /// Makes the next change read the case again.
    pub async fn forget(&self) {
        self.turn().await.take();
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let mut desks = self.desks.0.lock();
        if desks.get(&self.case).is_some_and(|desk| desk.strong_count() == 0) {
            desks.remove(&self.case);
        }
    }
}

impl Platform {
    /// Like [`Desk::forget`], but keeps a copy that is current: a large case is slow to read.
    pub(crate) async fn forget_if_stale(&self, desk: &Desk) -> Result<()> {
        let mut turn = desk.turn().await;
        if let Some(copy) = turn.take()
            && self.is_current(&copy).await?
        {
            *turn = Some(copy);
        }
        Ok(())
    }

    /// Changes a case for a person. `change` may run more than once; an error discards all it did.
    pub(crate) async fn change_case<P, T>(
        &self,
        actor: &Actor,
        case: Id,
        authorize: impl Fn(&Actor, &CaseState) -> Result<Authorized<P>>,
        mut change: impl FnMut(&mut Draft<'_>, &Actor, &Authorized<P>) -> Result<T>,
    ) -> Result<T> {
        let desk = self.desks.of(case);
        for _ in 0..MOST_CONFLICTS {
            let turn = desk.turn().await;
            let locked = self.load_case(case).await?;
            // A lesson's grant changes with its case, so the grants must be no older than the case.
            let actor = match locked.state().learning.is_empty() {
                true => self.recheck(actor).await?,
                false => actor.under(&self.directory().await?)?,
            };
            let proof = authorize(&actor, locked.state())?;
            if locked.state().erased_at.is_some() {
                return Err(Error::Stale("This case was erased.".to_owned()));
            }
            let mut draft = Draft::new(self, actor.directory(), locked.unlock(&proof), &proof);
            let drafted = draft
                .catch_up()
                .and_then(|()| change(&mut draft, &actor, &proof))
                .and_then(|answer| Ok((answer, draft.finish()?)));
            let (answer, change) = self.watch(case, drafted).await?;
            match self.commit_change(&desk, turn, change).await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done.map(|()| answer),
            }
        }
        Err(StoreError::Conflict.into())
    }

    /// Changes a case for the engine, starting from the desk's copy if it has one.
    pub(crate) async fn continue_case<T>(
        &self,
        desk: &Arc<Desk>,
        mut change: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<T> {
        let proof = self.policy.engine();
        for _ in 0..MOST_CONFLICTS {
            let mut turn = desk.turn().await;
            let locked = match turn.take() {
                Some(locked) => locked,
                None => self.load_case(desk.case).await?,
            };
            if locked.state().erased_at.is_some() {
                return Err(Error::NotFound("case"));
            }
            let directory = self.directory().await?;
            let mut draft = Draft::new(self, &directory, locked.unlock(&proof), &proof);
            let drafted = draft
                .catch_up()
                .and_then(|()| change(&mut draft))
                .and_then(|answer| Ok((answer, draft.finish()?)));
            let (answer, change) = self.watch(desk.case, drafted).await?;
            match self.commit_change(desk, turn, change).await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done.map(|()| answer),
            }
        }
        Err(StoreError::Conflict.into())
    }

    /// Goes on if the caller goes away, so that work which was leased is also started.
    pub(super) async fn commit_change(&self, desk: &Arc<Desk>, mut turn: Turn, change: Change) -> Result<()> {
        let (platform, desk) = (self.clone(), Arc::clone(desk));
        let Change { case, batch, dispatches, alarms } = change;
        let cause = tracing::Span::current();
        let commit = self.queue.spawn(async move {
            if !batch.is_empty() {
                crash_points::pass("before a commit");
                platform.commit_measured(desk.case, batch, cause).await?;
                crash_points::pass("after a commit");
            }
            platform.queue.notice(&case.state);
            *turn = Some(case.lock());
            drop(turn);
            dispatches.into_iter().for_each(|dispatch| platform.dispatch(&desk, dispatch));
            for alarm in alarms {
                platform.raise_alarm(&alarm).await;
            }
            Ok(())
        });
        commit.await?
    }
}
