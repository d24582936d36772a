//! Finds the total, and takes it only if the page's other figures add up to it.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::{
    labels, lines,
    page::Page,
    sheet::{distinct, only},
    sums::{Role, Sum, is_tax_on},
};

const MOST_RATES: usize = 6;

pub struct Amounts {
    pub total: Decimal,
    pub tax: Decimal,
    pub payable: Decimal,
}

pub fn find(page: &Page<'_>) -> Option<Amounts> {
    let total = page.largest()?;
    let tax = tax(page, total).filter(|_| page.doubt_total(total, true).is_none())?;
    let left = page.sums.of(Role::Paid).map(|paid| total - paid.size);
    let left = left.filter(|left| *left > Decimal::ZERO && *left < total && page.has(*left));
    let payable = match page.sums.of(Role::Due).next_back() {
        // Overpaid: that is for a person.
        Some(due) if due.value < Decimal::ZERO && !page.is_credit(total) => return None,
        Some(due) if due.size == total || due.size.is_zero() => due.size,
        Some(due) => {
            let (paid, less) = (page.sums.of(Role::Paid).map(|paid| paid.size), total - due.size);
            Some(due.size).filter(|_| page.has(less) || paid.sum::<Decimal>() == less)?
        }
        None => only([distinct(left)]).unwrap_or(total),
    };
    Some(Amounts { total, tax, payable })
}

/// No rate comes near half of the net amount, so such a tax is the net amount, misread.
pub fn is_plausible(tax: Decimal, total: Decimal) -> bool {
    tax * Decimal::from(3) <= total
}

fn tax(page: &Page<'_>, total: Decimal) -> Option<Decimal> {
    let sums = &page.sums;
    let nets = BTreeSet::from_iter(sums.of(Role::Net).map(|sum| sum.size));
    let rates = distinct(sums.rates.iter().map(|(rate, _)| *rate));
    // A rate allows for rounding, so it must not outvote a subtotal.
    let fits_rate = |tax: Decimal| {
        (nets.is_empty() || nets.contains(&total) || nets.contains(&(total - tax)))
            && rates.iter().take(30).any(|rate| is_tax_on(total - tax, *rate, tax))
    };
    // One row for the whole tax, or several that follow each other, one for each rate.
    let runs = (1..=MOST_RATES).flat_map(|length| sums.taxes.windows(length)).map(|run| run.iter().sum());
    let stated = distinct(runs.filter(|tax: &Decimal| is_plausible(*tax, total)));
    let those =
        |fits: &dyn Fn(Decimal) -> bool| Vec::from_iter(stated.iter().copied().filter(|tax| fits(*tax)));
    let unlabelled = sums.money().map(|sum| sum.size).filter(|tax| *tax < total && page.has(total - tax));
    // Net, tax and total side by side, under headings that could not be matched to them.
    let (money, names_tax) = (Vec::from_iter(sums.money()), labels::TAX.is_match(page.sheet.text));
    let beside = money.windows(3).filter_map(|row| {
        let [net, tax, sum] = row else { return None };
        let fits = names_tax && net.row == sum.row && net.role == Role::Total && sum.size == total;
        (fits && net.size + tax.size == total && is_plausible(tax.size, total)).then_some(tax.size)
    });
    let readings = [
        those(&|tax| nets.contains(&(total - tax))),
        those(&fits_rate),
        Vec::from_iter(adjusted(page, total)),
        distinct(unlabelled.filter(|tax| !page.is_adjustment(*tax) && fits_rate(*tax))),
        distinct(beside),
    ];
    if readings.iter().any(|reading| !reading.is_empty()) {
        return only(readings);
    }
    let names_zero = sums.of(Role::Tax).any(|sum| sum.size.is_zero());
    let names_some =
        sums.of(Role::Tax).any(|sum| !sum.size.is_zero()) || sums.rates.iter().any(|(_, of_tax)| *of_tax);
    let borne_out = nets.contains(&total) || !lines::on(page, total).is_empty();
    (borne_out && (!names_some || (names_zero && nets.contains(&total)))).then_some(Decimal::ZERO)
}

/// The tax, if a subtotal and only taxes, discounts and charges lead to the total. A deposit among them
/// would make that a balance.
fn adjusted(page: &Page<'_>, total: Decimal) -> Option<Decimal> {
    let mut ends: Vec<&Sum> = page.sums.money().rev().collect();
    ends.dedup_by_key(|sum| sum.row);
    let is_total = |sum: &&Sum| matches!(sum.role, Role::Total | Role::Due) && sum.size == total;
    let above = ends.into_iter().skip_while(|sum| !is_total(sum)).skip_while(is_total);
    let (mut tax, mut rests) = (Decimal::ZERO, vec![total]);
    for sum in above.take(MOST_RATES) {
        match sum.role {
            Role::Net => return rests.contains(&(sum.size + tax)).then_some(tax),
            Role::Tax => tax += sum.size,
            // A discount is printed with its sign or without.
            Role::Adjustment => {
                rests = rests.iter().flat_map(|rest| [rest - sum.size, rest + sum.size]).collect()
            }
            _ => return None,
        }
    }
    None
}
