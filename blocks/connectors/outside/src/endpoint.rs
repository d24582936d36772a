//! A block's URL, with its secrets as headers.

use std::time::Duration;

use countersign_blocks::Call;
use countersign_http::{Failure, Service, authorization};
use reqwest::{
    Client, Method, RequestBuilder, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue},
};
use serde_json::{Value, json};

use crate::{LONGEST_OUTPUT, settings::Secrets};

pub struct Endpoint {
    pub service: Service,
    headers: HeaderMap,
}

impl Endpoint {
    pub fn new(
        name: &str,
        url: Url,
        http: &Client,
        timeout: Duration,
        secrets: &Secrets,
    ) -> Result<Self, String> {
        let header = |(name, secret): (&str, &str)| {
            if name == "TOKEN" {
                return Ok((AUTHORIZATION, authorization("Bearer", secret)?));
            }
            let header =
                HeaderName::try_from(name.replace('_', "-")).ok().zip(HeaderValue::try_from(secret).ok());
            let (header, mut value) =
                header.ok_or_else(|| format!("the secret `{name}` must be one line"))?;
            value.set_sensitive(true);
            Ok((header, value))
        };
        let headers = secrets.iter().map(header).collect::<Result<_, String>>()?;
        Ok(Self { service: Service::new(name, url, http.clone()).timeout(timeout), headers })
    }

    pub fn request(&self, method: Method) -> RequestBuilder {
        self.service.request(method, &[]).headers(self.headers.clone())
    }

    /// A read has no key.
    pub fn post(&self, body: &Value, key: &str) -> RequestBuilder {
        let request = self.request(Method::POST).json(body);
        if key.is_empty() { request } else { request.header("idempotency-key", key) }
    }

    pub async fn call(&self, call: Call<'_>) -> Result<Value, Failure> {
        let request = self.post(&crate::request(call), call.key);
        let answer = self.service.send_within(request, LONGEST_OUTPUT).await?.success()?;
        let is_empty = answer.status == StatusCode::NO_CONTENT
            || answer.headers.get("content-length").is_some_and(|length| length == "0");
        if is_empty { Ok(json!({})) } else { answer.json() }
    }
}
