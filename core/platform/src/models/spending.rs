//! Counts what each call costs, and stops at a cap. A model without a price costs no query.

use std::collections::HashMap;

use countersign_blocks::{
    Budget, Model, ModelError, ModelInfo, ModelReply, ModelRequest, Readiness, Terms, async_trait,
};
use countersign_store::{Batch, Cell, Column::Text, OnConflict, Table};
use countersign_types::Id;
use parking_lot::Mutex;
use rust_decimal::Decimal;
use sea_query::{Expr, ExprTrait, Query};

use crate::{Platform, Result};

static SPENDING: Table = Table {
    name: "model_spending",
    columns: &[Text("id"), Text("amount")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

/// This process's own rows. Nodes add up each other's, and so need no lock in the database.
pub struct Spent {
    process: Id,
    totals: Mutex<HashMap<String, Decimal>>,
    /// The totals as last stored. It is held during a write, so that a lower total never overwrites a higher one.
    stored: tokio::sync::Mutex<HashMap<String, Decimal>>,
}

impl Default for Spent {
    fn default() -> Self {
        Self { process: Id::generate(), totals: Mutex::default(), stored: Default::default() }
    }
}

/// A model, held to its budget.
pub struct Metered<'a> {
    platform: &'a Platform,
    name: &'a str,
    model: &'a dyn Model,
    cost: Mutex<Decimal>,
}

impl<'a> Metered<'a> {
    pub fn new(platform: &'a Platform, name: &'a str, model: &'a dyn Model) -> Self {
        Self { platform, name, model, cost: Mutex::default() }
    }

    /// Of the calls made through it, if the model has a price.
    pub fn cost(&self) -> Option<Decimal> {
        self.terms().budget.map(|_| self.cost.lock().normalize())
    }

    fn today(&self) -> (String, String) {
        let now = self.platform.now().utc();
        (now.format("%Y-%m-%d").to_string(), now.format("%Y-%m").to_string())
    }

    /// Says which cap is reached, if one is.
    async fn cap_reached(&self, budget: &Budget) -> Result<Option<String>> {
        let (day, month) = self.today();
        for (cap, period) in [(budget.monthly_cap, month), (budget.daily_cap, day)] {
            let Some(cap) = cap else { continue };
            let from = format!("{}/{period}", self.name);
            let mut query = Query::select();
            query
                .column("amount")
                .from(SPENDING.name)
                .and_where(Expr::col("id").between(from.clone(), from + "~"));
            let rows = self.platform.store.fetch(&query).await?;
            if rows
                .iter()
                .try_fold(Decimal::ZERO, |sum, row| row.parse(0).map(|amount| sum.saturating_add(amount)))?
                >= cap
            {
                return Ok(Some(format!(
                    "The model `{}` has reached its spending cap of {cap} for {period}.",
                    self.name
                )));
            }
        }
        Ok(None)
    }

    /// Calls that end during one write share the next.
    async fn count(&self, cost: Decimal) -> Result<()> {
        let add = |total: &mut Decimal| *total = total.saturating_add(cost);
        let spent = &self.platform.spent;
        add(&mut self.cost.lock());
        add(spent
            .totals
            .lock()
            .entry(format!("{}/{}/{}", self.name, self.today().0, spent.process))
            .or_default());

        let mut stored = spent.stored.lock().await;
        let (totals, mut batch) = (spent.totals.lock().clone(), Batch::default());
        for (id, total) in totals.iter().filter(|(id, total)| stored.get(*id) != Some(total)) {
            batch.put(&SPENDING, [Cell::text(id), Cell::text(total)]);
        }
        if !batch.is_empty() {
            self.platform.store.commit(batch).await?;
            *stored = totals;
        }
        Ok(())
    }
}

#[async_trait]
impl Model for Metered<'_> {
    fn info(&self) -> &ModelInfo {
        self.model.info()
    }

    fn terms(&self) -> &Terms {
        self.model.terms()
    }

    fn readiness(&self) -> Readiness {
        self.model.readiness()
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        let Some(budget) = &self.terms().budget else { return self.model.complete(request).await };
        let unknown = |_| ModelError::Transient {
            reason: "The model's spending could not be read.".to_owned(),
            retry_after: None,
        };
        if let Some(reason) = self.cap_reached(budget).await.map_err(unknown)? {
            Box::pin(self.platform.raise_alarm(&reason)).await;
            return Err(ModelError::Permanent { reason });
        }
        let reply = self.model.complete(request).await?;
        // A server that reports no usage must not count as free.
        let (input, output) = match reply.input_tokens {
            0 => (
                countersign_harness::estimate_tokens(&request.messages).into(),
                request.max_output_tokens.into(),
            ),
            input => (input.into(), reply.output_tokens.into()),
        };
        let cost = budget
            .input_price
            .saturating_mul(input)
            .saturating_add(budget.output_price.saturating_mul(output));
        if let Err(error) = self.count(cost / Decimal::from(1_000_000)).await {
            tracing::warn!(%error, "the cost of a model call will be stored with that of the next");
        }
        Ok(reply)
    }
}
