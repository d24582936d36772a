//! A search, a split or a merge can commit its copy just after the source was erased, when that erasure
//! has already looked for copies. So each leaves a note, which stays until the source was checked again.

use countersign_store::Batch;
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};

use super::{COPIES, Selection, erase::Ground};
use crate::{Error, Platform, Result};

/// A note is a row of `copies` whose source is this, the copy's id, a slash and the real source's id.
const UNCHECKED: &str = "unchecked/";

impl Platform {
    /// As [`Platform::note_copy`], for a source that an erasure does not wait for.
    pub(crate) fn note_unchecked_copy(&self, batch: &mut Batch, source: Id, case: Id) {
        self.note_copy(batch, &source.to_string(), case);
        self.note_copy(batch, &format!("{UNCHECKED}{case}/{source}"), case);
    }

    /// Erases one case, or any, whose source went while it was copying. A later erasure finds the copy by itself.
    pub(crate) async fn erase_late_copies(&self, only: Option<Id>) -> Result<()> {
        let start = format!("{UNCHECKED}{}", only.map(|case| case.to_string()).unwrap_or_default());
        let mut query = Query::select();
        query.columns(["source", "case_id", "seal"]).from(COPIES.name);
        query.and_where(Expr::col("source").between(start.clone(), start + "~"));
        let rows = self.store.fetch(&query).await?;
        // A restore may have lost a legal hold.
        if rows.is_empty() || self.directory().await?.is_held_after_restore() {
            return Ok(());
        }
        let mut notes = Vec::new();
        for row in &rows {
            let source = row.text(0)?.rsplit('/').next().and_then(|source| source.parse::<Id>().ok());
            notes.push((row.text(0)?, source.zip(self.copy_in(row)?)));
        }
        let sources = notes.iter().filter_map(|(_, note)| Some(note.as_ref()?.0));
        let (erased, mut checked) = (self.erased_among(sources.collect()).await?, Batch::default());
        for (key, note) in notes {
            if let Some((_, case)) = note.filter(|(source, _)| erased.contains(source)) {
                match self.erase(&Selection::case(case), Ground::LateCopy).await {
                    Ok(_) => {}
                    Err(error @ Error::Store(_)) => return Err(error),
                    // Such as a hold. The note stays, so the copy goes once that is out of the way.
                    Err(why) => {
                        let alarm = format!("The case {case} holds a copy of an erased case. {why}");
                        self.raise_alarm(&alarm).await;
                        continue;
                    }
                }
            }
            checked.delete(&COPIES, key);
        }
        Ok(self.store.commit(checked).await?)
    }
}
