//! What a service says of a message after it has taken it.

use countersign_blocks::DeliveryStatus;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    ActionState, Error, ItemId, Platform, Result, TaskKind,
    cases::{Draft, Serial, aside},
};

/// In the order in which they can follow each other, so that a late or repeated one changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    Sent,
    Delivered,
    Read,
    /// Also after `delivered`, since one part of a long message can fail.
    Failed,
}

impl Platform {
    pub(super) async fn take_status(&self, channel: &str, key: &str, status: &DeliveryStatus) -> Result<()> {
        let Some(ItemId { case, serial }) = ItemId::of_key(key) else { return Ok(()) };
        let desk = self.desks.of(case);
        desk.forget().await;
        match self.continue_case(&desk, |draft| draft.note_delivery(channel, serial, status)).await {
            Err(Error::NotFound(_) | Error::Tampered(_)) => Ok(()),
            done => done,
        }
    }
}

impl Draft<'_> {
    fn note_delivery(&mut self, channel: &str, serial: Serial, status: &DeliveryStatus) -> Result<()> {
        let (state, failure) = match status {
            DeliveryStatus::Sent => (DeliveryState::Sent, None),
            DeliveryStatus::Delivered => (DeliveryState::Delivered, None),
            DeliveryStatus::Read => (DeliveryState::Read, None),
            DeliveryStatus::Failed(why) => (DeliveryState::Failed, Some(why)),
        };
        let action = self.state.action_mut(serial)?;
        if action.operation.block != channel || action.delivery >= Some(state) {
            return Ok(());
        }
        action.delivery = Some(state);
        let was_unknown = action.state == ActionState::Unknown;
        self.log("action.delivery", json!({ "action": serial, "delivery": state }), []);
        match failure {
            Some(why) => self.open_task(
                aside(),
                TaskKind::Failed,
                format!("A message was accepted, and then not delivered. {why}"),
                None,
            ),
            None if was_unknown => self.confirm(serial, json!({}))?,
            None => {}
        }
        Ok(())
    }
}
