//! Uploaded spreadsheets as erasure sees them.

use countersign_store::{Batch, Cell};
use countersign_types::{Id, Timestamp};
use sea_query::Query;

use super::{
    ImportState,
    read::layout,
    stored::{IMPORT_FILES, IMPORTS, Import},
};
use crate::{
    Error, Platform, Result,
    erasure::{Item, Kind, Reason},
    sources::Restriction,
};

pub fn delete_upload(batch: &mut Batch, id: Id) {
    batch.delete(&IMPORTS, Cell::text(id));
    batch.delete(&IMPORT_FILES, Cell::text(id));
}

impl Import {
    /// Whether it may still hold the row that opened such a case. A finished import holds no rows.
    pub fn may_have_opened(&self, slug: &str, by: Id, at: Timestamp) -> bool {
        let uploaded_before = self.view.id
            < countersign_types::Entropy::from_seed([0; 32]).id(at + std::time::Duration::from_millis(1));
        matches!(self.view.state, ImportState::Running | ImportState::Stopped(_))
            && (self.view.target.character.as_str(), self.owner) == (slug, by)
            && uploaded_before
    }

    pub fn item(&self, reason: Reason) -> Item {
        let view = &self.view;
        // It would write its rows again.
        let obstacle = (view.state == ImportState::Running)
            .then_some("is being imported. Try again when that has ended");
        let of_records = |_| Restriction::Records { slug: view.target.character.clone() };
        Item {
            obstacle,
            opened_by: self.owner,
            restrictions: view.target.records.iter().map(of_records).collect(),
            ..Item::new(Kind::Upload, view.id, &view.target.character, view.name.clone(), reason)
        }
    }
}

impl Platform {
    /// Its name, and each row as one text. A file that cannot be read as a table gives its lines.
    pub(crate) async fn upload_texts(&self, upload: &Import) -> Result<Vec<String>> {
        let (view, directory) = (&upload.view, self.directory().await?);
        let bytes = match self.import_file(upload).await {
            Err(Error::NotFound(_)) => return Ok(vec![view.name.clone()]),
            bytes => bytes?,
        };
        let package = directory.characters.get(&view.target.character).map(|today| &today.package);
        let schema = package.and_then(|package| match &view.target.records {
            Some(kind) => Some(package.records.types.get(kind)?.schema.clone()),
            None => Some(package.character.input.clone()),
        });
        let (target, key, name) = (view.target.clone(), view.options.key.clone(), view.name.clone());
        let reading = tokio::task::spawn_blocking(move || {
            let rows = schema.and_then(|schema| layout(&schema, &target, key.as_deref()).texts(&bytes).ok());
            let lines = || String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
            [name].into_iter().chain(rows.unwrap_or_else(lines)).collect()
        });
        Ok(reading.await?)
    }

    /// Everyone's. They last a day, so there are few.
    pub(crate) async fn uploads(&self) -> Result<Vec<Import>> {
        self.forget_expired_imports().await?;
        let mut uploads = Vec::new();
        for row in self.store.fetch(&Query::select().column("id").from(IMPORTS.name).take()).await? {
            uploads.extend(self.load_import(row.parse(0)?).await?.map(|import| self.as_it_stands(import)));
        }
        Ok(uploads)
    }
}
