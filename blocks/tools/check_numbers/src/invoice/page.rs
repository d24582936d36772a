//! What a page says about its own amounts.

use std::collections::BTreeSet;

use countersign_evidence::{Conventions, amounts_in, currencies_in};
use rust_decimal::Decimal;

use super::{
    Origin, labels,
    sheet::{Sheet, distinct},
    sums::{Role, Sum, Sums},
    words::Words,
};

/// A heading, and not a sentence that mentions one.
const LONGEST_HEADING: usize = 6;

pub struct Page<'a> {
    pub sheet: Sheet<'a>,
    pub sums: Sums,
    /// The amounts that it calls a total, or says are to be paid.
    called: Vec<Sum>,
    /// Of each reading of each number.
    sizes: BTreeSet<Decimal>,
    adjustments: BTreeSet<Decimal>,
    /// Its heading calls it a credit note.
    titled_credit: bool,
    /// Some short row does, which may be about another document.
    says_credit: bool,
}

impl<'a> Page<'a> {
    pub fn new(text: &'a str, conventions: Conventions) -> Self {
        let sheet = Sheet::new(text);
        let mut sums = Sums::new(&sheet, conventions);
        // Nothing that is added or multiplied later can overflow.
        sums.all.retain(|sum| sum.size < super::TOO_MUCH.into());
        sums.taxes.retain(|size| *size < super::TOO_MUCH.into());
        let says_total =
            |sum: &Sum| sheet.rows.get(sum.row).is_some_and(|row| labels::TOTAL.is_match(row.text));
        let mut called = Vec::from_iter(
            sums.all.iter().filter(|sum| matches!(sum.role, Role::Total | Role::Due)).cloned(),
        );
        if called.iter().all(|sum| !sum.money) {
            called
                .extend(sums.of(Role::Paid).chain(sums.of(Role::Net)).filter(|sum| says_total(sum)).cloned());
        }
        let sizes = sheet
            .rows
            .iter()
            .flat_map(|row| amounts_in(row.text, conventions))
            .map(|amount| amount.value.abs());
        let is_heading = |text: &str| {
            text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count()
                <= LONGEST_HEADING
        };
        let priced = BTreeSet::from_iter(sums.money().map(|sum| sum.row));
        let is_self_billed = labels::SELF_BILLED.is_match(text);
        let short = sheet.rows.iter().enumerate().filter(|(at, _)| !priced.contains(at) && !is_self_billed);
        let short = short.flat_map(|(at, row)| row.cells.iter().map(move |cell| (at, *cell)));
        let mut short = short.filter(|(_, cell)| is_heading(cell));
        let says_credit = short.clone().any(|(_, cell)| labels::CREDIT_NOTE.is_match(cell));
        let title = short.find(|(_, cell)| {
            labels::CREDIT_TITLE.is_match(cell)
                || (labels::TITLE.is_match(cell) && !labels::CUSTOMER.is_match(cell))
        });
        let above_totals = |at: usize| called.iter().all(|sum| !sum.money || at < sum.row);
        let titled_credit =
            title.is_some_and(|(at, cell)| labels::CREDIT_TITLE.is_match(cell) && above_totals(at));
        Self {
            sizes: sizes.chain(sums.all.iter().map(|sum| sum.size)).collect(),
            adjustments: sums.of(Role::Adjustment).chain(sums.of(Role::Paid)).map(|sum| sum.size).collect(),
            titled_credit,
            says_credit,
            sheet,
            sums,
            called,
        }
    }

    pub fn has(&self, size: Decimal) -> bool {
        self.sizes.contains(&size)
    }

    pub fn is_adjustment(&self, size: Decimal) -> bool {
        self.adjustments.contains(&size)
    }

    pub fn largest(&self) -> Option<Decimal> {
        self.called.iter().filter(|called| called.money).map(|called| called.size).max()
    }

    fn calling(&self, size: Decimal) -> impl Iterator<Item = &Sum> {
        self.called.iter().filter(move |called| called.size == size)
    }

    pub fn is_credit(&self, total: Decimal) -> bool {
        let signs = || self.calling(total).map(|called| called.value < Decimal::ZERO);
        self.titled_credit || (signs().next().is_some() && signs().all(|negative| negative))
    }

    /// For each sign or code on the total's rows, the currencies that it can stand for.
    pub fn currencies_beside(&self, total: Decimal) -> Vec<Vec<&'static str>> {
        let own = distinct(
            self.calling(total).map(|called| called.currencies.clone()).filter(|own| !own.is_empty()),
        );
        let rows = distinct(self.calling(total).map(|called| called.row)).into_iter();
        let rows = rows.filter_map(|row| self.sheet.rows.get(row)).flat_map(|row| currencies_in(row.text));
        if own.is_empty() { distinct(rows) } else { own }
    }

    /// Once a total `adds_up` from other figures, a sum that it is part of must stand below it to count.
    pub fn doubt_total(&self, total: Decimal, adds_up: bool) -> Option<String> {
        if !self.has(total) {
            return Some(format!("The total {total} is not on the page."));
        } else if let Some(larger) = self.largest().filter(|largest| *largest > total) {
            return Some(format!("The page has a larger total than {total}: {larger}."));
        }
        let Some(first) = self.calling(total).next() else {
            return Some(format!("The page does not call {total} its total."));
        };
        let money = BTreeSet::from_iter(self.sums.money().map(|sum| sum.size));
        let whole = self.sums.money().find(|whole| {
            let more = whole.size - total;
            // A subtotal is the total plus its discount.
            let is_undiscounted = whole.role == Role::Net && self.is_adjustment(more);
            more > Decimal::ZERO
                && money.contains(&more)
                && !(adds_up && (whole.row < first.row || is_undiscounted))
        });
        whole.filter(|_| !total.is_zero()).map(|whole| {
            format!(
                "{total} may be only a part: with {} it makes {}, also on the page.",
                whole.size - total,
                whole.size
            )
        })
    }

    pub fn doubt_payable(&self, payable: Decimal, total: Decimal) -> Option<String> {
        let due = || self.called.iter().filter(|called| called.role == Role::Due);
        match due().rfind(|called| called.money) {
            _ if payable != total && !self.has(payable) => {
                Some(format!("The amount left to pay, {payable}, is not on the page."))
            }
            Some(_) if due().any(|called| called.size == payable) => None,
            Some(asked) => Some(format!("The page asks for {}, and not for {payable}.", asked.value)),
            None if payable != total
                && self.calling(payable).next().is_none()
                && !self.has(total - payable) =>
            {
                Some(format!("The page does not show why only {payable} is left to pay."))
            }
            None => None,
        }
    }

    pub fn doubt_sign(&self, total: Decimal, credit: bool) -> Option<String> {
        match (credit, self.says_credit || self.is_credit(total)) {
            (true, false) => Some("It was read as a credit note, and the page does not show one.".to_owned()),
            (false, true) => {
                Some("It was read as an invoice, and the page looks like a credit note.".to_owned())
            }
            _ => None,
        }
    }

    pub fn doubt_currency(
        &self,
        code: &str,
        total: Decimal,
        origin: Origin,
        words: &Words,
    ) -> Option<String> {
        let (beside, anywhere) = (self.currencies_beside(total), currencies_in(self.sheet.text));
        let fits = |named: &Vec<&str>| named.contains(&code);
        if !anywhere.iter().any(fits) && !words.has(code) {
            Some(format!("The currency {code} is not on the page."))
        } else if !beside.is_empty() && !beside.iter().any(fits) {
            Some(format!("The page gives its total in another currency than {code}."))
        } else {
            // Code leaves a currency to others only where the page does not settle it.
            let is_sole =
                |named: &[Vec<&str>]| named.iter().any(|named| *named == [code]) && named.iter().all(fits);
            (origin == Origin::Copied && !is_sole(&beside) && !is_sole(&anywhere))
                .then(|| format!("The page can mean several currencies, so the total may not be in {code}."))
        }
    }
}
