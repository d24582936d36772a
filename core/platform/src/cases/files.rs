//! A case's files, kept in chunks so that no row is large.

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign_blocks::{Attachment, FileRef, Operation};
use countersign_store::Cell;
use countersign_types::{Digest, Entropy, Id};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde_json::Value;

use super::{Case, Draft};
use crate::{Actor, Error, Platform, Result, tables::FILE_CHUNKS};

pub const MOST_FILES: usize = 50;
pub const MOST_FILE_BYTES: usize = 32 << 20;
pub const MOST_UPLOAD_BYTES: usize = 64 << 20;
const CHUNK_BYTES: usize = 256 << 10;

/// The name and the media type are whatever the sender said.
#[derive(Debug, Clone)]
pub struct Upload {
    pub name: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl Draft<'_> {
    pub fn add_files(&mut self, uploads: &[Upload]) -> Result<()> {
        if uploads.is_empty() {
            return Ok(());
        }
        self.state.files = Some(self.store_files(self.files()?, uploads)?);
        Ok(())
    }

    /// Stores each field of a tool's output that its manifest marks with `x-file`, and puts a
    /// reference in its place. The inner error is for a person.
    pub fn keep_made_files(
        &mut self,
        operation: &Operation,
        output: &mut Value,
    ) -> Result<Result<(), String>> {
        let fields =
            operation.output.json().get("properties").and_then(Value::as_object).into_iter().flatten();
        for (field, _) in fields.filter(|(_, schema)| schema.get("x-file") == Some(&Value::Bool(true))) {
            let Some(value) = output.get_mut(field) else { continue };
            let Some(upload) = Upload::written_as(value) else {
                return Ok(Err(format!(
                    "The tool's `{field}` must have a `name`, a `media_type` and `base64`."
                )));
            };
            self.state.made_files = match self.store_files(self.made_files()?, &[upload]) {
                Err(Error::TooLarge(why)) => return Ok(Err(why)),
                stored => Some(stored?),
            };
            self.log("case.file_made", serde_json::json!({}), self.state.made_files);
            *value = serde_json::to_value(self.made_files()?.pop())?;
        }
        Ok(Ok(()))
    }

    /// Returns the longer list.
    fn store_files(&mut self, mut files: Vec<FileRef>, uploads: &[Upload]) -> Result<Digest> {
        let sizes: Vec<_> = files
            .iter()
            .map(|file| file.size as usize)
            .chain(uploads.iter().map(|upload| upload.bytes.len()))
            .collect();
        if sizes.len() > MOST_FILES
            || sizes.iter().any(|&size| size > MOST_FILE_BYTES)
            || sizes.iter().sum::<usize>() > MOST_UPLOAD_BYTES
        {
            return Err(Upload::too_large());
        }
        let case = self.state.id;
        for upload in uploads {
            let file = FileRef {
                file_id: Entropy::random().id(self.now),
                name: upload.bare_name(255),
                media_type: upload.media_type.chars().take(255).collect(),
                size: upload.bytes.len() as u64,
                sha256: Digest::of(&[&upload.bytes]),
            };
            for (position, chunk) in (0i64..).zip(upload.bytes.chunks(CHUNK_BYTES)) {
                self.batch.put(
                    &FILE_CHUNKS,
                    [Cell::text(case), Cell::text(file.file_id), position.into(), chunk.into()],
                );
            }
            files.push(file);
        }
        Ok(self.contents.put(serde_json::to_value(files)?))
    }
}

impl Case {
    pub fn made_files(&self) -> Result<Vec<FileRef>> {
        self.state.made_files.map_or(Ok(Vec::new()), |files| self.read(files))
    }

    /// Those that it was given, and those that it made.
    pub fn all_files(&self) -> Result<Vec<FileRef>> {
        Ok([self.files()?, self.made_files()?].concat())
    }
}

impl Upload {
    /// Without folders and control characters.
    pub(super) fn bare_name(&self, most_characters: usize) -> String {
        let name = self.name.rsplit(['/', '\\']).next().unwrap_or_default();
        name.chars().filter(|character| !character.is_control()).take(most_characters).collect()
    }

    fn written_as(value: &Value) -> Option<Self> {
        let text = |name| value.get(name)?.as_str();
        let bytes = STANDARD.decode(text("base64")?).ok()?;
        Some(Self { name: text("name")?.to_owned(), media_type: text("media_type")?.to_owned(), bytes })
    }

    pub fn too_large() -> Error {
        let (each, all) = (MOST_FILE_BYTES >> 20, MOST_UPLOAD_BYTES >> 20);
        Error::TooLarge(format!(
            "A case takes up to {MOST_FILES} files of {each} MiB each, and {all} MiB in all."
        ))
    }
}

impl Platform {
    pub async fn file(&self, actor: &Actor, case: Id, file: Id) -> Result<Attachment> {
        let files = self.read_case(actor, case).await?.all_files()?;
        self.load_file(
            case,
            files.into_iter().find(|known| known.file_id == file).ok_or(Error::NotFound("file"))?,
        )
        .await
    }

    /// `file` must be one of the case's own.
    pub(crate) async fn load_file(&self, case: Id, file: FileRef) -> Result<Attachment> {
        self.watch(case, self.load_and_check_file(case, file).await).await
    }

    pub(crate) async fn load_and_check_file(&self, case: Id, file: FileRef) -> Result<Attachment> {
        let mut query = Query::select();
        query.column("bytes").from(FILE_CHUNKS.name).and_where(Expr::col("case_id").eq(case.to_string()));
        query.and_where(Expr::col("file_id").eq(file.file_id.to_string())).order_by("position", Order::Asc);
        let rows = self.store.fetch(&query).await?;
        let bytes = rows.iter().map(|row| row.bytes(0)).collect::<Result<Vec<_>, _>>()?.concat();
        if Digest::of(&[&bytes]) != file.sha256 {
            return Err(Error::Tampered(format!("file {} does not match its hash", file.file_id)));
        }
        Ok(Attachment { file, bytes: bytes.into() })
    }
}
