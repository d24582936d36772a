//! What the core asks of a tool, a connector and a model.

mod connector;
mod document;
mod file;
mod manifest;
mod model;
mod redactor;
mod tool;

pub use async_trait::async_trait;
pub use connector::{Call, Connector, Delivery, Finding, Route};
pub use document::{Document, Hidden, Paragraph};
pub use file::{Attachment, FileRef};
pub use manifest::{Catalog, Lookup, Manifest, ManifestError, Operation, Risk};
pub use model::{
    Finish, Message, Model, ModelError, ModelInfo, ModelReply, ModelRequest, QuoteHint, Readiness, Role,
};
pub use redactor::{Redaction, Redactor};
pub use tool::{Passage, Scan, Scanner, Tool, ToolError};
