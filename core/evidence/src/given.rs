use countersign_blocks::{Document, Paragraph};
use serde::Deserialize;

/// A source as a tool is given it: plain text, or what `document_text` returned.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a source must be text, or a document with `text` and `paragraphs`")]
pub enum Given {
    Text(String),
    /// Hidden text is not even read.
    Document {
        text: String,
        #[serde(default)]
        paragraphs: Vec<Paragraph>,
    },
}

impl Given {
    /// Its paragraphs are numbered from 1, in order, and lie inside its text.
    pub fn into_document(self) -> Result<Document, String> {
        match self {
            Self::Document { text, paragraphs } if !paragraphs.is_empty() => {
                let mut end = 0;
                for (paragraph, number) in paragraphs.iter().zip(1..) {
                    let inside = text.get(paragraph.start..paragraph.end).is_some();
                    if paragraph.number != number || paragraph.start < end || !inside {
                        return Err(format!("Paragraph {number} of the source does not fit its text."));
                    }
                    end = paragraph.end;
                }
                Ok(Document { text, paragraphs, ..Document::default() })
            }
            Self::Text(text) | Self::Document { text, .. } => Ok(Document::of_text(&text)),
        }
    }
}
