//! Turns a payload into an RFC 5322 message.

use countersign_blocks::{Attachment, FileRef};
use email_encoding::headers::{rfc2047, writer::EmailWriter};
use lettre::{
    Address, Message,
    message::{
        self, Body, Mailbox, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue},
    },
};
use serde::Deserialize;
use serde_json::Value;

pub(crate) struct Mail<'a> {
    to: Address,
    fields: Fields<'a>,
}

#[derive(Deserialize)]
struct Fields<'a> {
    to: &'a str,
    subject: &'a str,
    body: &'a str,
    #[serde(default)]
    attachments: Vec<FileRef>,
}

impl<'a> Mail<'a> {
    pub fn read(payload: &'a Value) -> Result<Self, String> {
        let fields = Fields::deserialize(payload).map_err(|_| "The message lacks a valid field.")?;
        let names = fields.attachments.iter().map(|file| file.name.as_str());
        if names.chain([fields.to, fields.subject]).flat_map(str::chars).any(|c| c.is_control() && c != '\t')
        {
            return Err("The recipient, the subject and each attachment's name must be a single line.".into());
        }
        let to = fields
            .to
            .parse()
            .map_err(|_| "The recipient must be one e-mail address, like name@example.org.")?;
        Ok(Self { to, fields })
    }

    pub fn format(self, from: &Mailbox, key: &str, files: &[Attachment]) -> Result<Vec<u8>, String> {
        let builder = Message::builder()
            .from(from.clone())
            .to(self.to.into())
            .raw_header(subject(self.fields.subject)?)
            .message_id(Some(format!("<{key}@{}>", from.email.domain())));
        let text = SinglePart::plain(self.fields.body.to_owned());
        let message = if self.fields.attachments.is_empty() {
            builder.singlepart(text)
        } else {
            let mut parts = MultiPart::mixed().singlepart(text);
            for file in &self.fields.attachments {
                parts = parts.singlepart(attachment(file, files)?);
            }
            builder.multipart(parts)
        };
        Ok(message.map_err(|error| format!("The message could not be put together: {error}."))?.formatted())
    }
}

fn subject(text: &str) -> Result<HeaderValue, String> {
    let name = HeaderName::new_from_ascii_str("Subject");
    if !text.contains("=?") {
        return Ok(HeaderValue::new(name, text.to_owned()));
    }
    // Left as it is, a mail reader would decode this into words that the approver never saw.
    let mut encoded = String::new();
    rfc2047::encode(text, &mut EmailWriter::new(&mut encoded, "Subject: ".len(), 0, false))
        .map_err(|_| "The subject could not be encoded.")?;
    Ok(HeaderValue::dangerous_new_pre_encoded(name, text.to_owned(), encoded))
}

fn attachment(file: &FileRef, files: &[Attachment]) -> Result<SinglePart, String> {
    let found =
        files.iter().find(|found| found.file.file_id == file.file_id && found.file.sha256 == file.sha256);
    let found =
        found.ok_or_else(|| format!("The attachment {} is not a file of this case.", file.file_id))?;
    // Base64 keeps every byte, line ends included. MIME forbids it for the two composite types.
    let body = Body::new_with_encoding(found.bytes.to_vec(), ContentTransferEncoding::Base64)
        .map_err(|_| "An attachment could not be encoded.")?;
    let media_type = file.media_type.to_ascii_lowercase();
    let usable = media_type.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !["message/", "multipart/"].iter().any(|composite| media_type.starts_with(composite));
    let content_type = match ContentType::parse(&media_type) {
        Ok(content_type) if usable => content_type,
        _ => ContentType::parse("application/octet-stream").map_err(|error| error.to_string())?,
    };
    Ok(message::Attachment::new(file.name.clone()).body(body, content_type))
}
