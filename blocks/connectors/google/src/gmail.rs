//! Sending, and finding what was sent.

use countersign_blocks::Call;
use countersign_http::{Failure, Page, Signed, collect_pages};
use countersign_office::{Header, KEY_HEADER, Letter, Order, Sender};
use countersign_types::Digest;
use reqwest::{RequestBuilder, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::json;

const LARGEST: usize = 35 << 20;
/// How many of the newest mails to a recipient a look-up reads.
const LOOKED_AT: usize = 30;

pub struct Gmail {
    pub api: Signed,
    pub from: Sender,
    pub mailbox: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub id: String,
    pub thread_id: String,
    pub label_ids: Vec<String>,
    /// Milliseconds since 1970.
    pub internal_date: String,
    pub raw: String,
    pub payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub headers: Vec<Header>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct List {
    messages: Vec<Message>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    history_id: String,
}

impl Gmail {
    /// It names the mailbox rather than `me`, so that another account's token does nothing.
    pub fn get(&self, rest: &[&str]) -> RequestBuilder {
        self.api.service.get(&[&["gmail", "v1", "users", &self.mailbox], rest].concat())
    }

    pub async fn history_id(&self) -> Result<String, Failure> {
        Ok(self.api.read::<Profile>(self.get(&["profile"])).await?.history_id)
    }

    pub async fn list(&self, search: &str, page: Option<String>) -> Result<Page<Message, String>, Failure> {
        let query = [("q", Some(search)), ("maxResults", Some("30")), ("pageToken", page.as_deref())];
        let list: List = self.api.read(self.get(&["messages"]).query(&query)).await?;
        Ok(Page { items: list.messages, next: list.next_page_token })
    }

    pub async fn headers(&self, id: &str) -> Result<Message, Failure> {
        self.api.read(self.get(&["messages", id]).query(&[("format", "metadata")])).await
    }

    pub async fn send(&self, letter: Letter<'_>, call: Call<'_>) -> Result<String, Failure> {
        let parent = letter.in_reply_to;
        let message =
            Order::Letter(letter).message(&self.from, call.key, call.files).map_err(Failure::refused)?;
        let message = message.formatted();
        if message.len() > LARGEST {
            return Err(Failure::refused("Gmail takes no mail of over 35 MB, as encoded for sending."));
        }
        let mut about = json!({});
        // The thread only orders our own mailbox, so failing to find it stops nothing.
        if let Some(parent) = parent
            && let Ok(found) = self.list(&format!("rfc822msgid:{parent}"), None).await
            && let Some(parent) = found.items.first()
        {
            about = json!({"threadId": parent.thread_id});
        }
        let boundary = Digest::of(&[&message]);
        let head = format!(
            "--{boundary}\r\nContent-Type: application/json\r\n\r\n{about}\r\n\
             --{boundary}\r\nContent-Type: message/rfc822\r\n\r\n"
        );
        let path = ["upload", "gmail", "v1", "users", &self.mailbox, "messages", "send"];
        let request = (self.api.service.post(&path).query(&[("uploadType", "multipart")]))
            .header(CONTENT_TYPE, format!("multipart/related; boundary={boundary}"))
            .body([head.as_bytes(), &message, format!("\r\n--{boundary}--\r\n").as_bytes()].concat());
        let answer = self.api.success(self.api.send(request).await?)?;
        Ok(answer.json::<Message>().unwrap_or_default().id)
    }

    /// Gmail may replace the Message-ID, and cannot search other headers.
    pub async fn find(&self, letter: &Letter<'_>, key: &str) -> Result<Option<String>, Failure> {
        let search = format!("in:sent to:\"{}\"", letter.to.to_string().replace('"', ""));
        let is_ours =
            |header: &Header| header.name.eq_ignore_ascii_case(KEY_HEADER) && header.value.trim() == key;
        for sent in collect_pages(LOOKED_AT, |page| self.list(&search, page)).await?.0 {
            if self.headers(&sent.id).await?.payload.headers.iter().any(is_ours) {
                return Ok(Some(sent.id));
            }
        }
        Ok(None)
    }
}
