use std::{collections::BTreeMap, fs, io::Read, path::Path};

use countersign_types::Digest;

use crate::{Diagnostic, Diagnostics};

/// Text by its path, with `/` between folders.
pub type Files = BTreeMap<String, String>;

const MOST_FILE_BYTES: u64 = 1 << 20;
const MOST_TOTAL_BYTES: usize = 16 << 20;
const MOST_ENTRIES: usize = 2000;

/// Reads a package's folder, without its `tests/` and its dot files.
pub fn read_dir(folder: &Path) -> Result<Files, Diagnostics> {
    let whole = |message: String, advice| Diagnostic::about(&folder.display().to_string(), message, advice);
    let unreadable =
        |error| whole(format!("cannot read the folder: {error}"), "Check its path and permissions.");
    let too_large =
        |limit| whole(format!("the package has more than {limit}"), "Move out what it does not use.");
    let root = folder.canonicalize().map_err(unreadable)?;
    let (mut files, mut errors, mut entries, mut bytes) = (Files::new(), Vec::new(), 0, 0);
    let mut folders = vec![(root.clone(), String::new())];
    while let Some((folder, prefix)) = folders.pop() {
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if is_skipped(&name) {
                continue;
            }
            // Also ends a walk through links that lead in a circle.
            entries += 1;
            if entries > MOST_ENTRIES {
                return Err(too_large(format!("{MOST_ENTRIES} files and folders")).into());
            }
            match resolve(&root, &entry.path(), &name) {
                Ok(path) if path.is_dir() => folders.push((path, format!("{name}/"))),
                found => match found.and_then(|path| read_text(&path, &name)) {
                    Ok(text) => {
                        bytes += text.len();
                        files.insert(name, text);
                    }
                    Err(error) => errors.push(error),
                },
            }
            if bytes > MOST_TOTAL_BYTES {
                return Err(too_large(format!("{} MiB of text", MOST_TOTAL_BYTES >> 20)).into());
            }
        }
    }
    errors.sort();
    if errors.is_empty() { Ok(files) } else { Err(Diagnostics(errors)) }
}

/// As [`read_dir`], for a folder in the binary. Paths are relative to `folder`; only text is kept.
pub fn read_embedded(folder: &include_dir::Dir<'_>) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![folder]);
    while let Some(current) = folders.pop() {
        folders.extend(current.dirs());
        files.extend(current.files().filter_map(|file| {
            let name = file.path().strip_prefix(folder.path()).ok()?.to_str()?.replace('\\', "/");
            let text = file.contents_utf8().filter(|_| !is_skipped(&name))?;
            Some((name, clean(text)))
        }));
    }
    files
}

fn is_skipped(path: &str) -> bool {
    path.split('/').next() == Some("tests") || path.split('/').any(|part| part.starts_with('.'))
}

fn resolve(root: &Path, path: &Path, name: &str) -> Result<std::path::PathBuf, Diagnostic> {
    let path = path.canonicalize().map_err(|error| unreadable_file(name, &error))?;
    if !path.starts_with(root) {
        return Err(Diagnostic::about(
            name,
            "this link leads out of the package",
            "Copy the file in instead.",
        ));
    }
    Ok(path)
}

fn read_text(path: &Path, name: &str) -> Result<String, Diagnostic> {
    if !path.is_file() {
        return Err(Diagnostic::about(name, "this is not an ordinary file", "Move it out of the package."));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable_file(name, &error))?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        let message = format!("the file is larger than {} MiB", MOST_FILE_BYTES >> 20);
        return Err(Diagnostic::about(name, message, "Split it, or move it out of the package."));
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(|text| clean(&text)).ok_or_else(
        || {
            Diagnostic::about(
                name,
                "the file is not UTF-8 text",
                "Save it as UTF-8, or move it out of the package.",
            )
        },
    )
}

fn unreadable_file(name: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::about(name, format!("cannot read the file: {error}"), "Check that it exists and may be read.")
}

/// The same text whichever editor saved it, so that a package has one digest everywhere.
pub(crate) fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn digest(files: &Files) -> Digest {
    let hashes: Vec<_> = files
        .iter()
        .flat_map(|(path, text)| [path, text])
        .flat_map(|part| Digest::of(&[part.as_bytes()]).0)
        .collect();
    Digest::of(&[b"countersign package 1\n", &hashes])
}
