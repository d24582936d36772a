//! The JSON API under `/api/v1`. It only translates: every rule is in the platform.

mod admin;
mod approvals;
mod autonomy;
mod cases;
mod conversations;
mod erasure;
mod handover;
mod lessons;
mod mcp;
mod problem;
mod records;
mod rehearsals;
mod reply;
mod request;
mod tasks;
mod workspace;

use std::sync::LazyLock;

use actix_web::{HttpResponse, get, web};
use countersign_platform::{Error, Platform};
pub use mcp::{MCP_PATH, McpSettings};
pub use problem::Problem;
use utoipa::{
    OpenApi,
    openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme},
};

/// One list makes both the routes and their description, so neither can lack one.
macro_rules! routes {
    ($($module:ident::$handler:ident),* $(,)?) => {
        #[derive(OpenApi)]
        #[openapi(
            info(title = "Countersign", description = "Code decides, AI proposes, people approve."),
            paths(health, description, $($module::$handler),*),
        )]
        struct Description;

        /// Expects `web::Data<Platform>` and `web::Data<McpSettings>`.
        pub fn configure(config: &mut web::ServiceConfig) {
            config.service(health).service(description).service(mcp::resource())$(.service($module::$handler))*;
            config.route("/api/{unknown:.*}", web::to(async || Err::<HttpResponse, _>(Problem::from(Error::NotFound("route")))));
        }
    };
}

// Routes are tried in order, so the busiest come first.
routes![
    cases::open_case,
    approvals::list_approvals,
    cases::get_case,
    approvals::decide,
    cases::get_history,
    cases::get_case_file,
    cases::get_file,
    cases::do_by_hand,
    cases::cancel,
    cases::reopen,
    cases::add_message,
    workspace::list_cases,
    workspace::assign_case,
    workspace::list_comments,
    workspace::add_comment,
    workspace::get_statistics,
    conversations::reply,
    conversations::split,
    conversations::merge,
    conversations::hook_handshake,
    conversations::hook,
    conversations::unlink_chat,
    approvals::get_approval,
    approvals::edit,
    approvals::approve_many,
    tasks::list_tasks,
    tasks::get_task,
    tasks::complete_task,
    lessons::list_lessons,
    lessons::get_lesson,
    lessons::promote_lesson,
    lessons::keep_lesson,
    lessons::archive_lesson,
    lessons::list_examples,
    lessons::add_example,
    lessons::remove_example,
    handover::claim,
    handover::assign,
    handover::delegate,
    handover::list_delegations,
    handover::end_delegation,
    handover::list_notices,
    records::list_records,
    records::get_record,
    records::save_record,
    records::delete_record,
    erasure::find_person,
    erasure::export_person,
    erasure::request_erasure,
    erasure::list_erasures,
    erasure::get_erasure,
    erasure::decide_erasure,
    erasure::place_hold,
    erasure::lift_hold,
    erasure::list_holds,
    admin::change,
    admin::list_requests,
    admin::decide_request,
    admin::list_people,
    admin::list_characters,
    admin::get_settings,
    admin::change_settings,
    admin::settings_history,
    admin::roll_back_settings,
    autonomy::track_record,
    autonomy::list_spot_checks,
    autonomy::spot_check,
    rehearsals::rehearse,
    rehearsals::get_rehearsal,
    admin::list_stops,
    admin::list_alarms,
];

/// For a node that answers no requests: only `/healthz`.
pub fn configure_health(config: &mut web::ServiceConfig) {
    config.service(health);
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = Description::openapi();
    let bearer = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    document.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    document
}

/// Answers 200 while the server can reach its database.
#[utoipa::path(tag = "server", security(()), responses((status = 200, body = String), Problem))]
#[get("/healthz")]
async fn health(platform: web::Data<Platform>) -> Result<&'static str, Problem> {
    platform.health().await?;
    Ok("ok\n")
}

/// This document.
#[utoipa::path(tag = "server", security(()), responses((status = 200, body = Object)))]
#[get("/api/v1/openapi.json")]
async fn description() -> HttpResponse {
    static TEXT: LazyLock<String> = LazyLock::new(|| serde_json::json!(openapi()).to_string());
    HttpResponse::Ok().content_type("application/json").body(TEXT.as_str())
}
