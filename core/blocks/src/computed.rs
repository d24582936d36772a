use std::sync::Arc;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Attachment, Manifest, ManifestError, Tool, ToolError};

/// Up to this size, an input is not worth the change of thread.
const SMALL_BYTES: usize = 16 * 1024;

/// Takes an operation's name and its input. The error is for a person.
type Work = fn(&str, &Value) -> Result<Value, String>;

/// A tool that is a plain function. A large input gets a thread, so that it holds up no other case.
pub struct Computed {
    manifest: Arc<Manifest>,
    work: Work,
}

impl Computed {
    pub fn new(manifest: &str, work: Work) -> Result<Self, ManifestError> {
        Ok(Self { manifest: Manifest::parse(manifest)?, work })
    }

    pub fn read<T: DeserializeOwned>(input: &Value) -> Result<T, String> {
        T::deserialize(input).map_err(|error| format!("The input cannot be read: {error}."))
    }
}

#[async_trait]
impl Tool for Computed {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, _files: &[Attachment]) -> Result<Value, ToolError> {
        if size(input) <= SMALL_BYTES {
            return (self.work)(operation, input).map_err(ToolError);
        }
        let (work, operation, input) = (self.work, operation.to_owned(), input.clone());
        let done = tokio::task::spawn_blocking(move || work(&operation, &input)).await;
        done.map_err(|_| format!("The {} block failed.", self.manifest.name)).flatten().map_err(ToolError)
    }
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn only_a_large_input_leaves_the_callers_thread() {
        let thread: Work = |_, _| Ok(format!("{:?}", std::thread::current().id()).into());
        let tool =
            Computed::new("{name: t, version: 1.0.0, description: T, operations: {}}", thread).unwrap();
        for (bytes, stays) in [(100, true), (SMALL_BYTES, false)] {
            let input = json!({ "sources": [{ "text": "a".repeat(bytes) }] });
            assert_eq!(tool.run("", &input, &[]).await.unwrap() == thread("", &input).unwrap(), stays);
        }
    }
}
