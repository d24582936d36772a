use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};

use super::{second_factor::SecondFactor, sign_on::Account};
use crate::{
    Actor, Error, Operator, Platform, Result,
    authority::Directory,
    policy::{ADMINS, AUDITORS},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: Id,
    /// In lower case.
    pub email: String,
    pub name: String,
    /// The code of the one that they read, if they have chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    pub groups: BTreeSet<String>,
    pub active: bool,
    /// An argon2 hash.
    pub password: Option<String>,
    #[serde(default)]
    pub second_factor: Option<SecondFactor>,
    /// At the identity provider.
    #[serde(default)]
    pub account: Option<Account>,
    /// Sessions and links of an earlier generation are void.
    pub generation: u64,
    /// Votes from before this time are void, also after the person is reinstated.
    pub voided_at: Timestamp,
    pub added_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PersonView {
    pub id: Id,
    pub email: String,
    pub name: String,
    pub groups: BTreeSet<String>,
    pub active: bool,
    pub has_password: bool,
    pub has_sign_on: bool,
    /// How many are unused, if two-step sign-in is on.
    pub recovery_codes: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct GroupView {
    /// Such as "Approves for Front desk".
    pub roles: Vec<String>,
    /// Those who are active.
    pub members: usize,
    /// Whether joining it is a loosening.
    pub grants_authority: bool,
}

impl Person {
    pub fn view(&self) -> PersonView {
        let Self { id, email, name, groups, active, password, .. } = self.clone();
        let recovery_codes = self.second_factor.as_ref().map(|factor| factor.recovery_codes.len());
        let (has_password, has_sign_on) = (password.is_some(), self.account.is_some());
        PersonView { id, email, name, groups, active, has_password, has_sign_on, recovery_codes }
    }

    /// Without their sessions, links, chat links and unspent votes.
    pub fn voided(self, now: Timestamp) -> Self {
        Self { generation: self.generation + 1, voided_at: now, ..self }
    }
}

impl Directory {
    pub fn require_person(&self, email: &str) -> Result<&Arc<Person>> {
        self.person_by_email(email)
            .ok_or_else(|| Error::invalid("email", "is not the address of anyone here"))
    }

    pub fn view_people(&self) -> Vec<PersonView> {
        let mut people: Vec<_> = self.people.values().map(|person| person.view()).collect();
        people.sort_by(|a, b| a.email.cmp(&b.email));
        people
    }
}

impl Platform {
    pub fn people(&self, actor: &Actor) -> Result<Vec<PersonView>> {
        self.policy.may_administer(actor).map(|_| actor.directory().view_people())
    }

    /// Every group that has a role or a member, by name.
    pub fn groups(&self, actor: &Actor) -> Result<BTreeMap<String, GroupView>> {
        self.policy.may_administer(actor)?;
        let (directory, mut groups) = (actor.directory(), BTreeMap::<String, GroupView>::new());
        let mut role =
            |group: &str, role: String| groups.entry(group.to_owned()).or_default().roles.push(role);
        role(ADMINS, "Runs the platform, and reads no cases".to_owned());
        role(AUDITORS, "Reads the ledger".to_owned());
        for installed in directory.characters.values() {
            role(&installed.oversight.staff, format!("Works in {}", installed.package.character.name));
            role(
                &installed.oversight.approvers,
                format!("Approves for {}", installed.package.character.name),
            );
        }
        for person in directory.people.values() {
            for group in &person.groups {
                groups.entry(group.clone()).or_default().members += usize::from(person.active);
            }
        }
        groups.iter_mut().for_each(|(name, group)| group.grants_authority = directory.grants_authority(name));
        Ok(groups)
    }
}

impl Operator {
    pub async fn people(&self) -> Result<Vec<PersonView>> {
        Ok(self.0.directory().await?.view_people())
    }
}
