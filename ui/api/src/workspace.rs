//! Finding cases, looking after them together, and counting them.

use actix_web::{
    HttpRequest, get, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{AGES, CaseFilter, CommentView, DECISION_TIMES, PageRequest};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use crate::{
    Problem,
    cases::CaseSummary,
    handover::Assignment,
    reply::{Done, Items},
    request::{self, Caller},
};

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CaseQuery {
    /// Words that the case must hold; the last may be unfinished.
    q: Option<String>,
    character: Option<String>,
    /// A state, or `open` for any but `done` and `cancelled`.
    state: Option<String>,
    outcome: Option<String>,
    /// `me`, `nobody` or a person's id.
    assignee: Option<String>,
    #[param(value_type = Option<bool>)]
    opened_by_me: Option<String>,
    #[param(value_type = Option<bool>)]
    overdue: Option<String>,
    /// Opened on or after this day, or this RFC 3339 time.
    from: Option<String>,
    /// Opened on or before this day, or before this RFC 3339 time.
    to: Option<String>,
    /// Whose days `from` and `to` mean, such as `Europe/Berlin`. UTC if absent.
    zone: Option<String>,
    /// `newest` (the default, and the only order of a search), `oldest` or `deadline`.
    sort: Option<String>,
    /// 50 if absent; never more than 500 are given.
    #[param(minimum = 1)]
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Period {
    character: Option<String>,
    /// How many days in UTC, today included. 30 if absent.
    #[param(minimum = 1, maximum = 366)]
    days: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct Comment {
    at: String,
    by: String,
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct Statistics {
    total: Figures,
    characters: std::collections::BTreeMap<String, Figures>,
    days: Vec<Day>,
}

#[derive(Serialize, ToSchema)]
pub struct Figures {
    opened: i64,
    closed: i64,
    /// Open now, whatever the period. Each `limit` is an age in days.
    open_by_age: Vec<Band>,
    /// Each `limit` is the seconds from a proposal to its last vote.
    decisions_by_time: Vec<Band>,
    /// In the cases opened in the period.
    model_steps: i64,
    abstentions: i64,
}

/// What lies above the band before, up to `limit`. The last band has none.
#[derive(Serialize, ToSchema)]
pub struct Band {
    limit: Option<i64>,
    count: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Day {
    day: String,
    opened: i64,
    closed: i64,
}

/// Lists or searches the cases that you may see.
#[utoipa::path(tag = "cases", params(CaseQuery), responses((status = 200, body = Items<CaseSummary>), Problem))]
#[get("/api/v1/cases")]
pub async fn list_cases(caller: Caller, http: HttpRequest) -> Result<Json<Items<CaseSummary>>, Problem> {
    let query: CaseQuery = request::query(&http)?;
    let parameters = json!(query);
    let filter = CaseFilter::from_parameters(|name| Some(parameters.get(name)?.as_str()?.to_owned()))?;
    let page = PageRequest { limit: query.limit, cursor: query.cursor };
    Ok(Json(caller.platform.cases(&caller.actor, &filter, &page).await?.into()))
}

/// Gives a case to someone who may work on it, or to nobody.
#[utoipa::path(tag = "cases", request_body = Assignment, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/assign")]
pub async fn assign_case(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let Assignment { to } = request::json(body).await?;
    Ok(caller.platform.assign_case(&caller.actor, request::id(&id, "case")?, to.as_deref()).await?.into())
}

/// Lists a case's comments, oldest first.
#[utoipa::path(tag = "cases", responses((status = 200, body = Items<Comment>), Problem))]
#[get("/api/v1/cases/{id}/comments")]
pub async fn list_comments(caller: Caller, id: Path<String>) -> Result<Json<Items<Comment>>, Problem> {
    let teamwork = caller.platform.teamwork(&caller.actor, request::id(&id, "case")?).await?;
    Ok(Items::all(teamwork.comments, |CommentView { at, by, text }| Comment { at: at.to_string(), by, text }))
}

/// Adds a comment for colleagues. Your last comment, repeated within a minute, is not added again.
#[utoipa::path(tag = "cases", request_body = NewComment, responses((status = 200, body = Done), Problem))]
#[post("/api/v1/cases/{id}/comments")]
pub async fn add_comment(caller: Caller, id: Path<String>, body: Payload) -> Result<Done, Problem> {
    let NewComment { text } = request::json(body).await?;
    Ok(caller.platform.add_comment(&caller.actor, request::id(&id, "case")?, &text).await?.into())
}

/// Counts the cases that you may read.
#[utoipa::path(tag = "cases", params(Period), responses((status = 200, body = Statistics), Problem))]
#[get("/api/v1/statistics")]
pub async fn get_statistics(caller: Caller, http: HttpRequest) -> Result<Json<Statistics>, Problem> {
    let Period { character, days } = request::query(&http)?;
    let found = caller.platform.statistics(&caller.actor, character.as_deref(), days.unwrap_or(30)).await?;
    let days = found.days.iter().map(|day| Day {
        day: day.start.utc().format("%F").to_string(),
        opened: day.opened,
        closed: day.closed,
    });
    Ok(Json(Statistics {
        total: found.total.into(),
        characters: found.characters.into_iter().map(|(slug, figures)| (slug, figures.into())).collect(),
        days: days.collect(),
    }))
}

impl From<countersign_platform::Figures> for Figures {
    fn from(figures: countersign_platform::Figures) -> Self {
        let bands = |limits: &[i64], counts: &[i64]| {
            let band = |(index, &count)| Band { limit: limits.get(index).copied(), count };
            counts.iter().enumerate().map(band).collect()
        };
        Self {
            opened: figures.opened,
            closed: figures.closed,
            open_by_age: bands(&AGES, &figures.open),
            decisions_by_time: bands(&DECISION_TIMES.map(|time| time.as_secs() as i64), &figures.decisions),
            model_steps: figures.model_steps,
            abstentions: figures.abstentions,
        }
    }
}
