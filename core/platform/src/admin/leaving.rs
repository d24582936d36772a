//! What a person holds, and who gets it when they are suspended.

use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};

use crate::{
    Actor, Change, DelegationView, Error, ItemId, PersonView, Platform, Result, TokenView, inbox::Kind,
    tables::INBOX,
};

#[derive(Debug, Clone)]
pub struct PersonDetails {
    pub person: PersonView,
    pub tokens: Vec<TokenView>,
    pub delegations: Vec<DelegationView>,
    /// How many approvals and tasks are assigned to them.
    pub approvals: usize,
    pub tasks: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HandedOver {
    pub given: usize,
    /// Those that went back to everyone who can take them.
    pub returned: usize,
}

impl Platform {
    pub async fn person(&self, actor: &Actor, id: Id) -> Result<PersonDetails> {
        self.policy.may_administer(actor)?;
        let person = actor.directory().people.get(&id).ok_or(Error::NotFound("person"))?.view();
        let held = self.assigned_to(id).await?;
        let approvals = held.iter().filter(|(_, is_approval)| *is_approval).count();
        let mut delegations = self.delegations(actor);
        delegations.retain(|delegation| delegation.parties.contains(&id));
        let tokens = actor.directory().tokens_of(id);
        Ok(PersonDetails { person, tokens, delegations, approvals, tasks: held.len() - approvals })
    }

    /// Suspends the person, then gives `successor` whichever of their items the successor could complete.
    pub async fn suspend(&self, actor: &Actor, id: Id, successor: Option<Id>) -> Result<HandedOver> {
        self.policy.may_administer(actor)?;
        let people = &actor.directory().people;
        let email = people.get(&id).ok_or(Error::NotFound("person"))?.email.clone();
        if successor.is_some_and(|other| other == id || !people.get(&other).is_some_and(|other| other.active))
        {
            return Err(Error::invalid("successor", "must be someone else who can sign in"));
        }
        if successor.is_some() && id == actor.id() {
            return Err(Error::invalid("successor", "cannot be chosen by the person who leaves"));
        }
        // Read first, as the suspension frees them. It does not wait for the hand-over, since it may be urgent.
        let held = self.assigned_to(id).await?;
        self.change(actor, Change::Suspend { email }).await?;
        let Some(successor) = successor else { return Ok(HandedOver { given: 0, returned: held.len() }) };

        let (actor, mut handed) = (actor.under(&self.directory().await?)?, HandedOver::default());
        for (item, _) in held {
            let passed = self.change_case(
                &actor,
                item.case,
                |actor, _| self.policy.may_administer(actor),
                |draft, _, _| Ok(draft.pass_on(item.serial, successor)),
            );
            match passed.await {
                Ok(true) => handed.given += 1,
                Ok(false) | Err(Error::Tampered(_) | Error::NotFound(_)) => handed.returned += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(handed)
    }

    /// Each with whether it is an approval.
    async fn assigned_to(&self, person: Id) -> Result<Vec<(ItemId, bool)>> {
        let mut query = Query::select();
        query
            .columns(["id", "kind"])
            .from(INBOX.name)
            .and_where(Expr::col("assignee").eq(person.to_string()));
        let rows = self.store.fetch(&query).await?;
        rows.iter().map(|row| Ok((row.parse(0)?, row.text(1)? == Kind::Approval.as_str()))).collect()
    }
}
