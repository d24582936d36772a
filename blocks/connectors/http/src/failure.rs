use std::time::Duration;

use countersign_blocks::{Delivery, ManifestError, Trouble};
use serde_json::Value;

/// A connector's settings cannot be used. It names the key, and never its value.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("{0}")]
    Setting(String),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

/// What a failed attempt proves. See [`Delivery`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    NotNow,
    Refused,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub ending: Ending,
    /// Whole sentences, for people.
    pub reason: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(ending: Ending, reason: impl Into<String>) -> Self {
        Self { ending, reason: reason.into(), retry_after: None }
    }

    pub fn not_now(reason: impl Into<String>) -> Self {
        Self::new(Ending::NotNow, reason)
    }

    pub fn refused(reason: impl Into<String>) -> Self {
        Self::new(Ending::Refused, reason)
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::new(Ending::Unknown, reason)
    }

    /// For a request that changes nothing, and so cannot have had an effect.
    #[must_use]
    pub fn of_read(self) -> Self {
        Self { ending: if self.ending == Ending::Unknown { Ending::NotNow } else { self.ending }, ..self }
    }
}

/// How an operation's result ends its attempt.
pub fn delivery(result: Result<Value, Failure>) -> Delivery {
    result.map_or_else(Delivery::from, Delivery::Done)
}

impl From<Failure> for Delivery {
    fn from(Failure { ending, reason, retry_after }: Failure) -> Self {
        match ending {
            Ending::NotNow => Self::NotNow { reason, retry_after },
            Ending::Refused => Self::Refused { reason },
            Ending::Unknown => {
                Self::Unknown { reason: format!("{reason} It may have acted on the request."), retry_after }
            }
        }
    }
}

impl From<Failure> for Trouble {
    fn from(Failure { ending, reason, retry_after }: Failure) -> Self {
        Self { reason, lasting: ending == Ending::Refused, retry_after }
    }
}

impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        failure.reason
    }
}

impl From<String> for SetupError {
    fn from(problem: String) -> Self {
        Self::Setting(problem)
    }
}

impl From<&str> for SetupError {
    fn from(problem: &str) -> Self {
        Self::Setting(problem.to_owned())
    }
}
