//! Says what the end of an attempt proves about its effect.

use std::{
    error::Error,
    time::{Duration, SystemTime},
};

use countersign_blocks::Delivery;
use reqwest::{Response, StatusCode, header::RETRY_AFTER};
use serde_json::{Map, Value};

const LONGEST_REPLY: usize = 64 * 1024;
/// A receiver's wrong clock must not park an approved action for years.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) fn without_answer(endpoint: &str, error: &reqwest::Error) -> Delivery {
    if error.is_connect() {
        // The outer errors repeat the URL. The innermost is the socket's, the resolver's or TLS's.
        let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        let reason = format!("The endpoint `{endpoint}` could not be reached{cause}.");
        return Delivery::NotNow { reason, retry_after: None };
    }
    if error.is_builder() {
        return Delivery::Refused {
            reason: format!("The request to `{endpoint}` could not be put together."),
        };
    }
    let what = if error.is_timeout() { "did not answer in time" } else { "broke off without a valid answer" };
    let reason = format!("The endpoint `{endpoint}` {what}. It may have acted on the request.");
    Delivery::Unknown { reason, retry_after: None }
}

pub(crate) async fn with_answer(endpoint: &str, response: Response) -> Delivery {
    let status = response.status();
    if status.is_success() {
        let mut output = Map::from_iter([("status".to_owned(), status.as_u16().into())]);
        output.extend(json_reply(response).await.map(|body| ("body".to_owned(), body)));
        return Delivery::Done(output.into());
    }
    // The body stays out of the reason: error pages tend to repeat the path.
    let answered = format!("The endpoint `{endpoint}` answered {status}.");
    let retry_after = retry_after(&response);
    if status == StatusCode::TOO_MANY_REQUESTS {
        Delivery::NotNow { reason: answered, retry_after }
    } else if matches!(status, StatusCode::FOUND | StatusCode::SEE_OTHER) {
        // Many receivers act first, and then point to a page with the result.
        let reason = format!("{answered} Redirects are not followed, and it may have acted on the request.");
        Delivery::Unknown { reason, retry_after }
    } else if status.is_redirection() {
        Delivery::Refused {
            reason: format!("{answered} Redirects are not followed: configure the final URL."),
        }
    } else if status.is_client_error() {
        Delivery::Refused { reason: answered }
    } else {
        Delivery::Unknown { reason: format!("{answered} It may have acted on the request."), retry_after }
    }
}

/// The status has already confirmed the effect, so a long or broken reply is only left out.
async fn json_reply(mut response: Response) -> Option<Value> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.ok()? {
        if bytes.len() + chunk.len() > LONGEST_REPLY {
            return None;
        }
        bytes.extend_from_slice(&chunk);
    }
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok()
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let pause = match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => {
            httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()
        }
    };
    Some(pause.min(LONGEST_PAUSE))
}
