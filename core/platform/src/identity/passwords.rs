use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use countersign_store::Batch;
use serde_json::json;
use tokio::sync::Semaphore;

use super::{Actor, Arrival, Client, Method, Person, Secret, Via, throttle::Limit};
use crate::{Error, Platform, Result, authority::Grant};

const LENGTHS: std::ops::RangeInclusive<usize> = 12..=256;

pub struct Passwords {
    /// Each hash takes 19 MiB and a core.
    hashing: Semaphore,
}

impl Default for Passwords {
    fn default() -> Self {
        Self { hashing: Semaphore::new(2) }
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

    async fn matches(&self, password: &str, hash: Option<&str>) -> Result<bool> {
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(hash).ok()) else {
            // Takes as long as a real check, so the time does not tell which addresses exist.
            return self.hash(password).await.map(|_| false);
        };
        let (_turn, password) = (self.hashing.acquire().await, password.to_owned());
        let check = move || Argon2::default().verify_password(password.as_bytes(), &hash).is_ok();
        Ok(tokio::task::spawn_blocking(check).await?)
    }
}

impl Platform {
    /// Returns the new session's secret, or one that [`Platform::awaits_code`].
    pub async fn sign_in(&self, email: &str, password: &str, client: &Client) -> Result<Secret> {
        let guess = self.count_guess(&Limit::on_passwords(email, client.address)).await?;
        let directory = self.directory().await?;
        let person =
            directory.person_by_email(email).filter(|person| person.active && !self.signs_on(person));
        let right =
            self.passwords.matches(password, person.and_then(|person| person.password.as_deref())).await?;
        let person = person
            .filter(|_| right)
            .ok_or(Error::Unauthenticated("The address or the password is wrong."))?;
        let mut batch = Batch::default();
        guess.was_right(&mut batch);
        let secret = self.admit(&mut batch, person, Arrival::new(Method::Password, self.now(), client))?;
        self.store.commit(batch).await?;
        Ok(secret)
    }

    /// Not for someone who signs in through the identity provider.
    pub fn may_set_password(&self, actor: &Actor) -> bool {
        !self.signs_on(&actor.person)
    }

    /// Why [`Platform::set_password`] would refuse whatever is typed, if it would.
    pub fn why_no_new_password(&self, actor: &Actor) -> Option<&'static str> {
        if !matches!(actor.via, Via::Web { .. }) {
            Some("A token cannot change a password.")
        } else if !self.may_set_password(actor) {
            Some("You use single sign-on, so you have no password here.")
        } else if actor.person.password.is_none() && !self.signed_in_recently(actor) {
            // Or whoever stole the session could sign in afresh with it.
            Some(
                "A first password is set within ten minutes of following a sign-in link. Ask an admin or the operator for a new link.",
            )
        } else {
            None
        }
    }

    /// Whether [`Platform::set_password`] will ask for the present password.
    pub fn needs_current_password(&self, actor: &Actor) -> bool {
        let just_followed_a_link =
            matches!(actor.via, Via::Web { by_link: true, .. }) && self.signed_in_recently(actor);
        actor.person.password.is_some() && !just_followed_a_link
    }

    /// Blames `field` if it is wrong.
    pub(crate) async fn confirm_password(&self, actor: &Actor, field: &str, password: &str) -> Result<()> {
        let guess = self.count_guess(&Limit::on_passwords(actor.email(), None)).await?;
        let hash = actor.person.password.as_deref().filter(|_| matches!(actor.via, Via::Web { .. }));
        if !self.passwords.matches(password, hash).await? {
            return Err(Error::invalid(field, "is not your present password"));
        }
        let mut batch = Batch::default();
        guess.was_right(&mut batch);
        Ok(self.store.commit(batch).await?)
    }

    /// Ends all of the person's sessions, and returns the secret of a new one.
    pub async fn set_password(
        &self,
        actor: &Actor,
        current: &str,
        new: &str,
        client: &Client,
    ) -> Result<Secret> {
        if let Some(why) = self.why_no_new_password(actor) {
            return Err(Error::Forbidden(why.to_owned()));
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
            let session = self.put_session(&mut amendment.batch, &person, Arrival::again(actor, client))?;
            amendment.put(Grant::Person(person));
            Ok(session)
        })
        .await
    }
}
