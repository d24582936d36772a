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
    pub to: Address,
    fields: Fields<'a>,
    automatic: bool,
    /// The Message-ID that it answers, without its angle brackets.
    pub in_reply_to: Option<&'a str>,
}

/// An attachment, fit to be sent.
pub struct Enclosure<'a> {
    pub name: String,
    pub media_type: String,
    pub bytes: &'a [u8],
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

    /// Takes the attachments out, for a provider that wants them apart from the message.
    pub fn detach<'f>(&mut self, files: &'f [Attachment]) -> Result<Vec<Enclosure<'f>>, String> {
        self.fields.attachments.drain(..).map(|file| enclose(&file, files)).collect()
    }

    /// With its angle brackets, and the same on every attempt.
    pub fn message_id(&self, from: &Sender, key: &str) -> String {
        let domain = from.address().domain();
        match self.fields.reply_token {
            Some(token) => token::message_id(key, token, domain),
            None => format!("<{key}@{domain}>"),
        }
    }

    pub(crate) fn finish(
        &self,
        builder: MessageBuilder,
        from: &Sender,
        key: &str,
        files: &[Attachment],
    ) -> Result<Message, String> {
        let (fields, domain) = (&self.fields, from.address().domain());
        let tagged = fields.reply_token.map(|token| token::tag(fields.subject, token));
        let mut builder = builder
            .to(self.to.clone().into())
            .message_id(Some(self.message_id(from, key)))
            .raw_header(subject(tagged.as_deref().unwrap_or(fields.subject))?);
        // A provider may replace the Message-ID, but an answer also repeats the References.
        let mut references =
            Vec::from_iter(fields.reply_token.map(|token| token::message_id("case", token, domain)));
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
            parts = parts.singlepart(part(enclose(file, files)?)?);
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

fn enclose<'f>(file: &FileRef, files: &'f [Attachment]) -> Result<Enclosure<'f>, String> {
    let found =
        files.iter().find(|found| found.file.file_id == file.file_id && found.file.sha256 == file.sha256);
    let found =
        found.ok_or_else(|| format!("The attachment {} is not a file of this case.", file.file_id))?;
    let media_type = file.media_type.to_ascii_lowercase();
    // MIME forbids Base64 for the two composite types.
    let usable = media_type.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !["message/", "multipart/"].iter().any(|composite| media_type.starts_with(composite))
        && ContentType::parse(&media_type).is_ok();
    let media_type = if usable { media_type } else { "application/octet-stream".into() };
    Ok(Enclosure { name: file.name.clone(), media_type, bytes: &found.bytes })
}

fn part(Enclosure { name, media_type, bytes }: Enclosure) -> Result<SinglePart, String> {
    // Base64 keeps every byte, line ends included.
    let body = Body::new_with_encoding(bytes.to_vec(), ContentTransferEncoding::Base64)
        .map_err(|_| "An attachment could not be encoded.")?;
    Ok(message::Attachment::new(name).body(body, ContentType::parse(&media_type).map_err(unbuilt)?))
}
