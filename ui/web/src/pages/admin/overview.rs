//! What needs an admin: alarms, requests, stuck work and the stop switches.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Tone, Weight};
use countersign_platform::{
    Change, Error, MOST_COUNTED, Obstacle, RequestView, Result, Stuck, Target, TaskKind,
};
use maud::{Markup, html};

use super::requests;
use crate::{pages::ledger, submission::Submission, visit::User};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let waiting = user.platform.requests(&user.actor)?;
    let work = html! {
        (kit::card("Requests that wait", None, request_list(&waiting)))
        (kit::card("Stuck work", None, stuck_list(&user.platform.stuck_work(&user.actor).await?)))
    };
    let is_alone = user.platform.people(&user.actor)?.len() == 1;
    let content = html! {
        (super::recovery::notice(user))
        (ledger::alarms(user).await?)
        @if is_alone {
            (kit::banner(Tone::Progress, "You are the only person here", kit::link_button(Weight::Primary, "Choose characters and people", "/admin/welcome")))
        }
        (kit::columns(work, switches(user)?))
    };
    Ok(super::frame(user, StatusCode::OK, super::titled("Overview"), content))
}

pub async fn switch(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let target = |name| fields.get(name).parse().map_err(|why: String| Error::invalid(name, why));
    let change = match fields.get("stop") {
        "" => Change::Resume { target: target("resume")? },
        _ => Change::Stop { target: target("stop")? },
    };
    Ok(super::after(user, user.platform.change(&user.actor, change).await?, "/admin"))
}

fn request_list(waiting: &[RequestView]) -> Markup {
    html! {
        @if waiting.is_empty() {
            p.muted { "None. A change that loosens a control waits here." }
        } @else {
            ul.entries {
                @for request in waiting {
                    li {
                        div {
                            a href={ "/admin/requests/" (request.id) } { (kit::text(&requests::title(&request.change))) }
                            ul.facts { li { (kit::text(&request.by)) } li { (kit::time(request.at)) } }
                        }
                        @if request.cannot_approve.is_none() || request.needs_sign_in { (kit::tag(Tone::Attention, "Yours to decide")) }
                    }
                }
            }
        }
    }
}

fn stuck_list(piles: &[Stuck]) -> Markup {
    if piles.is_empty() {
        return html! { p.muted { "Nothing is overdue or held, and every approval has someone who can give it." } };
    }
    html! {
        ul.entries {
            @for Stuck { obstacle, count, cases } in piles {
                @let (what, advice) = explain(obstacle);
                li {
                    div {
                        strong { (kit::message(&what)) }
                        p.muted { (advice) }
                        @for (case, since) in cases {
                            ul.facts { li { (kit::code(&case.to_string())) } li { @if *obstacle == Obstacle::Held { "opened " } @else { "since " } (kit::time(*since)) } }
                        }
                    }
                    (kit::tag(Tone::Attention, &format!("{count}{}", if *count >= MOST_COUNTED { " or more" } else { "" })))
                }
            }
        }
    }
}

fn explain(obstacle: &Obstacle) -> (String, &'static str) {
    match obstacle {
        Obstacle::Overdue { lane } => (
            format!("Overdue jobs in the lane `{lane}`"),
            "No worker has taken them for over a minute. The service may be slow, or at its limit.",
        ),
        Obstacle::Held => (
            "Cases with held actions".to_owned(),
            "They are approved, and go out when the stop or alarm that holds them has ended.",
        ),
        Obstacle::NoApprover { character, risk } => (
            format!("Approvals that nobody can give: {character}, {risk} risk"),
            "Add an approver who did not help to make them.",
        ),
        Obstacle::Untouched(TaskKind::OutcomeUnknown) => (
            "Unknown outcomes, open for over a day".to_owned(),
            "Ask the staff to find out whether these were carried out.",
        ),
        Obstacle::Untouched(_) => (
            "Failed steps, open for over a day".to_owned(),
            "Ask the staff to retry them, or to give them up.",
        ),
    }
}

fn switches(user: &User) -> Result<Markup> {
    let stops = user.platform.stops(&user.actor)?;
    let names = user.platform.switches(&user.actor)?;
    let list = html! {
        ul.entries {
            @for (target, name) in &names {
                @let (stop, value) = (stops.iter().find(|stop| stop.target == *target), target.to_string());
                li {
                    div {
                        (kit::text(name))
                        ul.facts {
                            @match target { Target::All => {}, Target::Character(_) => li { "Character" }, Target::Connector(_) => li { "Connector" } }
                            @if let Some(stop) = stop { li { (kit::tag(Tone::Bad, "Stopped")) } li { (kit::text(&stop.by)) } li { (kit::time(stop.at)) } }
                        }
                    }
                    @match stop {
                        Some(_) => (kit::named_button(Weight::Primary, "Resume", name, ("resume", &value))),
                        None => (kit::named_button(Weight::Danger, "Stop", name, ("stop", &value))),
                    }
                }
            }
        }
    };
    Ok(kit::card(
        "Stop switches",
        None,
        html! {
            p.muted { "A stop holds approved actions until you resume. Cases go on, and nothing is lost." }
            (user.form(list))
        },
    ))
}
