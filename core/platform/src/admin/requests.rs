//! A loosening waits here for a second admin. A request never changes, so its id binds the decision.

use std::time::Duration;

use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Change, Comparison, Outcome, Way};
use crate::{
    Actor, Error, Platform, Result, Scope,
    authority::{Amendment, Directory, Grant},
    identity::Via,
    policy::ADMINS,
};

const REQUEST_LASTS: Duration = Duration::from_secs(14 * 24 * 3600);
const MOST_REQUESTS: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub id: Id,
    pub by: Id,
    at: Timestamp,
    change: Change,
    loosenings: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct RequestView {
    pub id: Id,
    pub by: String,
    pub at: Timestamp,
    pub change: Change,
    pub loosenings: Vec<String>,
    /// Why the reader cannot approve it, if they cannot.
    pub cannot_approve: Option<String>,
    /// Whether the reader is the only admin, and can approve it after signing in again.
    pub needs_sign_in: bool,
}

impl Request {
    /// Whether it still applies, and loosens no more than it says.
    fn check(&self, directory: &Directory) -> Result<()> {
        if self.change.loosenings(directory, Some(self.by))?.iter().all(|now| self.loosenings.contains(now)) {
            return Ok(());
        }
        Err(Error::Stale("This would now loosen more than it says. Decline it, and ask again.".to_owned()))
    }
}

impl Platform {
    /// Oldest first.
    pub fn requests(&self, actor: &Actor) -> Result<Vec<RequestView>> {
        self.policy.may_administer(actor)?;
        Ok(actor.directory().requests.values().map(|request| self.view_request(actor, request)).collect())
    }

    /// One request, with what it would change as things stand now.
    pub fn waiting_request(&self, actor: &Actor, id: Id) -> Result<(RequestView, Vec<Comparison>)> {
        self.policy.may_administer(actor)?;
        let directory = actor.directory();
        let request = directory.requests.get(&id).ok_or_else(no_longer_waiting)?;
        let mut view = self.view_request(actor, request);
        if let Err(overtaken) = request.check(directory) {
            (view.cannot_approve, view.needs_sign_in) = (Some(overtaken.to_string()), false);
        }
        Ok((view, request.change.comparisons(directory).unwrap_or_default()))
    }

    /// Whether the actor confirms loosenings by signing in again, as nobody else could.
    pub fn is_only_admin(&self, actor: &Actor) -> bool {
        self.is_admin(actor) && is_only_admin(actor)
    }

    /// Any admin may decline a request, its author too.
    pub async fn decide_request(&self, actor: &Actor, id: Id, approve: bool) -> Result<Outcome> {
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            self.policy.may_administer(&actor)?;
            let request = directory.requests.get(&id).ok_or_else(no_longer_waiting)?;
            amendment.remove(&Grant::Request(request.clone()));
            if !approve {
                amendment.log("request.declined", Some(id), json!({}));
                return Ok(Outcome::Declined);
            }
            let way = self.way_to_approve(&actor, request)?;
            request.check(directory)?;
            amendment.log("request.approved", Some(id), json!({ "way": way, "asked_by": request.by }));
            self.apply(&request.change, directory, amendment, way)
        })
        .await
    }

    pub(super) fn request(
        &self,
        actor: &Actor,
        amendment: &mut Amendment,
        change: Change,
        loosenings: Vec<String>,
    ) -> Result<RequestView> {
        let is_the_same = |waiting: &&Request| {
            (waiting.by, &waiting.change, &waiting.loosenings) == (actor.id(), &change, &loosenings)
                && amendment.now.since(waiting.at) <= REQUEST_LASTS
        };
        if let Some(waiting) = actor.directory().requests.values().find(is_the_same) {
            return Ok(self.view_request(actor, waiting));
        }
        if actor.directory().requests.len() >= MOST_REQUESTS {
            return Err(Error::TooOften(format!(
                "{MOST_REQUESTS} requests are waiting. Decide some of them first."
            )));
        }
        let request = Request { id: Id::generate(), by: actor.id(), at: amendment.now, change, loosenings };
        amendment.log_with("request.made", request.id, json!({}), serde_json::to_value(&request)?);
        let view = self.view_request(actor, &request);
        amendment.put(Grant::Request(request));
        Ok(view)
    }

    fn way_to_approve(&self, actor: &Actor, request: &Request) -> Result<Way> {
        let forbidden = |why: &str| Err(Error::Forbidden(why.to_owned()));
        if self.now().since(request.at) > REQUEST_LASTS {
            return Err(Error::Stale("This request has expired. Decline it, and ask again.".to_owned()));
        }
        if !actor.directory().members(ADMINS).any(|admin| admin.id == request.by) {
            return Err(Error::Stale("Its author is no longer an admin.".to_owned()));
        }
        actor.require_scope(Scope::Approve)?;
        match actor.via() {
            _ if request.by != actor.id() => Ok(Way::SecondAdmin),
            _ if !is_only_admin(actor) => forbidden("Another admin has to approve this."),
            Via::Web { signed_in_at, .. } if *signed_in_at > request.at => Ok(Way::SignedInAgain),
            _ => forbidden("You are the only admin. Sign in again on the web to confirm this."),
        }
    }

    fn view_request(&self, actor: &Actor, request: &Request) -> RequestView {
        let refusal = self.way_to_approve(actor, request).err();
        RequestView {
            id: request.id,
            by: actor.directory().name_of(request.by),
            at: request.at,
            change: request.change.clone(),
            loosenings: request.loosenings.clone(),
            needs_sign_in: matches!(refusal, Some(Error::Forbidden(_))) && is_only_admin(actor),
            cannot_approve: refusal.map(|why| why.to_string()),
        }
    }
}

fn no_longer_waiting() -> Error {
    Error::Stale("This request is no longer waiting.".to_owned())
}

/// Suspended admins count, or one admin could suspend the other and then act alone.
fn is_only_admin(actor: &Actor) -> bool {
    actor.directory().people.values().all(|person| person.id == actor.id() || !person.groups.contains(ADMINS))
}
