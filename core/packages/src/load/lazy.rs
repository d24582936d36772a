use std::sync::{Arc, OnceLock};

use countersign_types::Digest;
use serde::Deserialize;

use super::{character_as_written, load_stored, with_shared_skills};
use crate::{Diagnostics, Environment, Files, Outline, Package, files::digest};

/// A package that is checked and compiled when it is first needed, which takes far more time and memory than its files.
pub struct LazyPackage {
    pub digest: Digest,
    /// As [`Package::files`].
    pub files: Files,
    /// Unchecked until the package has loaded.
    pub outline: Outline,
    env: Arc<Environment>,
    loaded: OnceLock<Result<Arc<Package>, Diagnostics>>,
}

impl LazyPackage {
    /// From an author's files, as [`super::load`].
    pub fn new(files: Files, env: &Arc<Environment>) -> Result<Self, Diagnostics> {
        Self::stored(with_shared_skills(files, env)?, env)
    }

    /// From [`Package::files`].
    pub fn stored(files: Files, env: &Arc<Environment>) -> Result<Self, Diagnostics> {
        let outline = match Outline::deserialize(&character_as_written(&files)) {
            Ok(outline) => outline,
            // The loader says what is wrong, and where.
            Err(_) => load_stored(files.clone(), env)?.character.outline(),
        };
        Ok(Self { digest: digest(&files), files, outline, env: Arc::clone(env), loaded: OnceLock::new() })
    }

    pub fn load(&self) -> Result<Arc<Package>, Diagnostics> {
        self.loaded.get_or_init(|| load_stored(self.files.clone(), &self.env).map(Arc::new)).clone()
    }
}
