//! One lesson: where it came from, and the forms that promote, keep and archive it.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Summary, Tone, Weight};
use countersign_platform::{Act, LessonState, LessonView, REVIEW_AFTER_DAYS, Result, Wording};
use maud::{Markup, html};

use crate::{
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const PERIODS: [(&str, &str); 4] =
    [("30", "30 days"), ("90", "90 days"), ("180", "180 days"), ("365", "A year")];

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, &Posted::default(), &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, id) = (&user.platform, &user.actor, user.id("lesson")?);
    let wording = Wording {
        text: fields.get("text").to_owned(),
        review_in_days: fields.get("review_in_days").parse().ok(),
        despite_screening: !fields.get("despite_screening").is_empty(),
    };
    let outcome = match fields.get("do") {
        "promote" => platform.promote_lesson(actor, id, &wording).await,
        "keep" => platform.keep_lesson(actor, id, &wording).await,
        _ => platform.archive_lesson(actor, id, fields.get("reason")).await,
    };
    let Err(error) = outcome else { return Ok(redirect(user.visit.path())) };
    let status = respond::status_of(&error);
    let labels = [("text", "The lesson"), ("reason", "The reason"), ("review_in_days", "The number of days")];
    render(user, status, &fields, &respond::labelled_problems(error, &labels)?).await
}

async fn render(
    user: &User,
    status: StatusCode,
    typed: &Posted,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let lesson = user.platform.lesson(&user.actor, user.id("lesson")?).await?;
    let (title, tone, state) = match lesson.state {
        LessonState::Candidate => ("Candidate lesson", Tone::Attention, "In no prompt"),
        LessonState::Promoted => ("Promoted lesson", Tone::Good, "Promoted"),
        LessonState::Archived => ("Archived lesson", Tone::Neutral, "In no prompt"),
    };
    let doubt = match lesson.state {
        LessonState::Promoted => {
            user.platform.pruning(&user.actor, Some(&lesson.character)).await?.lessons.remove(&lesson.id)
        }
        _ => None,
    };
    let facts = vec![kit::tag(tone, state), kit::text(&lesson.character_name), kit::code(&lesson.skill)];
    let list = respond::address(
        "/lessons",
        (lesson.state != LessonState::Candidate).then_some(("view", lesson.state.as_str())),
    );
    let is_open = lesson.can_teach && lesson.state != LessonState::Archived;
    let suspicions = Vec::from_iter(lesson.candidate.suspicions.iter().cloned()).join("; it ");
    let main = html! {
        @if lesson.state == LessonState::Candidate && !suspicions.is_empty() {
            (kit::banner(Tone::Bad, "This looks like an injection", html! {
                p { "It " (suspicions) ". Whoever wrote the case may be trying to instruct the AI." }
            }))
        }
        @if let Some(doubt) = doubt { p { (super::suggestion(doubt, false)) } }
        @if is_open {
            (wording(user, &lesson, typed, problems))
            (archiving(user, &lesson, typed, problems))
        } @else {
            (kit::card("The lesson", None, html! { blockquote { (kit::prose(&lesson.text)) } }))
        }
    };
    let content = html! {
        (IdentityBar { parent: Some((super::TITLE, &list)), title, facts, actions: None })
        (kit::error_summary(problems))
        (kit::columns(main, history(user, &lesson)))
    };
    Ok(respond::page(status, user.frame(title, content)))
}

fn wording(user: &User, lesson: &LessonView, typed: &Posted, problems: &[Problem]) -> Markup {
    let (what, heading, button) = match lesson.state {
        LessonState::Candidate => ("promote", "Promote it", "Promote to the prompt"),
        _ => ("keep", "Review it", "Keep in the prompt"),
    };
    let usual = REVIEW_AFTER_DAYS.to_string();
    let (text, days) = match typed.get("do") {
        "promote" | "keep" => (typed.get("text"), typed.get("review_in_days")),
        _ => (lesson.text.as_str(), usual.as_str()),
    };
    let hint = "The model reads this in every case of this skill, whoever the case belongs to. \
        Make it general, and leave out who it was about.";
    let was_screened = problems.iter().any(|problem| problem.message.contains("screening"));
    let form = user.form(html! {
        (kit::hidden("do", what))
        (Field::new("text", "What the model should know", problems).hint(hint).textarea(4, text))
        @if was_screened { (kit::checkbox("despite_screening", false, html! { "Use these words despite the screening" })) }
        (Field::new("review_in_days", "Review it again in", problems).menu(&PERIODS, days))
        @if lesson.needs_pass {
            p { "This skill has a pass mark. After any change to its lessons, its steps go to people until an admin has run its examples again." }
        }
        div { (kit::button(Weight::Primary, button)) }
    });
    kit::card(heading, None, form)
}

fn archiving(user: &User, lesson: &LessonView, typed: &Posted, problems: &[Problem]) -> Markup {
    let (label, button) = match lesson.state {
        LessonState::Candidate => ("Dismiss this candidate", "Dismiss it"),
        _ => ("Prune this lesson", "Prune it"),
    };
    let form = user.form(html! {
        (kit::hidden("do", "archive"))
        (Field::new("reason", "Reason", problems).hint("The archive keeps it. This cannot be undone.").textarea(2, typed.get("reason")))
        div { (kit::button(Weight::Danger, button)) }
    });
    kit::disclosure("archive", label, typed.get("do") == "archive", form)
}

fn history(user: &User, lesson: &LessonView) -> Markup {
    let act = |act: &Act| html! { (kit::text(&act.by)) ", " (kit::time(act.at)) };
    let source = html! {
        @match lesson.action {
            Some(action) => a href={ "/approvals/" (action) } { (super::cause(lesson)) },
            None => (super::cause(lesson)),
        }
        ", " (kit::time(lesson.proposed.at))
    };
    let personal = Vec::from_iter(lesson.candidate.personal.iter().cloned()).join(", ");
    let rows = Summary::default()
        .row("Case", html! { a href={ "/cases/" (lesson.id.case) } { (kit::text(&lesson.case_title)) } })
        .row("Correction", source)
        .row_if(
            "As proposed",
            (lesson.candidate.masked != lesson.text).then(|| kit::prose(&lesson.candidate.masked)),
        )
        .row_if("Personal data taken out", (!personal.is_empty()).then(|| kit::humanize(&personal)))
        .row_if("Last vouched for by", lesson.promoted.as_ref().map(act))
        .row_if("Review", lesson.review_at.map(|_| super::review(user, lesson)))
        .row_if("Archived by", lesson.archived.as_ref().map(|(archived, _)| act(archived)))
        .row_if("Reason for archiving", lesson.archived.as_ref().map(|(_, reason)| kit::prose(reason)));
    kit::card("Where it comes from", None, html! { (rows) })
}
