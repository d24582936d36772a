use std::{collections::BTreeSet, sync::Arc};

use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Actor, Error, Operator, Platform, Result, authority::Directory};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: Id,
    /// In lower case.
    pub email: String,
    pub name: String,
    pub groups: BTreeSet<String>,
    pub active: bool,
    /// An argon2 hash.
    pub password: Option<String>,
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
}

impl Person {
    pub fn view(&self) -> PersonView {
        let Self { id, email, name, groups, active, password, .. } = self.clone();
        PersonView { id, email, name, groups, active, has_password: password.is_some() }
    }
}

impl Directory {
    pub fn require_person(&self, email: &str) -> Result<&Arc<Person>> {
        self.person_by_email(email)
            .ok_or_else(|| Error::invalid("email", "is not the address of anyone here"))
    }

    fn view_people(&self) -> Vec<PersonView> {
        let mut people: Vec<_> = self.people.values().map(|person| person.view()).collect();
        people.sort_by(|a, b| a.email.cmp(&b.email));
        people
    }
}

impl Platform {
    pub fn people(&self, actor: &Actor) -> Result<Vec<PersonView>> {
        self.policy.may_administer(actor).map(|_| actor.directory().view_people())
    }
}

impl Operator {
    pub async fn people(&self) -> Result<Vec<PersonView>> {
        Ok(self.0.directory().await?.view_people())
    }
}
