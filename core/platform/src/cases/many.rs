//! One case for each uploaded file.

use std::collections::BTreeMap;

use countersign_types::{Digest, Id};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{MOST_FILE_BYTES, NewCase, Upload};
use crate::{Actor, Error, Platform, Result};

pub const MOST_CASES_PER_UPLOAD: usize = 500;
const AT_ONCE: usize = 16;

impl Platform {
    /// Gives each file's name and case. Repeated under the same key, it opens only those that are missing.
    pub async fn open_case_per_file(&self, actor: &Actor, mut new: NewCase) -> Result<Vec<(String, Id)>> {
        let files = std::mem::take(&mut new.files);
        if files.is_empty() {
            return Err(Error::invalid("files", "must hold at least one file"));
        } else if files.len() > MOST_CASES_PER_UPLOAD {
            return Err(Error::TooLarge(format!("One upload opens up to {MOST_CASES_PER_UPLOAD} cases.")));
        } else if files.iter().any(|file| file.bytes.len() > MOST_FILE_BYTES) {
            return Err(Upload::too_large());
        }
        let mut copies = BTreeMap::new();
        let opening = files.into_iter().map(|file| {
            let digest = Digest::of(&[&file.bytes]);
            let copy = *copies.entry(digest).and_modify(|copy| *copy += 1).or_insert(0);
            let idempotency_key = new.idempotency_key.as_ref().map(|key| format!("{key}/{digest}/{copy}"));
            let name = file.bare_name(80);
            let one = NewCase { files: vec![file], idempotency_key, ..new.clone() };
            async move { self.open_labelled_case(actor, one, Some(&name)).await.map(|case| (name, case)) }
        });
        stream::iter(opening).buffered(AT_ONCE).try_collect().await
    }
}
