use countersign_blocks::{
    Channel, ChannelInfo, Hook, HookError, Prompt, Received, Reply, Trouble, async_trait,
};
use countersign_http::chat;
use hmac::Mac;
use serde_json::{Value, json};

use crate::{
    number::Number,
    outgoing::{self, LONGEST_TEMPLATE},
    webhook,
};

const LATE: &str =
    "The sender last wrote more than 24 hours ago, so WhatsApp delivers only an approved template.";

#[async_trait]
impl Channel for Number {
    fn info(&self) -> &ChannelInfo {
        &self.info
    }

    fn receive(&self, hook: Hook<'_>) -> Result<Received, HookError> {
        if hook.method == "GET" {
            return self.handshake(hook.query);
        }
        let signature = chat::named(hook.headers, "x-hub-signature-256")
            .and_then(|header| hex::decode(header.strip_prefix("sha256=")?).ok())
            .ok_or(HookError::Unauthenticated)?;
        self.signer
            .clone()
            .chain_update(hook.body)
            .verify_slice(&signature)
            .map_err(|_| HookError::Unauthenticated)?;
        Ok(Received { events: webhook::read(self, hook.body)?, answer: String::new() })
    }

    async fn fetch(&self, handle: &str, most_bytes: usize) -> Result<Vec<u8>, Trouble> {
        Ok(self.download(handle, most_bytes).await?)
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        if !reply.late {
            let operation = if reply.fixed { "send_template" } else { "send_message" };
            return Ok((operation.into(), json!({"to": reply.address, "text": reply.text})));
        }
        let template = self.late_template.as_ref().ok_or_else(|| {
            format!(
                "{LATE} Name one with `template_name` and `template_language` under [connectors.whatsapp]."
            )
        })?;
        // A variable may hold no line break, tab or run of spaces.
        let text = reply.text.split_whitespace().collect::<Vec<_>>().join(" ");
        if text.encode_utf16().count() > LONGEST_TEMPLATE {
            return Err(format!(
                "{LATE} It holds {LONGEST_TEMPLATE} characters with its own words: shorten the reply."
            ));
        }
        let payload = json!({"to": reply.address, "name": template.name, "language": template.language, "parameters": [text]});
        Ok(("send_approved_template".into(), payload))
    }

    async fn tell(&self, address: &str, prompt: &Prompt) -> Result<(), Trouble> {
        chat::send_parts(outgoing::prompt(address, prompt)?, |message| self.send(message)).await?;
        Ok(())
    }
}

impl Number {
    fn handshake(&self, query: &[(String, String)]) -> Result<Received, HookError> {
        if !chat::named(query, "hub.verify_token")
            .is_some_and(|given| chat::is_secret(&self.verify_token, given))
        {
            return Err(HookError::Unauthenticated);
        }
        match (chat::named(query, "hub.mode"), chat::named(query, "hub.challenge")) {
            (Some("subscribe"), Some(challenge)) => {
                Ok(Received { events: Vec::new(), answer: challenge.to_owned() })
            }
            _ => {
                Err(HookError::Malformed("A handshake needs hub.mode=subscribe and a hub.challenge.".into()))
            }
        }
    }
}
