use std::time::Duration;

use countersign_store::{Batch, StoreError};
use sea_query::{Expr, ExprTrait, Order, Query};
use tokio::time::{sleep, timeout};

use crate::{
    Fault, Ledger, LedgerError, PENDING,
    checkpoints::put_checkpoint,
    rows::{Pending, set_aside},
    tables::{ENTRIES, sorted},
};

const BATCH_ROWS: usize = 4096;
/// Lets the commit that woke the sealer finish, and others gather behind it.
const GATHER: Duration = Duration::from_millis(250);
/// Another process's commits wake nobody here.
const POLL: Duration = Duration::from_millis(500);
/// A rival sealer moves the head. This many conflicts at one head mean that rows are in the way.
const STALLED_CONFLICTS: u32 = 5;

#[derive(Debug, Default)]
pub struct Sealed {
    /// How many entries this call numbered.
    pub entries: u64,
    /// How many pending rows it set aside as forged.
    pub forged: u64,
    /// Why the witness file could not follow the database. Sealing goes on regardless.
    pub unwitnessed: Option<LedgerError>,
}

impl Ledger {
    /// Numbers and signs everything that was committed before the call.
    pub async fn seal(&self) -> Result<Sealed, LedgerError> {
        let mut sealed = Sealed::default();
        self.seal_into(&mut sealed).await?;
        Ok(sealed)
    }

    /// Never returns. A condition that lasts raises its alarm once.
    pub async fn keep_sealing(&self, on_alarm: impl Fn(String)) {
        let (mut standing, mut database_failing) = (None, false);
        loop {
            let mut sealed = Sealed::default();
            let outcome = self.seal_into(&mut sealed).await;
            if sealed.forged > 0 {
                on_alarm(LedgerError::Forged { rows: sealed.forged }.to_string());
            }
            match outcome.err().or(sealed.unwitnessed) {
                Some(LedgerError::Store(error)) => {
                    if !database_failing {
                        tracing::warn!(%error, "the ledger cannot be sealed for now");
                    }
                    database_failing = true;
                }
                trouble => {
                    let alarm = trouble.map(|trouble| trouble.to_string());
                    if alarm != standing {
                        alarm.clone().into_iter().for_each(&on_alarm);
                    }
                    (standing, database_failing) = (alarm, false);
                }
            }
            timeout(POLL, self.0.recorded.notified()).await.ok();
            sleep(GATHER).await;
        }
    }

    /// Counts as it goes, so a failure in a later batch does not hide an earlier forgery.
    async fn seal_into(&self, sealed: &mut Sealed) -> Result<(), LedgerError> {
        let _turn = self.0.sealing.lock().await;
        let (store, keys) = (&self.0.store, &self.0.keys);
        let (mut conflicts, mut contested) = (0, 0);
        loop {
            // The head comes first: whoever seals the rows read next also takes the numbers that
            // follow this head, and then this batch conflicts.
            let (head, keyring) = self.head().await?;
            let head = head.map(|head| head.tree).unwrap_or_default();
            let rows = store.fetch(&sorted(&PENDING, Order::Asc, BATCH_ROWS as u64)).await?;

            let (mut batch, mut tree, mut forged) = (Batch::default(), head.clone(), 0);
            for row in &rows {
                batch.delete(&PENDING, row.bytes(0)?);
                match Pending::open(keys, row, 0) {
                    Some(pending) => pending.number(&mut batch, keys, &mut tree),
                    None => {
                        set_aside(&mut batch, row)?;
                        forged += 1;
                    }
                }
            }
            if tree.size() > head.size() {
                put_checkpoint(&mut batch, keys, &keyring.signer, &head, &tree);
            }

            match store.commit(batch).await {
                Ok(()) => {
                    sealed.entries += tree.size() - head.size();
                    sealed.forged += forged;
                    if rows.len() < BATCH_ROWS {
                        break;
                    }
                }
                Err(StoreError::Conflict) => {
                    let stalled = !self.drop_copies().await? && contested == head.size();
                    (conflicts, contested) = (if stalled { conflicts + 1 } else { 0 }, head.size());
                    if conflicts == STALLED_CONFLICTS {
                        return Err(Fault::Unsigned.at(head.next_number()));
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
        sealed.unwitnessed = self.bear_witness(sealed.entries > 0).await.err();
        Ok(())
    }

    /// Deletes pending rows that are already numbered, and says whether there were any. A commit
    /// that is repeated after a lost reply can leave one, so they are no sign of tampering.
    async fn drop_copies(&self) -> Result<bool, StoreError> {
        let same = |column: &'static str| Expr::col((ENTRIES.name, column)).equals(("next", column));
        // As a subquery in the select list, this is one lookup for each pending row in any plan.
        let numbered = Query::select()
            .expr(Expr::col("number").count())
            .from(ENTRIES.name)
            .and_where(same("subject").and(same("id")))
            .take();
        let next = sorted(&PENDING, Order::Asc, BATCH_ROWS as u64);
        let query = Query::select().column("id").expr(numbered).from_subquery(next, "next").take();

        let mut batch = Batch::default();
        for row in self.0.store.fetch(&query).await? {
            if row.int(1)? > 0 {
                batch.delete(&PENDING, row.bytes(0)?);
            }
        }
        let found = !batch.is_empty();
        self.0.store.commit(batch).await?;
        Ok(found)
    }
}
