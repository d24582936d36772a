//! Lessons: the candidates, those in prompts and the archive; and the cases that are examples.

pub mod example;
pub mod one;

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Table, Tone};
use countersign_platform::{
    Cause, Doubt, LessonFilter, LessonState, LessonView, ModelWork, Page, Pruning, Result,
};
use maud::{Markup, html};

use crate::{respond, visit::User};

const TITLE: &str = "Lessons";
const EXAMPLES: &str = "examples";
const VIEWS: [(&str, &str); 4] =
    [("Candidates", ""), ("In prompts", "promoted"), ("Archive", "archived"), ("Examples", EXAMPLES)];

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (view, character) = (user.visit.query("view").unwrap_or_default(), user.visit.query("character"));
    let character = character.filter(|slug| !slug.is_empty());
    let state = LessonState::ALL.into_iter().find(|state| state.as_str() == view).unwrap_or_default();
    let chosen = VIEWS.iter().map(|(_, name)| *name).find(|name| *name == view).unwrap_or_default();
    let at = |view, slug| respond::address("/lessons", [("view", view), ("character", slug)]);
    let slug = character.as_deref().unwrap_or_default();
    let characters = user.platform.characters(&user.actor);
    let choices = characters.iter().map(|one| (one.name.as_str(), one.slug.as_str()));
    let choices = [("All characters", "")].into_iter().chain(choices);
    let choices: Vec<_> =
        choices.map(|(name, other)| (name.to_owned(), at(chosen, other), other == slug)).collect();

    let list = match chosen {
        EXAMPLES => example::list(user, character.as_deref()).await?,
        _ => list(user, &LessonFilter { state, character: character.clone() }).await?,
    };
    let content = html! {
        (IdentityBar { title: TITLE, ..IdentityBar::default() })
        (kit::subnavigation("Lessons and examples", VIEWS.map(|(label, name)| (label, at(name, slug), name == chosen))))
        @if characters.len() > 1 { div { (kit::view_switch("Character", choices)) } }
        (list)
    };
    Ok(user.page(TITLE, content))
}

async fn list(user: &User, filter: &LessonFilter) -> Result<Markup> {
    let Page { items, next } = user.platform.lessons(&user.actor, filter, &user.paging("after")).await?;
    let pruning = match filter.state {
        LessonState::Promoted => user.platform.pruning(&user.actor, filter.character.as_deref()).await?,
        _ => Pruning::default(),
    };
    let (caption, about, last, none) = match filter.state {
        LessonState::Candidate => (
            "Candidates",
            "An edit, a rejection or a correction leaves a candidate. No model sees it unless an approver promotes it.",
            "From",
            "No candidates wait",
        ),
        LessonState::Promoted => (
            "Lessons in prompts",
            "The model reads a skill's promoted lessons each time it does that skill.",
            "Review",
            "No lessons have been promoted",
        ),
        LessonState::Archived => (
            "Archived lessons",
            "Dismissed candidates and pruned lessons reach no prompt.",
            "Archived by",
            "The archive is empty",
        ),
    };
    let row = |lesson: &LessonView| {
        let words = html! {
            a href={ "/lessons/" (lesson.id) } { (kit::text(&lesson.text)) }
            @if let Some(doubt) = pruning.lessons.get(&lesson.id) { div { (suggestion(*doubt, false)) } }
            @if lesson.state == LessonState::Candidate { (marks(lesson)) }
            @if let Some((_, reason)) = &lesson.archived { div.muted { "Reason: " (kit::text(reason)) } }
        };
        let last = match (&lesson.archived, lesson.review_at) {
            (Some((act, _)), _) => html! { (kit::text(&act.by)) div.muted { (kit::time(act.at)) } },
            (None, Some(_)) => review(user, lesson),
            (None, None) => html! { (cause(lesson)) div.muted { (kit::time(lesson.proposed.at)) } },
        };
        [words, skill(&lesson.skill, &lesson.character_name), last]
    };
    let rules = pruning.rules.iter().map(|rule| {
        let words = html! { (kit::text(&rule.text)) div { (suggestion(rule.doubt, true)) } };
        [words, skill(&rule.skill, &rule.character_name), kit::code(&rule.id)]
    });
    Ok(html! {
        @if items.is_empty() { (kit::empty_state(none, about, None)) }
        @else {
            p.narrow { (about) }
            (Table { caption, headings: ["Lesson", "Skill", last], rows: items.iter().map(row).collect() })
        }
        (user.pager("after", next.as_deref()))
        @if !pruning.rules.is_empty() {
            (kit::section("Rules of the guides to look at", html! {
                p.narrow { "Rules are part of a character's package, so its author changes or removes them." }
                (Table { caption: "Rules to look at", headings: ["Rule", "Skill", "Id"], rows: rules.collect() })
            }))
        }
    })
}

/// The lessons that were in the prompt of a step's answer.
pub fn shaping(work: &ModelWork) -> Markup {
    let list = html! {
        ul.values {
            @for lesson in &work.lessons {
                li {
                    @match &lesson.text {
                        Some(text) => a href={ "/lessons/" (lesson.id) } { (kit::text(text)) },
                        None => span.muted { "A lesson from a case that was erased, or that you may not read" },
                    }
                }
            }
        }
    };
    let label = format!("Shaped by {}", kit::count(work.lessons.len(), "lesson"));
    html! {
        @if !work.lessons.is_empty() { (kit::disclosure(&format!("lessons-{}", work.step), &label, work.lessons.len() <= 3, list)) }
    }
}

fn skill(name: &str, character: &str) -> Markup {
    html! { (kit::text(name)) div.muted { (kit::text(character)) } }
}

fn cause(lesson: &LessonView) -> Markup {
    let what = match lesson.cause {
        Cause::Edit => "An edit by ",
        Cause::Rejection => "A rejection by ",
        Cause::RequestForChanges => "A request for changes by ",
        Cause::AnswerByHand => "An answer typed by ",
    };
    html! { (what) (kit::text(&lesson.proposed.by)) }
}

fn marks(lesson: &LessonView) -> Markup {
    let tags = html! {
        @if !lesson.candidate.suspicions.is_empty() { (kit::tag(Tone::Bad, "Looks like an injection")) }
        @if !lesson.candidate.personal.is_empty() { (kit::tag(Tone::Neutral, "Personal data taken out")) }
        @if lesson.repeats > 0 { (kit::tag(Tone::Progress, &format!("Made {} times", lesson.repeats + 1))) }
    };
    html! { @if !tags.0.is_empty() { div.actions { (tags) } } }
}

fn review(user: &User, lesson: &LessonView) -> Markup {
    html! {
        @if let Some(at) = lesson.review_at {
            @if at <= user.platform.now() { (kit::tag(Tone::Attention, "Due for review")) " since " } @else { "Due " }
            (kit::time(at))
        }
    }
}

fn suggestion(doubt: Doubt, is_rule: bool) -> Markup {
    let (label, why) = match doubt {
        Doubt::SkillIsGone => ("Unused", "The character no longer has this skill.".to_owned()),
        Doubt::DoesNotFit => {
            ("Unused", "It does not fit the prompt's budget, so the model never reads it.".to_owned())
        }
        Doubt::Idle(days) => ("Unused", format!("Its skill has not run in {days} days.")),
        Doubt::Overridden { times, of } if is_rule => {
            ("Often overridden", format!("Approvers went on despite it in {times} of {of} decided cases."))
        }
        Doubt::Overridden { times, of } => (
            "Often overridden",
            format!("With it in the prompt, people corrected {times} of {of} decided cases."),
        ),
    };
    html! { (kit::tag(Tone::Attention, label)) " " span.muted { (why) " Consider pruning it." } }
}
