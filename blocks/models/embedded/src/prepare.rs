//! From an empty folder to a loaded model. Any stage can be interrupted, and is taken up again.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use crate::download;
use crate::engine::Engine;
use crate::network::{Network, Shape};
use crate::quantise::quantise;
use crate::spec::{ModelSpec, Pinned, QUANTISED, size};
use crate::status::{DownloadProgress, Status};
use crate::vocabulary::Vocabulary;

#[derive(Debug, thiserror::Error)]
pub(crate) enum PrepareError {
    #[error("it could not be downloaded ({0})")]
    Network(String),
    #[error("the download of {0} has the wrong checksum, and was discarded")]
    Checksum(&'static str),
    #[error("its folder cannot be used ({0})")]
    Disk(#[from] std::io::Error),
    #[error("it needs up to {} of memory, and {} is free", size(*.needed), size(*.free))]
    Memory { needed: u64, free: u64 },
    #[error("its files could not be loaded ({0})")]
    Damaged(String),
    #[error("it crashed while loading")]
    Crashed,
    #[error("it is no longer wanted")]
    Unwanted,
}

impl From<candle_core::Error> for PrepareError {
    fn from(error: candle_core::Error) -> Self {
        match error {
            candle_core::Error::Io(error) => Self::Disk(error),
            other => Self::damaged(other),
        }
    }
}

impl PrepareError {
    pub(crate) fn damaged(error: impl ToString) -> Self {
        // candle may append a backtrace.
        Self::Damaged(error.to_string().lines().next().unwrap_or_default().to_owned())
    }
}

pub(crate) struct Installation {
    pub(crate) spec: ModelSpec,
    /// This model's own.
    pub(crate) folder: PathBuf,
    pub(crate) hub: String,
    pub(crate) http: reqwest::Client,
}

impl Installation {
    pub(crate) fn prepare(&self, status: &Status) -> Result<Engine, PrepareError> {
        let Self { spec, folder, .. } = self;
        // Before the download too, so that nobody fetches a model that cannot run.
        self.check_memory()?;
        let quantised = folder.join(QUANTISED);
        // A finished folder is only read, so it can be a read-only mount.
        if !quantised.exists()
            || ![spec.config, spec.tokenizer].iter().all(|f| download::is_intact(*f, folder))
        {
            self.install(status)?;
            self.check_memory()?;
        }
        status.preparing("The model is loading.")?;
        let vocabulary = Vocabulary::load(&folder.join(spec.tokenizer.name))?;
        let (shape, mut file) = (self.shape()?, std::io::BufReader::new(File::open(&quantised)?));
        let network = Network::load(shape, &mut file).map_err(|error| {
            // The next attempt makes it afresh.
            let _ = fs::remove_file(&quantised);
            PrepareError::damaged(error)
        })?;
        Engine::new(network, vocabulary)
    }

    fn install(&self, status: &Status) -> Result<(), PrepareError> {
        let Self { spec, folder, .. } = self;
        fs::create_dir_all(folder)?;
        // The system releases it when the file closes, even after a kill.
        let lock = File::create(folder.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                status.preparing("Another process is downloading the model.")?;
                lock.lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let fetch = |file: Pinned, progress: download::OnProgress| {
            let hub = self.hub.trim_end_matches('/');
            let url = format!("{hub}/{}/resolve/{}/{}", spec.repository, spec.revision, file.name);
            runtime.block_on(download::fetch(&self.http, &url, file, folder, progress))
        };
        fetch(spec.config, &mut |_| Ok(()))?;
        fetch(spec.tokenizer, &mut |_| Ok(()))?;
        if !folder.join(QUANTISED).exists() {
            let mut progress = DownloadProgress::new(status, spec.weights.bytes);
            fetch(spec.weights, &mut move |bytes| progress.reached(bytes))?;
            let weights = folder.join(spec.weights.name);
            quantise(&weights, &folder.join(QUANTISED), &self.shape()?, status)?;
            fs::remove_file(weights)?;
        }
        Ok(())
    }

    fn shape(&self) -> Result<Shape, PrepareError> {
        serde_json::from_slice(&fs::read(self.folder.join(self.spec.config.name))?)
            .map_err(PrepareError::damaged)
    }

    /// Running out later would have the system kill the whole server.
    fn check_memory(&self) -> Result<(), PrepareError> {
        let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
        system.refresh_memory();
        // Not the container's `free_memory`, which counts cached files, such as the download, as used.
        let in_container =
            system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        let free = system.available_memory().min(in_container.unwrap_or(u64::MAX));
        let needed = self.spec.peak_memory_bytes;
        if free < needed {
            return Err(PrepareError::Memory { needed, free });
        }
        Ok(())
    }
}
