use actix_web::{
    HttpRequest, delete, get, post, put,
    web::{Json, Path, Payload},
};
use countersign_platform::{Cause, Error, ExampleRow, LessonFilter, LessonState, LessonView, Wording};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::{Done, Items},
    request::{self, Caller, ListQuery},
};

#[derive(Serialize, ToSchema)]
pub struct Lesson {
    id: String,
    /// The case that it came from.
    case_id: String,
    character: String,
    skill: String,
    /// `candidate`, `promoted` or `archived`.
    state: &'static str,
    /// `edit`, `rejection`, `request_for_changes` or `answer_by_hand`.
    #[schema(value_type = String)]
    cause: Cause,
    /// As it was last promoted, or else as it was proposed.
    text: String,
    /// The kinds of personal data that were taken out of the candidate.
    personal_data: Vec<String>,
    /// Why the candidate looks like an injection, if it does.
    suspicions: Vec<String>,
    /// In a list: how many other candidates say the same.
    repeats: usize,
    proposed_at: String,
    promoted_by: Option<String>,
    review_at: Option<String>,
    /// Why it was archived.
    reason: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LessonWording {
    /// The words that enter prompts. Up to 600 characters.
    text: String,
    /// 90 if absent.
    review_in_days: Option<u32>,
    /// Goes on although the text seems to hold personal data or an injection.
    #[serde(default)]
    despite_screening: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Archiving {
    reason: String,
}

#[derive(Serialize, ToSchema)]
pub struct Example {
    case_id: String,
    step: String,
    skill: String,
    #[schema(value_type = Object)]
    expect: Value,
    added_at: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The fields that a right answer has. If absent, those that were approved, with any edit.
    #[schema(value_type = Option<Object>)]
    expect: Option<Value>,
}

/// Lists the lessons whose cases you may read, the latest first. Without `state`, the candidates.
#[utoipa::path(tag = "lessons", params(ListQuery), responses((status = 200, body = Items<Lesson>), Problem))]
#[get("/api/v1/lessons")]
pub async fn list_lessons(caller: Caller, http: HttpRequest) -> Result<Json<Items<Lesson>>, Problem> {
    let query: ListQuery = request::query(&http)?;
    let state = LessonState::ALL
        .into_iter()
        .find(|state| query.state.as_ref().is_none_or(|name| name == state.as_str()));
    let state = state.ok_or_else(|| Error::invalid("state", "must be candidate, promoted or archived"))?;
    let filter = LessonFilter { state, character: query.character.clone() };
    Ok(Json(caller.platform.lessons(&caller.actor, &filter, &query.page()).await?.into()))
}

/// Gives a lesson.
#[utoipa::path(tag = "lessons", responses((status = 200, body = Lesson), Problem))]
#[get("/api/v1/lessons/{id}")]
pub async fn get_lesson(caller: Caller, id: Path<String>) -> Result<Json<Lesson>, Problem> {
    Ok(Json(caller.platform.lesson(&caller.actor, request::id(&id, "lesson")?).await?.into()))
}

/// Lets a candidate into its skill's prompts. Needs an approver, and the `approve` scope.
#[utoipa::path(tag = "lessons", request_body = LessonWording, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/lessons/{id}/promote")]
pub async fn promote_lesson(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let (id, wording) = (request::id(&id, "lesson")?, request::json::<LessonWording>(body).await?);
    Ok(caller.platform.promote_lesson(&caller.actor, id, &wording.into()).await?.into())
}

/// Keeps a promoted lesson until a new review date, in the same words or in others.
#[utoipa::path(tag = "lessons", request_body = LessonWording, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/lessons/{id}/keep")]
pub async fn keep_lesson(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let (id, wording) = (request::id(&id, "lesson")?, request::json::<LessonWording>(body).await?);
    Ok(caller.platform.keep_lesson(&caller.actor, id, &wording.into()).await?.into())
}

/// Dismisses a candidate, or prunes a promoted lesson.
#[utoipa::path(tag = "lessons", request_body = Archiving, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/lessons/{id}/archive")]
pub async fn archive_lesson(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let (id, Archiving { reason }) = (request::id(&id, "lesson")?, request::json(body).await?);
    Ok(caller.platform.archive_lesson(&caller.actor, id, &reason).await?.into())
}

/// Lists the cases that are examples, of those that you may read.
#[utoipa::path(tag = "lessons", params(ListQuery), responses((status = 200, body = Items<Example>), Problem))]
#[get("/api/v1/examples")]
pub async fn list_examples(caller: Caller, http: HttpRequest) -> Result<Json<Items<Example>>, Problem> {
    let query: ListQuery = request::query(&http)?;
    Ok(Json(caller.platform.examples(&caller.actor, query.character.as_deref(), &query.page()).await?.into()))
}

/// Adds a model step of a decided case to its skill's examples.
#[utoipa::path(tag = "lessons", request_body = Expectation, responses((status = 200, body = Done), Problem))]
#[put("/api/v1/cases/{id}/steps/{step}/example")]
pub async fn add_example(
    caller: Caller,
    path: Path<(String, String)>,
    body: Payload,
) -> Result<Done, Problem> {
    let ((id, step), Expectation { expect }) = (path.into_inner(), request::json(body).await?);
    let case = request::id(&id, "case")?;
    Ok(caller.platform.add_example(&caller.actor, case, &step.into(), expect.as_ref()).await?.into())
}

/// Takes a step out of its skill's examples.
#[utoipa::path(tag = "lessons", responses((status = 200, body = Done), Problem))]
#[delete("/api/v1/cases/{id}/steps/{step}/example")]
pub async fn remove_example(caller: Caller, path: Path<(String, String)>) -> Result<Done, Problem> {
    let (id, step) = path.into_inner();
    Ok(caller.platform.remove_example(&caller.actor, request::id(&id, "case")?, &step.into()).await?.into())
}

impl From<LessonWording> for Wording {
    fn from(LessonWording { text, review_in_days, despite_screening }: LessonWording) -> Self {
        Self { text, review_in_days, despite_screening }
    }
}

impl From<LessonView> for Lesson {
    fn from(view: LessonView) -> Self {
        Self {
            id: view.id.to_string(),
            case_id: view.id.case.to_string(),
            character: view.character,
            skill: view.skill,
            state: view.state.as_str(),
            cause: view.cause,
            text: view.text,
            personal_data: Vec::from_iter(view.candidate.personal),
            suspicions: Vec::from_iter(view.candidate.suspicions),
            repeats: view.repeats,
            proposed_at: view.proposed.at.to_string(),
            promoted_by: view.promoted.map(|act| act.by),
            review_at: view.review_at.map(|at| at.to_string()),
            reason: view.archived.map(|(_, reason)| reason),
        }
    }
}

impl From<ExampleRow> for Example {
    fn from(ExampleRow { case, step, skill, expect, added, .. }: ExampleRow) -> Self {
        Self {
            case_id: case.to_string(),
            step: step.to_string(),
            skill,
            expect,
            added_at: added.at.to_string(),
        }
    }
}
