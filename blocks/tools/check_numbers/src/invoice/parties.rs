//! Who sent an invoice, and to whom.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    labels,
    sheet::{Place, Sheet, only},
    words::key,
};

const BLOCK_ROWS: usize = 6;
/// A name without a legal form is looked for only in the letterhead.
const HEAD_ROWS: usize = 12;
const MOST_NAMES: usize = 200;

pub struct Parties<'s, 'a> {
    sheet: &'s Sheet<'a>,
    /// The rows and columns of the customer's addresses.
    theirs: BTreeSet<(usize, usize)>,
    customers: BTreeSet<String>,
}

/// For comparing: "Acme, Inc." is "ACME".
fn stem(name: &str) -> String {
    key(&labels::LEGAL_FORM.replace_all(name, ""))
}

fn parts(cell: &str) -> impl Iterator<Item = &str> {
    let parts = cell.split(['·', '•', '●', '–', '©']).flat_map(|part| part.split(" - "));
    parts.map(str::trim).filter(|part| !part.is_empty())
}

fn company(text: &str) -> Option<&str> {
    let text = text.rsplit(": ").next()?;
    let name = labels::COMPANY.find(text)?.as_str().trim();
    let lower = name.split(' ').filter(|word| word.chars().all(char::is_lowercase) && word.len() > 1).count();
    (lower <= 2 && !stem(name).is_empty() && !labels::TITLE.is_match(name)).then_some(name)
}

fn plain_name(text: &str) -> Option<&str> {
    let name = text.split(',').next()?.trim();
    let is_name = name.starts_with(char::is_uppercase)
        && name.split(' ').count() <= 5
        && !name.contains(|c: char| c.is_numeric() || matches!(c, ':' | '@' | '/' | '#'))
        && ![&labels::NO_NAME, &labels::SELLER, &labels::CUSTOMER].iter().any(|words| words.is_match(name));
    is_name.then_some(name)
}

fn name(cell: &str) -> Option<&str> {
    parts(cell).next().and_then(|part| company(part).or_else(|| plain_name(part)))
}

/// The cells that belong to a label such as "Bill to", up to the next empty line or the next such label.
fn block<'a>(sheet: &Sheet<'a>, place: Place<'a>) -> Vec<((usize, usize), &'a str)> {
    let is_label = |cell: &str| labels::SELLER.is_match(cell) || labels::CUSTOMER.is_match(cell);
    let Place { row, column, after, .. } = place;
    let mut cells = Vec::from_iter(Some(((row, column), after)).filter(|_| !after.is_empty()));
    let width = sheet.rows.get(row).map_or(0, |row| row.cells.len());
    let beside = sheet
        .cell(row, column + 1)
        .filter(|cell| cells.is_empty() && !is_label(cell) && name(cell).is_some());
    cells.extend(beside.map(|cell| ((row, column + 1), cell)));
    for (at, next) in sheet.rows.iter().enumerate().skip(row + 1).take(BLOCK_ROWS) {
        let own = next.cells.iter().enumerate().filter(|(index, _)| width == 1 || *index == column);
        if (next.apart && !cells.is_empty()) || own.clone().any(|(_, cell)| is_label(cell)) {
            break;
        }
        cells.extend(own.map(|(index, cell)| ((at, index), *cell)));
    }
    cells
}

impl<'s, 'a> Parties<'s, 'a> {
    pub fn new(sheet: &'s Sheet<'a>, own_names: &[String]) -> Self {
        let (mut theirs, mut customers) =
            (BTreeSet::new(), BTreeSet::from_iter(own_names.iter().map(|name| stem(name))));
        for place in sheet.places(&labels::CUSTOMER).into_iter().take(MOST_NAMES) {
            let cells = block(sheet, place);
            customers.extend(cells.iter().find_map(|(_, cell)| name(cell)).map(stem));
            theirs.extend(cells.into_iter().map(|(at, _)| at));
        }
        Self { sheet, theirs, customers }
    }

    pub fn is_customer(&self, name: &str) -> bool {
        self.customers.contains(&stem(name))
    }

    pub fn is_customers(&self, place: Place<'_>) -> bool {
        self.theirs.contains(&(place.row, place.column))
    }

    pub fn supplier(&self) -> Option<&'a str> {
        let places = self.sheet.places(&labels::SELLER).into_iter().take(MOST_NAMES);
        let named =
            places.filter_map(|place| block(self.sheet, place).into_iter().find_map(|(_, cell)| name(cell)));
        let named =
            BTreeMap::from_iter(named.filter(|name| !self.is_customer(name)).map(|name| (stem(name), name)));
        only([named.into_values().collect(), Vec::from_iter(self.likeliest())])
    }

    /// Without a label, it takes two signs that a name is the sender's, and a clear lead over any other name.
    fn likeliest(&self) -> Option<&'a str> {
        let domains = self.domains();
        let mut scores = BTreeMap::<String, (usize, &str)>::new();
        for (row, name, legal) in self.names() {
            let (stem, next) = (stem(name), self.sheet.rows.get(row + 1));
            let first_word = name.split(' ').next().map(key).filter(|word| word.len() > 4);
            let owns_domain =
                domains.contains(&stem) || first_word.is_some_and(|word| domains.contains(&word));
            let cell = self.sheet.cell(row, 0).unwrap_or_default();
            let return_address = legal && parts(cell).count() > 2;
            let heads_page =
                row == 0 && (legal || next.is_some_and(|next| next.apart || plain_name(next.text).is_none()));
            let signs = [
                (legal, 2),
                (owns_domain, 3),
                (return_address, 2),
                (self.has_imprint(row) && (legal || heads_page), 2),
                (heads_page, 1),
                (heads_page && !self.theirs.is_empty(), 2),
            ];
            let score = signs.iter().filter(|(shown, _)| *shown).map(|(_, weight)| weight).sum();
            let best = scores.entry(stem).or_insert((score, name));
            *best = (best.0.max(score), if legal && name.len() > best.1.len() { name } else { best.1 });
        }
        let mut ranked = Vec::from_iter(scores.into_values());
        ranked.sort();
        let (score, name) = ranked.pop()?;
        (score >= 3 && ranked.last().is_none_or(|(second, _)| second + 2 <= score)).then_some(name)
    }

    /// Each with its row, and whether it has a legal form.
    fn names(&self) -> Vec<(usize, &'a str, bool)> {
        let rows = self.sheet.rows.iter().enumerate();
        let cells = rows.flat_map(|(at, row)| {
            row.cells.iter().enumerate().map(move |(column, cell)| (at, column, *cell))
        });
        let cells = cells.filter(|(row, column, cell)| {
            cell.len() < 300 && !self.theirs.contains(&(*row, *column)) && !labels::CUSTOMER.is_match(cell)
        });
        let names = cells.filter_map(|(row, _, cell)| match parts(cell).find_map(company) {
            Some(name) => Some((row, name, true)),
            None => Some((row, name(cell).filter(|_| row < HEAD_ROWS)?, false)),
        });
        let is_sender =
            |row: usize, name: &str| !self.is_customer(name) && (row == 0 || !labels::BANK.is_match(name));
        names.filter(|(row, name, _)| is_sender(*row, name)).take(MOST_NAMES).collect()
    }

    fn domains(&self) -> BTreeSet<String> {
        let rows = self.sheet.rows.iter().enumerate().filter(|(at, _)| !self.theirs.contains(&(*at, 0)));
        let found = rows.flat_map(|(_, row)| labels::DOMAIN.captures_iter(row.text));
        found.filter_map(|found| Some(key(found.get(1)?.as_str()))).collect()
    }

    /// Whether a register's number, a phone or an account follows, before the next name or the invoice's heading.
    fn has_imprint(&self, row: usize) -> bool {
        let rows = self.sheet.rows.iter().enumerate().skip(row).take(BLOCK_ROWS + 1);
        let mut own = rows.take_while(|(at, next)| {
            *at == row
                || (company(next.text).is_none()
                    && !labels::CUSTOMER.is_match(next.text)
                    && !labels::TITLE.is_match(next.text))
        });
        own.any(|(_, next)| labels::IMPRINT.is_match(next.text) && !labels::OTHER.is_match(next.text))
    }
}
