//! Cedar decides every read and write. Only this module can make an [`Authorized`].

mod cedar;

use std::{
    collections::{BTreeSet, HashMap},
    marker::PhantomData,
};

use cedar_policy::{PolicySet, Schema};
use countersign_blocks::Risk;
use countersign_packages::OperationRef;
use countersign_types::{Id, Timestamp};
use parking_lot::RwLock;
use sea_query::{Cond, Expr, ExprTrait};

use crate::{
    Actor, Error, Platform, Result, Scope,
    authority::Directory,
    identity::{Person, Via},
    sources::Restriction,
};

/// How the ledger names the two principals that are not people.
pub const ENGINE: &str = "engine";
pub const COMMAND_LINE: &str = "command_line";

pub const ADMINS: &str = "admins";
pub const AUDITORS: &str = "auditors";

/// Proof that the policy allowed `P`.
pub struct Authorized<P> {
    by: String,
    permission: PhantomData<fn() -> P>,
}

pub struct Open;
pub struct Read;
pub struct Work;
pub struct Decide;
pub struct Delegate;
pub struct Teach;
pub struct ReadRecords;
pub struct WriteRecords;
pub struct Administer;
pub struct Audit;
/// The engine carrying on with a case that a person was allowed to open.
pub struct Continue;

/// All that a policy may know of a case.
#[derive(Clone, Copy)]
pub struct CaseFacts<'a> {
    pub slug: &'a str,
    pub opened_by: Id,
    pub restrictions: &'a [Restriction],
}

impl<'a> CaseFacts<'a> {
    /// As an index has them. A query that shows content, a title too, also needs [`Platform::sources_allow`].
    pub fn of(slug: &'a str, opened_by: Id) -> Self {
        Self { slug, opened_by, restrictions: &[] }
    }
}

/// Those of one character's cases that a reader may have.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub slug: &'a str,
    pub reader: Id,
    /// Whether it takes in the cases that the reader opened, and those that others did.
    pub own: bool,
    pub others: bool,
}

impl Reach<'_> {
    /// For a table with the columns `slug` and `opened_by`.
    pub fn rows(&self) -> Expr {
        let character = Expr::col("slug").eq(self.slug);
        match (self.own, self.others) {
            (true, true) => character,
            (true, false) => character.and(Expr::col("opened_by").eq(self.reader.to_string())),
            (false, _) => character.and(Expr::col("opened_by").ne(self.reader.to_string())),
        }
    }
}

pub struct Policy(PolicySet);

/// A question has few possible forms and no time in it, so an answer holds as long as its directory.
#[derive(Default)]
pub struct Answers(RwLock<HashMap<Question, bool>>);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    person: Id,
    action: &'static str,
    character: Option<String>,
    channel: &'static str,
    scopes: BTreeSet<Scope>,
    opened_it: bool,
    proposal: Option<Proposed>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Proposed {
    operation: OperationRef,
    risk: Risk,
    /// Asks as if the person were also in the approvers' group.
    as_delegate: bool,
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

impl<'a> Principal<'a> {
    /// For asking what someone could do if they signed in.
    pub fn on_the_web(directory: &'a Directory, person: &'a Person) -> Self {
        static WEB: Via = Via::Web { signed_in_at: Timestamp::from_micros(0), by_link: false };
        Self { directory, person, via: &WEB }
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
        let allowed = self.allows(actor.into(), "open_case", Some(CaseFacts::of(slug, actor.id())), None);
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

    pub fn could_read(&self, who: Principal<'_>, case: CaseFacts<'_>) -> bool {
        self.allows(who, "read_case", Some(case), None)
    }

    pub fn could_read_records(&self, who: Principal<'_>, slug: &str) -> bool {
        self.allows(who, "read_records", Some(CaseFacts::of(slug, Id::generate())), None)
    }

    pub fn could_work(&self, who: Principal<'_>, case: CaseFacts<'_>) -> bool {
        ["read_case", "work_case"].into_iter().all(|action| self.allows(who, action, Some(case), None))
    }

    pub fn may_decide(
        &self,
        actor: &Actor,
        case: CaseFacts<'_>,
        operation: &OperationRef,
        risk: Risk,
        now: Timestamp,
    ) -> Result<Authorized<Decide>> {
        self.may_read(actor, case)?;
        let allowed = !self.seats(actor.into(), case, operation, risk, now).is_empty();
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Approve, "You are not an approver of this action.")
        })
    }

    /// In whose names the person may decide: `None` for their own, or else each approver who
    /// delegated to them. The policy must allow both the approver and the delegate.
    pub fn seats(
        &self,
        who: Principal<'_>,
        case: CaseFacts<'_>,
        operation: &OperationRef,
        risk: Risk,
        at: Timestamp,
    ) -> Vec<Option<Id>> {
        let decides = |who, as_delegate| {
            let proposed = Proposed { operation: operation.clone(), risk, as_delegate };
            self.allows(who, "read_case", Some(case), None)
                && self.allows(who, "decide", Some(case), Some(proposed))
        };
        if decides(who, false) {
            return vec![None];
        }
        let lent = who
            .directory
            .delegations
            .values()
            .filter(|lent| lent.to == who.person.id && lent.slug == case.slug && lent.covers(at));
        let lenders =
            lent.filter_map(|lent| who.directory.people.get(&lent.from)).filter(|lender| lender.active);
        lenders
            .filter(|person| decides(Principal { person, ..who }, false) && decides(who, true))
            .map(|lender| Some(lender.id))
            .collect()
    }

    /// To promote and archive the lessons of a case, and make it an example.
    pub fn may_teach(&self, actor: &Actor, case: CaseFacts<'_>) -> Result<Authorized<Teach>> {
        self.may_read(actor, case)?;
        Authorized::when(self.allows(actor.into(), "teach", Some(case), None), actor, || {
            refusal(
                actor,
                Scope::Approve,
                "Only this character's approvers may change its lessons and examples.",
            )
        })
    }

    /// To a package's policies, this is deciding the operation `erasure.erase`, of high risk.
    pub fn may_erase(
        &self,
        actor: &Actor,
        case: CaseFacts<'_>,
        now: Timestamp,
    ) -> Result<Authorized<Decide>> {
        let operation = OperationRef { block: "erasure".to_owned(), operation: "erase".to_owned() };
        self.may_decide(actor, case, &operation, Risk::High, now)
    }

    pub fn may_delegate(&self, actor: &Actor, slug: &str) -> Result<Authorized<Delegate>> {
        let allowed = self.allows_for_character(actor, "delegate", slug);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Approve, "Only this character's approvers may delegate.")
        })
    }

    pub fn may_read_records(&self, actor: &Actor, slug: &str) -> Result<Authorized<ReadRecords>> {
        Authorized::when(self.allows_for_character(actor, "read_records", slug), actor, || {
            Error::NotFound("character")
        })
    }

    pub fn may_write_records(&self, actor: &Actor, slug: &str) -> Result<Authorized<WriteRecords>> {
        self.may_read_records(actor, slug)?;
        let allowed = self.allows_for_character(actor, "write_records", slug);
        Authorized::when(allowed, actor, || {
            refusal(actor, Scope::Write, "Only this character's staff may change its records.")
        })
    }

    fn allows_for_character(&self, actor: &Actor, action: &'static str, slug: &str) -> bool {
        self.allows(actor.into(), action, Some(CaseFacts::of(slug, Id::generate())), None)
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

    /// The cases that `allows`, by character. A policy can tell cases apart only by that and by
    /// whether the actor opened them, so trying both kinds of opener is enough.
    pub fn reach<'a>(&self, actor: &'a Actor, allows: impl Fn(CaseFacts<'_>) -> bool) -> Vec<Reach<'a>> {
        let (reader, someone_else) = (actor.id(), Id::generate());
        let reaches = actor.directory().installations.keys().map(|slug| {
            let [own, others] =
                [reader, someone_else].map(|opened_by| allows(CaseFacts::of(slug, opened_by)));
            Reach { slug, reader, own, others }
        });
        reaches.filter(|reach| reach.own || reach.others).collect()
    }

    /// Matches exactly the rows whose case `allows`, by their `slug` and `opened_by` columns.
    pub fn filter(&self, actor: &Actor, allows: impl Fn(CaseFacts<'_>) -> bool) -> Cond {
        self.reach(actor, allows).iter().fold(Cond::any(), |filter, reach| filter.add(reach.rows()))
    }

    fn allows(
        &self,
        who @ Principal { directory, person, via }: Principal<'_>,
        action: &'static str,
        case: Option<CaseFacts<'_>>,
        proposal: Option<Proposed>,
    ) -> bool {
        let reads = |source: &Restriction| match source {
            Restriction::Records { slug } => self.could_read_records(who, slug),
            Restriction::Case { slug, opened_by } => self.could_read(who, CaseFacts::of(slug, *opened_by)),
        };
        if !case.iter().flat_map(|case| case.restrictions).all(reads) {
            return false;
        }
        let installed = match case.map(|case| directory.characters.listing(case.slug)) {
            Some(None) => return false,
            installed => installed.flatten(),
        };
        let (channel, scopes) = match via {
            Via::Web { .. } => ("web", Scope::ALL.into()),
            Via::Chat { .. } => ("chat", [Scope::Read, Scope::Approve].into()),
            Via::Token { scopes, .. } => ("api", scopes.clone()),
            Via::Mcp { proposes, .. } => {
                ("mcp", [Scope::Read].into_iter().chain(proposes.then_some(Scope::Write)).collect())
            }
        };
        let question = Question {
            person: person.id,
            action,
            character: case.map(|case| case.slug.to_owned()),
            channel,
            scopes,
            opened_it: case.is_some_and(|case| case.opened_by == person.id),
            proposal,
        };
        if let Some(&answer) = directory.answers.0.read().get(&question) {
            return answer;
        }
        // A client holds a token, so what a package forbids to tokens holds for it too.
        let ask = |question: &Question| cedar::allows(&self.0, person, installed, question);
        let answer =
            ask(&question) && (channel != "mcp" || ask(&Question { channel: "api", ..question.clone() }));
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
    actor.require_scope(needed).err().unwrap_or_else(|| Error::Forbidden(otherwise.to_owned()))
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
