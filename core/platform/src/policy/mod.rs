//! Cedar decides every read and write. Only this module can make an [`Authorized`].

mod cedar;

use std::{
    collections::{BTreeSet, HashMap},
    marker::PhantomData,
};

use cedar_policy::{PolicySet, Schema};
use countersign_blocks::Risk;
use countersign_packages::OperationRef;
use countersign_types::Id;
use parking_lot::RwLock;
use sea_query::{Cond, Expr, ExprTrait};

use crate::{
    Actor, Error, Platform, Result, Scope,
    authority::Directory,
    identity::{Person, Via},
};

/// How the ledger names the two principals that are not people.
pub const ENGINE: &str = "engine";
pub const COMMAND_LINE: &str = "command_line";

/// Proof that the policy allowed `P`.
pub struct Authorized<P> {
    by: String,
    permission: PhantomData<fn() -> P>,
}

pub struct Open;
pub struct Read;
pub struct Work;
pub struct Decide;
pub struct Administer;
pub struct Audit;
/// The engine carrying on with a case that a person was allowed to open.
pub struct Continue;

/// All that a policy may know of a case.
#[derive(Clone, Copy)]
pub struct CaseFacts<'a> {
    pub slug: &'a str,
    pub opened_by: Id,
}

pub struct Policy(PolicySet);

/// A question has few possible forms and no time in it, so an answer holds as long as its directory.
#[derive(Default)]
pub struct Answers(RwLock<HashMap<Question, bool>>);

#[derive(PartialEq, Eq, Hash)]
struct Question {
    person: Id,
    action: &'static str,
    character: Option<String>,
    channel: &'static str,
    scopes: BTreeSet<Scope>,
    opened_it: bool,
    proposal: Option<(OperationRef, Risk)>,
}

/// A person and how they came, who need not be the one asking now.
#[derive(Clone, Copy)]
pub struct Principal<'a> {
    pub directory: &'a Directory,
    pub person: &'a Person,
    pub via: &'a Via,
}

impl<'a> From<&'a Actor> for Principal<'a> {
    fn from(actor: &'a Actor) -> Self {
        Self { directory: actor.directory(), person: actor.person(), via: actor.via() }
    }
}

impl<P> Authorized<P> {
    fn when(allowed: bool, actor: &Actor, refusal: impl FnOnce() -> Error) -> Result<Self> {
        if allowed { Ok(Self { by: actor.label(), permission: PhantomData }) } else { Err(refusal()) }
    }

    /// As the ledger names them.
    pub fn by(&self) -> &str {
        &self.by
    }
}

impl Policy {
    pub fn new() -> Result<Self> {
        include_str!("platform.cedar").parse().map(Self).map_err(|error| Error::Internal(format!("{error}")))
    }

    pub fn schema() -> Result<Schema> {
        include_str!("schema.cedarschema").parse().map_err(|error| Error::Internal(format!("{error}")))
    }

    pub fn engine(&self) -> Authorized<Continue> {
        Authorized { by: ENGINE.to_owned(), permission: PhantomData }
    }

    pub fn may_open(&self, actor: &Actor, slug: &str) -> Result<Authorized<Open>> {
        let allowed =
            self.allows(actor.into(), "open_case", Some(CaseFacts { slug, opened_by: actor.id() }), None);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Write, "Only this character's staff may open its cases.")
        })
    }

    pub fn may_read(&self, actor: &Actor, case: CaseFacts<'_>) -> Result<Authorized<Read>> {
        Authorized::when(self.allows(actor.into(), "read_case", Some(case), None), actor, || {
            Error::NotFound("case")
        })
    }

    pub fn may_work(&self, actor: &Actor, case: CaseFacts<'_>) -> Result<Authorized<Work>> {
        self.may_read(actor, case)?;
        let allowed = self.allows(actor.into(), "work_case", Some(case), None);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Write, "You may read this case, but not work on it.")
        })
    }

    pub fn may_decide(
        &self,
        actor: &Actor,
        case: CaseFacts<'_>,
        operation: &OperationRef,
        risk: Risk,
    ) -> Result<Authorized<Decide>> {
        self.may_read(actor, case)?;
        let allowed = self.could_decide(actor.into(), case, operation, risk);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Approve, "You are not an approver of this action.")
        })
    }

    /// For the gateway's last look at an approver's standing.
    pub fn could_decide(
        &self,
        who: Principal<'_>,
        case: CaseFacts<'_>,
        operation: &OperationRef,
        risk: Risk,
    ) -> bool {
        self.allows(who, "read_case", Some(case), None)
            && self.allows(who, "decide", Some(case), Some((operation, risk)))
    }

    pub fn may_administer(&self, actor: &Actor) -> Result<Authorized<Administer>> {
        let allowed = self.allows(actor.into(), "administer", None, None);
        Authorized::when(allowed, actor, || refusal(actor, Scope::Admin, "Only admins may do this."))
    }

    pub fn may_audit(&self, actor: &Actor) -> Result<Authorized<Audit>> {
        let allowed = self.allows(actor.into(), "audit", None, None);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Read, "Only auditors may read the whole ledger.")
        })
    }

    /// Matches exactly the rows whose case `allows`, by their `slug` and `opened_by` columns. A
    /// policy can tell cases apart by nothing else, so trying both kinds of opener is enough.
    pub fn filter(&self, actor: &Actor, allows: impl Fn(CaseFacts<'_>) -> bool) -> Cond {
        let someone_else = Id::generate();
        let opened_it = Expr::col("opened_by").eq(actor.id().to_string());
        actor.directory().characters.keys().fold(Cond::any(), |filter, slug| {
            let character = Expr::col("slug").eq(slug.as_str());
            match [actor.id(), someone_else].map(|opened_by| allows(CaseFacts { slug, opened_by })) {
                [true, true] => filter.add(character),
                [true, false] => filter.add(character.and(opened_it.clone())),
                [false, true] => filter.add(character.and(opened_it.clone().not())),
                [false, false] => filter,
            }
        })
    }

    fn allows(
        &self,
        Principal { directory, person, via }: Principal<'_>,
        action: &'static str,
        case: Option<CaseFacts<'_>>,
        proposal: Option<(&OperationRef, Risk)>,
    ) -> bool {
        let package = match case.map(|case| directory.characters.get(case.slug)) {
            Some(None) => return false,
            installed => installed.flatten().map(|installed| &*installed.package),
        };
        let (channel, scopes) = match via {
            Via::Web { .. } => ("web", Scope::ALL.into()),
            Via::Token { scopes, .. } => ("api", scopes.clone()),
        };
        let question = Question {
            person: person.id,
            action,
            character: case.map(|case| case.slug.to_owned()),
            channel,
            scopes,
            opened_it: case.is_some_and(|case| case.opened_by == person.id),
            proposal: proposal.map(|(operation, risk)| (operation.clone(), risk)),
        };
        if let Some(&answer) = directory.answers.0.read().get(&question) {
            return answer;
        }
        let answer = cedar::allows(&self.0, person, package, &question);
        directory.answers.0.write().insert(question, answer);
        answer
    }
}

impl Platform {
    pub fn is_auditor(&self, actor: &Actor) -> bool {
        self.policy.may_audit(actor).is_ok()
    }

    pub fn is_admin(&self, actor: &Actor) -> bool {
        self.policy.may_administer(actor).is_ok()
    }
}

fn refusal(actor: &Actor, needed: Scope, otherwise: &str) -> Error {
    Error::Forbidden(match actor.via() {
        Via::Token { scopes, .. } if !scopes.contains(&needed) => {
            format!("This token lacks the `{}` scope.", needed.as_str())
        }
        _ => otherwise.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use cedar_policy::{ValidationMode, Validator};

    use super::*;

    #[test]
    fn the_platform_policies_pass_strict_validation() {
        let result = Validator::new(Policy::schema().unwrap())
            .validate(&Policy::new().unwrap().0, ValidationMode::Strict);
        assert!(result.validation_passed_without_warnings(), "{result}");
    }
}
