use actix_web::{
    HttpRequest, HttpResponse, delete, get, patch,
    web::{Json, Path, Payload},
};
use countersign_platform::{Error, PageRequest, RecordFilter, RecordWrite, Written};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Problem,
    reply::Items,
    request::{self, Caller},
};

#[derive(Serialize, ToSchema)]
pub struct Record {
    key: String,
    version: i64,
    #[schema(value_type = Object)]
    values: Value,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RecordQuery {
    /// An indexed field, together with `equals`.
    field: Option<String>,
    equals: Option<String>,
    #[param(minimum = 1)]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordPatch {
    /// The fields to change. Null removes one.
    #[schema(value_type = Object)]
    values: Map<String, Value>,
    /// The version that you read, or 0 if it must be new. 409 if it is another by now.
    version: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Saved {
    Now {
        version: i64,
    },
    /// A risk rule reads one of its fields, so the change waits for approval in this case.
    Proposed {
        case_id: String,
    },
}

/// Lists a character's records of one type, in the order of their keys.
#[utoipa::path(tag = "records", params(RecordQuery), responses((status = 200, body = Items<Record>), Problem))]
#[get("/api/v1/characters/{slug}/records/{kind}")]
pub async fn list_records(
    caller: Caller,
    path: Path<(String, String)>,
    http: HttpRequest,
) -> Result<Json<Items<Record>>, Problem> {
    let RecordQuery { field, equals, limit, cursor } = request::query(&http)?;
    let filter = filter(field, equals)?;
    Ok(Json(
        caller
            .platform
            .records(&caller.actor, &path.0, &path.1, &filter, &PageRequest { limit, cursor })
            .await?
            .into(),
    ))
}

pub fn filter(field: Option<String>, equals: Option<String>) -> Result<RecordFilter, Error> {
    if field.is_some() != equals.is_some() {
        return Err(Error::invalid("field", "and `equals` go together"));
    }
    Ok(field.zip(equals.map(Value::String)))
}

/// Gives one record.
#[utoipa::path(tag = "records", responses((status = 200, body = Record), Problem))]
#[get("/api/v1/characters/{slug}/records/{kind}/{key}")]
pub async fn get_record(
    caller: Caller,
    path: Path<(String, String, String)>,
) -> Result<Json<Record>, Problem> {
    Ok(Json(caller.platform.record(&caller.actor, &path.0, &path.1, &path.2).await?.into()))
}

/// Creates a record, or changes the fields that the body names.
#[utoipa::path(tag = "records", request_body = RecordPatch, responses((status = 200, body = Saved), (status = 202, body = Saved), Problem))]
#[patch("/api/v1/characters/{slug}/records/{kind}/{key}")]
pub async fn save_record(
    caller: Caller,
    path: Path<(String, String, String)>,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let (RecordPatch { values, version }, (slug, kind, key)) =
        (request::json(body).await?, path.into_inner());
    write(caller, &slug, RecordWrite { kind, key, values: Some(values), version }).await
}

/// Deletes a record.
#[utoipa::path(tag = "records", responses((status = 200, body = Saved), (status = 202, body = Saved), Problem))]
#[delete("/api/v1/characters/{slug}/records/{kind}/{key}")]
pub async fn delete_record(
    caller: Caller,
    path: Path<(String, String, String)>,
) -> Result<HttpResponse, Problem> {
    let (slug, kind, key) = path.into_inner();
    write(caller, &slug, RecordWrite { kind, key, values: None, version: None }).await
}

async fn write(caller: Caller, slug: &str, write: RecordWrite) -> Result<HttpResponse, Problem> {
    Ok(match caller.platform.write_record(&caller.actor, slug, &write).await? {
        Written::Now { version } => HttpResponse::Ok().json(Saved::Now { version }),
        Written::Proposed { case } => {
            HttpResponse::Accepted().json(Saved::Proposed { case_id: case.to_string() })
        }
    })
}

impl From<countersign_platform::Record> for Record {
    fn from(countersign_platform::Record { key, version, values }: countersign_platform::Record) -> Self {
        Self { key, version, values }
    }
}
