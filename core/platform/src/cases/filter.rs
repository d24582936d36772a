//! Which cases a list shows, and how that is written in an address.

use chrono::{Days, NaiveDate};
use chrono_tz::Tz;
use countersign_types::{Id, Timestamp};
use sea_query::{Cond, Expr, ExprTrait};
use serde_json::json;

use super::CaseStatus;
use crate::{Actor, Error, Result};

/// A case must meet every part that is set.
#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub character: Option<String>,
    pub status: Option<CaseStatus>,
    /// Neither done nor cancelled.
    pub open: bool,
    pub outcome: Option<String>,
    pub assignee: Option<Assignee>,
    pub opened_by_me: bool,
    /// Open, and past its deadline.
    pub overdue: bool,
    pub opened_from: Option<Timestamp>,
    pub opened_before: Option<Timestamp>,
    /// Words to search for. What they find comes newest first.
    pub words: Option<String>,
    pub order: CaseOrder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Assignee {
    Me,
    Nobody,
    Person(Id),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CaseOrder {
    #[default]
    Newest,
    Oldest,
    /// Open cases with a deadline, the earliest first; then the rest, newest first.
    Deadline,
}

impl CaseFilter {
    /// Reads the parameters of an address, which `docs/finding-cases.md` lists. A blank one counts as absent.
    pub fn from_parameters(parameter: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let given =
            |name: &str| parameter(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let flag = |name| match given(name).as_deref() {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            Some(_) => Err(Error::invalid(name, "must be `true` or `false`")),
        };
        let zone = given("zone").map_or(Ok(Tz::UTC), |zone| zone.parse());
        let time = |name, days_later| {
            let read = |text: String| {
                let zone =
                    zone.map_err(|_| Error::invalid("zone", "must be a name such as Europe/Berlin"))?;
                let day = text
                    .parse::<NaiveDate>()
                    .ok()
                    .and_then(|day| day.checked_add_days(Days::new(days_later)));
                // Where clocks jump at midnight, the day begins an hour or two later.
                let start = (0..24)
                    .find_map(|hour| day?.and_hms_opt(hour, 0, 0)?.and_local_timezone(zone).earliest());
                let time = start.map(|start| start.to_utc().into()).or(Timestamp::parse(&text));
                time.ok_or_else(|| Error::invalid(name, "must be a date, such as 2027-03-31"))
            };
            given(name).map(read).transpose()
        };
        let state = given("state");
        let status = state.as_deref().filter(|&state| state != "open").map(str::parse).transpose();
        let states =
            |()| Error::invalid("state", format!("must be `open` or one of {}", json!(CaseStatus::ALL)));
        let assignee = given("assignee").map(|who| match who.as_str() {
            "me" => Ok(Assignee::Me),
            "nobody" => Ok(Assignee::Nobody),
            id => id.parse().map(Assignee::Person),
        });
        let assignees = |_| Error::invalid("assignee", "must be `me`, `nobody` or a person's id");
        let filter = Self {
            character: given("character"),
            status: status.map_err(states)?,
            open: state.as_deref() == Some("open"),
            outcome: given("outcome"),
            assignee: assignee.transpose().map_err(assignees)?,
            opened_by_me: flag("opened_by_me")?,
            overdue: flag("overdue")?,
            opened_from: time("from", 0)?,
            opened_before: time("to", 1)?,
            words: given("q"),
            order: match given("sort").as_deref() {
                None | Some("newest") => CaseOrder::Newest,
                Some("oldest") => CaseOrder::Oldest,
                Some("deadline") => CaseOrder::Deadline,
                Some(_) => return Err(Error::invalid("sort", "must be `newest`, `oldest` or `deadline`")),
            },
        };
        match filter.opened_from.zip(filter.opened_before) {
            Some((from, before)) if before <= from => Err(Error::invalid("to", "must not be before `from`")),
            _ => Ok(filter),
        }
    }

    pub(crate) fn statuses(&self) -> impl Iterator<Item = CaseStatus> {
        CaseStatus::ALL.into_iter().filter(|&status| {
            self.status.is_none_or(|wanted| wanted == status)
                && (status.is_open() || !(self.open || self.overdue))
                && (status == CaseStatus::Done || self.outcome.is_none())
        })
    }

    pub(crate) fn asks_about_content(&self) -> bool {
        self.outcome.is_some() || self.words.is_some()
    }

    /// The assignee asked for, if that is a person.
    pub(crate) fn person(&self, actor: &Actor) -> Option<Id> {
        match self.assignee? {
            Assignee::Me => Some(actor.id()),
            Assignee::Person(person) => Some(person),
            Assignee::Nobody => None,
        }
    }

    /// All that it asks of a row of `cases` beyond its character, opener and status. A database
    /// uses a partial index only if the query repeats its condition, as `assignee <> ''` does.
    pub(crate) fn rows(&self, actor: &Actor, now: Timestamp) -> Cond {
        let assigned_to =
            |person: Id| Expr::col("assignee").eq(person.to_string()).and(Expr::cust("assignee <> ''"));
        Cond::all()
            .add_option(
                self.outcome.as_ref().map(|outcome| Expr::col("outcome").eq(outcome.replace('\0', " "))),
            )
            .add_option(self.person(actor).map(assigned_to))
            .add_option((self.assignee == Some(Assignee::Nobody)).then(|| Expr::cust("assignee = ''")))
            .add_option(self.overdue.then(|| has_deadline().and(Expr::col("due_at").lte(now.micros()))))
            .add_option(self.opened_from.map(|from| Expr::col("opened_at").gte(from.micros())))
            .add_option(self.opened_before.map(|before| Expr::col("opened_at").lt(before.micros())))
    }
}

/// The rows of the index `cases_by_deadline`.
pub fn has_deadline() -> Expr {
    Expr::cust("due_at > 0 AND status <> 'done' AND status <> 'cancelled'")
}
