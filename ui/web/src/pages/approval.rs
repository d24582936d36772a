//! The decision page: the real effect, beside its evidence.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Summary, Tone, Weight};
use countersign_platform::{
    ActionState, ApprovalView, Decision, Error, FileRef, ItemId, Manner, Result, SpotCheckView, Verdict,
};
use maud::{Markup, html};

use super::{case, conversation, inbox, spot_checks};
use crate::{
    parts::{
        action, claim, evidence,
        provenance::{self, ModelWords},
        trace, translation, words,
    },
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const MOST_APPROVERS_NAMED: usize = 8;
/// An action after a long loop can rest on thousands.
const MOST_MODEL_STEPS_SHOWN: usize = 20;

/// A form that was not accepted.
#[derive(Default)]
struct Refused {
    fields: Posted,
    problems: Vec<Problem>,
    stale: Option<String>,
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, Refused::default()).await
}

pub async fn skip(user: &User) -> Result<HttpResponse> {
    let next = user.platform.next_approval(&user.actor, &inbox::mine(user), user.id("approval")?).await?;
    Ok(redirect(&address(user, next, &[])))
}

pub async fn decide(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let id = user.id("approval")?;
    let outcome = match claim::submitted(user, id, &fields).await {
        Some(outcome) => outcome.map(|()| address(user, Some(id), &[])),
        None if fields.get("do") == "translate" => {
            user.platform.translate(&user.actor, id).await.map(|()| address(user, Some(id), &[]))
        }
        None => record(user, id, &fields).await,
    };
    let error = match outcome {
        Ok(next) => return Ok(redirect(&next)),
        Err(error) => error,
    };
    let status = respond::status_of(&error);
    let (problems, stale) = match error {
        Error::Invalid(errors)
            if errors.0.iter().all(|error| ["comment", "objection"].contains(&error.field.as_str())) =>
        {
            let (name, noun) = comment_field(fields.get("decision"));
            (
                errors.0.iter().map(|error| Problem::at(name, format!("{noun} {}", error.message))).collect(),
                None,
            )
        }
        Error::Stale(_) | Error::SignInAgain | Error::Forbidden(_) => (Vec::new(), Some(error.to_string())),
        error => return Err(error),
    };
    render(user, status, Refused { fields, problems, stale }).await
}

/// The control that holds a decision's comment, and what an error calls it.
fn comment_field(decision: &str) -> (&'static str, &'static str) {
    match decision {
        "reject" => ("reason", "The reason"),
        "object" => ("objection", "Your objection"),
        "request_changes" => ("changes", "Your request"),
        _ => ("comment", "Your comment"),
    }
}

/// Returns where to go next.
async fn record(user: &User, id: ItemId, fields: &Posted) -> Result<String> {
    let comment = fields.get(comment_field(fields.get("decision")).0);
    let verdict = match fields.get("decision") {
        "accept" => return spot_checks::record(user, id, None).await,
        "object" => return spot_checks::record(user, id, Some(comment)).await,
        "approve" => Verdict::Approve,
        "reject" if comment.trim().is_empty() => {
            return Err(Error::invalid("comment", "for rejecting is required"));
        }
        "reject" => Verdict::Reject,
        "request_changes" => Verdict::RequestChanges,
        _ => return Err(Error::invalid("decision", "must be approve, reject or request_changes")),
    };
    let (digest, comment) = (fields.get("digest").to_owned(), Some(comment.to_owned()));
    user.platform
        .decide(&user.actor, id, &Decision { verdict, digest, comment, manner: Manner::Alone })
        .await?;
    // The decision is recorded, so a failure here must not look like its own.
    let decided = [("decided", &*id.to_string())];
    if verdict == Verdict::Reject && is_left_unanswered(user, id).await {
        return Ok(respond::address(&conversation::address(id.case), decided));
    }
    let next = user.platform.next_approval(&user.actor, &inbox::mine(user), id).await.unwrap_or_default();
    Ok(address(user, next, &decided))
}

/// Whether the action was a reply to the sender, which this person could write in its place.
async fn is_left_unanswered(user: &User, id: ItemId) -> bool {
    user.platform.case(&user.actor, id.case).await.is_ok_and(|case| {
        case.can_work && case.actions.iter().any(|action| action.id == id && action.to_sender.is_some())
    })
}

/// Of an approval, or else of the inbox.
pub fn address(user: &User, id: Option<ItemId>, query: &[(&str, &str)]) -> String {
    inbox::within_filter(user, &id.map_or("/inbox".to_owned(), |id| format!("/approvals/{id}")), query)
}

/// Confirms the decision that led here, from what is stored and not from the address.
pub async fn receipt(user: &User) -> Option<Markup> {
    let id: ItemId = user.visit.query("decided")?.parse().ok()?;
    let decided = user.platform.case(&user.actor, id.case).await.ok()?;
    let action = decided.actions.iter().find(|action| action.id == id)?;
    let (tone, verdict) = match action.votes.last()?.verdict {
        Verdict::Approve if action.state == ActionState::Pending => {
            (Tone::Progress, "Approved, and waiting for a second person")
        }
        Verdict::Approve => (Tone::Good, "Approved"),
        Verdict::Reject => (Tone::Neutral, "Rejected"),
        Verdict::RequestChanges => (Tone::Neutral, "Changes requested"),
    };
    Some(kit::receipt(tone, &format!("{verdict}: {}", action.title), case::link(&decided)))
}

/// Tells someone who acted on the revision with digest `seen` how the present one differs.
pub async fn changes_since(user: &User, view: &ApprovalView, seen: &str) -> Result<Markup> {
    let action = &view.action;
    let Some((payload, route)) = user.platform.proposal_seen(&user.actor, action.id, seen).await? else {
        return Ok(html! {});
    };
    Ok(html! {
        @if payload != action.payload {
            (kit::card("What changed since you saw it", editors(user, view).await?, kit::diff(&payload, &action.payload, action::schema(view), ["You saw", "Now"])))
        }
        @if route != action.route {
            @let routes = Summary::default().row("Was", action::carrier(&route)).row("Now", action::carrier(&action.route));
            (kit::card("Who carries it out has changed", None, html! { (routes) }))
        }
    })
}

async fn editors(user: &User, view: &ApprovalView) -> Result<Option<Markup>> {
    let id = view.action.id;
    let mut edits = user.platform.case_history(&user.actor, id.case).await?;
    edits.retain(|entry| {
        entry.kind == "action.edited" && entry.facts.get("action").is_some_and(|serial| serial == id.serial)
    });
    edits.dedup_by(|next, earlier| next.by == earlier.by);
    let names: Vec<_> = edits.iter().map(|edit| edit.by.as_str()).collect();
    Ok((!names.is_empty()).then(|| html! { span.muted { "Edited by " (kit::text(&names.join(", then "))) } }))
}

async fn render(user: &User, status: StatusCode, refused: Refused) -> Result<HttpResponse> {
    let view = user.platform.approval(&user.actor, user.id("approval")?).await?;
    let ApprovalView { action, case, .. } = &view;
    let (pending, assignee) = (action.state == ActionState::Pending, action.assignee.as_deref());
    let is_to_check = matches!(view.spot_check, Some(SpotCheckView::Open { may_check: true }));
    let facts = [
        Some(words::tag(words::action(action.state))),
        Some(words::tag(words::risk(action.risk))),
        Some(case::link(case)),
        Some(kit::text(&case.character_name)),
        pending.then(|| words::deadline(view.due_at, user.platform.now())),
        pending.then(|| claim::owner(assignee, view.claimed)),
    ];
    let skip = inbox::within_filter(user, &format!("/approvals/{}/next", action.id), &[]);
    let actions = html! {
        @if let Some(claim) = claim::button(user, assignee, view.claimed, &view.takers).filter(|_| pending) { (claim) }
        @if !is_to_check && (!view.takers.is_empty() || view.cannot_decide.is_none()) {
            (kit::shortcut('j', "Go to the next approval", kit::link_button(Weight::Plain, if pending { "Skip" } else { "Next" }, &skip)))
        }
    };
    let receipt = receipt(user).await.or(spot_checks::receipt(user).await);
    let inbox = address(user, None, &[]);
    let parent = if is_to_check { (spot_checks::TITLE, spot_checks::PATH) } else { ("Inbox", &*inbox) };
    // The item just decided often has the same title as this one.
    let heading = format!("{}{}", if receipt.is_some() { "Next: " } else { "" }, action.title);
    let changes = match refused.stale {
        Some(_) => changes_since(user, &view, refused.fields.get("digest")).await?,
        None => html! {},
    };
    let passages = user.platform.passages(&user.actor, action.id).await?;
    let proposal = html! {
        @if let Some(first) = action.unedited.as_ref().filter(|first| **first != action.payload && changes.0.is_empty()) {
            (kit::card("Changed by a person", editors(user, &view).await?, kit::diff(first, &action.payload, action::schema(&view), ["First proposed", "Now"])))
        }
        (translation::card(user, &case.character, pending && case.can_work, &passages))
        (effect(&view))
    };
    let check = view.spot_check.as_ref().map_or(html! {}, |check| {
        spot_checks::part(user, check, refused.fields.get("objection"), &refused.problems)
    });
    let content = html! {
        (receipt.unwrap_or_default())
        (IdentityBar { parent: Some(parent), title: &heading, facts: facts.into_iter().flatten().collect(), actions: Some(actions) })
        (kit::error_summary(&refused.problems))
        @if let Some(why) = &refused.stale {
            @let typed = refused.fields.get(comment_field(refused.fields.get("decision")).0);
            (kit::banner(Tone::Attention, why, html! {
                p { "What you just sent changed nothing." }
                @if view.cannot_decide.is_some() && !typed.is_empty() { blockquote { (kit::prose(typed)) } }
            }))
            (changes)
        }
        @if !action.warnings.is_empty() {
            @let title = if pending { "Approving this needs a reason" } else { "This came with a warning" };
            (kit::banner(Tone::Bad, title, html! { @for warning in &action.warnings { p { (kit::message(warning)) } } }))
        }
        @if let Some(note) = &action.note { (kit::banner(Tone::Attention, "Take note", html! { p { (kit::message(note)) } })) }
        @if let Some(channel) = case.conversation.as_ref().filter(|_| pending && action.to_sender.is_some()) { (conversation::window(user, channel)) }
        @if !pending { @let (tone, state) = words::action(action.state); (kit::banner(tone, state, action::votes(action))) }
        @if !is_to_check { (check) }
        (kit::columns(proposal, html! { (grounds(&view)) @if pending { (approvers(user, &view)) } }))
        @if pending { (decision(user, &view, &refused)) }
        @if is_to_check { (check) }
    };
    let mut page = user.frame(&action.title, content);
    page.live = translation::is_under_way(&passages);
    Ok(respond::page(status, page))
}

pub fn grounds(ApprovalView { action, case, model_work, .. }: &ApprovalView) -> Markup {
    html! {
        (trace::hidden_text(model_work))
        @for work in model_work.iter().take(MOST_MODEL_STEPS_SHOWN) {
            @if let Some(answer) = evidence::answer(case, work) {
                (kit::card(&work.title, Some(evidence::author(work)), html! { (answer) (super::lessons::shaping(work)) (trace::traces(work)) }))
            }
        }
        @if model_work.len() > MOST_MODEL_STEPS_SHOWN {
            p { "It also rests on " (kit::count(model_work.len() - MOST_MODEL_STEPS_SHOWN, "other model step")) ", in " (case::link(case)) "." }
        }
        @if let Some(channel) = &case.conversation {
            (kit::card("Conversation", Some(conversation::sender(channel)), conversation::thread(case, Some(action.id), |_| None)))
        }
        (evidence::request(case, model_work))
    }
}

fn effect(view: &ApprovalView) -> Markup {
    let (action, model) = (&view.action, ModelWords::of(view));
    let changes = view.operation.as_ref().and_then(|operation| operation.changes.as_deref());
    let content = html! {
        div.model-words { (action::effect(&action.payload, view.record_schema.as_ref().or(action::schema(view)), &|text| model.within(text))) }
        @let files = FileRef::find_all(&action.payload);
        @if !files.is_empty() { h3 { "Download the files that your decision covers" } (evidence::downloads(&view.case, &files)) }
        div.ruled { (action::route(&action.route).row_if("Effect", changes)) }
        h3 { "What went into each value" }
        (provenance::fields(view))
    };
    let legend = model
        .are_shown()
        .then(|| html! { span.muted.model-words { mark { "Marked words" } " are the model's" } });
    kit::card(
        if action.state == ActionState::Pending { "What will happen" } else { "What was proposed" },
        legend,
        content,
    )
}

fn approvers(user: &User, view: &ApprovalView) -> Markup {
    let action = &view.action;
    let names: Vec<_> = view.approvers.iter().take(MOST_APPROVERS_NAMED).map(String::as_str).collect();
    let who = html! {
        @if names.is_empty() { "Nobody at present. An admin must add an approver." } @else { (kit::text(&names.join(", "))) }
        @if view.approvers.len() > names.len() { " and others" }
    };
    let facts = Summary::default()
        .row_if("So far", (!action.votes.is_empty()).then(|| action::votes(action)))
        .row("Still needed", kit::count(view.approvals_left, "approval"))
        .row("Who can approve", who)
        .row("Proposed", kit::time(action.proposed_at))
        .row_if("Expires", action.expires_at.map(kit::time));
    kit::card("Who must approve", None, html! { (facts) (claim::reassign(user, &view.takers)) })
}

fn decision(user: &User, view: &ApprovalView, Refused { fields, problems, .. }: &Refused) -> Markup {
    let action = &view.action;
    let needs = html! {
        p { (kit::message(&view.needs)) @for reason in &action.why { " " strong { (kit::message(reason)) } } }
    };
    if let Some(why) = &view.cannot_decide {
        return kit::banner(Tone::Neutral, why, needs);
    }
    let form = |decision, controls: Markup| {
        user.form_here(html! { (kit::hidden("decision", decision)) (kit::hidden("digest", &action.digest.to_string())) (controls) })
    };
    let with_comment = |decision, key, label: &str, question, button: Markup| {
        let name = comment_field(decision).0;
        let controls =
            html! { (Field::new(name, question, problems).textarea(3, fields.get(name))) div { (button) } };
        kit::shortcut(
            key,
            label,
            kit::disclosure(decision, label, fields.get("decision") == decision, form(decision, controls)),
        )
    };
    let approve =
        if view.approvals_left > 1 { "Approve, as the first of two" } else { "Approve and carry it out" };
    let controls = html! {
        @if view.needs_sign_in {
            @let again = format!("/sign-in?next=/approvals/{}", action.id);
            (kit::shortcut('a', "Sign in again", kit::link_button(Weight::Primary, "Sign in again to approve", &again)))
        } @else if view.cannot_approve.is_none() && !action.warnings.is_empty() {
            (with_comment("approve", 'a', "Approve despite the warning", "Why this can go on", kit::button(Weight::Primary, approve)))
        } @else if view.cannot_approve.is_none() {
            (kit::shortcut('a', "Go to the Approve button; Enter presses it", form("approve", kit::button(Weight::Primary, approve))))
        }
        (kit::shortcut('e', "Edit", kit::link_button(Weight::Plain, "Edit", &inbox::within_filter(user, &format!("/approvals/{}/edit", action.id), &[]))))
        @if view.reworks_left > 0 {
            (with_comment("request_changes", 'c', "Request changes", "What should change", kit::button(Weight::Plain, "Send it back to be redone")))
        }
        (with_comment("reject", 'r', "Reject instead", "Reason for rejecting", kit::button(Weight::Danger, "Reject, and do not carry it out")))
    };
    let about = html! {
        (provenance::steering(view))
        (needs)
        @if let Some(why) = &view.cannot_approve { p { strong { (why) } } }
    };
    kit::action_bar("Your decision", about, controls)
}
