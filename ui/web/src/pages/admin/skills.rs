//! Which model does each step, and how it did on the skill's examples.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Summary, Table, Tone, Weight};
use countersign_platform::{Error, EvalReport, EvalRequest, Exam, ExampleId, Result, SkillView};
use maud::{Markup, html};

use crate::{submission::Submission, visit::User};

const TITLE: &str = "Skills and evals";

pub async fn page(user: &User) -> Result<HttpResponse> {
    show(user, html! {}).await
}

pub async fn run(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let mut names = fields.get("run").splitn(3, '/').map(str::to_owned);
    let (character, skill, model) = (names.next().unwrap_or_default(), names.next(), names.next());
    let result = match user
        .platform
        .evaluate(&user.actor, &character, &EvalRequest { skill, model, ..EvalRequest::default() })
        .await
    {
        Ok(reports) => html! { @for finished in &reports { (report(finished)) } },
        Err(error @ (Error::Unavailable(_) | Error::Invalid(_) | Error::Stale(_))) => kit::banner(
            Tone::Bad,
            "The examples were not run",
            html! { p { (kit::message(&error.to_string())) } },
        ),
        Err(error) => return Err(error),
    };
    show(user, result).await
}

async fn show(user: &User, result: Markup) -> Result<HttpResponse> {
    let skills = user.platform.skills(&user.actor).await?;
    let content = html! {
        (result)
        p.narrow { "A skill with a pass mark goes to people until its model has passed. A run takes as long as the model needs for every example." }
        (user.form(html! {
            (Table { caption: TITLE, headings: ["Skill", "Model", "Result", "Examples"], rows: skills.iter().flat_map(rows).collect() })
        }))
    };
    let bar = IdentityBar {
        parent: Some(("Models and connectors", super::providers::LIST)),
        ..super::titled(TITLE)
    };
    Ok(super::frame(user, StatusCode::OK, bar, content))
}

fn rows(view: &SkillView) -> Vec<[Markup; 4]> {
    let skill = html! { (kit::text(&view.skill)) div.muted { (kit::text(&view.character)) ", step " (kit::text(&view.step)) } };
    if view.models.is_empty() {
        return vec![[skill, html! { "No model" }, kit::tag(Tone::Attention, "Goes to people"), html! {}]];
    }
    let row = |(model, exam): &(String, Option<Exam>)| {
        let run = format!("{}/{}/{model}", view.character, view.skill);
        let label = format!("Run {}", kit::count(view.examples, "example"));
        let examples = html! {
            @if view.examples == 0 { span.muted { "It has none" } }
            @else { (kit::named_button(Weight::Plain, &label, &view.skill, ("run", &run))) }
        };
        [skill.clone(), kit::text(model), standing(exam.as_ref(), view.pass_mark), examples]
    };
    view.models.iter().map(row).collect()
}

fn standing(exam: Option<&Exam>, pass_mark: Option<usize>) -> Markup {
    html! {
        @match pass_mark {
            Some(mark) if exam.is_some_and(|exam| exam.reaches(mark)) => (kit::tag(Tone::Good, &format!("Passed {mark}%"))),
            Some(mark) => (kit::tag(Tone::Attention, &format!("Goes to people until {mark}%"))),
            None => (kit::tag(Tone::Neutral, "No pass mark")),
        }
        @if let Some(Exam { right, wrong, abstained, at, .. }) = exam {
            div.muted { (right) " right, " (wrong) " wrong, " (abstained) " left to a person" }
            div.muted { (kit::time(*at)) }
        }
    }
}

fn report(report: &EvalReport) -> Markup {
    let misses = report.misses.iter().map(|miss| {
        let answer =
            miss.answer.as_ref().map_or_else(|why| kit::message(why), |answer| kit::value(answer, None));
        let expected = (!miss.expected.is_null()).then(|| kit::value(&miss.expected, None));
        let rows = Summary::default().row_if("Expected", expected).row("Answer", answer);
        let name = match &miss.example {
            ExampleId::Listed(number) => format!("Example {number}"),
            ExampleId::Case { case, .. } => format!("Case {}", case.short()),
        };
        html! { h3 { (name) } (rows) }
    });
    let content = html! {
        div { (standing(Some(&report.exam), report.pass_mark)) }
        p { (report.tokens) " tokens in " (report.time.as_secs()) " s" @if let Some(cost) = report.cost { ", at a cost of " (cost.to_string()) } "." }
        @if !report.misses.is_empty() {
            (kit::disclosure(&format!("misses-{}", report.step), "What it missed", false, html! { @for miss in misses { (miss) } }))
        }
    };
    kit::card(&format!("{} on {}", report.skill, report.model), None, content)
}
