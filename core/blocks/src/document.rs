use serde::{Deserialize, Serialize};

/// A file as a reader sees it. Only `text` counts as evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The paragraphs in reading order, with an empty line between them.
    pub text: String,
    pub paragraphs: Vec<Paragraph>,
    /// What was left out because a reader cannot see it. Anything here sends the case to a person.
    pub hidden: Vec<Hidden>,
    /// What a reader should know and is no cause for alarm: "Page 2 is a scan, read by OCR."
    pub notes: Vec<String>,
    /// Such as `pdf` or `docx`.
    pub format: String,
    /// 0 for a format without pages.
    pub pages: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Paragraph {
    /// From 1. Claims cite it.
    pub number: u32,
    /// Where it is in [`Document::text`], in bytes of UTF-8.
    pub start: usize,
    pub end: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Left, top, right and bottom, as fractions of the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<[f32; 4]>,
    /// Where it is, if not in the body: "Footer", "Sheet Prices", "Attachment order.pdf".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden {
    pub text: String,
    pub why: String,
}

impl Document {
    /// Plain text, whose paragraphs are parted by empty lines.
    pub fn of_text(text: &str) -> Self {
        let (mut paragraphs, mut open, mut at) = (Vec::<Paragraph>::new(), false, 0);
        for line in text.split_inclusive('\n') {
            let (end, blank) = (at + line.trim_end().len(), line.trim().is_empty());
            match paragraphs.last_mut() {
                _ if blank => {}
                Some(last) if open => last.end = end,
                _ => paragraphs.push(Paragraph {
                    number: paragraphs.len() as u32 + 1,
                    start: at,
                    end,
                    ..Paragraph::default()
                }),
            }
            (open, at) = (!blank, at + line.len());
        }
        Self { text: text.to_owned(), paragraphs, format: "text".to_owned(), ..Self::default() }
    }

    /// Adds a paragraph at the end, and gives it its number and its place in the text.
    pub fn push(&mut self, text: &str, place: Paragraph) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        let (number, start) = (self.paragraphs.len() as u32 + 1, self.text.len());
        self.text.push_str(text);
        self.paragraphs.push(Paragraph { number, start, end: self.text.len(), ..place });
    }

    pub fn paragraph(&self, number: u32) -> Option<&str> {
        let paragraph = self.paragraphs.get(usize::try_from(number).ok()?.checked_sub(1)?)?;
        self.text.get(paragraph.start..paragraph.end)
    }
}
