use std::{collections::BTreeMap, fmt};

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use countersign_platform::Error;
use serde::Serialize;
use utoipa::{
    IntoResponses, PartialSchema, ToSchema,
    openapi::{Content, RefOr, Response, ResponseBuilder},
};

const MEDIA_TYPE: &str = "application/problem+json";

/// An error, as RFC 9457 describes it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    detail: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(inline, required = false)]
    errors: Vec<FieldProblem>,
}

#[derive(Debug, Serialize, ToSchema)]
struct FieldProblem {
    /// A dotted path, such as `input.text`.
    field: String,
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or("Error");
        Self {
            r#type: "about:blank",
            title,
            status: status.as_u16(),
            detail: detail.into(),
            errors: Vec::new(),
        }
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_server_error() {
            tracing::error!(%error, "a request failed");
        }
        let mut problem = Self::new(status, error.to_string());
        if let Error::Invalid(errors) = error {
            let fields =
                errors.0.into_iter().map(|error| FieldProblem { field: error.field, message: error.message });
            problem.errors = fields.collect();
        }
        problem
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if matches!(self.status, 429 | 503) {
            response.insert_header((header::RETRY_AFTER, "1"));
        }
        response.content_type(MEDIA_TYPE).json(self)
    }
}

impl IntoResponses for Problem {
    fn responses() -> BTreeMap<String, RefOr<Response>> {
        let kinds = [("4XX", "The request was refused, and nothing changed."), ("5XX", "The server failed.")];
        let described = kinds.map(|(status, description)| {
            let response = ResponseBuilder::new()
                .description(description)
                .content(MEDIA_TYPE, Content::new(Some(Self::schema())));
            (status.to_owned(), response.build().into())
        });
        described.into()
    }
}
