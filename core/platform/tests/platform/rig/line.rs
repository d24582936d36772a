use std::{sync::Arc, time::Duration};

use countersign_blocks::*;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// A channel for tests. `chat` vouches for its senders and has a 24-hour window; `post` does neither.
pub struct Line {
    manifest: Arc<Manifest>,
    info: ChannelInfo,
    /// What the next webhook brings.
    pub arriving: Mutex<Vec<Inbound>>,
    /// Each operation, payload and key.
    pub sent: Mutex<Vec<(String, Value, String)>>,
    pub told: Mutex<Vec<(String, Prompt)>>,
}

/// The service never says whether a text that begins so has arrived.
pub const GETS_LOST: &str = "Lost";

impl Line {
    pub fn new(name: &str) -> Arc<Self> {
        let operation = |risk| json!({ "title": "Write", "description": "", "risk": risk, "changes": "A chat.", "steering": ["to"], "input": {}, "output": {} });
        let operations = json!({ "send_message": operation("medium"), "send_template": operation("low"), "send_late": operation("medium") });
        let manifest = json!({ "name": name, "version": "1.0.0", "description": "For tests.", "operations": operations });
        let is_chat = name == "chat";
        let info = ChannelInfo {
            title: name.to_owned(),
            character: "test".to_owned(),
            account: "ours".to_owned(),
            authenticates: is_chat,
            polls: false,
            window: is_chat.then_some(Duration::from_secs(24 * 3600)),
            prompt_limit: if is_chat { 600 } else { 0 },
        };
        let (arriving, sent, told) = Default::default();
        Arc::new(Self {
            manifest: Manifest::parse(&manifest.to_string()).unwrap(),
            info,
            arriving,
            sent,
            told,
        })
    }

    pub fn texts(&self) -> Vec<String> {
        self.sent
            .lock()
            .iter()
            .map(|(_, payload, _)| payload["text"].as_str().unwrap_or("(template)").to_owned())
            .collect()
    }
}

#[async_trait]
impl Connector for Line {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, _: &str, _: &Value) -> Result<Route, String> {
        Ok(Route { provider: self.info.title.clone(), account: self.info.account.clone(), idempotent: false })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        self.sent.lock().push((call.operation.to_owned(), call.payload.clone(), call.key.to_owned()));
        match call.payload["text"].as_str() {
            Some(text) if text.starts_with(GETS_LOST) => {
                Delivery::Unknown { reason: "No answer.".to_owned(), retry_after: None }
            }
            _ => Delivery::Done(json!({})),
        }
    }

    fn channel(&self) -> Option<&dyn Channel> {
        Some(self)
    }
}

#[async_trait]
impl Channel for Line {
    fn info(&self) -> &ChannelInfo {
        &self.info
    }

    fn receive(&self, _: Hook<'_>) -> Result<Received, HookError> {
        Ok(Received { events: self.arriving.lock().clone(), answer: String::new() })
    }

    async fn fetch(&self, handle: &str, _: usize) -> Result<Vec<u8>, Trouble> {
        if handle == "gone" { Err(Trouble::lasting("It has expired.")) } else { Ok(handle.into()) }
    }

    fn reply(
        &self,
        Reply { address, text, fixed, late, token, .. }: Reply<'_>,
    ) -> Result<(String, Value), String> {
        Ok(match (late, fixed) {
            (true, _) => ("send_late".to_owned(), json!({ "to": address })),
            (_, true) => ("send_template".to_owned(), json!({ "to": address, "text": text, "token": token })),
            _ => ("send_message".to_owned(), json!({ "to": address, "text": text, "token": token })),
        })
    }

    async fn tell(&self, address: &str, prompt: &Prompt) -> Result<(), Trouble> {
        self.told.lock().push((address.to_owned(), prompt.clone()));
        Ok(())
    }
}
