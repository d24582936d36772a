//! The index of what waits for people: approvals and tasks, most urgent first.

use std::{fmt, str::FromStr, sync::Arc};

use countersign_engine::StepKey;
use countersign_store::{Batch, Cell, Row};
use countersign_types::{Content, Digest, Id, Timestamp};
use sea_query::{Cond, Expr, ExprTrait, JoinType, Order, Query};
use serde_json::Value;

use crate::{
    Actor, Error, ItemId, Page, PageRequest, Platform, Result,
    approvals::Barred,
    cases::{CaseState, Serial, title_of, with_title},
    page::merge_ranges,
    policy::{CaseFacts, Reach},
    tables::{CONTENTS, INBOX},
    waiting::Waiting,
};

#[derive(Debug, Clone, Default)]
pub struct InboxFilter {
    pub character: Option<String>,
    /// Only what the actor can act on, and not all that they may read.
    pub mine: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Approval,
    Task,
    SpotCheck,
}

/// What an approval or a task puts in the index.
#[derive(PartialEq)]
pub struct Listing {
    pub kind: Kind,
    pub step: StepKey,
    /// An approval's risk, or a task's kind.
    pub grade: &'static str,
    /// The proposal, or the task's reason.
    pub content: Digest,
    pub assignee: Option<Id>,
    /// For an approval: what it would do, how many more must approve, and who cannot.
    pub operation: String,
    pub needed: usize,
    pub barred: Barred,
    pub created_at: Timestamp,
    pub due_at: Timestamp,
}

/// A listing read back, with content that matches its digest.
pub struct Listed {
    pub id: ItemId,
    pub slug: String,
    pub opened_by: Id,
    pub case_title: String,
    pub step: StepKey,
    pub step_title: String,
    pub grade: String,
    pub digest: Digest,
    pub content: Arc<Value>,
    pub barred: Barred,
    pub assignee: Option<Id>,
    pub created_at: Timestamp,
    pub due_at: Timestamp,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Approval => "approval",
            Self::Task => "task",
            Self::SpotCheck => "spot_check",
        }
    }
}

impl Listing {
    pub fn new(kind: Kind, step: &StepKey, grade: &'static str, content: Digest, waiting: &Waiting) -> Self {
        let (assignee, created_at, due_at) = (waiting.assignee, waiting.since, waiting.due_at);
        Self {
            kind,
            step: step.clone(),
            grade,
            content,
            assignee,
            operation: String::new(),
            needed: 1,
            barred: Barred::default(),
            created_at,
            due_at,
        }
    }
}

/// Marks each voter with `v:` and each maker with `m:`, so that SQL can find either.
impl fmt::Display for Barred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.voters.iter().try_for_each(|person| write!(f, "v:{person} "))?;
        self.makers.iter().try_for_each(|person| write!(f, "m:{person} "))
    }
}

impl FromStr for Barred {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let marked =
            |mark| text.split(' ').filter_map(|word| word.strip_prefix(mark)?.parse().ok()).collect();
        Ok(Self { voters: marked("v:"), makers: marked("m:") })
    }
}

impl Listed {
    pub fn facts(&self) -> CaseFacts<'_> {
        CaseFacts::of(&self.slug, self.opened_by)
    }
}

pub fn write(batch: &mut Batch, state: &CaseState, serial: Serial, listing: Option<&Listing>) {
    let id = Cell::text(state.item(serial));
    let Some(listing) = listing else { return batch.delete(&INBOX, id) };
    batch.put(
        &INBOX,
        [
            id,
            listing.kind.as_str().into(),
            Cell::text(state.id),
            state.slug.as_str().into(),
            Cell::text(state.opened_by),
            state.title.map(|title| title.to_string()).unwrap_or_default().into(),
            listing.step.as_str().into(),
            listing.grade.into(),
            Cell::text(listing.content),
            listing.operation.as_str().into(),
            (listing.needed as i64).into(),
            listing.assignee.map(|person| person.to_string()).unwrap_or_default().into(),
            Cell::text(&listing.barred),
            listing.created_at.micros().into(),
            listing.due_at.micros().into(),
        ],
    );
}

impl Platform {
    /// `actionable` narrows the list to the cases where the actor might act, if the filter asks for that.
    pub(crate) async fn listed(
        &self,
        actor: &Actor,
        kind: Kind,
        filter: &InboxFilter,
        page: &PageRequest,
        actionable: impl Fn(CaseFacts<'_>) -> bool,
    ) -> Result<Page<Listed>> {
        let rows = page.rows()?;
        let after = page.after(|cursor| {
            let (due_at, id) = cursor.split_once('_')?;
            Some((due_at.parse::<i64>().ok()?, id.parse::<ItemId>().ok()?))
        })?;
        let shown = |case: CaseFacts<'_>| {
            filter.character.as_ref().is_none_or(|slug| slug == case.slug)
                && self.policy.may_read(actor, case).is_ok()
                && (!filter.mine || actionable(case))
        };
        let me = actor.id().to_string();
        let lenient =
            actor.directory().characters.listings().filter(|today| today.oversight.makers_may_approve);
        let makers_may = Expr::col("grade")
            .eq("high")
            .and(Expr::col("slug").is_in(lenient.map(|today| today.slug.as_str())));
        let open_to_me = Cond::all()
            .add(Expr::col("barred").not_like(format!("%v:{me}%")))
            .add(Expr::col("barred").not_like(format!("%m:{me}%")).or(makers_may))
            .add(Expr::col("assignee").is_in(["", &me]));

        let allowed = self.sources_allow(actor, (INBOX.name, "case_id"));
        let range = |reach: &Reach<'_>| {
            Query::select()
                .expr_as(Expr::col("due_at"), "urgency")
                .expr_as(Expr::col("id"), "item")
                .from(INBOX.name)
                .and_where(Expr::col("kind").eq(kind.as_str()).and(reach.rows()))
                .and_where(allowed.clone())
                .cond_where(if filter.mine { open_to_me.clone() } else { Cond::all() })
                .and_where_option(after.map(|(due_at, id)| {
                    Expr::tuple([Expr::col("due_at"), Expr::col("id")])
                        .gt(Expr::tuple([due_at.into(), id.to_string().into()]))
                }))
                .take()
        };
        let ranges = self.policy.reach(actor, shown).iter().map(range).collect();
        let Some(first) = merge_ranges(ranges, ["urgency", "item"], &Order::Asc, rows + 1) else {
            return Ok(Page { items: Vec::new(), next: None });
        };

        let mut query = Query::select();
        query.columns([
            "id",
            "slug",
            "opened_by",
            "step",
            "grade",
            "content",
            "barred",
            "created_at",
            "due_at",
        ]);
        query.columns([("own", "salt"), ("own", "body")]).column("assignee").from_subquery(first, "page");
        query.inner_join(INBOX.name, Expr::col("id").equals("item"));
        let own =
            Expr::col(("own", "owner")).equals("case_id").and(Expr::col(("own", "digest")).equals("content"));
        with_title(query.join_as(JoinType::InnerJoin, CONTENTS.name, "own", own), "case_id");
        query.order_by_columns([("urgency", Order::Asc), ("item", Order::Asc)]);

        let found = self.store.fetch(&query).await?;
        let place =
            |row: &Row| format!("{}_{}", row.int(8).unwrap_or_default(), row.text(0).unwrap_or_default());
        let Page { items: found, next } = Page::cut(found, rows, place);
        let mut items = Vec::with_capacity(found.len());
        for row in found {
            let id: ItemId = row.parse(0)?;
            match self.watch(id.case, read(actor, id, &row)).await {
                Err(Error::Tampered(_)) => {}
                listed => items.push(listed?),
            }
        }
        Ok(Page { items, next })
    }
}

fn read(actor: &Actor, id: ItemId, row: &Row) -> Result<Listed> {
    let (slug, step, digest) = (row.text(1)?, row.parse::<StepKey>(3)?, row.parse(5)?);
    let today = actor.directory().characters.get(slug);
    let defined = today.and_then(|installed| countersign_engine::step(&installed.package.workflow, &step));
    Ok(Listed {
        id,
        slug: slug.to_owned(),
        opened_by: row.parse(2)?,
        case_title: title_of(id.case, row.optional_text(12)?),
        step_title: defined.map_or(step.as_str(), |step| &step.title).to_owned(),
        step,
        grade: row.text(4)?.to_owned(),
        content: Arc::clone(Content::restore(digest, row.bytes(9)?, row.text(10)?)?.value()),
        digest,
        barred: row.parse(6)?,
        assignee: row.text(11)?.parse().ok(),
        created_at: Timestamp::from_micros(row.int(7)?),
        due_at: Timestamp::from_micros(row.int(8)?),
    })
}
