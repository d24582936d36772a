//! The list of cases. Its search, filters, order and position are all in its address.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Table, Tone, Weight};
use countersign_platform::{CaseFilter, CaseRow, CaseStatus, Error, Page, Result};
use countersign_types::Timestamp;
use maud::{Markup, html};

use super::new_case;
use crate::{parts::words, respond, visit::User};

const PATH: &str = "/cases";

/// Each parameter that narrows the list, and its label.
const FILTERS: [(&str, &str); 9] = [
    ("q", "Search"),
    ("character", "Character"),
    ("state", "State"),
    ("outcome", "Outcome"),
    ("assignee", "Assigned to"),
    ("opened_by_me", "Opened by"),
    ("overdue", "Deadline"),
    ("from", "Opened from"),
    ("to", "Opened up to"),
];

const VIEWS: [(&str, &[(&str, &str)]); 5] = [
    ("All", &[]),
    ("Open", &[("state", "open")]),
    ("Mine", &[("state", "open"), ("assignee", "me")]),
    ("Needs a person", &[("state", "needs_person")]),
    ("Overdue", &[("overdue", "true"), ("sort", "deadline")]),
];

/// The parameters that were given, without those that say nothing.
#[derive(Clone)]
pub struct Choices(Vec<(&'static str, String)>);

type Options = Vec<(String, String)>;

impl Choices {
    pub fn of(user: &User) -> Self {
        let names = FILTERS.iter().map(|&(name, _)| name).chain(["sort", "zone"]);
        let given = names.filter_map(|name| Some((name, user.visit.query(name)?.trim().to_owned())));
        let mut choices = Self(given.filter(|(_, value)| !value.is_empty()).collect());
        // The search box shares its form with the order, which a search does not have.
        if !choices.get("q").is_empty() {
            choices = choices.without("sort");
        }
        if choices.get("from").is_empty() && choices.get("to").is_empty() {
            choices = choices.without("zone");
        }
        choices
    }

    pub fn filter(&self) -> Result<CaseFilter> {
        CaseFilter::from_parameters(|name| Some(self.get(name).to_owned()))
    }

    fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    fn without(mut self, name: &str) -> Self {
        self.0.retain(|(known, _)| *known != name);
        self
    }

    fn address(&self, path: &str) -> String {
        respond::address(path, self.0.iter().map(|(name, value)| (*name, value.as_str())))
    }
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let choices = Choices::of(user);
    let found = async { user.platform.cases(&user.actor, &choices.filter()?, &user.paging("cursor")).await };
    let (status, cases, problems) = match found.await {
        Ok(cases) => (StatusCode::OK, cases, Vec::new()),
        Err(Error::Invalid(errors)) => {
            let problems = errors.0.iter().map(|error| problem(&error.field, &error.message));
            (StatusCode::UNPROCESSABLE_ENTITY, Page { items: Vec::new(), next: None }, problems.collect())
        }
        Err(error) => return Err(error),
    };
    let menus = menus(user, &choices);
    let chips = chips(&choices, &menus);
    let view = |(label, pairs): (_, &[(_, &str)])| {
        let address =
            Choices(pairs.iter().map(|&(name, value)| (name, value.to_owned())).collect()).address(PATH);
        (label, address.clone(), address == choices.address(PATH))
    };
    let actions = html! {
        @if !cases.items.is_empty() { (kit::link_button(Weight::Plain, "Export as CSV", &choices.address("/cases.csv"))) }
        @if let Some(button) = new_case::button(user, Weight::Primary) { (button) }
    };

    let content = html! {
        (IdentityBar { title: "Cases", actions: Some(actions), ..IdentityBar::default() })
        (kit::error_summary(&problems))
        div.stack {
            (kit::subnavigation("Views", VIEWS.map(view)))
            (kit::search_form(PATH, "Search cases", choices.get("q"), !problems.is_empty(), controls(&choices, &menus, &problems)))
            (kit::chips(&chips, PATH))
        }
        @if !cases.items.is_empty() {
            (table(user, &cases.items))
        } @else if problems.is_empty() {
            (nothing(&choices, !chips.is_empty()))
        }
        (user.pager("cursor", cases.next.as_deref()))
    };
    Ok(respond::page(status, user.frame("Cases", content)))
}

fn problem(parameter: &str, message: &str) -> Problem {
    match (parameter, FILTERS.iter().find(|(name, _)| *name == parameter)) {
        ("cursor", _) => Problem::general(respond::NO_SUCH_PAGE),
        ("to", _) if message.contains("`from`") => {
            Problem::at("to", "The last day must not be before the first")
        }
        (_, Some((name, label))) => Problem::at(name, format!("{label} {message}")),
        _ => Problem::general(format!("`{parameter}` {message}")),
    }
}

/// The options of each parameter that has a menu. The first leaves it out.
fn menus(user: &User, choices: &Choices) -> Vec<(&'static str, Options)> {
    let (platform, actor) = (&user.platform, &user.actor);
    let fixed = |options: &[(&str, &str)]| -> Options {
        options.iter().map(|&(value, label)| (value.to_owned(), label.to_owned())).collect()
    };
    let characters = platform.listed_characters(actor);
    let states = CaseStatus::ALL.map(|status| (status.as_str(), words::case(status).1));
    let outcomes =
        platform.outcomes(actor).into_iter().map(|outcome| (outcome.clone(), kit::humanize(&outcome)));
    let people = platform.colleagues(actor).into_iter().map(|person| (person.id.to_string(), person.name));
    let mut menus = vec![
        ("character", [fixed(&[("", "Any")]), characters].concat()),
        ("state", [fixed(&[("", "Any"), ("open", "Open")]), fixed(&states)].concat()),
        ("outcome", [fixed(&[("", "Any")]), outcomes.collect()].concat()),
        (
            "assignee",
            [fixed(&[("", "Anyone or nobody"), ("me", "Me"), ("nobody", "Nobody")]), people.collect()]
                .concat(),
        ),
        ("opened_by_me", fixed(&[("", "Anyone"), ("true", "Me")])),
        ("overdue", fixed(&[("", "Any"), ("true", "Overdue")])),
        (
            "sort",
            fixed(&[("", "Newest first"), ("oldest", "Oldest first"), ("deadline", "Earliest deadline")]),
        ),
    ];
    // A link may name what the menu lacks, such as an older version's outcome. Applying must not drop it.
    for (name, options) in &mut menus {
        let chosen = choices.get(name);
        if !options.iter().any(|(value, _)| value == chosen) {
            options.push((chosen.to_owned(), chosen.chars().take(60).collect()));
        }
    }
    menus
}

fn controls(choices: &Choices, menus: &[(&str, Options)], problems: &[Problem]) -> Markup {
    let sort = choices.get("q").is_empty().then_some(&("sort", "Order"));
    html! {
        @for (name, label) in FILTERS.iter().skip(1).chain(sort) {
            @let field = Field::new(name, label, problems);
            @match menus.iter().find(|(known, _)| known == name) {
                Some((_, options)) => (field.menu(options, choices.get(name))),
                None => (field.input("date", "off", choices.get(name))),
            }
        }
        (kit::hidden("zone", choices.get("zone")))
    }
}

fn chips(choices: &Choices, menus: &[(&str, Options)]) -> Vec<(String, String)> {
    let chosen = FILTERS.iter().chain(&[("sort", "Order")]).filter(|(name, _)| !choices.get(name).is_empty());
    let chip = |(name, label): &(&str, &str)| {
        let value = choices.get(name);
        let mut options = menus.iter().filter(|(known, _)| known == name).flat_map(|(_, options)| options);
        let shown = options.find(|(known, _)| known == value).map_or(value, |(_, words)| words);
        let zone = if matches!(*name, "from" | "to") && choices.get("zone").is_empty() { " UTC" } else { "" };
        (format!("{label}: {shown}{zone}"), choices.clone().without(name).address(PATH))
    };
    chosen.map(chip).collect()
}

fn table(user: &User, cases: &[CaseRow]) -> Markup {
    let now = user.platform.now();
    let rows = cases.iter().map(|case| {
        let outcome = case.outcome.as_deref().filter(|&outcome| outcome != "completed");
        [
            html! {
                a href={ "/cases/" (case.id) } { (kit::text(&case.title)) }
                span.muted { (case.id.short()) " · " (kit::text(&case.character_name)) }
            },
            html! { (words::tag(words::case(case.status))) @if let Some(outcome) = outcome { " " (kit::text(&kit::humanize(outcome))) } },
            html! { @if let Some(name) = &case.assignee { (kit::text(name)) } },
            html! { @if let Some(due_at) = case.due_at.filter(|_| case.status.is_open()) { (deadline(due_at, now)) } },
            kit::time(case.opened_at),
        ]
    });
    html! { (Table { caption: "Cases", headings: ["Case", "State", "Assigned to", "Deadline", "Opened"], rows: rows.collect() }) }
}

/// How far off it is, which a list is scanned for. The case's page gives the time.
fn deadline(due_at: Timestamp, now: Timestamp) -> Markup {
    let minutes = (due_at.micros().abs_diff(now.micros()) / 60_000_000) as usize;
    let span = match minutes {
        0..120 => kit::count(minutes.max(1), "minute"),
        120..2880 => kit::count(minutes / 60, "hour"),
        _ => kit::count(minutes / 1440, "day"),
    };
    match (due_at <= now, minutes < 1440) {
        (true, _) => kit::tag(Tone::Bad, &format!("{span} overdue")),
        (false, true) => kit::tag(Tone::Attention, &format!("Due in {span}")),
        (false, false) => html! { "Due in " (span) },
    }
}

fn nothing(choices: &Choices, filtered: bool) -> Markup {
    let all = Some(kit::link_button(Weight::Plain, "Show all cases", PATH));
    if !choices.get("q").is_empty() {
        let advice = "A case must hold every word. Try fewer words or filters. What is new takes a few seconds to be found.";
        kit::empty_state("No case has these words", advice, all)
    } else if filtered {
        kit::empty_state("No case matches", "Remove a filter to see more.", all)
    } else {
        kit::empty_state("No cases to show", "The cases that you may see appear here, newest first.", None)
    }
}
