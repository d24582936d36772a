//! Fetches one pinned file. It gets its real name only once its checksum is right.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{CONTENT_RANGE, RANGE};
use sha2::{Digest, Sha256};

use crate::prepare::PrepareError;
use crate::spec::Pinned;

const STALL: Duration = Duration::from_secs(120);
/// Replaces the client's own limit, which is meant for short calls.
const WHOLE_FILE: Duration = Duration::from_secs(48 * 60 * 60);

pub(crate) type OnProgress<'a> = &'a mut dyn FnMut(u64) -> Result<(), PrepareError>;

/// The caller holds the folder's lock. Files are read and written in place: the thread is the model's own.
pub(crate) async fn fetch(
    http: &reqwest::Client,
    url: &str,
    pinned: Pinned,
    folder: &Path,
    progress: OnProgress<'_>,
) -> Result<(), PrepareError> {
    if is_intact(pinned, folder) {
        return Ok(());
    }
    let path = folder.join(pinned.name);
    let part_path = path.with_added_extension("part");
    let mut part = Part::open(&part_path)?;
    let mut resumed = part.bytes > 0;
    loop {
        while part.bytes < pinned.bytes {
            let before = part.bytes;
            // A connection that brought something is worth another at once.
            match part.extend(http, url, pinned.bytes, progress).await {
                Ok(()) | Err(PrepareError::Network(_)) if part.bytes > before => {}
                Ok(()) if part.bytes >= pinned.bytes => {}
                Ok(()) => return Err(PrepareError::Network("the server sent only part of the file".into())),
                Err(error) => return Err(error),
            }
        }
        if part.matches(pinned) {
            part.file.sync_all()?;
            drop(part);
            return Ok(fs::rename(part_path, path)?);
        }
        part.clear()?;
        // The fault may be in what an earlier run left behind.
        if !std::mem::take(&mut resumed) {
            return Err(PrepareError::Checksum(pinned.name));
        }
    }
}

pub(crate) fn is_intact(pinned: Pinned, folder: &Path) -> bool {
    File::open(folder.join(pinned.name)).and_then(Part::read).is_ok_and(|part| part.matches(pinned))
}

struct Part {
    file: File,
    bytes: u64,
    hash: Sha256,
}

impl Part {
    fn open(path: &Path) -> io::Result<Self> {
        Self::read(File::options().create(true).read(true).append(true).open(path)?)
    }

    fn read(file: File) -> io::Result<Self> {
        let mut part = Self { file, bytes: 0, hash: Sha256::new() };
        let mut buffer = Vec::with_capacity(1 << 20);
        while (&part.file).take(1 << 20).read_to_end(&mut buffer)? > 0 {
            part.count(&buffer);
            buffer.clear();
        }
        Ok(part)
    }

    fn count(&mut self, bytes: &[u8]) {
        self.hash.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    fn matches(&self, pinned: Pinned) -> bool {
        hex::encode(self.hash.clone().finalize()) == pinned.sha256
    }

    fn clear(&mut self) -> io::Result<()> {
        (self.bytes, self.hash) = (0, Sha256::new());
        self.file.set_len(0)
    }

    async fn extend(
        &mut self,
        http: &reqwest::Client,
        url: &str,
        total: u64,
        progress: OnProgress<'_>,
    ) -> Result<(), PrepareError> {
        let mut request = http.get(url).timeout(WHOLE_FILE);
        if self.bytes > 0 {
            request = request.header(RANGE, format!("bytes={}-", self.bytes));
        }
        let mut response = unless_stalled(request.send()).await?;
        let range = response.headers().get(CONTENT_RANGE).and_then(|range| range.to_str().ok());
        let continues = range.is_some_and(|range| range.starts_with(&format!("bytes {}-", self.bytes)));
        match response.status() {
            StatusCode::PARTIAL_CONTENT if continues => {}
            // The server ignores ranges, or a proxy answers with a page of its own.
            StatusCode::OK if response.content_length().is_none_or(|length| length == total) => {
                self.clear()?
            }
            StatusCode::OK => return Err(PrepareError::Network("the server sent some other file".into())),
            status => return Err(PrepareError::Network(format!("the server answered {status}"))),
        }
        while self.bytes <= total
            && let Some(chunk) = unless_stalled(response.chunk()).await?
        {
            self.file.write_all(&chunk)?;
            self.count(&chunk);
            progress(self.bytes.min(total))?;
        }
        Ok(())
    }
}

async fn unless_stalled<T>(step: impl Future<Output = reqwest::Result<T>>) -> Result<T, PrepareError> {
    let stalled = |_| PrepareError::Network("the connection stalled".into());
    tokio::time::timeout(STALL, step).await.map_err(stalled)?.map_err(|error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        PrepareError::Network(causes.last().unwrap_or(&error).to_string())
    })
}
