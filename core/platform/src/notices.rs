//! Tells people that something needs their eye. A notice holds ids, never content.

use std::time::Duration;

use countersign_store::{Batch, Cell};
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, JoinType, Order, Query};
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Platform, Result,
    cases::{Draft, title_of, with_title},
    policy::CaseFacts,
    tables::{CASES, NOTICES},
};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Assigned,
    Reminder,
    Escalated,
    Expired,
    Overdue,
}

#[derive(Debug, Clone)]
pub struct Notice {
    pub kind: NoticeKind,
    pub case: Id,
    /// Only the case's number, for someone who may not read it.
    pub case_title: String,
    pub character_name: String,
    pub at: Timestamp,
}

impl NoticeKind {
    pub const ALL: [Self; 5] =
        [Self::Assigned, Self::Reminder, Self::Escalated, Self::Expired, Self::Overdue];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Assigned => "assigned",
            Self::Reminder => "reminder",
            Self::Escalated => "escalated",
            Self::Expired => "expired",
            Self::Overdue => "overdue",
        }
    }
}

impl Draft<'_> {
    pub fn notify(&mut self, people: impl IntoIterator<Item = Id>, kind: NoticeKind) {
        // A backlog must not bury people: they hear of it once a day for each character.
        let about = match kind {
            NoticeKind::Reminder | NoticeKind::Escalated => {
                format!("{}/{}", self.state.slug, self.now.micros() / DAY_MICROS)
            }
            _ => format!("{}/{}", self.state.id, self.version),
        };
        let (case, at) = (self.state.id, self.now.micros());
        for person in people {
            let id = format!("{person}/{}/{about}", kind.as_str());
            self.batch.put(
                &NOTICES,
                [id.into(), Cell::text(person), kind.as_str().into(), Cell::text(case), at.into()],
            );
        }
    }
}

impl Platform {
    /// The actor's latest hundred.
    pub async fn notices(&self, actor: &Actor) -> Result<Vec<Notice>> {
        let mut query = Query::select();
        query.columns(["kind", "case_id", "created_at", "slug", "opened_by"]).from(NOTICES.name);
        query.join(JoinType::InnerJoin, CASES.name, Expr::col((CASES.name, "id")).equals("case_id"));
        with_title(&mut query, "case_id");
        query
            .and_where(Expr::col("person").eq(actor.id().to_string()))
            .order_by("created_at", Order::Desc)
            .limit(100);
        let mut notices = Vec::new();
        for row in self.store.fetch(&query).await? {
            let (kind, case, slug) = (row.text(0)?, row.parse(1)?, row.text(3)?);
            let readable = self.policy.may_read(actor, CaseFacts { slug, opened_by: row.parse(4)? }).is_ok();
            let Some(kind) = NoticeKind::ALL.into_iter().find(|known| known.as_str() == kind) else {
                continue;
            };
            if readable || (kind == NoticeKind::Escalated && self.is_admin(actor)) {
                let case_title = title_of(case, row.optional_text(5)?.filter(|_| readable));
                let character_name = actor.directory().character_name(slug);
                notices.push(Notice {
                    kind,
                    case,
                    case_title,
                    character_name,
                    at: Timestamp::from_micros(row.int(2)?),
                });
            }
        }
        Ok(notices)
    }

    pub(crate) async fn forget_old_notices(&self) -> Result<()> {
        let cut_off = self.now().micros() - KEPT_FOR.as_micros() as i64;
        let mut old = Query::select();
        old.column("id").from(NOTICES.name).and_where(Expr::col("created_at").lt(cut_off)).limit(1000);
        let mut batch = Batch::default();
        for row in self.store.fetch(&old).await? {
            batch.delete(&NOTICES, row.text(0)?);
        }
        Ok(self.store.commit(batch).await?)
    }
}
