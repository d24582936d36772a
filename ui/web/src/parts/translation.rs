//! What a decision holds in a language that is not the reader's, and a model's translation of it.

use countersign_kit::{self as kit, Tone, Weight};
use countersign_platform::{Passage, Rendering};
use maud::{Markup, html};

use crate::visit::User;

pub fn is_under_way(passages: &[Passage]) -> bool {
    passages.iter().any(|passage| passage.rendering == Rendering::UnderWay)
}

/// Nothing, if the reader can read it all.
pub fn card(user: &User, character: &str, can_ask: bool, passages: &[Passage]) -> Markup {
    if passages.is_empty() {
        return html! {};
    }
    let language = user.actor.language();
    let is_done = |passage: &Passage| matches!(passage.rendering, Rendering::Done { .. });
    let (any_done, all_done) = (passages.iter().any(is_done), passages.iter().all(is_done));
    let content = html! {
        @if any_done {
            p { "A translation can be wrong. What you approve, and what is sent, is the original." }
        } @else {
            p { "Some of this is not in " (language.name()) ", the language of " a href="/account" { "your account" } "." }
        }
        @for passage in passages.iter().filter(|passage| passage.rendering != Rendering::NotAsked) {
            h3 { @if passage.outgoing { "From what will happen" } @else { "From the request" } }
            @match &passage.rendering {
                Rendering::Done { text, model } => {
                    blockquote lang=(language.code()) { (kit::prose(text)) }
                    p.muted { "Translated by " (kit::text(model)) }
                }
                Rendering::Failed { reason } => p { "Not translated. " (kit::message(reason)) },
                _ => p role="status" { "The model is translating this." },
            }
        }
        @if can_ask && !all_done && !is_under_way(passages) {
            @match user.platform.why_no_translator(&user.actor, character) {
                Some(why) => p { "It cannot be translated now. " (kit::message(&why)) },
                None => (user.form_here(html! {
                    div { (kit::named_button(Weight::Plain, &format!("Translate into {}", language.name()), "", ("do", "translate"))) }
                })),
            }
        }
    };
    kit::card("Translation", any_done.then(|| kit::tag(Tone::Model, "The model's, and never sent")), content)
}
