//! Erasures, legal holds and one person's data. Searches are posted, so that no name gets into an address.

use actix_web::{
    HttpRequest, HttpResponse, delete, get,
    http::header::ContentDisposition,
    post,
    web::{Json, Path, Payload},
};
use countersign_platform::{ErasureItem, ErasureKind, ErasureRequest, Error, Extent, PageRequest, Selection};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Problem,
    cases::CaseSummary,
    reply::{Created, Done, Items},
    request::{self, Caller},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// E-mail addresses, phone numbers, chat ids and full names. Any one is a match.
    identifiers: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SubjectExport {
    identifiers: Vec<String>,
    /// Leaves out the other matches.
    only: Option<Erasables>,
}

/// Ids, as a search gives them.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Erasables {
    cases: Vec<String>,
    records: Vec<String>,
    uploads: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewErasure {
    erase: Erasables,
    /// For the approver. It is deleted with the decision.
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "decision", rename_all = "snake_case", deny_unknown_fields)]
pub enum ErasureDecision {
    Approve { digest: String },
    Decline,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHold {
    reason: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HoldsQuery {
    #[param(minimum = 1)]
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Erasable {
    /// `case`, `record` or `upload`.
    kind: &'static str,
    id: String,
    character: String,
    title: String,
    why: &'static str,
    /// Whether it is a case that erasure would also end.
    open: bool,
    /// Why it cannot be erased now.
    obstacle: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Matches {
    items: Vec<Erasable>,
    /// Whether there are cases that you may not read, and so did not search.
    partial: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Erasure {
    id: String,
    by: String,
    at: String,
    reason: String,
    /// Why you cannot approve it, or null.
    cannot_approve: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ErasureInFull {
    #[serde(flatten)]
    request: Erasure,
    /// Of `goes`. An approval names it.
    digest: String,
    goes: Vec<Erasable>,
    /// These may still hold some of the data.
    stays: Vec<Erasable>,
}

/// Finds the cases, records and uploads that hold one person's data.
#[utoipa::path(tag = "erasure", request_body = Subject, responses((status = 200, body = Matches), Problem))]
#[post("/api/v1/personal-data/search")]
pub async fn find_person(caller: Caller, body: Payload) -> Result<Json<Matches>, Problem> {
    let Subject { identifiers } = request::json(body).await?;
    let items = erasables(caller.platform.find_person(&caller.actor, &identifiers).await?);
    Ok(Json(Matches { items, partial: caller.platform.sees_only_part(&caller.actor).await? }))
}

/// Gives what a search finds as a ZIP file, and records that in the ledger.
#[utoipa::path(tag = "erasure", request_body = SubjectExport, responses((status = 200, content_type = "application/zip"), Problem))]
#[post("/api/v1/personal-data/export")]
pub async fn export_person(caller: Caller, body: Payload) -> Result<HttpResponse, Problem> {
    let SubjectExport { identifiers, only } = request::json(body).await?;
    let only = only.map(Erasables::selection).transpose()?;
    let zip = caller.platform.export_person(&caller.actor, &identifiers, only.as_ref()).await?;
    Ok(HttpResponse::Ok()
        .content_type("application/zip")
        .insert_header(ContentDisposition::attachment("personal-data.zip"))
        .body(zip))
}

/// Asks for an erasure, which another person must approve.
#[utoipa::path(tag = "erasure", request_body = NewErasure, responses((status = 201, body = Created), Problem))]
#[post("/api/v1/erasures")]
pub async fn request_erasure(caller: Caller, body: Payload) -> Result<HttpResponse, Problem> {
    let NewErasure { erase, reason } = request::json(body).await?;
    Ok(Created::respond(caller.platform.request_erasure(&caller.actor, erase.selection()?, &reason).await?))
}

/// Lists the erasures that wait for approval, oldest first.
#[utoipa::path(tag = "erasure", responses((status = 200, body = Items<Erasure>), Problem))]
#[get("/api/v1/erasures")]
pub async fn list_erasures(caller: Caller) -> Result<Json<Items<Erasure>>, Problem> {
    Ok(Items::all(caller.platform.erasure_requests(&caller.actor).await?, Erasure::from))
}

/// Gives an erasure that waits, with all that it would take now.
#[utoipa::path(tag = "erasure", responses((status = 200, body = ErasureInFull), Problem))]
#[get("/api/v1/erasures/{id}")]
pub async fn get_erasure(caller: Caller, id: Path<String>) -> Result<Json<ErasureInFull>, Problem> {
    let (request, extent) =
        caller.platform.erasure_request(&caller.actor, request::id(&id, "erasure")?).await?;
    let (digest, Extent { goes, stays }) = (extent.digest().to_string(), extent);
    Ok(Json(ErasureInFull {
        request: request.into(),
        digest,
        goes: erasables(goes),
        stays: erasables(stays),
    }))
}

/// Approves an erasure and carries it out, or declines it. Answers with what was erased.
#[utoipa::path(tag = "erasure", request_body = ErasureDecision, responses((status = 200, body = Erasables), Problem))]
#[post("/api/v1/erasures/{id}/decision")]
pub async fn decide_erasure(
    caller: Caller,
    id: Path<String>,
    body: Payload,
) -> Result<Json<Erasables>, Problem> {
    let (platform, id) = (&caller.platform, request::id(&id, "erasure")?);
    let erased = match request::json(body).await? {
        ErasureDecision::Approve { digest } => platform.approve_erasure(&caller.actor, id, &digest).await?,
        ErasureDecision::Decline => {
            platform.decline_erasure(&caller.actor, id).await.map(|()| Selection::default())?
        }
    };
    let [cases, records, uploads] = [erased.cases, erased.records, erased.uploads]
        .map(|ids| ids.iter().map(ToString::to_string).collect());
    Ok(Json(Erasables { cases, records, uploads }))
}

/// Keeps a case from erasure and from retention.
#[utoipa::path(tag = "erasure", request_body = NewHold, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/hold")]
pub async fn place_hold(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let NewHold { reason } = request::json(body).await?;
    Ok(caller.platform.place_hold(&caller.actor, request::id(&id, "case")?, &reason).await?.into())
}

/// Lifts a case's legal hold. Only an approver may.
#[utoipa::path(tag = "erasure", responses((status = 200, body = Done), Problem))]
#[delete("/api/v1/cases/{id}/hold")]
pub async fn lift_hold(caller: Caller, id: Path<String>) -> Result<Done, Problem> {
    Ok(caller.platform.lift_hold(&caller.actor, request::id(&id, "case")?).await?.into())
}

/// Lists the cases under legal hold, newest first.
#[utoipa::path(tag = "erasure", params(HoldsQuery), responses((status = 200, body = Items<CaseSummary>), Problem))]
#[get("/api/v1/holds")]
pub async fn list_holds(caller: Caller, http: HttpRequest) -> Result<Json<Items<CaseSummary>>, Problem> {
    let HoldsQuery { limit, cursor } = request::query(&http)?;
    Ok(Json(caller.platform.held_cases(&caller.actor, &PageRequest { limit, cursor }).await?.into()))
}

impl Erasables {
    fn selection(self) -> Result<Selection, Error> {
        let mut selection = Selection::default();
        for (kind, ids) in [
            (ErasureKind::Case, self.cases),
            (ErasureKind::Record, self.records),
            (ErasureKind::Upload, self.uploads),
        ] {
            for id in ids {
                selection.add(kind, id.parse().map_err(|_| Error::NotFound(kind.as_str()))?);
            }
        }
        Ok(selection)
    }
}

fn erasables(items: Vec<ErasureItem>) -> Vec<Erasable> {
    let erasable = |item: ErasureItem| Erasable {
        kind: item.kind.as_str(),
        id: item.id.to_string(),
        why: item.reason.sentence(),
        open: item.open,
        obstacle: item.obstacle.map(|obstacle| format!("It {obstacle}.")),
        character: item.character,
        title: item.title,
    };
    items.into_iter().map(erasable).collect()
}

impl From<ErasureRequest> for Erasure {
    fn from(ErasureRequest { id, by, at, reason, cannot_approve, .. }: ErasureRequest) -> Self {
        Self { id: id.to_string(), by, at: at.to_string(), reason, cannot_approve }
    }
}
