use maud::{Markup, html};

use crate::{Problem, message, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// The one thing that the page is for.
    Primary,
    Plain,
    Danger,
    /// Looks like a link.
    Quiet,
}

impl Weight {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Primary => "button primary",
            Self::Plain => "button",
            Self::Danger => "button danger",
            Self::Quiet => "quiet",
        }
    }
}

/// Submits its form. The label names the consequence.
pub fn button(weight: Weight, label: &str) -> Markup {
    html! { button class=(weight.class()) { (label) } }
}

pub fn link_button(weight: Weight, label: &str, href: &str) -> Markup {
    html! { a class=(weight.class()) href=(href) { (label) } }
}

pub fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// A question with its hint and its problems. Its methods draw it with one control or another.
#[derive(Default, Clone, Copy)]
pub struct Field<'a> {
    /// Also the control's id.
    pub name: &'a str,
    pub label: &'a str,
    pub hint: Option<&'a str>,
    pub optional: bool,
    /// Those of the whole form; the field picks its own.
    pub problems: &'a [Problem],
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, label: &'a str, problems: &'a [Problem]) -> Self {
        Self { name, label, problems, ..Self::default() }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// `kind` is the input's HTML type.
    pub fn input(self, kind: &str, autocomplete: &str, value: &str) -> Markup {
        self.labelled(html! {
            input id=(self.name) name=(self.name) type=(kind) value=(value) dir="auto" autocomplete=(autocomplete)
                aria-describedby=[self.described_by()] aria-invalid=[self.invalid()];
        })
    }

    /// Not `type=number`, which drops what it cannot read and changes its value on scrolling.
    pub fn number(self, value: &str) -> Markup {
        self.labelled(html! {
            input.short id=(self.name) name=(self.name) type="text" value=(value) autocomplete="off"
                aria-describedby=[self.described_by()] aria-invalid=[self.invalid()];
        })
    }

    pub fn textarea(self, rows: u8, value: &str) -> Markup {
        // A browser drops the first line break, which must not be the value's own.
        self.labelled(html! {
            textarea id=(self.name) name=(self.name) rows=(rows) dir="auto"
                aria-describedby=[self.described_by()] aria-invalid=[self.invalid()] { "\n" (value) }
        })
    }

    pub fn files(self, several: bool) -> Markup {
        self.labelled(html! {
            input id=(self.name) name=(self.name) type="file" multiple[several]
                aria-describedby=[self.described_by()] aria-invalid=[self.invalid()];
        })
    }

    /// One of `options`, each a value and its label: radio buttons, or a menu if they are many.
    pub fn choice(self, options: &[(&str, &str)], chosen: &str) -> Markup {
        if options.len() > 8 {
            let unanswered = ("", if self.optional { "No answer" } else { "Choose…" });
            let is_offered = options.iter().any(|(value, _)| value.is_empty());
            return self.menu(&[(!is_offered).then_some(unanswered).as_slice(), options].concat(), chosen);
        }
        self.group(html! {
            @for &(value, label) in options.iter().chain(self.optional.then_some(&("", "No answer"))) {
                label.option { input type="radio" name=(self.name) value=(value) checked[value == chosen]; (text(label)) }
            }
        })
    }

    /// One of `options`, each a value and its label, in the least room.
    pub fn menu<V: AsRef<str>, L: AsRef<str>>(self, options: &[(V, L)], chosen: &str) -> Markup {
        self.labelled(html! {
            select id=(self.name) name=(self.name) aria-describedby=[self.described_by()] aria-invalid=[self.invalid()] {
                @for (value, label) in options {
                    option value=(value.as_ref()) selected[value.as_ref() == chosen] { (label.as_ref()) }
                }
            }
        })
    }

    /// Several controls that answer one question.
    pub fn group(self, controls: Markup) -> Markup {
        html! {
            fieldset.field.invalid[self.invalid().is_some()] id=(self.name) tabindex="-1" aria-describedby=[self.described_by()] {
                legend { (self.title()) }
                (self.notes())
                (controls)
            }
        }
    }

    fn labelled(self, control: Markup) -> Markup {
        html! {
            div.field.invalid[self.invalid().is_some()] { label for=(self.name) { (self.title()) } (self.notes()) (control) }
        }
    }

    fn title(self) -> Markup {
        html! { (self.label) @if self.optional && self.invalid().is_none() { span.muted { " (optional)" } } }
    }

    fn notes(self) -> Markup {
        html! {
            @if let Some(id) = self.described_by() {
                div id=(id) {
                    @if let Some(hint) = self.hint { p.muted { (message(hint)) } }
                    @for problem in self.own_problems() { p.problem { span.unseen { "Error: " } (message(&problem.message)) } }
                }
            }
        }
    }

    fn own_problems(self) -> impl Iterator<Item = &'a Problem> {
        self.problems.iter().filter(move |problem| problem.field.as_deref() == Some(self.name))
    }

    fn invalid(self) -> Option<&'static str> {
        self.own_problems().next().map(|_| "true")
    }

    fn described_by(self) -> Option<String> {
        self.hint.or(self.invalid()).map(|_| format!("{}:notes", self.name))
    }
}
