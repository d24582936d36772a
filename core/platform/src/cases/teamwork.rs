//! Who looks after a case, and what colleagues tell each other about it. Neither feeds a proposal,
//! so neither makes anyone a maker.

use std::{collections::BTreeMap, time::Duration};

use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::control::check_length;
use crate::{
    Actor, Error, NoticeKind, Platform, Result,
    identity::Person,
    policy::{CaseFacts, Principal},
};

const MOST_COMMENTS: usize = 500;
/// The same words from the same person within this time are a double click or a retry.
const REPEAT_WITHIN: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comment {
    pub at: Timestamp,
    pub by: Id,
    pub text: Digest,
}

#[derive(Debug, Clone)]
pub struct Teamwork {
    pub assignee: Option<Colleague>,
    /// Oldest first.
    pub comments: Vec<CommentView>,
    /// Who could be given the case, by name. Empty if the actor may not work on it.
    pub candidates: Vec<Colleague>,
}

#[derive(Debug, Clone)]
pub struct CommentView {
    pub at: Timestamp,
    pub by: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Colleague {
    pub id: Id,
    pub name: String,
    pub email: String,
}

impl Platform {
    pub async fn teamwork(&self, actor: &Actor, case: Id) -> Result<Teamwork> {
        let (case, directory) = (self.read_case(actor, case).await?, actor.directory());
        let facts = case.state.facts();
        let comments = case.state.comments.iter().map(|comment| {
            Ok(CommentView {
                at: comment.at,
                by: directory.name_of(comment.by),
                text: case.read(comment.text)?,
            })
        });
        let can_work = self.policy.may_work(actor, facts).is_ok();
        let candidates = directory.team(facts.slug).filter(|person| {
            can_work && self.policy.could_work(Principal::on_the_web(directory, person), facts)
        });
        Ok(Teamwork {
            assignee: case
                .state
                .assignee
                .and_then(|id| directory.people.get(&id))
                .map(|person| colleague(person)),
            comments: comments.collect::<Result<_>>()?,
            candidates: by_name(candidates),
        })
    }

    /// Those who work in the actor's characters, by name.
    pub fn colleagues(&self, actor: &Actor) -> Vec<Colleague> {
        let reaches =
            self.policy.reach(actor, |case: CaseFacts<'_>| self.policy.may_read(actor, case).is_ok());
        by_name(reaches.iter().flat_map(|reach| actor.directory().team(reach.slug)))
    }

    /// Gives a case to one person, by address, or with `None` to nobody. Its approvals and tasks
    /// stay open to all who could do them.
    pub async fn assign_case(&self, actor: &Actor, case: Id, to: Option<&str>) -> Result<()> {
        self.work_on(actor, case, |draft, actor| draft.assign_to(to, actor.id())).await
    }

    /// Only those who may read the case see a comment. No model and no requester does.
    pub async fn add_comment(&self, actor: &Actor, case: Id, text: &str) -> Result<()> {
        let text = text.trim().replace("\r\n", "\n");
        self.work_on(actor, case, |draft, actor| {
            check_length("text", &text)?;
            if text.is_empty() {
                return Err(Error::invalid("text", "must not be empty"));
            }
            if let Some(last) = draft.state.comments.iter().rfind(|comment| comment.by == actor.id())
                && draft.now.since(last.at) < REPEAT_WITHIN
                && draft.read::<String>(last.text)? == text
            {
                return Ok(());
            }
            if draft.state.comments.len() >= MOST_COMMENTS {
                return Err(Error::TooLarge(format!("A case takes up to {MOST_COMMENTS} comments.")));
            }
            let comment = Comment { at: draft.now, by: actor.id(), text: draft.put_text(&text) };
            draft.log_act("case.commented", json!({}), [comment.text]);
            draft.state.comments.push(comment);
            Ok(())
        })
        .await
    }
}

fn colleague(person: &Person) -> Colleague {
    Colleague { id: person.id, name: person.name.clone(), email: person.email.clone() }
}

fn by_name<'a>(people: impl Iterator<Item = &'a Person>) -> Vec<Colleague> {
    let sorted: BTreeMap<_, _> =
        people.map(|person| ((person.name.to_lowercase(), person.id), person)).collect();
    sorted.into_values().map(colleague).collect()
}

impl super::Draft<'_> {
    /// `by` is not told of what they did themselves.
    pub fn assign_to(&mut self, to: Option<&str>, by: Id) -> Result<()> {
        let able = |person: &&std::sync::Arc<Person>| {
            person.active
                && self
                    .platform
                    .policy
                    .could_work(Principal::on_the_web(self.directory, person), self.state.facts())
        };
        let unable = || Error::invalid("to", "is not someone who may work on this case");
        let assignee = to
            .map(|email| {
                self.directory.person_by_email(email).filter(able).map(|person| person.id).ok_or_else(unable)
            })
            .transpose()?;
        if assignee != self.state.assignee {
            self.state.assignee = assignee;
            self.log_act("case.assigned", json!({ "to": assignee }), []);
            self.notify(assignee.filter(|&person| person != by), NoticeKind::Assigned);
        }
        Ok(())
    }
}
