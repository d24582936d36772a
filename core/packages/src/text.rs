//! Jinja, for prompts and for the files in `templates/`.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, escape_formatter};
use serde_json::Value;

use crate::Tongue;

const FUEL: u64 = 200_000;

/// Compiled templates by name. Cheap to clone.
#[derive(Debug, Clone)]
pub(crate) struct Texts {
    environment: Arc<Environment<'static>>,
    /// Broken ones too, so that a fault is reported once and not at each use.
    names: BTreeSet<String>,
}

impl Default for Texts {
    fn default() -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_fuel(Some(FUEL));
        // Otherwise a letter could open with "Dear None".
        environment.set_formatter(|out, state, value| match value.is_none() || value.is_undefined() {
            true => Err(ErrorKind::UndefinedError.into()),
            false => escape_formatter(out, state, value),
        });
        Self { environment: Arc::new(environment), names: BTreeSet::new() }
    }
}

impl Texts {
    /// The error holds the line and the reason.
    pub fn add(&mut self, name: &str, source: &str) -> Result<(), (usize, String)> {
        self.names.insert(name.to_owned());
        Arc::make_mut(&mut self.environment).add_template_owned(name.to_owned(), source.to_owned()).map_err(
            |error| {
                (
                    error.line().unwrap_or(1),
                    error.detail().map_or_else(|| error.kind().to_string(), str::to_owned),
                )
            },
        )
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(String::as_str)
    }

    /// `reply.de-CH.txt` for `reply.txt`, or else `reply.de.txt`, or else `name` itself.
    pub fn variant<'a>(&'a self, name: &'a str, language: &str) -> &'a str {
        let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut tags = [Some(language), language.split('-').next()].into_iter().flatten();
        let is_tag = Tongue::parse(language).is_some();
        let found = tags.find_map(|tag| self.names.get(&format!("{stem}.{tag}{ending}")));
        found.filter(|_| is_tag).map_or(name, String::as_str)
    }

    /// The values that a template expects, as dotted paths.
    pub fn variables(&self, name: &str) -> BTreeSet<String> {
        let globals: HashSet<_> = self.environment.globals().map(|(name, _)| name).collect();
        let used = self.environment.get_template(name).map(|template| template.undeclared_variables(true));
        used.into_iter().flatten().filter(|name| !globals.contains(name.as_str())).collect()
    }

    /// The error points into the template and never repeats one of `values`.
    pub fn render(&self, name: &str, values: &Value) -> Result<String, String> {
        let template = self.environment.get_template(name).map_err(|_| "there is no such template")?;
        template.render(to_jinja(values)).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &Error) -> String {
        let (name, line) = (error.name().unwrap_or_default(), error.line().unwrap_or(1));
        let template = self.environment.get_template(name).ok();
        let words =
            template.as_ref().zip(error.range()).and_then(|(template, range)| template.source().get(range));
        let words = words.map(|words| format!(" at `{words}`")).unwrap_or_default();
        format!("{}{words} in line {line} of `{name}`", error.kind())
    }
}

fn to_jinja(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => number.as_i128().map_or_else(|| number.as_f64().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_jinja).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            minijinja::Value::from_pairs(fields.iter().map(|(name, value)| (name.clone(), to_jinja(value))))
        }
    }
}
