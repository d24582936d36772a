use std::ops::Range;

use maud::{Markup, Render, html};

use crate::{text, text::unmasked};

/// A source with passages marked. The ranges are in bytes and may overlap; one that does not fit is left out.
pub fn document(source: &str, highlights: impl IntoIterator<Item = Range<usize>>) -> Markup {
    let mut highlights: Vec<_> =
        highlights.into_iter().filter(|range| source.get(range.clone()).is_some()).collect();
    highlights.sort_by_key(|range| range.start);
    let mut pieces = Vec::new();
    let mut shown = 0;
    for range in highlights {
        let start = range.start.max(shown);
        if range.end > start {
            pieces.extend([(shown..start, false), (start..range.end, true)]);
            shown = range.end;
        }
    }
    pieces.push((shown..source.len(), false));
    html! {
        div.prose.long[source.len() > 120] dir="auto" {
            @for (range, marked) in pieces {
                @let piece = unmasked(source.get(range).unwrap_or_default());
                @if marked { mark { (piece) } } @else { (piece) }
            }
        }
    }
}

/// A message as its recipient will see it.
pub struct Mail<'a> {
    /// "To", "From" and the like.
    pub headers: Vec<(String, Markup)>,
    pub subject: &'a str,
    pub body: &'a str,
}

impl Mail<'_> {
    /// With passages of the body marked, as for [`document`].
    pub fn highlighted(&self, highlights: Vec<Range<usize>>) -> Markup {
        html! {
            div.mail {
                div.mail-head {
                    h3 { (text(self.subject)) }
                    dl { @for (name, value) in &self.headers { div { dt { (name) } dd { (value) } } } }
                }
                (document(self.body, highlights))
            }
        }
    }
}

impl Render for Mail<'_> {
    fn render(&self) -> Markup {
        self.highlighted(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn highlights_may_overlap_or_miss_without_changing_the_text() {
        assert_eq!(
            document("né <a> end", [5..7, 4..6, 5..6, 2..3, 9..99]).into_string(),
            r#"<div class="prose" dir="auto">né <mark>&lt;a</mark><mark>&gt;</mark> end</div>"#
        );
    }
}
