//! Rehearsals of settings. They need a token with the `admin` scope.

use actix_web::{
    get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{CaseDifference, Chosen, Findings, RehearsalView};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    Problem,
    request::{self, Caller},
};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewRehearsal {
    #[schema(value_type = Object)]
    values: Map<String, Value>,
    #[schema(value_type = Object)]
    oversight: Map<String, Value>,
}

#[derive(Serialize, ToSchema)]
pub struct Rehearsal {
    id: String,
    /// Until then, the figures are of the `done` newest cases.
    finished: bool,
    done: usize,
    all: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    summary: Vec<String>,
    #[schema(value_type = std::collections::BTreeMap<String, usize>)]
    findings: Findings,
    /// Each has a `case_id` and its `changes`. Only cases that the caller may read.
    #[schema(value_type = Vec<Object>)]
    cases: Vec<CaseDifference>,
    unlisted: usize,
}

fn answer(view: RehearsalView) -> Json<Rehearsal> {
    let RehearsalView { id, finished, done, all, failure, summary, findings, cases, unlisted, .. } = view;
    Json(Rehearsal { id: id.to_string(), finished, done, all, failure, summary, findings, cases, unlisted })
}

/// Replays past cases under the settings that the body names, and changes nothing.
#[utoipa::path(tag = "admin", request_body = NewRehearsal, responses((status = 200, body = Rehearsal), Problem))]
#[post("/api/v1/admin/characters/{slug}/rehearsals")]
pub async fn rehearse(caller: Caller, slug: Path<String>, body: Payload) -> Result<Json<Rehearsal>, Problem> {
    let NewRehearsal { values, oversight } = request::json(body).await?;
    Ok(answer(caller.platform.rehearse(&caller.actor, &slug, &Chosen { values, oversight }).await?))
}

/// Follows a rehearsal, on the node that runs it.
#[utoipa::path(tag = "admin", responses((status = 200, body = Rehearsal), Problem))]
#[get("/api/v1/admin/rehearsals/{id}")]
pub async fn get_rehearsal(caller: Caller, id: Path<String>) -> Result<Json<Rehearsal>, Problem> {
    let id = request::id(&id, "rehearsal")?;
    Ok(answer(caller.platform.rehearsal(&caller.actor, id)?))
}
