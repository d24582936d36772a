//! What every mailbox does as a channel, however its mail is fetched.

use std::{borrow::Cow, time::Duration};

use countersign_blocks::{Body, ChannelInfo, Inbound, Incoming, IncomingFile, Polled, Reply, Trouble};
use countersign_types::Timestamp;
use mail_parser::{
    Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Sender, automatic, letter::bare_id, text, token};

/// As it travels. Its attachments then fit into a case.
pub const LARGEST_MAIL: usize = 40 << 20;
const MOST_FILES: usize = 50;
/// A picture within the message of up to this size is taken for a logo.
const LOGO_BYTES: usize = 10_000;

pub struct Inbox {
    pub info: ChannelInfo,
    /// Our addresses, in lower case.
    own: [String; 2],
    pause: Duration,
}

/// A mail as it was fetched.
pub struct Raw {
    pub id: String,
    pub bytes: Vec<u8>,
    /// If not, it is over [`LARGEST_MAIL`], and the bytes are its header alone.
    pub whole: bool,
}

#[derive(Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl Raw {
    pub fn too_large(id: String, headers: &[Header]) -> Self {
        let line =
            |Header { name, value }: &Header| format!("{name}: {}\r\n", value.replace(['\r', '\n'], " "));
        Self { id, bytes: (headers.iter().map(line).collect::<String>() + "\r\n").into_bytes(), whole: false }
    }
}

/// Whether one poll holds enough in memory.
pub fn is_full(mails: &[Raw]) -> bool {
    mails.iter().map(|mail| mail.bytes.len()).sum::<usize>() >= LARGEST_MAIL
}

impl Inbox {
    /// `mailbox` is the name that it signs in with, which can be a second address of ours.
    pub fn new(
        title: &str,
        character: &str,
        account: String,
        (from, mailbox): (&Sender, &str),
        poll_seconds: Option<u64>,
    ) -> Result<Self, String> {
        let poll_seconds = poll_seconds.unwrap_or(10);
        if poll_seconds > 30 {
            return Err("`poll_seconds` must be 30 or less".into());
        }
        let info = ChannelInfo {
            title: title.into(),
            character: character.trim().into(),
            account,
            authenticates: false,
            polls: true,
            window: None,
            prompt_limit: 0,
        };
        let own = [from.address().as_ref(), mailbox].map(str::to_lowercase);
        Ok(Self { info, own, pause: Duration::from_secs(poll_seconds) })
    }

    /// Ends a poll. With `may_wait`, an empty one first pauses: not so for the first cursor, which
    /// marks where we began, or while there are more pages.
    pub async fn polled(
        &self,
        mails: Vec<Raw>,
        cursor: &impl Serialize,
        may_wait: bool,
    ) -> Result<Polled, Trouble> {
        let (own, cursor) = (self.own.clone(), json!(cursor).to_string());
        if mails.is_empty() && may_wait {
            tokio::time::sleep(self.pause).await;
        }
        let read =
            move || mails.into_iter().map(|mail| Inbound::Message(Box::new(read(mail, &own)))).collect();
        let events = tokio::task::spawn_blocking(read).await;
        let events = events.map_err(|_| Trouble::passing("A mail could not be parsed.", None))?;
        Ok(Polled { events, cursor: Some(cursor) })
    }

    pub fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        if reply.address.parse::<lettre::Address>().is_err()
            || self.own.contains(&reply.address.to_lowercase())
        {
            return Err("The sender gave no address that can be answered.".into());
        }
        // A fixed text goes out unseen, to an address that can be forged, so it repeats none of the sender's.
        let theirs = reply.subject.filter(|_| !reply.fixed).map(token::untag).filter(|text| !text.is_empty());
        let theirs: String = theirs.as_deref().unwrap_or("Your message").chars().take(400).collect();
        let is_reply = theirs.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("re:"));
        let subject = token::tag(&if is_reply { theirs } else { format!("Re: {theirs}") }, reply.token);
        let fields = [
            ("to", Some(reply.address)),
            ("subject", Some(&subject)),
            ("body", Some(reply.text)),
            ("in_reply_to", reply.thread),
            ("reply_token", Some(reply.token)),
        ];
        let payload = fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        Ok((if reply.fixed { "send_template" } else { "send_mail" }.into(), payload))
    }
}

pub(crate) fn read(Raw { id, bytes, whole }: Raw, own: &[String]) -> Incoming {
    let Some(mail) = MessageParser::default().parse(&bytes) else {
        return Incoming { id, unreadable: Some("a damaged mail".into()), ..Incoming::default() };
    };
    let people = [mail.reply_to(), mail.from()].into_iter().flatten().filter_map(|list| list.first());
    let people: Vec<_> = people.filter(|who| who.address().is_some_and(|text| text.contains('@'))).collect();
    let address = people.first().and_then(|who| who.address()).unwrap_or_default().trim().to_lowercase();
    let parents = [mail.in_reply_to(), mail.references()].into_iter().filter_map(|ids| ids.as_text_list());
    let subject = mail.subject().unwrap_or_default();
    let tokens = token::find(parents.flat_map(|ids| ids.iter().rev()).map(AsRef::as_ref), subject);
    let forwarded = text::is_forward(subject);

    let mut files: Vec<_> =
        mail.attachments().filter(|_| whole).filter_map(|part| file(&mail, part)).collect();
    let text = if whole { text::of(&mail) } else { Some(String::new()) };
    let unreadable = if !whole {
        Some(format!("a mail of over {} MB, which is still in the mailbox", LARGEST_MAIL >> 20))
    } else if files.len() > MOST_FILES {
        Some(format!("a mail with over {MOST_FILES} attachments, which is still in the mailbox"))
    } else {
        fault(&mail, text.is_some()).map(str::to_owned)
    };
    files.truncate(MOST_FILES);
    let text = text.unwrap_or_default();
    // Only a case of ours is sure to hold the history already.
    let text = if tokens.is_empty() || forwarded { text.trim() } else { text::without_history(&text) };
    let may_be_document = tokens.is_empty() && (!whole || !files.is_empty());
    Incoming {
        id,
        automatic: own.contains(&address) || automatic::is_automatic(&mail, may_be_document),
        address,
        name: people.iter().find_map(|who| who.name()).map(token::untag),
        sent_at: mail
            .date()
            .filter(|date| date.is_valid())
            .and_then(|date| Timestamp::parse(&date.to_rfc3339())),
        subject: Some(token::untag(subject)).filter(|subject| !subject.is_empty()),
        text: text.to_owned(),
        files,
        unreadable,
        tokens,
        thread: mail.message_id().and_then(bare_id).map(|id| format!("<{id}>")),
        forwarded,
        ..Incoming::default()
    }
}

fn fault(mail: &Message, has_text: bool) -> Option<&'static str> {
    let kind = mail.parts.first().map(media_type).unwrap_or_default();
    if kind == "multipart/encrypted" || kind.ends_with("pkcs7-mime") {
        Some("an encrypted or sealed mail")
    } else if mail.parts.iter().any(|part| part.is_encoding_problem) {
        Some("a mail that is badly encoded or cut short")
    } else {
        (!has_text).then_some("a mail that is too long or too complex")
    }
}

pub(crate) fn media_type(part: &MessagePart) -> String {
    let named = part.content_type().and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
    named.map_or_else(|| "application/octet-stream".into(), |kind| kind.to_ascii_lowercase())
}

fn file(mail: &Message, part: &MessagePart) -> Option<IncomingFile> {
    let (media_type, bytes) = (media_type(part), as_sent(mail, part));
    let is_shown =
        part.content_id().is_some() && !part.content_disposition().is_some_and(|how| how.is_attachment());
    let is_logo = is_shown && media_type.starts_with("image/") && bytes.len() <= LOGO_BYTES;
    if is_logo || bytes.is_empty() || media_type.ends_with("-signature") {
        return None;
    }
    let unnamed = if matches!(part.body, PartType::Message(_)) { "message.eml" } else { "attachment" };
    let name = part.attachment_name().and_then(|name| name.rsplit(['/', '\\']).next()).map(token::untag);
    let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| unnamed.into());
    // The end of a name tells its kind.
    let name = name.split_at(name.ceil_char_boundary(name.len().saturating_sub(200))).1.to_owned();
    Some(IncomingFile { name, media_type, body: Body::Here(bytes.into_owned()) })
}

/// The parser turns a text file into UTF-8, which spoils one whose character set is not named.
fn as_sent<'a>(mail: &'a Message, part: &'a MessagePart) -> Cow<'a, [u8]> {
    let raw = mail.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let sent = raw.filter(|_| part.is_text()).and_then(|raw| match part.encoding {
        Encoding::None => Some(raw.into()),
        Encoding::Base64 => base64_decode(raw).map(Cow::Owned),
        Encoding::QuotedPrintable => quoted_printable_decode(raw).map(Cow::Owned),
    });
    sent.unwrap_or(part.contents().into())
}
