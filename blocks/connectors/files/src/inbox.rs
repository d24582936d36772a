//! The watched folder. A cursor lists the stamps of the files that were handed over, and no path.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::{self, Metadata, OpenOptions},
    io::{self, ErrorKind, Read},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use countersign_blocks::{
    Body, Channel, ChannelInfo, Inbound, Incoming, IncomingFile, Polled, Trouble, async_trait,
};
use countersign_types::Digest;
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::forget::delete_in;

const LARGEST: u64 = 32 << 20;
const BATCH: usize = 100;
const DONE: &str = "done";
const UNFINISHED: [&str; 9] =
    [".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".swp", "~"];

pub(crate) struct Inbox {
    info: ChannelInfo,
    folder: Arc<Folder>,
}

struct Folder {
    root: PathBuf,
    settle: Duration,
    /// Since when each stamp has been seen. A copy can keep its source's time, so that says nothing.
    watched: Mutex<HashMap<Digest, Instant>>,
}

struct Entry {
    path: PathBuf,
    name: String,
    stamp: Digest,
}

impl Inbox {
    pub fn new(root: PathBuf, account: String, character: String, settle: Duration) -> Self {
        let info = ChannelInfo {
            title: "Watched folder".into(),
            character,
            account,
            authenticates: false,
            polls: true,
            window: None,
            prompt_limit: 0,
        };
        Self { info, folder: Arc::new(Folder { root, settle, watched: Mutex::default() }) }
    }

    pub async fn health(&self) -> Result<(), Trouble> {
        self.work(|folder| folder.list().and_then(|_| tempfile::tempfile_in(&folder.root)).map(drop)).await
    }

    /// A file stays where it arrived until the next poll moves it, so that folder comes first.
    pub async fn forget(&self, stamps: BTreeSet<String>) -> Result<(), Trouble> {
        self.work(move |folder| {
            delete_in(&folder.root, |entry| {
                let stamp = stamp(&entry.path(), &entry.metadata().ok()?);
                stamps.contains(&short(stamp)).then(|| entry.path())
            })?;
            delete_in(&folder.root.join(DONE), |entry| {
                stamps.contains(entry.file_name().to_string_lossy().split_once('-')?.0).then(|| entry.path())
            })
        })
        .await
    }

    async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Folder) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Trouble> {
        let folder = self.folder.clone();
        let done = spawn_blocking(move || job(&folder)).await.unwrap_or_else(|error| Err(error.into()));
        done.map_err(|error| Trouble::passing(format!("The watched folder cannot be used: {error}."), None))
    }
}

#[async_trait]
impl Channel for Inbox {
    fn info(&self) -> &ChannelInfo {
        &self.info
    }

    async fn poll(&self, cursor: Option<&str>) -> Result<Polled, Trouble> {
        let stored = cursor.unwrap_or_default().split(' ').filter_map(|stamp| stamp.parse().ok()).collect();
        let polled = self.work(move |folder| folder.poll(&stored)).await?;
        if polled.events.is_empty() {
            tokio::time::sleep(self.folder.settle.min(Duration::from_secs(1))).await;
        }
        Ok(polled)
    }
}

impl Folder {
    fn poll(&self, stored: &HashSet<Digest>) -> io::Result<Polled> {
        let (done, waiting): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|entry| stored.contains(&entry.stamp));
        done.iter().try_for_each(|entry| self.move_aside(entry))?;

        let (mut watched, now) = (self.watched.lock(), Instant::now());
        let before = std::mem::take(&mut *watched);
        watched.extend(waiting.iter().map(|entry| (entry.stamp, *before.get(&entry.stamp).unwrap_or(&now))));
        let has_settled =
            |entry: &&Entry| before.get(&entry.stamp).is_some_and(|&since| now - since >= self.settle);

        let (mut events, mut stamps, mut held) = (Vec::new(), vec!["taken".to_owned()], 0);
        for entry in waiting.iter().filter(has_settled) {
            let content = match entry.read() {
                Ok(Some(content)) => content,
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    Err("a file that may not be read")
                }
                // It has changed, gone or been locked since it was listed. A later poll sees to it.
                Ok(None) | Err(_) => continue,
            };
            held += content.as_ref().map_or(0, Vec::len);
            stamps.push(entry.stamp.to_string());
            events.push(Inbound::Message(Box::new(entry.message(content))));
            if events.len() == BATCH || held as u64 >= LARGEST {
                break;
            }
        }
        Ok(Polled { events, cursor: Some(stamps.join(" ")) })
    }

    /// Plain files directly in the folder, by name. An empty one has yet to be written.
    fn list(&self) -> io::Result<Vec<Entry>> {
        fs::create_dir_all(&self.root)?;
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().replace(char::is_control, " ");
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_file() && metadata.len() > 0 && !is_ignored(&name.to_lowercase()) {
                let path = entry.path();
                entries.push(Entry { stamp: stamp(&path, &metadata), path, name });
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn move_aside(&self, entry: &Entry) -> io::Result<()> {
        let done = self.root.join(DONE);
        fs::create_dir_all(&done)?;
        if !fs::symlink_metadata(&done)?.is_dir() {
            return Err(io::Error::other(format!("`{DONE}` in it is a link")));
        }
        let name = &entry.name;
        let end = name.split_at(name.ceil_char_boundary(name.len().saturating_sub(200))).1;
        match fs::rename(&entry.path, done.join(format!("{}-{end}", short(entry.stamp)))) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }
}

/// A file's bytes, or what kind of file it is that a person must see to.
type Content = Result<Vec<u8>, &'static str>;

impl Entry {
    /// None if it is no longer what was listed.
    fn read(&self) -> io::Result<Option<Content>> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let file = options.read(true).open(&self.path)?;
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&metadata) > 1 {
            return Ok(Some(Err("a link to a file elsewhere")));
        }
        let content = if metadata.len() > LARGEST {
            Err("a file of over 32 MB")
        } else {
            (&file).take(LARGEST).read_to_end(&mut bytes).map(|_| Ok(bytes))?
        };
        Ok((stamp(&self.path, &file.metadata()?) == self.stamp).then_some(content))
    }

    fn message(&self, content: Content) -> Incoming {
        let name = &self.name;
        let file = |bytes| IncomingFile {
            name: name.clone(),
            media_type: mime_guess::from_path(name).first_or_octet_stream().to_string(),
            body: Body::Here(bytes),
        };
        Incoming {
            id: Digest::of(&[&self.stamp.0, content.as_deref().unwrap_or_default()]).to_string(),
            kept: Some(short(self.stamp)),
            address: name.clone(),
            subject: Some(name.clone()),
            text: name.clone(),
            unreadable: content
                .as_ref()
                .err()
                .map(|kind| format!("{kind}, which is kept in the folder `{DONE}`")),
            files: content.into_iter().map(file).collect(),
            ..Incoming::default()
        }
    }
}

fn is_ignored(name: &str) -> bool {
    name.starts_with(['.', '~'])
        || UNFINISHED.iter().any(|end| name.ends_with(end))
        || ["thumbs.db", "desktop.ini"].contains(&name)
}

/// Begins a file's name in `done`.
fn short(stamp: Digest) -> String {
    format!("{:.12}", stamp.to_string())
}

/// Changes whenever the file does, and is the same on every node.
fn stamp(path: &std::path::Path, metadata: &Metadata) -> Digest {
    let changed = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    Digest::of(&[&metadata.len().to_be_bytes(), &changed.unwrap_or_default().as_nanos().to_be_bytes(), name])
}
