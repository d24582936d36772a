//! What people made of a character's proposals, and of what it did by itself.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Grid, Tone};
use countersign_platform::{LOOKING_TIMES, OperationRecord, RECORD_DAYS, Result, Share};
use maud::{Markup, html};

use crate::visit::User;

pub async fn page(user: &User) -> Result<HttpResponse> {
    let slug = user.visit.segment("slug");
    let (today, record) = (user.platform.settings(&user.actor, slug).await?, card(user, slug).await?);
    Ok(super::packages::frame(user, StatusCode::OK, super::settings::bar(&today), record))
}

pub async fn card(user: &User, slug: &str) -> Result<Markup> {
    let record = user.platform.track_record(&user.actor, slug).await?;
    let decided = record.iter().filter(|one| one.unchanged.of > 0).map(|one| {
        vec![
            kit::text(&one.title),
            share(one.unchanged),
            share(one.edited),
            share(one.rejected),
            time_spent(one),
        ]
    });
    let alone = record.iter().filter(|one| one.ran_alone > 0).map(|one| {
        vec![
            kit::text(&one.title),
            html! { (one.ran_alone) },
            html! { (one.awaiting_check) },
            share(one.objections),
        ]
    });
    let (decided, alone): (Vec<_>, Vec<_>) = (decided.collect(), alone.collect());
    let content = html! {
        @for one in record.iter().filter(|one| one.looks_rubber_stamped) {
            (kit::banner(Tone::Attention, "This looks like rubber-stamping", html! {
                p { (kit::text(&one.title)) ": nearly all were approved as they came, most within five seconds or in a batch. Those approvals say little about whether the proposals were right." }
            }))
        }
        @if record.is_empty() { p { "Nothing was decided, and nothing ran by itself." } }
        @if !decided.is_empty() {
            (figures("Decided by people", &["Approved unchanged", "Edited or sent back", "Rejected", "Median time spent"], decided))
        }
        @if !alone.is_empty() {
            (figures("Ran without approval", &["Times", "Waiting for a spot check", "Objections"], alone))
        }
        @if !record.is_empty() { p.muted { "Ranges are 95% intervals. Time runs from opening a proposal to deciding it." } }
    };
    Ok(kit::card(&format!("Track record of the last {RECORD_DAYS} days"), None, content))
}

/// A grid, since its figures keep their headings on a phone.
fn figures(caption: &str, headings: &[&str], rows: Vec<Vec<Markup>>) -> Markup {
    let headings = ["Action"].iter().chain(headings).map(|&heading| (heading.to_owned(), false)).collect();
    html! { div { h3 { (caption) } (Grid { caption, headings, rows }) } }
}

fn share(Share { count, of, low, high }: Share) -> Markup {
    html! { @if of == 0 { span.muted { "None checked" } } @else { (count) " of " (of) " " span.muted { "(" (low) " to " (high) "%)" } } }
}

fn time_spent(record: &OperationRecord) -> Markup {
    let said =
        |seconds: &u64| if *seconds < 60 { format!("{seconds} s") } else { format!("{} min", seconds / 60) };
    let span = |first: usize, last: usize| match (
        first.checked_sub(1).and_then(|band| LOOKING_TIMES.get(band)).map(said),
        LOOKING_TIMES.get(last).map(said),
    ) {
        (Some(from), Some(to)) => format!("{from} to {to}"),
        (None, Some(to)) => format!("under {to}"),
        (Some(from), None) => format!("over {from}"),
        (None, None) => "any time".to_owned(),
    };
    html! {
        @match record.median_time {
            Some([low, middle, high]) => { (span(middle, middle)) @if low != high { " " span.muted { "(" (span(low, high)) ")" } } },
            None => span.muted { "Not timed" },
        }
    }
}
