//! Tells other nodes that there is work, sooner than their next poll would.

use sqlx::postgres::PgListener;

use crate::{
    Store, StoreError,
    connect::{Upkeep, pool},
};

const CHANNEL: &str = "countersign_work";

impl Store {
    /// Only a hint: it can be lost, and SQLite has no way to pass it on.
    pub async fn signal(&self) -> Result<(), StoreError> {
        if let Upkeep::Postgres(pool) = &self.upkeep {
            sqlx::query("SELECT pg_notify($1, '')").bind(CHANNEL).execute(pool).await?;
        }
        Ok(())
    }

    /// Calls `heard` after each [`Store::signal`] of any node, until the database is lost.
    pub async fn listen(&self, heard: impl Fn()) -> Result<std::convert::Infallible, StoreError> {
        let Upkeep::Postgres(shared) = &self.upkeep else { return std::future::pending().await };
        let own = pool(1).connect_lazy_with((*shared.connect_options()).clone());
        let mut listener = PgListener::connect_with(&own).await?;
        listener.listen(CHANNEL).await?;
        loop {
            listener.recv().await?;
            heard();
        }
    }
}
