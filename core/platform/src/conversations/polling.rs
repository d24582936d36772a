//! Asks the channels that have no webhook for their messages.

use std::time::Duration;

use countersign_blocks::{Channel, Trouble};
use futures_util::future::join_all;

use crate::Platform;

const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// Keeps a channel that answers at once with nothing from being asked in a tight loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

impl Platform {
    /// Starts afresh whenever an admin changes the connectors.
    pub(crate) async fn keep_channels_polled(self) {
        let mut changes = self.gateway.changes();
        loop {
            let names: Vec<_> = self
                .gateway
                .channel_infos()
                .into_iter()
                .filter(|(_, info)| info.polls)
                .map(|(name, _)| name)
                .collect();
            let polled = join_all(names.into_iter().map(|name| self.keep_polled(name)));
            tokio::select! {
                _ = changes.changed() => {}
                () = async { polled.await; std::future::pending().await } => {}
            }
        }
    }

    async fn keep_polled(&self, name: String) {
        let inlet = self.gateway.inbound(&name);
        let Some(channel) = inlet.as_ref().and_then(|inlet| inlet.channel()) else { return };
        let place = hex::encode(self.mark("cursor", &name, channel.info(), ""));
        self.as_only_node(&place, || self.poll_for_ever(&name, channel, &place)).await;
    }

    async fn poll_for_ever(&self, name: &str, channel: &dyn Channel, place: &str) {
        let mut pause = SHORTEST_PAUSE;
        loop {
            pause = match self.poll_once(name, channel, place).await {
                Ok(()) => SHORTEST_PAUSE,
                Err(Trouble { reason, lasting: true, .. }) => {
                    self.raise_alarm(&format!("Messages on {name} cannot be fetched. {reason}")).await;
                    LONGEST_PAUSE
                }
                Err(Trouble { reason, retry_after, .. }) => {
                    tracing::warn!(channel = name, reason, "could not fetch messages");
                    retry_after.unwrap_or((pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE))
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// The cursor moves only once the events are durable.
    async fn poll_once(&self, name: &str, channel: &dyn Channel, place: &str) -> Result<(), Trouble> {
        let ours = |error: crate::Error| Trouble::passing(error.to_string(), None);
        let cursor = self.marker(format!("cursor/{place}")).await.map_err(ours)?;
        let polled = channel.poll(Some(cursor.value.as_str()).filter(|cursor| !cursor.is_empty())).await?;
        self.take_events(name, channel, polled.events).await.map_err(ours)?;
        match polled.cursor.unwrap_or_default() {
            next if next == cursor.value => Ok(()),
            next => self.move_marker(cursor, next).await.map_err(ours),
        }
    }
}
