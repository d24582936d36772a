//! MCP over streamable HTTP: each message is a POST, answered with JSON or with server-sent events.

use std::collections::VecDeque;

use countersign_blocks::async_trait;
use countersign_http::Failure;
use reqwest::{
    Method, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use serde_json::Value;

use super::{Transport, broke_off, late, parse, too_long};
use crate::{LONGEST_OUTPUT, endpoint::Endpoint};

const SESSION: &str = "mcp-session-id";

pub struct Posts<'a> {
    endpoint: &'a Endpoint,
    /// The session's id and revision, once they are known.
    headers: HeaderMap,
    /// The answer to our latest request, and its events if it is a stream.
    answer: Option<(Response, Option<Events>)>,
    room: usize,
}

impl<'a> Posts<'a> {
    pub fn new(endpoint: &'a Endpoint) -> Self {
        Self { endpoint, headers: HeaderMap::new(), answer: None, room: LONGEST_OUTPUT }
    }
}

#[async_trait]
impl Transport for Posts<'_> {
    async fn send(&mut self, message: &Value, key: &str) -> Result<(), Failure> {
        let request = self.endpoint.post(message, key).headers(self.headers.clone());
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        let response = match self.endpoint.service.open(request).await? {
            Ok(response) => response,
            Err(answer) if answer.status == StatusCode::NOT_FOUND && self.headers.contains_key(SESSION) => {
                return Err(Failure::not_now("The MCP server has ended the session."));
            }
            Err(answer) => return Err(answer.failure()),
        };
        if let Some(session) = response.headers().get(SESSION) {
            self.headers.entry(SESSION).or_insert(session.clone());
        }
        if message.get("method").and(message.get("id")).is_some() {
            let media_type = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
            let is_stream =
                media_type.unwrap_or_default().to_ascii_lowercase().starts_with(b"text/event-stream");
            self.answer = Some((response, is_stream.then(Events::default)));
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<Value, Failure> {
        let (response, events) = self.answer.as_mut().ok_or_else(broke_off)?;
        let mut body = Vec::new();
        loop {
            if let Some(data) = events.as_mut().and_then(|events| events.complete.pop_front()) {
                return parse(&data);
            }
            let chunk = response
                .chunk()
                .await
                .map_err(|error| if error.is_timeout() { late() } else { broke_off() })?;
            let Some(chunk) = chunk else {
                return if body.is_empty() { Err(broke_off()) } else { parse(&body) };
            };
            self.room = self.room.checked_sub(chunk.len()).ok_or_else(too_long)?;
            match events {
                Some(events) => events.feed(&chunk),
                None => body.extend_from_slice(&chunk),
            }
        }
    }

    fn agree_on(&mut self, version: &'static str) {
        self.headers.insert("mcp-protocol-version", HeaderValue::from_static(version));
    }

    async fn close(self: Box<Self>) {
        drop(self.answer);
        if self.headers.contains_key(SESSION) {
            self.endpoint.request(Method::DELETE).headers(self.headers).send().await.ok();
        }
    }
}

/// The data of server-sent events, however the stream is cut into chunks.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    after_cr: bool,
    data: Vec<u8>,
    complete: VecDeque<Vec<u8>>,
}

impl Events {
    fn feed(&mut self, chunk: &[u8]) {
        for &byte in chunk {
            match byte {
                b'\n' if self.after_cr => {}
                b'\n' | b'\r' => self.end_line(),
                _ => self.line.push(byte),
            }
            self.after_cr = byte == b'\r';
        }
    }

    fn end_line(&mut self) {
        if let Some(data) = crate::without_bom(&self.line).strip_prefix(b"data:") {
            self.data.extend(data.iter().chain(b"\n"));
        } else if self.line.is_empty() {
            // A server may open the stream with an empty event.
            let data = std::mem::take(&mut self.data);
            self.complete.extend(Some(data).filter(|data| !data.trim_ascii().is_empty()));
        }
        self.line.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_for_any_line_ending_and_any_chunks() {
        let stream =
            "\u{feff}data: 1\n\nid: 7\ndata:\n\n: note\nevent: message\ndata:[2,\ndata: 3]\n\ndata: 4\n";
        for ending in ["\n", "\r\n", "\r"] {
            for size in 1..stream.len() {
                let mut events = Events::default();
                stream.replace('\n', ending).as_bytes().chunks(size).for_each(|chunk| events.feed(chunk));
                let values: Result<Value, _> = events.complete.iter().map(|data| parse(data)).collect();
                assert_eq!(values, Ok(serde_json::json!([1, [2, 3]])));
            }
        }
    }
}
