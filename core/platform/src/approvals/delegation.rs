//! An approver lends their place, for a time, to a member of the character's staff.

use std::time::Duration;

use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Actor, Error, Platform, Result, authority::Grant};

const LONGEST: Duration = Duration::from_secs(92 * 24 * 3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delegation {
    pub id: Id,
    pub from: Id,
    pub to: Id,
    pub slug: String,
    starts_at: Timestamp,
    ends_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct NewDelegation {
    /// An e-mail address.
    pub to: String,
    pub character: String,
    /// Now, if `None`.
    pub starts_at: Option<Timestamp>,
    pub ends_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct DelegationView {
    pub id: Id,
    /// The ids of `from` and `to`.
    pub parties: [Id; 2],
    pub from: String,
    pub to: String,
    pub character: String,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
}

impl Delegation {
    pub fn covers(&self, at: Timestamp) -> bool {
        (self.starts_at..self.ends_at).contains(&at)
    }
}

impl Platform {
    pub async fn delegate(&self, actor: &Actor, new: &NewDelegation) -> Result<Id> {
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            self.policy.may_delegate(&actor, &new.character)?;
            let (to, oversight) =
                (directory.require_person(&new.to)?, &directory.require_character(&new.character)?.oversight);
            if to.groups.contains(&oversight.approvers) {
                return Err(Error::invalid("to", "is already an approver, and would still count only once"));
            }
            if !to.active || !to.groups.contains(&oversight.staff) {
                return Err(Error::invalid("to", "must be one of the character's staff"));
            }
            let starts_at = new.starts_at.unwrap_or_default().max(amendment.now);
            if new.ends_at <= starts_at || new.ends_at.since(starts_at) > LONGEST {
                return Err(Error::invalid(
                    "ends_at",
                    "must be after the start, and at most 92 days after it",
                ));
            }
            let delegation = Delegation {
                id: Id::generate(),
                from: actor.id(),
                to: to.id,
                slug: new.character.clone(),
                starts_at,
                ends_at: new.ends_at,
            };
            let (id, period) = (delegation.id, [starts_at, new.ends_at].map(|time| time.to_string()));
            amendment.log(
                "delegation.made",
                Some(actor.id()),
                json!({ "delegation": id, "to": to.id, "character": new.character, "period": period }),
            );
            amendment.put(Grant::Delegation(delegation));
            // Votes that were given under it stand while its row does, so it is kept for a while.
            let now = amendment.now;
            for old in directory.delegations.values().filter(|old| old.ends_at + LONGEST < now) {
                amendment.remove(&Grant::Delegation(old.clone()));
            }
            Ok(id)
        })
        .await
    }

    /// Either party or an admin may end it. Votes given under it and not yet acted on lapse.
    pub async fn end_delegation(&self, actor: &Actor, id: Id) -> Result<()> {
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            let delegation = directory
                .delegations
                .get(&id)
                .filter(|lent| self.concerns(&actor, lent))
                .ok_or(Error::NotFound("delegation"))?;
            actor.require_scope(crate::Scope::Write)?;
            amendment.log("delegation.ended", Some(delegation.from), json!({ "delegation": id }));
            amendment.remove(&Grant::Delegation(delegation.clone()));
            Ok(())
        })
        .await
    }

    /// The present and coming ones that the actor gave or received; for an admin, all.
    pub fn delegations(&self, actor: &Actor) -> Vec<DelegationView> {
        let directory = actor.directory();
        let current = directory
            .delegations
            .values()
            .filter(|lent| lent.ends_at > self.now() && self.concerns(actor, lent));
        let view = |Delegation { id, from, to, slug, starts_at, ends_at }| DelegationView {
            id,
            parties: [from, to],
            from: directory.name_of(from),
            to: directory.name_of(to),
            character: slug,
            starts_at,
            ends_at,
        };
        current.cloned().map(view).collect()
    }

    /// Whom the actor could delegate to, by the slug of each character that they approve for.
    pub fn stand_ins(&self, actor: &Actor) -> Vec<(String, Vec<crate::PersonView>)> {
        let directory = actor.directory();
        let own = directory
            .characters
            .listings()
            .filter(|today| self.policy.may_delegate(actor, &today.slug).is_ok());
        own.map(|today| {
            let staff = directory.members(&today.oversight.staff);
            let staff = staff.filter(|person| !person.groups.contains(&today.oversight.approvers));
            (today.slug.clone(), staff.map(|person| person.view()).collect())
        })
        .collect()
    }

    fn concerns(&self, actor: &Actor, delegation: &Delegation) -> bool {
        [delegation.from, delegation.to].contains(&actor.id()) || self.is_admin(actor)
    }
}
