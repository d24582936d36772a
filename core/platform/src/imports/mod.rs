//! Opens cases, or writes records, from a spreadsheet: upload, preview, confirm.

mod erasure;
mod forecast;
mod read;
mod run;
mod stored;

use std::time::Duration;

use countersign_store::{Batch, Cell, StoreError};
use countersign_types::{Digest, Id, Timestamp};
pub use erasure::delete_upload;
pub use forecast::{Forecast, Why};
pub use read::{ImportOptions, ImportTarget, Preview};
pub use run::Progress;
use serde::{Deserialize, Serialize};

use self::stored::Import;
pub use self::stored::{IMPORT_FILES, IMPORTS};
use crate::{Actor, Error, Operator, Platform, Result, tables::REQUEST_KEYS};

/// A running import that has been silent for this long has lost its node.
const SILENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct NewImport {
    pub target: ImportTarget,
    pub options: ImportOptions,
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImportState {
    Previewed,
    Running,
    /// Confirming it again goes on from where it was.
    Stopped(String),
    Done,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportView {
    pub id: Id,
    pub target: ImportTarget,
    pub options: ImportOptions,
    pub name: String,
    /// A confirmation names the revision that was shown.
    pub revision: u32,
    /// The error says why no row could be read.
    pub preview: Result<Preview, String>,
    pub state: ImportState,
    pub progress: Progress,
}

impl Platform {
    /// Keeps the file for a day, and changes nothing else.
    pub async fn upload_import(&self, actor: &Actor, new: NewImport) -> Result<Id> {
        let NewImport { target, options, name, bytes } = new;
        let (id, file) = (Id::generate(), Digest::of(&[&bytes]));
        let preview =
            self.read_table(actor, &target, &options, bytes.clone()).await?.map(|table| Preview::of(&table));
        let name = name.chars().filter(|c| !c.is_control()).take(120).collect();
        let (state, progress) = (ImportState::Previewed, Progress::default());
        let view = ImportView { id, target, options, name, revision: 0, preview, state, progress };
        let mut batch = Batch::default();
        batch.put(&IMPORT_FILES, [Cell::text(id), Cell::Bytes(bytes)]);
        self.save_import(
            batch,
            &mut Import { view, owner: actor.id(), file, saved_at: Timestamp::default() },
        )
        .await?;
        Ok(id)
    }

    /// Only the person who uploaded it sees it.
    pub async fn import(&self, actor: &Actor, id: Id) -> Result<ImportView> {
        Ok(self.own_import(actor, id).await?.view)
    }

    /// Reads the file again, under other options.
    pub async fn revise_import(&self, actor: &Actor, id: Id, options: ImportOptions) -> Result<()> {
        let mut import = self.own_import(actor, id).await?;
        if import.view.state != ImportState::Previewed {
            return Err(Error::Stale("This import has already begun.".to_owned()));
        }
        let table =
            self.read_table(actor, &import.view.target, &options, self.import_file(&import).await?).await?;
        (import.view.options, import.view.preview) = (options, table.map(|table| Preview::of(&table)));
        self.take_turn(&mut import).await.map(drop)
    }

    /// Starts it, and returns at once. A repeat changes nothing.
    pub async fn confirm_import(&self, actor: &Actor, id: Id, revision: u32) -> Result<()> {
        let mut import = self.own_import(actor, id).await?;
        let view = &import.view;
        match view.state {
            ImportState::Running | ImportState::Done => return Ok(()),
            _ if view.revision != revision => {
                return Err(Error::Stale("The preview has changed. Check it again.".into()));
            }
            _ if !view.preview.as_ref().is_ok_and(|preview| preview.bad_rows == 0) => {
                return Err(Error::Stale("The file has errors, so nothing was imported.".to_owned()));
            }
            _ => self.import_schema(actor, &view.target)?,
        };
        import.view.state = ImportState::Running;
        if self.take_turn(&mut import).await? {
            let (platform, actor) = (self.clone(), actor.clone());
            self.queue.until_stopped(async move { platform.carry_out(&actor, import).await });
        }
        Ok(())
    }

    async fn own_import(&self, actor: &Actor, id: Id) -> Result<Import> {
        let import = self.load_import(id).await?.filter(|import| import.owner == actor.id());
        let import = import.ok_or(Error::NotFound("import"))?;
        match self.import_schema(actor, &import.view.target) {
            // With its character switched off, it still shows how far it got.
            Ok(_) | Err(Error::Stale(_)) => Ok(self.as_it_stands(import)),
            Err(refusal) => Err(refusal),
        }
    }

    fn as_it_stands(&self, mut import: Import) -> Import {
        if import.view.state == ImportState::Running && self.now().since(import.saved_at) > SILENCE {
            import.view.state = ImportState::Stopped("The server stopped while it ran.".to_owned());
        }
        import
    }

    /// Saves the next revision, unless another request did so first.
    async fn take_turn(&self, import: &mut Import) -> Result<bool> {
        import.view.revision += 1;
        let (mut batch, ImportView { id, revision, .. }) = (Batch::default(), &import.view);
        batch.put(
            &REQUEST_KEYS,
            [format!("import/{id}/{revision}").into(), Cell::text(id), Cell::Bytes(Vec::new())],
        );
        match self.save_import(batch, import).await {
            Err(Error::Store(StoreError::Conflict)) => Ok(false),
            saved => saved.map(|()| true),
        }
    }
}

impl Operator {
    /// Imports a file in a person's name, unless it has errors. `inspect` sees it first, and may decline.
    pub async fn import_as(
        &self,
        email: &str,
        new: NewImport,
        inspect: impl FnOnce(&countersign_tables::Table, &[Forecast]) -> bool,
    ) -> Result<Option<Progress>> {
        let (platform, actor) = (&self.0, self.actor(email).await?);
        let table =
            platform.read_table(&actor, &new.target, &new.options, new.bytes).await?.map_err(Error::Stale)?;
        let forecast = match new.target.records {
            None => platform.forecast(&actor, &new.target.character)?,
            Some(_) => Vec::new(),
        };
        if !inspect(&table, &forecast) || table.bad_rows > 0 {
            return Ok(None);
        }
        let (mut progress, job) = (Progress::default(), run::Job::new(new.target, table));
        while platform.import_some(&actor, &job, &mut progress).await? {}
        Ok(Some(progress))
    }
}
