use actix_web::{
    HttpRequest, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{ActionView, ApprovalRow, Verdict, VoteView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Problem,
    cases::Items,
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
    /// Whether this token may decide it.
    can_decide: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Action {
    #[serde(flatten)]
    approval: Approval,
    step: String,
    /// `pending`, `approved`, `sending`, `confirmed`, `unknown`, `failed`, `rejected` or `withdrawn`.
    state: &'static str,
    revision: u32,
    /// Who will carry it out.
    provider: String,
    account: String,
    votes: Vec<Vote>,
    /// Why it is back for approval, or why it failed.
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Vote {
    by: String,
    #[schema(value_type = String)]
    decision: Verdict,
    at: String,
    comment: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// `approve` or `reject`.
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

/// Lists the pending approvals of the cases that you may read, most urgent first.
#[utoipa::path(tag = "approvals", params(ListQuery), responses((status = 200, body = Items<Approval>), Problem))]
#[get("/api/v1/approvals")]
pub async fn list_approvals(caller: Caller, http: HttpRequest) -> Result<Json<Items<Approval>>, Problem> {
    let query = ListQuery::of(&http)?;
    Ok(Json(caller.platform.approvals(&caller.actor, &query.inbox("pending")?, &query.page()).await?.into()))
}

/// Gives an action, whatever its state.
#[utoipa::path(tag = "approvals", responses((status = 200, body = Action), Problem))]
#[get("/api/v1/approvals/{id}")]
pub async fn get_approval(caller: Caller, id: Path<String>) -> Result<Json<Action>, Problem> {
    Ok(Json(caller.platform.approval(&caller.actor, request::id(&id, "approval")?).await?.action.into()))
}

/// Decides an approval. It needs a token with the `approve` scope.
///
/// Answers 403 if it is not yours to decide, and 409 if the digest is stale or it is already decided.
#[utoipa::path(tag = "approvals", request_body = Decision, responses((status = 200, body = Decided), Problem))]
#[post("/api/v1/approvals/{id}/decision")]
pub async fn decide(caller: Caller, id: Path<String>, body: Payload) -> Result<Json<Decided>, Problem> {
    let Decision { decision: verdict, digest, comment } = request::json(body).await?;
    let decision = countersign_platform::Decision { verdict, digest, comment };
    let state = caller.platform.decide(&caller.actor, request::id(&id, "approval")?, &decision).await?;
    Ok(Json(Decided { state: state.as_str() }))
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
            can_decide: row.can_decide,
        }
    }
}

impl From<ActionView> for Action {
    fn from(action: ActionView) -> Self {
        let ActionView { id, digest, risk, operation, payload, proposed_at, can_decide, .. } = action;
        let (case_id, digest, proposed_at) =
            (id.case.to_string(), digest.to_string(), proposed_at.to_string());
        let vote = |VoteView { by, verdict, at, comment }| Vote {
            by,
            decision: verdict,
            at: at.to_string(),
            comment,
        };
        Self {
            approval: Approval {
                id: id.to_string(),
                case_id,
                digest,
                risk: risk.as_str(),
                operation,
                payload,
                proposed_at,
                can_decide,
            },
            step: action.step.to_string(),
            state: action.state.as_str(),
            revision: action.revision,
            provider: action.route.provider,
            account: action.route.account,
            votes: action.votes.into_iter().map(vote).collect(),
            note: action.note,
        }
    }
}
