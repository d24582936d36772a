//! What a block's folder holds, byte for byte.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use countersign_types::Digest;
use walkdir::WalkDir;

/// Every call reads the whole folder.
const MOST_ENTRIES: usize = 5000;
const MOST_BYTES: u64 = 64 << 20;

pub struct Snapshot {
    pub root: PathBuf,
    /// By path, with `/` between folders.
    files: BTreeMap<String, Digest>,
}

impl Snapshot {
    /// Also gives the manifest, from the very bytes that were hashed. A link counts as what it leads to.
    pub fn take(root: &Path) -> Result<(Self, Option<Vec<u8>>), String> {
        let root = std::path::absolute(root).map_err(|error| format!("cannot find it: {error}"))?;
        let (mut files, mut manifest, mut room) = (BTreeMap::new(), None, MOST_BYTES);
        let walk = WalkDir::new(&root).follow_links(true).into_iter();
        let walk = walk.filter_entry(|entry| entry.depth() != 1 || entry.file_name() != ".git");
        for (count, entry) in walk.enumerate() {
            let entry = entry.map_err(|error| format!("cannot read it: {error}"))?;
            if count > MOST_ENTRIES {
                return Err(format!("it has more than {MOST_ENTRIES} files and folders"));
            } else if entry.file_type().is_dir() {
                continue;
            }
            let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            let parts: Option<Vec<_>> = inside.iter().map(|part| part.to_str()).collect();
            let name = parts.ok_or_else(|| format!("the name {} is not UTF-8", inside.display()))?.join("/");
            if !entry.file_type().is_file() {
                return Err(format!("`{name}` is not an ordinary file"));
            }
            let mut bytes = Vec::new();
            File::open(entry.path())
                .and_then(|file| file.take(room + 1).read_to_end(&mut bytes))
                .map_err(|error| format!("cannot read `{name}`: {error}"))?;
            room = room
                .checked_sub(bytes.len() as u64)
                .ok_or_else(|| format!("it holds more than {} MiB", MOST_BYTES >> 20))?;
            let digest = Digest::of(&[&bytes]);
            if name == "block.yaml" {
                manifest = Some(bytes);
            }
            files.insert(name, digest);
        }
        Ok((Self { root, files }, manifest))
    }

    pub fn digest(&self) -> Digest {
        let hashes = self.files.iter().flat_map(|(name, bytes)| [Digest::of(&[name.as_bytes()]).0, bytes.0]);
        Digest::of(&[b"countersign block 1\n", hashes.collect::<Vec<_>>().as_flattened()])
    }

    /// Reads the folder again. The error names one difference.
    pub fn verify(&self) -> Result<(), String> {
        let (now, _) = Self::take(&self.root)?;
        let mut names = self.files.keys().chain(now.files.keys());
        match names.find(|name| self.files.get(*name) != now.files.get(*name)) {
            None => Ok(()),
            Some(name) if !now.files.contains_key(name) => Err(format!("`{name}` is gone")),
            Some(name) if !self.files.contains_key(name) => Err(format!("`{name}` is new")),
            Some(name) => Err(format!("`{name}` differs")),
        }
    }
}
