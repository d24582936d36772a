//! Holds an invoice's values against its page. That a figure is somewhere on the page is not enough:
//! the total must be what the page calls its total.

mod page;
#[cfg(test)]
mod tests;
mod words;

use countersign_evidence::{Conventions, DecimalMark, Figures, Status, read_amount, read_date};
use page::Page;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use words::{Words, key};

pub const INVOICE: &str = "invoice";
pub const CREDIT_NOTE: &str = "credit_note";
const MOST_LETTERS: usize = 140;
const MOST_DECIMALS: u32 = 3;
const TOO_MUCH: i64 = 1_000_000_000_000;

/// A value that is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invoice {
    pub kind: String,
    pub supplier: String,
    pub tax_id: String,
    pub number: String,
    pub date: String,
    pub due_date: String,
    pub currency: String,
    pub net: String,
    pub tax: String,
    pub total: String,
    /// The total, less what was paid in advance.
    pub payable: String,
    pub account: String,
    pub order: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From the page, as it is written there.
    Copied,
    /// By the sender's system or by a person, in plain decimals and ISO dates.
    Stated,
}

#[derive(Serialize)]
pub struct Checked {
    pub ok: bool,
    /// Nothing needed is missing or unreadable, and the amounts add up.
    pub complete: bool,
    pub doubts: Vec<String>,
    /// In plain decimals and ISO dates. A credit note's amounts are negative.
    pub invoice: Invoice,
    /// The invoice's own account, and every IBAN on the page.
    pub accounts: Vec<String>,
    pub keys: Keys,
}

#[derive(Serialize)]
pub struct Keys {
    pub supplier: String,
    pub number: String,
}

impl Invoice {
    /// What followed from a corrected amount is worked out again.
    pub(crate) fn corrected(mut self, mut by: Self) -> Self {
        if !by.total.is_empty() && self.payable == self.total {
            self.payable.clear();
        }
        if !by.total.is_empty() || !by.tax.is_empty() {
            self.net.clear();
        }
        if by.kind == INVOICE {
            self.total = self.total.trim_start_matches('-').to_owned();
        }
        for (value, correction) in self.fields().into_iter().zip(by.fields()) {
            match correction.trim() {
                "" => {}
                "-" => value.clear(),
                correction => correction.clone_into(value),
            }
        }
        self
    }

    fn fields(&mut self) -> [&mut String; 13] {
        let Self { kind, supplier, tax_id, number, date, due_date, currency, .. } = self;
        let (net, tax, total, payable) = (&mut self.net, &mut self.tax, &mut self.total, &mut self.payable);
        let (account, order) = (&mut self.account, &mut self.order);
        [kind, supplier, tax_id, number, date, due_date, currency, net, tax, total, payable, account, order]
    }
}

struct Checker {
    origin: Origin,
    conventions: Conventions,
    /// These keep the invoice from being booked.
    gaps: Vec<String>,
    doubts: Vec<String>,
}

pub fn check(mut invoice: Invoice, origin: Origin, text: &str, conventions: Conventions) -> Checked {
    let mut checker = Checker { origin, conventions, gaps: Vec::new(), doubts: Vec::new() };
    for value in invoice.fields() {
        let words =
            value.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        *value = words.collect::<Vec<_>>().join(" ").chars().take(MOST_LETTERS).collect();
    }
    let (words, page) = (Words::new(text), Page::new(text, conventions));
    checker.names(&mut invoice, &words);
    checker.dates(&mut invoice, &Figures::new(text, conventions));
    checker.amounts(&mut invoice, &page, &words);

    let mut accounts = words::ibans(text);
    accounts.extend(Some(invoice.account.clone()).filter(|account| !account.is_empty()));
    let Checker { mut gaps, doubts, .. } = checker;
    let complete = gaps.is_empty();
    gaps.extend(doubts);
    let keys = Keys { supplier: key(&invoice.supplier), number: key(&invoice.number) };
    Checked { ok: gaps.is_empty(), complete, doubts: gaps, invoice, accounts: Vec::from_iter(accounts), keys }
}

impl Checker {
    fn names(&mut self, invoice: &mut Invoice, words: &Words) {
        for code in [&mut invoice.tax_id, &mut invoice.account, &mut invoice.currency] {
            *code = key(code);
        }
        if invoice.currency.len() != 3 || !invoice.currency.bytes().all(|byte| byte.is_ascii_uppercase()) {
            invoice.currency.clear();
            self.gaps.push("The currency is missing, or is no code such as EUR.".to_owned());
        }
        for (name, value, needed) in [
            ("supplier", &invoice.supplier, true),
            ("number", &invoice.number, true),
            ("tax id", &invoice.tax_id, false),
            ("bank account", &invoice.account, false),
            ("order number", &invoice.order, false),
        ] {
            match key(value) {
                key if key.is_empty() => self.gaps.extend(needed.then(|| format!("The {name} is missing."))),
                key if words.has(&key) => {}
                _ => self.doubts.push(format!("The {name} “{value}” is not on the page.")),
            }
        }
    }

    fn dates(&mut self, invoice: &mut Invoice, figures: &Figures) {
        if invoice.date.is_empty() {
            self.gaps.push("The date is missing.".to_owned());
        }
        // A sender's system works out a due date that its page gives only as "within 30 days".
        let dates = [
            ("date", &mut invoice.date, true),
            ("due date", &mut invoice.due_date, self.origin == Origin::Copied),
        ];
        for (name, value, shown) in dates.into_iter().filter(|(_, value, _)| !value.is_empty()) {
            let written = std::mem::take(value);
            match read_date(&written, self.conventions) {
                Ok(date) => *value = date.to_string(),
                Err(why) => self.gaps.push(format!("The {name} “{written}” {why}.")),
            }
            if shown && figures.check(value).iter().any(|found| found.status == Status::Missing) {
                self.doubts.push(format!("The {name} {value} is not on the page."));
            }
        }
        if !invoice.due_date.is_empty() && invoice.due_date < invoice.date {
            self.doubts.push(format!("The due date {} lies before the invoice's date.", invoice.due_date));
        }
    }

    fn amount(&mut self, name: &str, written: &mut String) -> Option<Decimal> {
        let written = Some(std::mem::take(written)).filter(|written| !written.is_empty())?;
        let mark = (self.origin == Origin::Stated).then_some(DecimalMark::Point);
        let fits =
            |value: Decimal| value.normalize().scale() <= MOST_DECIMALS && value.abs() < TOO_MUCH.into();
        let why = match read_amount(&written, self.conventions.stated(mark, None)) {
            Ok(amount) if !amount.percent && fits(amount.value) => return Some(amount.value),
            Ok(_) => "is no amount of money".to_owned(),
            Err(why) => why.to_string(),
        };
        self.gaps.push(format!("The {name} “{written}” {why}."));
        None
    }

    /// Pages print a credit with or without its sign, so sizes are compared, and the sign by itself.
    fn amounts(&mut self, invoice: &mut Invoice, page: &Page, words: &Words) {
        self.gaps.extend(invoice.total.is_empty().then(|| "The total is missing.".to_owned()));
        let signed = self.amount("total", &mut invoice.total);
        let credit = invoice.kind == CREDIT_NOTE || signed.is_some_and(|total| total < Decimal::ZERO);
        if credit { CREDIT_NOTE } else { INVOICE }.clone_into(&mut invoice.kind);
        let show = |size: Decimal| {
            let mut amount = if credit && !size.is_zero() { -size } else { size }.normalize();
            amount.rescale(amount.scale().max(2));
            amount.to_string()
        };
        let given = [
            ("net amount", &mut invoice.net),
            ("tax", &mut invoice.tax),
            ("amount left to pay", &mut invoice.payable),
        ];
        let [net, tax, payable] = given.map(|(name, written)| {
            let size = self.amount(name, written)?.abs();
            *written = show(size);
            Some(size)
        });
        let Some(total) = signed.map(|total| total.abs()) else { return };

        // Some pages give the tax only by rate. One of the two is enough, as they add up to the total.
        match (net, tax) {
            (None, None) => self.doubts.push("Neither the net amount nor the tax is given.".to_owned()),
            _ if [net, tax].into_iter().flatten().any(|size| size.is_zero() || page.has(size)) => {}
            _ => self.doubts.push("Neither the net amount nor the tax is on the page.".to_owned()),
        }
        let net = net.unwrap_or(total - tax.unwrap_or_default());
        let (tax, payable) = (tax.unwrap_or(total - net), payable.unwrap_or(total));
        [invoice.net, invoice.tax, invoice.total, invoice.payable] = [net, tax, total, payable].map(show);
        if net + tax != total || net > total || tax > total {
            let Invoice { net, tax, total, .. } = &*invoice;
            self.gaps.push(format!("The net amount {net} and the tax {tax} do not make the total {total}."));
        }
        if payable > total {
            self.gaps.push(format!("More than the total is left to pay: {}.", invoice.payable));
        }
        self.doubts.extend(page.doubt_total(total));
        self.doubts.extend(page.doubt_payable(payable, total));
        self.doubts.extend(page.doubt_sign(total, credit));
        if !invoice.currency.is_empty() {
            self.doubts.extend(page.doubt_currency(&invoice.currency, total, self.origin, words));
        }
    }
}
