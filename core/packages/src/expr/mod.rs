//! CEL, over JSON values.

mod carried;
mod convert;
mod decimal;
mod language;
mod prose;
mod survey;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use cel::ExecutionError;
pub(crate) use language::Language;
use serde_json::Value;
pub(crate) use survey::{ANY, Path};

const MOST_SOURCE_BYTES: usize = 4000;

/// One compiled CEL expression. Cheap to clone.
#[derive(Clone)]
pub struct Expr(Arc<Compiled>);

struct Compiled {
    source: String,
    tree: cel::IdedExpr,
    language: Language,
    reads: BTreeSet<Path>,
    carried: BTreeSet<Path>,
    /// Set if the expression is only `a.b.c`, which needs no interpreter.
    plain: Option<Path>,
    /// Which fields of each variable it uses; `None` for all of them.
    variables: BTreeMap<String, Option<BTreeSet<String>>>,
}

/// The variables that an expression can see.
#[derive(Debug, Clone, Default)]
pub struct Scope<'a>(Vec<(&'a str, &'a Value)>);

/// Quotes the package, and never a value from the scope.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot evaluate `{expression}`: {reason}")]
pub struct EvalError {
    pub expression: String,
    pub reason: String,
}

/// Why some text does not compile.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CompileError {
    pub message: String,
    pub advice: String,
}

impl CompileError {
    pub(crate) fn new(message: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { message: message.into(), advice: advice.into() }
    }
}

impl<'a> Scope<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn with(mut self, name: &'a str, value: &'a Value) -> Self {
        self.0.push((name, value));
        self
    }

    fn get(&self, name: &str) -> Option<&'a Value> {
        self.0.iter().rfind(|(known, _)| *known == name).map(|(_, value)| *value)
    }
}

impl Expr {
    /// Compiles bare CEL, without `${{ }}`, that belongs to no package and so renders no template.
    pub fn compile(source: &str) -> Result<Self, CompileError> {
        Self::compile_in(source, Language::plain())
    }

    pub(crate) fn compile_in(source: &str, language: &Language) -> Result<Self, CompileError> {
        let source = source.trim();
        if source.len() > MOST_SOURCE_BYTES {
            let message = format!("the expression is longer than {MOST_SOURCE_BYTES} bytes");
            return Err(CompileError::new(message, "Compute its parts in a `set` step."));
        }
        let mut tree = language.parse(source)?;
        let plain = survey::plain_path(&tree);
        let reads = survey::survey(&mut tree, language)?;
        // The names of types and namespaces look like variables, and are none.
        let mut carried = carried::carried(&tree);
        carried.retain(|path| reads.iter().any(|read| read.first() == path.first()));
        let mut variables = BTreeMap::new();
        for (name, rest) in reads.iter().filter_map(|path| path.split_first()) {
            let fields = variables.entry(name.clone()).or_insert_with(|| Some(BTreeSet::new()));
            match (fields.as_mut(), rest.first().filter(|field| *field != ANY)) {
                (Some(fields), Some(field)) => drop(fields.insert(field.clone())),
                _ => *fields = None,
            }
        }
        let (source, language) = (source.to_owned(), language.clone());
        Ok(Self(Arc::new(Compiled { source, tree, language, reads, carried, plain, variables })))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    pub fn evaluate(&self, scope: &Scope<'_>) -> Result<Value, EvalError> {
        self.evaluate_optional(scope)?
            .ok_or_else(|| self.error("it has no value; give it one with `.orValue(…)`"))
    }

    /// Evaluates a condition. Anything but `true` or `false` is an error.
    pub fn test(&self, scope: &Scope<'_>) -> Result<bool, EvalError> {
        let value = self.evaluate(scope)?;
        value.as_bool().ok_or_else(|| self.error(format!("it gives {}, not true or false", kind_of(&value))))
    }

    /// `None` only where the author asked for it, as in `input.?phone`.
    pub(crate) fn evaluate_optional(&self, scope: &Scope<'_>) -> Result<Option<Value>, EvalError> {
        if let Some(path) = &self.0.plain {
            return self.follow(path, scope).cloned().map(Some);
        }
        let mut context = self.0.language.context();
        for (name, fields) in &self.0.variables {
            let value = scope.get(name).ok_or_else(|| self.error(format!("`{name}` has no value")))?;
            context.add_variable_as_val(name, convert::to_cel(value, fields.as_ref()));
        }
        let value = context.resolve(&self.0.tree).map_err(|error| self.error(self.explain(&error)))?;
        convert::to_optional_json(&value).map_err(|reason| self.error(reason))
    }

    pub(crate) fn reads(&self) -> &BTreeSet<Path> {
        &self.0.reads
    }

    /// Those of [`Self::reads`] that can end up in the result, and do not only choose it.
    pub(crate) fn carried(&self) -> &BTreeSet<Path> {
        &self.0.carried
    }

    pub(crate) fn plain(&self) -> Option<&Path> {
        self.0.plain.as_ref()
    }

    pub(crate) fn error(&self, reason: impl Into<String>) -> EvalError {
        EvalError { expression: self.0.source.clone(), reason: reason.into() }
    }

    fn follow<'a>(&self, path: &[String], scope: &Scope<'a>) -> Result<&'a Value, EvalError> {
        let mut reached: Option<&Value> = None;
        for name in path {
            reached = reached.map_or_else(|| scope.get(name), |value| value.get(name));
            reached.ok_or_else(|| self.error(format!("`{name}` has no value")))?;
        }
        reached.ok_or_else(|| self.error("it is empty"))
    }

    /// The interpreter's own messages repeat values, which may be case content.
    fn explain(&self, error: &ExecutionError) -> String {
        use ExecutionError as E;
        match error {
            E::NoSuchKey(key) if self.0.reads.iter().any(|path| path.contains(key)) => {
                format!("`{key}` has no value")
            }
            E::NoSuchKey(_) => "a key that it looks up has no value".to_owned(),
            E::IndexOutOfBounds(_) => "a list has no item at that position".to_owned(),
            E::DivisionByZero(_) | E::RemainderByZero(_) => "it divides by zero".to_owned(),
            E::Overflow(..) => "a number is out of range".to_owned(),
            E::ValuesNotComparable(left, right) => {
                format!("it cannot compare {} with {}", left.type_of(), right.type_of())
            }
            E::UnsupportedBinaryOperator(operator, left, right) => {
                format!("`{operator}` does not work on {} and {}", left.type_of(), right.type_of())
            }
            E::FunctionError { function, message } if language::is_ours(function) => {
                format!("`{function}` {message}")
            }
            E::FunctionError { function, .. } => {
                format!("`{function}` cannot work with the value it was given")
            }
            E::NoSuchOverload(_)
            | E::UnexpectedType { .. }
            | E::InvalidArgumentCount { .. }
            | E::UndeclaredReference(_)
            | E::IterationBudgetExceeded { .. } => error.to_string(),
            _ => "a value has a type that does not fit here".to_owned(),
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${{{{ {} }}}}", self.source())
    }
}

pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
