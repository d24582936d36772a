//! A character's track record, and spot checks of what it did by itself.

use actix_web::{
    HttpRequest, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{OperationRecord, SpotCheckRow};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::Items,
    request::{self, Caller, ListQuery},
};

#[derive(Serialize, ToSchema)]
pub struct TrackRecord {
    /// For each operation. A share has its `count`, what it is `of`, and a 95% interval from `low` to `high` percent.
    #[schema(value_type = Vec<Object>)]
    items: Vec<OperationRecord>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSpotCheck {
    /// What was wrong. Leave it out if the action was right.
    objection: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct SpotChecked {
    /// The mode that the character fell to, if this made it fall.
    autonomy: Option<String>,
}

/// Gives what people made of a character's proposals in the last 90 days.
#[utoipa::path(tag = "admin", responses((status = 200, body = TrackRecord), Problem))]
#[get("/api/v1/admin/characters/{slug}/record")]
pub async fn track_record(caller: Caller, slug: Path<String>) -> Result<Json<TrackRecord>, Problem> {
    Ok(Json(TrackRecord { items: caller.platform.track_record(&caller.actor, &slug).await? }))
}

#[derive(Serialize, ToSchema)]
pub struct OpenSpotCheck {
    /// The action, which `GET /approvals/{id}` gives in full.
    id: String,
    case_id: String,
    title: String,
}

impl From<SpotCheckRow> for OpenSpotCheck {
    fn from(row: SpotCheckRow) -> Self {
        Self { id: row.id.to_string(), case_id: row.id.case.to_string(), title: row.title }
    }
}

/// Lists the sampled actions that wait for you to check them.
#[utoipa::path(tag = "approvals", params(ListQuery), responses((status = 200, body = Items<OpenSpotCheck>), Problem))]
#[get("/api/v1/spot-checks")]
pub async fn list_spot_checks(
    caller: Caller,
    http: HttpRequest,
) -> Result<Json<Items<OpenSpotCheck>>, Problem> {
    let query: ListQuery = request::query(&http)?;
    Ok(Json(caller.platform.spot_checks(&caller.actor, &query.inbox("open")?, &query.page()).await?.into()))
}

/// Says whether a sampled action was right.
#[utoipa::path(tag = "approvals", request_body = NewSpotCheck, responses((status = 200, body = SpotChecked), Problem))]
#[post("/api/v1/spot-checks/{id}")]
pub async fn spot_check(
    caller: Caller,
    id: Path<String>,
    body: Payload,
) -> Result<Json<SpotChecked>, Problem> {
    let NewSpotCheck { objection } = request::json(body).await?;
    let id = request::id(&id, "spot check")?;
    let fallen = caller.platform.spot_check(&caller.actor, id, objection.as_deref()).await?;
    Ok(Json(SpotChecked { autonomy: fallen.map(|mode| mode.to_string()) }))
}
