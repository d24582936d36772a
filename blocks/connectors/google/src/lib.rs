//! Sends and reads mail through Gmail, and books meetings in Google Calendar.

mod calendar;
mod gmail;
mod inbox;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc, time::Duration};

use calendar::Calendar;
use countersign_blocks::{Call, Channel, Connector, Delivery, Finding, Manifest, Route, async_trait};
use countersign_http::{
    Answer, Ending, Failure, Grant, OAuth, SecretString, Service, SetupError, Signed, delivery, parse_url,
    typed,
};
use countersign_office::{Inbox, Order, Sender, finding, receipt};
use gmail::Gmail;
use inbox::Watched;
use serde::Deserialize;
use serde_json::Value;

pub const FORM: &str = include_str!("../form.json");

/// `[connectors.google]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub from: String,
    pub client_id: String,
    pub client_secret: SecretString,
    pub refresh_token: SecretString,
    pub character: Option<String>,
    pub mailbox: Option<String>,
    pub calendar: Option<String>,
    pub poll_seconds: Option<u64>,
    pub gmail_url: Option<String>,
    pub calendar_url: Option<String>,
    pub token_url: Option<String>,
}

pub struct Google {
    manifest: Arc<Manifest>,
    account: Option<Account>,
}

struct Account {
    gmail: Arc<Gmail>,
    calendar: Calendar,
    inbox: Option<Watched>,
}

impl Google {
    pub fn new(config: Option<Config>, http: reqwest::Client, data_dir: &Path) -> Result<Self, SetupError> {
        Ok(Self {
            manifest: countersign_office::manifest(include_str!("../block.yaml"))?,
            account: config.map(|config| Account::new(&config, &http, data_dir)).transpose()?,
        })
    }

    fn read<'a>(&self, operation: &str, payload: &'a Value) -> Result<(&Account, Order<'a>), Failure> {
        Ok((self.account()?, Order::read(operation, payload).map_err(Failure::refused)?))
    }

    fn account(&self) -> Result<&Account, Failure> {
        let unset = "No Google account is set up. Set one under [connectors.google].";
        self.account.as_ref().ok_or_else(|| Failure::refused(unset))
    }
}

impl Account {
    fn new(config: &Config, http: &reqwest::Client, data_dir: &Path) -> Result<Self, String> {
        let from = Sender::configured(&config.from)?;
        let mailbox = typed(config.mailbox.as_deref().unwrap_or(from.address().as_ref())).to_owned();
        let grant = Grant {
            token_url: config.token_url.as_deref().unwrap_or("https://oauth2.googleapis.com/token"),
            client_id: &config.client_id,
            client_secret: Some(&config.client_secret),
            refresh_token: Some(&config.refresh_token),
            scope: None,
        };
        let oauth = Arc::new(OAuth::new("Google", grant, http.clone(), data_dir)?);
        let api = |name, key, set: &Option<String>, usual| {
            let service = Service::new(name, parse_url(key, set.as_deref().unwrap_or(usual))?, http.clone());
            let service = service.timeout(Duration::from_secs(120));
            Ok::<_, String>(Signed { service, oauth: oauth.clone(), failure })
        };
        let calendar = Calendar {
            api: api("Google Calendar", "calendar_url", &config.calendar_url, "https://www.googleapis.com")?,
            id: typed(config.calendar.as_deref().unwrap_or(&mailbox)).to_owned(),
        };
        let api = api("Gmail", "gmail_url", &config.gmail_url, "https://gmail.googleapis.com")?;
        let gmail = Arc::new(Gmail { api, from, mailbox });
        let watch = |character: &String| {
            let own = (&gmail.from, gmail.mailbox.as_str());
            let inbox = Inbox::new("Gmail", character, gmail.mailbox.clone(), own, config.poll_seconds);
            inbox.map(|inbox| Watched { gmail: gmail.clone(), inbox })
        };
        Ok(Self { inbox: config.character.as_ref().map(watch).transpose()?, gmail, calendar })
    }
}

/// Google also says "slow down" with a 403.
fn failure(answer: &Answer) -> Failure {
    let (failure, said) = (answer.failure(), answer.json::<Value>().unwrap_or_default());
    let (ending, advice) = match said.pointer("/error/errors/0/reason").and_then(Value::as_str) {
        _ if answer.status != 403 => return failure,
        Some("rateLimitExceeded" | "userRateLimitExceeded" | "dailyLimitExceeded" | "quotaExceeded") => {
            (Ending::NotNow, "A usage limit has been reached.")
        }
        Some("accessNotConfigured") => (Ending::Refused, "Enable its API in the Google Cloud project."),
        _ => (Ending::Refused, "The refresh token lacks a scope, or belongs to another account."),
    };
    Failure { ending, reason: format!("{} {advice}", failure.reason), ..failure }
}

#[async_trait]
impl Connector for Google {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let (Account { gmail, calendar, .. }, order) = self.read(operation, payload)?;
        let (provider, account, idempotent) = match order {
            Order::Letter(_) => ("Gmail", gmail.from.in_mailbox(&gmail.mailbox), false),
            Order::Meeting(_) => ("Google Calendar", calendar.id.clone(), true),
        };
        Ok(Route { provider: provider.into(), account, idempotent })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let done = async {
            match self.read(call.operation, call.payload)? {
                (account, Order::Letter(letter)) => account.gmail.send(letter, call).await,
                (account, Order::Meeting(meeting)) => account.calendar.book(&meeting, call.key).await,
            }
        };
        delivery(done.await.map(receipt))
    }

    async fn look_up(&self, call: Call<'_>) -> Finding {
        finding(match self.read(call.operation, call.payload) {
            Ok((account, Order::Letter(letter))) => account.gmail.find(&letter, call.key).await,
            Ok((account, Order::Meeting(_))) => account.calendar.find(call.key).await,
            Err(failure) => Err(failure),
        })
    }

    /// An account can be used for mail alone, or for meetings alone.
    async fn health(&self) -> Result<String, String> {
        let account = self.account()?;
        match (account.gmail.history_id().await, account.calendar.check().await) {
            (Ok(_), Ok(())) => Ok("Gmail and Google Calendar are ready.".into()),
            (Ok(_), Err(calendar)) => Ok(format!("Gmail is ready, but not meetings. {calendar}")),
            (Err(gmail), Ok(())) if account.inbox.is_none() => {
                Ok(format!("Google Calendar is ready, but not mail. {gmail}"))
            }
            (Err(gmail), _) => Err(gmail.reason),
        }
    }

    fn channel(&self) -> Option<&dyn Channel> {
        Some(self.account.as_ref()?.inbox.as_ref()?)
    }
}
