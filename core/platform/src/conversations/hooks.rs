//! Takes a channel's events, whether it pushed them or was asked for them.

use std::collections::BTreeMap;

use countersign_blocks::{Channel, Hook, HookError, Inbound};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Error, Platform, Result};

const SENDERS_AT_ONCE: usize = 32;

impl Platform {
    /// Returns the body of the answer only once every event is durable, so the service repeats whatever is not.
    pub async fn receive(&self, connector: &str, hook: Hook<'_>) -> Result<String> {
        self.directory().await?;
        let name = connector;
        let connector = self.gateway.inbound(name).ok_or(Error::NotFound("channel"))?;
        let channel = connector.channel().ok_or(Error::NotFound("channel"))?;
        let received = channel.receive(hook).map_err(|error| match error {
            HookError::NotInUse => Error::NotFound("channel"),
            HookError::Unauthenticated => Error::Forbidden(error.to_string()),
            HookError::Malformed(why) => Error::invalid("", format!("is not what the service sends: {why}")),
        })?;
        self.take_events(name, channel, received.events).await?;
        Ok(received.answer)
    }

    /// Each sender's events go in order, and different senders' side by side, so that their commits group.
    pub(super) async fn take_events(
        &self,
        name: &str,
        channel: &dyn Channel,
        events: Vec<Inbound>,
    ) -> Result<()> {
        let mut by_sender = BTreeMap::<String, Vec<Inbound>>::new();
        for event in events {
            let sender = match &event {
                Inbound::Moved { id, from, to } => {
                    self.sender_moved(name, channel.info(), id, from, to).await?;
                    continue;
                }
                Inbound::Message(message) => &message.address,
                Inbound::Press(press) => &press.address,
                Inbound::Status { key, .. } => key,
            };
            by_sender.entry(sender.clone()).or_default().push(event);
        }
        let turns: Vec<_> =
            by_sender.into_values().map(|events| self.take_in_order(name, channel, events)).collect();
        stream::iter(turns).buffer_unordered(SENDERS_AT_ONCE).try_collect().await
    }

    async fn take_in_order(&self, name: &str, channel: &dyn Channel, mut events: Vec<Inbound>) -> Result<()> {
        events
            .sort_by_key(|event| if let Inbound::Message(message) = event { message.sent_at } else { None });
        for event in events {
            match event {
                Inbound::Message(message) => self.take_message(name, channel, &message).await?,
                Inbound::Status { key, status } => self.take_status(name, &key, &status).await?,
                Inbound::Press(press) => self.take_press(name, channel, &press).await?,
                Inbound::Moved { .. } => {}
            }
        }
        Ok(())
    }
}
