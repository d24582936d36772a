//! To the identity provider and back.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::Problem;
use countersign_platform::{Error, Result};

use super::account::{enter, sign_in_form};
use crate::{
    respond::{redirect, status_of},
    visit::Visit,
};

const TRIP: &str = "countersign-trip";

/// Someone who is signed in already is signing in again, and has to do so at the provider too.
pub async fn leave(visit: &Visit) -> Result<HttpResponse> {
    let (afresh, next) = (visit.actor().await.is_ok(), visit.query("next").unwrap_or_default());
    match visit.platform.begin_sign_on(afresh, &next).await {
        Ok((url, trip)) => visit.with_cookie(redirect(&url), TRIP, Some(trip.reveal())),
        Err(error) => refuse(visit, error).await,
    }
}

/// The one GET that changes something: the protocol brings the browser back this way.
pub async fn come_back(visit: &Visit) -> Result<HttpResponse> {
    let Some(code) = visit.query("code") else {
        // Anyone can write this address, so none of its words are shown.
        return refuse(visit, Error::Unauthenticated("The provider did not sign you in.")).await;
    };
    let (trip, state) = (visit.cookie(TRIP).unwrap_or_default(), visit.query("state").unwrap_or_default());
    match visit.platform.finish_sign_on(&trip, &state, &code, &visit.client()).await {
        Ok((secret, next)) => visit.with_cookie(enter(visit, &secret, Some(next)).await?, TRIP, None),
        Err(error) => refuse(visit, error).await,
    }
}

async fn refuse(visit: &Visit, error: Error) -> Result<HttpResponse> {
    let status = match error {
        Error::Unauthenticated(_) | Error::Forbidden(_) => status_of(&error),
        Error::Unavailable(_) => StatusCode::BAD_GATEWAY,
        other => return Err(other),
    };
    sign_in_form(visit, status, "", &[Problem::general(error.to_string())]).await
}
