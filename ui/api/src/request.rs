//! Reads requests, with errors that name the cause.

use std::str::FromStr;

use actix_web::{
    FromRequest, HttpRequest,
    dev::Payload,
    http::{StatusCode, header},
    web,
};
use countersign_platform::{Actor, Error, InboxFilter, MOST_INPUT_BYTES, PageRequest, Platform};
use futures_util::{FutureExt, future::LocalBoxFuture};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use crate::Problem;

/// The person behind the bearer token, with the platform. A cookie is never enough here.
pub struct Caller {
    pub platform: web::Data<Platform>,
    pub actor: Actor,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Only items in this state.
    pub state: Option<String>,
    /// Only items of this character.
    pub character: Option<String>,
    /// For approvals and tasks: only those that you can act on.
    pub mine: Option<bool>,
    /// 50 if absent; never more than 500 are given.
    #[param(minimum = 1)]
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl FromRequest for Caller {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        async move {
            let platform = request.app_data::<web::Data<Platform>>().cloned();
            let platform = platform.ok_or_else(|| Error::Internal("the API has no platform".to_owned()))?;
            let header = request.headers().get(header::AUTHORIZATION).and_then(|header| header.to_str().ok());
            let bearer = header
                .and_then(|header| header.split_once(' '))
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            let (_, token) =
                bearer.ok_or(Error::Unauthenticated("Send a token, as `Authorization: Bearer TOKEN`."))?;
            Ok(Self { actor: platform.actor_by_token(token.trim()).await?, platform })
        }
        .boxed_local()
    }
}

impl ListQuery {
    pub fn page(&self) -> PageRequest {
        PageRequest { limit: self.limit, cursor: self.cursor.clone() }
    }

    /// Approvals and tasks are listed only while they wait.
    pub fn inbox(&self, waiting: &str) -> Result<InboxFilter, Problem> {
        if self.state.as_ref().is_some_and(|state| state != waiting) {
            return Err(Error::invalid(
                "state",
                format!("must be `{waiting}`; the others are on their cases"),
            )
            .into());
        }
        Ok(InboxFilter { character: self.character.clone(), mine: self.mine.unwrap_or(false) })
    }
}

/// A blank parameter counts as absent, as a form or a script's unset variable means it.
pub fn query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, Problem> {
    let given =
        url::form_urlencoded::parse(request.query_string().as_bytes()).filter(|(_, value)| !value.is_empty());
    let given = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    let fields = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(given.as_bytes()));
    serde_path_to_error::deserialize(fields)
        .map_err(|error| misshapen("", &error.path().to_string(), error.inner()))
}

/// A malformed id names nothing, like an unknown one.
pub fn id<T: FromStr>(text: &str, what: &'static str) -> Result<T, Problem> {
    text.parse().map_err(|_| Error::NotFound(what).into())
}

pub async fn json<T: DeserializeOwned>(body: web::Payload) -> Result<T, Problem> {
    let bytes = body.to_bytes_limited(MOST_INPUT_BYTES).await.map_err(|_| too_large())?;
    parse("", &bytes.map_err(|error| Problem::bad_request(format!("The body could not be read: {error}.")))?)
}

pub fn parse<T: DeserializeOwned>(field: &str, bytes: &[u8]) -> Result<T, Problem> {
    let not_json = |error: &serde_json::Error| {
        let subject = if field.is_empty() { "The body".to_owned() } else { format!("`{field}`") };
        Problem::bad_request(format!("{subject} is not valid JSON in UTF-8: {error}."))
    };
    let mut json =
        serde_json::Deserializer::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| match error.inner() {
        cause if cause.is_data() => misshapen(field, &error.path().to_string(), cause),
        cause => not_json(cause),
    })?;
    json.end().map_err(|error| not_json(&error))?;
    Ok(value)
}

pub fn shaped<T: DeserializeOwned>(value: serde_json::Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| misshapen("", &error.path().to_string(), error.inner()))
}

pub fn too_large() -> Problem {
    let limit = format!("JSON may be at most {} MiB. Send documents as files.", MOST_INPUT_BYTES >> 20);
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, limit)
}

fn misshapen(parent: &str, path: &str, cause: &dyn std::fmt::Display) -> Problem {
    let error = countersign_types::FieldErrors::one(
        path.trim_start_matches('.'),
        format!("is not valid: {:.300}", cause.to_string()),
    );
    Error::Invalid(error.under(parent)).into()
}
