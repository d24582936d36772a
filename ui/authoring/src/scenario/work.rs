//! What people do, in a scenario and in the demo.

use std::collections::{BTreeMap, btree_map::Entry};

use anyhow::{Result, bail, ensure};
use countersign_platform::{
    ActionState, ActionView, Actor, CaseView, Change, Chosen, Decision, Manner, Operator, Platform, Secret,
    SettingsEdit, StepKey, TaskRow, Verdict,
};
use countersign_types::Id;
use serde_json::Value;

use super::{
    format::{Act, Fields, How},
    snapshot::standing,
};

pub fn email(person: &str) -> String {
    format!("{person}@example.org")
}

/// On the web. Signs the person in if `sessions` has none of theirs.
pub async fn actor(
    operator: &Operator,
    sessions: &mut BTreeMap<String, Secret>,
    person: &str,
) -> Result<Actor> {
    let platform = operator.platform();
    let session = match sessions.entry(person.to_owned()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let link = operator.create_link(&email(person)).await?;
            new.insert(platform.sign_in_by_link(link.reveal(), &Default::default()).await?)
        }
    };
    Ok(platform.actor_by_session(session.reveal()).await?)
}

/// Over whatever the settings are by now.
pub async fn set(operator: &Operator, slug: &str, changes: Chosen) -> Result<()> {
    if changes != Chosen::default() {
        let edit = SettingsEdit { character: slug.to_owned(), based_on: u32::MAX.into(), changes };
        operator.change(Change::Settings(edit)).await?;
    }
    Ok(())
}

/// A step in a loop goes by its path for one run, and by its id for all.
pub fn is_named(key: &StepKey, name: &str) -> bool {
    let key = key.to_string();
    key == name || key.rsplit('.').next() == Some(name)
}

/// Null removes a field.
fn merge(into: &mut Value, changes: &Fields) {
    let Value::Object(fields) = into else { return };
    for (name, change) in changes {
        match (fields.get_mut(name), change) {
            (Some(inner @ Value::Object(_)), Value::Object(changes)) => merge(inner, changes),
            (_, Value::Null) => drop(fields.shift_remove(name)),
            _ => drop(fields.insert(name.clone(), change.clone())),
        }
    }
}

pub async fn on_case(platform: &Platform, actor: &Actor, case: &CaseView, act: Act, how: &How) -> Result<()> {
    let decide = async |step: &str, verdict| {
        let manner = if how.reviewed { Manner::ReviewedList } else { Manner::Alone };
        for action in pending(case, step)? {
            let decision =
                Decision { verdict, digest: action.digest.to_string(), comment: how.comment.clone(), manner };
            platform.decide(actor, action.id, &decision).await?;
        }
        anyhow::Ok(())
    };
    match act {
        Act::Message(text) => platform.add_message(actor, case.id, &text).await?,
        Act::Approve(step) => decide(&step, Verdict::Approve).await?,
        Act::Reject(step) => decide(&step, Verdict::Reject).await?,
        Act::RequestChanges(step) => decide(&step, Verdict::RequestChanges).await?,
        Act::Edit { step, payload: changes } => {
            for action in pending(case, &step)? {
                let mut payload = action.payload.clone();
                merge(&mut payload, &changes);
                platform.edit(actor, action.id, &action.digest.to_string(), &payload).await?;
            }
        }
        Act::Complete { step, values } => {
            for task in tasks(case, &step)? {
                platform.complete_task(actor, task.id, &values).await?;
            }
        }
        Act::Resolve { step, with } => {
            for task in tasks(case, &step)? {
                platform.resolve_task(actor, task.id, with).await?;
            }
        }
        Act::Cancel(reason) => platform.cancel(actor, case.id, &reason).await?,
        Act::Reopen(from) => platform.reopen(actor, case.id, from.map(StepKey::from).as_ref()).await?,
        _ => bail!("only a scenario can do this"),
    }
    Ok(())
}

pub async fn approve_all(platform: &Platform, approver: &Actor, case: Id) -> Result<()> {
    let actions = platform.case(approver, case).await?.actions;
    for action in actions.iter().filter(|action| action.state == ActionState::Pending) {
        let (verdict, digest) = (Verdict::Approve, action.digest.to_string());
        let decision = Decision { verdict, digest, comment: None, manner: Manner::Alone };
        platform.decide(approver, action.id, &decision).await?;
    }
    Ok(())
}

fn pending<'a>(case: &'a CaseView, step: &str) -> Result<Vec<&'a ActionView>> {
    let waits = |action: &&ActionView| action.state == ActionState::Pending && is_named(&action.step, step);
    let found: Vec<_> = case.actions.iter().filter(waits).collect();
    ensure!(!found.is_empty(), "no action of `{step}` waits for a decision{}", standing(case));
    Ok(found)
}

fn tasks<'a>(case: &'a CaseView, step: &str) -> Result<Vec<&'a TaskRow>> {
    let found: Vec<_> = case.tasks.iter().filter(|task| is_named(&task.step, step)).collect();
    ensure!(!found.is_empty(), "`{step}` has no open task{}", standing(case));
    Ok(found)
}
