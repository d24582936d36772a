//! From an installation without an admin to one with characters and people.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use countersign_types::{Id, Timestamp};
use serde_json::json;

use super::{Change, Outcome, Way, people};
use crate::{
    Actor, Chosen, Client, Error, Operator, Platform, Result, Secret, SettingsEdit,
    authority::{Directory, Grant},
    identity::{Arrival, Method, Person},
    key::Purpose,
    policy::{ADMINS, COMMAND_LINE},
};

const LINK_LASTS: Duration = Duration::from_secs(24 * 3600);
const MOST_COLLEAGUES: usize = 200;
const LINK_VOID: Error = Error::Unauthenticated(
    "This set-up link is no longer valid. If there is still no admin, restart the server for a new one.",
);

/// Someone whom the first admin names.
#[derive(Debug, Clone, Default)]
pub struct Recruit {
    pub name: Option<String>,
    pub groups: BTreeSet<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Staffing {
    /// Whether each character, by its slug, is to take new cases.
    pub characters: BTreeMap<String, bool>,
    /// By their addresses, in lower case.
    pub people: BTreeMap<String, Recruit>,
}

impl Directory {
    /// A suspended admin counts.
    fn has_admin(&self) -> bool {
        self.people.values().any(|person| person.groups.contains(ADMINS))
    }
}

impl Operator {
    /// The path of a link that makes the first admin, on any node, if there is no admin yet.
    pub async fn set_up_path(&self) -> Result<Option<String>> {
        let claim = format!("{}.{}", Id::generate(), (self.0.now() + LINK_LASTS).micros());
        let seal = hex::encode(self.0.key.seal(Purpose::SignIn, &[b"set-up", claim.as_bytes()]));
        Ok((!self.0.directory().await?.has_admin()).then(|| format!("/set-up/{claim}.{seal}")))
    }
}

impl Platform {
    /// Changes nothing.
    pub async fn check_set_up_link(&self, secret: &str) -> Result<()> {
        self.first_admin_id(&*self.directory().await?, secret).map(drop)
    }

    /// Returns the secret of their session.
    pub async fn make_first_admin(
        &self,
        secret: &str,
        email: &str,
        name: &str,
        password: &str,
        client: &Client,
    ) -> Result<Secret> {
        self.check_set_up_link(secret).await?;
        let groups = [ADMINS.to_owned()].into();
        let change = Change::AddPerson { email: email.to_owned(), name: Some(name.to_owned()), groups };
        people::altered(&change, &*self.directory().await?, self.now())?;
        let password = Some(self.passwords.hash_new(password).await?);
        // The link was read on the server's terminal, so it acts as the command line does.
        self.amend(COMMAND_LINE, |directory, amendment| {
            let id = self.first_admin_id(directory, secret)?;
            let person = Person {
                id,
                password: password.clone(),
                ..people::altered(&change, directory, amendment.now)?.1
            };
            amendment.way = Some(Way::SetUpLink);
            let who = json!({ "email": person.email, "name": person.name });
            amendment.log_with("person.added", id, json!({ "groups": person.groups }), who);
            let arrival = Arrival::new(Method::Password, amendment.now, client);
            let session = self.admit(&mut amendment.batch, &person, arrival)?;
            amendment.put(Grant::Person(person));
            Ok(session)
        })
        .await
    }

    /// The link names the id of the admin whom it makes, so it stays spent even if they lose the role.
    fn first_admin_id(&self, directory: &Directory, secret: &str) -> Result<Id> {
        let read = || {
            let (claim, seal) = secret.rsplit_once('.')?;
            let (id, expires_at) = claim.split_once('.')?;
            let sealed =
                self.key.verifies(Purpose::SignIn, &[b"set-up", claim.as_bytes()], &hex::decode(seal).ok()?);
            (sealed && self.now() < Timestamp::from_micros(expires_at.parse().ok()?))
                .then_some(id.parse().ok()?)
        };
        let unspent =
            |id: &Id| directory.intact && !directory.has_admin() && !directory.people.contains_key(id);
        read().filter(unspent).ok_or(LINK_VOID)
    }

    /// An only admin switches characters and names people, all or nothing. Their password stands for
    /// signing in again. Returns each new person's address and sign-in link.
    pub async fn staff_installation(
        &self,
        actor: &Actor,
        password: &str,
        staffing: &Staffing,
    ) -> Result<Vec<(String, Secret)>> {
        self.require_only_admin(actor)?;
        if staffing.people.len() > MOST_COLLEAGUES {
            return Err(Error::invalid("people", format!("must be at most {MOST_COLLEAGUES} at a time")));
        }
        if actor.person().second_factor.is_some() {
            self.require_recent_sign_in(actor)?;
        }
        self.confirm_password(actor, "password", password).await?;
        self.amend(&actor.label(), |directory, amendment| {
            self.require_only_admin(&actor.under(directory)?)?;
            let mut changes = Vec::new();
            for (slug, enabled) in &staffing.characters {
                let oversight = [("enabled".to_owned(), json!(enabled))].into_iter().collect();
                changes.push(Change::Settings(SettingsEdit {
                    character: slug.clone(),
                    based_on: directory.require_character(slug)?.settings_version,
                    changes: Chosen { oversight, ..Chosen::default() },
                }));
            }
            let mut seen = BTreeSet::new();
            for (email, Recruit { name, groups }) in staffing.people.clone() {
                if !seen.insert(email.trim().to_lowercase()) {
                    return Err(Error::invalid(&email, "is named twice"));
                }
                changes.push(match directory.person_by_email(&email) {
                    Some(_) => Change::Groups { email, add: groups, remove: BTreeSet::new() },
                    None => Change::AddPerson { email, name, groups },
                });
            }
            let mut links = Vec::new();
            for change in changes {
                let outcome = self.apply(&change, directory, amendment, Way::SignedInAgain);
                match (outcome, change) {
                    (Ok(Outcome::Applied { link: Some(link) }), Change::AddPerson { email, .. }) => {
                        links.push((email, link))
                    }
                    (Err(Error::Invalid(why)), Change::AddPerson { email, .. }) => {
                        return Err(Error::Invalid(why.under(&email)));
                    }
                    (outcome, _) => drop(outcome?),
                }
            }
            Ok(links)
        })
        .await
    }

    pub fn require_only_admin(&self, actor: &Actor) -> Result<()> {
        self.policy.may_administer(actor)?;
        let advice =
            "There is another admin now. Use the pages for people and packages, where they can agree.";
        if self.is_only_admin(actor) { Ok(()) } else { Err(Error::Forbidden(advice.to_owned())) }
    }
}
