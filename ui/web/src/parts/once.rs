//! Makes a form act once, however often it is sent, and brings it back on any error.

use actix_web::http::StatusCode;
use countersign_kit::{self as kit, Posted, Problem};
use countersign_platform::Error;
use countersign_types::Id;
use maud::Markup;

use crate::respond::{status_of, status_of_form};

const FIELD: &str = "once";

pub struct Attempt {
    key: Id,
    pub status: StatusCode,
    pub problems: Vec<Problem>,
}

impl Attempt {
    pub fn first() -> Self {
        Self { key: Id::generate(), status: StatusCode::OK, problems: Vec::new() }
    }

    /// It keeps its key, because an attempt that seemed to fail may have gone through.
    pub fn posted(fields: &Posted) -> Self {
        Self { key: fields.get(FIELD).parse().unwrap_or_else(|_| Id::generate()), ..Self::first() }
    }

    pub fn key(&self) -> String {
        self.key.to_string()
    }

    pub fn field(&self) -> Markup {
        kit::hidden(FIELD, &self.key())
    }

    pub fn with(self, problems: Vec<Problem>) -> Self {
        Self { status: status_of_form(&problems), problems, ..self }
    }

    pub fn at(self, field: &str, error: &Error) -> Self {
        Self { status: status_of(error), problems: vec![Problem::at(field, error.to_string())], ..self }
    }

    pub fn failed(self, error: &Error) -> Self {
        let status = status_of(error);
        let message = match error {
            Error::Invalid(errors) if errors.0.iter().any(|error| error.field == "Idempotency-Key") => {
                let advice =
                    "This form has already opened a case. To open another with these answers, send it again.";
                return Self {
                    status: StatusCode::CONFLICT,
                    problems: vec![Problem::general(advice)],
                    ..Self::first()
                };
            }
            _ if status.is_server_error() => {
                tracing::error!(%error, "a form failed");
                "Something went wrong. Send the form again in a moment: nothing will be done twice."
                    .to_owned()
            }
            _ => error.to_string(),
        };
        Self { status, problems: vec![Problem::general(message)], ..self }
    }
}
