//! Tokens and delegations, as their owner and an admin both see and end them.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Posted, Tone, Weight};
use countersign_platform::{DelegationView, Error, Result, Scope, TokenView};
use maud::{Markup, html};

use crate::{respond::redirect, visit::User};

pub fn tokens(user: &User, tokens: &[TokenView]) -> Markup {
    if tokens.is_empty() {
        return html! { p.muted { "No tokens." } };
    }
    user.form(html! {
        ul.entries {
            @for token in tokens {
                @let name = if token.name.is_empty() { format!("Token {}", token.id.short()) } else { token.name.clone() };
                li {
                    div {
                        (kit::text(&name))
                        ul.facts {
                            @for scope in &token.scopes {
                                li { (kit::tag(if Scope::DEFAULT.contains(scope) { Tone::Neutral } else { Tone::Attention }, scope.as_str())) }
                            }
                            li { (kit::time(token.created_at)) }
                        }
                    }
                    (kit::named_button(Weight::Danger, "Revoke", &name, ("revoke", &token.id.to_string())))
                }
            }
        }
    })
}

pub fn delegation(lent: &DelegationView) -> Markup {
    html! {
        div {
            p { (kit::text(&lent.to)) " stands in for " (kit::text(&lent.from)) }
            ul.facts { li { (kit::text(&lent.character)) } li { (kit::time(lent.starts_at)) " to " (kit::time(lent.ends_at)) } }
        }
    }
}

pub fn delegations(user: &User, delegations: &[DelegationView]) -> Markup {
    if delegations.is_empty() {
        return html! { p.muted { "No delegations." } };
    }
    user.form(html! {
        ul.entries {
            @for lent in delegations {
                li { (delegation(lent)) (kit::named_button(Weight::Danger, "End", &format!("the delegation to {}", lent.to), ("end", &lent.id.to_string()))) }
            }
        }
    })
}

/// Answers a press of one of the buttons above. One that is already gone needs no second ending.
pub async fn end(user: &User, fields: &Posted) -> Result<Option<HttpResponse>> {
    let ended = match (fields.get("revoke").parse(), fields.get("end").parse()) {
        (Ok(token), _) => user.platform.revoke_token(&user.actor, token).await,
        (_, Ok(delegation)) => user.platform.end_delegation(&user.actor, delegation).await,
        _ => return Ok(None),
    };
    match ended {
        Ok(()) => Ok(Some(redirect(&format!("{}?done=applied", user.visit.path())))),
        Err(Error::NotFound(_)) => Ok(Some(redirect(user.visit.path()))),
        Err(error) => Err(error),
    }
}
