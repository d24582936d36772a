//! What new cases will ask of people.

use countersign_kit as kit;
use countersign_platform::Why;
use maud::{Markup, html};

use crate::visit::User;

/// Without a number of `cases`, it reckons with 100.
pub fn card(user: &User, slug: &str, cases: Option<usize>) -> Markup {
    let Ok(steps) = user.platform.forecast(&user.actor, slug) else { return html! {} };
    let cases = cases.unwrap_or(100);
    let certain = steps.iter().filter(|step| step.always).count();
    let content = html! {
        @if steps.is_empty() { p { "No step waits for a person, unless something goes wrong." } } @else {
            ul.values {
                @for step in &steps {
                    li {
                        strong { (kit::text(&step.step)) } br;
                        span.muted {
                            @match step.why {
                                Why::Task => "A form to fill in",
                                Why::Approval => "Waits for approval",
                                Why::NoModel => "Done by hand, as no model can be used",
                            }
                            @if !step.always { ", in some cases" }
                        }
                    }
                }
            }
            p {
                @if certain == 0 { "How many items reach people's inboxes depends on the cases." } @else {
                    "For " (kit::count(cases, "case")) ", expect "
                    strong { @if certain == steps.len() { "about " } @else { "at least " } (kit::count(cases * certain, "item")) }
                    " in people's inboxes."
                }
                " Flagged text and answers that fail their checks add more."
            }
        }
    };
    kit::card("What goes to people", None, content)
}
