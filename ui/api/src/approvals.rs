use actix_web::{
    HttpRequest, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{ActionView, ApprovalRow, Manner, Review, Verdict, VoteView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::Items,
    request::{self, Caller, ListQuery},
};

#[derive(Serialize, ToSchema)]
pub struct Approval {
    id: String,
    case_id: String,
    /// Send it back with a decision.
    digest: String,
    risk: &'static str,
    operation: String,
    #[schema(value_type = Object)]
    payload: Value,
    proposed_at: String,
    assignee: Option<String>,
    /// Its `subject`, `reason` and `evidence`, if it may be approved in a reviewed list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    review: Option<Review>,
    /// Whether this token may approve it.
    can_decide: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Action {
    #[serde(flatten)]
    approval: Approval,
    step: String,
    /// `pending`, `approved`, `sending`, `confirmed`, `unknown`, `failed`, `rejected`,
    /// `changes_requested`, `expired` or `withdrawn`.
    state: &'static str,
    revision: u32,
    /// Who will carry it out.
    provider: String,
    account: String,
    /// The rules that raised its risk.
    why: Vec<String>,
    /// Broken golden rules. With any, an approval needs a comment.
    warnings: Vec<String>,
    /// The autonomy mode under which it needed no approval.
    waived_in: Option<&'static str>,
    expires_at: Option<String>,
    /// What the service last said of a message: `sent`, `delivered`, `read` or `failed`.
    #[schema(value_type = Option<String>)]
    delivery: Option<countersign_platform::DeliveryState>,
    votes: Vec<Vote>,
    /// Why it is back for approval, or why it failed.
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ActionDetail {
    #[serde(flatten)]
    action: Action,
    /// The ids of the lessons that were in the prompts behind it.
    #[schema(value_type = Vec<String>)]
    lessons: std::collections::BTreeSet<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Vote {
    by: String,
    standing_in_for: Option<String>,
    #[schema(value_type = String)]
    decision: Verdict,
    at: String,
    comment: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// `approve`, `reject`, or `request_changes`, which needs a comment.
    #[schema(value_type = String, example = "approve")]
    decision: Verdict,
    /// Of the proposal that you read.
    digest: String,
    comment: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Decided {
    /// The action's state after the decision.
    state: &'static str,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Of the proposal that you read.
    digest: String,
    /// The whole new payload.
    #[schema(value_type = Object)]
    payload: Value,
}

#[derive(Serialize, ToSchema)]
pub struct Edited {
    digest: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// Up to 500.
    items: Vec<Seen>,
    /// Says that a person ticked each row by itself, with its `review` in view.
    #[serde(default)]
    reviewed: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    id: String,
    digest: String,
}

#[derive(Serialize, ToSchema)]
pub struct BatchResult {
    id: String,
    /// What the same decision alone would have answered.
    status: u16,
    /// The action's state, or why it was refused.
    detail: String,
}

/// Lists the pending approvals of the cases that you may read, most urgent first.
#[utoipa::path(tag = "approvals", params(ListQuery), responses((status = 200, body = Items<Approval>), Problem))]
#[get("/api/v1/approvals")]
pub async fn list_approvals(caller: Caller, http: HttpRequest) -> Result<Json<Items<Approval>>, Problem> {
    let query: ListQuery = request::query(&http)?;
    Ok(Json(caller.platform.approvals(&caller.actor, &query.inbox("pending")?, &query.page()).await?.into()))
}

/// Gives an action, whatever its state.
#[utoipa::path(tag = "approvals", responses((status = 200, body = ActionDetail), Problem))]
#[get("/api/v1/approvals/{id}")]
pub async fn get_approval(caller: Caller, id: Path<String>) -> Result<Json<ActionDetail>, Problem> {
    let view = caller.platform.approval(&caller.actor, request::id(&id, "approval")?).await?;
    let lessons = view.model_work.iter().flat_map(|work| &work.lessons).map(|lesson| lesson.id.to_string());
    Ok(Json(ActionDetail { lessons: lessons.collect(), action: view.action.into() }))
}

/// Decides an approval. It needs a token with the `approve` scope.
///
/// Answers 403 if it is not yours to decide, and 409 if the digest is stale or it is already decided.
#[utoipa::path(tag = "approvals", request_body = Decision, responses((status = 200, body = Decided), Problem))]
#[post("/api/v1/approvals/{id}/decision")]
pub async fn decide(caller: Caller, id: Path<String>, body: Payload) -> Result<Json<Decided>, Problem> {
    let Decision { decision: verdict, digest, comment } = request::json(body).await?;
    let decision = countersign_platform::Decision { verdict, digest, comment, manner: Manner::Alone };
    let state = caller.platform.decide(&caller.actor, request::id(&id, "approval")?, &decision).await?;
    Ok(Json(Decided { state: state.as_str() }))
}

/// Replaces the payload for good. Earlier votes lapse, and you become one of its makers.
#[utoipa::path(tag = "approvals", request_body = Edit, responses((status = 200, body = Edited), Problem))]
#[post("/api/v1/approvals/{id}/edit")]
pub async fn edit(caller: Caller, id: Path<String>, body: Payload) -> Result<Json<Edited>, Problem> {
    let Edit { digest, payload } = request::json(body).await?;
    let digest =
        caller.platform.edit(&caller.actor, request::id(&id, "approval")?, &digest, &payload).await?;
    Ok(Json(Edited { digest: digest.to_string() }))
}

/// Approves many at once: up to `medium`, or `high` as a reviewed list. Each stands or falls by itself.
#[utoipa::path(tag = "approvals", request_body = Batch, responses((status = 200, body = Items<BatchResult>), Problem))]
#[post("/api/v1/approvals/batch")]
pub async fn approve_many(caller: Caller, body: Payload) -> Result<Json<Items<BatchResult>>, Problem> {
    let Batch { items, reviewed } = request::json(body).await?;
    let seen = items.into_iter().map(|Seen { id, digest }| Ok((request::id(&id, "approval")?, digest)));
    let seen = seen.collect::<Result<Vec<_>, Problem>>()?;
    let results = caller.platform.approve_many(&caller.actor, &seen, reviewed).await?;
    Ok(Items::all(seen.iter().zip(results), |((id, _), result)| match result {
        Ok(state) => BatchResult { id: id.to_string(), status: 200, detail: state.as_str().to_owned() },
        Err(error) => BatchResult { id: id.to_string(), status: error.status(), detail: error.to_string() },
    }))
}

impl From<ApprovalRow> for Approval {
    fn from(row: ApprovalRow) -> Self {
        Self {
            id: row.id.to_string(),
            case_id: row.id.case.to_string(),
            digest: row.digest.to_string(),
            risk: row.risk.as_str(),
            operation: row.operation,
            payload: row.payload,
            proposed_at: row.proposed_at.to_string(),
            assignee: row.assignee,
            review: row.review,
            can_decide: row.can_decide,
        }
    }
}

impl From<ActionView> for Action {
    fn from(action: ActionView) -> Self {
        let vote = |VoteView { by, standing_in_for, verdict, at, comment }| Vote {
            by,
            standing_in_for,
            decision: verdict,
            at: at.to_string(),
            comment,
        };
        Self {
            approval: Approval {
                id: action.id.to_string(),
                case_id: action.id.case.to_string(),
                digest: action.digest.to_string(),
                risk: action.risk.as_str(),
                operation: action.operation,
                payload: action.payload,
                proposed_at: action.proposed_at.to_string(),
                assignee: action.assignee,
                review: action.review,
                can_decide: action.can_decide,
            },
            step: action.step.to_string(),
            state: action.state.as_str(),
            revision: action.revision,
            provider: action.route.provider,
            account: action.route.account,
            votes: action.votes.into_iter().map(vote).collect(),
            note: action.note,
            delivery: action.delivery,
            why: action.why,
            warnings: action.warnings,
            waived_in: action.waiver.map(|mode| mode.as_str()),
            expires_at: action.expires_at.map(|time| time.to_string()),
        }
    }
}
