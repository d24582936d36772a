//! Which of the identity provider's groups give which groups here.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::people::checked_groups;
use crate::{
    Actor, Error, Operator, Platform, Result,
    authority::{Amendment, Directory, Grant},
    identity::Person,
};

const MOST_MAPPED: usize = 500;

/// By the provider's name for a group. No entry is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupMapping(pub BTreeMap<String, BTreeSet<String>>);

impl GroupMapping {
    pub(crate) fn gives(&self, theirs: &BTreeSet<String>) -> BTreeSet<String> {
        theirs.iter().filter_map(|group| self.0.get(group)).flatten().cloned().collect()
    }

    /// The groups in which the provider has the last word.
    pub(crate) fn governed(&self) -> BTreeSet<String> {
        self.0.values().flatten().cloned().collect()
    }

    fn with(&self, theirs: &str, groups: &BTreeSet<String>) -> Self {
        let mut mapping = self.clone();
        mapping.0.insert(theirs.to_owned(), groups.clone());
        mapping.0.retain(|_, groups| !groups.is_empty());
        mapping
    }

    pub(super) fn loosenings(&self, theirs: &str, groups: &BTreeSet<String>) -> Result<Vec<String>> {
        if !(1..=256).contains(&theirs.chars().count()) || theirs.contains(char::is_control) {
            return Err(Error::invalid("provider_group", "must be one line of 1 to 256 characters"));
        }
        if self.with(theirs, checked_groups(groups)?).0.len() > MOST_MAPPED {
            return Err(Error::invalid("provider_group", format!("would be one more than {MOST_MAPPED}")));
        }
        let had = self.0.get(theirs).cloned().unwrap_or_default();
        let gained = groups
            .difference(&had)
            .map(|group| format!("Whoever the provider puts in `{theirs}` joins {group}."));
        let lost = had.difference(groups).map(|group| format!("`{theirs}` no longer gives {group}."));
        Ok(gained.chain(lost).collect())
    }
}

/// What an entry gave is taken away at once. What it now gives comes with a person's next sign-in.
pub fn map(theirs: &str, groups: &BTreeSet<String>, directory: &Directory, amendment: &mut Amendment) {
    let (old, new) = (&directory.mapping, directory.mapping.with(theirs, groups));
    if *old == new {
        return;
    }
    amendment.log("mapping.changed", None, json!({ "provider_group": theirs, "groups": groups }));
    for person in directory.people.values() {
        let Some(account) = &person.account else { continue };
        let groups = &person.groups - &(&old.gives(&account.groups) - &new.gives(&account.groups));
        if groups != person.groups {
            amendment.log("person.changed", Some(person.id), json!({ "groups": groups }));
            amendment.put(Grant::Person(Person { groups, ..Person::clone(person) }));
        }
    }
    amendment.put(Grant::Mapping(new));
}

impl Platform {
    pub fn group_mapping(&self, actor: &Actor) -> Result<GroupMapping> {
        self.policy.may_administer(actor).map(|_| actor.directory().mapping.clone())
    }
}

impl Operator {
    pub async fn group_mapping(&self) -> Result<GroupMapping> {
        Ok(self.0.directory().await?.mapping.clone())
    }
}
