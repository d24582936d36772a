//! Linking one's own chat, to be asked for approvals there.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Tone, Weight};
use countersign_platform::{ChatLinkView, Result, Secret};
use maud::{Markup, html};

use crate::{respond::redirect, submission::Submission, visit::User};

const TITLE: &str = "Approve from chat";

pub async fn page(user: &User) -> Result<HttpResponse> {
    Ok(show(user, None))
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    match fields.get("unlink") {
        "" => Ok(show(user, Some(&user.platform.chat_link_code(&user.actor).await?))),
        channel => {
            user.platform.unlink_chat(&user.actor, channel).await.map(|()| redirect(user.visit.path()))
        }
    }
}

fn show(user: &User, code: Option<&Secret>) -> HttpResponse {
    let channels = user.platform.chat_links(&user.actor);
    let advice = "Send it in a private chat with one of the accounts below, within a quarter of an hour.";
    let content = html! {
        (IdentityBar { parent: Some(("My account", "/account")), title: TITLE, facts: Vec::new(), actions: None })
        div.narrow.stack {
            @if channels.is_empty() {
                (kit::empty_state("No chat service is set up", "An admin can add Telegram or WhatsApp.", None))
            } @else {
                p { "A linked chat gets each approval that waits for you, with buttons. Critical ones link back here." }
                @if let Some(code) = code {
                    (kit::banner(Tone::Attention, "Whoever sends this can approve as you", html! { p { (advice) } }))
                    (kit::shown_once("Your message", &format!("/link {}", code.reveal())))
                } @else if !user.platform.signed_in_recently(&user.actor) {
                    div { (kit::link_button(Weight::Primary, "Sign in again to get a code", "/sign-in?next=/account/chats")) }
                } @else {
                    (user.form(html! { div { (kit::button(Weight::Primary, "Get a code")) } }))
                }
                @for channel in &channels { (card(user, channel)) }
            }
        }
    };
    user.page(TITLE, content)
}

fn card(user: &User, link: &ChatLinkView) -> Markup {
    let status =
        if link.linked_at.is_some() { (Tone::Good, "Linked") } else { (Tone::Neutral, "Not linked") };
    let content = html! {
        p { "Account " strong { (kit::text(&link.account)) } @if let Some(at) = link.linked_at { ", linked since " (kit::time(at)) } }
        @if link.linked_at.is_some() {
            (user.form(html! { div { (kit::named_button(Weight::Plain, "Unlink", &link.title, ("unlink", &link.channel))) } }))
        }
    };
    kit::card(&link.title, Some(kit::tag(status.0, status.1)), content)
}
