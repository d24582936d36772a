//! What the core asks of a tool, a connector and a model.

mod channel;
mod computed;
mod connector;
mod document;
mod file;
mod manifest;
mod model;
mod redactor;
mod supplier;
mod tool;

pub use async_trait::async_trait;
pub use channel::{
    Body, Button, Channel, ChannelInfo, DeliveryStatus, Hook, HookError, Inbound, Incoming, IncomingFile,
    Polled, Press, Prompt, Received, Reply, Trouble,
};
pub use computed::Computed;
pub use connector::{Call, Connector, Delivery, Finding, Forgotten, Route};
pub use document::{Document, Hidden, Paragraph};
pub use file::{Attachment, FileRef};
pub use manifest::{Catalog, Lookup, Manifest, ManifestError, Operation, Risk};
pub use model::{
    Budget, Finish, Message, Model, ModelError, ModelInfo, ModelReply, ModelRequest, QuoteHint, Readiness,
    Role, Terms,
};
pub use redactor::{Redaction, Redactor};
pub use supplier::{Entered, ProviderKind, Supplied, Supplier};
pub use tool::{Passage, Scan, Scanner, Tool, ToolError};
