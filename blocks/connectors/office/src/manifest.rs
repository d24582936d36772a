use std::sync::{Arc, LazyLock};

use countersign_blocks::{Manifest, ManifestError};
use serde_json::Value;

static SHARED: LazyLock<Value> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../operations.yaml")).unwrap_or_default());

/// Reads a `block.yaml`, completing each operation from the shared one that has its name or that
/// its `like` names.
pub fn manifest(yaml: &str) -> Result<Arc<Manifest>, ManifestError> {
    let Ok(mut block) = serde_saphyr::from_str::<Value>(yaml) else { return Manifest::parse(yaml) };
    for (name, operation) in block.get_mut("operations").and_then(Value::as_object_mut).into_iter().flatten()
    {
        let Some(own) = operation.as_object_mut() else { continue };
        let like = own.remove("like");
        let shared = SHARED.get(like.as_ref().and_then(Value::as_str).unwrap_or(name));
        own.extend(shared.and_then(Value::as_object).cloned().unwrap_or_default());
    }
    Manifest::parse(&block.to_string())
}
