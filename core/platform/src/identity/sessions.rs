//! Sign-in sessions and one-time links: sealed rows, found by the hash of their secret.

use std::{sync::Arc, time::Duration};

use countersign_ledger::Entry;
use countersign_store::{Batch, Cell, StoreError};
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Actor, Person, PersonView, Secret, Via};
use crate::{
    Error, Operator, Platform, Result, authority::Directory, key::Purpose, policy::COMMAND_LINE,
    tables::SIGN_INS,
};

const SESSION_LASTS: Duration = Duration::from_secs(12 * 3600);
const LINK_LASTS: Duration = Duration::from_secs(24 * 3600);
const CHAT_CODE_LASTS: Duration = Duration::from_secs(15 * 60);
const SIGNED_OUT: Error = Error::Unauthenticated("Sign in to continue.");
const LINK_VOID: Error =
    Error::Unauthenticated("This link was already used, or has expired. Ask for a new one.");

#[derive(Clone, Copy, Serialize, Deserialize)]
struct SignIn {
    kind: Kind,
    person: Id,
    generation: u64,
    created_at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Session { by_link: bool },
    Link,
    SpentLink,
    ChatCode,
}

impl SignIn {
    fn expires_at(&self) -> Timestamp {
        self.created_at
            + match self.kind {
                Kind::Session { .. } => SESSION_LASTS,
                Kind::Link | Kind::SpentLink => LINK_LASTS,
                Kind::ChatCode => CHAT_CODE_LASTS,
            }
    }
}

/// A valid code for linking a chat, not yet spent.
pub struct ChatCode(Digest, SignIn);

impl ChatCode {
    pub fn person(&self) -> Id {
        self.1.person
    }
}

impl Operator {
    /// The secret of a link that signs the person in once, within a day.
    pub async fn create_link(&self, email: &str) -> Result<Secret> {
        let platform = &self.0;
        let directory = platform.directory().await?;
        let person = directory.require_person(email)?;
        let mut batch = Batch::default();
        let secret = platform.put_link(&mut batch, person)?;
        platform.log_sign_in(&mut batch, "person.link_created", COMMAND_LINE.to_owned(), person.id, None);
        platform.store.commit(batch).await?;
        Ok(secret)
    }
}

impl Platform {
    pub async fn actor_by_session(&self, secret: &str) -> Result<Actor> {
        let (directory, SignIn { kind, person, created_at, .. }) =
            self.find_sign_in(secret).await?.ok_or(SIGNED_OUT)?;
        let Kind::Session { by_link } = kind else { return Err(SIGNED_OUT) };
        Actor::new(directory, person, Via::Web { signed_in_at: created_at, by_link }).ok_or(SIGNED_OUT)
    }

    /// Whom the link would sign in. It changes nothing, so a mail scanner cannot use the link up.
    pub async fn peek_link(&self, secret: &str) -> Result<PersonView> {
        Ok(self.find_link(secret).await?.0.view())
    }

    /// Spends the link, and returns the new session's secret.
    pub async fn sign_in_by_link(&self, secret: &str) -> Result<Secret> {
        let (person, link) = self.find_link(secret).await?;
        let mut batch = Batch::default();
        self.put_sign_in(&mut batch, Secret::hash_of(secret), 2, SignIn { kind: Kind::SpentLink, ..link })?;
        let session = self.put_session(&mut batch, &person, true)?;
        match self.store.commit(batch).await {
            Err(StoreError::Conflict) => Err(LINK_VOID),
            done => Ok(done.map(|()| session)?),
        }
    }

    pub(crate) async fn create_chat_code(&self, actor: &Actor) -> Result<Secret> {
        let mut batch = Batch::default();
        let secret = self.put_new_sign_in(&mut batch, actor.person(), Kind::ChatCode)?;
        self.log_sign_in(&mut batch, "person.chat_code_created", actor.label(), actor.id(), None);
        Ok(self.store.commit(batch).await.map(|()| secret)?)
    }

    pub(crate) async fn chat_code(&self, secret: &str) -> Result<Option<ChatCode>> {
        let found = self.find_sign_in(secret).await?.filter(|(_, code)| code.kind == Kind::ChatCode);
        Ok(found.map(|(_, code)| ChatCode(Secret::hash_of(secret), code)))
    }

    /// The batch fails if the code was spent meanwhile.
    pub(crate) fn spend(&self, batch: &mut Batch, ChatCode(hash, code): &ChatCode) -> Result<()> {
        self.put_sign_in(batch, *hash, 2, SignIn { kind: Kind::SpentLink, ..*code })
    }

    pub async fn sign_out(&self, secret: &str) -> Result<()> {
        let Some((_, session)) = self.find_sign_in(secret).await? else { return Ok(()) };
        let mut batch = Batch::default();
        batch.delete(&SIGN_INS, Cell::text(Secret::hash_of(secret)));
        self.log_sign_in(
            &mut batch,
            "person.signed_out",
            format!("person:{}", session.person),
            session.person,
            None,
        );
        Ok(self.store.commit(batch).await?)
    }

    /// What a form must send back, for a browser that holds this cookie value.
    pub fn csrf_token(&self, cookie: &str) -> String {
        hex::encode(self.key.seal(Purpose::Csrf, &[cookie.as_bytes()]))
    }

    pub fn csrf_token_matches(&self, cookie: &str, token: &str) -> bool {
        hex::decode(token).is_ok_and(|token| self.key.verifies(Purpose::Csrf, &[cookie.as_bytes()], &token))
    }

    pub(crate) fn put_link(&self, batch: &mut Batch, person: &Person) -> Result<Secret> {
        self.put_new_sign_in(batch, person, Kind::Link)
    }

    pub(crate) fn put_session(&self, batch: &mut Batch, person: &Person, by_link: bool) -> Result<Secret> {
        let method = if by_link { "link" } else { "password" };
        self.log_sign_in(batch, "person.signed_in", format!("person:{}", person.id), person.id, Some(method));
        self.put_new_sign_in(batch, person, Kind::Session { by_link })
    }

    pub(crate) async fn forget_expired_sign_ins(&self) -> Result<()> {
        let mut expired = Query::select();
        expired
            .column("hash")
            .from(SIGN_INS.name)
            .and_where(Expr::col("expires_at").lt(self.now().micros()))
            .limit(1000);
        let mut batch = Batch::default();
        for row in self.store.fetch(&expired).await? {
            batch.delete(&SIGN_INS, row.text(0)?);
        }
        Ok(self.store.commit(batch).await?)
    }

    async fn find_link(&self, secret: &str) -> Result<(Arc<Person>, SignIn)> {
        let found = self.find_sign_in(secret).await?.filter(|(_, link)| link.kind == Kind::Link);
        found
            .and_then(|(directory, link)| Some((Arc::clone(directory.people.get(&link.person)?), link)))
            .ok_or(LINK_VOID)
    }

    async fn find_sign_in(&self, secret: &str) -> Result<Option<(Arc<Directory>, SignIn)>> {
        let hash = Secret::hash_of(secret);
        let mut query = Query::select();
        query.columns(["body", "seal"]).from(SIGN_INS.name).and_where(Expr::col("hash").eq(hash.to_string()));
        let Some(row) = self.store.fetch_optional(&query).await? else { return Ok(None) };
        let body = row.text(0)?;
        if !self.key.verifies(Purpose::SignIn, &[&hash.0, body.as_bytes()], row.bytes(1)?) {
            self.raise_alarm(&format!("The row {hash} of `sign_ins` has no valid seal, and is ignored."))
                .await;
            return Ok(None);
        }
        let (sign_in, directory) = (serde_json::from_str::<SignIn>(body)?, self.directory().await?);
        let person = directory.people.get(&sign_in.person);
        let stands = person.is_some_and(|person| person.active && person.generation == sign_in.generation);
        Ok((stands && self.now() < sign_in.expires_at()).then_some((directory, sign_in)))
    }

    fn put_new_sign_in(&self, batch: &mut Batch, person: &Person, kind: Kind) -> Result<Secret> {
        let secret = Secret::generate("");
        let sign_in =
            SignIn { kind, person: person.id, generation: person.generation, created_at: self.now() };
        self.put_sign_in(batch, Secret::hash_of(secret.reveal()), 1, sign_in)?;
        Ok(secret)
    }

    fn put_sign_in(&self, batch: &mut Batch, hash: Digest, version: i64, sign_in: SignIn) -> Result<()> {
        let body = serde_json::to_string(&sign_in)?;
        let seal = self.key.seal(Purpose::SignIn, &[&hash.0, body.as_bytes()]);
        let expires_at = sign_in.expires_at().micros();
        batch.put(
            &SIGN_INS,
            [Cell::text(hash), version.into(), expires_at.into(), body.into(), seal[..].into()],
        );
        Ok(())
    }

    fn log_sign_in(
        &self,
        batch: &mut Batch,
        kind: &'static str,
        actor: String,
        person: Id,
        method: Option<&str>,
    ) {
        let facts = method.map_or_else(|| json!({}), |method| json!({ "method": method }));
        let entry =
            Entry { at: self.now(), kind: kind.into(), actor, subject: Some(person), facts, content: vec![] };
        self.ledger.record(batch, &[entry]);
    }
}
