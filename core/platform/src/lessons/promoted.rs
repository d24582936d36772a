//! The lessons that prompts take. Only this file can make one, and only from a sealed grant.

use std::{collections::HashMap, sync::Arc};

use countersign_harness::{Lesson, LessonRef};
use countersign_types::{Content, Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};

use super::Deed;
use crate::{
    ItemId, Platform, Result,
    authority::Directory,
    cases::{CaseState, Serial},
    policy::{Authorized, Teach},
    tables::CONTENTS,
};

const WANTED_PER_QUERY: usize = 500;

/// The grant that lets one wording into a skill's prompts. The words stay with their case.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Promotion {
    case: Id,
    number: Serial,
    slug: String,
    skill: String,
    opened_by: Id,
    wording: Digest,
    since: Timestamp,
}

/// What an approver promoted.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Words {
    pub text: String,
    pub masked: String,
}

/// A lesson whose grant is sealed and whose words match it.
pub struct Promoted {
    grant: Promotion,
    reference: LessonRef,
    words: Words,
}

impl Promotion {
    pub(super) fn new(
        _: &Authorized<Teach>,
        case: &CaseState,
        number: Serial,
        skill: &str,
        deed: Deed,
    ) -> Self {
        let (slug, skill, opened_by) = (case.slug.clone(), skill.to_owned(), case.opened_by);
        Self { case: case.id, number, slug, skill, opened_by, wording: deed.content, since: deed.at }
    }

    pub fn id(&self) -> ItemId {
        ItemId { case: self.case, serial: self.number }
    }
}

impl Promoted {
    pub fn id(&self) -> ItemId {
        self.grant.id()
    }

    pub(super) fn opened_by(&self) -> Id {
        self.grant.opened_by
    }

    /// When a person last vouched for it.
    pub(super) fn since(&self) -> Timestamp {
        self.grant.since
    }
}

impl Lesson for Promoted {
    fn reference(&self) -> &LessonRef {
        &self.reference
    }

    fn text(&self, masked: bool) -> &str {
        if masked { &self.words.masked } else { &self.words.text }
    }
}

impl Directory {
    /// The latest first, which is the order in which they claim the budget.
    pub fn lessons_for(&self, slug: &str, skill: &str) -> &[Arc<Promoted>] {
        self.lessons.get(slug).and_then(|skills| skills.get(skill)).map_or(&[], Vec::as_slice)
    }
}

impl Platform {
    /// Grants that are not intact may hold a lesson that was archived and put back, so they teach nothing.
    pub(crate) async fn add_lessons(&self, directory: &mut Directory) -> Result<()> {
        if !directory.intact {
            return Ok(());
        }
        let mut grants = Vec::from_iter(directory.promotions.values().cloned());
        grants.sort_by_key(|grant| std::cmp::Reverse((grant.since, grant.id())));
        let found =
            self.contents_of(grants.iter().map(|grant| (grant.case, grant.wording)).collect()).await?;
        for grant in grants {
            let Some(content) = found.get(&grant.wording) else {
                let id = grant.id();
                self.raise_alarm(&format!(
                    "The words of lesson {id} are missing or were changed, so it is ignored."
                ))
                .await;
                continue;
            };
            let skills = directory.lessons.entry(grant.slug.clone()).or_default();
            skills.entry(grant.skill.clone()).or_default().push(Arc::new(Promoted {
                reference: LessonRef { id: grant.id().to_string(), wording: grant.wording },
                words: Words::deserialize(&**content.value())?,
                grant,
            }));
        }
        Ok(())
    }

    /// Those of the contents, each named with its case, that are there and match their digests.
    pub(super) async fn contents_of(&self, wanted: Vec<(Id, Digest)>) -> Result<HashMap<Digest, Content>> {
        let mut found = HashMap::new();
        for some in wanted.chunks(WANTED_PER_QUERY) {
            let keys = some.iter().map(|(case, digest)| (case.to_string(), digest.to_string()));
            let same = Expr::col("owner").equals("column1").and(Expr::col("digest").equals("column2"));
            let mut query = Query::select();
            query
                .columns(["digest", "salt", "body"])
                .from_values(keys, "wanted")
                .inner_join(CONTENTS.name, same);
            for row in self.store.fetch(&query).await? {
                let content = Content::restore(row.parse(0)?, row.bytes(1)?, row.text(2)?);
                found.extend(content.map(|content| (content.digest(), content)));
            }
        }
        Ok(found)
    }
}
