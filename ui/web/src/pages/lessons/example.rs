//! A model step of a decided case, as an example of its skill.

use std::collections::HashSet;

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Form, IdentityBar, Problem, Table, Tone, Weight};
use countersign_platform::{CaseView, Error, ExampleRow, ExampleView, ModelWork, Page, Result, StepKey};
use countersign_types::Id;
use maud::{Markup, html};
use serde_json::Value;

use crate::{
    parts::evidence,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Use as an example";
const ABOUT: &str = "Examples test a model, a prompt or a set of lessons on your own cases. \
    They are run by an eval, and never teach the model anything.";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let view = user.platform.example(&user.actor, user.id("case")?, &step(user)).await?;
    let form = Form::new(&view.form, Some(&view.expect.clone().into()));
    render(user, StatusCode::OK, &view, &form, &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, case, step) = (&user.platform, &user.actor, user.id("case")?, step(user));
    if fields.get("do") == "remove" {
        platform.remove_example(actor, case, &step).await?;
        return Ok(redirect(user.visit.path()));
    }
    let view = platform.example(actor, case, &step).await?;
    let form = Form::posted(&view.form, &fields);
    let problems = match form.value() {
        Err(problems) => problems,
        Ok(expect) => match platform.add_example(actor, case, &step, Some(&expect)).await {
            Ok(()) => return Ok(redirect(user.visit.path())),
            Err(Error::Invalid(_)) => vec![Problem::general("Give at least one field of the right answer")],
            Err(error) => return Err(error),
        },
    };
    render(user, respond::status_of_form(&problems), &view, &form, &problems).await
}

/// For a step of a case that has been decided.
pub fn link(case: &CaseView, work: &ModelWork) -> Markup {
    let is_decided = case.outcome.is_some() || case.actions.iter().any(|action| !action.votes.is_empty());
    html! { @if is_decided && work.output.is_some() { p { a href=(address(case.id, &work.step)) { (TITLE) } } } }
}

fn in_words(value: &serde_json::Value) -> String {
    use serde_json::Value;
    match value {
        Value::String(words) => format!("“{words}”"),
        Value::Array(items) => Vec::from_iter(items.iter().map(in_words)).join(", "),
        Value::Object(fields) => {
            Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}: {}", in_words(value))))
                .join("; ")
        }
        other => other.to_string(),
    }
}

pub(super) async fn list(user: &User, character: Option<&str>) -> Result<Markup> {
    let Page { items, next } = user.platform.examples(&user.actor, character, &user.paging("after")).await?;
    let row = |example: &ExampleRow| {
        [
            html! {
                a href=(address(example.case, &example.step)) { (kit::text(&example.case_title)) }
                div.muted { "Expects " (kit::text(&format!("{:.200}", in_words(&example.expect)))) }
            },
            super::skill(&example.skill, &example.character_name),
            html! { (kit::text(&example.added.by)) div.muted { (kit::time(example.added.at)) } },
        ]
    };
    let advice = format!("{ABOUT} To add one, open a decided case and choose “{TITLE}” at a model's step.");
    Ok(html! {
        @if items.is_empty() { (kit::empty_state("No case is an example yet", &advice, None)) }
        @else {
            p.narrow { (ABOUT) }
            (Table { caption: "Examples", headings: ["Case", "Skill", "Added by"], rows: items.iter().map(row).collect() })
        }
        (user.pager("after", next.as_deref()))
    })
}

fn address(case: Id, step: &StepKey) -> String {
    format!("/cases/{case}/steps/{step}/example")
}

fn step(user: &User) -> StepKey {
    user.visit.segment("step").to_owned().into()
}

async fn render(
    user: &User,
    status: StatusCode,
    view: &ExampleView,
    form: &Form<'_>,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let case = user.platform.case(&user.actor, user.id("case")?).await?;
    let work = user.platform.model_work_of(&user.actor, case.id, &HashSet::from([&view.step])).await?;
    let facts = vec![kit::text(&case.title), kit::text(&view.title), kit::code(&view.skill)];
    let answer = html! {
        p { (ABOUT) }
        @if !view.can_teach {
            @if view.added.is_some() { (kit::value(&Value::from(view.expect.clone()), Some(view.form.json()))) }
            p { "Only this character's approvers may change its examples." }
        } @else {
            (user.form(html! {
                p { "Fill in only what every right answer has. A field that you leave empty is not compared." }
                (form.fields(problems))
                div { (kit::button(Weight::Primary, if view.added.is_some() { "Save the example" } else { "Add to the examples" })) }
            }))
            @if view.added.is_some() {
                (user.form(html! { (kit::hidden("do", "remove")) div { (kit::button(Weight::Plain, "Remove from the examples")) } }))
            }
        }
    };
    let given = html! {
        @for work in &work {
            @if let Some(answer) = evidence::answer(&case, work) { (kit::card("The answer at the time", Some(evidence::author(work)), answer)) }
        }
        (evidence::request(&case, &work))
    };
    let content = html! {
        (IdentityBar { parent: Some(("Back to the case", &format!("/cases/{}", case.id))), title: TITLE, facts, actions: None })
        (kit::error_summary(problems))
        @if let Some(added) = &view.added {
            (kit::banner(Tone::Good, "This is one of the skill's examples", html! {
                p { "Added by " (kit::text(&added.by)) ", " (kit::time(added.at)) ". " a href="/lessons?view=examples" { "See all examples" } }
            }))
        }
        (kit::columns(kit::card("The right answer", None, answer), given))
    };
    Ok(respond::page(status, user.frame(TITLE, content)))
}
