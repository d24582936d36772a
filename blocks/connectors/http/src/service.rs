use std::{error::Error, sync::Arc, time::Duration};

use reqwest::{
    Client, Method, RequestBuilder, Response,
    header::{AUTHORIZATION, HeaderValue},
};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Answer, Failure};

const TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const LONGEST_ANSWER: usize = 8 << 20;
const LONGEST_QUOTE: usize = 300;

/// One service at one base URL. It has no `Debug`, since a URL can hold a secret.
#[derive(Clone)]
pub struct Service {
    name: Arc<str>,
    base: Url,
    http: Client,
    timeout: Duration,
    authorization: Option<HeaderValue>,
    secrets: Vec<SecretString>,
}

impl Service {
    /// `name` begins sentences: "Telegram". `http` must follow no redirects.
    pub fn new(name: &str, base: Url, http: Client) -> Self {
        Self { name: name.into(), base, http, timeout: TIMEOUT, authorization: None, secrets: Vec::new() }
    }

    /// For each whole exchange, instead of 30 seconds.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sends `Authorization: SCHEME SECRET` with every request.
    pub fn authorized(self, scheme: &str, secret: &SecretString) -> Result<Self, String> {
        Ok(Self {
            authorization: Some(authorization(scheme, secret.expose_secret())?),
            ..self.hiding(secret)
        })
    }

    /// Keeps this secret out of what [`Self::quote`] returns.
    #[must_use]
    pub fn hiding(mut self, secret: &SecretString) -> Self {
        self.secrets.extend(Some(typed(secret.expose_secret())).filter(|s| !s.is_empty()).map(Into::into));
        self
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// The scheme, host and port, which hold no secret.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// A request to a path under the base. Each segment is escaped. One that is empty, `.` or `..`
    /// would name another resource, so [`Self::send`] refuses the request.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        if path
            .iter()
            .any(|segment| matches!(*segment, "" | "." | "..") || segment.contains(char::is_control))
        {
            return self.http.request(method, "");
        }
        let mut url = self.base.clone();
        if let (false, Ok(mut segments)) = (path.is_empty(), url.path_segments_mut()) {
            segments.pop_if_empty().extend(path);
        }
        self.request_to(method, url)
    }

    pub fn get(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    /// A GET of a link that the service gave. It must have the base's origin, or be `https` on one
    /// of `other_hosts`, which the service's documentation names.
    pub fn follow(&self, link: &str, other_hosts: &[&str]) -> Result<RequestBuilder, Failure> {
        let named = |url: &Url| {
            url.scheme() == "https"
                && url.port().is_none()
                && url.host_str().is_some_and(|host| other_hosts.contains(&host))
        };
        let url = Url::parse(link).ok().filter(|url| url.origin() == self.base.origin() || named(url));
        let elsewhere = || format!("{} gave a link to another host, which is not followed.", self.name);
        Ok(self.request_to(Method::GET, url.ok_or_else(|| Failure::refused(elsewhere()))?))
    }

    fn request_to(&self, method: Method, url: Url) -> RequestBuilder {
        let request = self.http.request(method, url).timeout(self.timeout);
        match &self.authorization {
            Some(authorization) => request.header(AUTHORIZATION, authorization.clone()),
            None => request,
        }
    }

    /// Makes one attempt. Any status is an answer: see [`Answer::success`].
    pub async fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        self.send_within(request, LONGEST_ANSWER).await
    }

    pub async fn send_within(&self, request: RequestBuilder, most_bytes: usize) -> Result<Answer, Failure> {
        match request.send().await {
            Ok(response) => Ok(Answer::read(self.name.clone(), response, most_bytes).await),
            Err(error) => Err(self.without_answer(&error)),
        }
    }

    /// As [`Self::send`], but leaves the body of a 2xx to be read as it comes. Any other has no body.
    pub async fn open(&self, request: RequestBuilder) -> Result<Result<Response, Answer>, Failure> {
        let response = request.send().await.map_err(|error| self.without_answer(&error))?;
        if response.status().is_success() {
            return Ok(Ok(response));
        }
        Ok(Err(Answer::read(self.name.clone(), response, 0).await))
    }

    /// Opens a connection and sends nothing, for a service where any request could have an effect.
    pub async fn connect(&self) -> std::io::Result<()> {
        let host = self.base.host_str().unwrap_or_default();
        let address = format!("{host}:{}", self.base.port_or_known_default().unwrap_or_default());
        tokio::time::timeout(Duration::from_secs(10), tokio::net::TcpStream::connect(address))
            .await?
            .map(drop)
    }

    /// The JSON of a request that changes nothing.
    pub async fn read<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        self.send(request).await.and_then(|answer| answer.success()?.json()).map_err(Failure::of_read)
    }

    pub async fn download(&self, request: RequestBuilder, most_bytes: usize) -> Result<Vec<u8>, Failure> {
        let answer = self.send_within(request, most_bytes).await;
        answer.and_then(|answer| answer.success()?.bytes()).map_err(Failure::of_read)
    }

    /// The service's own words, fit for a reason: one short line without our secrets.
    pub fn quote(&self, said: &str) -> String {
        quote(said, &self.secrets)
    }

    fn without_answer(&self, error: &reqwest::Error) -> Failure {
        let name = &self.name;
        if error.is_connect() {
            // The outer errors repeat the URL. The innermost is the socket's, the resolver's or TLS's.
            let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
            let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
            Failure::not_now(format!("{name} could not be reached{cause}."))
        } else if error.is_builder() {
            Failure::refused(format!("{name} was not called: an id or a header of the request is not valid."))
        } else if error.is_timeout() {
            Failure::unknown(format!("{name} did not answer in time."))
        } else {
            Failure::unknown(format!("{name} broke off without a valid answer."))
        }
    }
}

/// Someone else's words, fit for a reason: one short line without the secrets.
pub fn quote(said: &str, secrets: &[SecretString]) -> String {
    let hide = |said: String, secret: &SecretString| said.replace(secret.expose_secret(), "[hidden]");
    let said = secrets.iter().fold(said.to_owned(), hide);
    let words = said.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    format!("“{}”", words.collect::<Vec<_>>().join(" ").chars().take(LONGEST_QUOTE).collect::<String>())
}

/// A setting without what an editor or a paste leaves around it.
pub fn typed(setting: &str) -> &str {
    setting.trim_start_matches('\u{feff}').trim()
}

/// The error names the setting's `key` and not its text, which can hold a secret.
pub fn parse_url(key: &str, text: &str) -> Result<Url, String> {
    let url = Url::parse(typed(text)).map_err(|error| format!("`{key}` is not a URL: {error}"))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(format!("`{key}` must begin with http:// or https://")),
    }
}

/// The value of an `Authorization` header, which `Debug` does not show.
pub fn authorization(scheme: &str, secret: &str) -> Result<HeaderValue, String> {
    let secret = typed(secret);
    let mut header = HeaderValue::try_from(format!("{scheme} {secret}"))
        .ok()
        .filter(|_| !secret.is_empty() && secret.is_ascii())
        .ok_or("the token must be one line of ASCII, and not empty")?;
    header.set_sensitive(true);
    Ok(header)
}
