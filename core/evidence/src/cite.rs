//! Finds the place that a claim cites.

use std::{collections::HashMap, ops::Range, sync::OnceLock};

use countersign_blocks::{Document, Paragraph};

use serde::Deserialize;

use crate::{Given, Miss, Source};

#[derive(Debug, Deserialize)]
pub struct Claim {
    pub text: String,
    pub quote: Option<String>,
    pub paragraph: Option<i64>,
    /// Its name, if there are several.
    pub source: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Named {
    pub name: String,
    pub source: Given,
}

/// One source without a name, or several with names.
pub struct Sources {
    all: Vec<(Option<String>, Document)>,
    by_name: HashMap<String, usize>,
}

/// Indexes each source when a claim first quotes it.
pub struct Citations<'a> {
    sources: &'a Sources,
    indexes: Vec<OnceLock<Source<'a>>>,
}

pub struct Place<'a> {
    /// The source's position among the others.
    pub index: usize,
    pub name: Option<&'a str>,
    pub document: &'a Document,
    /// Those that the quote touches, or the one that is cited, or else all.
    pub paragraphs: &'a [Paragraph],
    pub bytes: Range<usize>,
}

impl Sources {
    pub fn new(source: Option<Given>, named: Vec<Named>) -> Result<Self, String> {
        let mut sources = Self { all: Vec::new(), by_name: HashMap::new() };
        let named = named.into_iter().map(|Named { name, source }| (Some(name), source));
        for (name, source) in source.map(|source| (None, source)).into_iter().chain(named) {
            if let Some(name) = &name
                && sources.by_name.insert(name.clone(), sources.all.len()).is_some()
            {
                return Err(format!("Two sources are named “{name}”."));
            }
            sources.all.push((name, source.into_document()?));
        }
        Ok(sources)
    }

    /// The source that needs no name: the only one, or the one without.
    pub fn main(&self) -> Option<&Document> {
        self.all
            .first()
            .filter(|(name, _)| name.is_none() || self.all.len() == 1)
            .map(|(_, document)| document)
    }

    pub fn citations(&self) -> Citations<'_> {
        Citations { sources: self, indexes: self.all.iter().map(|_| OnceLock::new()).collect() }
    }
}

impl<'a> Citations<'a> {
    /// The error is a sentence for a person, or for a model's repair.
    pub fn locate(&self, claim: &Claim) -> Result<Place<'a>, String> {
        let index = match &claim.source {
            Some(name) => {
                *self.sources.by_name.get(name).ok_or_else(|| format!("No source is named “{name}”."))?
            }
            None if self.sources.all.len() > 1 && self.sources.main().is_none() => {
                return Err("The claim does not say which source it cites.".into());
            }
            None => 0,
        };
        let ((name, document), indexed) =
            self.sources.all.get(index).zip(self.indexes.get(index)).ok_or("There is no source.")?;
        let all = document.paragraphs.as_slice();
        let mut bytes = 0..document.text.len();
        if let Some(number) = claim.paragraph {
            let cited = usize::try_from(number).ok().and_then(|number| all.get(number.checked_sub(1)?));
            let cited = cited.ok_or_else(|| format!("The source has no paragraph {number}."))?;
            bytes = cited.start..cited.end;
        }
        if let Some(quote) = &claim.quote {
            let source = indexed.get_or_init(|| Source::new(&document.text));
            bytes = source.find_within(quote, bytes).map_err(|miss| {
                let elsewhere = claim
                    .paragraph
                    .and_then(|cited| Some((cited, touched(all, &source.find(quote).ok()?).first()?.number)));
                match (miss, elsewhere) {
                    (Miss::Trivial, _) => {
                        "The quote says too little. It must be a telling phrase.".to_owned()
                    }
                    (_, Some((cited, found))) => format!("The quote is in paragraph {found}, not {cited}."),
                    _ => "The quote is not in the source's visible text, word for word.".to_owned(),
                }
            })?;
        }
        Ok(Place { index, name: name.as_deref(), document, paragraphs: touched(all, &bytes), bytes })
    }
}

fn touched<'a>(all: &'a [Paragraph], bytes: &Range<usize>) -> &'a [Paragraph] {
    let first = all.partition_point(|paragraph| paragraph.end <= bytes.start);
    all.get(first..all.partition_point(|paragraph| paragraph.start < bytes.end)).unwrap_or_default()
}
