//! Writes a document or a process map as a file. The same values always give the same bytes.

mod bpmn;
mod docx;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign_blocks::{Attachment, Manifest, ManifestError, Tool, ToolError, async_trait};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

pub struct DocumentWrite {
    manifest: Arc<Manifest>,
}

impl DocumentWrite {
    pub fn new() -> Result<Self, ManifestError> {
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))? })
    }
}

#[async_trait]
impl Tool for DocumentWrite {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, _files: &[Attachment]) -> Result<Value, ToolError> {
        let (operation, input) = (operation.to_owned(), input.clone());
        let written = tokio::task::spawn_blocking(move || write(&operation, &input)).await;
        written.map_err(|error| error.to_string()).flatten().map_err(ToolError)
    }
}

fn write(operation: &str, input: &Value) -> Result<Value, String> {
    let (bytes, media_type) = match operation {
        "docx" => (docx::write(&read(input)?)?, DOCX),
        "bpmn" => (bpmn::write(&read(input)?)?.into_bytes(), "application/bpmn+xml"),
        _ => return Err(format!("The document_write block has no operation `{operation}`.")),
    };
    let stem = input.get("name").or(input.get("title")).and_then(Value::as_str).unwrap_or_default();
    let name = format!("{}.{operation}", text::file_stem(stem));
    Ok(json!({ "file": { "name": name, "media_type": media_type, "base64": STANDARD.encode(bytes) } }))
}

fn read<T: DeserializeOwned>(input: &Value) -> Result<T, String> {
    T::deserialize(input).map_err(|error| format!("The input cannot be read: {error}."))
}
