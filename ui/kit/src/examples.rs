//! The gallery's examples of the basic components.

use maud::html;

use crate::{
    Field, Problem, Summary, Tone, Weight, banner, button, empty_state,
    gallery::{Examples, awkward},
    prose, tag, text,
};

pub(crate) fn basics() -> Examples {
    let problems = [Problem::at("example-amount", "Amount must be a number, like 1200.5")];
    let tones = [Tone::Neutral, Tone::Progress, Tone::Attention, Tone::Good, Tone::Bad, Tone::Model];
    let weights = [Weight::Primary, Weight::Plain, Weight::Danger, Weight::Quiet];
    vec![
        (
            "Buttons",
            html! { div.actions { @for weight in weights { (button(weight, &format!("{weight:?}"))) } } },
        ),
        ("Tags", html! { div.actions { @for tone in tones { (tag(tone, &format!("{tone:?}"))) } } }),
        ("Banner", banner(Tone::Good, "Approved", html! { p { "The message is on its way." } })),
        ("Empty state", empty_state("Nothing is waiting for you", "New work appears here.", None)),
        (
            "Field in error",
            Field::new("example-amount", "Amount", &problems).hint("In euros.").number("12,0,0"),
        ),
        (
            "Summary with awkward words",
            html! { (Summary::default().row("Arabic", prose("عمود الإنارة معطل منذ أسبوع")).row("Hostile", text(&awkward()))) },
        ),
    ]
}
