//! Changes to people, and which of them one admin may not make alone.

use std::collections::BTreeSet;

use countersign_types::{Id, Timestamp};
use email_address::{EmailAddress, Options};
use serde_json::json;

use super::Change;
use crate::{
    Error, Platform, Result, Secret,
    authority::{Amendment, Directory, Grant},
    identity::Person,
    policy::{ADMINS, AUDITORS},
};

pub fn loosenings(change: &Change, directory: &Directory, by: Option<Id>) -> Result<Vec<String>> {
    let (before, after) = altered(change, directory, Timestamp::default())?;
    // The command line asks nobody, and finding out would load every package.
    let Some(by) = by else { return Ok(Vec::new()) };
    let (who, is_self) = (&after.email, after.id == by);
    // Being reinstated is joining every group anew.
    let had = before
        .filter(|before| before.active || !after.active)
        .map(|before| before.groups.clone())
        .unwrap_or_default();
    let mut loosenings = Vec::new();
    // Nobody else can agree to the return of the only other admin.
    let is_the_missing_second = matches!(change, Change::Reinstate { .. })
        && after.groups.contains(ADMINS)
        && directory.members(ADMINS).all(|admin| admin.id == by);

    if !is_the_missing_second {
        let gained =
            after.groups.difference(&had).filter(|group| is_self || directory.grants_authority(group));
        loosenings.extend(gained.map(|group| format!("{who} joins {group}.")));
    }
    // A package's policy can forbid something to a group, so leaving that group can loosen too.
    let left = before.into_iter().flat_map(|before| before.groups.difference(&after.groups));
    let left = left.filter(|group| *group == ADMINS || directory.policies_name(group));
    loosenings.extend(left.map(|group| format!("{who} leaves {group}.")));
    if matches!(change, Change::ResetCredentials { .. }) && !is_self {
        loosenings.push(format!("Whoever gets the new link can sign in as {who}."));
    }

    let is_admin = |person: &Person| person.active && person.groups.contains(ADMINS);
    if !is_admin(&after) && directory.members(ADMINS).all(|admin| admin.id == after.id) {
        return Err(Error::invalid("email", "is the last admin who can sign in"));
    }
    Ok(loosenings)
}

impl Platform {
    pub(super) fn change_person(
        &self,
        change: &Change,
        directory: &Directory,
        amendment: &mut Amendment,
    ) -> Result<Option<Secret>> {
        let (before, person) = altered(change, directory, amendment.now)?;
        let kind = match change {
            _ if before == Some(&person) => return Ok(None),
            Change::AddPerson { .. } => "person.added",
            Change::Suspend { .. } => "person.suspended",
            Change::Reinstate { .. } => "person.reinstated",
            Change::ResetCredentials { .. } => "person.credentials_reset",
            _ => "person.changed",
        };
        let who = json!({ "email": person.email, "name": person.name });
        amendment.log_with(kind, person.id, json!({ "groups": person.groups }), who);
        if matches!(change, Change::Suspend { .. } | Change::ResetCredentials { .. }) {
            amendment.remove_holdings(directory, person.id);
        }
        let needs_link = matches!(change, Change::AddPerson { .. } | Change::ResetCredentials { .. });
        let link = needs_link.then(|| self.put_link(&mut amendment.batch, &person)).transpose()?;
        amendment.put(Grant::Person(person));
        Ok(link)
    }
}

impl Amendment {
    /// Goes with [`Person::voided`], which ends their sessions, chat links and unspent votes.
    pub(crate) fn remove_holdings(&mut self, directory: &Directory, person: Id) {
        let tokens = directory.tokens.values().filter(|token| token.person == person);
        tokens.for_each(|token| self.remove(&Grant::Token(token.clone())));
        let delegations =
            directory.delegations.values().filter(|lent| [lent.from, lent.to].contains(&person));
        delegations.for_each(|delegation| self.remove(&Grant::Delegation(delegation.clone())));
        let requests = directory.requests.values().filter(|request| request.by == person);
        requests.for_each(|request| self.remove(&Grant::Request(request.clone())));
    }
}

impl Directory {
    pub(crate) fn grants_authority(&self, group: &str) -> bool {
        let mut approvers = self.characters.values().flat_map(|installed| {
            [&installed.oversight.approvers, &installed.package.character.groups.approvers]
        });
        [ADMINS, AUDITORS].contains(&group)
            || approvers.any(|approvers| approvers == group)
            || self.policies_name(group)
    }

    fn policies_name(&self, group: &str) -> bool {
        let policies = self.characters.values().filter_map(|installed| installed.package.policies.as_ref());
        let mut named = policies.flat_map(|set| set.policies()).flat_map(|policy| policy.entity_literals());
        named.any(|entity| entity.id().unescaped() == group)
    }
}

/// The person before and after.
pub fn altered<'d>(
    change: &Change,
    directory: &'d Directory,
    now: Timestamp,
) -> Result<(Option<&'d Person>, Person)> {
    let known =
        |email| directory.require_person(email).map(|person| (Some(&**person), Person::clone(person)));
    Ok(match change {
        Change::AddPerson { email, name, groups } => {
            if directory.person_by_email(email).is_some() {
                return Err(Error::invalid("email", "is already someone's address"));
            }
            let (email, groups) = (checked_email(email)?, checked_groups(groups)?.clone());
            let name = name.as_deref().map_or(Ok(email.clone()), checked_name)?;
            let (password, voided_at) = (None, Timestamp::default());
            (
                None,
                Person {
                    id: Id::generate(),
                    email,
                    name,
                    language: None,
                    groups,
                    active: true,
                    password,
                    second_factor: None,
                    account: None,
                    generation: 0,
                    voided_at,
                    added_at: now,
                },
            )
        }
        Change::Groups { email, add, remove } => {
            let (before, person) = known(email)?;
            (before, Person { groups: &(&person.groups | checked_groups(add)?) - remove, ..person })
        }
        Change::Rename { email, name } => {
            let (before, person) = known(email)?;
            (before, Person { name: checked_name(name)?, ..person })
        }
        Change::Suspend { email } => {
            known(email).map(|(before, person)| (before, Person { active: false, ..person.voided(now) }))?
        }
        Change::Reinstate { email } => {
            known(email).map(|(before, person)| (before, Person { active: true, ..person }))?
        }
        Change::ResetCredentials { email } => known(email).map(|(before, person)| {
            // Without the tie, nothing would ever take away what the provider gave.
            let given = person.account.as_ref().map(|account| directory.mapping.gives(&account.groups));
            let groups = &person.groups - &given.unwrap_or_default();
            (
                before,
                Person { password: None, second_factor: None, account: None, groups, ..person.voided(now) },
            )
        })?,
        _ => {
            return Err(Error::NotFound("person"));
        }
    })
}

fn checked_email(email: &str) -> Result<String> {
    let email = email.trim().to_lowercase();
    match EmailAddress::parse_with_options(&email, Options::default().without_display_text()) {
        Ok(_) => Ok(email),
        Err(_) => Err(Error::invalid("email", "must look like name@example.org")),
    }
}

pub fn checked_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > 200 || name.contains(char::is_control) {
        return Err(Error::invalid("name", "must be one line of 1 to 200 characters"));
    }
    Ok(name.to_owned())
}

pub fn checked_groups(groups: &BTreeSet<String>) -> Result<&BTreeSet<String>> {
    let is_name = |group: &str| {
        (1..=64).contains(&group.len())
            && group.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
    };
    match groups.iter().find(|group| !is_name(group)) {
        Some(odd) => Err(Error::invalid(
            "groups",
            format!("must be lower-case letters, digits, - and _, not {odd:.70?}"),
        )),
        None => Ok(groups),
    }
}
