//! The rows of `migrations/*/0005_imports.sql`.

use std::time::Duration;

use countersign_store::{
    Batch,
    Column::{Bytes, Int, Text},
    OnConflict, Table,
};
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};

use super::ImportView;
use crate::{Error, Platform, Result, key::Purpose};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

pub static IMPORTS: Table = Table {
    name: "imports",
    columns: &[Text("id"), Int("expires_at"), Text("body"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

pub static IMPORT_FILES: Table = Table {
    name: "import_files",
    columns: &[Text("id"), Bytes("bytes")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

/// Sealed, because it opens cases in its owner's name.
#[derive(Serialize, Deserialize)]
pub struct Import {
    pub view: ImportView,
    pub owner: Id,
    pub file: Digest,
    pub saved_at: Timestamp,
}

fn altered() -> Error {
    Error::Tampered("an import does not match its seal".to_owned())
}

impl Platform {
    pub(super) async fn save_import(&self, mut batch: Batch, import: &mut Import) -> Result<()> {
        import.saved_at = self.now();
        let (id, body) = (import.view.id.to_string(), serde_json::to_string(import)?);
        let seal = self.key.seal(Purpose::Import, &[id.as_bytes(), body.as_bytes()]);
        let expires_at = (import.saved_at + KEPT_FOR).micros();
        batch.put(&IMPORTS, [id.into(), expires_at.into(), body.into(), seal[..].into()]);
        Ok(self.store.commit(batch).await?)
    }

    pub(super) async fn load_import(&self, id: Id) -> Result<Option<Import>> {
        let (mut query, id) = (Query::select(), id.to_string());
        query.columns(["body", "seal"]).from(IMPORTS.name).and_where(Expr::col("id").eq(&id));
        query.and_where(Expr::col("expires_at").gt(self.now().micros()));
        let Some(row) = self.store.fetch_optional(&query).await? else { return Ok(None) };
        if !self.key.verifies(Purpose::Import, &[id.as_bytes(), row.text(0)?.as_bytes()], row.bytes(1)?) {
            return Err(altered());
        }
        Ok(Some(serde_json::from_str(row.text(0)?)?))
    }

    pub(super) async fn import_file(&self, import: &Import) -> Result<Vec<u8>> {
        let mut query = Query::select();
        query
            .column("bytes")
            .from(IMPORT_FILES.name)
            .and_where(Expr::col("id").eq(import.view.id.to_string()));
        let row = self.store.fetch_optional(&query).await?.ok_or(Error::NotFound("import"))?;
        let bytes = row.bytes(0)?;
        (Digest::of(&[bytes]) == import.file).then(|| bytes.to_vec()).ok_or_else(altered)
    }

    pub(crate) async fn forget_expired_imports(&self) -> Result<()> {
        let (mut expired, mut batch) = (Query::select(), Batch::default());
        expired.column("id").from(IMPORTS.name).and_where(Expr::col("expires_at").lte(self.now().micros()));
        for row in self.store.fetch(expired.limit(100)).await? {
            super::delete_upload(&mut batch, row.parse(0)?);
        }
        if batch.is_empty() { Ok(()) } else { Ok(self.store.commit(batch).await?) }
    }
}
