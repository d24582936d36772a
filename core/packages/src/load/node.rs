//! Reads the values of a document. A method that returns `None` for a bad value has reported it.

use serde_json::Value;

use super::document::{Document, Place, pointer_to};
use crate::{
    CompileError, Expr, Severity, Template,
    diagnostic::suggest,
    duration,
    expr::{Language, Path, kind_of},
    template::{OPEN, Tree},
};

const MOST_NAME_BYTES: usize = 64;

#[derive(Clone)]
pub(super) struct Node<'a> {
    pub document: &'a Document<'a>,
    pub pointer: String,
    pub value: &'a Value,
}

/// Reports a path that an expression at the node may not read.
pub(super) type Reader<'r> = &'r dyn Fn(&Node<'_>, &Path);

impl<'a> Node<'a> {
    pub fn error(&self, message: impl ToString, advice: impl ToString) {
        self.document.report.error(self.document.file, self.places().1, message, advice);
    }

    pub fn warn(&self, message: impl ToString, advice: impl ToString) {
        self.document.report.add(Severity::Warning, self.document.file, self.places().0, message, advice);
    }

    pub fn key_error(&self, message: impl ToString, advice: impl ToString) {
        self.document.report.error(self.document.file, self.places().0, message, advice);
    }

    /// Reports an error, in place of a value.
    pub fn refuse<T>(&self, message: impl ToString, advice: impl ToString) -> Option<T> {
        self.error(message, advice);
        None
    }

    fn places(&self) -> (Place, Place) {
        self.document.places.get(&self.pointer).copied().unwrap_or_default()
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self { document: self.document, pointer: pointer_to(&self.pointer, key), value }
    }

    fn wrong_kind<T>(&self, wanted: &str, advice: &str) -> Option<T> {
        let found = if self.value.is_null() { "nothing" } else { kind_of(self.value) };
        self.refuse(format!("expected {wanted}, but found {found}"), advice)
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        Some(self.child(key, self.value.get(key)?))
    }

    /// The deepest node that exists on the way to a JSON pointer.
    pub fn nearest(&self, pointer: &str) -> Self {
        match (self.value.pointer(pointer), pointer.rsplit_once('/')) {
            (Some(value), _) => {
                Self { document: self.document, pointer: format!("{}{pointer}", self.pointer), value }
            }
            (None, Some((parent, _))) => self.nearest(parent),
            (None, None) => self.clone(),
        }
    }

    pub fn need(&self, key: &str) -> Option<Self> {
        self.get(key).or_else(|| self.refuse(format!("`{key}` is missing"), format!("Add `{key}:` here.")))
    }

    pub fn fields(&self) -> Option<Vec<(&'a str, Self)>> {
        let fields = self
            .value
            .as_object()
            .or_else(|| self.wrong_kind("a map", "Write `key: value` on each line."))?;
        Some(fields.iter().map(|(key, value)| (key.as_str(), self.child(key, value))).collect())
    }

    /// The node, if it is a map. Reports each key that is not one of `known`.
    pub fn with_keys(self, known: &[&str]) -> Option<Self> {
        for (key, field) in self.fields()?.iter().filter(|(key, _)| !known.contains(key)) {
            field.key_error(format!("unknown key `{key}`"), suggest(key, known));
        }
        Some(self)
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        let items = self.value.as_array().or_else(|| self.wrong_kind("a list", "Write it like `[a, b]`."))?;
        Some(items.iter().enumerate().map(|(index, item)| self.child(&index.to_string(), item)).collect())
    }

    pub fn text(&self) -> Option<&'a str> {
        match self.value.as_str() {
            Some(text) if text.trim().is_empty() => self.refuse("this text is empty", "Fill it in."),
            Some(text) => Some(text),
            None => self.wrong_kind("text", "Write text here, in quotes if it looks like something else."),
        }
    }

    /// Text that is safe in an address, a policy and an expression.
    pub fn name(&self, separators: &str) -> Option<&'a str> {
        let text = self.text()?;
        self.check_name(text, separators).then_some(text)
    }

    pub fn check_name(&self, name: &str, separators: &str) -> bool {
        let valid = name.len() <= MOST_NAME_BYTES
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || separators.contains(c));
        if !valid {
            let advice = format!(
                "Use up to {MOST_NAME_BYTES} of a-z, 0-9 and `{separators}`, and begin with a letter."
            );
            self.error(format!("`{name}` is not a valid name"), advice);
        }
        valid
    }

    pub fn choice<T: Copy>(&self, what: &str, all: &[T], name: fn(T) -> &'static str) -> Option<T> {
        let text = self.text()?;
        let all = all.iter().copied();
        all.clone()
            .find(|choice| name(*choice) == text)
            .or_else(|| self.refuse(format!("there is no {what} `{text}`"), suggest(text, all.map(name))))
    }

    pub fn flag(&self) -> Option<bool> {
        self.value.as_bool().or_else(|| self.refuse("this must be true or false", "Write it without quotes."))
    }

    pub fn version(&self) -> Option<semver::Version> {
        let version = self.value.as_str().and_then(|text| text.parse().ok());
        version.or_else(|| self.refuse("this is not a version", "Write three numbers, like `1.0.0`."))
    }

    pub fn template(&self, language: &Language, reader: Reader<'_>) -> Option<Template> {
        match self.value {
            Value::String(text) => {
                let template = self.compiled(Template::parse(text, language))?;
                template.expressions().into_iter().flat_map(Expr::reads).for_each(|path| reader(self, path));
                Some(template)
            }
            Value::Array(_) => all(self.items()?.iter().map(|item| item.template(language, reader)))
                .map(Tree::List)
                .map(Template),
            Value::Object(_) => {
                let fields = self.fields()?.into_iter().map(|(key, field)| {
                    if key.contains(OPEN) {
                        field.key_error(
                            "a key cannot hold an expression",
                            "Compute the whole map in one expression.",
                        );
                    }
                    Some((key.to_owned(), field.template(language, reader)?))
                });
                all(fields).map(Tree::Map).map(Template)
            }
            scalar => Some(Template(Tree::Scalar(scalar.clone()))),
        }
    }

    pub fn duration(&self, language: &Language, reader: Reader<'_>) -> Option<Template> {
        self.scalar(language, reader, |value| duration::parse(value).is_some(), duration::WANTED)
    }

    /// A value that `fits`, or text that computes one.
    pub fn scalar(
        &self,
        language: &Language,
        reader: Reader<'_>,
        fits: fn(&Value) -> bool,
        wanted: &str,
    ) -> Option<Template> {
        if !fits(self.value) && !self.value.as_str().is_some_and(|text| text.contains(OPEN)) {
            return self.refuse(format!("expected {wanted}"), "Write one, or compute it in `${{ }}`.");
        }
        self.template(language, reader)
    }

    /// A list, or one expression that is to give a list.
    pub fn list(&self, language: &Language, reader: Reader<'_>) -> Option<Template> {
        match self.template(language, reader)? {
            list @ Template(Tree::List(_) | Tree::Whole(_)) => Some(list),
            _ => self.wrong_kind("a list", "Write it like `[a, b]`, or as one `${{ }}`."),
        }
    }

    /// For a part that is shown as it is written.
    pub fn without_expressions(self) -> Option<Self> {
        if self.value.to_string().contains(OPEN) {
            return self.refuse("this cannot hold an expression", "Show computed values in `with`.");
        }
        Some(self)
    }

    /// One expression, with or without its `${{ }}`.
    pub fn condition(&self, language: &Language, reader: Reader<'_>) -> Option<Expr> {
        let text =
            if self.value.is_boolean() { self.value.to_string() } else { self.text()?.trim().to_owned() };
        let expr = match self.compiled(Template::parse(&text, language))?.0 {
            Tree::Whole(expr) => expr,
            Tree::Scalar(_) => self.compiled(Expr::compile_in(&text, language))?,
            _ => {
                return self
                    .refuse("a condition must be one expression", "Put all of it inside one `${{ }}`.");
            }
        };
        expr.reads().iter().for_each(|path| reader(self, path));
        Some(expr)
    }

    fn compiled<T>(&self, result: Result<T, CompileError>) -> Option<T> {
        result.map_err(|error| self.error(error.message, error.advice)).ok()
    }
}

/// Like collecting into an `Option`, but goes on after a failure so that each gets its report.
pub(super) fn all<T, C: FromIterator<T>>(items: impl Iterator<Item = Option<T>>) -> Option<C> {
    items.collect::<Vec<_>>().into_iter().collect()
}

/// Reads a key that may be absent: the outer `None` means that it was there, and wrong.
pub(super) fn optional<'a, T>(
    node: Option<Node<'a>>,
    read: impl FnOnce(Node<'a>) -> Option<T>,
) -> Option<Option<T>> {
    node.map_or(Some(None), |node| read(node).map(Some))
}
