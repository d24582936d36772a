//! The whole ledger, for auditors.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Summary, Table, Tone, Weight};
use countersign_platform::{EntryView, Error, Finding, LedgerFilter, LedgerState, Result};
use countersign_types::{Id, Timestamp};
use maud::{Markup, html};

use crate::{
    parts::entry,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const ABOUT_CASES: [&str; 5] = ["case.", "step.", "action.", "task.", "item."];
const FILTERS: [&str; 4] = ["case", "person", "from", "until"];

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (state, people) =
        (user.platform.ledger_state(&user.actor).await?, user.platform.people_in_ledger(&user.actor)?);
    let typed = FILTERS.map(|name| user.visit.query(name).unwrap_or_default());
    let [case, person, from, until] = typed.each_ref().map(|text| text.trim());
    let (filter, mut problems) = read_filter(case, person, from, until);
    let found = match problems.is_empty() {
        true => Some(user.platform.ledger_entries(&user.actor, filter, &user.paging("cursor")).await),
        false => None,
    };
    let found = match found.transpose() {
        // The state of verification matters most just then.
        Err(fault @ Error::Tampered(_)) => {
            problems.push(Problem::general(fault.to_string()));
            None
        }
        found => found?,
    };
    let known = people.iter().map(|person| (person.id.to_string(), person.email.as_str()));
    let known = Vec::from_iter([(String::new(), "Anyone")].into_iter().chain(known));
    let row = |recorded: &EntryView| {
        let case = recorded.subject.filter(|_| is_about_case(recorded));
        let account = || people.iter().find(|person| Some(person.id) == recorded.subject);
        [
            kit::text(&entry::describe(recorded, &[])),
            html! {
                @if let Some(case) = case { a href={ "/cases/" (case) } { "Case " (case.short()) } }
                @else if let Some(person) = account() { a href={ "/ledger?person=" (person.id) } { (kit::text(&person.name)) } }
            },
            kit::text(&recorded.by),
            kit::time(recorded.at),
            entry::number(recorded),
        ]
    };
    let content = html! {
        (IdentityBar { title: "Ledger", actions: Some(buttons(user, &state)), ..IdentityBar::default() })
        (kit::error_summary(&problems))
        (alarms(user).await?)
        (kit::card("Verification", None, verification(&state)))
        form.inline-fields role="search" action="/ledger" {
            (Field::new("case", "Case id or address", &problems).input("text", "off", case))
            (Field::new("person", "Person", &problems).menu(&known, person))
            (Field::new("from", "From (UTC)", &problems).input("datetime-local", "off", from))
            (Field::new("until", "Before (UTC)", &problems).input("datetime-local", "off", until))
            (kit::button(Weight::Plain, "Filter"))
            @if typed.iter().any(|text| !text.is_empty()) { (kit::link_button(Weight::Plain, "Clear", "/ledger")) }
        }
        @if let Some(found) = found {
            @if found.items.is_empty() {
                (kit::empty_state("No entry matches", "An entry appears here within a second of its change.", None))
            } @else {
                (Table { caption: "Entries, newest first", headings: ["What happened", "About", "By", "When", "Number"], rows: found.items.iter().map(row).collect() })
            }
            @if let Some(case) = filter.subject.filter(|_| found.items.iter().any(is_about_case)) { div { (case_file_link(case)) } }
            (user.pager("cursor", found.next.as_deref()))
        }
    };
    let mut page = user.frame("Ledger", content);
    page.live = state.verifying;
    Ok(respond::page(respond::status_of_form(&problems), page))
}

fn is_about_case(recorded: &EntryView) -> bool {
    ABOUT_CASES.iter().any(|start| recorded.kind.starts_with(start)) && recorded.facts.get("record").is_none()
}

fn read_filter(case: &str, person: &str, from: &str, until: &str) -> (LedgerFilter, Vec<Problem>) {
    // An approval's or a task's id begins with that of its case.
    let id = |text: &str| text.split('/').find_map(|part| part.get(..36)?.parse().ok());
    let time = |text: &str| {
        ["", "Z", ":00Z", "T00:00:00Z"].iter().find_map(|rest| Timestamp::parse(&format!("{text}{rest}")))
    };
    let filter = LedgerFilter { subject: id(case), person: id(person), from: time(from), until: time(until) };
    let unread = [
        ("case", case, filter.subject.is_none(), "Give the case's whole id, or the address of its page"),
        ("person", person, filter.person.is_none(), "Choose a person from the list"),
        ("from", from, filter.from.is_none(), "From must be a time, like 2027-03-31T09:00"),
        ("until", until, filter.until.is_none(), "Before must be a time, like 2027-03-31T09:00"),
    ];
    let unread = unread.into_iter().filter(|(_, typed, missing, _)| *missing && !typed.is_empty());
    (filter, unread.map(|(name, _, _, advice)| Problem::at(name, advice)).collect())
}

fn buttons(user: &User, state: &LedgerState) -> Markup {
    html! {
        (user.form(kit::named_button(Weight::Plain, "Download an export", "", ("do", "export"))))
        @if !state.verifying { (user.form(kit::named_button(Weight::Primary, "Verify now", "", ("do", "verify")))) }
    }
}

fn verification(state: &LedgerState) -> Markup {
    let fault = |why: &str| html! { (kit::tag(Tone::Bad, "Faulty")) " " (kit::message(why)) };
    let last = html! {
        @if state.verifying { p { (kit::tag(Tone::Progress, "Running")) " It goes on if you leave this page." } }
        @if let Some(last) = &state.last_verification {
            p {
                @match &last.finding {
                    Finding::Sound { entries } => { (kit::tag(Tone::Good, "Sound")) " Entries 1 to " (entries) " and their content are as they were signed." }
                    Finding::Faulty(why) => (fault(why)),
                    Finding::BrokenOff => { (kit::tag(Tone::Attention, "Broken off")) " The database stopped answering. Try again." }
                }
            }
            ul.facts { li { (kit::text(&last.by)) } li { (kit::time(last.at)) } }
        } @else if !state.verifying { (kit::tag(Tone::Neutral, "Never run here")) }
    };
    let checkpoint = html! {
        @match &state.checkpoint {
            Ok(Some((size, note))) => {
                "Signed up to entry " (size)
                (kit::disclosure("checkpoint", "Latest signed checkpoint", false, html! {
                    (kit::verbatim(note.trim_end()))
                    p { "Public key: " (kit::code(&state.public_key)) }
                }))
            }
            Ok(None) => "None yet",
            Err(why) => (fault(why)),
        }
    };
    let witness = html! {
        @match &state.witnessed {
            Ok(Some(size)) => { "The database continues from entry " (size) ", which this node keeps outside it." }
            Ok(None) => "This node has no witness file yet.",
            Err(why) => (fault(why)),
        }
    };
    let gaps = (!state.gaps.is_empty()).then(|| html! { @for gap in &state.gaps { p { (gap) } } });
    let summary = Summary::default().row("Full verification", last).row("Checkpoint", checkpoint);
    html! { (summary.row("Witness", witness).row_if("Gaps", gaps)) }
}

pub async fn verify_or_export(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    if fields.get("do") == "export" {
        return Ok(respond::streamed("ledger.jsonl", user.platform.export_ledger(&user.actor).await?));
    }
    user.platform.start_verification(&user.actor).map(|_| redirect("/ledger"))
}

pub async fn case_file(user: &User) -> Result<HttpResponse> {
    let id = user.id("case")?;
    let page = user.platform.case_file(&user.actor, id).await?.into_bytes();
    Ok(respond::streamed(&format!("case-{}.html", id.short()), futures_util::stream::iter([Ok(page)])))
}

pub fn case_file_link(case: Id) -> Markup {
    kit::link_button(Weight::Plain, "Download the case file", &format!("/cases/{case}/case-file"))
}

/// Nothing, for readers who may not see them.
pub async fn alarms(user: &User) -> Result<Markup> {
    let alarms = match user.platform.alarms(&user.actor).await {
        Err(Error::Forbidden(_)) => Vec::new(),
        alarms => alarms?,
    };
    Ok(html! {
        @if !alarms.is_empty() {
            (kit::banner(Tone::Bad, &kit::count(alarms.len(), "alarm"), html! {
                @for alarm in &alarms { p { (kit::time(alarm.raised_at)) ": " (kit::message(&alarm.message)) } }
            }))
        }
    })
}
