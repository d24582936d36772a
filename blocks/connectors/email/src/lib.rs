//! Sends mail over SMTP, and opens cases from a mailbox over IMAP.

mod config;
mod imap;
mod line;
mod login;
#[cfg(test)]
#[cfg(unix)]
mod real_servers;
mod server;
mod smtp;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc, time::Duration};

pub use config::{Config, FORM};
use countersign_blocks::{Call, Channel, Connector, Delivery, Manifest, Route, async_trait};
use countersign_http::{Failure, SetupError, delivery, typed};
use countersign_office::{Inbox, Order, Sender, receipt};
use imap::Imap;
use lettre::transport::smtp::extension::ClientId;
use login::Login;
use serde_json::Value;
use server::Server;
use smtp::Smtp;

pub struct Email {
    manifest: Arc<Manifest>,
    account: Option<Account>,
}

struct Account {
    from: Sender,
    route: Route,
    smtp: Smtp,
    imap: Option<Imap>,
}

impl Email {
    pub fn new(config: Option<Config>, http: reqwest::Client, data_dir: &Path) -> Result<Self, SetupError> {
        Ok(Self {
            manifest: countersign_office::manifest(include_str!("../block.yaml"))?,
            account: config.map(|config| Account::new(&config, http, data_dir)).transpose()?,
        })
    }

    fn account(&self) -> Result<&Account, Failure> {
        let unset = "No mail server is set up. Set `from` and `smtp_url` under [connectors.email].";
        self.account.as_ref().ok_or_else(|| Failure::refused(unset))
    }

    async fn send(&self, call: Call<'_>) -> Result<Value, Failure> {
        let account = self.account()?;
        let order = Order::read(call.operation, call.payload).map_err(Failure::refused)?;
        let message = order.message(&account.from, call.key, call.files).map_err(Failure::refused)?;
        account.smtp.send(&message).await?;
        Ok(receipt(message.headers().get_raw("Message-ID").unwrap_or_default().to_owned()))
    }
}

impl Account {
    fn new(config: &Config, http: reqwest::Client, data_dir: &Path) -> Result<Self, String> {
        let from = Sender::configured(&config.from)?;
        let login = Login::new(config, from.address().as_ref(), http, data_dir)?.map(Arc::new);
        let timeout =
            Some(config.timeout_seconds.unwrap_or(240)).filter(|seconds| (1..=600).contains(seconds));
        let timeout = Duration::from_secs(timeout.ok_or("`timeout_seconds` must be from 1 to 600")?);
        let ca = config.ca_certificate.as_deref();
        let imap = match (&config.character, &config.imap_url, login.clone()) {
            (None, ..) => None,
            (Some(character), Some(url), Some(login)) => {
                let server = Server::parse("imap", (143, 993), url, ca)?;
                let folder = typed(config.folder.as_deref().unwrap_or("INBOX")).to_owned();
                let account = format!("{} at {}, {folder}", login.username, server.host);
                let inbox =
                    Inbox::new("E-mail", character, account, (&from, &login.username), config.poll_seconds)?;
                Some(Imap { server, login, folder, inbox, timeout, idle: None.into() })
            }
            _ => return Err("`character` needs `imap_url`, and a password or a token".into()),
        };
        let server = Server::parse("smtp", (587, 465), &config.smtp_url, ca)?;
        let account = format!("{}, through {}:{}", typed(&config.from), server.host, server.port);
        let hello = Some(from.address().domain()).filter(|domain| domain.is_ascii());
        let hello = hello.map_or_else(ClientId::default, |domain| ClientId::Domain(domain.into()));
        let route = Route { provider: "E-mail (SMTP)".into(), account, idempotent: false };
        Ok(Self { from, route, smtp: Smtp { server, login, hello, timeout }, imap })
    }
}

#[async_trait]
impl Connector for Email {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let account = self.account()?;
        Order::read(operation, payload).map(|_| account.route.clone())
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.send(call).await)
    }

    async fn health(&self) -> Result<String, String> {
        let account = self.account()?;
        account.smtp.check().await?;
        let Some(imap) = &account.imap else { return Ok("The SMTP server is ready.".into()) };
        Ok(format!("The SMTP server is ready. Mails in {}: {}.", imap.folder, imap.check().await?))
    }

    fn channel(&self) -> Option<&dyn Channel> {
        Some(self.account.as_ref()?.imap.as_ref()?)
    }
}
