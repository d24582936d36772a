use countersign_engine::EngineError;
use countersign_ledger::LedgerError;
use countersign_store::StoreError;
use countersign_types::{ContentError, FieldErrors};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message is for the person who asked, and holds no secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("A critical action needs a recent sign-in. Sign in again, and approve it within ten minutes.")]
    SignInAgain,
    /// Also what a reader gets for something that they may not see.
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    /// What was asked for no longer applies.
    #[error("{0}")]
    Stale(String),
    #[error("{0}")]
    Invalid(FieldErrors),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    TooOften(String),
    #[error("{0}")]
    Unavailable(String),
    /// A stored row does not match its seal or its digest.
    #[error("Stored data was changed outside Countersign: {0}.")]
    Tampered(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::Invalid(FieldErrors::one(field, message))
    }

    /// The HTTP status that every interface gives it.
    pub fn status(&self) -> u16 {
        match self {
            Self::Unauthenticated(_) => 401,
            Self::Forbidden(_) | Self::SignInAgain => 403,
            Self::NotFound(_) => 404,
            Self::Stale(_) | Self::Tampered(_) | Self::Store(StoreError::Conflict) => 409,
            Self::TooLarge(_) => 413,
            Self::Invalid(_) => 422,
            Self::TooOften(_) => 429,
            Self::Internal(_) => 500,
            Self::Store(_) | Self::Unavailable(_) => 503,
        }
    }
}

impl From<ContentError> for Error {
    fn from(error: ContentError) -> Self {
        Self::Tampered(error.to_string())
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Content(error) => error.into(),
            refused => Self::Stale(format!("That no longer applies: {refused}.")),
        }
    }
}

impl From<LedgerError> for Error {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Store(error) => error.into(),
            other => Self::Internal(other.to_string()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text can quote case content.
        Self::Internal(format!("a stored value has an unexpected shape ({:?})", error.classify()))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::Internal("a background task ended early".to_owned())
    }
}
