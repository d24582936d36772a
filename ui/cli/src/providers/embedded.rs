//! The model that is used when no other is called `default`.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use countersign_blocks::Model;

use crate::config::Embedded;

/// Starts the model, and its download if that is needed.
pub type Starter = Box<dyn Fn() -> Arc<dyn Model> + Send + Sync>;

#[cfg(feature = "embedded")]
pub fn starter(config: &Embedded, data: &Path) -> Result<Option<Starter>> {
    use anyhow::Context;
    use countersign_embedded::ModelSpec;

    if !config.enabled {
        return Ok(None);
    }
    let choices = || format!("`embedded.model` must be one of {:?}", ModelSpec::ALL.map(|spec| spec.name()));
    let spec =
        config.model.as_deref().map_or(Some(ModelSpec::DEFAULT), ModelSpec::named).with_context(choices)?;
    if config.dormant {
        return Ok(Some(Box::new(move || countersign_embedded::Embedded::dormant(&spec))));
    }
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(Into::into)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let shared = cache.map_or_else(|| data.join("models"), |cache| cache.join("countersign/models"));
    let (folder, http) = (
        config.folder.as_ref().map_or(shared, |folder| data.join(folder)),
        super::http(reqwest::redirect::Policy::default())?,
    );
    Ok(Some(Box::new(move || {
        if let Some(notice) = spec.notice(&folder) {
            eprintln!(
                "{notice}\nTo do without it, start again with --no-model, or with --model-url URL --model NAME.\n"
            );
        }
        countersign_embedded::Embedded::start(spec, folder.clone(), http.clone())
    })))
}

#[cfg(not(feature = "embedded"))]
pub fn starter(config: &Embedded, _: &Path) -> Result<Option<Starter>> {
    let wanted = config.enabled && (config.model.is_some() || config.folder.is_some());
    anyhow::ensure!(!wanted, "[embedded] is configured, but this build has no embedded model");
    Ok(None)
}
