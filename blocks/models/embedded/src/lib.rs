//! A small model that runs inside the process.

mod attention;
mod decode;
mod download;
mod engine;
mod grammar;
mod network;
mod prepare;
mod quantise;
mod spec;
mod status;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use countersign_blocks::{Model, ModelError, ModelInfo, ModelReply, ModelRequest, Readiness, async_trait};
use thread_priority::ThreadPriority;
use tokio::sync::{oneshot, watch};

use engine::CONTEXT_TOKENS;
use prepare::{Installation, PrepareError};
pub use spec::ModelSpec;
use status::Status;

const HUB: &str = "https://huggingface.co";
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_secs(10 * 60);
/// Each try at a file that arrives wrong costs the whole download again.
const CHECKSUM_RETRY: Duration = Duration::from_secs(6 * 60 * 60);
/// Out of 99: about nice 10, a tenth of the share of a thread that serves requests.
const PRIORITY: u8 = 24;

pub struct Embedded {
    info: ModelInfo,
    readiness: watch::Receiver<Readiness>,
    jobs: mpsc::Sender<Job>,
}

struct Job {
    request: ModelRequest,
    reply: oneshot::Sender<Result<ModelReply, ModelError>>,
}

impl Embedded {
    /// Returns at once, and prepares the model on a thread that ends when the result is dropped.
    /// `http` must follow redirects, because the hub sends large files from another host.
    pub fn start(spec: ModelSpec, folder: PathBuf, http: reqwest::Client) -> Arc<Self> {
        let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
        let hub = hub.unwrap_or_else(|| HUB.to_owned());
        Self::start_from(Installation { folder: spec.folder_in(&folder), spec, hub, http })
    }

    /// Describes the model without fetching or loading it. It answers nothing.
    pub fn dormant(spec: &ModelSpec) -> Arc<Self> {
        let ((_, readiness), (jobs, _)) = (watch::channel(Readiness::Ready), mpsc::channel());
        Arc::new(Self { info: Self::info_of(spec), readiness, jobs })
    }

    fn info_of(spec: &ModelSpec) -> ModelInfo {
        ModelInfo {
            name: spec.name().to_owned(),
            local: true,
            concurrency: 1,
            context_tokens: CONTEXT_TOKENS,
        }
    }

    fn start_from(installation: Installation) -> Arc<Self> {
        let info = Self::info_of(&installation.spec);
        let (status, readiness) = Status::new();
        let (jobs, queue) = mpsc::channel();
        let reporter = status.clone();
        let thread = std::thread::Builder::new().name("embedded-model".into());
        if let Err(error) = thread.spawn(move || work(&installation, &reporter, &queue)) {
            status.set(Readiness::Unavailable(format!("The embedded model could not start: {error}.")));
        }
        Arc::new(Self { info, readiness, jobs })
    }

    /// Waits until the model is no longer preparing.
    pub async fn settled(&self) -> Readiness {
        let _ = self.readiness.clone().wait_for(|now| !matches!(now, Readiness::Preparing(_))).await;
        self.readiness()
    }
}

#[async_trait]
impl Model for Embedded {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn readiness(&self) -> Readiness {
        self.readiness.borrow().clone()
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        match self.readiness() {
            Readiness::Ready => {}
            Readiness::Preparing(reason) => return Err(ModelError::Transient { reason, retry_after: None }),
            Readiness::Unavailable(reason) => return Err(permanent(reason)),
        }
        let (reply, answer) = oneshot::channel();
        // If the thread is gone the job is dropped, which the next line reports.
        let _ = self.jobs.send(Job { request: request.clone(), reply });
        answer.await.unwrap_or_else(|_| Err(permanent("The embedded model has stopped.")))
    }
}

fn work(installation: &Installation, status: &Status, queue: &mpsc::Receiver<Job>) {
    // First, so that candle's workers, which start from this thread, inherit it. Nothing here uses rayon.
    let priority = PRIORITY.try_into().map_or(ThreadPriority::Min, ThreadPriority::Crossplatform);
    if let Err(error) = priority.set_for_current() {
        tracing::warn!(%error, "the embedded model keeps the priority of the process");
    }
    let mut pause = FIRST_RETRY;
    let mut engine = loop {
        let attempt = catch_unwind(AssertUnwindSafe(|| installation.prepare(status)));
        let error = match attempt.unwrap_or(Err(PrepareError::Crashed)) {
            Ok(engine) => break engine,
            Err(PrepareError::Unwanted) => return,
            Err(error) => error,
        };
        if matches!(error, PrepareError::Checksum(_)) {
            pause = CHECKSUM_RETRY;
        }
        tracing::warn!(%error, retry_in = ?pause, "the embedded model is unavailable");
        status.set(Readiness::Unavailable(format!("The embedded model is unavailable: {error}.")));
        if matches!(queue.recv_timeout(pause), Err(mpsc::RecvTimeoutError::Disconnected)) {
            return;
        }
        pause = (pause * 2).min(LONGEST_RETRY);
    };
    tracing::info!(model = installation.spec.name(), "the embedded model is ready");
    status.set(Readiness::Ready);

    for Job { request, reply } in queue {
        let result = catch_unwind(AssertUnwindSafe(|| engine.complete(&request, &|| reply.is_closed())));
        let _ = reply.send(result.unwrap_or_else(|_| Err(permanent("The embedded model crashed."))));
    }
}

fn permanent(reason: impl Into<String>) -> ModelError {
    ModelError::Permanent { reason: reason.into() }
}
