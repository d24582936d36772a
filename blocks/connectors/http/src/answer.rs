use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use reqwest::{
    Response, StatusCode,
    header::{HeaderMap, RETRY_AFTER},
};
use serde::de::DeserializeOwned;

use crate::{Ending, Failure};

/// A service's wrong clock must not park an approved action for years.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

/// A status, with as much of the body as was allowed. A status stands even if its body is lost.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Result<Vec<u8>, Lost>,
    service: Arc<str>,
}

#[derive(Clone, Copy)]
enum Lost {
    Over(usize),
    BrokeOff,
}

impl Answer {
    pub(crate) async fn read(service: Arc<str>, mut response: Response, most_bytes: usize) -> Self {
        let body = body(&mut response, most_bytes).await;
        Self { status: response.status(), headers: std::mem::take(response.headers_mut()), body, service }
    }

    /// Passes a 2xx on, and classes any other status.
    pub fn success(self) -> Result<Self, Failure> {
        if self.status.is_success() { Ok(self) } else { Err(self.failure()) }
    }

    /// What this status proves, if it is not a 2xx. The body stays out of the reason, since error
    /// pages tend to repeat the path.
    pub fn failure(&self) -> Failure {
        let (ending, advice) = match self.status.as_u16() {
            429 => (Ending::NotNow, ""),
            // Many receivers act first, and then point to a page with the result.
            302 | 303 => (Ending::Unknown, " Redirects are not followed."),
            300..400 => (Ending::Refused, " Redirects are not followed: configure the final URL."),
            401 => (Ending::Refused, " Its credentials are wrong or have expired."),
            400..500 => (Ending::Refused, ""),
            _ => (Ending::Unknown, ""),
        };
        let reason = format!("{} answered {}.{advice}", self.service, self.status);
        Failure { ending, reason, retry_after: self.retry_after() }
    }

    /// A body that cannot be read is an unknown outcome: see [`Failure::of_read`].
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let bytes = self.body.as_deref().map_err(|&lost| Failure::unknown(self.explain(lost)))?;
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            .map_err(|_| Failure::unknown(format!("{} gave an answer in an unexpected form.", self.service)))
    }

    /// The body of a download.
    pub fn bytes(self) -> Result<Vec<u8>, Failure> {
        match self.body {
            Ok(bytes) => Ok(bytes),
            Err(lost @ Lost::Over(_)) => Err(Failure::refused(self.explain(lost))),
            Err(lost @ Lost::BrokeOff) => Err(Failure::not_now(self.explain(lost))),
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.headers.get(RETRY_AFTER)?.to_str().ok()?;
        let pause = match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
            Err(_) => {
                httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()
            }
        };
        Some(pause.min(LONGEST_PAUSE))
    }

    fn explain(&self, lost: Lost) -> String {
        match lost {
            Lost::Over(most) => format!("{} sent more than the {most} bytes allowed.", self.service),
            Lost::BrokeOff => format!("{} broke off in the middle of its answer.", self.service),
        }
    }
}

async fn body(response: &mut Response, most_bytes: usize) -> Result<Vec<u8>, Lost> {
    if response.content_length().is_some_and(|length| length > most_bytes as u64) {
        return Err(Lost::Over(most_bytes));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| Lost::BrokeOff)? {
        if bytes.len() + chunk.len() > most_bytes {
            return Err(Lost::Over(most_bytes));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
