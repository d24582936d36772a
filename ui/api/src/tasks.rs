use std::sync::Arc;

use actix_web::{
    HttpRequest, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{Error, Resolution, TaskRow};
use countersign_types::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::{Done, Items},
    request::{self, Caller, ListQuery},
};

#[derive(Serialize, ToSchema)]
pub struct Task {
    id: String,
    case_id: String,
    step: String,
    /// `form`, `flagged`, `abstained`, `outcome_unknown` or `failed`.
    kind: &'static str,
    reason: String,
    opened_at: String,
    assignee: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskDetail {
    #[serde(flatten)]
    task: Task,
    open: bool,
    /// The JSON Schema of `values`, if a person may type the step's output.
    #[schema(value_type = Option<Object>)]
    form: Option<Schema>,
    /// What `resolution` may be.
    #[schema(value_type = Vec<String>)]
    resolutions: Vec<Resolution>,
    /// What the workflow shows with a form.
    #[schema(value_type = Option<Object>)]
    shown: Option<Arc<Value>>,
}

/// Holds one of the two.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Completion {
    /// Fills in the task's form. For a task without one, `{"resolution": ...}`.
    #[schema(value_type = Option<Object>)]
    values: Option<Value>,
    /// `release`, `by_hand`, `retry`, `happened`, `send_again`, `review` or `give_up`.
    #[schema(value_type = Option<String>)]
    resolution: Option<Resolution>,
}

/// Lists the open tasks of the cases that you may read, most urgent first.
#[utoipa::path(tag = "tasks", params(ListQuery), responses((status = 200, body = Items<Task>), Problem))]
#[get("/api/v1/tasks")]
pub async fn list_tasks(caller: Caller, http: HttpRequest) -> Result<Json<Items<Task>>, Problem> {
    let query: ListQuery = request::query(&http)?;
    Ok(Json(caller.platform.tasks(&caller.actor, &query.inbox("open")?, &query.page()).await?.into()))
}

/// Gives a task, with the ways to complete it.
#[utoipa::path(tag = "tasks", responses((status = 200, body = TaskDetail), Problem))]
#[get("/api/v1/tasks/{id}")]
pub async fn get_task(caller: Caller, id: Path<String>) -> Result<Json<TaskDetail>, Problem> {
    let view = caller.platform.task(&caller.actor, request::id(&id, "task")?).await?;
    let (task, open, form, resolutions, shown) =
        (view.task.into(), view.open, view.form, view.resolutions, view.shown);
    Ok(Json(TaskDetail { task, open, form, resolutions, shown }))
}

/// Completes a task. Answers 422 if the values fail its schema or its checks.
#[utoipa::path(tag = "tasks", request_body = Completion, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/tasks/{id}/complete")]
pub async fn complete_task(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let (Caller { platform, actor }, id) = (caller, request::id(&id, "task")?);
    match request::json(body).await? {
        Completion { values: Some(values), resolution: None } => {
            platform.complete_task(&actor, id, &values).await?
        }
        Completion { values: None, resolution: Some(chosen) } => {
            platform.resolve_task(&actor, id, chosen).await?
        }
        _ => return Err(Error::invalid("values", "or `resolution` is required, and not both").into()),
    }
    Ok(Done {})
}

impl From<TaskRow> for Task {
    fn from(TaskRow { id, step, kind, reason, opened_at, assignee, .. }: TaskRow) -> Self {
        Self {
            id: id.to_string(),
            case_id: id.case.to_string(),
            step: step.to_string(),
            kind: kind.as_str(),
            reason,
            opened_at: opened_at.to_string(),
            assignee,
        }
    }
}
