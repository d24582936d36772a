//! A scripted HTTP server on loopback, which stands in for a service in tests.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, reason = "only tests use it")]

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::{JoinHandle, JoinSet},
};

/// A client like the product's: it follows no redirect. It also uses no proxy.
pub fn client() -> reqwest::Client {
    builder().build().unwrap()
}

/// A client that gives up on [`Response::Silence`] within a second.
pub fn impatient_client() -> reqwest::Client {
    builder().read_timeout(Duration::from_secs(1)).build().unwrap()
}

fn builder() -> reqwest::ClientBuilder {
    #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none())
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// As it was sent, still escaped, without the query.
    pub path: String,
    /// Decoded.
    pub query: Vec<(String, String)>,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// A pattern is the end of a path, optionally after a method: `/messages`, `POST /messages`.
    pub fn matches(&self, pattern: &str) -> bool {
        let (method, end) = pattern.split_once(' ').unwrap_or((&self.method, pattern));
        method == self.method && self.path.ends_with(end)
    }
}

#[derive(Debug, Clone)]
pub enum Response {
    Whole {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    /// These bytes, and then the connection closes. With none, it hangs up.
    Raw(Vec<u8>),
    /// No answer, until the client gives up.
    Silence,
}

impl Response {
    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn bytes(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.into() }
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }
}

type Handler = Box<dyn FnMut(&Request) -> Response + Send>;

#[derive(Default)]
struct Script {
    once: Vec<(String, Response)>,
    always: Vec<(String, Handler)>,
}

/// Answers 404 to whatever is not scripted, and stops when dropped.
pub struct StandIn {
    url: String,
    script: Arc<Mutex<Script>>,
    seen: watch::Sender<Vec<Request>>,
    server: JoinHandle<()>,
}

impl StandIn {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (script, seen) = (Arc::<Mutex<Script>>::default(), watch::Sender::default());
        let shared = (script.clone(), seen.clone());
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(serve(stream, shared.0.clone(), shared.1.clone()));
            }
        });
        Self { url, script, seen, server }
    }

    /// Without a slash at its end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers the next request that [`Request::matches`]. These go in order, before any handler.
    pub fn once(&self, pattern: &str, response: Response) -> &Self {
        self.script.lock().once.push((pattern.to_owned(), response));
        self
    }

    pub fn always(&self, pattern: &str, response: Response) -> &Self {
        self.on(pattern, move |_| response.clone())
    }

    /// The newest handler that matches answers.
    pub fn on(&self, pattern: &str, handler: impl FnMut(&Request) -> Response + Send + 'static) -> &Self {
        self.script.lock().always.push((pattern.to_owned(), Box::new(handler)));
        self
    }

    /// The requests so far that match, oldest first. `""` matches all.
    pub fn requests(&self, pattern: &str) -> Vec<Request> {
        self.seen.borrow().iter().filter(|request| request.matches(pattern)).cloned().collect()
    }

    pub fn last(&self, pattern: &str) -> Request {
        self.requests(pattern).pop().expect("no request matched")
    }

    /// The first request, past or to come within a minute, that passes the test.
    pub async fn wait_for(&self, test: impl Fn(&Request) -> bool) -> Request {
        let mut seen = self.seen.subscribe();
        let found = tokio::time::timeout(Duration::from_secs(60), seen.wait_for(|all| all.iter().any(&test)));
        let all = found.await.expect("the request never came").unwrap();
        all.iter().find(|request| test(request)).unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Script {
    fn answer(&mut self, request: &Request) -> Response {
        if let Some(next) = self.once.iter().position(|(pattern, _)| request.matches(pattern)) {
            return self.once.remove(next).1;
        }
        let handler = self.always.iter_mut().rev().find(|(pattern, _)| request.matches(pattern));
        handler.map_or_else(|| Response::bytes(404, "not scripted"), |(_, handler)| handler(request))
    }
}

async fn serve(mut stream: TcpStream, script: Arc<Mutex<Script>>, seen: watch::Sender<Vec<Request>>) {
    let Some(request) = receive(&mut stream).await else { return };
    let response = script.lock().answer(&request);
    seen.send_modify(|all| all.push(request));
    let bytes = match response {
        Response::Whole { status, headers, body } => {
            let headers: String =
                headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
            );
            [head.into_bytes(), body].concat()
        }
        Response::Raw(bytes) => bytes,
        Response::Silence => return drop(stream.read_u8().await),
    };
    // The client may hang up on a long answer.
    let _ = stream.write_all(&bytes).await;
}

async fn receive(stream: &mut TcpStream) -> Option<Request> {
    let mut bytes = Vec::new();
    loop {
        stream.read_buf(&mut bytes).await.ok().filter(|&read| read > 0)?;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(end) = head.parse(&bytes).ok()? else { continue };
        let (path, query) = head.path?.split_once('?').unwrap_or((head.path?, ""));
        let text = |header: &httparse::Header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        let mut request = Request {
            method: head.method?.to_owned(),
            path: path.to_owned(),
            query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: head.headers.iter().map(text).collect(),
            body: bytes[end..].to_vec(),
        };
        let (have, length) =
            (request.body.len(), request.header("content-length").unwrap_or("0").parse().ok()?);
        request.body.resize(length, 0);
        stream.read_exact(request.body.get_mut(have..)?).await.ok()?;
        return Some(request);
    }
}
