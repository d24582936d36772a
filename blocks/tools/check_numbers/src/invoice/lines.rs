//! An invoice's lines. They count only if they add up to its net amount.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{
    is_money, one_line,
    page::Page,
    sums::Role,
    words::{key, runs},
    written,
};

const MOST_LINES: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub description: String,
    pub amount: String,
}

/// Those that are `stated` if the page shows their words and amounts, or else the page's own.
pub fn making(net: Decimal, stated: &[Line], page: &Page<'_>) -> Vec<Line> {
    let words: HashSet<_> =
        if stated.is_empty() { HashSet::new() } else { runs(page.sheet.text).map(key).collect() };
    let shown = stated.iter().take(MOST_LINES + 1).map(|line| {
        let amount = line
            .amount
            .parse()
            .ok()
            .filter(|amount: &Decimal| is_money(*amount) && page.has(amount.abs()))?;
        // A description is often wrapped, with other columns between its words.
        let text = one_line(&line.description);
        runs(&text).all(|word| words.contains(&key(word))).then_some((line.description.as_str(), amount))
    });
    let candidates = [shown.collect::<Option<_>>().unwrap_or_default(), on(page, net.abs())];
    let fitting = candidates.into_iter().find_map(|lines| {
        let sum: Decimal = lines.iter().map(|(_, amount)| amount).sum();
        let usable = lines.iter().all(|(text, amount)| is_money(*amount) && !one_line(text).is_empty());
        (usable && sum.abs() == net.abs() && (1..=MOST_LINES).contains(&lines.len()))
            .then_some((lines, sum != net))
    });
    let (lines, turned) = fitting.unwrap_or_default();
    let line = |(text, amount)| Line { description: one_line(text), amount: written(amount, turned) };
    lines.into_iter().map(line).collect()
}

/// The first run of rows whose last amounts make `net`, or its negative. Subtotals between them are left out.
pub fn on<'a>(page: &Page<'a>, net: Decimal) -> Vec<(&'a str, Decimal)> {
    let money = Vec::from_iter(page.sums.money());
    let items = money.chunk_by(|one, other| one.row == other.row).filter_map(|sums| {
        let (first, last) = (sums.first()?, sums.last()?);
        let cells = &page.sheet.rows.get(last.row)?.cells;
        let is_item = match first.role {
            Role::Other | Role::Adjustment => true,
            Role::Tax => false,
            _ => cells.len() > 3,
        };
        let letters = |cell: &&&str| cell.chars().filter(|c| c.is_alphabetic()).count();
        let words = cells.iter().rev().max_by_key(letters).filter(|cell| letters(cell) > 2)?;
        let words =
            if cells.len() == 1 { words.trim_end_matches(|c: char| !c.is_alphabetic()) } else { words };
        (is_item && !last.size.is_zero()).then_some((words, last.value))
    });
    let items = Vec::from_iter(items);
    let (mut starts, mut sum) = (HashMap::from([(Decimal::ZERO, 0)]), Decimal::ZERO);
    for (end, (_, amount)) in (1..).zip(&items) {
        sum += amount;
        if let Some(&start) = starts.get(&(sum - net)).or(starts.get(&(sum + net))) {
            return items
                .get(start..end)
                .filter(|lines| lines.len() <= MOST_LINES)
                .unwrap_or_default()
                .to_vec();
        }
        starts.entry(sum).or_insert(end);
    }
    Vec::new()
}
