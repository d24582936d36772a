//! One HTTP attempt. It stands in for async-openai's own, which retries, loses the status and headers
//! of a failure, and logs bodies. A server's words can echo the prompt or the key, so no reason quotes them.

use std::time::{Duration, SystemTime};

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use countersign_blocks::ModelError;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde_json::value::RawValue;

use crate::permanent;

const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

const OUT_OF_CREDIT: [&str; 4] =
    ["insufficient_quota", "credit_balance_exhausted", "_spend_limit_exceeded", "usage_limit_exceeded"];
const TOO_LONG: [&str; 3] = ["context_length_exceeded", "exceed_context_size", "maximum context length"];

pub(crate) async fn send(
    http: reqwest::Client,
    request: HttpRequestFactory,
    timeout: Duration,
) -> Result<Response, OpenAIError> {
    let mut request = request.build().await?;
    *request.timeout_mut() = Some(timeout);
    match fetch(&http, request).await {
        Ok(json) => Ok(http::Response::new(json).into()),
        Err(error) => Err(OpenAIError::Boxed(Box::new(error))),
    }
}

/// Recovers the error that `send` passed through async-openai.
pub(crate) fn cause(error: OpenAIError) -> ModelError {
    match &error {
        OpenAIError::Boxed(error) if let Some(error) = error.downcast_ref::<ModelError>() => error.clone(),
        _ => permanent("The request to the model server could not be built."),
    }
}

async fn fetch(http: &reqwest::Client, request: reqwest::Request) -> Result<Vec<u8>, ModelError> {
    let mut response = http.execute(request).await.map_err(unreachable_server)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable_server)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(permanent("The model server's reply is larger than 8 MiB."));
        }
        body.extend_from_slice(&chunk);
    }
    if !response.status().is_success() {
        return Err(refusal(response.status(), response.headers(), &String::from_utf8_lossy(&body)));
    }
    match serde_json::from_slice::<&RawValue>(&body) {
        Ok(_) => Ok(body),
        Err(_) => Err(permanent("The model server's reply is not JSON. Check the model's `url`.")),
    }
}

fn unreachable_server(error: reqwest::Error) -> ModelError {
    let reason = if error.is_timeout() {
        "The model server did not answer in time.".to_owned()
    } else {
        let error = error.without_url();
        let root = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let root = root.last().unwrap_or(&error);
        format!("The connection to the model server failed: {root}.")
    };
    ModelError::Transient { reason, retry_after: None }
}

/// Servers put their codes in differently shaped bodies, so the codes are looked for in the text.
fn refusal(status: StatusCode, headers: &HeaderMap, body: &str) -> ModelError {
    let mentions = |codes: &[&str]| codes.iter().any(|code| body.contains(code));
    let status = status.as_u16();
    let cause = match status {
        402 | 429 if status == 402 || mentions(&OUT_OF_CREDIT) => "The model account has run out of credit",
        400 | 413 | 500 if status == 413 || mentions(&TOO_LONG) => "The prompt is too long for the model",
        408 | 409 | 429 | 500.. => {
            let state = if status == 429 { "is limiting requests" } else { "is busy or failing" };
            let reason = format!("The model server {state} (HTTP {status}).");
            return ModelError::Transient { reason, retry_after: retry_after(headers) };
        }
        401 | 403 => "The model server did not accept the API key",
        404 => "The model server does not know this `url` or `model`",
        _ if mentions(&["max_completion_tokens", "temperature"]) => {
            "The model server refused the sampling settings: try the other `dialect`"
        }
        _ if mentions(&["response_format", "json_schema"]) => "The model server refused the output schema",
        _ => "The model server refused the request",
    };
    permanent(format!("{cause} (HTTP {status})."))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name| Duration::try_from_secs_f64(text(name)?.parse().ok()?).ok();
    let until_date = || {
        let date = httpdate::parse_http_date(text("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let wait = seconds("retry-after-ms").map(|wait| wait / 1000);
    wait.or_else(|| seconds("retry-after")).or_else(until_date).map(|wait| wait.min(MAX_RETRY_AFTER))
}
