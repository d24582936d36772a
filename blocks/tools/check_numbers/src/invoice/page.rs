//! What a page says about its own amounts, in the words of common European languages.

use std::collections::BTreeSet;

use countersign_evidence::{Conventions, amounts_in, currencies_in};
use rust_decimal::Decimal;

use super::{Origin, words::Words};

/// Each list is parted by `|`. A space at an entry's end or start stands for the word's.
const TOTAL: &str = "total|totaal|summe|gesamt|rechnungsbetrag|endbetrag|bruttobetrag|gutschriftsbetrag|\
    factuurbedrag|invoice amount|credit amount| ttc | razem | celkem | summa |合計|合计";
const SUBTOTAL: &str = "subtotal|sub total|subtotaal|zwischensumme|positionssumme|sous total";
const DUE: &str = " due | payable | to pay |please pay| residual |zahlbetrag|zu zahlen|restbetrag|à payer|\
    a pagar|te betalen|da pagare|att betala|do zapłaty";
const CREDIT: &str = " credit note| credit memo| credit invoice| gutschrift| stornorechnung| avoir | facture d avoir\
    | note de crédit| creditnota| creditfactuur| nota de crédito| nota de abono\
    | factura de abono| nota di credito";

/// An amount that the page calls a total, or says is to be paid.
struct Called {
    value: Decimal,
    /// It has decimals or a currency, unlike a count or a reference on the same line.
    money: bool,
    due: bool,
    /// Those that its line names.
    currencies: Vec<Vec<&'static str>>,
}

pub struct Page {
    called: Vec<Called>,
    sizes: BTreeSet<Decimal>,
    money: BTreeSet<Decimal>,
    currencies: Vec<Vec<&'static str>>,
    says_credit: bool,
}

fn says(line: &str, list: &str) -> bool {
    list.split('|').any(|word| line.contains(word))
}

impl Page {
    pub fn new(text: &str, conventions: Conventions) -> Self {
        let (mut called, mut sizes, mut money) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let (mut says_credit, mut above) = (false, (false, false));
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let lower = line.to_lowercase();
            let words: Vec<_> = lower.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).collect();
            let spaced = format!(" {} ", words.join(" "));
            // A heading, and not a sentence that mentions one.
            says_credit |= words.len() <= 6 && CREDIT.split('|').any(|title| spaced.contains(title));
            let label = SUBTOTAL.split('|').fold(spaced, |label, word| label.replace(word, " "));
            let amounts = amounts_in(line, conventions);
            let (total, due) = match (says(&label, TOTAL), says(&label, DUE)) {
                // A figure by itself belongs to the label above it.
                (false, false) if words.len() <= currencies_in(line).len() => above,
                own => own,
            };
            above = if line.contains(char::is_numeric) { (false, false) } else { (total, due) };
            let currencies = if total || due { currencies_in(line) } else { Vec::new() };
            for amount in amounts {
                let is_money = amount.value.scale() > 0 || amount.names_currency();
                sizes.insert(amount.value.abs());
                money.extend(is_money.then_some(amount.value.abs()));
                if total || due {
                    let currencies = currencies.clone();
                    called.push(Called { value: amount.value, money: is_money, due, currencies });
                }
            }
        }
        Self { called, sizes, money, currencies: currencies_in(text), says_credit }
    }

    pub fn has(&self, size: Decimal) -> bool {
        self.sizes.contains(&size)
    }

    fn calling(&self, size: Decimal) -> impl Iterator<Item = &Called> {
        self.called.iter().filter(move |called| called.value.abs() == size)
    }

    pub fn doubt_total(&self, total: Decimal) -> Option<String> {
        let largest = self.called.iter().filter(|called| called.money).map(|called| called.value.abs()).max();
        let mut added = self.money.iter().filter(|more| !more.is_zero() && !total.is_zero());
        if !self.has(total) {
            Some(format!("The total {total} is not on the page."))
        } else if let Some(larger) = largest.filter(|largest| *largest > total) {
            Some(format!("The page has a larger total than {total}: {larger}."))
        } else if self.calling(total).next().is_none() {
            Some(format!("The page does not call {total} its total."))
        } else {
            let more =
                added.find(|more| total.checked_add(**more).is_some_and(|sum| self.money.contains(&sum)))?;
            Some(format!(
                "{total} may be only a part: with {more} it makes {}, also on the page.",
                total + more
            ))
        }
    }

    pub fn doubt_payable(&self, payable: Decimal, total: Decimal) -> Option<String> {
        let due = || self.called.iter().filter(|called| called.due);
        match due().rfind(|called| called.money) {
            _ if payable != total && !self.has(payable) => {
                Some(format!("The amount left to pay, {payable}, is not on the page."))
            }
            Some(_) if due().any(|called| called.value.abs() == payable) => None,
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
        let signs = || self.calling(total).map(|called| called.value < Decimal::ZERO);
        let negative = signs().next().is_some() && signs().all(|negative| negative);
        match (credit, negative || self.says_credit) {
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
        let beside: Vec<_> = self.calling(total).flat_map(|called| &called.currencies).collect();
        let fits = |named: &Vec<&str>| named.contains(&code);
        if !self.currencies.iter().any(fits) && !words.has(code) {
            Some(format!("The currency {code} is not on the page."))
        } else if !beside.is_empty() && !beside.iter().any(|named| fits(named)) {
            Some(format!("The page gives its total in another currency than {code}."))
        } else {
            let settled = beside.iter().any(|named| **named == [code]) || self.currencies.iter().all(fits);
            (origin == Origin::Copied && !settled)
                .then(|| format!("The page names several currencies, so the total may not be in {code}."))
        }
    }
}
