use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use countersign_packages::Package;
use countersign_types::{Digest, Id};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Oversight, Result,
    admin::{Request, Stop, Target},
    approvals::Delegation,
    characters::{Installation, Listing, Roster},
    chat::ChatLink,
    identity::{Person, Token},
    policy::{Answers, COMMAND_LINE},
    providers::Provider,
    settings::Settings,
};

/// One row of the `authority` table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    Person(Person),
    Token(Token),
    Character(Installation),
    Settings(Settings),
    Delegation(Delegation),
    Stop(Stop),
    Exam(crate::Exam),
    Lesson(crate::lessons::Promotion),
    ChatLink(ChatLink),
    Provider(Provider),
    Request(Request),
    Restore(crate::recovery::Restore),
    Mapping(crate::GroupMapping),
}

/// All grants at one moment. Only rows with a valid seal are in it.
#[derive(Default)]
pub struct Directory {
    /// The reading of `authority_clock` that it belongs to.
    pub ticks: i64,
    pub version: i64,
    /// The highest version that this process has seen.
    pub(super) highest_version: i64,
    /// False if a sealed row is missing or was put back. Then nothing is approved or sent.
    pub intact: bool,
    pub(super) seals: BTreeMap<String, Vec<u8>>,
    pub(super) forged_keys: Vec<String>,
    pub people: HashMap<Id, Arc<Person>>,
    pub tokens: HashMap<Id, Token>,
    pub tokens_by_hash: HashMap<Digest, Id>,
    pub installations: BTreeMap<String, Installation>,
    pub settings: HashMap<String, Settings>,
    pub delegations: BTreeMap<Id, Delegation>,
    pub exams: HashMap<Digest, crate::Exam>,
    pub(crate) promotions: BTreeMap<crate::ItemId, crate::lessons::Promotion>,
    /// By character and skill.
    pub(crate) lessons: HashMap<String, HashMap<String, Vec<Arc<crate::lessons::Promoted>>>>,
    pub(crate) chat_links: BTreeMap<Id, ChatLink>,
    /// By kind and name.
    pub providers: BTreeMap<(String, String), Provider>,
    pub stops: BTreeMap<Target, Stop>,
    pub requests: BTreeMap<Id, Request>,
    pub mapping: crate::GroupMapping,
    pub restore: Option<crate::recovery::Restore>,
    /// Whether this node has seen a restore that `restore` does not show yet.
    pub went_back: bool,
    /// The active people of each group.
    pub(super) members: HashMap<String, Vec<Arc<Person>>>,
    pub characters: Roster,
    pub answers: Answers,
}

/// A character as it is today. Its groups and policies apply to all its cases, old ones too.
pub struct Installed {
    pub package: Arc<Package>,
    /// Whether new cases may be opened.
    pub on: bool,
    pub settings: Arc<serde_json::Value>,
    pub settings_version: u64,
    pub oversight: Oversight,
}

impl Grant {
    pub fn key(&self) -> String {
        match self {
            Self::Person(person) => format!("person/{}", person.id),
            Self::Token(token) => format!("token/{}", token.id),
            Self::Character(installation) => format!("character/{}", installation.slug),
            Self::Settings(settings) => format!("settings/{}", settings.slug),
            Self::Delegation(delegation) => format!("delegation/{}", delegation.id),
            Self::Exam(exam) => format!("exam/{}", exam.terms),
            Self::Lesson(promotion) => format!("lesson/{}", promotion.id()),
            Self::ChatLink(link) => format!("chat/{}", link.id),
            Self::Provider(provider) => format!("provider/{}/{}", provider.kind, provider.name),
            Self::Mapping(_) => "mapping".to_owned(),
            Self::Restore(_) => "restore".to_owned(),
            Self::Stop(stop) => format!("stop/{}", stop.target),
            Self::Request(request) => format!("request/{}", request.id),
        }
    }
}

impl Directory {
    /// One character and no people, for a rehearsal. It is not `intact`, so nothing can be sent under it.
    pub(crate) fn of_one(package: Arc<Package>, settings: Option<Settings>) -> Result<Self> {
        let (outline, mut characters) = (package.character.outline(), Roster::default());
        characters.insert(Listing::new(&outline, || Ok(package), settings.as_ref(), true, true)?);
        Ok(Self {
            characters,
            settings: settings.map(|settings| (outline.slug, settings)).into_iter().collect(),
            ..Self::default()
        })
    }

    pub(super) fn add(&mut self, grant: Grant) {
        match grant {
            Grant::Person(person) => {
                let person = Arc::new(person);
                for group in person.groups.iter().filter(|_| person.active) {
                    self.members.entry(group.clone()).or_default().push(Arc::clone(&person));
                }
                self.people.insert(person.id, person);
            }
            Grant::Delegation(delegation) => drop(self.delegations.insert(delegation.id, delegation)),
            Grant::Exam(exam) => drop(self.exams.insert(exam.terms, exam)),
            Grant::Lesson(promotion) => drop(self.promotions.insert(promotion.id(), promotion)),
            Grant::ChatLink(link) => drop(self.chat_links.insert(link.id, link)),
            Grant::Provider(provider) => drop(self.providers.insert(provider.key(), provider)),
            Grant::Mapping(mapping) => self.mapping = mapping,
            Grant::Restore(restore) => self.restore = Some(restore),
            Grant::Stop(stop) => drop(self.stops.insert(stop.target.clone(), stop)),
            Grant::Request(request) => drop(self.requests.insert(request.id, request)),
            Grant::Token(token) => {
                self.tokens_by_hash.insert(token.hash, token.id);
                self.tokens.insert(token.id, token);
            }
            Grant::Character(character) => drop(self.installations.insert(character.slug.clone(), character)),
            Grant::Settings(settings) => drop(self.settings.insert(settings.slug.clone(), settings)),
        }
    }

    pub fn person_by_email(&self, email: &str) -> Option<&Arc<Person>> {
        let email = email.trim().to_lowercase();
        self.people.values().find(|person| person.email == email)
    }

    pub fn name_of(&self, person: Id) -> String {
        if person == Id::NOBODY {
            return "The sender".to_owned();
        }
        self.people
            .get(&person)
            .map_or_else(|| format!("Person {}", person.short()), |person| person.name.clone())
    }

    /// Those who are active.
    pub fn members(&self, group: &str) -> impl Iterator<Item = &Person> + use<'_> {
        self.members.get(group).into_iter().flatten().map(Arc::as_ref)
    }

    /// A character's active staff and then its approvers, so someone who is both comes twice.
    pub fn team<'a>(&'a self, slug: &str) -> impl Iterator<Item = &'a Person> + use<'a> {
        let oversight = self.characters.get(slug).map(|today| &today.oversight);
        let groups = oversight.into_iter().flat_map(|today| [&today.staff, &today.approvers]);
        groups.flat_map(|group| self.members(group))
    }

    pub fn name_in_ledger(&self, actor: &str) -> String {
        match actor.strip_prefix("person:").and_then(|id| id.parse().ok()) {
            Some(person) => self.name_of(person),
            None if actor == COMMAND_LINE => "Command line".to_owned(),
            None => "Countersign".to_owned(),
        }
    }

    pub fn require_character(&self, slug: &str) -> Result<&Installed> {
        self.characters.get(slug).ok_or(Error::NotFound("character"))
    }

    pub fn character_name(&self, slug: &str) -> String {
        self.characters.listing(slug).map_or(slug, |listing| &listing.name).to_owned()
    }

    pub fn require_intact(&self) -> Result<()> {
        if self.intact { Ok(()) } else { Err(Error::Tampered(NOT_INTACT.to_owned())) }
    }
}

pub const NOT_INTACT: &str = "a person, token or setting was edited, removed or put back in the database, or \
    this node has the wrong instance key. Nothing is approved or sent until an operator has checked them and \
    run `countersign reseal`";
