//! The channels' webhooks, and what staff do with a conversation.

use actix_web::{
    HttpRequest, HttpResponse, delete, get,
    http::header,
    post,
    web::{Data, Path, Payload},
};
use countersign_platform::{Error, Hook, Platform};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::{Created, Done},
    request::{self, Caller},
};

/// WhatsApp's largest batch is 3 MB.
const MOST_HOOK_BYTES: usize = 4 << 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct Written {
    /// The action's.
    id: String,
    /// `pending`, unless your sending it was its approval.
    state: &'static str,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// Its place among the case's `messages`, from 0.
    message: usize,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    into: String,
}

/// Writes to the case's sender, through the gateway.
#[utoipa::path(tag = "conversations", request_body = Reply, responses((status = 201, body = Written), Problem))]
#[post("/api/v1/cases/{id}/replies")]
pub async fn reply(caller: Caller, id: Path<String>, body: Payload) -> Result<HttpResponse, Problem> {
    let Reply { text } = request::json(body).await?;
    let (id, state) = caller.platform.write_reply(&caller.actor, request::id(&id, "case")?, &text).await?;
    Ok(HttpResponse::Created().json(Written { id: id.to_string(), state: state.as_str() }))
}

/// Opens a new case from one of this case's messages.
#[utoipa::path(tag = "conversations", request_body = Split, responses((status = 201, body = Created), Problem))]
#[post("/api/v1/cases/{id}/split")]
pub async fn split(caller: Caller, id: Path<String>, body: Payload) -> Result<HttpResponse, Problem> {
    let Split { message } = request::json(body).await?;
    Ok(Created::respond(caller.platform.split(&caller.actor, request::id(&id, "case")?, message).await?))
}

/// Copies this case's messages and files to another open case of the same sender, and cancels it.
#[utoipa::path(tag = "conversations", request_body = Merge, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/merge")]
pub async fn merge(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Merge { into } = request::json(body).await?;
    Ok(caller
        .platform
        .merge(&caller.actor, request::id(&id, "case")?, request::id(&into, "case")?)
        .await?
        .into())
}

/// Unlinks your chat on one channel.
#[utoipa::path(tag = "conversations", responses((status = 200, body = Done), Problem))]
#[delete("/api/v1/chat-links/{channel}")]
pub async fn unlink_chat(caller: Caller, channel: Path<String>) -> Result<Done, Problem> {
    Ok(caller.platform.unlink_chat(&caller.actor, &channel).await?.into())
}

/// A channel's handshake.
#[utoipa::path(tag = "conversations", security(()), responses((status = 200, body = String), Problem))]
#[get("/hooks/{channel}")]
pub async fn hook_handshake(
    platform: Data<Platform>,
    channel: Path<String>,
    http: HttpRequest,
) -> Result<HttpResponse, Problem> {
    receive(&platform, &channel, &http, &[]).await
}

/// A channel's webhook, in that service's format and with its signature. Answers once all of it is durable.
#[utoipa::path(tag = "conversations", security(()), request_body = Object, responses((status = 200, body = String), Problem))]
#[post("/hooks/{channel}")]
pub async fn hook(
    platform: Data<Platform>,
    channel: Path<String>,
    http: HttpRequest,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let too_large = |_| Error::TooLarge(format!("A webhook may be at most {} MiB.", MOST_HOOK_BYTES >> 20));
    let body = body.to_bytes_limited(MOST_HOOK_BYTES).await.map_err(too_large)?;
    receive(
        &platform,
        &channel,
        &http,
        &body.map_err(|_| Problem::bad_request("The body could not be read."))?,
    )
    .await
}

async fn receive(
    platform: &Platform,
    channel: &str,
    http: &HttpRequest,
    body: &[u8],
) -> Result<HttpResponse, Problem> {
    let query: Vec<_> = url::form_urlencoded::parse(http.query_string().as_bytes()).into_owned().collect();
    let headers: Vec<_> = http
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
        .collect();
    let answer = platform
        .receive(channel, Hook { method: http.method().as_str(), query: &query, headers: &headers, body })
        .await?;
    Ok(HttpResponse::Ok()
        .content_type("text/plain; charset=utf-8")
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(answer))
}
