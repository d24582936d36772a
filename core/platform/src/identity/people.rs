use std::{collections::BTreeSet, sync::Arc};

use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Error, Operator, Result,
    authority::{Directory, Grant},
    policy::COMMAND_LINE,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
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
}

impl Operator {
    /// Adds the person, or adds the groups to the one who has that address.
    pub async fn add_person(&self, email: &str, name: Option<&str>, groups: &[String]) -> Result<PersonView> {
        let (email, groups) = (checked_email(email)?, checked_groups(groups)?);
        let name = name.map(checked_name).transpose()?;
        self.0
            .amend(COMMAND_LINE, |directory, amendment| {
                let known = directory.person_by_email(&email);
                let mut person =
                    known.map_or_else(|| newcomer(&email, amendment.now), |known| Person::clone(known));
                person.groups.extend(groups.iter().cloned());
                person.name = name.clone().unwrap_or(person.name);
                let kind = if known.is_some() { "person.changed" } else { "person.added" };
                let who = json!({ "email": person.email, "name": person.name });
                amendment.log_with(kind, person.id, json!({ "groups": person.groups }), who);
                let view = person.view();
                amendment.put(Grant::Person(person));
                Ok(view)
            })
            .await
    }

    pub async fn people(&self) -> Result<Vec<PersonView>> {
        let mut people: Vec<_> =
            self.0.directory().await?.people.values().map(|person| person.view()).collect();
        people.sort_by(|a, b| a.email.cmp(&b.email));
        Ok(people)
    }
}

fn newcomer(email: &str, added_at: Timestamp) -> Person {
    let (email, name) = (email.to_owned(), email.to_owned());
    Person {
        id: Id::generate(),
        email,
        name,
        groups: BTreeSet::new(),
        active: true,
        password: None,
        generation: 0,
        added_at,
    }
}

fn checked_email(email: &str) -> Result<String> {
    let email = email.trim().to_lowercase();
    if email_address::EmailAddress::parse_with_options(
        &email,
        email_address::Options::default().without_display_text(),
    )
    .is_err()
    {
        return Err(Error::invalid("email", "must look like name@example.org"));
    }
    Ok(email)
}

fn checked_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > 200 || name.contains(char::is_control) {
        return Err(Error::invalid("name", "must be one line of 1 to 200 characters"));
    }
    Ok(name.to_owned())
}

fn checked_groups(groups: &[String]) -> Result<BTreeSet<String>> {
    let is_name = |group: &str| {
        (1..=64).contains(&group.len())
            && group.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
    };
    match groups.iter().find(|group| !is_name(group)) {
        Some(odd) => Err(Error::invalid(
            "group",
            format!("must be lower-case letters, digits, - and _, not {odd:.70?}"),
        )),
        None => Ok(groups.iter().cloned().collect()),
    }
}
