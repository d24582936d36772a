use std::sync::Arc;

use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;

use crate::{Answer, Ending, Failure, OAuth, Service};

/// A service behind OAuth, with its own way to class an answer that is not a 2xx.
pub struct Signed {
    pub service: Service,
    pub oauth: Arc<OAuth>,
    pub failure: fn(&Answer) -> Failure,
}

impl Signed {
    /// Any status is an answer.
    pub async fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        self.oauth.send(&self.service, request).await
    }

    pub fn success(&self, answer: Answer) -> Result<Answer, Failure> {
        if answer.status.is_success() { Ok(answer) } else { Err((self.failure)(&answer)) }
    }

    /// The JSON of a request whose effect, if it has one, does not matter.
    pub async fn read<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        self.send(request).await.and_then(|answer| self.success(answer)?.json()).map_err(Failure::of_read)
    }

    pub async fn download(&self, request: RequestBuilder, most_bytes: usize) -> Result<Download, Failure> {
        let answer =
            self.oauth.send_within(&self.service, request, most_bytes).await.map_err(Failure::of_read)?;
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(Download::Gone);
        }
        match self.success(answer).map_err(Failure::of_read)?.bytes() {
            Err(failure) if failure.ending == Ending::Refused => Ok(Download::TooLarge),
            bytes => bytes.map(Download::Whole),
        }
    }
}

pub enum Download {
    Whole(Vec<u8>),
    TooLarge,
    Gone,
}
