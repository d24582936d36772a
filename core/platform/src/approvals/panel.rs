//! The risk table: who may approve one action, and whether enough of them have.

use std::{collections::BTreeSet, time::Duration};

use countersign_blocks::Risk;
use countersign_packages::OperationRef;
use countersign_types::{Id, Timestamp};
use serde_json::json;

use super::{Action, ActionState, Verdict, action::Vote};
use crate::{
    Error, Platform, Result,
    authority::Directory,
    cases::{CaseState, Draft},
    identity::{Person, Via},
    policy::{CaseFacts, Principal},
};

/// How recently an approver of a `critical` action must have signed in.
const FRESH: Duration = Duration::from_secs(10 * 60);

/// Those who cannot give an action's next approval, in their own name or in anyone else's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Barred {
    pub voters: BTreeSet<Id>,
    /// Empty below `high`.
    pub makers: BTreeSet<Id>,
}

/// One action, seen under today's grants.
pub struct Panel<'a> {
    pub platform: &'a Platform,
    pub directory: &'a Directory,
    pub case: CaseFacts<'a>,
    pub operation: &'a OperationRef,
    pub risk: Risk,
    pub barred: Barred,
    pub now: Timestamp,
}

/// In whose name a person decides.
#[derive(Clone, Copy)]
pub struct Seat {
    /// The approver who delegated to them, if they are not one themselves.
    pub standing_in_for: Option<Id>,
    /// Whether it is allowed only because this team lets makers approve.
    pub as_maker: bool,
}

pub fn approvals_needed(risk: Risk) -> usize {
    if risk == Risk::Critical { 2 } else { 1 }
}

impl Action {
    pub fn barred(&self, state: &CaseState) -> Barred {
        let voters = self.votes.iter().flat_map(Vote::people).collect();
        Barred {
            voters,
            makers: if self.risk >= Risk::High { &self.makers | &state.makers } else { BTreeSet::new() },
        }
    }
}

impl Platform {
    pub(super) fn panel<'a>(
        &'a self,
        directory: &'a Directory,
        state: &'a CaseState,
        action: &'a Action,
        now: Timestamp,
    ) -> Panel<'a> {
        Panel {
            platform: self,
            directory,
            case: state.facts(),
            operation: &action.operation,
            risk: action.risk,
            barred: action.barred(state),
            now,
        }
    }
}

impl Panel<'_> {
    /// The seat from which this person can give this verdict now, or why they cannot.
    pub fn seat(&self, who: Principal<'_>, verdict: Verdict) -> Result<Seat> {
        let forbidden = |why: &str| Err(Error::Forbidden(why.to_owned()));
        match who.via {
            Via::Token { .. } | Via::Chat { .. } if self.risk == Risk::Critical => {
                forbidden("A critical action is decided on the web, never with a token or in a chat.")
            }
            _ if verdict != Verdict::Approve => match self.seats(who, self.now).first() {
                Some(&standing_in_for) => Ok(Seat { standing_in_for, as_maker: false }),
                None => forbidden(NOT_AN_APPROVER),
            },
            via => match self.seat_to_approve(who)? {
                _ if !self.is_fresh_enough(via, self.now) => Err(Error::SignInAgain),
                seat => Ok(seat),
            },
        }
    }

    /// Leaves aside how recently they signed in, which they can put right.
    pub fn seat_to_approve(&self, who: Principal<'_>) -> Result<Seat> {
        let mut refusal = Error::Forbidden(NOT_AN_APPROVER.to_owned());
        for standing_in_for in self.seats(who, self.now) {
            let any_in = |barred: &BTreeSet<Id>| {
                [who.person.id].into_iter().chain(standing_in_for).any(|person| barred.contains(&person))
            };
            let (subject, as_maker) = (
                if standing_in_for.is_some() { "You, or the person you stand in for," } else { "You" },
                any_in(&self.barred.makers),
            );
            if any_in(&self.barred.voters) {
                refusal = Error::Stale(format!("{subject} already approved this. It needs a second person."));
            } else if as_maker && !self.makers_may_approve() {
                refusal = Error::Forbidden(format!(
                    "{subject} helped to make this proposal, so someone else must approve it."
                ));
            } else {
                return Ok(Seat { standing_in_for, as_maker });
            }
        }
        Err(refusal)
    }

    pub fn could_approve(&self, person: &Person) -> bool {
        self.seat_to_approve(Principal::on_the_web(self.directory, person)).is_ok()
    }

    /// The approvers who could still approve. A delegate only ever takes one of their places.
    pub fn approvers(&self) -> impl Iterator<Item = &Person> {
        let group = self.directory.characters.get(self.case.slug).map(|today| &today.oversight.approvers);
        group
            .into_iter()
            .flat_map(|group| self.directory.members(group))
            .filter(|person| self.could_approve(person))
    }

    /// Whether the vote could still be given today, as it was given then.
    pub(super) fn upholds(&self, vote: &Vote) -> bool {
        let not_voided =
            |person: Id| self.directory.people.get(&person).is_some_and(|person| person.voided_at < vote.at);
        let seated = self.directory.standing(vote.person, &vote.via).is_some_and(|person| {
            let seats = self.seats(Principal { directory: self.directory, person, via: &vote.via }, vote.at);
            seats.contains(&vote.standing_in_for)
        });
        let by_maker = vote.people().any(|person| self.barred.makers.contains(&person));
        seated
            && vote.people().all(not_voided)
            && self.is_fresh_enough(&vote.via, vote.at)
            && (!by_maker || self.makers_may_approve())
    }

    pub fn is_satisfied_by(&self, action: &Action) -> bool {
        let approvals = action
            .votes
            .iter()
            .filter(|vote| vote.verdict == Verdict::Approve && vote.digest == action.digest);
        let mut counted = BTreeSet::new();
        let distinct =
            approvals.filter(|vote| self.upholds(vote) && vote.people().all(|person| counted.insert(person)));
        distinct.count() >= approvals_needed(self.risk)
    }

    pub fn makers_may_approve(&self) -> bool {
        self.risk == Risk::High
            && self
                .directory
                .characters
                .get(self.case.slug)
                .is_some_and(|today| today.oversight.makers_may_approve)
    }

    fn seats(&self, who: Principal<'_>, at: Timestamp) -> Vec<Option<Id>> {
        self.platform.policy.seats(who, self.case, self.operation, self.risk, at)
    }

    fn is_fresh_enough(&self, via: &Via, at: Timestamp) -> bool {
        self.risk < Risk::Critical
            || matches!(via, Via::Web { signed_in_at, .. } if at.since(*signed_in_at) <= FRESH)
    }
}

const NOT_AN_APPROVER: &str = "You are not an approver of this action.";

impl Draft<'_> {
    pub fn panel<'a>(&'a self, action: &'a Action) -> Panel<'a> {
        self.platform.panel(self.directory, &self.state, action, self.now)
    }

    /// A first approval of two, from someone who has since lost their standing, must not wait to be counted.
    pub fn drop_lapsed_votes(&mut self) {
        let half_approved = self
            .state
            .actions
            .iter()
            .filter(|(_, action)| action.state == ActionState::Pending && self.directory.intact);
        let lapsed = half_approved
            .filter(|(_, action)| action.votes.iter().any(|vote| !self.panel(action).upholds(vote)));
        for serial in lapsed.map(|(&serial, _)| serial).collect::<Vec<_>>() {
            self.state.actions.get_mut(&serial).into_iter().for_each(|action| action.votes.clear());
            self.log("action.vote_lapsed", json!({ "action": serial }), []);
        }
    }
}
