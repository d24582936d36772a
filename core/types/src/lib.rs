//! Ids, times, digests, erasable content and schemas.

mod content;
mod digest;
mod id;
mod schema;
mod time;

pub use content::{Content, ContentError, Contents};
pub use digest::Digest;
pub use id::{Entropy, Id};
pub use schema::{FieldError, FieldErrors, Schema, SchemaError};
pub use time::Timestamp;
