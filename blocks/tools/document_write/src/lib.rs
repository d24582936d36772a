//! Writes a document or a process map as a file. The same values always give the same bytes.

mod bpmn;
mod docx;
#[cfg(test)]
mod tests;
mod text;

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign_blocks::{Computed, ManifestError};
use serde_json::{Value, json};

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

pub fn tool() -> Result<Computed, ManifestError> {
    Computed::new(include_str!("../block.yaml"), write)
}

fn write(operation: &str, input: &Value) -> Result<Value, String> {
    let (bytes, media_type) = match operation {
        "docx" => (docx::write(&Computed::read(input)?)?, DOCX),
        "bpmn" => (bpmn::write(&Computed::read(input)?)?.into_bytes(), "application/bpmn+xml"),
        _ => return Err(format!("The document_write block has no operation `{operation}`.")),
    };
    let stem = input.get("name").or(input.get("title")).and_then(Value::as_str).unwrap_or_default();
    let name = format!("{}.{operation}", text::file_stem(stem));
    Ok(json!({ "file": { "name": name, "media_type": media_type, "base64": STANDARD.encode(bytes) } }))
}
