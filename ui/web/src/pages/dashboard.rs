//! How much comes in, how long it waits, and how often the model leaves it to people.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Chart, Field, IdentityBar, Stat, Table};
use countersign_platform::{AGES, DECISION_TIMES, DayFigures, Error, Figures, Result, Statistics};
use maud::{Markup, html};

use crate::{respond, visit::User};

const PERIODS: [(&str, &str); 4] =
    [("7", "Last 7 days"), ("30", "Last 30 days"), ("91", "Last 13 weeks"), ("364", "Last 52 weeks")];
const AGE_LABELS: [&str; AGES.len() + 1] =
    ["Opened today", "1 to 2 days", "3 to 7 days", "8 to 30 days", "Over 30 days"];
const DECISION_LABELS: [&str; DECISION_TIMES.len() + 1] = [
    "Under a minute",
    "1 to 10 min",
    "10 to 60 min",
    "1 to 4 hours",
    "4 to 24 hours",
    "1 to 3 days",
    "3 to 7 days",
    "Over 7 days",
];
const NONE: &str = "None yet";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let days = user.visit.query("days").unwrap_or_else(|| "30".to_owned());
    let length = days.parse().ok().filter(|_| PERIODS.iter().any(|(known, _)| *known == days));
    let length = length.ok_or_else(|| Error::invalid("days", "must be 7, 30, 91 or 364"))?;
    let character = user.visit.query("character").filter(|slug| !slug.is_empty());
    let statistics = platform.statistics(actor, character.as_deref(), length).await?;

    let characters = platform.characters(actor).into_iter().map(|character| (character.slug, character.name));
    let options: Vec<_> = [(String::new(), "All".to_owned())].into_iter().chain(characters).collect();
    let controls = html! {
        (Field::new("character", "Character", &[]).menu(&options, character.as_deref().unwrap_or_default()))
        (Field::new("days", "Period", &[]).menu(&PERIODS, &days))
    };
    let total = &statistics.total;
    let content = html! {
        (IdentityBar { title: "Dashboard", facts: vec![html! { "Counts the cases that you may read. Days are in UTC." }], ..IdentityBar::default() })
        form method="get" { (kit::inline_controls(controls, "Show")) }
        @if *total == Figures::default() {
            (kit::empty_state("Nothing to count", "No case that you may read is open, or was opened or closed in this period.", None))
        } @else {
            (headlines(&statistics, character.as_deref()))
            (kit::card("Volume", None, volume(&statistics.days)))
            div.halves {
                (bands("Age of open cases", "Open now", &AGE_LABELS, &total.open))
                (bands("Time to decision", "From proposal to last vote", &DECISION_LABELS, &total.decisions))
            }
            @if statistics.characters.len() > 1 { (kit::section("By character", by_character(&statistics, &options, &days))) }
        }
    };
    Ok(user.page("Dashboard", content))
}

fn number(count: i64) -> String {
    kit::number(count as f64)
}

fn median(figures: &Figures) -> &'static str {
    figures.median_decision().and_then(|band| DECISION_LABELS.get(band)).map_or(NONE, |label| label)
}

fn abstained(figures: &Figures) -> String {
    match (figures.abstentions, figures.model_steps) {
        (_, 0) => NONE.to_owned(),
        (some, all) if some > 0 && some * 100 < all => "Under 1%".to_owned(),
        (some, all) => format!("{:.0}%", some as f64 * 100.0 / all as f64),
    }
}

fn headlines(Statistics { total, days, .. }: &Statistics, character: Option<&str>) -> Markup {
    let list = |name, value: &str| {
        respond::address("/cases", [(name, value), ("character", character.unwrap_or_default())])
    };
    let first = days.first().map(|day| day.start.utc().format("%F").to_string()).unwrap_or_default();
    let steps = format!("{} of {} model steps", number(total.abstentions), number(total.model_steps));
    kit::stats([
        Stat::new("Opened", number(total.opened))
            .note(format!("{} closed", number(total.closed)))
            .href(list("from", &first)),
        Stat::new("Open now", number(total.open.iter().sum()))
            .note(format!("{} older than 30 days", number(total.open.last().copied().unwrap_or(0))))
            .href(list("state", "open")),
        Stat::new("Time to decision", median(total))
            .note(format!("Median of {} decided", number(total.decisions.iter().sum()))),
        Stat::new("Model abstained", abstained(total)).note(steps),
    ])
}

fn volume(days: &[DayFigures]) -> Markup {
    let (axis, span) = if days.len() > 31 { ("Week from", 7) } else { ("Day", 1) };
    let points = days.chunks(span).filter_map(|days| {
        let sum = |figure: fn(&DayFigures) -> i64| days.iter().map(figure).sum::<i64>() as f64;
        let label = days.first()?.start.utc().format("%-d %b %Y").to_string();
        Some((label, vec![sum(|day| day.opened), sum(|day| day.closed)]))
    });
    html! { (Chart { title: "Cases opened and closed", axis, series: &["Opened", "Closed"], points: points.collect() }) }
}

fn bands(title: &str, note: &str, labels: &[&str], counts: &[i64]) -> Markup {
    let rows: Vec<_> =
        labels.iter().zip(counts).map(|(&label, &count)| (label.to_owned(), count as f64)).collect();
    kit::card(title, Some(html! { span.muted { (note) } }), kit::bars(title, &rows))
}

fn by_character(statistics: &Statistics, names: &[(String, String)], days: &str) -> Markup {
    // On a phone the headings are gone, so each figure carries its own.
    let cell = |label: &str, figure: &str| html! { span.on-phone { (label) " " } (figure) };
    let rows = names.iter().filter_map(|(slug, name)| {
        let figures = statistics.characters.get(slug)?;
        Some([
            html! { a href={ "/dashboard?character=" (slug) "&days=" (days) } { (kit::text(name)) } },
            cell("Opened", &number(figures.opened)),
            cell("Closed", &number(figures.closed)),
            cell("Open now", &number(figures.open.iter().sum())),
            cell("Median decision:", median(figures)),
            cell("Abstained:", &abstained(figures)),
        ])
    });
    let headings = ["Character", "Opened", "Closed", "Open now", "Median decision", "Abstained"];
    html! { (Table { caption: "By character", headings, rows: rows.collect() }) }
}
