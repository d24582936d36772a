//! Claiming an approval or a task, and giving it to someone else.

use countersign_kit::{self as kit, Field, Posted, Weight};
use countersign_platform::{Error, ItemId, PersonView, Result};
use maud::{Markup, html};

use crate::visit::User;

/// `None` if the form was not one of this part's. A refusal comes as [`Error::Stale`], for the page to show.
pub async fn submitted(user: &User, id: ItemId, fields: &Posted) -> Option<Result<()>> {
    let outcome = match fields.get("do") {
        "claim" => user.platform.claim(&user.actor, id).await,
        "assign" => {
            user.platform.assign(&user.actor, id, Some(fields.get("to")).filter(|to| !to.is_empty())).await
        }
        _ => return None,
    };
    Some(outcome.map_err(|error| match error {
        Error::Invalid(_) => Error::Stale("That person can no longer complete this.".to_owned()),
        other => other,
    }))
}

/// Who has it, as a fact under the page's title.
pub fn owner(assignee: Option<&str>, claimed: bool) -> Markup {
    html! {
        @match assignee {
            Some(_) if claimed => "Assigned to you",
            Some(name) => { "Assigned to " (kit::text(name)) },
            None => "Unclaimed",
        }
    }
}

/// The one-press way to take it or to let it go.
pub fn button(user: &User, assignee: Option<&str>, claimed: bool, takers: &[PersonView]) -> Option<Markup> {
    let (what, to, label) = match assignee {
        Some(_) if claimed => ("assign", "", "Release"),
        _ if takers.iter().all(|person| person.id != user.actor.id()) => return None,
        Some(_) => ("assign", user.actor.email(), "Take it over"),
        None => ("claim", "", "Claim"),
    };
    let fields =
        html! { (kit::hidden("do", what)) (kit::hidden("to", to)) (kit::button(Weight::Plain, label)) };
    Some(user.form_here(fields))
}

pub fn reassign(user: &User, takers: &[PersonView]) -> Markup {
    let labels: Vec<_> = takers.iter().map(|person| format!("{} ({})", person.name, person.email)).collect();
    let mut options: Vec<_> =
        takers.iter().zip(&labels).map(|(person, label)| (&*person.email, &**label)).collect();
    options.sort_by_key(|(_, label)| *label);
    options.insert(0, ("", "Nobody: put it in everyone's inbox"));
    let fields = html! {
        (kit::hidden("do", "assign"))
        (Field::new("to", "Assign it to", &[]).choice(&options, ""))
        div { (kit::button(Weight::Plain, "Assign")) }
    };
    html! { @if !takers.is_empty() { (kit::disclosure("reassign", "Assign it to someone", false, user.form_here(fields))) } }
}
