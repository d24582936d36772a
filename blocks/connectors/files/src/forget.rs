//! Deletes the files of erased cases.

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

/// Deletes what `target` names for each entry of the folder. Whatever is missing is gone already.
pub(crate) fn delete_in(
    folder: &Path,
    target: impl Fn(&fs::DirEntry) -> Option<std::path::PathBuf>,
) -> io::Result<()> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    for entry in entries {
        match target(&entry?).map(fs::remove_file) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
