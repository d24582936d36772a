use std::time::Duration;

use countersign_types::Timestamp;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::{
    CompileError, EvalError, Expr, Scope, duration,
    expr::{Language, kind_of},
};

pub(crate) const OPEN: &str = "${{";
pub(crate) const TIME: &str = "a time like `2027-03-31T09:00:00Z`";
const LINE_CHARACTERS: usize = 120;

/// A JSON tree whose strings may hold `${{ CEL }}`. What an expression gives is never read again.
#[derive(Debug, Clone, PartialEq)]
pub struct Template(pub(crate) Tree);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Tree {
    Scalar(Value),
    /// A string that is one expression and nothing else, and so keeps its type.
    Whole(Expr),
    Text(Vec<Piece>),
    List(Vec<Template>),
    Map(IndexMap<String, Template>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Piece {
    Fixed(String),
    Computed(Expr),
}

impl Template {
    pub fn evaluate(&self, scope: &Scope<'_>) -> Result<Value, EvalError> {
        Ok(match &self.0 {
            Tree::Scalar(value) => value.clone(),
            Tree::Whole(expr) => expr.evaluate(scope)?,
            Tree::Text(pieces) => {
                pieces.iter().map(|piece| piece.text(scope)).collect::<Result<String, _>>()?.into()
            }
            Tree::List(items) => {
                items.iter().filter_map(|item| item.part(scope)).collect::<Result<_, _>>()?
            }
            Tree::Map(fields) => {
                let present = fields.iter().filter_map(|(name, field)| Some((name, field.part(scope)?)));
                present
                    .map(|(name, value)| Ok((name.clone(), value?)))
                    .collect::<Result<Map<_, _>, _>>()?
                    .into()
            }
        })
    }

    /// Evaluates to one line of at most 120 characters, for a title.
    pub fn evaluate_line(&self, scope: &Scope<'_>) -> Result<String, EvalError> {
        let text = self.evaluate_text(scope)?;
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = words.collect::<Vec<_>>().join(" ");
        Ok(match line.chars().nth(LINE_CHARACTERS) {
            Some(_) => line.chars().take(LINE_CHARACTERS - 1).chain(['…']).collect(),
            None => line,
        })
    }

    /// Evaluates a template that was written as text.
    pub fn evaluate_text(&self, scope: &Scope<'_>) -> Result<String, EvalError> {
        match &self.0 {
            Tree::Whole(expr) => as_text(expr, scope),
            _ => Ok(self.evaluate(scope)?.as_str().unwrap_or_default().to_owned()),
        }
    }

    pub fn evaluate_duration(&self, scope: &Scope<'_>) -> Result<Duration, EvalError> {
        duration::parse(&self.evaluate(scope)?).ok_or_else(|| self.does_not_give(duration::WANTED))
    }

    pub fn evaluate_time(&self, scope: &Scope<'_>) -> Result<Timestamp, EvalError> {
        time(&self.evaluate(scope)?).ok_or_else(|| self.does_not_give(TIME))
    }

    pub fn evaluate_list(&self, scope: &Scope<'_>) -> Result<Vec<Value>, EvalError> {
        match self.evaluate(scope)? {
            Value::Array(items) => Ok(items),
            _ => Err(self.does_not_give("a list")),
        }
    }

    fn does_not_give(&self, wanted: &str) -> EvalError {
        let sources: Vec<_> = self.expressions().into_iter().map(Expr::source).collect();
        EvalError { expression: sources.join("`, `"), reason: format!("it does not give {wanted}") }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        if let Tree::Map(fields) = &self.0 { fields.get(name) } else { None }
    }

    pub(crate) fn literal(&self) -> Option<&Value> {
        if let Tree::Scalar(value) = &self.0 { Some(value) } else { None }
    }

    /// As an item or a field, which is left out if it is an optional value that is absent.
    fn part(&self, scope: &Scope<'_>) -> Option<Result<Value, EvalError>> {
        match &self.0 {
            Tree::Whole(expr) => expr.evaluate_optional(scope).transpose(),
            _ => Some(self.evaluate(scope)),
        }
    }

    pub(crate) fn empty() -> Self {
        Self(Tree::Map(IndexMap::new()))
    }

    pub(crate) fn parse(text: &str, language: &Language) -> Result<Self, CompileError> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once(OPEN) {
            let (source, after) = split_at_close(after).ok_or_else(|| {
                CompileError::new(
                    "`${{` is never closed",
                    "End it with `}}`, and check its quotes and braces.",
                )
            })?;
            pieces.extend((!before.is_empty()).then(|| Piece::Fixed(before.to_owned())));
            pieces.push(Piece::Computed(Expr::compile_in(source, language)?));
            rest = after;
        }
        Ok(Self(match (pieces.as_slice(), rest) {
            ([], _) => Tree::Scalar(text.into()),
            // A YAML block ends in a line break that the author did not mean.
            ([Piece::Computed(expr)], "" | "\n") => Tree::Whole(expr.clone()),
            _ => Tree::Text(pieces.into_iter().chain([Piece::Fixed(rest.to_owned())]).collect()),
        }))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&String, &Self)> {
        if let Tree::Map(fields) = &self.0 { Some(fields) } else { None }.into_iter().flatten()
    }

    pub(crate) fn expressions(&self) -> Vec<&Expr> {
        match &self.0 {
            Tree::Scalar(_) => Vec::new(),
            Tree::Whole(expr) => vec![expr],
            Tree::Text(pieces) => pieces.iter().filter_map(Piece::expression).collect(),
            Tree::List(items) => items.iter().flat_map(Self::expressions).collect(),
            Tree::Map(fields) => fields.values().flat_map(Self::expressions).collect(),
        }
    }

    /// A JSON Schema that names the fields which the result can have.
    pub(crate) fn shape(&self) -> Value {
        match &self.0 {
            Tree::Map(fields) => {
                json!({"properties": fields.iter().map(|(name, field)| (name, field.shape())).collect::<Value>()})
            }
            _ => true.into(),
        }
    }
}

impl Piece {
    fn text(&self, scope: &Scope<'_>) -> Result<String, EvalError> {
        match self {
            Self::Fixed(text) => Ok(text.clone()),
            Self::Computed(expr) => as_text(expr, scope),
        }
    }

    fn expression(&self) -> Option<&Expr> {
        if let Self::Computed(expr) = self { Some(expr) } else { None }
    }
}

pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::parse(value.as_str()?.trim())
}

fn as_text(expr: &Expr, scope: &Scope<'_>) -> Result<String, EvalError> {
    match expr.evaluate(scope)? {
        Value::String(text) => Ok(text),
        value @ (Value::Number(_) | Value::Bool(_)) => Ok(value.to_string()),
        other => Err(expr.error(format!("it gives {}, which cannot be part of a text", kind_of(&other)))),
    }
}

/// Splits around the first `}}` that is in no CEL string and closes no CEL map.
fn split_at_close(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut at) = (0_usize, 0);
    loop {
        let (before, rest) = text.split_at_checked(at)?;
        at += match rest.chars().next()? {
            '}' if depth == 0 && rest.starts_with("}}") => return Some((before, rest.strip_prefix("}}")?)),
            '\'' | '"' => string_length(rest, before.ends_with(['r', 'R']))?,
            other => {
                depth = (depth + usize::from(other == '{')).saturating_sub(usize::from(other == '}'));
                other.len_utf8()
            }
        };
    }
}

fn string_length(text: &str, raw: bool) -> Option<usize> {
    let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| text.starts_with(quote))?;
    let mut characters = text.char_indices().skip(quote.len());
    loop {
        match characters.next()? {
            (_, '\\') if !raw => drop(characters.next()),
            (at, _) if text.get(at..)?.starts_with(quote) => return Some(at + quote.len()),
            _ => {}
        }
    }
}
