//! The part of a full verification that the ledger cannot do itself: the rows that people are shown
//! must match their seals, and files the hashes that the ledger's content gives them.

use countersign_ledger::{LedgerError, Trust, Verified};
use countersign_store::{Row, Table};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Order, Query};

use crate::{
    Error, Operator, Platform, Result,
    key::Purpose,
    tables::{CASES, RECORDS},
};

const ROWS_AT_ONCE: u64 = 256;

impl Operator {
    /// The ledger, the content that it refers to, and every case, file and record. Writes nothing.
    pub async fn verify(&self, trust: &Trust) -> Result<Verified, LedgerError> {
        self.0.verify_everything(trust).await
    }
}

impl Platform {
    pub(crate) async fn verify_everything(&self, trust: &Trust) -> Result<Verified, LedgerError> {
        let verified = self.ledger.verify_with(trust).await?;
        match self.verify_rows().await {
            Ok(()) => Ok(verified),
            Err(Error::Store(error)) => Err(error.into()),
            Err(Error::Tampered(what) | Error::Internal(what)) => Err(LedgerError::Altered(what)),
            Err(other) => Err(LedgerError::Altered(other.to_string())),
        }
    }

    async fn verify_rows(&self) -> Result<()> {
        let mut after = None;
        while let Some(rows) = self.rows_after(&CASES, "state", &mut after).await? {
            for row in rows {
                let id: Id = row.parse(0)?;
                let of_case = |error| match error {
                    Error::Tampered(what) => Error::Tampered(format!("in case {id}, {what}")),
                    other => other,
                };
                let state =
                    self.unseal_state(id, row.int(1)?, row.text(2)?, row.bytes(3)?).map_err(of_case)?;
                // An erasure between the two reads of the first try leaves a case without files.
                if state.files.or(state.made_files).is_some() && self.verify_files(id).await.is_err() {
                    self.verify_files(id).await.map_err(of_case)?;
                }
            }
        }
        after = None;
        while let Some(rows) = self.rows_after(&RECORDS, "body", &mut after).await? {
            for row in rows {
                let (id, version) = (row.text(0)?, row.int(1)?.to_be_bytes());
                if !self.key.verifies(
                    Purpose::Record,
                    &[id.as_bytes(), &version, row.text(2)?.as_bytes()],
                    row.bytes(3)?,
                ) {
                    // The rest of the id is the record's key, which may be personal.
                    let shelf = id.split_inclusive('/').take(2).collect::<String>();
                    return Err(Error::Tampered(format!(
                        "a record under {shelf:.130?} does not match its seal"
                    )));
                }
            }
        }
        Ok(())
    }

    async fn verify_files(&self, case: Id) -> Result<()> {
        for file in self.load_and_check(case).await?.unlock(&self.policy.engine()).all_files()? {
            self.load_and_check_file(case, file).await?;
        }
        Ok(())
    }

    /// The id, version, body and seal of the next rows, or `None` after the last.
    async fn rows_after(
        &self,
        table: &Table,
        body: &'static str,
        after: &mut Option<String>,
    ) -> Result<Option<Vec<Row>>> {
        let mut query = Query::select();
        query.columns(["id", "version", body, "seal"]).from(table.name);
        query.and_where_option(after.take().map(|id| Expr::col("id").gt(id)));
        let rows = self.store.fetch(query.order_by("id", Order::Asc).limit(ROWS_AT_ONCE)).await?;
        *after = rows.last().map(|row| row.text(0).map(str::to_owned)).transpose()?;
        Ok(after.is_some().then_some(rows))
    }
}
