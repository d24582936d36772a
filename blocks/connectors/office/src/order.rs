use countersign_blocks::{Attachment, Finding};
use email_encoding::headers::{rfc2047, writer::EmailWriter};
use lettre::{
    Address, Message,
    message::{
        Mailbox,
        header::{HeaderName, HeaderValue},
    },
};
use serde_json::{Value, json};

use crate::{Letter, Meeting};

/// Holds the action's key, since a provider may replace the Message-ID.
pub const KEY_HEADER: &str = "X-Countersign-Key";

/// Whom our mail is from.
#[derive(Debug, Clone)]
pub struct Sender(pub(crate) Mailbox);

impl Sender {
    /// Takes `name@example.org` or `Name <name@example.org>`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        text.parse().ok().filter(|_| !text.contains(char::is_control)).map(Self)
    }

    /// From the setting `from`.
    pub fn configured(text: &str) -> Result<Self, &'static str> {
        Self::parse(text).ok_or("`from` must look like `Name <name@example.org>` or `name@example.org`")
    }

    /// For a [`countersign_blocks::Route`].
    pub fn in_mailbox(&self, mailbox: &str) -> String {
        let is_alias = !mailbox.eq_ignore_ascii_case(self.address().as_ref());
        if is_alias { format!("{}, in the mailbox {mailbox}", self.0) } else { self.0.to_string() }
    }

    pub fn address(&self) -> &Address {
        &self.0.email
    }
}

/// One of the shared operations, with its payload checked.
pub enum Order<'a> {
    Letter(Letter<'a>),
    Meeting(Meeting<'a>),
}

impl<'a> Order<'a> {
    pub fn read(operation: &str, payload: &'a Value) -> Result<Self, String> {
        match operation {
            "send_mail" => Letter::read(payload, false).map(Self::Letter),
            "send_template" => Letter::read(payload, true).map(Self::Letter),
            "book_meeting" => Meeting::read(payload).map(Self::Meeting),
            _ => Err(format!("This block has no operation `{operation}`.")),
        }
    }

    /// The letter, or the meeting's invitation, as an RFC 5322 message.
    pub fn message(&self, from: &Sender, key: &str, files: &[Attachment]) -> Result<Message, String> {
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err("The action's key cannot name a message.".into());
        }
        let builder = Message::builder().from(from.0.clone()).raw_header(header(KEY_HEADER, key));
        match self {
            Self::Letter(letter) => letter.finish(builder, from, key, files),
            Self::Meeting(meeting) => meeting.finish(builder, from, key),
        }
    }
}

/// The output of each shared operation.
pub fn receipt(id: String) -> Value {
    json!({"id": id})
}

pub fn finding<E>(search: Result<Option<String>, E>) -> Finding {
    search.map_or(Finding::CannotTell, |id| id.map(receipt).map_or(Finding::NotFound, Finding::Happened))
}

pub(crate) fn header(name: &'static str, value: &str) -> HeaderValue {
    HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned())
}

pub(crate) fn subject(text: &str) -> Result<HeaderValue, String> {
    if !text.contains("=?") {
        return Ok(header("Subject", text));
    }
    // Left as it is, a mail reader would decode this into words that the approver never saw.
    let mut encoded = String::new();
    rfc2047::encode(text, &mut EmailWriter::new(&mut encoded, "Subject: ".len(), 0, false))
        .map_err(|_| "The subject could not be encoded.")?;
    let name = HeaderName::new_from_ascii_str("Subject");
    Ok(HeaderValue::dangerous_new_pre_encoded(name, text.to_owned(), encoded))
}

pub(crate) fn is_one_line(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() && c != '\t')
}

pub(crate) fn unbuilt(error: impl std::fmt::Display) -> String {
    format!("The message could not be put together: {error}.")
}
