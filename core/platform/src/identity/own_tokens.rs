//! Tokens that people make for themselves on the web.

use std::{collections::BTreeSet, time::Duration};

use countersign_types::{Id, Timestamp};

use super::{Actor, Scope, Secret, Via};
use crate::{Error, Platform, Result, authority::Directory};

const RECENT: Duration = Duration::from_secs(10 * 60);
const MOST_TOKENS: usize = 50;

#[derive(Debug, Clone)]
pub struct TokenView {
    pub id: Id,
    /// Empty for one from the command line.
    pub name: String,
    pub scopes: BTreeSet<Scope>,
    pub created_at: Timestamp,
}

impl Directory {
    /// Oldest first.
    pub fn tokens_of(&self, person: Id) -> Vec<TokenView> {
        let theirs = self.tokens.values().filter(|token| token.person == person).cloned();
        let mut views: Vec<_> = theirs
            .map(|token| TokenView {
                id: token.id,
                name: token.name,
                scopes: token.scopes,
                created_at: token.created_at,
            })
            .collect();
        views.sort_by_key(|token| token.id);
        views
    }
}

impl Platform {
    pub fn own_tokens(&self, actor: &Actor) -> Vec<TokenView> {
        actor.directory().tokens_of(actor.id())
    }

    /// Only scopes that the person has a use for today, so that no token lies in wait for a later role.
    pub fn scopes_on_offer(&self, actor: &Actor) -> Vec<Scope> {
        let (directory, admin) = (actor.directory(), self.is_admin(actor));
        let approves = directory.characters.keys().any(|slug| self.policy.may_delegate(actor, slug).is_ok())
            || directory.delegations.values().any(|lent| lent.to == actor.id() && lent.covers(self.now()));
        let offered = |scope: &Scope| match scope {
            Scope::Read | Scope::Write | Scope::Propose => true,
            Scope::Approve => approves || admin,
            Scope::Admin => admin,
        };
        Scope::ALL.into_iter().filter(offered).collect()
    }

    pub fn signed_in_recently(&self, actor: &Actor) -> bool {
        matches!(actor.via, Via::Web { signed_in_at, .. } if self.now().since(signed_in_at) <= RECENT)
    }

    pub async fn create_own_token(&self, actor: &Actor, name: &str, scopes: &[Scope]) -> Result<Secret> {
        if !matches!(actor.via, Via::Web { .. }) {
            return Err(Error::Forbidden("A token cannot make a token.".to_owned()));
        }
        let name = name.trim();
        if !(1..=60).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Error::invalid("name", "must be one line of 1 to 60 characters"));
        }
        if scopes.is_empty() {
            return Err(Error::invalid("scopes", "must include at least one"));
        }
        if scopes.iter().any(|scope| !Scope::DEFAULT.contains(scope)) && !self.signed_in_recently(actor) {
            return Err(Error::invalid(
                "scopes",
                "can include `propose`, `approve` or `admin` only within ten minutes of signing in",
            ));
        }
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            let (offered, held) = (self.scopes_on_offer(&actor), directory.tokens_of(actor.id()));
            if scopes.iter().any(|scope| !offered.contains(scope)) {
                return Err(Error::invalid("scopes", "must be ones that your groups give you"));
            }
            if held.iter().any(|token| token.name == name) {
                return Err(Error::invalid("name", "is already that of one of your tokens"));
            }
            if held.len() >= MOST_TOKENS {
                return Err(Error::TooOften(format!("You have {MOST_TOKENS} tokens. Revoke one first.")));
            }
            Ok(amendment.issue_token(actor.id(), name, scopes))
        })
        .await
    }

    /// Its owner or an admin may.
    pub async fn revoke_token(&self, actor: &Actor, id: Id) -> Result<()> {
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            let token =
                directory.tokens.get(&id).filter(|token| token.person == actor.id() || self.is_admin(&actor));
            actor.require_scope(Scope::Write)?;
            amendment.revoke_token(token.ok_or(Error::NotFound("token"))?);
            Ok(())
        })
        .await
    }
}
