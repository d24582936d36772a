//! The dashboard's figures, over the cases that the reader may read.

use std::collections::BTreeMap;

use countersign_store::Row;
use countersign_types::Timestamp;
use sea_query::{Expr, ExprTrait, Query, SelectStatement, UnionType};

use super::{
    CASE_COUNTS, DECISION_TIMES, audience,
    counts::{ABSTENTIONS, CLOSED, DAY_MICROS, DECIDED, MODEL_STEPS, OPEN, OPENED, day_of},
};
use crate::{Actor, Error, Platform, Result, policy::Reach};

const MOST_DAYS: u32 = 366;

/// Open cases are counted by the first of these that their age in days does not pass, and last the older.
pub const AGES: [i64; 4] = [0, 2, 7, 30];

#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub total: Figures,
    /// By slug.
    pub characters: BTreeMap<String, Figures>,
    /// Every day of the period, the earliest first.
    pub days: Vec<DayFigures>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Figures {
    pub opened: i64,
    pub closed: i64,
    /// Open now, whatever the period, by [`AGES`].
    pub open: [i64; AGES.len() + 1],
    /// Proposals that people decided in the period, by [`DECISION_TIMES`].
    pub decisions: [i64; DECISION_TIMES.len() + 1],
    /// Of the cases opened in the period: their model steps, and how many went to a person.
    pub model_steps: i64,
    pub abstentions: i64,
}

#[derive(Debug, Clone)]
pub struct DayFigures {
    /// Midnight in UTC.
    pub start: Timestamp,
    pub opened: i64,
    pub closed: i64,
}

impl Figures {
    /// Where among [`DECISION_TIMES`] the middle decision lies.
    pub fn median_decision(&self) -> Option<usize> {
        let (all, mut so_far) = (self.decisions.iter().sum::<i64>(), 0);
        self.decisions.iter().position(|count| {
            so_far += count;
            all > 0 && so_far * 2 >= all
        })
    }

    fn add(&mut self, measure: &str, age: i64, amount: i64) {
        let figure = match measure {
            OPENED => Some(&mut self.opened),
            CLOSED => Some(&mut self.closed),
            MODEL_STEPS => Some(&mut self.model_steps),
            ABSTENTIONS => Some(&mut self.abstentions),
            OPEN => self.open.get_mut(AGES.partition_point(|&limit| limit < age)),
            _ => measure
                .strip_prefix(DECIDED)
                .and_then(|took| self.decisions.get_mut(took.parse::<usize>().ok()?)),
        };
        figure.into_iter().for_each(|figure| *figure += amount);
    }
}

impl Statistics {
    /// Takes a row of [`amounts`], if it is of a character that was asked for.
    fn add(&mut self, slug: &str, row: &Row, sign: i64, today: i64) -> Result<()> {
        let Some(figures) = self.characters.get_mut(slug) else { return Ok(()) };
        let (measure, age, amount) = (row.text(1)?, today - row.int(2)?, sign * row.int(3)?);
        figures.add(measure, age, amount);
        self.total.add(measure, age, amount);
        match (measure, usize::try_from(age).ok().and_then(|age| self.days.iter_mut().nth_back(age))) {
            (OPENED, Some(day)) => day.opened += amount,
            (CLOSED, Some(day)) => day.closed += amount,
            _ => {}
        }
        Ok(())
    }
}

impl Platform {
    /// For the last `days` days in UTC, today included. It trails the cases by a few seconds.
    pub async fn statistics(&self, actor: &Actor, character: Option<&str>, days: u32) -> Result<Statistics> {
        if !(1..=MOST_DAYS).contains(&days) {
            return Err(Error::invalid("days", format!("must be from 1 to {MOST_DAYS}")));
        }
        let today = day_of(self.now());
        let first = today + 1 - i64::from(days);
        let day = |day| DayFigures { start: Timestamp::from_micros(day * DAY_MICROS), opened: 0, closed: 0 };
        let mut statistics = Statistics { days: (first..=today).map(day).collect(), ..Statistics::default() };
        let reaches = self.policy.reach(actor, |case| {
            character.is_none_or(|slug| slug == case.slug) && self.policy.may_read(actor, case).is_ok()
        });

        for Reach { slug, reader, own, others } in reaches {
            statistics.characters.insert(slug.to_owned(), Figures::default());
            // Everyone's cases, less the reader's own or only those.
            let parts = [
                (String::new(), i64::from(others)),
                (reader.to_string(), i64::from(own) - i64::from(others)),
            ];
            for (opener, sign) in parts.into_iter().filter(|&(_, sign)| sign != 0) {
                let which = Expr::col("opened_by").eq(opener).and(Expr::col("slug").eq(slug));
                for row in self.store.fetch(&amounts(which, first)).await? {
                    statistics.add(slug, &row, sign, today)?;
                }
            }
        }
        let (rights, openers) = (self.rights(actor), [String::new(), actor.id().to_string()]);
        for row in self
            .store
            .fetch(&amounts(Expr::col("opened_by").is_in(openers).and(audience::rows()), first))
            .await?
        {
            if let Some(slug) = rights.admit(row.text(0)?) {
                statistics.add(slug, &row, 1, today)?;
            }
        }
        Ok(statistics)
    }

    /// Over all of a character's cases, each measure from `first` on in the alphabet.
    pub(crate) async fn sums_from(&self, slug: &str, first: &str, days: i64) -> Result<Vec<(String, i64)>> {
        let mut sums = Query::select();
        sums.column("measure").expr(Expr::cust("CAST(SUM(amount) AS BIGINT)")).from(CASE_COUNTS.name);
        sums.and_where(Expr::col("opened_by").eq("").and(Expr::col("slug").eq(slug)));
        sums.and_where(Expr::col("measure").gte(first).and(Expr::col("day").gt(day_of(self.now()) - days)));
        let sums = self.store.fetch(sums.group_by_col("measure")).await?;
        sums.iter().map(|row| Ok((row.text(0)?.to_owned(), row.int(1)?))).collect()
    }
}

/// Each slug, measure, day and amount. Measures that no figure shows by day come as one sum.
fn amounts(which: Expr, first_day: i64) -> SelectStatement {
    let mut rows = Query::select();
    rows.columns(["slug", "measure"]).from(CASE_COUNTS.name).and_where(which);
    rows.and_where(Expr::col("day").gte(first_day).or(Expr::col("measure").eq(OPEN)));
    rows.and_where(Expr::col("measure").lt(crate::autonomy::RECORD_PREFIX));
    let mut sums = rows.clone();
    sums.exprs([Expr::cust("0"), Expr::cust("CAST(SUM(amount) AS BIGINT)")])
        .group_by_columns(["slug", "measure"]);
    sums.and_where(Expr::col("measure").is_not_in([OPENED, CLOSED, OPEN]));
    rows.columns(["day", "amount"]).and_where(Expr::col("measure").is_in([OPENED, CLOSED, OPEN]));
    rows.and_where(Expr::cust("amount <> 0")).union(UnionType::All, sums).take()
}
