//! Figures: a few that stand alone, or many as a chart.
//!
//! The drawings are placed in percent and have no `viewBox`, so they fill any width. Their labels
//! are ordinary text around them, which keeps its size and takes its own direction.

use maud::{Markup, html};

use crate::{
    gallery::{Examples, awkward},
    text,
};

/// One figure. With `href` it leads to what it counts.
#[derive(Default)]
pub struct Stat {
    pub label: String,
    pub value: String,
    pub note: Option<String>,
    pub href: Option<String>,
}

impl Stat {
    pub fn new(label: &str, value: impl Into<String>) -> Self {
        Self { label: label.to_owned(), value: value.into(), ..Self::default() }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub fn href(self, href: impl Into<String>) -> Self {
        Self { href: Some(href.into()), ..self }
    }
}

pub fn stats(stats: impl IntoIterator<Item = Stat>) -> Markup {
    html! {
        dl.stats {
            @for Stat { label, value, note, href } in stats {
                div.card {
                    dt { @match href { Some(href) => a href=(href) { (text(&label)) }, None => (text(&label)) } }
                    dd.figure { (text(&value)) }
                    @if let Some(note) = note { dd.muted { (text(&note)) } }
                }
            }
        }
    }
}

/// With thousands set apart, and at most two decimals: "1,234.5".
pub fn number(value: f64) -> String {
    let plain = format!("{:.2}", value.abs());
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let (sign, fraction) = (if value <= -0.005 { "−" } else { "" }, fraction.trim_end_matches('0'));
    format!("{sign}{}{}{fraction}", groups.join(","), if fraction.is_empty() { "" } else { "." })
}

/// Amounts over time, as columns, with the same figures in a table. One below zero draws no column.
pub struct Chart<'a> {
    pub title: &'a str,
    /// What the points are, such as "Day".
    pub axis: &'a str,
    /// The names of up to three series.
    pub series: &'a [&'a str],
    /// Each point's label, and an amount for each series.
    pub points: Vec<(String, Vec<f64>)>,
}

impl maud::Render for Chart<'_> {
    fn render(&self) -> Markup {
        let top = round_up(self.points.iter().flat_map(|(_, amounts)| amounts).copied().fold(0.0, f64::max));
        let slot = 100.0 / self.points.len().max(1) as f64;
        let width = (slot * 0.76).min(12.0) / self.series.len().max(1) as f64;
        let margin = (slot - width * self.series.len() as f64) / 2.0;
        let ends = self.points.first().into_iter().chain(self.points.iter().skip(1).next_back());
        html! {
            div.chart {
                @if self.series.len() > 1 {
                    ul.facts { @for (index, name) in self.series.iter().enumerate() { li.key.{ "series-" (index) } { (text(name)) } } }
                }
                div.plot {
                    div.scale aria-hidden="true" { @for share in [1.0, 0.5, 0.0] { span { (number(top * share)) } } }
                    svg role="img" aria-label={ (self.title) ". The figures follow in a table." } {
                        @for y in ["0%", "50%", "100%"] { line x1="0" x2="100%" y1=(y) y2=(y) {} }
                        @for (place, (label, amounts)) in self.points.iter().enumerate() {
                            @for (index, (name, &amount)) in self.series.iter().zip(amounts).enumerate() {
                                @let (x, height) = (slot * place as f64 + margin + width * index as f64, share(amount, top));
                                rect.{ "series-" (index) } x=(percent(x)) y=(percent(100.0 - height)) width=(percent(width)) height=(percent(height)) {
                                    title { (name) ", " (label) ": " (number(amount)) }
                                }
                            }
                        }
                    }
                    div.ends aria-hidden="true" { @for (label, _) in ends { (text(label)) } }
                }
                details {
                    summary { "Show as a table" span.unseen { ": " (self.title) } }
                    table.records {
                        caption.unseen { (self.title) }
                        thead { tr { th scope="col" { (self.axis) } @for name in self.series { th.number scope="col" { (text(name)) } } } }
                        tbody {
                            @for (label, amounts) in &self.points {
                                tr { th scope="row" { (text(label)) } @for &amount in amounts { td.number { (number(amount)) } } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Amounts by category. It is a table with a bar in each row, so it needs no alternative.
pub fn bars(title: &str, rows: &[(String, f64)]) -> Markup {
    let top = rows.iter().map(|&(_, amount)| amount).fold(0.0, f64::max);
    html! {
        table.bars {
            caption.unseen { (title) }
            tbody {
                @for (label, amount) in rows {
                    tr {
                        th scope="row" { (text(label)) }
                        td { div {
                            svg aria-hidden="true" { rect.series-0 width=(percent(share(*amount, top))) height="100%" rx="2" {} }
                            span { (number(*amount)) }
                        } }
                    }
                }
            }
        }
    }
}

/// In percent. Anything above zero stays visible.
fn share(amount: f64, top: f64) -> f64 {
    if amount > 0.0 && top.is_finite() { (amount / top * 100.0).max(0.6) } else { 0.0 }
}

fn percent(share: f64) -> String {
    format!("{share:.2}%")
}

/// The top of a scale, whose half is a round number too.
fn round_up(highest: f64) -> f64 {
    let unit = 10f64.powf(highest.max(1.0).log10().floor());
    [2.0, 4.0, 6.0, 8.0]
        .into_iter()
        .map(|step| step * unit)
        .find(|&top| top >= highest)
        .unwrap_or(10.0 * unit)
}

pub(crate) fn examples() -> Examples {
    let days =
        (1..=30).map(|day| (format!("{day} Jun"), vec![f64::from(day * 37 % 53), f64::from(day * 29 % 47)]));
    let chart = |title, series, points| html! { (Chart { title, axis: "Day", series, points }) };
    vec![
        (
            "Stats",
            stats([
                Stat::new("Opened", "1,204").note("In 30 days").href("/cases"),
                Stat::new("Overdue", "0"),
            ]),
        ),
        ("Stats, awkward", stats([Stat::new(&awkward(), number(1e15)).note(awkward())])),
        ("Chart", chart("Volume", &["Opened", "Closed"], days.collect())),
        ("Chart, empty", chart("Nothing", &["Opened"], Vec::new())),
        (
            "Chart, awkward",
            chart("Extremes", &["Amount"], vec![(awkward(), vec![1e12]), ("Next".to_owned(), vec![-1.5])]),
        ),
        ("Bars", bars("Age", &[("Today".to_owned(), 120.0), (awkward(), 1.0), ("Older".to_owned(), 0.0)])),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_scales_are_round() {
        assert_eq!([0.0, 999.0, 1234.5, -1e6, 0.999].map(number), ["0", "999", "1,234.5", "−1,000,000", "1"]);
        assert_eq!([0.0, 2.0, 9.0, 41.0, 1000.0].map(round_up), [2.0, 2.0, 10.0, 60.0, 2000.0]);
    }
}
