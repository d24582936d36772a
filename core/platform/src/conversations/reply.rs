//! Replies to a case's sender: a workflow's, and one that staff write. Each becomes an ordinary
//! action of the channel's own connector.

use countersign_blocks::Reply;
use countersign_packages::OperationRef;
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Peer;
use crate::{
    ActionState, Actor, Decision, Error, ItemId, Manner, Platform, Result, Verdict,
    approvals::{Because, Caution},
    cases::{CaseState, Draft, Serial, aside},
};

pub const BLOCK: &str = "conversation";
pub const MANIFEST: &str = include_str!("block.yaml");
const MOST_CHARACTERS: usize = 20_000;

/// What an action needs to be addressed again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToSender {
    pub text: Digest,
    pub fixed: bool,
    /// When the channel stops taking its free text. `None` if it never does, or already has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub send_by: Option<Timestamp>,
}

pub struct Addressed {
    pub operation: OperationRef,
    pub payload: Value,
    pub to_sender: ToSender,
}

impl Platform {
    /// Proposes a reply in the actor's own words. If they may approve it, sending it is their approval.
    pub async fn write_reply(&self, actor: &Actor, case: Id, text: &str) -> Result<(ItemId, ActionState)> {
        if text.trim().is_empty() || text.chars().count() > MOST_CHARACTERS {
            return Err(Error::invalid("text", format!("must be 1 to {MOST_CHARACTERS} characters")));
        }
        let (id, digest) = self.work_on(actor, case, |draft, actor| draft.propose_reply(actor, text)).await?;
        let decision = Decision {
            verdict: Verdict::Approve,
            digest: digest.to_string(),
            comment: None,
            manner: Manner::Alone,
        };
        match self.decide(actor, id, &decision).await {
            Err(Error::Forbidden(_) | Error::Stale(_)) => Ok((id, ActionState::Pending)),
            state => Ok((id, state?)),
        }
    }
}

impl CaseState {
    /// The replies that have not been attempted yet.
    fn unsent_replies(&self) -> impl Iterator<Item = (Serial, &ToSender)> {
        let unsent = self.actions.iter().filter(|(_, action)| {
            matches!(action.state, ActionState::Pending | ActionState::Approved) && !action.maybe_sent
        });
        unsent.filter_map(|(&serial, action)| Some((serial, action.to_sender.as_ref()?)))
    }

    pub fn next_window_end(&self) -> Option<Timestamp> {
        self.unsent_replies().filter_map(|(_, reply)| reply.send_by).min()
    }
}

impl Draft<'_> {
    /// Turns one of the `conversation` block's operations into the channel's. The inner error says why it cannot be.
    pub fn address_step(
        &mut self,
        operation: &OperationRef,
        payload: &Value,
    ) -> Result<Result<Addressed, String>> {
        let text = self.with_notice(payload.get("text").and_then(Value::as_str).unwrap_or_default());
        self.address(&text, operation.operation == "send_template")
    }

    /// Once the channel's window has closed, a waiting reply becomes what the channel allows then.
    pub fn catch_up_with_window(&mut self) -> Result<()> {
        if self.state.next_window_end().is_some_and(|end| end <= self.now) {
            self.readdress_replies(Because::Note(
                "The channel no longer takes free text, so a template is proposed instead.",
            ))?;
        }
        Ok(())
    }

    pub(super) fn mark_replies_stale(&mut self) -> Result<()> {
        self.readdress_replies(Because::Of(Caution::WrittenAgain))
    }

    pub(super) fn readdress_replies(&mut self, why: Because<'_>) -> Result<()> {
        for (serial, reply) in
            self.state.unsent_replies().map(|(serial, reply)| (serial, reply.clone())).collect::<Vec<_>>()
        {
            match self.address(&self.read::<String>(reply.text)?, reply.fixed)? {
                Ok(addressed) => self.redirect(serial, addressed, why)?,
                Err(reason) => self.action_failed(serial, reason)?,
            }
        }
        Ok(())
    }

    fn propose_reply(&mut self, author: &Actor, text: &str) -> Result<(ItemId, Digest)> {
        // A form that is sent twice must not write to the sender twice.
        let last = self.state.actions.iter().rfind(|(_, action)| action.to_sender.is_some());
        let last_heard = self.state.messages.last().map(|message| message.at);
        if let Some((&serial, action)) =
            last.filter(|(_, action)| action.step == aside() && Some(action.waiting.since) > last_heard)
            && matches!(
                action.state,
                ActionState::Pending | ActionState::Approved | ActionState::Sending | ActionState::Confirmed
            )
            && action.to_sender.as_ref().is_some_and(|reply| {
                self.read::<String>(reply.text)
                    .is_ok_and(|sent| sent == text || sent == self.add_notice(text))
            })
        {
            return Err(Error::Stale(format!(
                "That reply was already written, as {}.",
                self.state.item(serial)
            )));
        }
        let refused = |why| Error::invalid("text", format!("cannot be sent. {why}"));
        let addressed = self.address(&self.with_notice(text), false)?.map_err(refused)?;
        let serial = self.propose_aside(addressed, author)?.map_err(refused)?;
        self.log_act("case.reply_written", json!({ "action": serial }), []);
        Ok((self.state.item(serial), self.state.action(serial)?.digest))
    }

    /// Until a reply has gone out, each one says that AI helps.
    fn with_notice(&self, text: &str) -> String {
        let told = self
            .state
            .actions
            .values()
            .any(|action| action.to_sender.is_some() && action.state == ActionState::Confirmed);
        if told { text.to_owned() } else { self.add_notice(text) }
    }

    fn add_notice(&self, text: &str) -> String {
        match self.today().map(|today| today.oversight.ai_notice.as_str()) {
            Some(notice) if !text.contains(notice) => format!("{}\n\n{notice}", text.trim_end()),
            _ => text.to_owned(),
        }
    }

    fn address(&mut self, text: &str, fixed: bool) -> Result<Result<Addressed, String>> {
        let Some(conversation) = self.state.conversation.clone() else {
            return Ok(Err(
                "This case did not come in on a channel, so it has no sender to reply to.".to_owned()
            ));
        };
        let connector = self.platform.gateway.inbound(&conversation.channel);
        let Some(channel) = connector.as_ref().and_then(|connector| connector.channel()) else {
            return Ok(Err(format!("The channel `{}` is no longer set up.", conversation.channel)));
        };
        let (Peer { address, subject, thread, .. }, token) =
            (self.read(conversation.peer)?, self.platform.reply_token(self.state.id));
        let window_ends = conversation.window_ends(channel.info());
        let late = window_ends.is_some_and(|end| end <= self.now);
        let reply = Reply {
            address: &address,
            text,
            fixed,
            late,
            subject: subject.as_deref(),
            thread: thread.as_deref(),
            token: &token,
        };
        Ok(channel.reply(reply).map(|(operation, payload)| Addressed {
            operation: OperationRef { block: conversation.channel, operation },
            payload,
            to_sender: ToSender { text: self.put_text(text), fixed, send_by: window_ends.filter(|_| !late) },
        }))
    }
}
