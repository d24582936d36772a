//! Holds quotes, paragraph numbers and figures to the visible text of one input.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    ops::Range,
};

use countersign_blocks::{Document, Paragraph};
use countersign_evidence::{Conventions, Figures, Finding, Miss, Source};
use countersign_types::FieldError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    documents::{is_document, paragraphed, text_of},
    paths::beside,
};

/// Where a quote, or a cited paragraph, stands in its source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// A dotted path into the output: `findings.0.quote`.
    pub field: String,
    /// The name of the input.
    pub source: String,
    /// As the output spells it. For a cited paragraph, its text.
    pub quote: String,
    /// Bytes of the input's visible text, on character boundaries.
    pub range: Range<usize>,
    /// Where it starts, if the input is a document.
    pub paragraph: Option<u32>,
    pub page: Option<u32>,
}

/// One field of an answer, and the pattern that matched it.
#[derive(Clone, Copy)]
pub(crate) struct Claim<'a> {
    pub output: &'a Value,
    pub pattern: &'a str,
    pub field: &'a str,
    pub value: &'a Value,
}

/// An input, which is indexed as far as its checks need.
pub(crate) struct Cited<'a> {
    name: &'a str,
    text: &'a str,
    document: Option<Document>,
    quotable: OnceCell<Source<'a>>,
    conventions: OnceCell<Conventions>,
    figures: RefCell<HashMap<Range<usize>, Figures>>,
}

impl<'a> Cited<'a> {
    pub fn new(name: &'a str, value: &'a Value, numbered: bool) -> Self {
        let document = (numbered || is_document(value)).then(|| paragraphed(value)).flatten();
        let (quotable, conventions, figures) = Default::default();
        Self { name, text: text_of(value).unwrap_or_default(), document, quotable, conventions, figures }
    }

    fn paragraphs(&self) -> &[Paragraph] {
        self.document.as_ref().map_or(&[], |document| &document.paragraphs)
    }

    fn evidence(&self, field: &str, quote: &str, range: Range<usize>) -> Evidence {
        let all = self.paragraphs();
        let place = all.get(all.partition_point(|paragraph| paragraph.end <= range.start));
        let (paragraph, page) = (place.map(|place| place.number), place.and_then(|place| place.page));
        Evidence {
            field: field.into(),
            source: self.name.into(),
            quote: quote.into(),
            range,
            paragraph,
            page,
        }
    }

    fn bytes_of(&self, field: &str, number: &Value) -> Result<Range<usize>, FieldError> {
        let (all, name) = (self.paragraphs(), self.name);
        let index = number.as_u64().and_then(|number| usize::try_from(number).ok()?.checked_sub(1));
        let missing = || {
            FieldError::new(
                field,
                format!("must be the number of a paragraph of `{name}`, which has {}", all.len()),
            )
        };
        index.and_then(|index| all.get(index)).map(|cited| cited.start..cited.end).ok_or_else(missing)
    }

    pub fn paragraph(&self, claim: Claim<'_>) -> Result<Evidence, FieldError> {
        let bytes = self.bytes_of(claim.field, claim.value)?;
        Ok(self.evidence(claim.field, self.text.get(bytes.clone()).unwrap_or_default(), bytes))
    }

    fn cited_paragraphs(&self, claim: Claim<'_>, path: &str) -> Result<Vec<Range<usize>>, FieldError> {
        let numbers = beside(claim.output, claim.pattern, claim.field, path);
        numbers.iter().map(|(field, number)| self.bytes_of(field, number)).collect()
    }

    pub fn quote(&self, claim: Claim<'_>, paragraph: Option<&str>) -> Result<Evidence, FieldError> {
        let (name, wrong) = (self.name, |message| FieldError::new(claim.field, message));
        let quote = claim.value.as_str().ok_or_else(|| wrong("must be text".to_owned()))?;
        let source = self.quotable.get_or_init(|| Source::new(self.text));
        let cited = paragraph.map(|path| self.cited_paragraphs(claim, path)).transpose()?;
        if let Some(range) =
            cited.iter().flatten().find_map(|bytes| source.find_within(quote, bytes.clone()).ok())
        {
            return Ok(self.evidence(claim.field, quote, range));
        }
        match source.find(quote).map(|range| self.evidence(claim.field, quote, range)) {
            Ok(found) if cited.is_none() => Ok(found),
            Ok(found) => Err(wrong(format!(
                "is in paragraph {} of `{name}`, and must cite that one",
                found.paragraph.unwrap_or_default()
            ))),
            Err(Miss::Absent) => {
                Err(wrong(format!("is not found in `{name}`, and must be copied from it word for word")))
            }
            Err(Miss::Trivial) => {
                Err(wrong(format!("says too little, and must be a telling phrase from `{name}`")))
            }
        }
    }

    /// The figures of the claim that no place which it cites bears out.
    pub fn unfounded(
        &self,
        claim: Claim<'_>,
        quote: Option<&str>,
        paragraph: Option<&str>,
    ) -> Result<Vec<Finding>, FieldError> {
        let places = match (paragraph, quote) {
            (Some(path), _) => self.cited_paragraphs(claim, path)?,
            (None, Some(path)) => {
                let quotes = beside(claim.output, claim.pattern, claim.field, path);
                let place = |(field, value): &(String, &Value)| {
                    Ok(self.quote(Claim { field, value, ..claim }, None)?.range)
                };
                quotes.iter().map(place).collect::<Result<_, _>>()?
            }
            (None, None) => std::iter::once(0..self.text.len()).collect(),
        };
        let words = claim.value.as_str().map_or_else(|| claim.value.to_string(), str::to_owned);
        let conventions = *self.conventions.get_or_init(|| Conventions::of(self.text));
        // Against no text at all, every figure is missing.
        let mut findings = Figures::new("", conventions).check(&words);
        let mut known = self.figures.borrow_mut();
        for bytes in places {
            let figures = known
                .entry(bytes.clone())
                .or_insert_with(|| Figures::new(self.text.get(bytes).unwrap_or_default(), conventions));
            for (best, here) in findings.iter_mut().zip(figures.check(&words)).filter(|(best, _)| !best.ok())
            {
                *best = here;
            }
        }
        findings.retain(|finding| !finding.ok());
        Ok(findings)
    }
}
