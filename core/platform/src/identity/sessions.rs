//! Sign-in sessions and one-time links: sealed rows, found by the hash of their secret.

use std::{net::IpAddr, sync::Arc, time::Duration};

use countersign_store::{Batch, Cell, Row, StoreError};
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Actor, IdentityProvider, Person, PersonView, Secret, Via, throttle::GUESSES};
use crate::{
    Error, Operator, Platform, Result, authority::Directory, key::Purpose, policy::COMMAND_LINE,
    tables::SIGN_INS,
};

const SESSION_LASTS: Duration = Duration::from_secs(12 * 3600);
const LINK_LASTS: Duration = Duration::from_secs(24 * 3600);
const CHAT_CODE_LASTS: Duration = Duration::from_secs(15 * 60);
const CODE_IS_AWAITED_FOR: Duration = Duration::from_secs(5 * 60);
const SIGNED_OUT: Error = Error::Unauthenticated("Sign in to continue.");
const LINK_VOID: Error =
    Error::Unauthenticated("This link was already used, or has expired. Ask for a new one.");

/// What the operator chose.
pub struct SignInSetup {
    pub session_lasts: Duration,
    pub provider: Option<Arc<dyn IdentityProvider>>,
}

/// Where a request came from, for limits on guessing and for a person's list of sessions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub address: Option<IpAddr>,
    /// Such as "Firefox on Linux".
    pub browser: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Password,
    Link,
    SignOn,
    /// It took another session's place, when the password or the second factor changed.
    Renewal,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrival {
    pub(super) method: Method,
    pub(super) proved_at: Timestamp,
    pub(super) client: Client,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignIn {
    pub kind: Kind,
    pub person: Id,
    generation: u64,
    pub created_at: Timestamp,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Session(Arrival),
    AwaitingCode(Arrival),
    Link,
    SpentLink,
    ChatCode,
}

/// Someone who has passed the first step, and has a second factor.
pub(super) struct HalfSignedIn {
    pub person: Arc<Person>,
    arrival: Arrival,
    hash: Digest,
}

impl Arrival {
    pub fn new(method: Method, proved_at: Timestamp, client: &Client) -> Self {
        Self { method, proved_at, client: client.clone() }
    }

    /// No fresher than the session that it replaces.
    pub(super) fn again(actor: &Actor, client: &Client) -> Self {
        let proved_at =
            if let Via::Web { signed_in_at, .. } = actor.via { signed_in_at } else { Timestamp::default() };
        Self::new(Method::Renewal, proved_at, client)
    }
}

impl SignIn {
    fn new(person: &Person, kind: Kind, created_at: Timestamp) -> Self {
        Self { kind, person: person.id, generation: person.generation, created_at }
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
    pub fn set_up_sign_in(&self, setup: SignInSetup) {
        self.0.sign_in_setup.get_or_init(|| setup);
    }

    /// The secret of a link that signs the person in once, within a day.
    pub async fn create_link(&self, email: &str) -> Result<Secret> {
        let platform = &self.0;
        let directory = platform.directory().await?;
        let person = directory.require_person(email)?;
        let mut batch = Batch::default();
        let secret = platform.put_link(&mut batch, person)?;
        platform.put_entry(
            &mut batch,
            "person.link_created",
            COMMAND_LINE.to_owned(),
            Some(person.id),
            json!({}),
        );
        platform.store.commit(batch).await?;
        Ok(secret)
    }
}

impl Platform {
    pub async fn actor_by_session(&self, secret: &str) -> Result<Actor> {
        let (directory, SignIn { kind, person, .. }) = self.find_sign_in(secret).await?.ok_or(SIGNED_OUT)?;
        let Kind::Session(Arrival { method, proved_at, .. }) = kind else { return Err(SIGNED_OUT) };
        Actor::new(directory, person, Via::Web { signed_in_at: proved_at, by_link: method == Method::Link })
            .ok_or(SIGNED_OUT)
    }

    /// Whether the secret is not a session's yet, and is for [`Platform::sign_in_with_code`].
    pub async fn awaits_code(&self, secret: &str) -> Result<bool> {
        Ok(self
            .find_sign_in(secret)
            .await?
            .is_some_and(|(_, found)| matches!(found.kind, Kind::AwaitingCode(_))))
    }

    /// Whom the link would sign in. It changes nothing, so a mail scanner cannot use the link up.
    pub async fn peek_link(&self, secret: &str) -> Result<PersonView> {
        Ok(self.find_link(secret).await?.0.view())
    }

    /// Spends the link, and returns a secret as [`Platform::sign_in`] does.
    pub async fn sign_in_by_link(&self, secret: &str, client: &Client) -> Result<Secret> {
        let (person, link) = self.find_link(secret).await?;
        let mut batch = Batch::default();
        self.put_sign_in(&mut batch, Secret::hash_of(secret), 2, SignIn { kind: Kind::SpentLink, ..link })?;
        let session = self.admit(&mut batch, &person, Arrival::new(Method::Link, self.now(), client))?;
        match self.store.commit(batch).await {
            Err(StoreError::Conflict) => Err(LINK_VOID),
            done => Ok(done.map(|()| session)?),
        }
    }

    pub(crate) async fn create_chat_code(&self, actor: &Actor) -> Result<Secret> {
        let mut batch = Batch::default();
        let secret = self.put_new_sign_in(&mut batch, actor.person(), Kind::ChatCode)?;
        self.put_entry(&mut batch, "person.chat_code_created", actor.label(), Some(actor.id()), json!({}));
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
        let by = format!("person:{}", session.person);
        self.put_entry(&mut batch, "person.signed_out", by, Some(session.person), json!({}));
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

    /// Every way in ends here, so none passes a second factor by.
    pub(crate) fn admit(&self, batch: &mut Batch, person: &Person, arrival: Arrival) -> Result<Secret> {
        match person.second_factor {
            Some(_) => self.put_new_sign_in(batch, person, Kind::AwaitingCode(arrival)),
            None => self.put_session(batch, person, arrival),
        }
    }

    pub(super) fn put_session(&self, batch: &mut Batch, person: &Person, arrival: Arrival) -> Result<Secret> {
        let facts = json!({ "method": arrival.method, "second_factor": person.second_factor.is_some() });
        self.put_entry(batch, "person.signed_in", format!("person:{}", person.id), Some(person.id), facts);
        self.put_new_sign_in(batch, person, Kind::Session(arrival))
    }

    pub(super) async fn find_half_signed_in(&self, secret: &str) -> Result<HalfSignedIn> {
        if let Some((directory, SignIn { kind: Kind::AwaitingCode(arrival), person, .. })) =
            self.find_sign_in(secret).await?
            && let Some(person) = directory.people.get(&person).cloned()
        {
            return Ok(HalfSignedIn { person, arrival, hash: Secret::hash_of(secret) });
        }
        Err(Error::Unauthenticated("The code came too late. Sign in again."))
    }

    /// The batch fails if it was finished meanwhile.
    pub(super) fn finish_sign_in(&self, batch: &mut Batch, waiting: &HalfSignedIn) -> Result<Secret> {
        self.put_sign_in(batch, waiting.hash, 2, SignIn::new(&waiting.person, Kind::SpentLink, self.now()))?;
        self.put_session(batch, &waiting.person, waiting.arrival.clone())
    }

    /// The batch fails if that mark is there already.
    pub(super) fn put_spent_code(&self, batch: &mut Batch, person: &Person, mark: Digest) -> Result<()> {
        self.put_sign_in(batch, mark, 1, SignIn::new(person, Kind::SpentLink, self.now()))
    }

    pub(crate) async fn forget_expired_sign_ins(&self) -> Result<()> {
        let mut batch = Batch::default();
        for (table, key) in [(&SIGN_INS, "hash"), (&GUESSES, "id")] {
            let mut expired = Query::select();
            expired.column(key).from(table.name).and_where(Expr::col("expires_at").lt(self.now().micros()));
            for row in self.store.fetch(expired.limit(10_000)).await? {
                batch.delete(table, row.text(0)?);
            }
        }
        Ok(self.store.commit(batch).await?)
    }

    pub(super) fn session_lasts(&self) -> Duration {
        self.sign_in_setup.get().map_or(SESSION_LASTS, |setup| setup.session_lasts)
    }

    pub(super) fn expiry(&self, sign_in: &SignIn) -> Timestamp {
        sign_in.created_at
            + match sign_in.kind {
                Kind::Session(_) => self.session_lasts(),
                Kind::AwaitingCode(_) => CODE_IS_AWAITED_FOR,
                Kind::Link | Kind::SpentLink => LINK_LASTS,
                Kind::ChatCode => CHAT_CODE_LASTS,
            }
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
        let directory = self.directory().await?;
        Ok(self.standing_sign_in(hash, &row, &directory).await?.map(|sign_in| (directory, sign_in)))
    }

    /// From a row that begins with `body` and `seal`.
    pub(super) async fn standing_sign_in(
        &self,
        hash: Digest,
        row: &Row,
        directory: &Directory,
    ) -> Result<Option<SignIn>> {
        let body = row.text(0)?;
        if !self.key.verifies(Purpose::SignIn, &[&hash.0, body.as_bytes()], row.bytes(1)?) {
            self.raise_alarm(&format!("The row {hash} of `sign_ins` has no valid seal, and is ignored."))
                .await;
            return Ok(None);
        }
        let sign_in = serde_json::from_str::<SignIn>(body)?;
        let person = directory.people.get(&sign_in.person);
        let stands = person.is_some_and(|person| person.active && person.generation == sign_in.generation);
        Ok((stands && self.now() < self.expiry(&sign_in)).then_some(sign_in))
    }

    fn put_new_sign_in(&self, batch: &mut Batch, person: &Person, kind: Kind) -> Result<Secret> {
        let secret = Secret::generate("");
        let sign_in = SignIn::new(person, kind, self.now());
        self.put_sign_in(batch, Secret::hash_of(secret.reveal()), 1, sign_in)?;
        Ok(secret)
    }

    fn put_sign_in(&self, batch: &mut Batch, hash: Digest, version: i64, sign_in: SignIn) -> Result<()> {
        let body = serde_json::to_string(&sign_in)?;
        let seal = self.key.seal(Purpose::SignIn, &[&hash.0, body.as_bytes()]);
        let expires_at = self.expiry(&sign_in).micros();
        batch.put(
            &SIGN_INS,
            [
                Cell::text(hash),
                version.into(),
                expires_at.into(),
                body.into(),
                seal[..].into(),
                Cell::text(sign_in.person),
            ],
        );
        Ok(())
    }
}
