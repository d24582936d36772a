//! Follows the inbox by a delta query.

use std::sync::Arc;

use countersign_blocks::{Channel, ChannelInfo, Polled, Reply, Trouble, async_trait};
use countersign_http::{Download, Failure};
use countersign_office::{Header, Inbox, LARGEST_MAIL, Progress, Raw, is_full};
use countersign_types::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::graph::{Graph, List, error_code};

pub struct Watched {
    pub graph: Arc<Graph>,
    pub inbox: Inbox,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    progress: Progress,
    /// When the newest mail so far came. Pages are in no order, so it counts only after the last.
    newest: i64,
    /// None at first, and after Graph has forgotten the last.
    link: Option<String>,
    /// Listed, and not yet fetched. The oldest is last.
    waiting: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    internet_message_headers: Vec<Header>,
}

#[async_trait]
impl Channel for Watched {
    fn info(&self) -> &ChannelInfo {
        &self.inbox.info
    }

    async fn poll(&self, cursor: Option<&str>) -> Result<Polled, Trouble> {
        let first = || Cursor { progress: Progress::begin(), newest: 0, link: None, waiting: Vec::new() };
        let mut cursor = cursor.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_else(first);
        let is_idle = cursor.waiting.is_empty() && self.list(&mut cursor).await?;
        let mut mails = Vec::new();
        while let Some(id) = cursor.waiting.pop_if(|_| !is_full(&mails)) {
            mails.extend(self.download(id).await?);
        }
        self.inbox.polled(mails, &cursor, is_idle).await
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        self.inbox.reply(reply)
    }
}

impl Watched {
    /// Reads one page, and says whether that was the last of a query that was already running.
    async fn list(&self, cursor: &mut Cursor) -> Result<bool, Failure> {
        let (graph, link) = (&self.graph, cursor.link.take());
        let request = match &link {
            Some(link) => graph.follow(link)?,
            None => {
                let since = Timestamp::from_micros(cursor.progress.resume_at() * 1_000_000).utc();
                graph.request(Method::GET, &["mailFolders", "inbox", "messages", "delta"]).query(&[
                    ("changeType", "created"),
                    ("$select", "id,isDraft,receivedDateTime"),
                    ("$filter", &format!("receivedDateTime ge {}", since.format("%FT%TZ"))),
                ])
            }
        };
        let answer = graph.api.send(request).await?;
        let is_forgotten = answer.status == 410
            || error_code(&answer).is_some_and(|code| code.to_lowercase().starts_with("syncstate"));
        if is_forgotten && link.is_some() {
            return Ok(false);
        }
        let List { value: mut found, next, delta } = graph.api.success(answer)?.json()?;
        found.retain(|mail| mail.removed.is_none() && !mail.is_draft);
        found.sort_by(|a, b| b.received_date_time.cmp(&a.received_date_time));
        for mail in found {
            let came =
                mail.received_date_time.as_deref().and_then(Timestamp::parse).map(|t| t.utc().timestamp());
            cursor.newest = cursor.newest.max(came.unwrap_or_default());
            if came.is_none_or(|came| came >= cursor.progress.began) {
                cursor.waiting.push(mail.id);
            }
        }
        if next.is_none() {
            cursor.progress.saw(cursor.newest);
        }
        let is_last = next.is_none() && link.is_some();
        cursor.link =
            Some(next.or(delta).ok_or_else(|| Failure::not_now("Microsoft Graph gave no link to go on."))?);
        Ok(is_last)
    }

    async fn download(&self, id: String) -> Result<Option<Raw>, Failure> {
        let graph = &self.graph;
        match graph
            .api
            .download(graph.request(Method::GET, &["messages", &id, "$value"]), LARGEST_MAIL)
            .await?
        {
            Download::Gone => Ok(None),
            Download::Whole(bytes) => Ok(Some(Raw { id, bytes, whole: true })),
            Download::TooLarge => {
                let request = graph.request(Method::GET, &["messages", &id]);
                let head: Head =
                    graph.api.read(request.query(&[("$select", "internetMessageHeaders")])).await?;
                Ok(Some(Raw::too_large(id, &head.internet_message_headers)))
            }
        }
    }
}
