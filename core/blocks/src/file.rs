use std::sync::Arc;

use countersign_types::{Digest, Id};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How a workflow's values refer to a file of the case. It holds the hash of the bytes, so
/// approving a payload also binds its attachments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRef {
    pub file_id: Id,
    pub name: String,
    pub media_type: String,
    pub size: u64,
    pub sha256: Digest,
}

/// A file with its bytes.
#[derive(Debug, Clone)]
pub struct Attachment {
    pub file: FileRef,
    pub bytes: Arc<[u8]>,
}

impl FileRef {
    /// Every reference in `value`, at any depth.
    pub fn find_all(value: &Value) -> Vec<Self> {
        match value {
            Value::Object(fields) if fields.contains_key("file_id") => {
                Self::deserialize(value).into_iter().collect()
            }
            Value::Object(fields) => fields.values().flat_map(Self::find_all).collect(),
            Value::Array(items) => items.iter().flat_map(Self::find_all).collect(),
            _ => Vec::new(),
        }
    }
}
