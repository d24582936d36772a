//! Holds an invoice's values against its page. That a figure is somewhere on the page is not enough:
//! the total must be what the page calls its total.

mod amounts;
mod find;
#[cfg(test)]
mod find_tests;
mod labels;
mod lines;
mod page;
mod parties;
mod sheet;
mod sums;
#[cfg(test)]
mod tests;
mod words;

use countersign_evidence::{Conventions, DecimalMark, Figures, Status, read_amount, read_date};
pub use find::{Found, Reader, find};
pub use lines::Line;
use page::Page;
use parties::Parties;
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
enum Origin {
    Copied,
    Stated,
}

/// What is said of an invoice.
#[derive(Default)]
pub struct Said {
    /// By code, the sender's system or a person, in plain decimals and ISO dates.
    pub stated: Invoice,
    /// From the page, as it is written there. It only fills what is not stated.
    pub copied: Invoice,
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Checked {
    pub ok: bool,
    /// Nothing needed is missing or unreadable, and the amounts add up.
    pub complete: bool,
    pub doubts: Vec<String>,
    /// In plain decimals and ISO dates. A credit note's amounts are negative.
    pub invoice: Invoice,
    /// They make the net amount. Empty if none were found that do.
    pub lines: Vec<Line>,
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
            for amount in [&mut self.total, &mut self.payable] {
                *amount = amount.trim_start_matches('-').to_owned();
            }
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
    amounts: Origin,
    currency: Origin,
    conventions: Conventions,
    /// These keep the invoice from being booked.
    gaps: Vec<String>,
    doubts: Vec<String>,
}

pub fn check(said: Said, text: &str, conventions: Conventions, reader: Reader<'_>) -> Checked {
    let Said { stated: mut invoice, mut copied, lines } = said;
    let origin = |stated: &str| if stated.is_empty() { Origin::Copied } else { Origin::Stated };
    let [amounts, currency, supplier] =
        [&invoice.total, &invoice.currency, &invoice.supplier].map(|value| origin(value));
    let mut checker = Checker { amounts, currency, conventions, gaps: Vec::new(), doubts: Vec::new() };
    if amounts == Origin::Stated {
        [&mut copied.net, &mut copied.tax, &mut copied.payable].into_iter().for_each(String::clear);
    }
    for (value, copy) in invoice.fields().into_iter().zip(copied.fields()) {
        *value = one_line(if value.is_empty() { copy } else { value });
    }
    let (words, page) = (Words::new(text), Page::new(text, conventions));
    checker.names(&mut invoice, &words);
    if supplier == Origin::Copied
        && Parties::new(&page.sheet, reader.own_names).is_customer(&invoice.supplier)
    {
        checker.doubts.push(format!("“{}” is the customer, and not the supplier.", invoice.supplier));
    }
    checker.dates(&mut invoice, &Figures::new(text, conventions));
    checker.amounts(&mut invoice, &page, &words);

    let mut accounts = words::ibans(text);
    accounts.extend(Some(invoice.account.clone()).filter(|account| !account.is_empty()));
    let Checker { mut gaps, doubts, .. } = checker;
    let complete = gaps.is_empty();
    gaps.extend(doubts);
    Checked {
        ok: gaps.is_empty(),
        complete,
        doubts: gaps,
        lines: invoice.net.parse().map(|net| lines::making(net, &lines, &page)).unwrap_or_default(),
        accounts: Vec::from_iter(accounts),
        keys: Keys { supplier: key(&invoice.supplier), number: key(&invoice.number) },
        invoice,
    }
}

/// Empties each value that is not on the page.
pub fn keep_shown<'v>(values: impl IntoIterator<Item = &'v mut String>, text: &str) {
    let words = Words::new(text);
    values.into_iter().filter(|value| !words.has(&key(value))).for_each(String::clear);
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(MOST_LETTERS).collect()
}

fn written(size: Decimal, negative: bool) -> String {
    let mut amount = if negative && !size.is_zero() { -size } else { size }.normalize();
    amount.rescale(amount.scale().max(2));
    amount.to_string()
}

fn is_money(value: Decimal) -> bool {
    value.normalize().scale() <= MOST_DECIMALS && value.abs() < TOO_MUCH.into()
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
        let dates = [("date", &mut invoice.date, true), ("due date", &mut invoice.due_date, false)];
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
        let mark = (self.amounts == Origin::Stated).then_some(DecimalMark::Point);
        let why = match read_amount(&written, self.conventions.stated(mark, None)) {
            Ok(amount) if !amount.percent && is_money(amount.value) => return Some(amount.value),
            Ok(_) => "is no amount of money".to_owned(),
            Err(why) => why.to_string(),
        };
        self.gaps.push(format!("The {name} “{written}” {why}."));
        None
    }

    /// Pages print a credit with or without its sign, so sizes are compared, and the sign by itself.
    fn amounts(&mut self, invoice: &mut Invoice, page: &Page<'_>, words: &Words) {
        self.gaps.extend(invoice.total.is_empty().then(|| "The total is missing.".to_owned()));
        let signed = self.amount("total", &mut invoice.total);
        let credit = invoice.kind == CREDIT_NOTE || signed.is_some_and(|total| total < Decimal::ZERO);
        if credit { CREDIT_NOTE } else { INVOICE }.clone_into(&mut invoice.kind);
        let show = |size| written(size, credit);
        let given = [
            ("net amount", &mut invoice.net),
            ("tax", &mut invoice.tax),
            ("amount left to pay", &mut invoice.payable),
        ];
        let [net, tax, payable] = given.map(|(name, written)| {
            let value = self.amount(name, written)?;
            if value < Decimal::ZERO && !credit {
                self.doubts.push(format!("The {name} is negative, {value}, and the total is not."));
            }
            *written = show(value.abs());
            Some(value.abs())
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
        if self.amounts == Origin::Copied && !amounts::is_plausible(tax, total) {
            self.doubts.push(format!("The tax {} is too large for the net amount.", invoice.tax));
        }
        if payable > total {
            self.gaps.push(format!("More than the total is left to pay: {}.", invoice.payable));
        }
        let adds_up = self.amounts == Origin::Stated && (!tax.is_zero() || amounts::find(page).is_some());
        self.doubts.extend(page.doubt_total(total, adds_up));
        self.doubts.extend(page.doubt_payable(payable, total));
        self.doubts.extend(page.doubt_sign(total, credit));
        if !invoice.currency.is_empty() {
            self.doubts.extend(page.doubt_currency(&invoice.currency, total, self.currency, words));
        }
    }
}
