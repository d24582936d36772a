//! A client of the Model Context Protocol. Each call has a session of its own, so no case sees another's.

mod http;
mod stdio;

use std::time::Duration;

use countersign_blocks::{Call, async_trait};
use countersign_http::{Ending, Failure};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{endpoint::Endpoint, program::Program, settings::Secrets};

/// The revisions that begin with `initialize`, newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);
const METHOD_NOT_FOUND: i64 = -32601;
/// These come before any tool runs. "Invalid params" does not: servers also say it of a tool's output.
const NOT_UNDERSTOOD: [i64; 3] = [-32700, -32600, METHOD_NOT_FOUND];

pub enum Server {
    Stdio(Program),
    Http(Endpoint),
}

#[async_trait]
trait Transport: Send {
    async fn send(&mut self, message: &Value, key: &str) -> Result<(), Failure>;
    async fn receive(&mut self) -> Result<Value, Failure>;
    fn agree_on(&mut self, _version: &'static str) {}
    async fn close(self: Box<Self>);
}

struct Session<'a> {
    transport: Box<dyn Transport + 'a>,
    secrets: &'a Secrets,
    deadline: Instant,
    last_id: u64,
}

impl Server {
    pub async fn call(
        &self,
        secrets: &Secrets,
        limit: Duration,
        tool: &str,
        call: Call<'_>,
        only_reads: bool,
    ) -> Result<Value, Failure> {
        let mut session = self.open(secrets, limit).await?;
        let params =
            json!({ "name": tool, "arguments": call.payload, "_meta": { "countersign/key": call.key } });
        let answer = session.ask("tools/call", params, call.key).await;
        session.close().await;
        // A tool that fails may have done half of its work.
        let failed = if only_reads { Ending::Refused } else { Ending::Unknown };
        let result = answer?.map_err(|error| rpc_failure(&error, failed, secrets))?;
        let content = result.get("content").and_then(Value::as_array);
        let texts = content.into_iter().flatten().filter_map(|part| part.get("text")?.as_str());
        let text = texts.collect::<Vec<_>>().join("\n");
        if result.get("isError").is_some_and(|flag| flag == true) {
            return Err(Failure::new(failed, format!("The tool `{tool}` failed: {}.", secrets.quote(&text))));
        }
        match (result.get("structuredContent").filter(|value| !value.is_null()), content) {
            (Some(output), _) => Ok(output.clone()),
            (None, Some(_)) => Ok(json!({ "text": text })),
            (None, None) => Err(junk()),
        }
    }

    pub async fn tools(&self, secrets: &Secrets, limit: Duration) -> Result<Vec<String>, Failure> {
        let mut session = self.open(secrets, limit).await?;
        let tools = session.list_tools().await;
        session.close().await;
        tools
    }

    /// No tool has been named yet, so a failure here had no effect.
    async fn open<'a>(&'a self, secrets: &'a Secrets, limit: Duration) -> Result<Session<'a>, Failure> {
        let transport: Box<dyn Transport + 'a> = match self {
            Self::Stdio(program) => Box::new(stdio::Pipes::new(program.start(secrets, &[]).await?)),
            Self::Http(endpoint) => Box::new(http::Posts::new(endpoint)),
        };
        let mut session = Session { transport, secrets, deadline: Instant::now() + limit, last_id: 0 };
        match session.initialize().await {
            Ok(()) => Ok(session),
            Err(failure) => {
                session.close().await;
                Err(failure.of_read())
            }
        }
    }
}

impl Session<'_> {
    async fn initialize(&mut self) -> Result<(), Failure> {
        let client = json!({ "name": "countersign", "version": env!("CARGO_PKG_VERSION") });
        let params = json!({ "protocolVersion": VERSIONS[0], "capabilities": {}, "clientInfo": client });
        let result = self.result_of("initialize", params).await?;
        let theirs = result.get("protocolVersion").and_then(Value::as_str).ok_or_else(junk)?;
        let version = VERSIONS.into_iter().find(|ours| *ours == theirs).ok_or_else(|| {
            let (theirs, ours) = (self.secrets.quote(theirs), VERSIONS.join(", "));
            Failure::refused(format!("The MCP server speaks revision {theirs}, and Countersign {ours}."))
        })?;
        self.transport.agree_on(version);
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        timeout_at(self.deadline, self.transport.send(&ready, "")).await.map_err(|_| late())?
    }

    async fn list_tools(&mut self) -> Result<Vec<String>, Failure> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        // The deadline ends a list whose pages never do.
        while Instant::now() < self.deadline {
            let page = self.result_of("tools/list", params).await?;
            let tools = page.get("tools").and_then(Value::as_array).ok_or_else(junk)?;
            names.extend(tools.iter().filter_map(|tool| Some(tool.get("name")?.as_str()?.to_owned())));
            match page.get("nextCursor").and_then(Value::as_str) {
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Ok(names),
            }
        }
        Err(late())
    }

    async fn result_of(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let answer = self.ask(method, params, "").await?;
        answer.map_err(|error| rpc_failure(&error, Ending::Refused, self.secrets))
    }

    /// The response's `result`, or its `error`.
    async fn ask(&mut self, method: &str, params: Value, key: &str) -> Result<Result<Value, Value>, Failure> {
        self.last_id += 1;
        let (id, transport) = (self.last_id, &mut self.transport);
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let exchange = async {
            transport.send(&request, key).await?;
            loop {
                let Value::Object(mut message) = transport.receive().await? else { return Err(junk()) };
                match (message.remove("method"), message.remove("id")) {
                    (Some(_), None) => {}
                    // Whatever stops this reply proves nothing about our own request.
                    (Some(method), Some(theirs)) => transport
                        .send(&reply(&method, theirs), "")
                        .await
                        .map_err(|failure| Failure::unknown(failure.reason))?,
                    (None, Some(answered)) if answered == id => {
                        let error = message.remove("error").filter(|error| !error.is_null());
                        return error.map(Err).or(message.remove("result").map(Ok)).ok_or_else(junk);
                    }
                    (None, _) => return Err(junk()),
                }
            }
        };
        timeout_at(self.deadline, exchange).await.map_err(|_| late())?
    }

    async fn close(self) {
        timeout(TIME_TO_CLOSE, self.transport.close()).await.ok();
    }
}

/// A server gets no model, no person and no files from us.
fn reply(method: &Value, id: Value) -> Value {
    if method == "ping" {
        json!({ "jsonrpc": "2.0", "id": id, "result": {} })
    } else {
        json!({ "jsonrpc": "2.0", "id": id, "error": { "code": METHOD_NOT_FOUND, "message": "Method not found" } })
    }
}

fn rpc_failure(error: &Value, otherwise: Ending, secrets: &Secrets) -> Failure {
    let code = error.get("code").and_then(Value::as_i64).unwrap_or_default();
    let said = secrets.quote(error.get("message").and_then(Value::as_str).unwrap_or_default());
    let ending = if NOT_UNDERSTOOD.contains(&code) { Ending::Refused } else { otherwise };
    Failure::new(ending, format!("The MCP server answered with error {code}: {said}."))
}

fn parse(bytes: &[u8]) -> Result<Value, Failure> {
    serde_json::from_slice(crate::without_bom(bytes)).map_err(|_| junk())
}

fn junk() -> Failure {
    Failure::unknown("The MCP server gave an answer in an unexpected form.")
}

fn late() -> Failure {
    Failure::unknown("The MCP server did not answer in time.")
}

fn broke_off() -> Failure {
    Failure::unknown("The MCP server broke off without an answer.")
}

fn too_long() -> Failure {
    Failure::unknown(format!("The MCP server sent more than {} bytes.", crate::LONGEST_OUTPUT))
}
