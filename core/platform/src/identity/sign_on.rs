//! Single sign-on: who a provider's account is here, and how fresh its sign-in is.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_store::Batch;
use countersign_types::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Client, Person, Secret,
    sessions::{Arrival, Method},
};
use crate::{
    Change, Error, Platform, Result,
    admin::{Way, altered, checked_name},
    authority::{Directory, Grant},
};

const TRIP_LASTS: Duration = Duration::from_secs(15 * 60);
/// How far the provider's clock may be behind ours.
const SKEW: Duration = Duration::from_secs(30);
const TRIP_CONTEXT: &str = "trip to the identity provider";
const TRIP_VOID: Error =
    Error::Unauthenticated("This sign-in took too long, or began in another browser or tab. Start again.");

/// Speaks the protocol, and checks the provider's signature.
#[async_trait]
pub trait IdentityProvider: Send + Sync {
    fn issuer(&self) -> &str;
    /// As its button names it.
    fn label(&self) -> &str;
    /// Where to send the browser.
    async fn authorization_url(&self, trip: &Trip) -> Result<String>;
    async fn redeem(&self, code: &str, trip: &Trip) -> Result<Identity>;
}

/// One journey to the provider and back. The browser carries it, encrypted.
#[derive(Serialize, Deserialize)]
pub struct Trip {
    pub state: String,
    pub nonce: String,
    /// For PKCE.
    pub verifier: String,
    /// The oldest sign-in at the provider that will do. Zero asks for a new one.
    pub max_age: Duration,
    next: String,
    started_at: Timestamp,
}

/// What the provider vouches for.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub subject: String,
    /// Absent unless the provider says that it verified the address.
    pub verified_email: Option<String>,
    pub name: Option<String>,
    pub groups: BTreeSet<String>,
    pub authenticated_at: Option<Timestamp>,
}

/// A person's account at the provider.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    issuer: String,
    subject: String,
    /// Those of its groups that the mapping named at the last sign-in.
    pub groups: BTreeSet<String>,
}

impl Platform {
    /// The provider's label, if there is one.
    pub fn sign_on_label(&self) -> Option<&str> {
        self.identity_provider().ok().map(|provider| provider.label())
    }

    /// Whether the provider is the person's way in, so that leaving it there shuts them out here.
    pub(super) fn signs_on(&self, person: &Person) -> bool {
        let here =
            |account: &Account| self.identity_provider().is_ok_and(|own| own.issuer() == account.issuer);
        person.account.as_ref().is_some_and(here)
    }

    /// Returns where to send the browser, and what it must bring back. Nothing is stored.
    pub async fn begin_sign_on(&self, afresh: bool, next: &str) -> Result<(String, Secret)> {
        let [state, nonce, verifier] = [(); 3].map(|()| Secret::generate("").0);
        let max_age = if afresh { Duration::ZERO } else { self.session_lasts() };
        let trip = Trip { state, nonce, verifier, max_age, next: next.to_owned(), started_at: self.now() };
        let url = self.identity_provider()?.authorization_url(&trip).await?;
        Ok((url, Secret(self.key.encrypt(TRIP_CONTEXT, &serde_json::to_vec(&trip)?)?)))
    }

    /// Returns a secret as [`Platform::sign_in`] does, and the `next` that the trip began with.
    pub async fn finish_sign_on(
        &self,
        carried: &str,
        state: &str,
        code: &str,
        client: &Client,
    ) -> Result<(Secret, String)> {
        let provider = self.identity_provider()?;
        let trip: Trip = serde_json::from_slice(&self.key.decrypt(TRIP_CONTEXT, carried).ok_or(TRIP_VOID)?)?;
        if Secret::hash_of(&trip.state) != Secret::hash_of(state) || self.now() > trip.started_at + TRIP_LASTS
        {
            return Err(TRIP_VOID);
        }
        let identity = provider.redeem(code, &trip).await?;
        let proved_at = proved_at(&trip, &identity, self.now())?;
        let person = self.follow_provider(provider.issuer(), &identity).await?;
        let mut batch = Batch::default();
        let arrival = Arrival { method: Method::SignOn, proved_at, client: client.clone() };
        let secret = self.admit(&mut batch, &person, arrival)?;
        self.store.commit(batch).await?;
        Ok((secret, trip.next))
    }

    fn identity_provider(&self) -> Result<&Arc<dyn IdentityProvider>> {
        self.sign_in_setup.get().and_then(|setup| setup.provider.as_ref()).ok_or(Error::NotFound("page"))
    }

    /// Finds, links or adds the person, and gives them the groups that the mapping says.
    async fn follow_provider(&self, issuer: &str, identity: &Identity) -> Result<Person> {
        self.amend("identity_provider", |directory, amendment| {
            let mapping = &directory.mapping;
            let groups =
                identity.groups.iter().filter(|group| mapping.0.contains_key(*group)).cloned().collect();
            let account = Account { issuer: issuer.to_owned(), subject: identity.subject.clone(), groups };
            let (before, mut person) = whose(directory, &account, identity, amendment.now)?;
            if !person.active {
                return Err(Error::Forbidden("Your account here is suspended.".to_owned()));
            }
            person.groups = &(&person.groups - &mapping.governed()) | &mapping.gives(&account.groups);
            let is_new_link = !person.account.as_ref().is_some_and(|known| known.is(&account));
            person.account = Some(account);
            let kind = match before {
                None => "person.added",
                Some(before) if *before == person => return Ok(person),
                Some(_) if is_new_link => {
                    // Whoever held the invitation must not keep a way into what the provider now grants.
                    person = Person { password: None, ..person.voided(amendment.now) };
                    amendment.remove_holdings(directory, person.id);
                    "person.linked"
                }
                Some(_) => "person.changed",
            };
            amendment.way = Some(Way::GroupMapping);
            let who = json!({ "email": person.email, "name": person.name });
            amendment.log_with(kind, person.id, json!({ "groups": person.groups }), who);
            amendment.put(Grant::Person(person.clone()));
            Ok(person)
        })
        .await
    }
}

impl Account {
    fn is(&self, other: &Self) -> bool {
        (&self.issuer, &self.subject) == (&other.issuer, &other.subject)
    }
}

/// Coming back from the provider proves nothing about when the person last proved themselves there.
fn proved_at(trip: &Trip, identity: &Identity, now: Timestamp) -> Result<Timestamp> {
    let at = identity.authenticated_at.unwrap_or_default().min(now);
    match trip.max_age {
        Duration::ZERO if at + SKEW < trip.started_at => Err(Error::Forbidden(
            "The provider did not confirm that you signed in again just now. Sign out there, and try again."
                .to_owned(),
        )),
        Duration::ZERO => Ok(at.max(trip.started_at)),
        _ => Ok(at),
    }
}

/// The person as they are stored, if they are, and a copy to change.
fn whose<'d>(
    directory: &'d Directory,
    account: &Account,
    identity: &Identity,
    now: Timestamp,
) -> Result<(Option<&'d Person>, Person)> {
    let refuse = |why: &str| Err(Error::Forbidden(why.to_owned()));
    let linked = |person: &&Arc<Person>| person.account.as_ref().is_some_and(|known| known.is(account));
    if let Some(person) = directory.people.values().find(linked) {
        return Ok((Some(person), Person::clone(person)));
    }
    // Lower case turns some other letters into ASCII ones, and so one address into another.
    let is_itself = |email: &&String| email.trim().to_lowercase() == email.to_ascii_lowercase();
    let Some(email) = identity.verified_email.as_ref().filter(is_itself) else {
        return refuse("The provider has not verified your e-mail address, so it cannot be used here.");
    };
    match directory.person_by_email(email) {
        Some(person) if person.account.as_ref().is_some_and(|other| other.issuer == account.issuer) => {
            refuse("That address belongs to another account of this provider. An admin can reset it.")
        }
        Some(person) => Ok((Some(person), Person::clone(person))),
        None if account.groups.is_empty() => refuse("None of your groups has access here. Ask an admin."),
        None => {
            let name = identity.name.as_deref().and_then(|name| checked_name(name).ok());
            altered(
                &Change::AddPerson { email: email.clone(), name, groups: BTreeSet::new() },
                directory,
                now,
            )
        }
    }
}
