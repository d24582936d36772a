//! The payload of `send_mail` and `send_template`.

use countersign_blocks::{Attachment, FileRef};
use lettre::{
    Address, Message,
    message::{
        self, Body, MessageBuilder, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType},
    },
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Sender,
    order::{header, is_one_line, subject, unbuilt},
    token,
};

pub struct Letter<'a> {
    to: Address,
    fields: Fields<'a>,
    automatic: bool,
    /// The Message-ID that it answers, without its angle brackets.
    pub in_reply_to: Option<&'a str>,
}

#[derive(Deserialize)]
struct Fields<'a> {
    to: &'a str,
    subject: &'a str,
    body: &'a str,
    #[serde(default)]
    attachments: Vec<FileRef>,
    in_reply_to: Option<&'a str>,
    reply_token: Option<&'a str>,
}

impl<'a> Letter<'a> {
    pub(crate) fn read(payload: &'a Value, automatic: bool) -> Result<Self, String> {
        let fields = Fields::deserialize(payload).map_err(|_| "The message lacks a valid field.")?;
        let names = fields.attachments.iter().map(|file| file.name.as_str());
        if !names.chain([fields.to, fields.subject]).all(is_one_line) {
            return Err("The recipient, the subject and each attachment's name must be a single line.".into());
        }
        if !fields.reply_token.is_none_or(token::is_token) {
            return Err("The reply token must be up to 64 letters and digits.".into());
        }
        let to = fields
            .to
            .parse()
            .map_err(|_| "The recipient must be one e-mail address, like name@example.org.")?;
        let in_reply_to =
            fields.in_reply_to.map(|id| bare_id(id).ok_or("`in_reply_to` must be one Message-ID."));
        Ok(Self { to, in_reply_to: in_reply_to.transpose()?, fields, automatic })
    }

    pub(crate) fn finish(
        &self,
        builder: MessageBuilder,
        from: &Sender,
        key: &str,
        files: &[Attachment],
    ) -> Result<Message, String> {
        let (fields, domain) = (&self.fields, from.address().domain());
        let mut builder = builder.to(self.to.clone().into());
        let mut references = Vec::new();
        builder = match fields.reply_token {
            Some(token) => {
                // A provider may replace the Message-ID, but an answer also repeats the References.
                references.push(token::message_id("case", token, domain));
                let id = token::message_id(key, token, domain);
                builder.message_id(Some(id)).raw_header(subject(&token::tag(fields.subject, token))?)
            }
            None => {
                builder.message_id(Some(format!("<{key}@{domain}>"))).raw_header(subject(fields.subject)?)
            }
        };
        if let Some(id) = self.in_reply_to {
            builder = builder.in_reply_to(format!("<{id}>"));
            references.push(format!("<{id}>"));
        }
        if !references.is_empty() {
            builder = builder.references(references.join(" "));
        }
        if self.automatic {
            let how = if self.in_reply_to.is_some() { "auto-replied" } else { "auto-generated" };
            builder = builder
                .raw_header(header("Auto-Submitted", how))
                .raw_header(header("X-Auto-Response-Suppress", "OOF, AutoReply"));
        }
        let text = SinglePart::plain(fields.body.to_owned());
        if fields.attachments.is_empty() {
            return builder.singlepart(text).map_err(unbuilt);
        }
        let mut parts = MultiPart::mixed().singlepart(text);
        for file in &fields.attachments {
            parts = parts.singlepart(attachment(file, files)?);
        }
        builder.multipart(parts).map_err(unbuilt)
    }
}

/// A Message-ID without its angle brackets, if it is fit for a header.
pub(crate) fn bare_id(id: &str) -> Option<&str> {
    let id = id.trim().trim_start_matches('<').trim_end_matches('>');
    let fit = id.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>".contains(&byte));
    (fit && (1..=498).contains(&id.len())).then_some(id)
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
