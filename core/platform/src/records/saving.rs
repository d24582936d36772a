//! Commits a write, together with the case that it opens.

use countersign_engine::Event;
use countersign_packages::Scope;
use countersign_store::Batch;
use countersign_types::Id;
use serde_json::{Value, json};

use super::{RecordWrite, Shelf, stored::Stored};
use crate::{Error, Platform, Result, authority::Directory, cases::Beginning, policy::Authorized};

impl Shelf<'_> {
    /// Whether a person's write is one that `x-on-change` follows with a case.
    pub(super) fn is_followed(self, before: &Stored, write: &RecordWrite) -> bool {
        let (Some(on_change), Some(old), Some(new)) = (&self.kind.on_change, before.values(), &write.values)
        else {
            return false;
        };
        let changes =
            |field: &String| new.get(field).is_some_and(|new| old.get(field).unwrap_or(&Value::Null) != new);
        on_change.fields.iter().any(changes)
    }
}

/// The person whose change a case follows.
pub(super) struct Follow<'a, P> {
    pub directory: &'a Directory,
    pub proof: &'a Authorized<P>,
    pub person: Id,
}

impl Platform {
    /// `rows` adds the write to a batch.
    pub(super) async fn save_record<P>(
        &self,
        shelf: Shelf<'_>,
        after: &Stored,
        follow: Option<Follow<'_, P>>,
        rows: impl FnOnce(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        let Some((Follow { directory, proof, person }, on_change)) =
            follow.zip(shelf.kind.on_change.as_ref())
        else {
            let mut batch = Batch::default();
            rows(&mut batch)?;
            return Ok(self.store.commit(batch).await?);
        };
        let (character, record) =
            (&shelf.package.character, json!({ "key": after.key(), "values": after.values() }));
        let unfit = |why: String| {
            Error::invalid("values", format!("do not fit the case that follows a change: {why}"))
        };
        let input = on_change
            .open
            .evaluate(&Scope::new().with("record", &record))
            .map_err(|why| unfit(why.to_string()))?;
        character.input.check(&input).map_err(|why| unfit(why.to_string()))?;
        let beginning = Beginning { slug: &character.slug, opened_by: person, input, ..Beginning::default() };
        let opening = self.begin_case(directory, proof, beginning, |draft| {
            rows(&mut draft.batch)?;
            draft.note_copy_of_record(shelf.name, after.key());
            draft.advance(Event::Opened)
        });
        Box::pin(opening).await.map(drop)
    }
}
