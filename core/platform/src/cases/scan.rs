//! Loads the cases of a screen, with only the content that it shows, in three queries.

use std::collections::HashMap;

use countersign_packages::{Screen, Source, Subject};
use countersign_store::Row;
use countersign_types::{Contents, Digest, Entropy, Id};
use sea_query::{Expr, ExprTrait, Order, Query, SelectStatement};
use serde_json::{Map, Value, json};

use super::{CaseState, CaseStatus, stored::restore, title_of};
use crate::{
    ActionState, Actor, Error, MOST_SCANNED, Platform, Result,
    approvals::Action,
    screens::Scan,
    tables::{CASES, CONTENTS},
};

const MOST_BYTES: usize = 32 << 20;
/// Below what either database takes as parameters of one statement.
const MOST_DIGESTS: usize = 30_000;

impl Platform {
    /// The newest that the actor may read.
    pub(crate) async fn scan_cases(&self, actor: &Actor, slug: &str, screen: &Screen) -> Result<Scan> {
        let only_open = screen.source == Source::OpenCases;
        let mut newest = Query::select();
        newest
            .column("id")
            .from(CASES.name)
            .cond_where(
                self.policy
                    .filter(actor, |case| case.slug == slug && self.policy.may_read(actor, case).is_ok()),
            )
            .and_where_option(
                only_open.then(|| Expr::col("status").is_in(CaseStatus::OPEN.map(CaseStatus::as_str))),
            )
            .order_by("id", Order::Desc)
            .limit(MOST_SCANNED as u64 + 1);
        let mut query = Query::select();
        query.columns(["id", "version", "state", "seal"]).from(CASES.name);
        query.and_where(Expr::col("id").in_subquery(newest)).order_by("id", Order::Desc);
        let rows = self.store.fetch(&query).await?;

        let (mut scan, mut states) = (Scan { cut: rows.len() > MOST_SCANNED, ..Scan::default() }, Vec::new());
        for row in rows.iter().take(MOST_SCANNED) {
            let id = row.parse(0)?;
            let state = self.unseal_state(id, row.int(1)?, row.text(2)?, row.bytes(3)?);
            // The columns are not sealed, so they only narrowed the search.
            states.extend(self.unless_altered(id, state, &mut scan).await?.filter(|state| {
                let wanted = !state.changes_record
                    && state.erased_at.is_none()
                    && (!only_open || state.status().is_open());
                wanted && state.slug == slug && self.policy.may_read(actor, state.facts()).is_ok()
            }));
        }
        scan.cut |= keep_while(&mut states, MOST_DIGESTS, |state| needed(state, screen).count());

        let mut sizes = select(&states, screen);
        sizes.column("owner").expr(Expr::cust("SUM(octet_length(body))")).group_by_col("owner");
        let sizes = self.store.fetch(&sizes).await?;
        let sizes =
            sizes.iter().map(|row| Ok((row.parse(0)?, row.int(1)?))).collect::<Result<HashMap<Id, _>>>()?;
        scan.cut |= keep_while(&mut states, MOST_BYTES, |state| {
            sizes.get(&state.id).map_or(0, |&size| size as usize)
        });

        let mut by_case = HashMap::<Id, Vec<Row>>::new();
        for row in
            self.store.fetch(select(&states, screen).columns(["digest", "salt", "body", "owner"])).await?
        {
            by_case.entry(row.parse(3)?).or_default().push(row);
        }
        for state in states {
            let subject = subject(actor, &state, screen, &by_case.remove(&state.id).unwrap_or_default());
            let subject = self.unless_altered(state.id, subject, &mut scan).await?;
            scan.subjects.extend(subject);
        }
        Ok(scan)
    }

    /// One altered case raises its alarm, and does not take the screen down.
    async fn unless_altered<T>(&self, case: Id, read: Result<T>, scan: &mut Scan) -> Result<Option<T>> {
        match self.watch(case, read).await {
            Err(Error::Tampered(_)) => {
                scan.altered += 1;
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}

/// Drops the cases past the budget, and says whether there were any.
fn keep_while(states: &mut Vec<CaseState>, budget: usize, cost: impl Fn(&CaseState) -> usize) -> bool {
    let mut spent = 0;
    let over = states.iter().position(|state| {
        spent += cost(state);
        spent > budget
    });
    over.inspect(|&first| states.truncate(first)).is_some()
}

fn needed<'a>(state: &'a CaseState, screen: &'a Screen) -> impl Iterator<Item = Digest> + 'a {
    let outputs = screen.steps.iter().filter_map(|id| state.run.get(&id.clone().into())?.output);
    let messages = state.messages.iter().filter(|_| screen.reads_messages).map(|message| message.text);
    [Some(state.input), state.title, state.files]
        .into_iter()
        .flatten()
        .chain(outputs)
        .chain(messages)
        .chain(sent(state, screen).map(|action| action.digest))
}

fn sent<'a>(state: &'a CaseState, screen: &'a Screen) -> impl Iterator<Item = &'a Action> {
    state.actions.values().filter(|action| screen.reads_sent && action.state == ActionState::Confirmed)
}

fn select(states: &[CaseState], screen: &Screen) -> SelectStatement {
    let digests = states.iter().flat_map(|state| needed(state, screen)).map(|digest| digest.to_string());
    let mut query = Query::select();
    query
        .from(CONTENTS.name)
        .and_where(Expr::col("owner").is_in(states.iter().map(|state| state.id.to_string())));
    // As a plain column, the index would be probed with every pair of an owner and a digest.
    query.and_where(Expr::cust("(digest || '')").is_in(digests)).take()
}

fn subject(actor: &Actor, state: &CaseState, screen: &Screen, rows: &[Row]) -> Result<Subject> {
    let contents =
        Contents::new(rows.iter().map(restore).collect::<Result<Vec<_>>>()?, Entropy::from_seed([0; 32]));
    let read = |digest| Ok::<_, Error>(Value::clone(contents.get(digest)?));
    let title = state.title.map(read).transpose()?.and_then(|title| title.as_str().map(str::to_owned));
    let title = title.unwrap_or_else(|| title_of(state.id, None));
    let mut steps = Map::new();
    for id in &screen.steps {
        let Some(run) = state.run.get(&id.clone().into()) else {
            // So that `has(steps.id.output)` is false, and no error, until the step starts.
            steps.insert(id.clone(), json!({}));
            continue;
        };
        let output = run.output.map(read).transpose()?.map(|output| ("output", output));
        steps.insert(id.clone(), output.into_iter().chain([("status", json!(run.status))]).collect());
    }
    let name = |person| actor.directory().name_of(person);
    let messages = state.messages.iter().filter(|_| screen.reads_messages).map(|message| {
        Ok(json!({ "text": read(message.text)?, "by": name(message.by), "at": message.at.to_string() }))
    });
    let sent = sent(state, screen).map(|action| {
        let at = action.cleared_at();
        Ok(json!({ "step": action.step, "at": at.to_string(), "payload": read(action.digest)?.get("payload") }))
    });
    let mut case = json!({
        "id": state.id,
        "title": title,
        "status": state.status(),
        "outcome": state.outcome(),
        "opened_at": state.opened_at.to_string(),
        "opened_by": name(state.opened_by),
        "due_at": state.due_at.map(|at| at.to_string()),
        "files": state.files.map_or(Ok(json!([])), read)?,
        "messages": messages.collect::<Result<Vec<_>>>()?,
        "sent": sent.collect::<Result<Vec<_>>>()?,
    });
    case.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    let variables = vec![("input", read(state.input)?), ("case", case), ("steps", steps.into())];
    Ok(Subject { id: state.id.to_string(), title, variables })
}
