//! Tells people that something needs their eye. A notice holds ids, never content.

use std::time::Duration;

use countersign_store::{Batch, Cell, OnConflict, Table};
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, JoinType, Order, Query};
use serde::{Deserialize, Serialize};

use crate::{
    Actor, ItemId, Platform, Result,
    authority::Directory,
    cases::{Draft, Serial, title_of, with_title},
    policy::CaseFacts,
    tables::{CASES, NOTICES},
};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Begins the kind of a notice about one approval, before its serial.
const APPROVAL: &str = "approval ";
const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Assigned,
    Reminder,
    Escalated,
    Expired,
    Overdue,
    /// A workflow's `internal.notify`.
    Told,
    /// Its case is the one whose objection did it.
    AutonomyLowered,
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
    pub const ALL: [Self; 7] = [
        Self::Assigned,
        Self::Reminder,
        Self::Escalated,
        Self::Expired,
        Self::Overdue,
        Self::Told,
        Self::AutonomyLowered,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Assigned => "assigned",
            Self::Reminder => "reminder",
            Self::Escalated => "escalated",
            Self::Expired => "expired",
            Self::Overdue => "overdue",
            Self::Told => "told",
            Self::AutonomyLowered => "autonomy_lowered",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Assigned => "Something was assigned to you:",
            Self::Reminder => "Work is waiting for you, such as:",
            Self::Escalated => "Work has waited too long, such as:",
            Self::Expired => "Something expired before anyone dealt with it:",
            Self::Overdue => "A case has passed its deadline:",
            Self::Told => "A case asks for your attention:",
            Self::AutonomyLowered => {
                "A character has less autonomy now, since people objected to actions such as:"
            }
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
        people.into_iter().for_each(|person| self.put_notice(person, kind.as_str(), &about));
    }

    /// These show only in chats. On the web the inbox itself says it.
    pub fn ask_in_chats(&mut self, approvers: Vec<Id>, action: Serial) {
        let (kind, about) = (format!("{APPROVAL}{action}"), format!("{}/{}", self.state.id, self.version));
        approvers.into_iter().for_each(|person| self.put_notice(person, &kind, &about));
    }

    fn put_notice(&mut self, person: Id, kind: &str, about: &str) {
        let case = self.state.id;
        self.platform.put_notice(&mut self.batch, self.directory, (person, kind, about), case, self.now);
    }
}

impl Platform {
    /// A person gets one notice of a kind about one thing.
    pub(crate) fn put_notice(
        &self,
        batch: &mut Batch,
        directory: &Directory,
        (person, kind, about): (Id, &str, &str),
        case: Id,
        at: Timestamp,
    ) {
        let reachable =
            self.gateway.mailer().is_some() || directory.chat_links().any(|link| link.person == person);
        let (id, case, at) = (format!("{person}/{kind}/{about}"), Cell::text(case), at.micros());
        batch.put(
            &NOTICES,
            [
                id.into(),
                Cell::text(person),
                kind.into(),
                case,
                at.into(),
                if reachable { at } else { 0 }.into(),
            ],
        );
    }
}

/// A notice on its way to a chat or a mailbox.
pub struct Outgoing {
    pub id: String,
    pub person: Id,
    pub case: Id,
    pub subject: Subject,
    kind: String,
    created_at: i64,
}

pub enum Subject {
    Approval(ItemId),
    News(NoticeKind),
}

impl Outgoing {
    /// `None` once it has gone, or never will.
    pub fn reschedule(&self, batch: &mut Batch, again: Option<Timestamp>) {
        static SENT: Table = Table { on_conflict: OnConflict::Replace, ..NOTICES };
        let again =
            again.map(Timestamp::micros).filter(|&again| again < self.created_at + DAY_MICROS).unwrap_or(0);
        batch.put(
            &SENT,
            [
                self.id.as_str().into(),
                Cell::text(self.person),
                self.kind.as_str().into(),
                Cell::text(self.case),
                self.created_at.into(),
                again.into(),
            ],
        );
    }
}

impl Platform {
    /// The actor's latest hundred.
    pub async fn notices(&self, actor: &Actor) -> Result<Vec<Notice>> {
        let mut query = Query::select();
        query.columns(["kind", "case_id", "created_at", "slug", "opened_by"]).from(NOTICES.name);
        query.join(JoinType::InnerJoin, CASES.name, Expr::col((CASES.name, "id")).equals("case_id"));
        with_title(&mut query, "case_id");
        query.expr(Expr::case(self.sources_allow(actor, (CASES.name, "id")), 1i64).finally(0i64));
        query.and_where(Expr::col("kind").not_like(format!("{APPROVAL}%")));
        query
            .and_where(Expr::col("person").eq(actor.id().to_string()))
            .order_by("created_at", Order::Desc)
            .limit(100);
        let mut notices = Vec::new();
        for row in self.store.fetch(&query).await? {
            let (kind, case, slug) = (row.text(0)?, row.parse(1)?, row.text(3)?);
            let readable =
                self.policy.may_read(actor, CaseFacts::of(slug, row.parse(4)?)).is_ok() && row.int(6)? == 1;
            let Some(kind) = NoticeKind::named(kind) else { continue };
            let is_for_admins = matches!(kind, NoticeKind::Escalated | NoticeKind::AutonomyLowered);
            if readable || (is_for_admins && self.is_admin(actor)) {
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

    pub(crate) async fn outgoing_notices(&self) -> Result<Vec<Outgoing>> {
        let mut query = Query::select();
        query.columns(["id", "person", "kind", "case_id", "created_at"]).from(NOTICES.name);
        query
            .and_where(Expr::col("send_at").between(1i64, self.now().micros()))
            .order_by("send_at", Order::Asc)
            .limit(200);
        let rows = self.store.fetch(&query).await?;
        let outgoing = rows.iter().map(|row| {
            let (kind, case) = (row.text(2)?, row.parse(3)?);
            let subject = match kind.strip_prefix(APPROVAL).and_then(|serial| serial.parse().ok()) {
                Some(serial) => Subject::Approval(ItemId { case, serial }),
                None => Subject::News(NoticeKind::named(kind).unwrap_or(NoticeKind::Told)),
            };
            Ok(Outgoing {
                id: row.text(0)?.to_owned(),
                person: row.parse(1)?,
                case,
                subject,
                kind: kind.to_owned(),
                created_at: row.int(4)?,
            })
        });
        outgoing.collect()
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
