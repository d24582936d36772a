//! Calls the Bot API. The token is in every URL, so none may reach an error.

use std::time::Duration;

use countersign_blocks::{Button, ChannelInfo};
use countersign_http::{
    Answer, Ending, ExposeSecret, Failure, Json, SecretString, Service, parse_url, typed,
};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::{Config, LONGEST_TEXT};

const POLL_SECONDS: u64 = 25;
const LONGEST_PAUSE_SECONDS: u64 = 24 * 60 * 60;
const DROP_THE_WEBHOOK: &str = "Telegram sends this bot's messages to a webhook. Set `webhook_secret` to take them, or call deleteWebhook.";

pub(crate) struct Bot {
    service: Service,
    /// `bot` and the token.
    segment: SecretString,
    pub webhook_secret: Option<SecretString>,
    pub info: ChannelInfo,
}

fn is_word(text: &str) -> bool {
    (1..=256).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

impl Bot {
    pub fn new(config: Config, http: reqwest::Client) -> Result<Self, String> {
        let url = parse_url("api_url", config.api_url.as_deref().unwrap_or("https://api.telegram.org"))?;
        let token = typed(config.token.expose_secret());
        let (id, secret) = token
            .split_once(':')
            .filter(|(id, secret)| id.parse::<u64>().is_ok() && is_word(secret))
            .ok_or("`token` must be as @BotFather gave it: digits, a colon, and then letters and digits")?;
        if config.webhook_secret.as_ref().is_some_and(|secret| !is_word(typed(secret.expose_secret()))) {
            return Err("`webhook_secret` must be 1 to 256 letters, digits, `_` or `-`".into());
        }
        let info = ChannelInfo {
            title: "Telegram".into(),
            character: typed(&config.character).to_owned(),
            // The bot's public id, which outlasts a new token.
            account: id.to_owned(),
            authenticates: true,
            polls: config.webhook_secret.is_none(),
            window: None,
            prompt_limit: LONGEST_TEXT,
        };
        let service =
            Service::new("Telegram", url, http).timeout(Duration::from_secs(15)).hiding(&secret.into());
        Ok(Self {
            service,
            segment: format!("bot{token}").into(),
            webhook_secret: config.webhook_secret,
            info,
        })
    }

    pub fn account(&self) -> String {
        format!("Bot {} at {}", self.info.account, self.service.origin())
    }

    pub async fn call(&self, method: &str, parameters: Value) -> Result<Value, Failure> {
        self.result(self.request(method, &parameters)).await
    }

    /// Without a `parse_mode`, nothing in the text is markup.
    pub async fn send(&self, to: &str, text: &str, buttons: &[Button]) -> Result<String, Failure> {
        let mut message =
            json!({"chat_id": chat_id(to)?, "text": text, "link_preview_options": {"is_disabled": true}});
        if let (Some(message), false) = (message.as_object_mut(), buttons.is_empty()) {
            let row: Value = buttons
                .iter()
                .map(|button| json!({"text": button.label, "callback_data": button.data}))
                .collect();
            message.insert("reply_markup".into(), json!({"inline_keyboard": [row]}));
        }
        Ok(self.call("sendMessage", message).await?.at("/message_id").to_string())
    }

    pub async fn updates(&self, offset: Option<i64>) -> Result<Value, Failure> {
        let kinds = ["message", "edited_message", "callback_query"];
        let parameters =
            json!({"offset": offset.unwrap_or(0), "timeout": POLL_SECONDS, "allowed_updates": kinds});
        self.result(self.request("getUpdates", &parameters).timeout(Duration::from_secs(POLL_SECONDS + 10)))
            .await
    }

    pub async fn download(&self, file_id: &str, most_bytes: usize) -> Result<Vec<u8>, Failure> {
        let file = self.call("getFile", json!({"file_id": file_id})).await?;
        let path =
            file.text("/file_path").ok_or_else(|| Failure::refused("Telegram no longer has the file."))?;
        let path: Vec<_> =
            ["file", self.segment.expose_secret()].into_iter().chain(path.split('/')).collect();
        self.service.download(self.service.get(&path), most_bytes).await
    }

    pub async fn health(&self) -> Result<String, String> {
        let me = self.call("getMe", json!({})).await?;
        let name = me.text("/username").unwrap_or(&self.info.account);
        let hook = self.call("getWebhookInfo", json!({})).await?;
        let failing =
            hook.text("/last_error_message").filter(|_| hook.integer("/pending_update_count") > Some(0));
        match (self.info.polls, hook.text("/url").is_some(), failing) {
            (true, false, _) => Ok(format!("Signed in as @{name}. Messages are polled.")),
            (true, true, _) => Err(DROP_THE_WEBHOOK.into()),
            (false, false, _) => Err(format!(
                "@{name} has no webhook yet. Call setWebhook with the address of /hooks/telegram."
            )),
            (false, true, Some(error)) => {
                Err(format!("Telegram cannot deliver to the webhook: {}", self.service.quote(error)))
            }
            (false, true, None) => Ok(format!("Signed in as @{name}. Messages come by webhook.")),
        }
    }

    fn request(&self, method: &str, parameters: &Value) -> RequestBuilder {
        self.service.post(&[self.segment.expose_secret(), method]).json(parameters)
    }

    async fn result(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let answer = self.service.send(request).await?;
        if !answer.status.is_success() {
            return Err(self.failure(&answer));
        }
        let mut body: Value = answer.json()?;
        let result = body.get_mut("result").map(Value::take).filter(|_| body.at("/ok") == true);
        result.ok_or_else(|| Failure::unknown("Telegram gave an answer without a result."))
    }

    fn failure(&self, answer: &Answer) -> Failure {
        let (mut failure, body) = (answer.failure(), answer.json::<Value>().unwrap_or_default());
        let said = body.text("/description");
        if answer.status == 409 {
            if said.is_some_and(|said| said.contains("webhook is active")) {
                return Failure::refused(DROP_THE_WEBHOOK);
            }
            // Another poller, which is normal while one node takes over from another.
            failure.ending = Ending::NotNow;
        }
        if let Some(said) = said {
            failure.reason = format!("{} It said {}.", failure.reason, self.service.quote(said));
        }
        let pause =
            body.at("/parameters/retry_after").as_u64().map(|seconds| seconds.min(LONGEST_PAUSE_SECONDS));
        Failure { retry_after: pause.map(Duration::from_secs).or(failure.retry_after), ..failure }
    }
}

pub(crate) fn chat_id(address: &str) -> Result<i64, Failure> {
    address.parse().map_err(|_| Failure::refused("The recipient is not the id of a Telegram chat."))
}
