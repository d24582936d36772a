//! From the web and the API, one person asks for an erasure and another approves it. A request holds
//! ids, and never the name that was searched for.

use std::{collections::BTreeSet, time::Duration};

use countersign_store::{Batch, Cell, Rewrite, Row, StoreError};
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Erased, Extent, Item, Kind, REQUESTS, Reason, Selection, erase::Ground, hold::check_reason};
use crate::{
    Actor, Error, Platform, Result,
    key::Purpose,
    marks::put_mark,
    policy::{CaseFacts, ENGINE, Principal},
    tables::CASES,
};

const LASTS: Duration = Duration::from_secs(14 * 24 * 3600);
/// An approved erasure that has not ended by then has lost its node.
const TAKEN_OVER_AFTER: Duration = Duration::from_secs(180);
const MOST_REQUESTS: usize = 200;
const MOST_CHOSEN: usize = 5000;

#[derive(Clone, Serialize, Deserialize)]
struct Request {
    id: Id,
    by: Id,
    at: Timestamp,
    /// It may name the person, so it goes with the decision.
    reason: String,
    selection: Selection,
    /// The character and the opener of all that was chosen, which say who may see the request.
    facts: BTreeSet<(String, Id)>,
    approved: Option<(Id, Timestamp)>,
}

#[derive(Debug, Clone)]
pub struct ErasureRequest {
    pub id: Id,
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
    /// How many cases, records and uploads were chosen.
    pub chosen: usize,
    /// Why the reader cannot approve it, if they cannot.
    pub cannot_approve: Option<String>,
    pub can_decline: bool,
}

impl Request {
    fn facts(&self) -> impl Iterator<Item = CaseFacts<'_>> {
        self.facts.iter().map(|(slug, opened_by)| CaseFacts::of(slug, *opened_by))
    }
}

impl Extent {
    /// An approval names this, and so covers nothing that was added after the approver looked.
    pub fn digest(&self) -> Digest {
        Digest::of(&[json!(self.selection()).to_string().as_bytes()])
    }
}

impl Platform {
    /// What would go. Of whatever the actor may not read, it shows only that it exists.
    pub async fn erasure_extent(&self, actor: &Actor, selection: &Selection) -> Result<Extent> {
        self.require_casework(actor)?;
        if selection.is_empty() || selection.len() > MOST_CHOSEN {
            return Err(Error::invalid(
                "",
                format!("must name 1 to {MOST_CHOSEN} cases, records or uploads"),
            ));
        }
        for &case in &selection.cases {
            self.read_case(actor, case).await?;
        }
        let mut extent = self.extent(selection).await?;
        if let Some(hidden) =
            extent.goes.iter().find(|item| item.reason == Reason::Chosen && !self.may_see(actor, item))
        {
            return Err(Error::NotFound(hidden.kind.as_str()));
        }
        extent.stays.retain(|item| self.may_see(actor, item));
        for item in extent.goes.iter_mut().filter(|item| !self.may_see(actor, item)) {
            item.title = format!("A {} that you may not read", item.kind.as_str());
        }
        Ok(extent)
    }

    /// Asking again for the same gives the request that waits.
    pub async fn request_erasure(&self, actor: &Actor, selection: Selection, reason: &str) -> Result<Id> {
        let actor = &self.recheck(actor).await?;
        let extent = self.erasure_extent(actor, &selection).await?;
        let chosen = || extent.goes.iter().filter(|item| selection.has(item));
        for item in chosen() {
            self.policy.may_work(actor, item.facts())?;
        }
        let reason = check_reason(reason)?.to_owned();
        extent.require_no_obstacle()?;
        let facts: BTreeSet<_> = chosen().map(|item| (item.character.clone(), item.opened_by)).collect();
        if facts.is_empty() {
            return Err(Error::Stale("That is already erased.".to_owned()));
        }
        let waiting = self.load_requests(None).await?;
        if let Some(same) = waiting.iter().find(|other| {
            other.approved.is_none() && (other.by, &other.selection) == (actor.id(), &selection)
        }) {
            return Ok(same.id);
        } else if waiting.len() >= MOST_REQUESTS {
            return Err(Error::TooOften(format!(
                "{MOST_REQUESTS} erasures are waiting. Decide some of them first."
            )));
        }
        let request = Request {
            id: Id::generate(),
            by: actor.id(),
            at: self.now(),
            reason,
            selection,
            facts,
            approved: None,
        };
        let mut batch =
            self.entry_about(&request, "erasure.requested", actor.label(), json!(request.selection));
        self.put_request(&mut batch, &request)?;
        Ok(self.store.commit(batch).await.map(|()| request.id)?)
    }

    /// Those that wait and that the actor may see, oldest first.
    pub async fn erasure_requests(&self, actor: &Actor) -> Result<Vec<ErasureRequest>> {
        self.require_casework(actor)?;
        let mut shown = Vec::new();
        for request in self.load_requests(None).await? {
            if self.shows(actor, &request).await? {
                shown.push(self.view_erasure(actor, &request));
            }
        }
        Ok(shown)
    }

    /// With what it would erase as things stand now.
    pub async fn erasure_request(&self, actor: &Actor, id: Id) -> Result<(ErasureRequest, Extent)> {
        let request = self.waiting_erasure(actor, id).await?;
        let (mut view, extent) =
            (self.view_erasure(actor, &request), self.erasure_extent(actor, &request.selection).await?);
        let refusal =
            self.check_approval(actor, &request, &extent.goes).and_then(|()| extent.require_no_obstacle());
        view.cannot_approve = refusal.err().map(|why| why.to_string());
        Ok((view, extent))
    }

    /// Its author may, and whoever could approve it.
    pub async fn decline_erasure(&self, actor: &Actor, id: Id) -> Result<()> {
        let actor = &self.recheck(actor).await?;
        let request = self.waiting_erasure(actor, id).await?;
        self.check_declining(actor, &request)?;
        let mut batch = self.entry_about(&request, "erasure.declined", actor.label(), json!({}));
        batch.delete(&REQUESTS, Cell::text(id));
        self.decide_once(batch, id).await
    }

    /// Returns once the data is out of the tables and this node has tried to clear its files.
    pub async fn approve_erasure(&self, actor: &Actor, id: Id, digest: &str) -> Result<Erased> {
        let actor = &self.recheck(actor).await?;
        actor.directory().require_intact()?;
        let request = self.waiting_erasure(actor, id).await?;
        let extent = self.extent(&request.selection).await?;
        self.check_approval(actor, &request, &extent.goes)?;
        extent.require_no_obstacle()?;
        if extent.digest().to_string() != digest {
            return Err(Error::Stale("What this would erase has changed. Look at it again.".to_owned()));
        }
        let approved = Some((actor.id(), self.now()));
        let request = Request { approved, reason: String::new(), selection: extent.selection(), ..request };
        let facts = json!({ "asked_by": request.by, "via": actor.via(), "erases": request.selection });
        let mut batch = self.entry_about(&request, "erasure.approved", actor.label(), facts);
        self.put_request(&mut batch, &request)?;
        let platform = self.clone();
        // It goes on if the caller goes away.
        let carried_out = self.queue.spawn(async move {
            platform.decide_once(batch, id).await?;
            let erased =
                platform.carry_out_erasure(&request, approved.map_or(Id::NOBODY, |(by, _)| by)).await;
            if let Err(error) = platform.sweep(Rewrite::IfQuick).await {
                tracing::warn!(%error, "the files of an erasure are not cleared yet");
            }
            erased
        });
        carried_out.await?
    }

    /// Drops the requests that have expired, and finishes those whose node stopped.
    pub(super) async fn tend_erasure_requests(&self) -> Result<()> {
        if self.directory().await?.is_held_after_restore() {
            return Ok(());
        }
        for request in self.load_requests(None).await? {
            match request.approved {
                Some((by, at)) if self.now().since(at) > TAKEN_OVER_AFTER => {
                    drop(self.carry_out_erasure(&request, by).await?)
                }
                None if self.now().since(request.at) > LASTS => {
                    let mut batch =
                        self.entry_about(&request, "erasure.expired", ENGINE.to_owned(), json!({}));
                    batch.delete(&REQUESTS, Cell::text(request.id));
                    self.decide_once(batch, request.id).await?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn carry_out_erasure(&self, request: &Request, by: Id) -> Result<Erased> {
        let erased = self.erase(&request.selection, Ground::Approved { request: request.id, by }).await;
        let mut batch = match &erased {
            Ok(_) => Batch::default(),
            Err(Error::Store(_)) => return erased,
            // Such as a hold that was placed after the approval. The message holds only ids.
            Err(why) => {
                self.raise_alarm(&format!("The approved erasure {} was not finished. {why}", request.id))
                    .await;
                self.entry_about(request, "erasure.stopped", ENGINE.to_owned(), json!({}))
            }
        };
        batch.delete(&REQUESTS, Cell::text(request.id));
        self.store.commit(batch).await?;
        erased
    }

    fn check_approval(&self, actor: &Actor, request: &Request, goes: &[Item]) -> Result<()> {
        let (directory, now) = (actor.directory(), self.now());
        for facts in request.facts() {
            self.policy.may_erase(actor, facts, now)?;
        }
        if let Some(other) = goes.iter().find(|item| self.policy.may_erase(actor, item.facts(), now).is_err())
        {
            let (kind, name) = (Kind::as_str(other.kind), directory.character_name(&other.character));
            return Err(Error::Forbidden(format!(
                "This also erases a {kind} of {name}, so it needs someone who approves there too."
            )));
        } else if request.by == actor.id() {
            return Err(Error::Forbidden(
                "You asked for this, so another approver has to approve it.".to_owned(),
            ));
        } else if directory.is_held_after_restore() {
            return Err(Error::Stale(
                "The database was restored and may have lost a legal hold, so this waits until an admin resumes."
                    .to_owned(),
            ));
        }
        let asker = directory.people.get(&request.by).filter(|asker| asker.active);
        let stands = |asker| {
            let chosen = goes.iter().filter(|item| request.selection.has(item)).map(Item::facts);
            request
                .facts()
                .chain(chosen)
                .all(|facts| self.policy.could_work(Principal::on_the_web(directory, asker), facts))
        };
        let gone = || Error::Stale("Whoever asked for this no longer works on these cases.".to_owned());
        asker.is_some_and(|asker| stands(asker)).then_some(()).ok_or_else(gone)
    }

    fn check_declining(&self, actor: &Actor, request: &Request) -> Result<()> {
        request.facts().try_for_each(|facts| match request.by == actor.id() {
            true => self.policy.may_work(actor, facts).map(drop),
            false => self.policy.may_erase(actor, facts, self.now()).map(drop),
        })
    }

    fn view_erasure(&self, actor: &Actor, request: &Request) -> ErasureRequest {
        ErasureRequest {
            id: request.id,
            by: actor.directory().name_of(request.by),
            at: request.at,
            reason: request.reason.clone(),
            chosen: request.selection.len(),
            cannot_approve: self.check_approval(actor, request, &[]).err().map(|why| why.to_string()),
            can_decline: self.check_declining(actor, request).is_ok(),
        }
    }

    async fn shows(&self, actor: &Actor, request: &Request) -> Result<bool> {
        let waits = request.approved.is_none() && self.now().since(request.at) <= LASTS;
        let may_read = |facts: CaseFacts<'_>| {
            let may_be_a_record = facts.opened_by == Id::NOBODY && !request.selection.records.is_empty();
            self.policy.may_read(actor, facts).is_ok()
                && (!may_be_a_record || self.policy.may_read_records(actor, facts.slug).is_ok())
        };
        if !waits || !request.facts().all(may_read) {
            return Ok(false);
        }
        // A case can draw on a source after the request, so the request cannot keep its restrictions.
        let mut closed = Query::select();
        closed.column("id").from(CASES.name).limit(1);
        closed.and_where(Expr::col("id").is_in(request.selection.cases.iter().map(Id::to_string)));
        closed.and_where(self.sources_allow(actor, (CASES.name, "id")).not());
        Ok(self.store.fetch_optional(&closed).await?.is_none())
    }

    async fn waiting_erasure(&self, actor: &Actor, id: Id) -> Result<Request> {
        match self.load_requests(Some(id)).await?.pop() {
            Some(request) if self.shows(actor, &request).await? => Ok(request),
            _ => Err(Error::NotFound("erasure waiting for approval")),
        }
    }

    async fn decide_once(&self, mut batch: Batch, id: Id) -> Result<()> {
        put_mark(&mut batch, &format!("erasure/{id}"), None);
        match self.store.commit(batch).await {
            Err(StoreError::Conflict) => Err(Error::Stale("This has just been decided.".to_owned())),
            done => Ok(done?),
        }
    }

    fn entry_about(&self, request: &Request, kind: &'static str, actor: String, facts: Value) -> Batch {
        let mut batch = Batch::default();
        self.put_entry(&mut batch, kind, actor, Some(request.id), facts);
        batch
    }

    fn put_request(&self, batch: &mut Batch, request: &Request) -> Result<()> {
        let (id, body) = (request.id.to_string(), serde_json::to_string(request)?);
        let seal = self.key.seal(Purpose::ErasureRequest, &[id.as_bytes(), body.as_bytes()]);
        batch.put(&REQUESTS, [id.into(), body.into(), seal[..].into()]);
        Ok(())
    }

    /// A row without its seal is no request.
    async fn load_requests(&self, id: Option<Id>) -> Result<Vec<Request>> {
        let mut query = Query::select();
        query.columns(["id", "body", "seal"]).from(REQUESTS.name).order_by("id", Order::Asc);
        let rows =
            self.store.fetch(query.and_where_option(id.map(|id| Expr::col("id").eq(id.to_string())))).await?;
        let open = |row: &Row| {
            let sealed = [row.text(0)?.as_bytes(), row.text(1)?.as_bytes()];
            let body =
                self.key.verifies(Purpose::ErasureRequest, &sealed, row.bytes(2)?).then_some(row.text(1)?);
            Ok(body.map(serde_json::from_str).transpose()?)
        };
        rows.iter().filter_map(|row| open(row).transpose()).collect()
    }
}
