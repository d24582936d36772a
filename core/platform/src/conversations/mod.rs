//! Cases that people open by writing in, and the replies that go back to them.

mod courtesy;
mod hooks;
mod inbound;
mod joining;
mod polling;
mod regroup;
mod reply;
mod status;

use countersign_blocks::ChannelInfo;
use countersign_types::{Digest, Id, Timestamp};
pub use inbound::SENDERS;
pub use joining::Remote;
pub use reply::{Addressed, BLOCK, MANIFEST, ToSender};
use serde::{Deserialize, Serialize};
pub use status::DeliveryState;

use crate::{Platform, Result, cases::Case, key::Purpose};

/// How a case reaches its sender.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Conversation {
    /// The connector's name.
    pub channel: String,
    /// Of the [`Peer`].
    pub peer: Digest,
    /// Whether the channel vouches for the peer's address.
    pub authenticated: bool,
    last_heard_at: Timestamp,
    /// `None` once the workflow has begun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gathering: Option<Gathering>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    merged_into: Option<Id>,
    /// See [`countersign_blocks::Incoming::kept`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
}

/// Why a case's workflow has not begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gathering {
    /// More quick messages may follow.
    Until(Timestamp),
    /// The messages do not make a valid input, so a person is filling it in.
    ByHand,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Peer {
    address: String,
    name: Option<String>,
    subject: Option<String>,
    thread: Option<String>,
}

#[derive(Debug, Clone)]
pub struct ConversationView {
    /// For people: "Telegram".
    pub channel: String,
    pub sender: String,
    /// When the channel stops taking free text, if it ever does.
    pub reply_by: Option<Timestamp>,
    pub merged_into: Option<Id>,
}

impl Conversation {
    fn window_ends(&self, info: &ChannelInfo) -> Option<Timestamp> {
        info.window.map(|window| self.last_heard_at + window)
    }
}

impl Platform {
    pub(crate) fn view_conversation(&self, case: &Case) -> Result<Option<ConversationView>> {
        let Some(conversation) = &case.state.conversation else { return Ok(None) };
        let (Peer { address, name, .. }, info) =
            (case.read(conversation.peer)?, self.gateway.channel_info(&conversation.channel));
        Ok(Some(ConversationView {
            sender: name.map_or_else(|| address.clone(), |name| format!("{name} ({address})")),
            reply_by: info.as_ref().and_then(|info| conversation.window_ends(info)),
            channel: info.map_or_else(|| conversation.channel.clone(), |info| info.title),
            merged_into: conversation.merged_into,
        }))
    }

    /// Proves that whoever sends it back received mail about this case.
    fn reply_token(&self, case: Id) -> String {
        let id = case.to_string().replace('-', "");
        let proof = hex::encode(self.key.seal(Purpose::ReplyToken, &[id.as_bytes()]));
        format!("{id}{proof:.20}")
    }

    fn case_of_token(&self, token: &str) -> Option<Id> {
        let case = token.get(..32)?.parse().ok()?;
        // Compared as hashes, so that the time taken says nothing of the right token.
        let hash = |token: &str| Digest::of(&[token.to_lowercase().as_bytes()]);
        (hash(&self.reply_token(case)) == hash(token)).then_some(case)
    }

    /// Keyed, so that a row gives away no address and no message id.
    fn mark(&self, what: &str, channel: &str, info: &ChannelInfo, id: &str) -> [u8; 32] {
        self.key.seal(Purpose::Channel, &[what, channel, &info.account, id].map(str::as_bytes))
    }
}
