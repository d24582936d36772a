use maud::{Markup, html};

use crate::{message, text};

/// Colour only repeats what the words say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Progress,
    Attention,
    Good,
    Bad,
    /// Marks what a model wrote.
    Model,
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Progress => "progress",
            Self::Attention => "attention",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Model => "model",
        }
    }
}

pub fn tag(tone: Tone, words: &str) -> Markup {
    html! { span.tag.(tone.class()) { (words) } }
}

pub fn banner(tone: Tone, title: &str, detail: Markup) -> Markup {
    html! { div.banner.(tone.class()) role="status" { p { strong { (message(title)) } } (detail) } }
}

/// One line that confirms what was just done, and leaves the room to what comes next.
pub fn receipt(tone: Tone, title: &str, about: Markup) -> Markup {
    html! { div.banner.receipt.(tone.class()) role="status" { p { strong { (text(title)) } } p { (about) } } }
}

pub fn empty_state(title: &str, advice: &str, action: Option<Markup>) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } @if let Some(action) = action { (action) } } }
}

/// Something to put right in a form. The summary and the field both show it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// The name of the control, if one is to blame.
    pub field: Option<String>,
    pub message: String,
}

impl Problem {
    pub fn at(field: &str, message: impl Into<String>) -> Self {
        Self { field: Some(field.to_owned()), message: message.into() }
    }

    pub fn general(message: impl Into<String>) -> Self {
        Self { field: None, message: message.into() }
    }
}

/// Takes the focus when the page loads. Nothing, if there are no problems.
pub fn error_summary(problems: &[Problem]) -> Markup {
    html! {
        @if !problems.is_empty() {
            div.banner.bad.error-summary role="alert" tabindex="-1" autofocus {
                h2 { "There is a problem" }
                ul {
                    @for problem in problems {
                        li {
                            @match &problem.field {
                                Some(field) => a href={ "#" (field) } { (message(&problem.message)) },
                                None => (message(&problem.message)),
                            }
                        }
                    }
                }
            }
        }
    }
}
