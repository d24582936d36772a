//! The built-in block that searches documents for a case, with the rights of the people behind it.

mod rank;
mod restriction;

use std::collections::BTreeSet;

use countersign_blocks::{Document, FileRef};
use countersign_types::Id;
pub use restriction::Restriction;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Error, Platform, Result,
    authority::Directory,
    cases::{Case, CaseState, Draft},
    policy::{CaseFacts, Principal, Reach},
};

pub const BLOCK: &str = "sources";
pub const MANIFEST: &str = include_str!("block.yaml");
const CASES_PER_QUERY: usize = 20;
const MOST_RECORDS: usize = 10_000;
const MOST_BYTES: usize = 32 << 20;

#[derive(Deserialize)]
struct Search {
    queries: Vec<String>,
    records: Option<String>,
    #[serde(default)]
    cases: bool,
    #[serde(default)]
    except: Vec<String>,
    limit: Option<usize>,
}

/// The output cannot be had without what restricts it.
pub struct Found {
    output: Value,
    restrictions: BTreeSet<Restriction>,
    pub cases: BTreeSet<Id>,
    /// The library's type, and the keys that passages came from.
    records: (String, BTreeSet<String>),
}

#[derive(Serialize)]
struct Source {
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    case: Option<Id>,
    #[serde(skip)]
    document: Document,
    #[serde(skip)]
    restrictions: Vec<Restriction>,
}

#[derive(Default)]
struct Pile {
    sources: Vec<Source>,
    bytes: usize,
}

/// The opener, and all who typed into the case: otherwise a colleague could search with the opener's rights.
struct Askers<'a> {
    platform: &'a Platform,
    directory: &'a Directory,
    opener: Id,
    people: Vec<Principal<'a>>,
}

impl Askers<'_> {
    fn may_read(&self, case: CaseFacts<'_>) -> bool {
        self.people.iter().all(|&who| self.platform.policy.could_read(who, case))
    }
}

impl Pile {
    fn add(&mut self, source: Source) -> Result<()> {
        self.bytes += source.document.text.len();
        self.sources.push(source);
        let most = MOST_BYTES >> 20;
        let refusal = || {
            Error::TooLarge(format!("A search reads up to {MOST_RECORDS} documents, and {most} MiB of text."))
        };
        (self.bytes <= MOST_BYTES && self.sources.len() <= MOST_RECORDS).then_some(()).ok_or_else(refusal)
    }

    fn add_documents_of(&mut self, case: &Case) -> Result<()> {
        let state = &case.state;
        let own = Restriction::Case { slug: state.slug.clone(), opened_by: state.opened_by };
        let mut seen = BTreeSet::new();
        for (step, run) in state.run.steps() {
            let (Some(output), Ok(given)) = (run.output, case.given(step)) else { continue };
            let Some(file) = FileRef::find_all(given).pop() else { continue };
            if let Some(document) = case.read(output).ok().filter(|_| seen.insert(file.file_id)) {
                let restrictions = state.restrictions.iter().chain([&own]).cloned().collect();
                self.add(Source {
                    title: file.name,
                    record: None,
                    case: Some(state.id),
                    document,
                    restrictions,
                })?;
            }
        }
        Ok(())
    }

    fn search(self, search: Search) -> Found {
        let documents = self.sources.iter().map(|source| (source.title.as_str(), &source.document));
        let best = rank::best(&search.queries, documents, search.limit.unwrap_or(12));
        let mut keys = BTreeSet::new();
        let (mut restrictions, mut cases, mut passages) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (passage, source) in
            best.iter().filter_map(|passage| Some((passage, self.sources.get(passage.source)?)))
        {
            restrictions.extend(source.restrictions.iter().cloned());
            cases.extend(source.case);
            keys.extend(source.record.clone());
            let reference = source.case.map(|case| case.short());
            let place = json!({ "reference": reference, "page": passage.page, "paragraph": passage.paragraph, "text": passage.text });
            let fields =
                [json!(source), place].into_iter().filter_map(|part| part.as_object().cloned()).flatten();
            passages.push(Value::from_iter(fields.filter(|(_, value)| !value.is_null())));
        }
        let text = Vec::from_iter(best.iter().map(|passage| passage.text.as_str())).join("\n\n");
        Found {
            output: json!({ "text": text, "searched": self.sources.len(), "passages": passages }),
            restrictions,
            cases,
            records: (search.records.unwrap_or_default(), keys),
        }
    }
}

impl Platform {
    pub(crate) async fn search_sources(&self, case: Id, input: &Value) -> Result<Found> {
        let (search, directory) = (Search::deserialize(input)?, self.directory().await?);
        let state = self.load_case(case).await?.state().clone();
        let askers = self.askers(&directory, &state)?;
        let (mut pile, slug) = (Pile::default(), state.slug.as_str());
        if let Some(kind) = &search.records {
            if !askers.people.iter().all(|&who| self.policy.could_read_records(who, slug)) {
                return Err(Error::Forbidden(
                    "Not everyone who asked may read this character's records.".to_owned(),
                ));
            }
            let package = &directory.require_character(slug)?.package;
            self.each_record(package, kind, |record| {
                let text = |field| record.values.get(field).and_then(Value::as_str);
                pile.add(Source {
                    title: text("title").unwrap_or(&record.key).to_owned(),
                    document: Document::of_text(text("text").unwrap_or_default()),
                    record: Some(record.key.clone()),
                    case: None,
                    restrictions: vec![Restriction::Records { slug: slug.to_owned() }],
                })
            })
            .await?;
        }
        if search.cases {
            self.gather_cases(&askers, slug, &search, &mut pile).await?;
        }
        Ok(tokio::task::spawn_blocking(move || pile.search(search)).await?)
    }

    fn askers<'a>(&'a self, directory: &'a Directory, state: &CaseState) -> Result<Askers<'a>> {
        let typists = state.everyone_who_typed().filter(|&person| person != Id::NOBODY);
        let people = BTreeSet::from_iter(typists.chain([state.opened_by])).into_iter().map(|person| {
            Some(Principal::on_the_web(
                directory,
                directory.people.get(&person).filter(|person| person.active)?,
            ))
        });
        let refusal = "A search has the rights of those who opened the case and typed into it, and one of them has no active account.";
        let people = people.collect::<Option<_>>().ok_or_else(|| Error::Forbidden(refusal.to_owned()))?;
        Ok(Askers { platform: self, directory, opener: state.opened_by, people })
    }

    async fn gather_cases(
        &self,
        askers: &Askers<'_>,
        own_slug: &str,
        search: &Search,
        pile: &mut Pile,
    ) -> Result<()> {
        let slugs = askers
            .directory
            .installations
            .keys()
            .filter(|slug| *slug != own_slug && !search.except.contains(slug));
        let reaches = slugs.map(|slug| {
            let [own, others] = [askers.opener, Id::generate()]
                .map(|opened_by| askers.may_read(CaseFacts::of(slug, opened_by)));
            Reach { slug, reader: askers.opener, own, others }
        });
        let reaches = Vec::from_iter(reaches.filter(|reach| reach.own || reach.others));
        let mut cases = BTreeSet::new();
        for query in &search.queries {
            cases.extend(self.newest_with(query, &reaches, CASES_PER_QUERY).await?);
        }
        for id in cases.into_iter().rev() {
            let locked = match self.load_case(id).await {
                Err(error @ Error::Store(_)) => return Err(error),
                // It has gone since it was indexed, or was altered and has raised its alarm.
                Err(_) => continue,
                Ok(locked) => locked,
            };
            // The index is not sealed, so it only narrowed the search.
            let facts = locked.state().facts();
            if reaches.iter().any(|reach| reach.slug == facts.slug) && askers.may_read(facts) {
                pile.add_documents_of(&locked.unlock(&self.policy.engine()))?;
            }
        }
        Ok(())
    }
}

impl Draft<'_> {
    /// The restriction, and what lets an erasure find this copy, commit together with the passages.
    pub fn take_found(
        &mut self,
        Found { output, restrictions, cases, records: (kind, keys) }: &Found,
    ) -> Value {
        self.restrict(restrictions.iter().cloned());
        let (platform, case) = (self.platform, self.state.id);
        for key in keys {
            self.note_copy_of_record(kind, key);
        }
        for &source in cases {
            platform.note_unchecked_copy(&mut self.batch, source, case);
        }
        if !cases.is_empty() {
            self.log("case.drew_on", json!({ "cases": cases }), []);
        }
        output.clone()
    }
}
