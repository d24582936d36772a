//! What admins change, and when a second admin has to agree.

mod comparison;
mod first_run;
mod leaving;
mod mapping;
mod people;
mod requests;
mod stops;
mod stuck;

use std::collections::BTreeSet;

pub use comparison::Comparison;
use countersign_types::Id;
pub use first_run::{Recruit, Staffing};
pub use leaving::{HandedOver, PersonDetails};
pub use mapping::GroupMapping;
pub use people::{altered, checked_name};
pub use requests::{Request, RequestView};
use serde::{Deserialize, Serialize};
pub use stops::{Stop, StopView, Target};
pub use stuck::{MOST_COUNTED, Obstacle, Stuck};

use crate::{
    Actor, Operator, Platform, Result, Secret, SettingsEdit,
    authority::{Amendment, Directory},
    policy::COMMAND_LINE,
};

/// People are named by their e-mail address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
pub enum Change {
    Settings(SettingsEdit),
    AddPerson {
        email: String,
        #[serde(default)]
        name: Option<String>,
        #[serde(default)]
        groups: BTreeSet<String>,
    },
    Groups {
        email: String,
        #[serde(default)]
        add: BTreeSet<String>,
        #[serde(default)]
        remove: BTreeSet<String>,
    },
    Rename {
        email: String,
        name: String,
    },
    /// Ends the person's sessions, tokens, delegations and unspent votes.
    Suspend {
        email: String,
    },
    Reinstate {
        email: String,
    },
    /// Ends the same, clears the password, the second factor and the provider's account, and makes a sign-in link.
    ResetCredentials {
        email: String,
    },
    /// Whoever the identity provider puts in `provider_group` gets `groups`. None removes the entry.
    MapGroup {
        provider_group: String,
        groups: BTreeSet<String>,
    },
    /// Only [`Platform::save_provider`] can make one that holds.
    SaveProvider(crate::Provider),
    RemoveProvider {
        kind: String,
        name: String,
    },
    /// Holds every approved action of the target until it is resumed.
    Stop {
        target: Target,
    },
    Resume {
        target: Target,
    },
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// With the secret of a sign-in link, for a new person or a reset.
    Applied {
        link: Option<Secret>,
    },
    /// It loosens a control, and waits.
    Requested(Box<RequestView>),
    Declined,
}

/// Which way a change was allowed, as the ledger says it.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Direct,
    SecondAdmin,
    SignedInAgain,
    CommandLine,
    SetUpLink,
    GroupMapping,
}

impl Change {
    /// Checks the change, and says how it would loosen control.
    fn loosenings(&self, directory: &Directory, by: Option<Id>) -> Result<Vec<String>> {
        match self {
            Self::Settings(edit) => Ok(edit.check(directory)?.loosenings),
            Self::Stop { target } => target.check(directory).map(|()| Vec::new()),
            Self::MapGroup { provider_group, groups } => directory.mapping.loosenings(provider_group, groups),
            Self::Resume { .. } => Ok(Vec::new()),
            Self::SaveProvider(provider) => Ok(vec![provider.loosening()]),
            // Whatever stood behind it, such as a hosted model behind a local one, takes its place.
            Self::RemoveProvider { kind, name } => {
                match directory.providers.contains_key(&(kind.clone(), name.clone())) {
                    true => Ok(vec![format!(
                        "The {kind} `{name}` is removed, and its fallback or default takes over."
                    )]),
                    false => Err(crate::Error::NotFound("provider")),
                }
            }
            about_a_person => people::loosenings(about_a_person, directory, by),
        }
    }
}

impl Platform {
    /// Applies the change at once, unless it is a loosening.
    pub async fn change(&self, actor: &Actor, change: Change) -> Result<Outcome> {
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            self.policy.may_administer(&actor)?;
            if let Change::SaveProvider(provider) = &change {
                self.check_buildable(provider, directory)?;
            }
            let loosenings = change.loosenings(directory, Some(actor.id()))?;
            // Its link is a fresh sign-in without a second step, which a stolen session or token must not get.
            if let Change::ResetCredentials { email } = &change
                && directory.require_person(email)?.id == actor.id()
            {
                self.require_recent_sign_in(&actor)?;
            }
            if loosenings.is_empty() {
                return self.apply(&change, directory, amendment, Way::Direct);
            }
            self.request(&actor, amendment, change.clone(), loosenings)
                .map(|request| Outcome::Requested(Box::new(request)))
        })
        .await
    }

    fn apply(
        &self,
        change: &Change,
        directory: &Directory,
        amendment: &mut Amendment,
        way: Way,
    ) -> Result<Outcome> {
        amendment.way = Some(way);
        let mut link = None;
        match change {
            Change::Settings(edit) => edit.check(directory)?.apply(amendment)?,
            Change::SaveProvider(provider) => {
                self.check_buildable(provider, directory).map(|()| provider.save(amendment))?
            }
            Change::RemoveProvider { kind, name } => directory
                .providers
                .get(&(kind.clone(), name.clone()))
                .into_iter()
                .for_each(|provider| provider.remove(amendment)),
            Change::MapGroup { provider_group, groups } => {
                mapping::map(provider_group, groups, directory, amendment)
            }
            Change::Stop { target } => stops::stop(target, directory, amendment),
            Change::Resume { target } => stops::resume(target, directory, amendment),
            about_a_person => link = self.change_person(about_a_person, directory, amendment)?,
        }
        Ok(Outcome::Applied { link })
    }
}

impl Operator {
    /// The command line holds the instance key, so it acts directly. Returns any sign-in link's secret.
    pub async fn change(&self, change: Change) -> Result<Option<Secret>> {
        let outcome = self.0.amend(COMMAND_LINE, |directory, amendment| {
            change.loosenings(directory, None)?;
            self.0.apply(&change, directory, amendment, Way::CommandLine)
        });
        Ok(if let Outcome::Applied { link } = outcome.await? { link } else { None })
    }

    /// Adds the person, or adds the groups to the one who has that address.
    pub async fn add_person(&self, email: &str, name: Option<&str>, groups: &[String]) -> Result<()> {
        let (email, name, groups) =
            (email.to_owned(), name.map(str::to_owned), groups.iter().cloned().collect());
        if self.0.directory().await?.person_by_email(&email).is_none() {
            return self.change(Change::AddPerson { email, name, groups }).await.map(drop);
        }
        if let Some(name) = name {
            self.change(Change::Rename { email: email.clone(), name }).await?;
        }
        self.change(Change::Groups { email, add: groups, remove: BTreeSet::new() }).await.map(drop)
    }
}
