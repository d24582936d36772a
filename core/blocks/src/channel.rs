use std::time::Duration;

use async_trait::async_trait;
use countersign_types::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The side of a connector through which people write to the organisation. It keeps no state:
/// the platform stores what it is given before it acknowledges anything, and drops repeats.
/// Errors are for people, and hold no secret.
#[async_trait]
pub trait Channel: Send + Sync {
    fn info(&self) -> &ChannelInfo;

    /// Checks a webhook's signature, and reads every event in it. It calls nothing.
    fn receive(&self, _hook: Hook<'_>) -> Result<Received, HookError> {
        Err(HookError::NotInUse)
    }

    /// Asks for what came after `cursor`, waiting for up to half a minute if nothing has. Passing a
    /// cursor acknowledges all before it. One node at a time calls this, if [`ChannelInfo::polls`].
    async fn poll(&self, _cursor: Option<&str>) -> Result<Polled, Trouble> {
        Err(Trouble::lasting("This channel is not polled."))
    }

    /// Downloads a [`Body::Remote`] of at most `most_bytes`.
    async fn fetch(&self, _handle: &str, _most_bytes: usize) -> Result<Vec<u8>, Trouble> {
        Err(Trouble::lasting("This channel has no files to fetch."))
    }

    /// The operation of this connector, and its payload, that would say this to the sender.
    fn reply(&self, _reply: Reply<'_>) -> Result<(String, Value), String> {
        Err("This channel cannot reply.".to_owned())
    }

    /// Writes to a member of staff who linked this chat. It is never used to reach the public.
    async fn tell(&self, _address: &str, _prompt: &Prompt) -> Result<(), Trouble> {
        Err(Trouble::lasting("This channel cannot reach staff."))
    }

    /// Tells the person who pressed a button what came of it.
    async fn answer_press(&self, press: &Press, outcome: &str) -> Result<(), Trouble> {
        self.tell(&press.address, &Prompt { text: outcome.to_owned(), buttons: Vec::new() }).await
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChannelInfo {
    /// For people: "Telegram".
    pub title: String,
    /// The slug of the character whose cases it opens.
    pub character: String,
    /// Tells this bot, number, mailbox or folder from any other. Cursors and ids count within it.
    pub account: String,
    /// Whether the service vouches for a sender's address. A mail's `From` is not vouched for, so
    /// such a message joins a case only by its reply token.
    pub authenticates: bool,
    pub polls: bool,
    /// How long after the sender's last message free text may still be sent.
    pub window: Option<Duration>,
    /// The longest [`Prompt`] with buttons, in UTF-16 units. 0 if staff cannot link this channel.
    pub prompt_limit: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Hook<'a> {
    pub method: &'a str,
    /// Decoded.
    pub query: &'a [(String, String)],
    /// With names in lower case.
    pub headers: &'a [(String, String)],
    pub body: &'a [u8],
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Received {
    pub events: Vec<Inbound>,
    /// The plain-text body of the 200, such as a handshake's challenge.
    pub answer: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HookError {
    #[error("This channel takes no webhooks.")]
    NotInUse,
    #[error("The signature or token is wrong.")]
    Unauthenticated,
    #[error("{0}")]
    Malformed(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Polled {
    pub events: Vec<Inbound>,
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Trouble {
    pub reason: String,
    /// Whether trying again cannot help until a person has acted.
    pub lasting: bool,
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Inbound {
    Message(Box<Incoming>),
    /// What became of a message that was sent under [`crate::Call::key`].
    Status {
        key: String,
        status: DeliveryStatus,
    },
    Press(Press),
    /// The same person now has another address.
    Moved {
        id: String,
        from: String,
        to: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Incoming {
    /// The service's own, the same on each redelivery.
    pub id: String,
    /// Where a reply goes.
    pub address: String,
    /// Other addresses that the service says are the same person's, such as a phone number.
    pub aliases: Vec<String>,
    /// As the sender calls themselves.
    pub name: Option<String>,
    pub sent_at: Option<Timestamp>,
    pub subject: Option<String>,
    /// Or a caption. A location or a contact is spelled out here.
    pub text: String,
    pub files: Vec<IncomingFile>,
    /// The kind of a message that cannot be read, such as "a voice message". It goes to a person.
    pub unreadable: Option<String>,
    /// Every [`Reply::token`] that the message refers to.
    pub tokens: Vec<String>,
    /// Whatever the channel needs to keep a reply in this thread.
    pub thread: Option<String>,
    /// Names a copy that the channel keeps on this machine. It outlives erasure, so it must say nothing itself.
    pub kept: Option<String>,
    pub forwarded: bool,
    /// An auto-reply or a bounce. It opens no case, ends no wait and is never answered.
    pub automatic: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct IncomingFile {
    pub name: String,
    pub media_type: String,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Here(Vec<u8>),
    /// The service's id of it, for [`Channel::fetch`]. Never a URL.
    Remote(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Sent,
    /// The service took it, and then could not deliver it.
    Failed(String),
    Delivered,
    Read,
}

/// A button of a [`Prompt`], pressed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Press {
    pub id: String,
    /// Of the person who pressed it.
    pub address: String,
    pub data: String,
    /// Whether it was on our own message, in that person's private chat, and not on a forwarded copy.
    pub private: bool,
    /// Whatever the channel needs to answer it.
    pub context: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Reply<'a> {
    pub address: &'a str,
    pub text: &'a str,
    /// Whether the text is a fixed template, which the channel's `low` operation sends.
    pub fixed: bool,
    /// Whether [`ChannelInfo::window`] has passed.
    pub late: bool,
    /// Of the sender's last message.
    pub subject: Option<&'a str>,
    pub thread: Option<&'a str>,
    /// Brings the sender's answer back to this case. ASCII letters and digits.
    pub token: &'a str,
}

/// Plain text, shown exactly as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    pub text: String,
    pub buttons: Vec<Button>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Button {
    /// Up to 20 characters.
    pub label: String,
    /// Up to 64 bytes of ASCII.
    pub data: String,
}

impl Trouble {
    pub fn lasting(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), lasting: true, retry_after: None }
    }

    pub fn passing(reason: impl Into<String>, retry_after: Option<Duration>) -> Self {
        Self { reason: reason.into(), lasting: false, retry_after }
    }
}
