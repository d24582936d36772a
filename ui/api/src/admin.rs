//! Routes for admins. They need a token with the `admin` scope.

use actix_web::{
    HttpResponse, get, patch, post,
    web::{Json, Path, Payload},
};
use countersign_platform::{
    Change, Chosen, Difference, InstalledView, Outcome, Oversight, PersonView, RequestView, SettingsEdit,
};
use countersign_types::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    Problem,
    reply::Items,
    request::{self, Caller},
};

#[derive(Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Changed {
    Applied {
        /// The path of a one-time sign-in link, for a new person or a reset.
        #[serde(skip_serializing_if = "Option::is_none")]
        link: Option<String>,
    },
    /// It is a loosening, and waits for another admin.
    Requested {
        request: Box<Request>,
    },
    Declined,
}

#[derive(Serialize, ToSchema)]
pub struct Request {
    id: String,
    by: String,
    at: String,
    #[schema(value_type = Object)]
    change: Change,
    loosenings: Vec<String>,
    /// Why you cannot approve it, or null.
    cannot_approve: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum RequestDecision {
    Approve,
    Reject,
}

#[derive(Serialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = Object)]
pub struct Person(PersonView);

#[derive(Serialize, ToSchema)]
pub struct Packages {
    items: Vec<Character>,
    /// Packages that this node could not install, with their errors.
    set_aside: Vec<SetAside>,
}

#[derive(Serialize, ToSchema)]
pub struct Character {
    slug: String,
    name: String,
    version: String,
    digest: String,
    /// Whether it takes new cases.
    on: bool,
    highest_risk: &'static str,
    previous_version: Option<String>,
    /// What the last upgrade changed: `area`, `text`, and whether it `loosens` control.
    #[schema(value_type = Vec<Object>)]
    differences: Vec<Difference>,
}

#[derive(Serialize, ToSchema)]
pub struct SetAside {
    origin: String,
    errors: String,
}

#[derive(Serialize, ToSchema)]
pub struct Settings {
    version: u64,
    #[schema(value_type = Object)]
    values: Value,
    #[schema(value_type = Object)]
    schema: Schema,
    #[schema(value_type = Object)]
    oversight: Oversight,
    #[schema(value_type = Object)]
    oversight_schema: Schema,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsPatch {
    /// The version that you read. 409 if someone has changed one of the same settings since.
    based_on: u64,
    #[serde(default)]
    #[schema(value_type = Object)]
    values: Map<String, Value>,
    #[serde(default)]
    #[schema(value_type = Object)]
    oversight: Map<String, Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RollBack {
    /// 0 is the package's defaults.
    to: u64,
    based_on: u64,
}

#[derive(Serialize, ToSchema)]
pub struct Version {
    version: u64,
    at: String,
    by: String,
    changed: Vec<String>,
    /// All `values` and `oversight` that admins had chosen by then.
    #[schema(value_type = Object)]
    chosen: Chosen,
}

#[derive(Serialize, ToSchema)]
pub struct Stop {
    target: String,
    by: String,
    at: String,
}

#[derive(Serialize, ToSchema)]
pub struct Alarm {
    raised_at: String,
    message: String,
}

/// Changes a person or a stop switch.
///
/// `change` is `add_person` (`email`, `name`, `groups`), `groups` (`email`, `add`, `remove`),
/// `rename` (`email`, `name`), `suspend`, `reinstate` or `reset_credentials` (`email`), or `stop`
/// or `resume` (`target`: `all`, `character:SLUG` or `connector:NAME`).
#[utoipa::path(tag = "admin", request_body = Object, responses((status = 200, body = Changed), (status = 202, body = Changed), Problem))]
#[post("/api/v1/admin/changes")]
pub async fn change(caller: Caller, body: Payload) -> Result<HttpResponse, Problem> {
    Ok(answer(caller.platform.change(&caller.actor, request::json(body).await?).await?))
}

/// Lists the loosenings that wait for a second admin.
#[utoipa::path(tag = "admin", responses((status = 200, body = Items<Request>), Problem))]
#[get("/api/v1/admin/requests")]
pub async fn list_requests(caller: Caller) -> Result<Json<Items<Request>>, Problem> {
    Ok(Items::all(caller.platform.requests(&caller.actor)?, Request::from))
}

/// Decides another admin's request. To approve, the token also needs the `approve` scope.
#[utoipa::path(tag = "admin", request_body = RequestDecision, responses((status = 200, body = Changed), Problem))]
#[post("/api/v1/admin/requests/{id}/decision")]
pub async fn decide_request(
    caller: Caller,
    id: Path<String>,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let approve = matches!(request::json(body).await?, RequestDecision::Approve);
    Ok(answer(caller.platform.decide_request(&caller.actor, request::id(&id, "request")?, approve).await?))
}

/// Lists everyone, with their groups.
#[utoipa::path(tag = "admin", responses((status = 200, body = Items<Person>), Problem))]
#[get("/api/v1/admin/people")]
pub async fn list_people(caller: Caller) -> Result<Json<Items<Person>>, Problem> {
    Ok(Items::all(caller.platform.people(&caller.actor)?, Person))
}

/// Lists the installed packages with what their last upgrade changed, and those that were set aside.
#[utoipa::path(tag = "admin", responses((status = 200, body = Packages), Problem))]
#[get("/api/v1/admin/characters")]
pub async fn list_characters(caller: Caller) -> Result<Json<Packages>, Problem> {
    let packages = caller.platform.installed_packages(&caller.actor).await?;
    let set_aside = packages
        .set_aside
        .into_iter()
        .map(|package| SetAside { origin: package.origin, errors: package.errors });
    Ok(Json(Packages {
        items: packages.installed.into_iter().map(Character::from).collect(),
        set_aside: set_aside.collect(),
    }))
}

/// Gives a character's settings, with their schemas.
#[utoipa::path(tag = "admin", responses((status = 200, body = Settings), Problem))]
#[get("/api/v1/admin/characters/{slug}/settings")]
pub async fn get_settings(caller: Caller, slug: Path<String>) -> Result<Json<Settings>, Problem> {
    let countersign_platform::SettingsView { version, values, schema, oversight, oversight_schema, .. } =
        caller.platform.settings(&caller.actor, &slug).await?;
    Ok(Json(Settings { version, values, schema, oversight, oversight_schema }))
}

/// Changes the settings that the body names.
#[utoipa::path(tag = "admin", request_body = SettingsPatch, responses((status = 200, body = Changed), (status = 202, body = Changed), Problem))]
#[patch("/api/v1/admin/characters/{slug}/settings")]
pub async fn change_settings(
    caller: Caller,
    slug: Path<String>,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let SettingsPatch { based_on, values, oversight } = request::json(body).await?;
    let edit = SettingsEdit { character: slug.into_inner(), based_on, changes: Chosen { values, oversight } };
    Ok(answer(caller.platform.change(&caller.actor, Change::Settings(edit)).await?))
}

/// Lists every version of the settings, newest first.
#[utoipa::path(tag = "admin", responses((status = 200, body = Items<Version>), Problem))]
#[get("/api/v1/admin/characters/{slug}/settings/history")]
pub async fn settings_history(caller: Caller, slug: Path<String>) -> Result<Json<Items<Version>>, Problem> {
    let history = caller.platform.settings_history(&caller.actor, &slug).await?;
    Ok(Items::all(history, |past| Version {
        version: past.version,
        at: past.at.to_string(),
        by: past.by,
        changed: past.changed,
        chosen: past.chosen,
    }))
}

/// Makes a new version with the values of an old one.
#[utoipa::path(tag = "admin", request_body = RollBack, responses((status = 200, body = Changed), (status = 202, body = Changed), Problem))]
#[post("/api/v1/admin/characters/{slug}/settings/roll-back")]
pub async fn roll_back_settings(
    caller: Caller,
    slug: Path<String>,
    body: Payload,
) -> Result<HttpResponse, Problem> {
    let RollBack { to, based_on } = request::json(body).await?;
    Ok(answer(caller.platform.roll_back_settings(&caller.actor, &slug, to, based_on).await?))
}

/// Lists the stop switches that are on.
#[utoipa::path(tag = "admin", responses((status = 200, body = Items<Stop>), Problem))]
#[get("/api/v1/admin/stops")]
pub async fn list_stops(caller: Caller) -> Result<Json<Items<Stop>>, Problem> {
    Ok(Items::all(caller.platform.stops(&caller.actor)?, |stop| Stop {
        target: stop.target.to_string(),
        by: stop.by,
        at: stop.at.to_string(),
    }))
}

/// Lists the latest hundred alarms. Auditors may read them too.
#[utoipa::path(tag = "admin", responses((status = 200, body = Items<Alarm>), Problem))]
#[get("/api/v1/admin/alarms")]
pub async fn list_alarms(caller: Caller) -> Result<Json<Items<Alarm>>, Problem> {
    Ok(Items::all(caller.platform.alarms(&caller.actor).await?, |alarm| Alarm {
        raised_at: alarm.raised_at.to_string(),
        message: alarm.message,
    }))
}

fn answer(outcome: Outcome) -> HttpResponse {
    match outcome {
        Outcome::Applied { link } => {
            HttpResponse::Ok().json(Changed::Applied { link: link.map(|secret| secret.link_path()) })
        }
        Outcome::Requested(request) => {
            HttpResponse::Accepted().json(Changed::Requested { request: Box::new((*request).into()) })
        }
        Outcome::Declined => HttpResponse::Ok().json(Changed::Declined),
    }
}

impl From<RequestView> for Request {
    fn from(view: RequestView) -> Self {
        let RequestView { id, by, at, loosenings, cannot_approve, .. } = view;
        Self { id: id.to_string(), by, at: at.to_string(), change: view.change, loosenings, cannot_approve }
    }
}

impl From<InstalledView> for Character {
    fn from(InstalledView { package, on, previous_version, differences, .. }: InstalledView) -> Self {
        let character = &package.character;
        Self {
            slug: character.slug.clone(),
            name: character.name.clone(),
            version: character.version.to_string(),
            digest: package.digest.to_string(),
            highest_risk: character.risk.highest.as_str(),
            on,
            previous_version,
            differences,
        }
    }
}
