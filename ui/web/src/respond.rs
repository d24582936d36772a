//! Every response is made here, with its security headers.

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder,
    http::{StatusCode, header},
};
use countersign_kit::{self as kit, Asset, Page, Problem, Weight};
use countersign_platform::{Attachment, Error};
use countersign_types::FieldError;
use maud::html;

use crate::visit::User;

pub const NO_SUCH_PAGE: &str = "This address names no page of the list. Start from the first page.";

fn start(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response
        .insert_header((header::CONTENT_SECURITY_POLICY, kit::CONTENT_SECURITY_POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::X_FRAME_OPTIONS, "DENY"))
        // Not `no-referrer`, under which browsers post forms with `Origin: null`.
        .insert_header((header::REFERRER_POLICY, "same-origin"))
        .insert_header((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
        .insert_header((header::CROSS_ORIGIN_RESOURCE_POLICY, "same-origin"))
        .insert_header((header::CACHE_CONTROL, "no-store"));
    response
}

pub fn page(status: StatusCode, page: Page<'_>) -> HttpResponse {
    start(status).content_type("text/html; charset=utf-8").body(page.render().into_string())
}

pub fn redirect(path: &str) -> HttpResponse {
    start(StatusCode::SEE_OTHER).insert_header((header::LOCATION, path)).finish()
}

/// A path with a query. Empty values are left out.
pub fn address<'q>(path: &str, query: impl IntoIterator<Item = (&'q str, &'q str)>) -> String {
    let query: Vec<_> = query.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    match serde_urlencoded::to_string(query) {
        Ok(query) if !query.is_empty() => format!("{path}?{query}"),
        _ => path.to_owned(),
    }
}

pub async fn asset(request: HttpRequest) -> HttpResponse {
    let Some(asset) = Asset::at(request.path()) else { return failure(None, &Error::NotFound("file")) };
    start(StatusCode::OK)
        .insert_header((header::CACHE_CONTROL, "public, max-age=31536000, immutable"))
        .content_type(asset.media_type)
        .body(asset.body.as_str())
}

/// Always saved and never shown, whatever type the sender claimed.
pub fn download(attachment: Attachment) -> HttpResponse {
    let name = header::ExtendedValue {
        charset: header::Charset::Ext("UTF-8".to_owned()),
        language_tag: None,
        value: attachment.file.name.into_bytes(),
    };
    start(StatusCode::OK)
        .content_type("application/octet-stream")
        .insert_header(header::ContentDisposition {
            disposition: header::DispositionType::Attachment,
            parameters: vec![header::DispositionParam::FilenameExt(name)],
        })
        .body(actix_web::web::Bytes::from_owner(attachment.bytes))
}

/// A CSV file that is sent as it is made.
pub fn spreadsheet(
    name: String,
    body: impl futures_util::Stream<Item = Result<actix_web::web::Bytes, Error>> + 'static,
) -> HttpResponse {
    start(StatusCode::OK)
        .content_type("text/csv; charset=utf-8")
        .insert_header(header::ContentDisposition::attachment(name))
        .streaming(body)
}

/// A download of unknown length. An error breaks the connection, so a part cannot pass for the whole.
pub fn streamed(
    name: &str,
    pieces: impl futures_util::Stream<Item = Result<Vec<u8>, Error>> + 'static,
) -> HttpResponse {
    start(StatusCode::OK)
        .content_type("application/octet-stream")
        .insert_header(header::ContentDisposition::attachment(name))
        .streaming(futures_util::TryStreamExt::map_ok(pieces, actix_web::web::Bytes::from))
}

pub fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// A form that comes back without problems has only grown by a row.
pub fn status_of_form(problems: &[Problem]) -> StatusCode {
    if problems.is_empty() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY }
}

/// What a reader is told of an error. The server's own faults go to its log instead.
pub fn cause(error: &Error) -> String {
    if status_of(error).is_server_error() {
        tracing::error!(%error, "a page failed");
        let database = "The database is out of reach or out of space. All that was saved before is safe.";
        return if let Error::Store(_) = error { database } else { "The cause is in the server's log." }
            .to_owned();
    }
    error.to_string()
}

/// The page for an error that no form shows.
pub fn failure(user: Option<&User>, error: &Error) -> HttpResponse {
    let (status, posted) = (status_of(error), user.is_some_and(|user| user.visit.is_post()));
    let (title, advice) = match error {
        Error::Unauthenticated(_) => ("This link does not work", ""),
        Error::Forbidden(_) => ("You cannot do this", ""),
        Error::NotFound(_) if posted => ("Not found", "It may have been dealt with a moment ago."),
        Error::NotFound(_) => ("Not found", "The address may be mistyped, or it may not be yours to see."),
        Error::Tampered(_) => ("This cannot be trusted", "Tell an admin."),
        Error::TooLarge(_) => ("That is too large", "Go back and send less."),
        Error::TooOften(_) => ("Too many attempts", ""),
        Error::Invalid(_) if posted => ("That form could not be read", ""),
        Error::Invalid(_) => ("This address could not be read", ""),
        _ if status.is_server_error() => {
            ("Something went wrong", "Reload this page in a moment. If it happens again, tell an admin.")
        }
        _ => ("This has changed", ""),
    };
    let cause = match error {
        Error::Invalid(errors) if errors.0.iter().any(|error| error.field == "cursor") => {
            NO_SUCH_PAGE.to_owned()
        }
        error => cause(error),
    };
    let (label, href) = match (user, error) {
        (Some(user), Error::Invalid(_) | Error::Stale(_)) if posted => {
            ("See the page as it is now", user.visit.path())
        }
        (Some(user), Error::Invalid(_)) => ("Start again", user.visit.path()),
        // While the database is away, someone who is signed in comes without a user too.
        (None, _) if !status.is_server_error() => ("Go to sign in", "/sign-in"),
        _ => ("Go to the inbox", "/inbox"),
    };
    let content = html! {
        h1 { (title) }
        p.narrow { (kit::message(&cause)) " " (advice) }
        div { (kit::link_button(Weight::Plain, label, href)) }
    };
    match user {
        Some(user) => page(status, user.frame(title, content)),
        None => page(status, Page { title, account: None, live: false, content }),
    }
}

/// A refusal that the person can put right in a form. Any other error is passed on.
pub fn problems(error: Error, at_field: impl Fn(&FieldError) -> Problem) -> Result<Vec<Problem>, Error> {
    match error {
        Error::Invalid(errors) => Ok(errors.0.iter().map(at_field).collect()),
        Error::Stale(why) | Error::TooLarge(why) | Error::TooOften(why) => Ok(vec![Problem::general(why)]),
        other => Err(other),
    }
}

/// The status and the [`problems`] of a form with one `field`, which its messages call `subject`.
pub fn refusal(error: Error, field: &str, subject: &str) -> Result<(StatusCode, Vec<Problem>), Error> {
    Ok((
        status_of(&error),
        problems(error, |error| Problem::at(field, format!("{subject} {}", error.message)))?,
    ))
}

/// The [`problems`] of a form, by the name and label of each of its fields.
pub fn labelled_problems(error: Error, labels: &[(&str, &str)]) -> Result<Vec<Problem>, Error> {
    problems(error, |error| match labels.iter().find(|(name, _)| *name == error.field) {
        Some((name, label)) => Problem::at(name, format!("{label} {}", error.message)),
        None => Problem::general(format!("`{}` {}", error.field, error.message)),
    })
}
