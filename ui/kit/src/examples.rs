//! The gallery's examples of the basic components, and of those for deciding.

use countersign_types::Timestamp;
use maud::{Render, html};
use serde_json::json;

use crate::{
    Event, Field, Mail, Node, Problem, Summary, Table, TickRow, Tone, Weight, banner, button, diff,
    disclosure, document, empty_state,
    gallery::{Examples, awkward},
    graph, link_grid, prose, tag, text, timeline, value, view_switch,
};

pub(crate) fn basics() -> Examples {
    let problems = [Problem::at("example-amount", "Amount must be a number, like 1200.5")];
    let tones = [Tone::Neutral, Tone::Progress, Tone::Attention, Tone::Good, Tone::Bad, Tone::Model];
    let weights = [Weight::Primary, Weight::Plain, Weight::Danger, Weight::Quiet];
    let words = Summary::default()
        .row("Arabic", prose("عمود الإنارة معطل منذ أسبوع"))
        .row("Japanese", prose("街灯が一週間消えたままです"))
        .row("Hostile", text(&awkward()));
    let rows =
        ["Street light out".to_owned(), awkward()].map(|title| [text(&title), tag(Tone::Good, "Done")]);
    let event = |what: &str| Event {
        what: what.into(),
        who: "Ana Silva".into(),
        at: Timestamp::from_micros(1_798_880_000_000_000),
        detail: None,
    };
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
            "Choice",
            Field::new("example-choice", "Account", &[]).choice(&[("a", "Travel"), ("b", "Training")], "a"),
        ),
        ("Disclosure", disclosure("example-disclosure", "Show more", false, prose("More."))),
        ("Summary with awkward words", words.render()),
        (
            "Table with an awkward row",
            Table { caption: "Cases", headings: ["Case", "Status"], rows: rows.into() }.render(),
        ),
        ("Timeline", timeline(["Approved", "Case opened"].map(event))),
    ]
}

pub(crate) fn deciding() -> Examples {
    let letter = |day| format!("Dear Maria,\n\nAn engineer will look at the street light on {day}.");
    let mail = Mail {
        headers: vec![("To".into(), text("maria@example.org"))],
        subject: "Your request",
        body: &letter("Monday"),
    };
    let version = |day, amount| json!({ "message": letter(day), "lines": [{ "amount": amount }] });
    let line =
        json!({ "item": "Cable", "quantity": 3, "price": 4.5, "net": 13.5, "tax": 2.7, "account": "4010" });
    let node = |name: &str, tone, status: &str, after: &[usize]| Node {
        name: name.into(),
        status: (tone, status.into()),
        href: "#main".into(),
        after: after.into(),
    };
    let branching = [
        node("Read the invoice", Tone::Good, "Done", &[]),
        node("Match each line", Tone::Progress, "12 of 40 done", &[0]),
        node(&awkward(), Tone::Bad, "Failed", &[0]),
        node("Code the lines", Tone::Neutral, "Not started", &[1]),
        node("Post to the books", Tone::Neutral, "Not started", &[2, 3]),
    ];
    let many: Vec<_> = (0..200_usize)
        .map(|at| node(&format!("Step {}", at + 1), Tone::Good, "Done", (at / 4).checked_sub(1).as_slice()))
        .collect();
    let row = TickRow {
        name: "example-row",
        value: "",
        ticked: true,
        title: &awkward(),
        facts: vec![tag(Tone::Neutral, "Medium risk")],
        content: value(&line, None),
    };
    vec![
        ("Mail", mail.render()),
        (
            "Document with a highlight",
            document("Since Tuesday the street light has been out.", std::iter::once(14..43)),
        ),
        ("Lines, with many columns", value(&json!([line, line]), None)),
        ("Diff", diff(&version("Monday", 120), &version("Friday", 102), None, ["Was", "Now"])),
        (
            "Diff, with hostile text",
            diff(
                &json!({ "teams": ["Roads", "Bins"] }),
                &json!({ "teams": ["Bins"], "note": awkward() }),
                None,
                ["Before", "After"],
            ),
        ),
        ("Graph", graph("example-graph", "Five steps", &branching)),
        ("Graph of 200 steps", graph("example-large-graph", "200 steps", &many)),
        ("Row to tick", row.render()),
        (
            "View switch",
            html! { div.actions { (view_switch("Whose", ["Mine", "All"].map(|name| (name.into(), "#main".into(), name == "Mine")))) } },
        ),
        ("Link grid", link_grid((1..=40).map(|number| (number.to_string(), "#main".into())))),
    ]
}
