//! Finds everything about one person. It reads all content, since the search index holds no senders'
//! addresses, no records and not every word of a long document.

use std::{collections::BTreeSet, sync::Arc};

use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Order, Query};
use tokio::sync::Semaphore;

use super::{Item, Reason, identifier::Wanted};
use crate::{Actor, Error, Operator, Platform, Result, cases::Case, policy::CaseFacts, tables::CONTENTS};

const ROWS_PER_QUERY: usize = 512;
const MOST_MATCHES: usize = 2000;
/// A search takes a core for as long as it runs.
static SEARCHERS: Semaphore = Semaphore::const_new(1);

impl Operator {
    /// In every character.
    pub async fn find_person(&self, identifiers: &[String]) -> Result<Vec<Item>> {
        self.0.matches(Arc::new(Wanted::new(identifiers)?), &|_| true).await
    }
}

impl Platform {
    /// What the actor may read of a person, by any of their addresses, numbers and names.
    pub async fn find_person(&self, actor: &Actor, identifiers: &[String]) -> Result<Vec<Item>> {
        self.require_casework(actor)?;
        self.matches(Arc::new(Wanted::new(identifiers)?), &|item| self.may_see(actor, item)).await
    }

    /// Whether there is an upload, or a character, of which the actor's search would not see everything.
    pub async fn sees_only_part(&self, actor: &Actor) -> Result<bool> {
        if self.uploads().await?.iter().any(|upload| !self.may_see(actor, &upload.item(Reason::Mentions))) {
            return Ok(true);
        }
        let reaches = self.policy.reach(actor, |case| self.policy.may_read(actor, case).is_ok());
        let sees_all =
            |slug: &str| reaches.iter().any(|reach| reach.slug == slug && reach.own && reach.others);
        let (mut characters, settings) =
            (actor.directory().characters.listings(), &actor.directory().settings);
        Ok(characters.any(|today| (today.on || settings.contains_key(&today.slug)) && !sees_all(&today.slug)))
    }

    /// Whether the actor reads any character's cases.
    pub fn does_casework(&self, actor: &Actor) -> bool {
        !self.policy.reach(actor, |case: CaseFacts<'_>| self.policy.may_read(actor, case).is_ok()).is_empty()
    }

    pub fn require_casework(&self, actor: &Actor) -> Result<()> {
        let refusal = || Error::Forbidden("Only a character's staff and approvers may do this.".to_owned());
        self.does_casework(actor).then_some(()).ok_or_else(refusal)
    }

    pub(super) fn may_see(&self, actor: &Actor, item: &Item) -> bool {
        match item.kind {
            super::Kind::Record => self.policy.may_read_records(actor, &item.character).is_ok(),
            // An upload is private, except to those who would have to approve its erasure.
            super::Kind::Upload if item.opened_by != actor.id() => {
                self.policy.may_erase(actor, item.facts(), self.now()).is_ok()
            }
            _ => self.policy.may_read(actor, item.facts()).is_ok(),
        }
    }

    pub(super) async fn matches(
        &self,
        wanted: Arc<Wanted>,
        shown: &(dyn Fn(&Item) -> bool + Sync),
    ) -> Result<Vec<Item>> {
        let _turn = SEARCHERS.acquire().await;
        // A record's versions are content too, so this finds records as well as cases.
        let (owners, mut found, mut others) = (self.owners_of(&wanted).await?, Vec::new(), BTreeSet::new());
        for id in owners {
            match self.load_for_erasure(id).await {
                Ok(case) if case.state.erased_at.is_some() => {}
                Ok(case) => found.extend(Some(Item::of_case(&case, reason(&case, &wanted)?)?).filter(shown)),
                Err(Error::NotFound("case")) => drop(others.insert(id)),
                Err(error) => return Err(error),
            }
            if found.len() > MOST_MATCHES {
                return Err(Error::TooLarge(format!(
                    "More than {MOST_MATCHES} cases match. Give a fuller name, or an address."
                )));
            }
        }
        others.extend(
            self.records_that(|record| {
                wanted.is_in_text(&record.key)
                    || record.values.as_ref().is_some_and(|values| wanted.is_in(values))
            })
            .await?,
        );
        let records = self.records_by_id(&others).await?;
        found.extend(records.iter().map(|record| Item::of_record(record, Reason::About)).filter(shown));
        for upload in self.uploads().await? {
            let item = upload.item(Reason::Mentions);
            if shown(&item) && self.upload_texts(&upload).await?.iter().any(|text| wanted.is_in_text(text)) {
                found.push(item);
            }
        }
        Ok(found)
    }

    /// Traces are left out: they only repeat what their steps were given.
    async fn owners_of(&self, wanted: &Arc<Wanted>) -> Result<BTreeSet<Id>> {
        let (mut owners, mut after) = (BTreeSet::new(), [String::new(), String::new()]);
        loop {
            let mut query = Query::select();
            query.columns(["owner", "digest", "body"]).from(CONTENTS.name).and_where(Expr::cust("bulky = 0"));
            query.and_where(
                Expr::tuple([Expr::col("owner"), Expr::col("digest")]).gt(Expr::tuple(after.map(Expr::from))),
            );
            query
                .order_by_columns([("owner", Order::Asc), ("digest", Order::Asc)])
                .limit(ROWS_PER_QUERY as u64);
            let (rows, wanted) = (self.store.fetch(&query).await?, Arc::clone(wanted));
            let Some(last) = rows.last() else { return Ok(owners) };
            after = [last.text(0)?.to_owned(), last.text(1)?.to_owned()];
            let matching = tokio::task::spawn_blocking(move || {
                let holds = |body| serde_json::from_str(body).is_ok_and(|value| wanted.is_in(&value));
                Vec::from_iter(
                    rows.iter()
                        .filter(|row| row.text(2).is_ok_and(holds))
                        .filter_map(|row| row.parse::<Id>(0).ok()),
                )
            });
            owners.extend(matching.await?);
        }
    }
}

fn reason(case: &Case, wanted: &Wanted) -> Result<Reason> {
    let state = &case.state;
    let sender = state.conversation.as_ref().map(|conversation| conversation.peer);
    let messages = state.messages.iter().map(|message| message.text);
    for digest in [state.input].into_iter().chain(sender).chain(state.files).chain(messages) {
        if wanted.is_in(case.contents.get(digest)?) {
            return Ok(Reason::About);
        }
    }
    Ok(Reason::Mentions)
}
