use std::{collections::HashMap, time::Duration};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use countersign_store::Batch;
use countersign_types::{Digest, Timestamp};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;

use super::{Actor, Person, Secret, Via};
use crate::{Error, Platform, Result, authority::Grant};

const LENGTHS: std::ops::RangeInclusive<usize> = 12..=256;
const MOST_GUESSES: u32 = 10;
const GUESSES_FORGOTTEN_AFTER: Duration = Duration::from_secs(15 * 60);
/// How long after following a link a person may choose a password without knowing the old one.
const RESET_WINDOW: Duration = Duration::from_secs(15 * 60);

pub struct Passwords {
    /// Each hash takes 19 MiB and a core.
    hashing: Semaphore,
    /// By the hash of the address, known or not, with the time of the last.
    guesses: Mutex<HashMap<Digest, (u32, Timestamp)>>,
}

impl Default for Passwords {
    fn default() -> Self {
        Self { hashing: Semaphore::new(2), guesses: Mutex::default() }
    }
}

impl Passwords {
    /// Checks a password that someone has just chosen.
    pub async fn hash_new(&self, password: &str) -> Result<String> {
        if !LENGTHS.contains(&password.chars().count()) {
            return Err(Error::invalid(
                "password",
                format!("must be {} to {} characters", LENGTHS.start(), LENGTHS.end()),
            ));
        }
        self.hash(password).await
    }

    async fn hash(&self, password: &str) -> Result<String> {
        let (_turn, password) = (self.hashing.acquire().await, password.to_owned());
        let hash =
            tokio::task::spawn_blocking(move || Argon2::default().hash_password(password.as_bytes())).await?;
        hash.map(|hash| hash.to_string()).map_err(|error| Error::Internal(error.to_string()))
    }

    async fn matches(&self, email: &str, password: &str, hash: Option<&str>, now: Timestamp) -> Result<bool> {
        let account = Digest::of(&[email.trim().to_lowercase().as_bytes()]);
        self.count_guess(account, now)?;
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(hash).ok()) else {
            // Takes as long as a real check, so the time does not tell which addresses exist.
            return self.hash(password).await.map(|_| false);
        };
        let (_turn, password) = (self.hashing.acquire().await, password.to_owned());
        let check = move || Argon2::default().verify_password(password.as_bytes(), &hash).is_ok();
        let right = tokio::task::spawn_blocking(check).await?;
        if right {
            self.guesses.lock().remove(&account);
        }
        Ok(right)
    }

    fn count_guess(&self, account: Digest, now: Timestamp) -> Result<()> {
        let mut guesses = self.guesses.lock();
        guesses.retain(|_, (_, last)| now.since(*last) < GUESSES_FORGOTTEN_AFTER);
        let (count, last) = guesses.entry(account).or_default();
        if *count >= MOST_GUESSES {
            return Err(Error::TooOften("Too many wrong passwords. Try again in 15 minutes.".to_owned()));
        }
        (*count, *last) = (*count + 1, now);
        Ok(())
    }
}

impl Platform {
    /// Returns the new session's secret.
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<Secret> {
        let directory = self.directory().await?;
        let person = directory.person_by_email(email).filter(|person| person.active);
        let hash = person.and_then(|person| person.password.as_deref());
        let right = self.passwords.matches(email, password, hash, self.now()).await?;
        let person = person
            .filter(|_| right)
            .ok_or(Error::Unauthenticated("The address or the password is wrong."))?;
        let mut batch = Batch::default();
        let session = self.put_session(&mut batch, person, false)?;
        self.store.commit(batch).await?;
        Ok(session)
    }

    /// Whether [`Platform::set_password`] will ask for the present password.
    pub fn needs_current_password(&self, actor: &Actor) -> bool {
        let just_followed_a_link = matches!(actor.via, Via::Web { signed_in_at, by_link: true } if self.now().since(signed_in_at) < RESET_WINDOW);
        actor.person.password.is_some() && !just_followed_a_link
    }

    /// Blames `field` if it is wrong.
    pub(crate) async fn confirm_password(&self, actor: &Actor, field: &str, password: &str) -> Result<()> {
        let right = matches!(actor.via, Via::Web { .. })
            && self
                .passwords
                .matches(actor.email(), password, actor.person.password.as_deref(), self.now())
                .await?;
        if right { Ok(()) } else { Err(Error::invalid(field, "is not your present password")) }
    }

    /// Ends all of the person's sessions, and returns the secret of a new one.
    pub async fn set_password(&self, actor: &Actor, current: &str, new: &str) -> Result<Secret> {
        if !matches!(actor.via, Via::Web { .. }) {
            return Err(Error::Forbidden("A token cannot change a password.".to_owned()));
        }
        let password = Some(self.passwords.hash_new(new).await?);
        if self.needs_current_password(actor) {
            self.confirm_password(actor, "current", current).await?;
        }
        self.amend(&actor.label(), |directory, amendment| {
            let known = actor.under(directory)?.person;
            let person = Person {
                password: password.clone(),
                generation: known.generation + 1,
                ..Person::clone(&known)
            };
            amendment.log("person.password_set", Some(person.id), json!({}));
            let session = self.put_session(&mut amendment.batch, &person, false)?;
            amendment.put(Grant::Person(person));
            Ok(session)
        })
        .await
    }
}
