//! One person's data, as a ZIP file of `data.json` and the files of their cases.

use std::{
    collections::BTreeSet,
    io::{Cursor, Write},
    sync::Arc,
};

use countersign_store::Batch;
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Item, Kind, Reason, Selection, identifier::Wanted};
use crate::{
    Actor, Error, Operator, Platform, Result, approvals::Proposal, cases::Case, policy::COMMAND_LINE,
};

const MOST_BYTES: usize = 256 << 20;

impl Operator {
    pub async fn export_person(
        &self,
        identifiers: &[String],
        left_out: &[countersign_types::Id],
    ) -> Result<Vec<u8>> {
        self.0.export(COMMAND_LINE, identifiers, &|item| !left_out.contains(&item.id)).await
    }
}

impl Platform {
    /// What [`Platform::find_person`] finds, or of that `only` what was chosen. The ledger records it.
    pub async fn export_person(
        &self,
        actor: &Actor,
        identifiers: &[String],
        only: Option<&Selection>,
    ) -> Result<Vec<u8>> {
        self.require_casework(actor)?;
        let shown = |item: &Item| self.may_see(actor, item) && only.is_none_or(|only| only.has(item));
        self.export(&actor.label(), identifiers, &shown).await
    }

    async fn export(
        &self,
        by: &str,
        identifiers: &[String],
        shown: &(dyn Fn(&Item) -> bool + Sync),
    ) -> Result<Vec<u8>> {
        let wanted = Arc::new(Wanted::new(identifiers)?);
        let items = self.matches(Arc::clone(&wanted), shown).await?;
        if items.is_empty() {
            return Err(Error::Stale("Nothing matches, so there is nothing to export.".to_owned()));
        }
        let of_kind = |kind| items.iter().filter(move |item| item.kind == kind);
        let (mut cases, mut files, mut bytes) = (Vec::new(), Vec::new(), 0);
        for item in of_kind(Kind::Case) {
            let case = self.load_for_erasure(item.id).await?;
            let state = &case.state;
            let mut data = json!({
                "id": state.id, "character": state.slug, "opened_at": state.opened_at.to_string(), "state": state.status(),
            });
            let more = match item.reason {
                Reason::About => whole(&case)?,
                _ => json!({ "excerpts": excerpts(&case, &wanted) }),
            };
            data.as_object_mut()
                .zip(more.as_object())
                .into_iter()
                .for_each(|(data, more)| data.extend(more.clone()));
            bytes += data.to_string().len();
            cases.push(data);
            for file in case.files()?.into_iter().filter(|_| item.reason == Reason::About) {
                bytes += file.size as usize;
                require_room(bytes)?;
                files.push((path_of(&case, &file), self.load_file(item.id, file).await?.bytes));
            }
            require_room(bytes)?;
        }
        let mut records = Vec::new();
        for record in self.records_by_id(&of_kind(Kind::Record).map(|item| item.id).collect()).await? {
            // A key can have been someone else's before, or after.
            let versions = self.load_contents(record.id, false).await?;
            let earlier = versions
                .values()
                .filter(|version| wanted.is_in(version))
                .filter_map(|version| version.get("values"));
            let earlier =
                sorted(earlier.filter(|values| Some(*values) != record.values.as_ref() && !values.is_null()));
            let values = record
                .values
                .as_ref()
                .filter(|values| wanted.is_in(values) || wanted.is_in_text(&record.key));
            records.push(json!({ "character": record.slug, "type": record.kind, "key": record.key, "values": values, "earlier_values": earlier }));
        }
        let mut uploads = Vec::new();
        for upload in self
            .uploads()
            .await?
            .iter()
            .filter(|upload| of_kind(Kind::Upload).any(|item| item.id == upload.view.id))
        {
            let rows = self.upload_texts(upload).await?.into_iter().filter(|row| wanted.is_in_text(row));
            uploads.push(json!({ "character": upload.view.target.character, "rows": Vec::from_iter(rows) }));
        }

        let (at, mut batch) = (self.now(), Batch::default());
        for item in &items {
            let (kind, facts) =
                (format!("{}.exported", item.kind.as_str()), json!({ "character": item.character }));
            self.put_entry(&mut batch, kind, by.to_owned(), Some(item.id), facts);
        }
        self.store.commit(batch).await?;

        let data = json!({ "exported_at": at.to_string(), "identifiers": identifiers, "cases": cases, "records": records, "uploads": uploads });
        files.insert(0, ("data.json".to_owned(), serde_json::to_vec_pretty(&data)?.into()));
        let packed = tokio::task::spawn_blocking(move || {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for (path, bytes) in files {
                zip.start_file(path, SimpleFileOptions::default())?;
                zip.write_all(&bytes)?;
            }
            zip.finish().map(Cursor::into_inner)
        });
        packed.await?.map_err(|error| Error::Internal(format!("the export could not be packed: {error}")))
    }
}

fn require_room(bytes: usize) -> Result<()> {
    let refusal = || {
        Error::TooLarge(format!(
            "An export holds up to {} MiB. Choose fewer cases at a time.",
            MOST_BYTES >> 20
        ))
    };
    (bytes <= MOST_BYTES).then_some(()).ok_or_else(refusal)
}

/// The sender chose the name, and it must be safe to unpack on any system.
fn path_of(case: &Case, file: &countersign_blocks::FileRef) -> String {
    let name = file.name.replace(|c: char| !c.is_alphanumeric() && !"._- ".contains(c), "_");
    let end = name.split_at(name.ceil_char_boundary(name.len().saturating_sub(120))).1;
    format!("files/{}/{}-{end}", case.state.id, file.file_id.short())
}

fn whole(case: &Case) -> Result<Value> {
    let (state, read) = (&case.state, |digest| case.read::<Value>(digest));
    let said =
        |at: countersign_types::Timestamp, text| Ok(json!({ "at": at.to_string(), "text": read(text)? }));
    let steps = state.run.steps().map(|(step, run)| {
        Ok(json!({ "step": step, "status": run.status, "output": run.output.map(read).transpose()? }))
    });
    let actions = state.actions.values().map(|action| {
        let payload = case.read::<Proposal>(action.digest)?.payload;
        let comments = action.comments().map(read).collect::<Result<Vec<_>>>()?;
        Ok(json!({ "operation": action.operation, "state": action.state, "payload": payload, "comments": comments }))
    });
    Ok(json!({
        "outcome": state.outcome(),
        "sender": state.conversation.as_ref().map(|conversation| read(conversation.peer)).transpose()?,
        "input": read(state.input)?,
        "messages": state.messages.iter().map(|message| said(message.at, message.text)).collect::<Result<Vec<_>>>()?,
        "files": Vec::from_iter(case.files()?.iter().map(|file| json!({ "name": file.name, "path": path_of(case, file) }))),
        "steps": steps.collect::<Result<Vec<_>>>()?,
        "actions": actions.collect::<Result<Vec<_>>>()?,
        "comments": state.comments.iter().map(|comment| said(comment.at, comment.text)).collect::<Result<Vec<_>>>()?,
    }))
}

/// The rest of such a case is about other people.
fn excerpts<'c>(case: &'c Case, wanted: &Wanted) -> Vec<&'c Value> {
    let mut found = Vec::new();
    case.contents.values().for_each(|value| wanted.excerpts(value, &mut found));
    sorted(found.into_iter())
}

fn sorted<'v>(values: impl Iterator<Item = &'v Value>) -> Vec<&'v Value> {
    let mut seen = BTreeSet::new();
    let mut values = Vec::from_iter(values.filter(|value| seen.insert(value.to_string())));
    values.sort_by_cached_key(|value| value.to_string());
    values
}
