//! The browsers in which a person is signed in.

use countersign_store::{Batch, Cell};
use countersign_types::{Digest, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde_json::json;

use super::{
    Actor, Client, Secret, Via,
    sessions::{Kind, Method},
};
use crate::{Error, Platform, Result, tables::SIGN_INS};

#[derive(Debug, Clone)]
pub struct SessionView {
    /// A hash, which signs nobody in.
    pub id: Digest,
    pub method: Method,
    pub client: Client,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

impl SessionView {
    pub fn has_secret(&self, secret: &str) -> bool {
        self.id == Secret::hash_of(secret)
    }
}

impl Platform {
    /// Newest first.
    pub async fn own_sessions(&self, actor: &Actor) -> Result<Vec<SessionView>> {
        if !matches!(actor.via, Via::Web { .. }) {
            return Err(Error::Forbidden("Sessions are seen and ended on the web.".to_owned()));
        }
        let mut query = Query::select();
        query
            .columns(["body", "seal", "hash"])
            .from(SIGN_INS.name)
            .and_where(Expr::col("person").eq(actor.id().to_string()));
        let mut sessions = Vec::new();
        for row in self.store.fetch(&query).await? {
            let id = row.parse(2)?;
            let Some(found) = self.standing_sign_in(id, &row, actor.directory()).await? else { continue };
            let (created_at, expires_at) = (found.created_at, self.expiry(&found));
            if let (Kind::Session(arrival), true) = (found.kind, found.person == actor.id()) {
                let (method, client) = (arrival.method, arrival.client);
                sessions.push(SessionView { id, method, client, created_at, expires_at });
            }
        }
        sessions.sort_by_key(|session| std::cmp::Reverse(session.created_at));
        Ok(sessions)
    }

    /// Ends those of the actor's own sessions that `chosen` picks.
    pub async fn end_sessions(&self, actor: &Actor, chosen: impl Fn(&SessionView) -> bool) -> Result<()> {
        let mut batch = Batch::default();
        for session in self.own_sessions(actor).await?.into_iter().filter(chosen) {
            batch.delete(&SIGN_INS, Cell::text(session.id));
            self.put_entry(&mut batch, "person.signed_out", actor.label(), Some(actor.id()), json!({}));
        }
        Ok(self.store.commit(batch).await?)
    }
}
