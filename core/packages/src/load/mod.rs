#![allow(dead_code, reason = "the loader follows")]
use crate::{Diagnostic, Diagnostics, Environment, Files, Package};
pub fn load(files: Files, env: &Environment) -> Result<Package, Diagnostics> {
    load_stored(files, env)
}
pub fn load_stored(files: Files, _env: &Environment) -> Result<Package, Diagnostics> {
    Err(Diagnostic::about(
        &crate::files::digest(&files).to_string(),
        "the loader is not built yet",
        crate::diagnostic::suggest("", [""]),
    )
    .into())
}
