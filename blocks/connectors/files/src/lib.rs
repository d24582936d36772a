//! Writes mail to an outbox folder, and watches an inbox folder.

mod forget;
mod inbox;
#[cfg(test)]
mod inbox_tests;
mod outbox;
#[cfg(test)]
mod tests;

use std::{
    io,
    path::{self, Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use countersign_blocks::{
    Call, Channel, Connector, Delivery, Finding, Forgotten, Manifest, ManifestError, Route, async_trait,
};
use countersign_office::{Order, Sender};
use inbox::Inbox;
use outbox::Slot;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

/// The keys that an admin may set on the web. Folders are the operator's to name.
pub const FORM: &str = r#"{
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "from": {"title": "Sender", "description": "Such as Front desk <desk@example.org>.", "type": "string"}
  }
}"#;

/// `[connectors.files]`
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Relative to the data folder; `outbox` if absent.
    pub outbox: Option<PathBuf>,
    /// `name@example.org` or `Name <name@example.org>`.
    pub from: String,
    /// The folder to watch, relative to the data folder.
    pub inbox: Option<PathBuf>,
    /// Whose cases its files open.
    pub character: Option<String>,
    /// How long a file must stay unchanged.
    pub settle_seconds: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            outbox: None,
            from: "Countersign <countersign@localhost>".into(),
            inbox: None,
            character: None,
            settle_seconds: 5,
        }
    }
}

pub struct Files {
    manifest: Arc<Manifest>,
    outbox: PathBuf,
    from: Sender,
    route: Route,
    inbox: Option<Inbox>,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("connectors.files.from must look like `Name <name@example.org>` or `name@example.org`")]
    From,
    #[error("connectors.files.outbox is not a usable path: {0}")]
    Outbox(io::Error),
    #[error("connectors.files.inbox {0}")]
    Inbox(&'static str),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

impl Files {
    /// Touches no file: the outbox is made with its first message.
    pub fn new(config: Config, data_dir: &Path) -> Result<Self, SetupError> {
        let from = config.from.trim();
        // The data folder is left out, so that moving it does not make votes lapse.
        let account = match &config.outbox {
            Some(folder) => format!("{from}, in {}", folder.display()),
            None => from.to_owned(),
        };
        let outbox = data_dir.join(config.outbox.as_deref().unwrap_or(Path::new("outbox")));
        Ok(Self {
            inbox: watch(&config, data_dir, &outbox)?,
            manifest: countersign_office::manifest(include_str!("../block.yaml"))?,
            outbox: path::absolute(outbox).map_err(SetupError::Outbox)?,
            from: Sender::parse(from).ok_or(SetupError::From)?,
            route: Route {
                provider: "Outbox folder (nothing leaves this machine)".into(),
                account,
                idempotent: true,
            },
        })
    }

    pub fn outbox(&self) -> &Path {
        &self.outbox
    }

    fn prepare(&self, call: Call<'_>) -> Result<(Slot, Vec<u8>), String> {
        let slot = Slot::new(&self.outbox, call.key).ok_or("The action's key cannot name a file.")?;
        let message = Order::read(call.operation, call.payload)?.message(&self.from, call.key, call.files)?;
        Ok((slot, message.formatted()))
    }
}

fn watch(config: &Config, data_dir: &Path, outbox: &Path) -> Result<Option<Inbox>, SetupError> {
    let (folder, character) = match (&config.inbox, &config.character) {
        (Some(folder), Some(character)) => (folder, character.trim().to_owned()),
        (None, None) => return Ok(None),
        _ => return Err(SetupError::Inbox("and `character` must be set together")),
    };
    let root = data_dir.join(folder);
    let real = |path: &Path| path.canonicalize().or_else(|_| path::absolute(path)).ok();
    if [data_dir, outbox].into_iter().any(|other| real(other) == real(&root)) {
        return Err(SetupError::Inbox("must be neither the data folder nor the outbox"));
    }
    let settle = Duration::from_secs(config.settle_seconds);
    Ok(Some(Inbox::new(root, folder.display().to_string(), character, settle)))
}

fn receipt(slot: &Slot) -> Value {
    json!({"id": slot.file_name, "file": slot.file_name})
}

fn unknown(error: io::Error) -> Delivery {
    Delivery::Unknown { reason: format!("The message may be in the outbox: {error}."), retry_after: None }
}

#[async_trait]
impl Connector for Files {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        Order::read(operation, payload).map(|_| self.route.clone())
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let (slot, message) = match self.prepare(call) {
            Ok(prepared) => prepared,
            Err(reason) => return Delivery::Refused { reason },
        };
        let written = spawn_blocking(move || match slot.stage(&message) {
            Ok(()) => slot.publish().map_or_else(unknown, |()| Delivery::Done(receipt(&slot))),
            Err(error) => Delivery::NotNow {
                reason: format!("The outbox folder cannot be written to: {error}."),
                retry_after: None,
            },
        });
        written.await.unwrap_or_else(|error| unknown(error.into()))
    }

    async fn look_up(&self, call: Call<'_>) -> Finding {
        let Some(slot) = Slot::new(&self.outbox, call.key) else { return Finding::NotFound };
        let found = spawn_blocking(move || match slot.is_published() {
            Ok(true) if slot.sync().is_ok() => Finding::Happened(receipt(&slot)),
            Ok(false) => Finding::NotFound,
            _ => Finding::CannotTell,
        });
        found.await.unwrap_or(Finding::CannotTell)
    }

    async fn forget(&self, erased: &Forgotten) -> Result<(), String> {
        if let Some(inbox) = &self.inbox {
            inbox.forget(erased.kept.clone()).await.map_err(|trouble| trouble.reason)?;
        }
        let (outbox, erased) = (self.outbox.clone(), erased.clone());
        let deleted = spawn_blocking(move || outbox::forget(&outbox, &erased)).await;
        deleted
            .map_err(io::Error::from)
            .flatten()
            .map_err(|error| format!("Erased mail cannot be deleted from the outbox: {error}."))
    }

    fn channel(&self) -> Option<&dyn Channel> {
        Some(self.inbox.as_ref()?)
    }

    async fn health(&self) -> Result<String, String> {
        if let Some(inbox) = &self.inbox {
            inbox.health().await.map_err(|trouble| trouble.reason)?;
        }
        let outbox = self.outbox.clone();
        // The outbox is made with its first message, so the nearest folder above stands in for it.
        let tried = spawn_blocking(move || {
            let folder = outbox.ancestors().find(|folder| folder.exists()).unwrap_or(&outbox);
            tempfile::tempfile_in(folder).map(drop)
        });
        match tried.await.unwrap_or_else(|error| Err(error.into())) {
            Ok(()) => Ok("The outbox folder can be written to. Nothing leaves this machine.".into()),
            Err(error) => Err(format!("The outbox folder cannot be written to: {}.", error.kind())),
        }
    }
}
