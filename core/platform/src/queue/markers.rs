//! Work that only one node may do at a time, and the place that it has reached.

use std::{future::Future, time::Duration};

use countersign_store::{Batch, Column, OnConflict, Table};
use countersign_types::Timestamp;
use sea_query::{Expr, ExprTrait, Query};

use super::lease::LEASE;
use crate::{Platform, Result};

static MARKERS: Table = Table {
    name: "markers",
    columns: &[Column::Text("id"), Column::Int("version"), Column::Text("value"), Column::Int("until")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub struct Marker {
    id: String,
    version: i64,
    pub value: String,
    until: Timestamp,
}

impl Platform {
    pub(crate) async fn marker(&self, id: String) -> Result<Marker> {
        let mut query = Query::select();
        query.columns(["version", "value", "until"]).from(MARKERS.name).and_where(Expr::col("id").eq(&id));
        Ok(match self.store.fetch_optional(&query).await? {
            Some(row) => Marker {
                id,
                version: row.int(0)?,
                value: row.text(1)?.to_owned(),
                until: Timestamp::from_micros(row.int(2)?),
            },
            None => Marker { id, version: 0, value: String::new(), until: Timestamp::default() },
        })
    }

    /// Fails if another node has moved the marker since it was read.
    pub(crate) async fn move_marker(&self, marker: Marker, value: String) -> Result<()> {
        let mut batch = Batch::default();
        batch.put(
            &MARKERS,
            [
                marker.id.into(),
                (marker.version + 1).into(),
                value.into(),
                (self.now() + LEASE).micros().into(),
            ],
        );
        Ok(self.store.commit(batch).await?)
    }

    /// Runs `work` whenever this node holds the named lease, and drops it when the node loses that. Never ends.
    pub(crate) async fn as_only_node<F: Future<Output = ()>>(&self, name: &str, work: impl Fn() -> F) {
        loop {
            if self.hold_lease(name).await {
                let keep_lease = async {
                    loop {
                        tokio::time::sleep(LEASE / 3).await;
                        if !self.hold_lease(name).await {
                            break;
                        }
                    }
                };
                tokio::select! { () = work() => {}, () = keep_lease => {} }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn hold_lease(&self, name: &str) -> bool {
        let node = &self.queue.node;
        match self.marker(format!("lease/{name}")).await {
            Ok(lease) if lease.value == *node || lease.value.is_empty() || lease.until <= self.now() => {
                self.move_marker(lease, node.to_owned()).await.is_ok()
            }
            _ => false,
        }
    }

    /// Lets other nodes take over at once.
    pub(super) async fn release_leases(&self) -> Result<()> {
        let mut ours = Query::select();
        ours.column("id").from(MARKERS.name).and_where(Expr::col("value").eq(&self.queue.node));
        for row in self.store.fetch(&ours).await? {
            let lease = self.marker(row.text(0)?.to_owned()).await?;
            if lease.value == self.queue.node {
                self.move_marker(lease, String::new()).await?;
            }
        }
        Ok(())
    }
}
