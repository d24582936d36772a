use countersign_blocks::{
    Channel, ChannelInfo, Hook, HookError, Polled, Press, Prompt, Received, Reply, Trouble, async_trait,
};
use countersign_http::{Ending, Json, chat};
use serde_json::{Value, json};

use crate::{
    LONGEST_TEXT,
    bot::{Bot, chat_id},
    update,
};

/// In UTF-16 units.
const LONGEST_TOAST: usize = 200;

#[async_trait]
impl Channel for Bot {
    fn info(&self) -> &ChannelInfo {
        &self.info
    }

    fn receive(&self, hook: Hook<'_>) -> Result<Received, HookError> {
        let secret = self.webhook_secret.as_ref().ok_or(HookError::NotInUse)?;
        let given = chat::named(hook.headers, "x-telegram-bot-api-secret-token");
        if hook.method != "POST" || !given.is_some_and(|given| chat::is_secret(secret, given)) {
            return Err(HookError::Unauthenticated);
        }
        let update =
            serde_json::from_slice::<Value>(hook.body).ok().filter(|update| update.has("/update_id"));
        let update =
            update.ok_or_else(|| HookError::Malformed("The body is not a Telegram update.".into()))?;
        Ok(Received { events: update::read(&update).into_iter().collect(), answer: String::new() })
    }

    async fn poll(&self, cursor: Option<&str>) -> Result<Polled, Trouble> {
        let updates = self.updates(cursor.and_then(|cursor| cursor.parse().ok())).await?;
        let updates = updates.list("");
        let last = updates.iter().rev().find_map(|update| update.integer("/update_id"));
        // Ids start again at random after an idle week, so an offset is forgotten once it has done its work.
        let cursor = last.map(|last| last.saturating_add(1).to_string()).unwrap_or_default();
        Ok(Polled { events: updates.iter().filter_map(update::read).collect(), cursor: Some(cursor) })
    }

    async fn fetch(&self, handle: &str, most_bytes: usize) -> Result<Vec<u8>, Trouble> {
        Ok(self.download(handle, most_bytes).await?)
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        let operation = if reply.fixed { "send_template" } else { "send_message" };
        Ok((operation.into(), json!({"to": reply.address, "text": reply.text})))
    }

    async fn tell(&self, address: &str, prompt: &Prompt) -> Result<(), Trouble> {
        let parts = chat::split(&prompt.text, LONGEST_TEXT)?;
        if parts.len() > 1 && !prompt.buttons.is_empty() {
            return Err(Trouble::lasting("The text is too long to show whole above its buttons."));
        }
        chat::send_parts(parts, |part| self.send(address, part, &prompt.buttons)).await?;
        Ok(())
    }

    async fn answer_press(&self, press: &Press, outcome: &str) -> Result<(), Trouble> {
        let toast = &outcome[..outcome.floor_char_boundary(LONGEST_TOAST)];
        let toasted =
            self.call("answerCallbackQuery", json!({"callback_query_id": press.id, "text": toast})).await;
        let Some(message_id) = press.context.parse::<i64>().ok().filter(|_| press.private) else {
            return Ok(toasted.map(drop)?);
        };
        // A toast fades, and is refused after a few seconds, so the outcome is also written to the chat.
        let none = json!({"chat_id": chat_id(&press.address)?, "message_id": message_id, "reply_markup": {"inline_keyboard": []}});
        let removed = self.call("editMessageReplyMarkup", none).await;
        self.tell(&press.address, &Prompt { text: outcome.to_owned(), buttons: Vec::new() }).await?;
        match removed {
            // A refusal means that the buttons, or the whole message, are gone already.
            Err(failure) if failure.ending != Ending::Refused => Err(failure.into()),
            _ => Ok(()),
        }
    }
}
