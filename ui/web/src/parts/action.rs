//! An action: its effect, who carries it out, and who decided.

use countersign_kit::{self as kit, Mail, Summary};
use countersign_platform::{ActionView, Verdict};
use maud::{Markup, Render, html};
use serde_json::Value;

/// The whole payload, as a mail if it is shaped like one. No field is left out either way.
pub fn effect(action: &ActionView, schema: Option<&Value>) -> Markup {
    let line = |name| action.payload.get(name).and_then(Value::as_str);
    let (Some(fields), Some(_), Some(subject), Some(body)) =
        (action.payload.as_object(), line("to"), line("subject"), line("body"))
    else {
        return kit::value(&action.payload, schema);
    };
    let headers = fields.iter().filter(|(name, _)| !matches!(name.as_str(), "subject" | "body"));
    let headers = headers.map(|(name, value)| (kit::field_title(name, schema), kit::value(value, None)));
    Mail { headers: headers.collect(), subject, body }.render()
}

pub fn route(action: &ActionView) -> Summary {
    let route = &action.route;
    Summary::default().row(
        "Carried out by",
        html! { (kit::text(&route.provider)) div.muted { (kit::text(&route.account)) } },
    )
}

pub fn votes(action: &ActionView) -> Markup {
    html! {
        @for vote in &action.votes {
            div {
                p {
                    @match vote.verdict { Verdict::Approve => "Approved", Verdict::Reject => "Rejected", Verdict::RequestChanges => "Changes requested" }
                    " by " (kit::text(&vote.by)) " " span.muted { (kit::time(vote.at)) }
                }
                @if let Some(comment) = &vote.comment { blockquote { (kit::prose(comment)) } }
            }
        }
    }
}
