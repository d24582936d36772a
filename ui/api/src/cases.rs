use std::sync::Arc;

use actix_multipart::{Field, Multipart, MultipartError};
use actix_web::{
    HttpMessage, HttpRequest, HttpResponse, get,
    http::header::ContentDisposition,
    post,
    web::{Json, Path, Payload},
};
use countersign_platform::{
    CaseRow, CaseView, EntryView, Error, MOST_FILE_BYTES, MOST_FILES, MOST_INPUT_BYTES, MOST_UPLOAD_BYTES,
    NewCase, StepView, Upload,
};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    Problem,
    approvals::Action,
    reply::{Created, Done, Items},
    request::{self, Caller},
    tasks::Task,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenCase {
    character: String,
    /// Must pass the character's input schema.
    #[schema(value_type = Object)]
    input: Value,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reopen {
    /// The step to start from. Without it, all that did not succeed runs again.
    from: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct CaseSummary {
    id: String,
    character: String,
    /// `running`, `waiting`, `needs_person`, `done` or `cancelled`.
    state: &'static str,
    outcome: Option<String>,
    title: String,
    opened_at: String,
    due_at: Option<String>,
    /// The name of the person who looks after it.
    assignee: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Case {
    #[serde(flatten)]
    summary: CaseSummary,
    /// Of the package that the case runs on.
    version: String,
    /// From then on the case has no content.
    erased_at: Option<String>,
    /// The reason for its legal hold.
    hold: Option<String>,
    #[schema(value_type = Option<Object>)]
    input: Arc<Value>,
    #[schema(value_type = Vec<Object>)]
    files: Vec<countersign_platform::FileRef>,
    /// What its tools wrote, the oldest first.
    #[schema(value_type = Vec<Object>)]
    made_files: Vec<countersign_platform::FileRef>,
    /// What the requester said on a channel, or after the case was opened.
    messages: Vec<String>,
    steps: Vec<Step>,
    actions: Vec<Action>,
    /// The open ones.
    tasks: Vec<Task>,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    id: String,
    kind: &'static str,
    /// `pending`, `running`, `succeeded`, `skipped`, `rejected`, `expired`, `failed` or `cancelled`.
    status: &'static str,
    #[schema(value_type = Value)]
    output: Option<Arc<Value>>,
    /// The version of the settings that it used.
    settings_version: Option<u64>,
    /// Why it is waiting.
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Entry {
    /// Its place in the ledger, or null for the moment before it is sealed.
    number: Option<u64>,
    at: String,
    kind: String,
    by: String,
    #[schema(value_type = Object)]
    facts: Value,
}

/// Opens a case, and answers once it is durable.
///
/// To send files, use `multipart/form-data` with the fields `character` and `input` (JSON), and
/// any number of parts that have a file name.
#[utoipa::path(
    tag = "cases",
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat under the same key returns the same case.")),
    request_body(content((OpenCase = "application/json"), (OpenCase = "multipart/form-data"))),
    responses((status = 201, body = Created), Problem),
)]
#[post("/api/v1/cases")]
pub async fn open_case(caller: Caller, http: HttpRequest, body: Payload) -> Result<HttpResponse, Problem> {
    let mut new = if http.content_type().eq_ignore_ascii_case("multipart/form-data") {
        read_parts(Multipart::new(http.headers(), body)).await?
    } else {
        let OpenCase { character, input } = request::json(body).await?;
        NewCase { character, input, ..NewCase::default() }
    };
    new.idempotency_key =
        http.headers().get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
    let id = caller.platform.open_case(&caller.actor, new).await?;
    Ok(Created::respond(id))
}

fn unreadable(error: MultipartError) -> Problem {
    Problem::bad_request(format!("The multipart body could not be read: {error}."))
}

/// `None` as soon as it passes the limit. `Field::bytes` would first read to the part's end.
async fn read_part(part: &mut Field, limit: usize) -> Result<Option<Vec<u8>>, Problem> {
    let mut bytes = Vec::new();
    while let Some(chunk) = part.try_next().await.map_err(unreadable)? {
        if bytes.len() + chunk.len() > limit {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

async fn read_parts(mut parts: Multipart) -> Result<NewCase, Problem> {
    let (mut character, mut input, mut files, mut room) = (None, None, Vec::new(), MOST_UPLOAD_BYTES);
    while let Some(mut part) = parts.try_next().await.map_err(unreadable)? {
        let field = part.name().unwrap_or_default().to_owned();
        let file_name = part.content_disposition().and_then(|part| part.get_filename()).map(str::to_owned);
        match (field.as_str(), file_name) {
            ("character", _) if character.is_none() => {
                let bytes = read_part(&mut part, MOST_INPUT_BYTES).await?.ok_or_else(request::too_large)?;
                character = Some(String::from_utf8_lossy(&bytes).trim().to_owned());
            }
            ("input", _) if input.is_none() => {
                let bytes = read_part(&mut part, MOST_INPUT_BYTES).await?.ok_or_else(request::too_large)?;
                input = Some(request::parse("input", &bytes)?);
            }
            (_, Some(_)) if files.len() == MOST_FILES => return Err(Upload::too_large().into()),
            (_, Some(name)) => {
                let media_type = part
                    .content_type()
                    .map_or("application/octet-stream", |media| media.essence_str())
                    .to_owned();
                let bytes =
                    read_part(&mut part, room.min(MOST_FILE_BYTES)).await?.ok_or_else(Upload::too_large)?;
                room -= bytes.len();
                files.push(Upload { name, media_type, bytes });
            }
            (other, None) => {
                return Err(Error::invalid(
                    other,
                    "is repeated, or is neither `character`, `input` nor a file",
                )
                .into());
            }
        }
    }
    let character = character.ok_or_else(|| Error::invalid("character", "is required"))?;
    Ok(NewCase { character, input: input.unwrap_or_else(|| json!({})), files, idempotency_key: None })
}

/// Gives a case with its steps, actions and open tasks.
#[utoipa::path(tag = "cases", responses((status = 200, body = Case), Problem))]
#[get("/api/v1/cases/{id}")]
pub async fn get_case(caller: Caller, id: Path<String>) -> Result<Json<Case>, Problem> {
    Ok(Json(caller.platform.case(&caller.actor, request::id(&id, "case")?).await?.into()))
}

/// Gives a case's ledger entries, oldest first.
#[utoipa::path(tag = "cases", responses((status = 200, body = Items<Entry>), Problem))]
#[get("/api/v1/cases/{id}/history")]
pub async fn get_history(caller: Caller, id: Path<String>) -> Result<Json<Items<Entry>>, Problem> {
    let history = caller.platform.case_history(&caller.actor, request::id(&id, "case")?).await?;
    let entry =
        |EntryView { number, at, kind, by, facts, .. }| Entry { number, at: at.to_string(), kind, by, facts };
    Ok(Items::all(history, entry))
}

/// Downloads the case file: a page with the case's entries, content and proofs, which can be verified offline.
#[utoipa::path(tag = "cases", responses((status = 200, content_type = "application/octet-stream"), Problem))]
#[get("/api/v1/cases/{id}/case-file")]
pub async fn get_case_file(caller: Caller, id: Path<String>) -> Result<HttpResponse, Problem> {
    let id: countersign_types::Id = request::id(&id, "case")?;
    Ok(HttpResponse::Ok()
        .content_type("application/octet-stream")
        .insert_header(ContentDisposition::attachment(format!("case-{}.html", id.short())))
        .body(caller.platform.case_file(&caller.actor, id).await?))
}

/// Downloads one of a case's files.
#[utoipa::path(tag = "cases", responses((status = 200, content_type = "application/octet-stream"), Problem))]
#[get("/api/v1/cases/{id}/files/{file_id}")]
pub async fn get_file(caller: Caller, path: Path<(String, String)>) -> Result<HttpResponse, Problem> {
    let file = caller
        .platform
        .file(&caller.actor, request::id(&path.0, "case")?, request::id(&path.1, "file")?)
        .await?;
    Ok(HttpResponse::Ok()
        .content_type("application/octet-stream")
        .insert_header(ContentDisposition::attachment(file.file.name))
        .body(actix_web::web::Bytes::from_owner(file.bytes)))
}

/// Takes a model step that is waiting away from the model, and opens a task for it.
#[utoipa::path(tag = "cases", responses((status = 201, body = Created), Problem))]
#[post("/api/v1/cases/{id}/steps/{step}/by-hand")]
pub async fn do_by_hand(caller: Caller, path: Path<(String, String)>) -> Result<HttpResponse, Problem> {
    let task = caller
        .platform
        .do_by_hand(&caller.actor, request::id(&path.0, "case")?, &request::id(&path.1, "step")?)
        .await?;
    Ok(Created::respond(task))
}

/// Cancels a case. A call that is already under way is still seen to its end.
#[utoipa::path(tag = "cases", request_body = Cancel, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/cancel")]
pub async fn cancel(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Cancel { reason } = request::json(body).await?;
    Ok(caller.platform.cancel(&caller.actor, request::id(&id, "case")?, &reason).await?.into())
}

/// Reopens a closed case, or retries from a step that failed. No action that had its effect is repeated.
#[utoipa::path(tag = "cases", request_body = Reopen, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/reopen")]
pub async fn reopen(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Reopen { from } = request::json(body).await?;
    let from = from.map(|step| request::id(&step, "step")).transpose()?;
    Ok(caller.platform.reopen(&caller.actor, request::id(&id, "case")?, from.as_ref()).await?.into())
}

/// Passes on the requester's reply, which ends a `wait` for one.
#[utoipa::path(tag = "cases", request_body = Message, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/messages")]
pub async fn add_message(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Message { text } = request::json(body).await?;
    Ok(caller.platform.add_message(&caller.actor, request::id(&id, "case")?, &text).await?.into())
}

impl From<CaseRow> for CaseSummary {
    fn from(
        CaseRow { id, character, status, outcome, title, opened_at, due_at, assignee, .. }: CaseRow,
    ) -> Self {
        let (opened_at, due_at) = (opened_at.to_string(), due_at.map(|time| time.to_string()));
        Self {
            id: id.to_string(),
            character,
            state: status.as_str(),
            outcome,
            title,
            opened_at,
            due_at,
            assignee,
        }
    }
}

impl From<CaseView> for Case {
    fn from(case: CaseView) -> Self {
        Self {
            summary: CaseSummary {
                id: case.id.to_string(),
                character: case.character,
                state: case.status.as_str(),
                outcome: case.outcome,
                title: case.title,
                opened_at: case.opened_at.to_string(),
                due_at: case.due_at.map(|time| time.to_string()),
                assignee: case.assignee,
            },
            version: case.version,
            erased_at: case.erased_at.map(|at| at.to_string()),
            hold: case.hold.map(|hold| hold.reason),
            input: case.input,
            files: case.files,
            made_files: case.made_files,
            messages: case.messages.into_iter().map(|message| message.text).collect(),
            steps: case.steps.into_iter().map(Step::from).collect(),
            actions: case.actions.into_iter().map(Action::from).collect(),
            tasks: case.tasks.into_iter().map(Task::from).collect(),
        }
    }
}

impl From<StepView> for Step {
    fn from(StepView { key, kind, status, output, settings_version, note, .. }: StepView) -> Self {
        let status = status.map_or("pending", |status| status.as_str());
        Self { id: key.to_string(), kind, status, output, settings_version, note }
    }
}
