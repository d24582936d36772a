//! One mailbox in Microsoft Graph.

use std::{path::Path, sync::Arc, time::Duration};

use countersign_http::{Answer, Failure, Grant, OAuth, Service, Signed, parse_url, typed};
use countersign_office::Sender;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::Config;

/// Without the first, a mail's id changes when it is moved.
const PREFER: &str = "IdType=\"ImmutableId\", odata.maxpagesize=50";

pub struct Graph {
    pub api: Signed,
    pub from: Sender,
    pub mailbox: String,
    /// Graph allows an app four requests at once to a mailbox. One is left for polling.
    pub turns: Semaphore,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Item {
    pub id: String,
    pub transaction_id: Option<String>,
    pub received_date_time: Option<String>,
    pub is_draft: bool,
    #[serde(rename = "@removed")]
    pub removed: Option<Value>,
}

#[derive(Deserialize)]
pub struct List {
    pub value: Vec<Item>,
    #[serde(rename = "@odata.nextLink")]
    pub next: Option<String>,
    #[serde(rename = "@odata.deltaLink")]
    pub delta: Option<String>,
}

impl Graph {
    pub fn new(config: &Config, http: reqwest::Client, data_dir: &Path) -> Result<Self, String> {
        let tenant = typed(&config.tenant);
        if tenant.is_empty()
            || !tenant.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
        {
            return Err("`tenant` must be the directory's id or its domain".into());
        }
        let base =
            parse_url("api_url", config.api_url.as_deref().unwrap_or("https://graph.microsoft.com/v1.0"))?;
        let offline = if config.refresh_token.is_some() { " offline_access" } else { "" };
        let scope = format!("{}/.default{offline}", base.origin().ascii_serialization());
        let usual = format!("https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token");
        let grant = Grant {
            token_url: config.token_url.as_deref().unwrap_or(&usual),
            client_id: &config.client_id,
            client_secret: config.client_secret.as_ref(),
            refresh_token: config.refresh_token.as_ref(),
            scope: Some(&scope),
        };
        let oauth = Arc::new(OAuth::new("Microsoft", grant, http.clone(), data_dir)?);
        let service = Service::new("Microsoft Graph", base, http).timeout(Duration::from_secs(120));
        let from = Sender::configured(&config.from)?;
        let mailbox = typed(config.mailbox.as_deref().unwrap_or(from.address().as_ref())).to_owned();
        Ok(Self { api: Signed { service, oauth, failure }, from, mailbox, turns: Semaphore::new(3) })
    }

    pub fn request(&self, method: Method, rest: &[&str]) -> RequestBuilder {
        self.api.service.request(method, &[&["users", &self.mailbox], rest].concat()).header("Prefer", PREFER)
    }

    pub fn follow(&self, link: &str) -> Result<RequestBuilder, Failure> {
        Ok(self.api.service.follow(link, &[])?.header("Prefer", PREFER))
    }
}

pub fn error_code(answer: &Answer) -> Option<String> {
    let said: Value = answer.json().ok()?;
    let code = said.pointer("/error/code")?.as_str()?;
    (code.len() < 60 && code.bytes().all(|byte| byte.is_ascii_alphabetic())).then(|| code.to_owned())
}

/// An error's code is a fixed word. Its message can repeat the request, and is left out.
fn failure(answer: &Answer) -> Failure {
    let mut failure = answer.failure();
    failure.reason.extend(error_code(answer).map(|code| format!(" Its code is {code}.")));
    if answer.status == 403 {
        failure.reason += " The app lacks a permission for this mailbox.";
    }
    failure
}
