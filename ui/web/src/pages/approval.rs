//! The decision page: the real effect, beside its evidence.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Summary, Tone, Weight};
use countersign_platform::{
    ActionState, ApprovalView, Decision, Error, ItemId, Origin, PageRequest, Result, Verdict,
};
use maud::{Markup, html};

use super::{case, inbox::MINE};
use crate::{
    parts::{action, evidence, trace, words},
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

/// A decision that was not recorded.
#[derive(Default)]
struct Refused<'a> {
    reason: &'a str,
    problems: Vec<Problem>,
    stale: Option<String>,
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, Refused::default()).await
}

pub async fn decide(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (id, reason) = (user.id("approval")?, fields.get("reason"));
    let refuse = async |message: String| {
        let refused = Refused { reason, problems: vec![Problem::at("reason", message)], stale: None };
        render(user, StatusCode::UNPROCESSABLE_ENTITY, refused).await
    };
    let verdict = match fields.get("decision") {
        "approve" => Verdict::Approve,
        "reject" if reason.trim().is_empty() => {
            return refuse("Give a reason for rejecting this".to_owned()).await;
        }
        "reject" => Verdict::Reject,
        _ => return Err(Error::invalid("decision", "must be approve or reject")),
    };
    let decision = Decision {
        verdict,
        digest: fields.get("digest").to_owned(),
        comment: Some(reason.to_owned()),
        manner: Default::default(),
    };
    match user.platform.decide(&user.actor, id, &decision).await {
        Ok(_) => Ok(redirect(&format!("{}?decided={id}", next_item(user).await))),
        Err(Error::Stale(why)) => {
            render(user, StatusCode::CONFLICT, Refused { reason, stale: Some(why), ..Refused::default() })
                .await
        }
        Err(Error::Invalid(errors)) => {
            refuse(errors.0.iter().map(|error| format!("The reason {}", error.message)).collect()).await
        }
        Err(error) => Err(error),
    }
}

/// The decision is already recorded, so a failure here must not look like its own.
async fn next_item(user: &User) -> String {
    let waiting =
        user.platform.approvals(&user.actor, &MINE, &PageRequest { limit: Some(10), cursor: None }).await;
    waiting
        .ok()
        .and_then(|waiting| Some(format!("/approvals/{}", waiting.items.first()?.id)))
        .unwrap_or("/inbox".to_owned())
}

/// Confirms the decision that led here, from what is stored and not from the address.
pub async fn receipt(user: &User) -> Option<Markup> {
    let id: ItemId = user.visit.query("decided")?.parse().ok()?;
    let decided = user.platform.case(&user.actor, id.case).await.ok()?;
    let action = decided.actions.iter().find(|action| action.id == id)?;
    let (tone, verdict) = match action.votes.last()?.verdict {
        Verdict::Approve => (Tone::Good, "Approved"),
        Verdict::Reject => (Tone::Neutral, "Rejected"),
        Verdict::RequestChanges => (Tone::Neutral, "Changes requested"),
    };
    Some(kit::banner(tone, &format!("{verdict}: {}", action.title), html! { p { (case::link(&decided)) } }))
}

async fn render(user: &User, status: StatusCode, refused: Refused<'_>) -> Result<HttpResponse> {
    let view = user.platform.approval(&user.actor, user.id("approval")?).await?;
    let ApprovalView { action, case, model_work, .. } = &view;
    let facts = vec![
        words::tag(words::action(action.state)),
        words::tag(words::risk(action.risk)),
        case::link(case),
        kit::text(&case.character_name),
        html! { "Proposed " (kit::time(action.proposed_at)) },
    ];
    let receipt = receipt(user).await;
    // The item just decided often has the same title as this one.
    let heading = format!("{}{}", if receipt.is_some() { "Next: " } else { "" }, action.title);
    let grounds = html! {
        @for work in model_work {
            @if let Some(answer) = evidence::answer(case, work) {
                (kit::card(&work.title, Some(evidence::author(work)), html! { (answer) (trace::traces(work)) }))
            }
        }
        (evidence::request(case, model_work))
    };
    let content = html! {
        (receipt.unwrap_or_default())
        (IdentityBar { parent: Some(("Inbox", "/inbox")), title: &heading, facts, actions: None })
        (kit::error_summary(&refused.problems))
        @if let Some(why) = &refused.stale { (kit::banner(Tone::Attention, why, html! { p { "What you just sent changed nothing." } })) }
        @if let Some(note) = &action.note { (kit::banner(Tone::Attention, "Take note", html! { p { (kit::message(note)) } })) }
        @if action.state != ActionState::Pending { (outcome(&view)) }
        (kit::columns(effect(&view), grounds))
        @if action.state == ActionState::Pending { (decision(user, &view, &refused)) }
    };
    Ok(respond::page(status, user.frame(&action.title, content)))
}

fn effect(view: &ApprovalView) -> Markup {
    let operation = view.operation.as_ref();
    let schema = operation.map(|operation| operation.input.json());
    let origins = view.origins.iter().fold(Summary::default(), |summary, (field, origins)| {
        let sources: Vec<_> = origins.iter().filter_map(|origin| source(view, origin)).collect();
        let row = html! {
            @if sources.is_empty() { "The character's own text and settings" } @else { "Uses " (sources.join(", ")) }
        };
        summary.row(&kit::field_title(field, schema), row)
    });
    let content = html! {
        (action::effect(&view.action, schema))
        (action::route(&view.action).row_if("Effect", operation.and_then(|operation| operation.changes.as_deref())))
        @if !view.origins.is_empty() { (kit::disclosure("origins", "Where each value comes from", false, html! { (origins) })) }
    };
    kit::card(
        if view.action.state == ActionState::Pending { "What will happen" } else { "What was proposed" },
        None,
        content,
    )
}

fn source(view: &ApprovalView, origin: &Origin) -> Option<String> {
    let title = |key: &str| {
        let step = view.case.steps.iter().find(|step| step.key.as_str() == key);
        step.map_or(key, |step| &step.title).to_owned()
    };
    let by_hand =
        |key: &str| view.model_work.iter().any(|work| work.step.as_str() == key && work.by_hand.is_some());
    Some(match origin {
        Origin::Fixed => return None,
        Origin::Input => "the request".to_owned(),
        Origin::Model(step) if !by_hand(step) => format!("the model's answer in “{}”", title(step)),
        Origin::Model(step) | Origin::Task(step) => format!("a person's answer in “{}”", title(step)),
        Origin::Tool(step) | Origin::Action(step) => format!("the result of “{}”", title(step)),
    })
}

/// The fields that decide where the effect lands and that no setting or template fixed.
fn steering(view: &ApprovalView) -> Markup {
    let Some(operation) = &view.operation else { return html! {} };
    html! {
        @for field in &operation.steering {
            @let sources: Vec<_> = view.origins.get(field).into_iter().flatten().filter_map(|origin| source(view, origin)).collect();
            @if let Some(value) = view.action.payload.get(field).filter(|_| !sources.is_empty()) {
                p {
                    (kit::tag(Tone::Attention, "Check this")) " " (kit::field_title(field, Some(operation.input.json()))) ": "
                    strong { @match value.as_str() { Some(words) => (kit::text(words)), None => "this value" } } " comes from " (sources.join(", ")) "."
                }
            }
        }
    }
}

fn outcome(ApprovalView { action, .. }: &ApprovalView) -> Markup {
    let (tone, state) = words::action(action.state);
    kit::banner(tone, state, action::votes(action))
}

fn decision(user: &User, view: &ApprovalView, refused: &Refused<'_>) -> Markup {
    let action = &view.action;
    let needs = html! { p { (kit::message(&view.needs)) } };
    if let Some(why) = &view.cannot_decide {
        return kit::banner(Tone::Neutral, why, needs);
    }
    let bound = |decision| html! { (kit::hidden("decision", decision)) (kit::hidden("digest", &action.digest.to_string())) };
    let reject = user.form(html! {
        (bound("reject"))
        (Field::new("reason", "Reason for rejecting", &refused.problems).textarea(3, refused.reason))
        div { (kit::button(Weight::Danger, "Reject, and do not carry it out")) }
    });
    let controls = html! {
        @match &view.cannot_approve {
            Some(why) => p { (why) @if view.needs_sign_in { " " a href="/sign-out" { "Sign out" } } },
            None => (user.form(html! { (bound("approve")) (kit::button(Weight::Primary, "Approve and carry it out")) })),
        }
        (kit::disclosure("reject", "Reject instead", !refused.problems.is_empty() || !refused.reason.is_empty(), reject))
    };
    kit::action_bar("Your decision", html! { (steering(view)) (needs) }, controls)
}
