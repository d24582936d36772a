use countersign_blocks::{Channel, Press};

use super::prompt::Pressed;
use crate::{ActionState, Decision, Error, Manner, Platform, Result};

impl Platform {
    /// A repeated press finds the action decided, so it needs no mark of its own.
    pub(crate) async fn take_press(&self, name: &str, channel: &dyn Channel, press: &Press) -> Result<()> {
        let outcome = match self.decide_by_press(name, channel, press).await {
            Ok(ActionState::Rejected) => "Rejected.".to_owned(),
            Ok(_) => "Approved.".to_owned(),
            Err(error @ Error::Store(_)) => return Err(error),
            Err(refusal) => format!("Nothing was decided. {refusal}"),
        };
        if let Err(trouble) = channel.answer_press(press, &outcome).await {
            tracing::warn!(channel = name, %trouble, "could not answer a button");
        }
        Ok(())
    }

    async fn decide_by_press(&self, name: &str, channel: &dyn Channel, press: &Press) -> Result<ActionState> {
        let info = channel.info();
        if !press.private || !info.authenticates {
            return Err(Error::Forbidden("Buttons work only in your own chat.".to_owned()));
        }
        let directory = self.directory().await?;
        let link = directory.chat_links().find(|link| {
            link.channel == name && link.account == info.account && link.address == press.address
        });
        let actor = link
            .and_then(|link| link.actor(&directory))
            .ok_or(Error::Unauthenticated("This chat is not linked to anyone."))?;
        let pressed = Pressed::parse(&press.data).ok_or(Error::NotFound("approval"))?;
        let view = self.approval(&actor, pressed.id).await?;
        // Anyone can send any data as a press, so what the buttons were withheld from is checked again.
        if self.prompt(&view, info.prompt_limit).buttons.is_empty() {
            return Err(Error::Forbidden("This one is decided on the web.".to_owned()));
        }
        let digest =
            if pressed.is_about(view.action.digest) { view.action.digest.to_string() } else { String::new() };
        self.decide(
            &actor,
            pressed.id,
            &Decision { verdict: pressed.verdict, digest, comment: None, manner: Manner::Alone },
        )
        .await
    }
}
