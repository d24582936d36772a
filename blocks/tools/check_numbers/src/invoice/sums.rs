//! Each amount of a page, with what its label makes it.

use countersign_evidence::{Conventions, Spot, currencies_in, spots_in};
use rust_decimal::Decimal;

use super::{
    labels,
    sheet::{Row, Sheet},
};

const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);
const HIGHEST_RATE: Decimal = Decimal::from_parts(30, 0, 0, false, 0);
/// A row of more is no row of a tax table, and trying each pair of its figures would be slow.
const MOST_TAX_FIGURES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Total,
    Due,
    Net,
    Tax,
    Paid,
    /// A discount, or a charge such as shipping.
    Adjustment,
    Other,
}

#[derive(Clone)]
pub struct Sum {
    pub value: Decimal,
    pub size: Decimal,
    pub role: Role,
    pub row: usize,
    /// It has decimals or a currency, unlike a count or a reference.
    pub money: bool,
    /// Those that its sign or code can stand for.
    pub currencies: Vec<&'static str>,
}

#[derive(Default)]
pub struct Sums {
    pub all: Vec<Sum>,
    /// Each percentage that could be a rate of tax, and whether its row speaks of tax.
    pub rates: Vec<(Decimal, bool)>,
    /// The tax of each row that names one, or shows a base, a rate and their product.
    pub taxes: Vec<Decimal>,
}

fn role(label: &str) -> Option<Role> {
    if !label.contains(char::is_alphabetic) {
        return None;
    }
    let label = labels::NO_TAX.replace_all(label.trim(), "invoice");
    let says = |words: &labels::Label| words.is_match(&label);
    let (total, tax, whole) = (says(&labels::TOTAL), says(&labels::TAX), says(&labels::WHOLE));
    Some(match () {
        () if says(&labels::NO_MONEY) => Role::Other,
        () if !total && says(&labels::DUE) && says(&labels::IF_EARLY) => Role::Other,
        () if says(&labels::DUE) && (whole || !tax) => Role::Due,
        () if says(&labels::PAID) => Role::Paid,
        () if total && whole => Role::Total,
        () if says(&labels::NET) => Role::Net,
        () if tax => Role::Tax,
        () if says(&labels::ADJUSTMENT) => Role::Adjustment,
        () if total => Role::Total,
        () => return None,
    })
}

/// Within what rounding each line of an invoice can add up to.
pub fn is_tax_on(base: Decimal, rate: Decimal, tax: Decimal) -> bool {
    let exact = base.checked_mul(rate * CENT);
    !tax.is_zero() && exact.is_some_and(|exact| (exact - tax).abs() <= CENT * Decimal::TWO)
}

impl Sums {
    pub fn new(sheet: &Sheet<'_>, conventions: Conventions) -> Self {
        let (mut sums, mut heading) = (Self::default(), None);
        for (at, row) in sheet.rows.iter().enumerate() {
            let (first, first_rate) = (sums.all.len(), sums.rates.len());
            let worded = sums.read(at, row, heading, conventions);
            sums.note_tax(first, first_rate);
            if sums.all.iter().skip(first).all(|sum| !sum.money) {
                heading = Some(row);
            } else if worded
                || row.cells.len() == 1
                || heading.is_some_and(|above| above.cells.len() != row.cells.len())
            {
                heading = None;
            }
        }
        sums
    }

    /// Returns whether the row has words of its own. Otherwise its figures belong to the heading above.
    fn read(
        &mut self,
        at: usize,
        row: &Row<'_>,
        heading: Option<&Row<'_>>,
        conventions: Conventions,
    ) -> bool {
        let (mut label, mut own, mut worded) = (String::new(), None, false);
        let mut of_tax = None;
        for (column, cell) in row.cells.iter().enumerate() {
            let mut done = 0;
            for (bytes, spot) in spots_in(cell, conventions) {
                label.push_str(cell.get(done..bytes.start).unwrap_or_default());
                label.push(' ');
                done = bytes.end;
                let amount = match spot {
                    Spot::Amount(amount) => amount,
                    Spot::Percent(rate) if rate > Decimal::ZERO && rate <= HIGHEST_RATE => {
                        self.rates
                            .push((rate, *of_tax.get_or_insert_with(|| labels::TAX.is_match(row.text))));
                        continue;
                    }
                    _ => continue,
                };
                let (value, money) = (amount.value, amount.value.scale() > 0 || amount.names_currency());
                let (size, mut currencies) = (value.abs(), Vec::new());
                let words = std::mem::take(&mut label);
                let count = words.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count();
                worded = worded || count > 1 || count > currencies_in(&words).len();
                own = role(&words).or(own);
                let above = heading.filter(|_| !worded).and_then(|heading| match heading.cells.len() {
                    // A heading that is short of cells has merged some, and its last is still the last.
                    length if length == row.cells.len() => heading.cells.get(column),
                    _ => heading.cells.last().filter(|_| column + 1 == row.cells.len()),
                });
                if amount.names_currency() {
                    currencies = currencies_in(cell.get(bytes).unwrap_or_default()).pop().unwrap_or_default();
                }
                let role =
                    own.or_else(|| role(above.filter(|above| above.len() < 200)?)).unwrap_or(Role::Other);
                self.all.push(Sum { value, size, role, row: at, money, currencies });
            }
            label.push_str(cell.get(done..).unwrap_or_default());
            label.push(' ');
        }
        worded
    }

    fn note_tax(&mut self, first: usize, first_rate: usize) {
        let row = self.all.get(first..).filter(|row| row.len() <= MOST_TAX_FIGURES).unwrap_or_default();
        let money = || row.iter().filter(|sum| sum.money);
        let named = money().rfind(|sum| sum.role == Role::Tax);
        // Under a heading "%", a rate is a bare number.
        let bare = row.iter().filter(|sum| named.is_some() && sum.size <= HIGHEST_RATE).map(|sum| sum.size);
        let rates = self.rates.iter().skip(first_rate).take(MOST_TAX_FIGURES).map(|(rate, _)| *rate);
        let rates: Vec<_> = rates.chain(bare).collect();
        let follows = |tax: &&Sum| {
            money().any(|base| {
                rates.iter().any(|rate| *rate != tax.size && is_tax_on(base.size, *rate, tax.size))
            })
        };
        let tax = money().rfind(follows).or(named);
        self.taxes.extend(tax.map(|tax| tax.size).filter(|size| !size.is_zero()));
    }

    pub fn money(&self) -> impl DoubleEndedIterator<Item = &Sum> + Clone {
        self.all.iter().filter(|sum| sum.money)
    }

    pub fn of(&self, role: Role) -> impl DoubleEndedIterator<Item = &Sum> + Clone {
        self.money().filter(move |sum| sum.role == role)
    }
}
