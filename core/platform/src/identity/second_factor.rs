//! Codes from an authenticator app (RFC 6238), and recovery codes for when it is lost.

use std::collections::BTreeSet;

use countersign_store::{Batch, StoreError};
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use totp_rs::Totp;

use super::{Actor, Client, Person, Secret, sessions::Arrival, throttle::Limit};
use crate::{
    Error, Platform, Result,
    authority::{Amendment, Grant},
    key::Purpose,
};

const RECOVERY_CODES: usize = 10;
const WRONG: &str = "is wrong, or was already used";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecondFactor {
    /// Decrypts only for its person.
    encrypted: String,
    /// Keyed hashes of the unused ones.
    pub recovery_codes: BTreeSet<Digest>,
}

/// A secret that is on offer, and counts for nothing until a code confirms it.
pub struct Enrolment {
    /// The secret, encrypted, to be sent back with the code.
    pub ticket: String,
    /// For a QR code.
    pub uri: Secret,
    /// For typing.
    pub key: Secret,
}

impl Platform {
    /// A new offer, or the one that `ticket` stands for. Nothing is stored.
    pub fn offer_second_factor(&self, actor: &Actor, ticket: Option<&str>) -> Result<Enrolment> {
        self.require_recent_sign_in(actor)?;
        let ticket = match ticket {
            Some(ticket) => ticket.to_owned(),
            None => self.key.encrypt(&offer_context(actor.person()), &rand::random::<[u8; 20]>())?,
        };
        let totp = totp(self.offered(actor.person(), &ticket)?, actor.person())?;
        let uri = totp.to_url().map_err(|error| Error::Internal(error.to_string()))?;
        Ok(Enrolment { ticket, uri: Secret(uri), key: Secret(totp.secret().to_base32()) })
    }

    /// Ends all of the person's sessions. Returns the secret of a new one, and the recovery codes.
    pub async fn confirm_second_factor(
        &self,
        actor: &Actor,
        ticket: &str,
        code: &str,
        client: &Client,
    ) -> Result<(Secret, Vec<Secret>)> {
        self.require_recent_sign_in(actor)?;
        let secret = self.offered(actor.person(), ticket)?;
        let mark = self.mark_of_code(actor.person(), secret.clone(), &tidied(code))?;
        let mark = mark.ok_or_else(|| Error::invalid("code", "is not the one that this key gives now"))?;
        let (codes, recovery_codes) = self.draw_recovery_codes(actor.id());
        let encrypted = self.key.encrypt(&context(actor.id()), &secret)?;
        let factor = SecondFactor { encrypted, recovery_codes };
        let by = actor.label();
        let session = self.amend(&by, |directory, amendment| {
            let known = actor.under(directory)?.person;
            self.offered(&known, ticket)?;
            let (second_factor, generation) = (Some(factor.clone()), known.generation + 1);
            let person = Person { second_factor, generation, ..Person::clone(&known) };
            self.put_spent_code(&mut amendment.batch, &person, mark)?;
            let session = self.put_session(&mut amendment.batch, &person, Arrival::again(actor, client))?;
            save(amendment, "person.second_factor_set", person);
            Ok(session)
        });
        Ok((session.await?, codes))
    }

    /// The old ones stop working.
    pub async fn renew_recovery_codes(&self, actor: &Actor) -> Result<Vec<Secret>> {
        let (codes, hashes) = self.draw_recovery_codes(actor.id());
        let renewed = |factor| Some(SecondFactor { recovery_codes: hashes.clone(), ..factor });
        self.alter_second_factor(actor, "person.recovery_codes_renewed", renewed).await.map(|()| codes)
    }

    pub async fn remove_second_factor(&self, actor: &Actor) -> Result<()> {
        self.alter_second_factor(actor, "person.second_factor_removed", |_| None).await
    }

    /// Finishes a sign-in that [`Platform::awaits_code`], and returns the session's secret.
    pub async fn sign_in_with_code(&self, waiting: &str, code: &str) -> Result<Secret> {
        let (waiting, code) = (self.find_half_signed_in(waiting).await?, tidied(code));
        let person = &waiting.person;
        let factor = person.second_factor.as_ref().ok_or(Error::Unauthenticated("Sign in again."))?;
        let guess = self.count_guess(&Limit::on_codes(person.id)).await?;
        let finish = |batch: &mut Batch| {
            guess.was_right(batch);
            self.finish_sign_in(batch, &waiting)
        };
        let secret = self.key.decrypt(&context(person.id), &factor.encrypted);
        let secret = secret.ok_or_else(|| Error::Internal("a second factor does not decrypt".to_owned()))?;
        let done = if let Some(mark) = self.mark_of_code(person, secret, &code)? {
            let mut batch = Batch::default();
            self.put_spent_code(&mut batch, person, mark)?;
            let session = finish(&mut batch)?;
            self.store.commit(batch).await.map(|()| session).map_err(Error::from)
        } else {
            let hash = self.hash_of_recovery_code(person.id, &code);
            self.amend(&format!("person:{}", person.id), |directory, amendment| {
                let mut person = Person::clone(directory.require_person(&person.email)?);
                if !person.second_factor.as_mut().is_some_and(|factor| factor.recovery_codes.remove(&hash)) {
                    return Err(Error::invalid("code", WRONG));
                }
                save(amendment, "person.recovery_code_used", person);
                finish(&mut amendment.batch)
            })
            .await
        };
        done.map_err(|error| match error {
            Error::Store(StoreError::Conflict) => Error::invalid("code", WRONG),
            other => other,
        })
    }

    /// Every sign-in of a person with a second factor took a code, so a recent one proves both.
    pub(crate) fn require_recent_sign_in(&self, actor: &Actor) -> Result<()> {
        let advice = "This needs a recent sign-in. Sign in again, and do it within ten minutes.";
        if self.signed_in_recently(actor) { Ok(()) } else { Err(Error::Forbidden(advice.to_owned())) }
    }

    async fn alter_second_factor(
        &self,
        actor: &Actor,
        kind: &'static str,
        alter: impl Fn(SecondFactor) -> Option<SecondFactor>,
    ) -> Result<()> {
        self.require_recent_sign_in(actor)?;
        self.amend(&actor.label(), |directory, amendment| {
            let person = Person::clone(&actor.under(directory)?.person);
            let off = || Error::Stale("Two-step sign-in is off.".to_owned());
            let second_factor = alter(person.second_factor.clone().ok_or_else(off)?);
            save(amendment, kind, Person { second_factor, ..person });
            Ok(())
        })
        .await
    }

    fn offered(&self, person: &Person, ticket: &str) -> Result<Vec<u8>> {
        let stale = || Error::Stale("This key is no longer on offer. Start again.".to_owned());
        self.key.decrypt(&offer_context(person), ticket).ok_or_else(stale)
    }

    /// If the code is right at about this time, what marks it as used.
    fn mark_of_code(&self, person: &Person, secret: Vec<u8>, code: &str) -> Result<Option<Digest>> {
        let seconds = self.now().since(Timestamp::default()).as_secs();
        let step = totp(secret.clone(), person)?.check(code, seconds);
        Ok(step.map(|step| Digest(self.key.seal(Purpose::SignIn, &[b"code", &secret, &step.to_be_bytes()]))))
    }

    fn draw_recovery_codes(&self, person: Id) -> (Vec<Secret>, BTreeSet<Digest>) {
        let draw = |_| {
            let code = rand::random::<[[u8; 2]; 4]>().map(hex::encode).join("-");
            let hash = self.hash_of_recovery_code(person, &tidied(&code));
            (Secret(code), hash)
        };
        (0..RECOVERY_CODES).map(draw).unzip()
    }

    fn hash_of_recovery_code(&self, person: Id, code: &str) -> Digest {
        Digest(self.key.seal(Purpose::SignIn, &[b"recovery", person.to_string().as_bytes(), code.as_bytes()]))
    }
}

fn save(amendment: &mut Amendment, kind: &'static str, person: Person) {
    amendment.log(kind, Some(person.id), json!({}));
    amendment.put(Grant::Person(person));
}

fn context(person: Id) -> String {
    format!("second factor of {person}")
}

/// Confirming an offer starts a new generation, so no offer can be confirmed twice.
fn offer_context(person: &Person) -> String {
    format!("offer {} to {}", person.generation, person.id)
}

/// Six digits, 30 seconds and one step either way: what every authenticator app supports.
fn totp(secret: Vec<u8>, person: &Person) -> Result<Totp> {
    let builder = totp_rs::Builder::new().with_secret(secret).with_skew(1).with_issuer(Some("Countersign"));
    let built = builder.with_account_name(person.email.replace(':', " ")).build();
    built.map_err(|error| Error::Internal(error.to_string()))
}

/// Apps show a code with a space in it.
fn tidied(code: &str) -> String {
    code.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
}
