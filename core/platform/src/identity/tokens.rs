use std::collections::BTreeSet;

use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Actor, Secret, Via};
use crate::{
    Error, Operator, Platform, Result,
    authority::{Amendment, Grant},
    policy::COMMAND_LINE,
};

/// What a token may do, within what its person may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Read,
    Write,
    /// Over MCP, where `Write` counts for nothing.
    Propose,
    Approve,
    Admin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Token {
    pub id: Id,
    pub hash: Digest,
    pub person: Id,
    #[serde(default)]
    pub name: String,
    pub scopes: BTreeSet<Scope>,
    pub created_at: Timestamp,
}

impl Scope {
    pub const ALL: [Self; 5] = [Self::Read, Self::Write, Self::Propose, Self::Approve, Self::Admin];
    pub const DEFAULT: [Self; 2] = [Self::Read, Self::Write];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Propose => "propose",
            Self::Approve => "approve",
            Self::Admin => "admin",
        }
    }
}

impl Amendment {
    pub(super) fn issue_token(&mut self, person: Id, name: &str, scopes: &[Scope]) -> Secret {
        let secret = Secret::generate("cs_");
        let token = Token {
            id: Id::generate(),
            hash: Secret::hash_of(secret.reveal()),
            person,
            name: name.to_owned(),
            scopes: scopes.iter().copied().collect(),
            created_at: self.now,
        };
        self.log("token.created", Some(person), json!({ "token": token.id, "scopes": token.scopes }));
        self.put(Grant::Token(token));
        secret
    }

    pub(super) fn revoke_token(&mut self, token: &Token) {
        self.log("token.revoked", Some(token.person), json!({ "token": token.id }));
        self.remove(&Grant::Token(token.clone()));
    }
}

impl Operator {
    pub async fn create_token(&self, email: &str, scopes: &[Scope]) -> Result<Secret> {
        self.0
            .amend(COMMAND_LINE, |directory, amendment| {
                Ok(amendment.issue_token(directory.require_person(email)?.id, "", scopes))
            })
            .await
    }

    /// Revokes all of a person's tokens, and says how many there were.
    pub async fn revoke_tokens(&self, email: &str) -> Result<usize> {
        self.0
            .amend(COMMAND_LINE, |directory, amendment| {
                let person = directory.require_person(email)?.id;
                let theirs: Vec<_> =
                    directory.tokens.values().filter(|token| token.person == person).collect();
                theirs.iter().for_each(|token| amendment.revoke_token(token));
                Ok(theirs.len())
            })
            .await
    }
}

impl Platform {
    pub async fn actor_by_token(&self, secret: &str) -> Result<Actor> {
        let directory = self.directory().await?;
        let token =
            directory.tokens_by_hash.get(&Secret::hash_of(secret)).and_then(|id| directory.tokens.get(id));
        let who =
            token.map(|token| (token.person, Via::Token { id: token.id, scopes: token.scopes.clone() }));
        who.and_then(|(person, via)| Actor::new(directory, person, via))
            .ok_or(Error::Unauthenticated("The token is not valid."))
    }
}
