//! Calls the Cloud API as one business phone number.

use std::time::Duration;

use countersign_blocks::ChannelInfo;
use countersign_http::{ExposeSecret, Failure, Json, SecretString, Service, parse_url, typed};
use hmac::{Hmac, KeyInit};
use reqwest::RequestBuilder;
use serde_json::Value;
use sha2::Sha256;

use crate::{Config, errors, outgoing::LONGEST_PROMPT};

/// Where Meta serves media from. A download needs the token.
const MEDIA_HOST: &str = "lookaside.fbsbx.com";

pub(crate) struct Number {
    pub service: Service,
    /// Keyed with the app secret.
    pub signer: Hmac<Sha256>,
    pub verify_token: SecretString,
    pub late_template: Option<Template>,
    pub info: ChannelInfo,
}

pub(crate) struct Template {
    pub name: String,
    pub language: String,
}

impl Number {
    pub fn new(config: Config, http: reqwest::Client) -> Result<Self, String> {
        let url =
            parse_url("api_url", config.api_url.as_deref().unwrap_or("https://graph.facebook.com/v26.0"))?;
        let id = typed(&config.phone_number_id);
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err("`phone_number_id` must be the id that Meta shows under the phone number".into());
        }
        let app_secret = typed(config.app_secret.expose_secret());
        if app_secret.is_empty() || typed(config.verify_token.expose_secret()).is_empty() {
            return Err("`app_secret` and `verify_token` must not be empty".into());
        }
        let given = |setting: &Option<String>| {
            setting.as_deref().map(typed).filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let late_template = match (given(&config.template_name), given(&config.template_language)) {
            (Some(name), Some(language)) => Some(Template { name, language }),
            (None, None) => None,
            _ => return Err("give both `template_name` and `template_language`, or neither".into()),
        };
        let service = Service::new("WhatsApp", url, http).timeout(Duration::from_secs(15));
        Ok(Self {
            service: service.authorized("Bearer", &config.token)?,
            signer: Hmac::new_from_slice(app_secret.as_bytes())
                .map_err(|_| "`app_secret` cannot be used as a key")?,
            verify_token: config.verify_token,
            late_template,
            info: ChannelInfo {
                title: "WhatsApp".into(),
                character: typed(&config.character).to_owned(),
                account: id.to_owned(),
                authenticates: true,
                polls: false,
                window: Some(Duration::from_secs(24 * 60 * 60)),
                prompt_limit: LONGEST_PROMPT,
            },
        })
    }

    pub fn account(&self) -> String {
        format!("Number {} at {}", self.info.account, self.service.origin())
    }

    pub async fn send(&self, message: Value) -> Result<String, Failure> {
        let sent = self.call(self.service.post(&[&self.info.account, "messages"]).json(&message)).await?;
        let id = sent.text("/messages/0/id").map(str::to_owned);
        id.ok_or_else(|| Failure::unknown("WhatsApp gave an answer without the message's id."))
    }

    pub async fn download(&self, media_id: &str, most_bytes: usize) -> Result<Vec<u8>, Failure> {
        let media = self
            .call(self.service.get(&[media_id]).query(&[("phone_number_id", &self.info.account)]))
            .await?;
        let link = media.text("/url").ok_or_else(|| Failure::refused("WhatsApp no longer has the file."))?;
        let request = self.service.follow(link, &[MEDIA_HOST])?.timeout(Duration::from_secs(60));
        self.service.download(request, most_bytes).await
    }

    pub async fn health(&self) -> Result<String, Failure> {
        let request = self
            .service
            .get(&[&self.info.account])
            .query(&[("fields", "display_phone_number,verified_name")]);
        let number = self.call(request).await?;
        let phone = number.text("/display_phone_number");
        let phone =
            phone.ok_or_else(|| Failure::refused("`phone_number_id` is not the id of a phone number."))?;
        Ok(format!(
            "Signed in as {}, {phone}.",
            number.text("/verified_name").unwrap_or("an unnamed business")
        ))
    }

    async fn call(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let answer = self.service.send(request).await?;
        match answer.json::<Value>() {
            Ok(body) if body.has("/error/code") => {
                let (error, by_status) = (body.at("/error"), answer.failure());
                let ending = errors::ending(error).unwrap_or(by_status.ending);
                let retry_after = by_status.retry_after.or(errors::pause(error));
                Err(Failure { ending, reason: errors::explain(&self.service, error), retry_after })
            }
            body => answer.success().and(body),
        }
    }
}
