//! Follows Gmail's history of the inbox.

use std::{collections::HashSet, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use countersign_blocks::{Channel, ChannelInfo, Polled, Reply, Trouble, async_trait};
use countersign_http::{Download, Failure};
use countersign_office::{Inbox, LARGEST_MAIL, Progress, Raw, is_full};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::gmail::{Gmail, Message};

const INBOX: &str = "INBOX";
const BATCH: usize = 25;

pub struct Watched {
    pub gmail: Arc<Gmail>,
    pub inbox: Inbox,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    history: String,
    progress: Progress,
    /// Set while Gmail's history does not reach back far enough: the search that stands in for it.
    search: Option<String>,
    /// The next page of the history or the search.
    page: Option<String>,
    /// Listed, and not yet fetched. The oldest is last.
    waiting: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    #[serde(default)]
    history: Vec<Record>,
    history_id: String,
    next_page_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    messages_added: Vec<Change>,
    labels_added: Vec<Change>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Change {
    message: Message,
    label_ids: Vec<String>,
}

#[async_trait]
impl Channel for Watched {
    fn info(&self) -> &ChannelInfo {
        &self.inbox.info
    }

    async fn poll(&self, cursor: Option<&str>) -> Result<Polled, Trouble> {
        let Some(mut cursor) = cursor.and_then(|cursor| serde_json::from_str::<Cursor>(cursor).ok()) else {
            let (progress, history) = (Progress::begin(), self.gmail.history_id().await?);
            let first = Cursor { history, progress, search: None, page: None, waiting: Vec::new() };
            return self.inbox.polled(Vec::new(), &first, false).await;
        };
        if cursor.waiting.is_empty() {
            self.list(&mut cursor).await?;
        }
        let mut mails = Vec::new();
        while let Some(id) = cursor.waiting.pop_if(|_| mails.len() < BATCH && !is_full(&mails)) {
            mails.extend(self.download(id, &mut cursor.progress).await?);
        }
        self.inbox.polled(mails, &cursor, cursor.page.is_none() && cursor.search.is_none()).await
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        self.inbox.reply(reply)
    }
}

impl Watched {
    async fn list(&self, cursor: &mut Cursor) -> Result<(), Failure> {
        let (gmail, page) = (&self.gmail, cursor.page.take());
        if let Some(search) = cursor.search.take() {
            let found = gmail.list(&search, page).await?;
            cursor.waiting = found.items.into_iter().map(|message| message.id).collect();
            (cursor.search, cursor.page) = (found.next.is_some().then_some(search), found.next);
            return Ok(());
        }
        let request = gmail.get(&["history"]).query(&[("pageToken", page)]).query(&[
            ("startHistoryId", cursor.history.as_str()),
            ("labelId", INBOX),
            ("historyTypes", "messageAdded"),
            // Such as a mail that someone takes out of the spam folder.
            ("historyTypes", "labelAdded"),
        ]);
        let answer = gmail.api.send(request).await?;
        if answer.status == 404 {
            cursor.history = gmail.history_id().await?;
            cursor.search = Some(format!("in:inbox after:{}", cursor.progress.resume_at()));
            return Ok(());
        }
        let history: History = gmail.api.success(answer)?.json()?;
        let has_inbox = |change: &Change| change.label_ids.iter().any(|label| label == INBOX);
        let changes = history.history.into_iter().flat_map(|record| {
            record.messages_added.into_iter().chain(record.labels_added.into_iter().filter(has_inbox))
        });
        let mut seen = HashSet::new();
        cursor.waiting =
            changes.map(|change| change.message.id).filter(|id| seen.insert(id.clone())).collect();
        cursor.waiting.reverse();
        cursor.page = history.next_page_token;
        if cursor.page.is_none() {
            cursor.history = history.history_id;
        }
        Ok(())
    }

    async fn download(&self, id: String, progress: &mut Progress) -> Result<Option<Raw>, Failure> {
        let request = self.gmail.get(&["messages", &id]).query(&[("format", "raw")]);
        let odd = || Failure::not_now("Gmail gave a mail in an unexpected form.");
        let (message, raw) = match self.gmail.api.download(request, LARGEST_MAIL / 3 * 4).await? {
            Download::Gone => return Ok(None),
            Download::TooLarge => {
                let message = self.gmail.headers(&id).await?;
                let raw = Raw::too_large(id, &message.payload.headers);
                (message, raw)
            }
            Download::Whole(json) => {
                let message: Message = serde_json::from_slice(&json).map_err(|_| odd())?;
                let bytes =
                    BASE64_URL_SAFE_NO_PAD.decode(message.raw.trim_end_matches('=')).map_err(|_| odd())?;
                (message, Raw { id, bytes, whole: true })
            }
        };
        let came = message.internal_date.parse::<i64>().map_err(|_| odd())? / 1000;
        let is_unwanted = message.label_ids.iter().any(|label| ["SPAM", "DRAFT"].contains(&label.as_str()));
        progress.saw(came);
        Ok((came >= progress.began && !is_unwanted).then_some(raw))
    }
}
