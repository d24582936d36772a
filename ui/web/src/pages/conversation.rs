//! What was said to and by a case's sender: part of the case's page, and a page of its own for writing a reply.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{
    ActionState, ActionView, CaseView, ConversationView, DeliveryState, Error, ItemId, MessageView, Result,
};
use countersign_types::Id;
use maud::{Markup, html};

use super::{approval, case::is_closed};
use crate::{
    parts::words,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Write to the sender";

pub fn address(case: Id) -> String {
    format!("/cases/{case}/reply")
}

/// For the page of a case that came in on a channel.
pub fn card(user: &User, case: &CaseView, conversation: &ConversationView) -> Markup {
    let content = content(user, case, conversation, &Posted::default(), &[]);
    html! { div #conversation { (kit::card("Conversation", Some(sender(conversation)), content)) } }
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    alone(user, StatusCode::OK, &Posted::default(), &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, case) = (&user.platform, &user.actor, user.id("case")?);
    let (field, subject, outcome) = match fields.get("do") {
        "split" => {
            let message = fields.get("message").parse().map_err(|_| Error::NotFound("message"))?;
            ("message", "The message", platform.split(actor, case, message).await)
        }
        "merge" => ("into", "The other case", merge(user, case, fields.get("into")).await),
        _ => ("text", "The reply", platform.write_reply(actor, case, fields.get("text")).await.map(|_| case)),
    };
    let error = match outcome {
        Ok(case) => return Ok(redirect(&format!("/cases/{case}#conversation"))),
        Err(error) => error,
    };
    let (status, problems) = respond::refusal(error, field, subject)?;
    alone(user, status, &fields, &problems).await
}

async fn merge(user: &User, case: Id, typed: &str) -> Result<Id> {
    let unknown = || Error::invalid("into", "must be given by the address of its page");
    let into = typed.trim().split(['/', '?', '#']).find_map(|part| part.parse().ok()).ok_or_else(unknown)?;
    match user.platform.merge(&user.actor, case, into).await {
        Err(Error::NotFound(_)) => Err(unknown()),
        merged => merged.map(|()| into),
    }
}

async fn alone(
    user: &User,
    status: StatusCode,
    fields: &Posted,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let case = user.platform.case(&user.actor, user.id("case")?).await?;
    let conversation = case.conversation.as_ref().ok_or(Error::NotFound("conversation"))?;
    let (back, facts) = (format!("/cases/{}", case.id), vec![kit::text(&case.title), sender(conversation)]);
    let content = html! {
        (approval::receipt(user).await.unwrap_or_default())
        (IdentityBar { parent: Some(("Back to the case", &back)), title: TITLE, facts, actions: None })
        div.narrow.form { (kit::error_summary(problems)) (content(user, &case, conversation, fields, problems)) }
    };
    Ok(respond::page(status, user.frame(TITLE, content)))
}

pub fn sender(conversation: &ConversationView) -> Markup {
    html! { span.muted { (kit::text(&conversation.sender)) " on " (kit::text(&conversation.channel)) } }
}

fn content(
    user: &User,
    case: &CaseView,
    conversation: &ConversationView,
    typed: &Posted,
    problems: &[Problem],
) -> Markup {
    let form =
        |what, controls| user.form_to(&address(case.id), html! { (kit::hidden("do", what)) (controls) });
    let characters = user.platform.characters(&user.actor);
    let can_split =
        case.can_work && characters.iter().any(|known| known.slug == case.character && known.can_open);
    let reply_hint = "If you may approve it, it goes at once. Otherwise it waits for an approver.";
    let merge_hint =
        "Paste the address of its page. It takes these messages and files, and this case is cancelled.";
    html! {
        (thread(case, None, |index| can_split.then(|| form("split", html! {
            (kit::named_button(Weight::Quiet, "Make it a new case", "", ("message", &index.to_string())))
        }))))
        @if let Some(other) = conversation.merged_into {
            p { "The conversation goes on in " a href={ "/cases/" (other) } { "case " (other.short()) } "." }
        } @else if case.can_work {
            (window(user, conversation))
            (form("write", html! {
                (Field::new("text", "Your reply", problems).hint(reply_hint).textarea(4, typed.get("text")))
                div { (kit::button(Weight::Primary, "Send the reply")) }
            }))
            @if !is_closed(case) {
                (kit::disclosure("merge", "Merge into another case", typed.get("do") == "merge", form("merge", html! {
                    (Field::new("into", "The sender's other case", problems).hint(merge_hint).input("text", "off", typed.get("into")))
                    div { (kit::button(Weight::Danger, "Merge")) }
                })))
            }
        }
    }
}

/// Says how long the channel takes free text, if it sets a limit.
pub fn window(user: &User, conversation: &ConversationView) -> Markup {
    let channel = kit::text(&conversation.channel);
    html! {
        @match conversation.reply_by {
            Some(end) if end <= user.platform.now() => p {
                (kit::tag(Tone::Attention, "Window closed")) " Until the sender writes again, " (channel) " takes only the approved template."
            },
            Some(end) => p.muted { (channel) " takes a free reply until " (kit::time(end)) ". After that, a template is proposed." },
            None => {}
        }
    }
}

/// Both sides, oldest first. `split` gives the control for the sender's later messages.
pub fn thread(case: &CaseView, without: Option<ItemId>, split: impl Fn(usize) -> Option<Markup>) -> Markup {
    let heard = case.messages.iter().enumerate().map(|(index, message)| {
        (message.at, heard(message, (message.from_sender && index > 0).then(|| split(index)).flatten()))
    });
    let replies = case
        .actions
        .iter()
        .filter(|action| action.state != ActionState::Withdrawn && Some(action.id) != without);
    let replies =
        replies.filter_map(|action| Some((action.proposed_at, reply(action, action.to_sender.as_ref()?))));
    let mut said: Vec<_> = heard.chain(replies).collect();
    said.sort_by_key(|(at, _)| *at);
    html! { ol.comments aria-label="Messages" { @for (_, message) in said { (message) } } }
}

fn heard(message: &MessageView, control: Option<Markup>) -> Markup {
    html! {
        li {
            ul.facts {
                li { @if !message.from_sender { "Passed on by " } strong { (kit::text(&message.by)) } }
                li { (kit::time(message.at)) }
                @if let Some(control) = control { li { (control) } }
            }
            blockquote { (kit::prose(&message.text)) }
        }
    }
}

fn reply(action: &ActionView, text: &str) -> Markup {
    let status = match (action.state, action.delivery) {
        (_, Some(DeliveryState::Failed)) => (Tone::Bad, "Not delivered"),
        (_, Some(DeliveryState::Read)) => (Tone::Good, "Read"),
        (_, Some(DeliveryState::Delivered)) => (Tone::Good, "Delivered"),
        (ActionState::Confirmed, _) => (Tone::Good, "Sent"),
        (state, _) => words::action(state),
    };
    html! {
        li {
            ul.facts {
                li { strong { a href={ "/approvals/" (action.id) } { "Reply" } } }
                li { (kit::time(action.proposed_at)) }
                li { (words::tag(status)) }
            }
            (kit::prose(text))
        }
    }
}
