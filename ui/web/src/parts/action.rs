//! An action: its effect, who carries it out, and who decided.

use countersign_kit::{self as kit, Highlighter, Mail, Summary};
use countersign_platform::{ActionView, ApprovalView, Route, Verdict};
use maud::{Markup, html};
use serde_json::Value;

/// The whole payload, as a mail if it is shaped like one. No field is left out either way.
pub fn effect(payload: &Value, schema: Option<&Value>, marks: Highlighter<'_>) -> Markup {
    let line = |name| payload.get(name).and_then(Value::as_str);
    let (Some(fields), Some(_), Some(subject), Some(body)) =
        (payload.as_object(), payload.get("to"), line("subject"), line("body"))
    else {
        return kit::highlighted_value(payload, schema, marks);
    };
    let headers = fields.iter().filter(|(name, _)| !matches!(name.as_str(), "subject" | "body"));
    let headers = headers
        .map(|(name, value)| (kit::field_title(name, schema), kit::highlighted_value(value, None, marks)));
    Mail { headers: headers.collect(), subject, body }.highlighted(marks(body))
}

/// Of the payload.
pub fn schema(view: &ApprovalView) -> Option<&Value> {
    view.operation.as_ref().map(|operation| operation.input.json())
}

pub fn route(route: &Route) -> Summary {
    Summary::default().row("Carried out by", carrier(route))
}

pub fn carrier(route: &Route) -> Markup {
    html! { (kit::text(&route.provider)) div.muted { (kit::text(&route.account)) } }
}

pub fn votes(action: &ActionView) -> Markup {
    html! {
        @if action.waiver.is_some() { p { "Under this character's settings, it needed no approval." } }
        @for vote in &action.votes {
            div {
                p {
                    @match vote.verdict { Verdict::Approve => "Approved", Verdict::Reject => "Rejected", Verdict::RequestChanges => "Changes requested" }
                    " by " (kit::text(&vote.by))
                    @if let Some(absent) = &vote.standing_in_for { ", standing in for " (kit::text(absent)) }
                    " " span.muted { (kit::time(vote.at)) }
                }
                @if let Some(comment) = &vote.comment { blockquote { (kit::prose(comment)) } }
            }
        }
    }
}
