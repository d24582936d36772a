//! What approvals and tasks share while they wait for people: an assignee, and their timers.

use countersign_engine::{Ending, Event};
use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    ActionState, Actor, Error, ItemId, NoticeKind, Platform, Result,
    authority::Directory,
    cases::{CaseState, Draft, Serial},
    identity::Person,
    policy::{ADMINS, Principal},
    settings::hours,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waiting {
    pub since: Timestamp,
    /// Orders the inbox.
    pub due_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// Each is cleared once it has fired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    remind_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    escalate_at: Option<Timestamp>,
}

/// Where an item without any deadline stands in the inbox.
const USUALLY_DUE_AFTER_HOURS: u32 = 72;

impl Waiting {
    pub fn next_timer(&self) -> Option<Timestamp> {
        [self.remind_at, self.escalate_at, self.expires_at].into_iter().flatten().min()
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// Refuses anyone but the assignee, if there is one.
    pub fn require_turn_of(&self, person: Id, directory: &Directory) -> Result<()> {
        match self.assignee.filter(|&assignee| assignee != person) {
            Some(other) => {
                Err(Error::Stale(format!("This is now assigned to {}.", directory.name_of(other))))
            }
            None => Ok(()),
        }
    }
}

impl CaseState {
    /// The pending approvals and the open tasks.
    pub fn waiting(&self) -> impl Iterator<Item = (Serial, &Waiting)> {
        let approvals = self.actions.iter().filter(|(_, action)| action.state == ActionState::Pending);
        let tasks = self.tasks.iter().filter(|(_, task)| task.is_open());
        approvals
            .map(|(&serial, action)| (serial, &action.waiting))
            .chain(tasks.map(|(&serial, task)| (serial, &task.waiting)))
    }

    pub fn next_timer(&self) -> Option<Timestamp> {
        let deadline = self.due_at.filter(|_| !self.overdue && self.run.closure().is_none());
        self.waiting()
            .filter_map(|(_, waiting)| waiting.next_timer())
            .chain(deadline)
            .chain(self.run.next_wake())
            .chain(self.begins_at())
            .chain(self.next_window_end())
            .min()
    }

    fn waiting_mut(&mut self, serial: Serial) -> Option<&mut Waiting> {
        match self.actions.get_mut(&serial) {
            Some(action) => (action.state == ActionState::Pending).then_some(&mut action.waiting),
            None => self.tasks.get_mut(&serial).filter(|task| task.is_open()).map(|task| &mut task.waiting),
        }
    }
}

impl Platform {
    /// Gives an approval or a task to one person, by address, or with `None` back to everyone.
    pub async fn assign(&self, actor: &Actor, id: ItemId, to: Option<&str>) -> Result<()> {
        self.hand_over(actor, id, |draft, _| {
            to.map(|email| Ok(draft.directory.require_person(email)?.id)).transpose()
        })
        .await
    }

    /// As assigning it to oneself, but it takes nothing away from someone who was quicker.
    pub async fn claim(&self, actor: &Actor, id: ItemId) -> Result<()> {
        self.hand_over(actor, id, |draft, waiting| {
            waiting.require_turn_of(actor.id(), draft.directory).map(|()| Some(actor.id()))
        })
        .await
    }

    async fn hand_over(
        &self,
        actor: &Actor,
        id: ItemId,
        choose: impl Fn(&Draft<'_>, &Waiting) -> Result<Option<Id>>,
    ) -> Result<()> {
        self.work_on(actor, id.case, |draft, actor| {
            if draft.state.actions.contains_key(&id.serial) {
                self.may_decide(actor, &draft.state, id.serial)?;
            } else {
                draft.state.task(id.serial)?;
            }
            let gone = || Error::Stale("This is no longer waiting for anyone.".to_owned());
            let waiting = draft.state.waiting_mut(id.serial).ok_or_else(gone)?.clone();
            let assignee = choose(draft, &waiting)?;
            if assignee.is_some_and(|person| !draft.could_take(person, id.serial)) {
                return Err(Error::invalid("to", "is not someone who could complete this"));
            }
            draft.state.waiting_mut(id.serial).ok_or_else(gone)?.assignee = assignee;
            draft.log_act("item.assigned", json!({ "item": id.serial, "to": assignee }), []);
            draft.notify(assignee.filter(|&person| person != actor.id()), NoticeKind::Assigned);
            Ok(())
        })
        .await
    }
}

impl Draft<'_> {
    pub fn start_waiting(&self, expires_at: Option<Timestamp>) -> Waiting {
        let after = |count| hours(count).map(|span| self.now + span);
        let oversight = self.today().map(|today| &today.oversight);
        let escalate_at = oversight.and_then(|oversight| after(oversight.escalate_after_hours));
        Waiting {
            since: self.now,
            due_at: self.item_due_at(self.now, expires_at),
            assignee: None,
            remind_at: oversight.and_then(|oversight| after(oversight.remind_after_hours)),
            escalate_at,
            expires_at,
        }
    }

    fn item_due_at(&self, since: Timestamp, expires_at: Option<Timestamp>) -> Timestamp {
        let escalation = self.today().and_then(|today| hours(today.oversight.escalate_after_hours));
        let usual = escalation.or(hours(USUALLY_DUE_AFTER_HOURS)).map(|span| since + span);
        [usual, expires_at, self.state.due_at].into_iter().flatten().min().unwrap_or(since)
    }

    /// What already waits moves in the inbox with it.
    pub fn set_deadline(&mut self, due_at: Timestamp) {
        (self.state.due_at, self.state.overdue) = (Some(due_at), false);
        self.log("case.deadline_set", json!({ "due_at": due_at.to_string() }), []);
        let moved =
            |(serial, item): (Serial, &Waiting)| (serial, self.item_due_at(item.since, item.expires_at));
        for (serial, due_at) in self.state.waiting().map(moved).collect::<Vec<_>>() {
            self.state.waiting_mut(serial).into_iter().for_each(|item| item.due_at = due_at);
        }
    }

    /// Assigns an item that nobody holds, if the person could take it.
    pub fn pass_on(&mut self, serial: Serial, to: Id) -> bool {
        let could_take = self.could_take(to, serial);
        let free = self.state.waiting_mut(serial).filter(|waiting| could_take && waiting.assignee.is_none());
        let Some(waiting) = free else { return false };
        waiting.assignee = Some(to);
        self.log_act("item.assigned", json!({ "item": serial, "to": to }), []);
        self.notify([to], NoticeKind::Assigned);
        true
    }

    /// Runs before every change, so that none acts on what time or today's grants have overtaken.
    pub fn catch_up(&mut self) -> Result<()> {
        let now = self.now;
        let due = |time: Option<Timestamp>| time.is_some_and(|time| time <= now);
        self.drop_lapsed_votes();
        self.begin_if_gathered()?;
        self.catch_up_with_window()?;
        let touched = self
            .state
            .waiting()
            .filter(|(_, waiting)| waiting.assignee.is_some() || due(waiting.next_timer()));
        for serial in touched.map(|(serial, _)| serial).collect::<Vec<_>>() {
            self.catch_up_item(serial)?;
        }
        if due(self.state.run.next_wake()) {
            self.advance(Event::Tick)?;
        }
        if due(self.state.due_at) && !self.state.overdue && self.state.run.closure().is_none() {
            self.state.overdue = true;
            self.log("case.overdue", json!({}), []);
            let waiting: Vec<_> = self.state.waiting().map(|(serial, _)| serial).collect();
            let people = waiting
                .into_iter()
                .flat_map(|serial| self.responsible_for(serial))
                .chain([self.state.opened_by]);
            self.notify(people.collect::<std::collections::BTreeSet<_>>(), NoticeKind::Overdue);
        }
        Ok(())
    }

    fn catch_up_item(&mut self, serial: Serial) -> Result<()> {
        let now = self.now;
        let Some(mut waiting) = self.state.waiting_mut(serial).cloned() else { return Ok(()) };
        if waiting.has_expired(now) {
            return self.expire(serial);
        }
        let escalates = waiting.escalate_at.take_if(|time| *time <= now).is_some();
        let reminds = waiting.remind_at.take_if(|time| *time <= now).is_some();
        if waiting.assignee.take_if(|person| escalates || !self.could_take(*person, serial)).is_some() {
            self.log("item.assigned", json!({ "item": serial, "to": null }), []);
        }
        self.state.waiting_mut(serial).into_iter().for_each(|stored| stored.clone_from(&waiting));
        if escalates {
            self.log("item.escalated", json!({ "item": serial }), []);
            let admins = self.directory.members(ADMINS).map(|admin| admin.id);
            self.notify(self.responsible_for(serial).into_iter().chain(admins), NoticeKind::Escalated);
        } else if reminds {
            self.log("item.reminded", json!({ "item": serial }), []);
            self.notify(self.responsible_for(serial), NoticeKind::Reminder);
        }
        Ok(())
    }

    fn expire(&mut self, serial: Serial) -> Result<()> {
        let told = match self.state.opened_by {
            Id::NOBODY => self.responsible_for(serial),
            opener => vec![opener],
        };
        let step = match self.state.actions.get_mut(&serial) {
            Some(action) => {
                action.state = ActionState::Expired;
                action.step.clone()
            }
            None => self.expire_task(serial)?,
        };
        self.log("item.expired", json!({ "item": serial }), []);
        self.notify(told, NoticeKind::Expired);
        self.end_step(step, Ending::Expired)
    }

    /// The assignee, or else everyone who could take it.
    fn responsible_for(&self, serial: Serial) -> Vec<Id> {
        let assignee = self
            .state
            .waiting()
            .find(|(waiting, _)| *waiting == serial)
            .and_then(|(_, waiting)| waiting.assignee);
        let everyone = || {
            let people = self.directory.team(&self.state.slug).map(|person| person.id);
            people.filter(|&person| self.could_take(person, serial)).collect()
        };
        assignee.map_or_else(everyone, |person| vec![person])
    }

    fn could_take(&self, person: Id, serial: Serial) -> bool {
        let could = |person: &Person| match self.state.actions.get(&serial) {
            Some(action) => self.panel(action).could_approve(person),
            None => self
                .platform
                .policy
                .could_work(Principal::on_the_web(self.directory, person), self.state.facts()),
        };
        self.directory.people.get(&person).is_some_and(|person| person.active && could(person))
    }
}
