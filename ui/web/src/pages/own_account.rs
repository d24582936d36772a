//! A person's own tokens and delegations.

use std::time::Duration;

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{Error, NewDelegation, Result, Scope, Secret, Tongue};
use countersign_types::Timestamp;
use maud::{Markup, html};

use super::admin;
use crate::{
    parts::grants,
    respond::{self, redirect, status_of_form},
    submission::Submission,
    visit::User,
};

const DAY: Duration = Duration::from_secs(24 * 3600);
const LABELS: [(&str, &str); 6] = [
    ("language", "Your language"),
    ("name", "The token's name"),
    ("scopes", "Its scopes"),
    ("to", "Your stand-in"),
    ("starts_at", "The first day"),
    ("ends_at", "The last day"),
];

pub async fn page(user: &User) -> Result<HttpResponse> {
    Ok(show(user, &Posted::default(), &[]))
}

pub async fn change(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    if let Some(ended) = grants::end(user, &fields).await? {
        return Ok(ended);
    }
    let done = match fields.get("do") {
        "language" => {
            let set = user.platform.set_own_language(&user.actor, fields.get("language")).await;
            set.map(|()| redirect("/account?done=applied"))
        }
        "delegate" => delegate(user, &fields).await.map(|()| redirect("/account?done=applied")),
        _ => {
            let scopes: Vec<_> =
                Scope::ALL.into_iter().filter(|scope| !fields.get(scope.as_str()).is_empty()).collect();
            let created = user.platform.create_own_token(&user.actor, fields.get("name"), &scopes).await;
            created.map(|secret| new_token(user, fields.get("name"), &secret))
        }
    };
    done.or_else(|error| Ok(show(user, &fields, &respond::labelled_problems(error, &LABELS)?)))
}

async fn delegate(user: &User, fields: &Posted) -> Result<()> {
    let (character, to) =
        fields.get("to").split_once(' ').ok_or_else(|| Error::invalid("to", "must be chosen"))?;
    let day = |name| {
        Timestamp::parse(&format!("{}T00:00:00Z", fields.get(name).trim()))
            .ok_or_else(|| Error::invalid(name, "must be a date, like 2027-03-31"))
    };
    let starts_at = (!fields.get("starts_at").is_empty()).then(|| day("starts_at")).transpose()?;
    let new = NewDelegation {
        to: to.to_owned(),
        character: character.to_owned(),
        starts_at,
        ends_at: day("ends_at")? + DAY,
    };
    user.platform.delegate(&user.actor, &new).await.map(drop)
}

fn new_token(user: &User, name: &str, secret: &Secret) -> HttpResponse {
    let content = html! {
        div.narrow.stack {
            (kit::banner(Tone::Attention, "Shown only this once", html! { p { "Whoever has it acts as you, so keep it like a password." } }))
            (kit::shown_once(name, secret.reveal()))
            p.muted { "Send it as " (kit::code("Authorization: Bearer …")) " to " (kit::code("/api/v1")) "." }
            div { (kit::link_button(Weight::Plain, "Back to my account", "/account")) }
        }
    };
    admin::frame(user, status_of_form(&[]), admin::titled("Copy your token"), content)
}

fn show(user: &User, typed: &Posted, problems: &[Problem]) -> HttpResponse {
    let me = user.actor.view();
    let mut delegations = user.platform.delegations(&user.actor);
    delegations.retain(|lent| lent.parties.contains(&me.id));
    let tokens = kit::card(
        "Tokens",
        None,
        html! {
            (grants::tokens(user, &user.platform.own_tokens(&user.actor)))
            (kit::disclosure("new-token", "Make a token", typed.get("do") == "token", token_form(user, typed, problems)))
        },
    );
    let lent = kit::card(
        "Delegations",
        None,
        html! { (grants::delegations(user, &delegations)) (delegation_form(user, typed, problems)) },
    );
    let bar = IdentityBar {
        facts: [kit::text(&me.name), kit::text(&me.email)]
            .into_iter()
            .chain(me.groups.iter().map(|group| kit::tag(Tone::Neutral, group)))
            .collect(),
        actions: user.platform.may_set_password(&user.actor).then(|| {
            kit::link_button(
                Weight::Plain,
                if me.has_password { "Change password" } else { "Set a password" },
                "/password",
            )
        }),
        ..admin::titled("My account")
    };
    admin::frame(
        user,
        status_of_form(problems),
        bar,
        html! {
            (kit::error_summary(problems))
            (kit::columns(
                html! { (lent) (tokens) },
                html! {
                    (kit::tile("Sign-in and sessions", "Add a second step, and see where you are signed in.", "/account/sign-in"))
                    (kit::tile("Approve from chat", "Link Telegram or WhatsApp, and decide there.", "/account/chats"))
                    (language_card(user, problems))
                },
            ))
        },
    )
}

fn language_card(user: &User, problems: &[Problem]) -> Markup {
    let mut options = Vec::from_iter(Tongue::all().map(|language| (language.code(), language.name())));
    options.sort_by_key(|&(_, name)| name);
    let form = user.form(html! {
        (Field::new("language", "The language that you read", problems)
            .hint("Where a decision holds another, you are offered a translation. The pages stay in English.")
            .choice(&options, user.actor.language().code()))
        div { (kit::named_button(Weight::Plain, "Save the language", "", ("do", "language"))) }
    });
    kit::card("Language", None, form)
}

fn token_form(user: &User, typed: &Posted, problems: &[Problem]) -> Markup {
    let offered = user.platform.scopes_on_offer(&user.actor);
    let must_sign_in = offered.len() > Scope::DEFAULT.len() && !user.platform.signed_in_recently(&user.actor);
    let scopes = html! {
        @for scope in offered {
            @let ticked = if typed.get("do") == "token" { !typed.get(scope.as_str()).is_empty() } else { Scope::DEFAULT.contains(&scope) };
            (kit::checkbox(scope.as_str(), ticked, html! { (scope.as_str()) br; span.muted { (meaning(scope)) } }))
        }
        @if must_sign_in { p { "To give it more than read and write, " a href="/sign-in?next=/account" { "sign in again" } " first." } }
    };
    user.form(html! {
        (Field::new("name", "Name", problems).hint("What will use it, so that you know it later.").input("text", "off", typed.get("name")))
        (Field::new("scopes", "Scopes", problems).group(scopes))
        div { (kit::named_button(Weight::Primary, "Make the token", "", ("do", "token"))) }
    })
}

fn meaning(scope: Scope) -> &'static str {
    match scope {
        Scope::Read => "Reads all that you can read.",
        Scope::Write => "Opens cases and completes tasks.",
        Scope::Propose => "Over MCP, opens cases and proposes actions.",
        Scope::Approve => "Approves in your name, except critical actions.",
        Scope::Admin => "Changes people and settings in your name.",
    }
}

fn delegation_form(user: &User, typed: &Posted, problems: &[Problem]) -> Markup {
    let (stand_ins, characters) =
        (user.platform.stand_ins(&user.actor), user.platform.characters(&user.actor));
    let choices = stand_ins.iter().flat_map(|(slug, people)| {
        let character = characters.iter().find(|known| known.slug == *slug).map_or(slug, |known| &known.name);
        people.iter().map(move |person| {
            (format!("{slug} {}", person.email), format!("{}, for {character}", person.name))
        })
    });
    let choices: Vec<_> = choices.collect();
    let options: Vec<_> = choices.iter().map(|(value, label)| (value.as_str(), label.as_str())).collect();
    if options.is_empty() {
        return html! { p.muted { "An approver can let one of the same character's staff stand in for a time." } };
    }
    let form = user.form(html! {
        (Field::new("to", "Who stands in for you", problems).choice(&options, typed.get("to")))
        (Field::new("starts_at", "First day", problems).optional().hint("From now, if you leave it empty.").input("date", "off", typed.get("starts_at")))
        (Field::new("ends_at", "Last day", problems).hint("Up to 92 days. Days end at midnight UTC.").input("date", "off", typed.get("ends_at")))
        div { (kit::named_button(Weight::Primary, "Delegate", "", ("do", "delegate"))) }
    });
    kit::disclosure("new-delegation", "Delegate my approvals", typed.get("do") == "delegate", form)
}
