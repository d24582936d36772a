//! Passing work between people: claims, assignments, delegations and notices.

use actix_web::{
    HttpResponse, delete, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{DelegationView, Error, NewDelegation};
use countersign_types::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::{Created, Done, Items},
    request::{self, Caller},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// An e-mail address, or null for nobody in particular.
    pub to: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Delegate {
    /// The address of one of the character's staff.
    to: String,
    character: String,
    /// Now, if absent.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    #[schema(format = DateTime)]
    ends_at: String,
}

#[derive(Serialize, ToSchema)]
pub struct Delegation {
    id: String,
    from: String,
    to: String,
    character: String,
    starts_at: String,
    ends_at: String,
}

#[derive(Serialize, ToSchema)]
pub struct Notice {
    /// `assigned`, `reminder`, `escalated`, `expired` or `overdue`.
    kind: &'static str,
    case_id: String,
    at: String,
}

/// Takes an approval or a task for yourself. 409 if someone else has it.
#[utoipa::path(tag = "hand-over", responses((status = 200, body = Done), Problem))]
#[post("/api/v1/inbox/{id}/claim")]
pub async fn claim(caller: Caller, id: Path<String>) -> Result<Done, Problem> {
    Ok(caller.platform.claim(&caller.actor, request::id(&id, "item")?).await?.into())
}

/// Gives an approval or a task to someone who can complete it, or back to everyone.
#[utoipa::path(tag = "hand-over", request_body = Assignment, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/inbox/{id}/assign")]
pub async fn assign(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Assignment { to } = request::json(body).await?;
    Ok(caller.platform.assign(&caller.actor, request::id(&id, "item")?, to.as_deref()).await?.into())
}

/// Lends your place as an approver, for up to 92 days. It needs the `approve` scope.
#[utoipa::path(tag = "hand-over", request_body = Delegate, responses((status = 201, body = Created), Problem))]
#[post("/api/v1/delegations")]
pub async fn delegate(caller: Caller, body: Payload) -> Result<HttpResponse, Problem> {
    let Delegate { to, character, starts_at, ends_at } = request::json(body).await?;
    let time = |field, text: &str| {
        Timestamp::parse(text)
            .ok_or_else(|| Error::invalid(field, "must look like 2027-03-31T17:00:00+01:00"))
    };
    let starts_at = starts_at.map(|text| time("starts_at", &text)).transpose()?;
    let new = NewDelegation { to, character, starts_at, ends_at: time("ends_at", &ends_at)? };
    Ok(Created::respond(caller.platform.delegate(&caller.actor, &new).await?))
}

/// Lists the present and coming delegations that you gave or received.
#[utoipa::path(tag = "hand-over", responses((status = 200, body = Items<Delegation>), Problem))]
#[get("/api/v1/delegations")]
pub async fn list_delegations(caller: Caller) -> Json<Items<Delegation>> {
    Items::all(
        caller.platform.delegations(&caller.actor),
        |DelegationView { id, from, to, character, starts_at, ends_at, .. }| Delegation {
            id: id.to_string(),
            from,
            to,
            character,
            starts_at: starts_at.to_string(),
            ends_at: ends_at.to_string(),
        },
    )
}

/// Ends a delegation. Votes given under it and not yet acted on lapse.
#[utoipa::path(tag = "hand-over", responses((status = 200, body = Done), Problem))]
#[delete("/api/v1/delegations/{id}")]
pub async fn end_delegation(caller: Caller, id: Path<String>) -> Result<Done, Problem> {
    Ok(caller.platform.end_delegation(&caller.actor, request::id(&id, "delegation")?).await?.into())
}

/// Lists your latest hundred notices.
#[utoipa::path(tag = "hand-over", responses((status = 200, body = Items<Notice>), Problem))]
#[get("/api/v1/notices")]
pub async fn list_notices(caller: Caller) -> Result<Json<Items<Notice>>, Problem> {
    let notices = caller.platform.notices(&caller.actor).await?;
    Ok(Items::all(notices, |notice| Notice {
        kind: notice.kind.as_str(),
        case_id: notice.case.to_string(),
        at: notice.at.to_string(),
    }))
}
