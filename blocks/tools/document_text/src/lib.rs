//! Reads the text that a person would see in a file.

mod clean;
mod docx;
mod drawing;
mod error;
#[cfg(target_os = "linux")]
mod fork;
mod html;
mod invoice;
mod kind;
mod limits;
mod look;
mod mail;
mod markdown;
mod numbering;
mod ocr_table;
mod odt;
mod package;
mod plain;
mod reader;
mod tesseract;
#[cfg(test)]
mod tests;
mod worker;
mod writer;
mod xlsx;
mod xml;

use std::{sync::Arc, thread::available_parallelism};

use countersign_blocks::{Attachment, FileRef, Manifest, ManifestError, Tool, ToolError, async_trait};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;
use worker::Job;
pub use worker::{Worker, work};

pub struct DocumentText {
    manifest: Arc<Manifest>,
    worker: Worker,
    /// One child for each core, which bounds the memory of all of them together.
    turns: Semaphore,
}

impl DocumentText {
    pub fn new(worker: Worker) -> Result<Self, ManifestError> {
        Ok(Self {
            manifest: Manifest::parse(include_str!("../block.yaml"))?,
            worker,
            turns: Semaphore::new(available_parallelism().map_or(2, |cores| cores.get().max(2))),
        })
    }
}

#[async_trait]
impl Tool for DocumentText {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, files: &[Attachment]) -> Result<Value, ToolError> {
        let job = Job::deserialize(Value::from(operation))
            .map_err(|_| ToolError(format!("The document_text block has no operation `{operation}`.")))?;
        let wanted = input.get("file").and_then(|file| FileRef::deserialize(file).ok());
        let Attachment { file, bytes } = wanted
            .and_then(|wanted| files.iter().find(|given| given.file.file_id == wanted.file_id))
            .ok_or_else(|| ToolError("There is no file to read.".into()))?;
        let unreadable = |why: String| ToolError(format!("{} cannot be read. {why}", file.name));
        if bytes.len() > limits::FILE_BYTES {
            return Err(unreadable(error::Unreadable::TooLarge.to_string()));
        }
        let _turn = self.turns.acquire().await;
        let label = kind::Label { name: file.name.clone(), media_type: file.media_type.clone() };
        self.worker.read(job, &label, bytes).await.map_err(unreadable)
    }
}
