//! Who is asking: people, the ways they sign in, their sessions and tokens.

mod own_sessions;
mod own_tokens;
mod passwords;
mod people;
mod second_factor;
mod sessions;
mod sign_on;
mod throttle;
mod tokens;

use std::{
    collections::BTreeSet,
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use countersign_types::{Digest, Id, Timestamp};
pub use own_sessions::SessionView;
pub use own_tokens::TokenView;
pub use passwords::Passwords;
pub use people::{GroupView, Person, PersonView};
pub use second_factor::Enrolment;
use serde::{Deserialize, Serialize};
pub use sessions::{Arrival, Client, Method, SignInSetup};
pub use sign_on::{Identity, IdentityProvider, Trip};
pub use tokens::{Scope, Token};

use crate::{Error, Platform, Result, authority::Directory};

/// How long a request may go on trusting the grants that it was authenticated against.
const TRUSTED_FOR: Duration = Duration::from_millis(250);

/// A person who has proved who they are. Only this module can make one.
#[derive(Clone)]
pub struct Actor {
    person: Arc<Person>,
    via: Via,
    directory: Arc<Directory>,
    checked: Instant,
}

/// How a person proved it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// `signed_in_at` is when they last proved it, here or at the identity provider.
    Web {
        signed_in_at: Timestamp,
        by_link: bool,
    },
    Token {
        id: Id,
        scopes: BTreeSet<Scope>,
    },
    /// A token, in the hands of an MCP client.
    Mcp {
        token: Id,
        proposes: bool,
    },
    Chat {
        link: Id,
    },
}

/// A session, link or token. Only its hash is stored.
#[derive(Clone)]
pub struct Secret(String);

impl Actor {
    fn new(directory: Arc<Directory>, person: Id, via: Via) -> Option<Self> {
        let person = Arc::clone(directory.standing(person, &via)?);
        Some(Self { person, via, directory, checked: Instant::now() })
    }

    pub fn id(&self) -> Id {
        self.person.id
    }

    pub fn name(&self) -> &str {
        &self.person.name
    }

    pub fn email(&self) -> &str {
        &self.person.email
    }

    pub fn view(&self) -> PersonView {
        self.person.view()
    }

    /// The same token, which reads, proposes if it has that scope, and does nothing else.
    pub fn over_mcp(self) -> Result<Self> {
        self.require_scope(Scope::Read)?;
        let Via::Token { id, scopes } = &self.via else {
            return Err(Error::Unauthenticated("MCP takes a token."));
        };
        Ok(Self { via: Via::Mcp { token: *id, proposes: scopes.contains(&Scope::Propose) }, ..self })
    }

    pub(crate) fn is_client(&self) -> bool {
        matches!(self.via, Via::Mcp { .. })
    }

    /// The same person, under a newer set of grants.
    pub(crate) fn under(&self, directory: &Arc<Directory>) -> Result<Self> {
        let same_credentials = |actor: &Self| actor.person.voided_at == self.person.voided_at;
        Self::new(Arc::clone(directory), self.id(), self.via.clone())
            .filter(same_credentials)
            .ok_or(Error::Unauthenticated("Your access has ended."))
    }

    pub(crate) fn require_scope(&self, needed: Scope) -> Result<()> {
        match &self.via {
            Via::Token { scopes, .. } if !scopes.contains(&needed) => {
                Err(Error::Forbidden(format!("This token lacks the `{}` scope.", needed.as_str())))
            }
            Via::Mcp { proposes: false, .. } if needed == Scope::Write => {
                Err(Error::Forbidden("This token lacks the `propose` scope.".to_owned()))
            }
            Via::Mcp { .. } if matches!(needed, Scope::Approve | Scope::Admin) => {
                Err(Error::Forbidden("Nothing is decided or administered over MCP.".to_owned()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn person(&self) -> &Person {
        &self.person
    }

    pub(crate) fn via(&self) -> &Via {
        &self.via
    }

    pub(crate) fn directory(&self) -> &Arc<Directory> {
        &self.directory
    }

    /// As the ledger names them.
    pub(crate) fn label(&self) -> String {
        format!("person:{}", self.person.id)
    }
}

impl crate::chat::ChatLink {
    /// The channel vouches that a press came from this chat, and the sealed link says whose it is.
    pub fn actor(&self, directory: &Arc<Directory>) -> Option<Actor> {
        Actor::new(Arc::clone(directory), self.person, Via::Chat { link: self.id })
    }
}

impl Directory {
    /// The person, if they are active and the token that they used still exists.
    pub fn standing(&self, person: Id, via: &Via) -> Option<&Arc<Person>> {
        let credential_stands = match via {
            Via::Web { .. } => true,
            Via::Chat { link } => self.chat_links().any(|known| known.id == *link),
            Via::Token { id, .. } | Via::Mcp { token: id, .. } => self.tokens.contains_key(id),
        };
        self.people.get(&person).filter(|person| person.active && credential_stands)
    }
}

impl Platform {
    /// The actor under today's grants, after a slow upload or a wait for a busy case.
    pub(crate) async fn recheck(&self, actor: &Actor) -> Result<Actor> {
        if actor.checked.elapsed() < TRUSTED_FOR {
            return Ok(actor.clone());
        }
        actor.under(&self.directory().await?)
    }
}

impl crate::Operator {
    /// For acting in a person's name.
    pub(crate) async fn actor(&self, email: &str) -> Result<Actor> {
        let directory = self.0.directory().await?;
        let (person, via) = (
            directory.require_person(email)?.id,
            Via::Web { signed_in_at: Timestamp::default(), by_link: false },
        );
        Actor::new(directory, person, via).ok_or(Error::Unauthenticated("That person is deactivated."))
    }
}

impl Secret {
    fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())))
    }

    fn hash_of(text: &str) -> Digest {
        Digest::of(&[text.as_bytes()])
    }

    /// Where a link with this secret leads, under the site's address.
    pub fn link_path(&self) -> String {
        format!("/sign-in/link/{}", self.0)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
