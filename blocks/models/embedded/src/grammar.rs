//! The reply's grammar: compact JSON in the schema, in which each quote is a run of whole words of its
//! source. llguidance compiles every part of the schema but the path down to a quote.

use countersign_blocks::{ModelError, QuoteHint};
use serde_json::{Value, json};
use unicode_segmentation::UnicodeSegmentation;

use crate::permanent;

const MAX_DEPTH: usize = 32;
const MAX_RULES: usize = 10_000;
/// One character of a JSON string, and one that is not blank.
const CHARACTER: &str = r#"([^"\\]|\\[^u]|\\u[0-9a-f]{4})"#;
const VISIBLE: &str = r#"([^"\\ ]|\\["\\])"#;

/// What is left of a hint's path, and its source.
type Hint<'a> = (&'a [&'a str], &'a str);

pub(crate) fn lark(schema: &Value, quotes: &[QuoteHint]) -> Result<String, ModelError> {
    let mut root = schema.clone();
    drop_formats(&mut root);
    let paths: Vec<Vec<&str>> = quotes.iter().map(|quote| quote.field.split('.').collect()).collect();
    let hints: Vec<_> = paths.iter().zip(quotes).map(|(path, quote)| (&**path, &*quote.source)).collect();
    let mut grammar = Grammar { root: &root, rules: Vec::new() };
    let start = grammar.value(&root, &hints, 0)?;
    Ok(format!("start: {start}\n{}", grammar.rules.concat()))
}

/// A forced format makes a wrong value look right: "3 March 2026" became 3026-03-03. Left free, the
/// value fails its check instead.
fn drop_formats(schema: &mut Value) {
    match schema {
        Value::Object(object) => {
            object.retain(|keyword, value| keyword != "format" || !value.is_string());
            let inner =
                object.iter_mut().filter(|(keyword, _)| !matches!(keyword.as_str(), "const" | "enum"));
            inner.for_each(|(_, inner)| drop_formats(inner));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_formats),
        _ => {}
    }
}

struct Grammar<'a> {
    root: &'a Value,
    rules: Vec<String>,
}

impl Grammar<'_> {
    /// Names in capitals are terminals.
    fn define(&mut self, prefix: &str, body: &str) -> String {
        let name = format!("{prefix}{}", self.rules.len());
        self.rules.push(format!("{name}: {body}\n"));
        name
    }

    fn value(&mut self, schema: &Value, hints: &[Hint], depth: usize) -> Result<String, ModelError> {
        if depth > MAX_DEPTH || self.rules.len() > MAX_RULES {
            return Err(permanent("The output schema is too large for the embedded model."));
        }
        let has = |keyword| schema.get(keyword).is_some();
        if hints.is_empty() || has("enum") || has("const") {
            return Ok(self.json(schema));
        }
        let pointer = schema.get("$ref").and_then(Value::as_str).and_then(|to| to.strip_prefix('#'));
        if let Some(target) = pointer.and_then(|pointer| self.root.pointer(pointer)) {
            return self.value(target, hints, depth + 1);
        }
        let branches = schema.get("anyOf").or_else(|| schema.get("oneOf")).and_then(Value::as_array);
        let kinds: Vec<&str> = match schema.get("type") {
            Some(Value::String(kind)) => vec![kind],
            Some(Value::Array(kinds)) => kinds.iter().filter_map(Value::as_str).collect(),
            _ if has("properties") => vec!["object"],
            _ => vec![],
        };
        let mut choices = Vec::new();
        if let Some(branches) = branches.filter(|_| !has("properties") && matches!(*kinds, [] | ["object"])) {
            for branch in branches {
                choices.push(self.value(branch, hints, depth + 1)?);
            }
        } else {
            for kind in kinds {
                choices.push(match (kind, schema.get("items")) {
                    ("string", _) if hints.iter().any(|(path, _)| path.is_empty()) => {
                        self.quote(schema, hints)
                    }
                    ("object", _) if has("properties") => self.object(schema, hints, depth)?,
                    ("array", Some(items)) => self.array(schema, items, hints, depth)?,
                    _ => self.json(&json!({ "allOf": [schema, { "type": kind }] })),
                });
            }
        }
        Ok(if choices.is_empty() { self.json(schema) } else { self.define("r", &choices.join(" | ")) })
    }

    fn json(&mut self, schema: &Value) -> String {
        let mut schema = schema.as_object().cloned().unwrap_or_default();
        for keyword in ["$defs", "definitions"] {
            schema.extend(self.root.get(keyword).map(|shared| (keyword.to_owned(), shared.clone())));
        }
        // Lenient: a keyword that a grammar cannot enforce is left to the harness's check.
        schema.insert("x-guidance".into(), json!({ "whitespace_flexible": false, "lenient": true }));
        self.define("r", &format!("%json {}", Value::Object(schema)))
    }

    fn object(&mut self, schema: &Value, hints: &[Hint], depth: usize) -> Result<String, ModelError> {
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        // Built backwards: the rest of the object if nothing precedes it, and if a comma is due.
        let (mut first, mut later) = (literal("}"), literal("}"));
        for (name, property) in properties.rev() {
            let value = self.value(property, &below(hints, name), depth + 1)?;
            let member = format!("{} {value} {later}", literal(&format!("{}:", json!(name))));
            let optional = !required.is_some_and(|names| names.iter().any(|required| required == name));
            let or_skip = |rest: &str| if optional { format!(" | {rest}") } else { String::new() };
            first = self.define("r", &format!("{member}{}", or_skip(&first)));
            later = self.define("r", &format!("\",\" {member}{}", or_skip(&later)));
        }
        Ok(format!("\"{{\" {first}"))
    }

    fn array(
        &mut self,
        schema: &Value,
        items: &Value,
        hints: &[Hint],
        depth: usize,
    ) -> Result<String, ModelError> {
        let (min, max) = bounds(schema, "minItems", "maxItems");
        if max == Some(0) {
            return Ok(literal("[]"));
        }
        let item = self.value(items, &below(hints, "*"), depth + 1)?;
        let more = match max {
            Some(1) => String::new(),
            _ => format!("(\",\" {item}){}", repeat(min.saturating_sub(1), max.map(|max| max - 1))),
        };
        Ok(format!("\"[\" ({item} {more}){} \"]\"", if min == 0 { "?" } else { "" }))
    }

    fn quote(&mut self, schema: &Value, hints: &[Hint]) -> String {
        let mut runs = Vec::new();
        for (_, source) in hints.iter().filter(|(path, _)| path.is_empty()) {
            let words: Vec<_> = source.split_word_bounds().map(escaped).collect();
            runs.push(self.define("T", &format!("%regex {}", json!({ "substring_chunks": words }))));
        }
        let (min, max) = bounds(schema, "minLength", "maxLength");
        let trimmed = format!("/({VISIBLE}({CHARACTER}*{VISIBLE})?)?/");
        let sized = format!("/{CHARACTER}{}/", repeat(min, max));
        let text = self.define("T", &format!("({}) & {trimmed} & {sized}", runs.join(" | ")));
        self.define("T", &format!(r#""\"" {text} "\"""#))
    }
}

fn below<'a>(hints: &[Hint<'a>], step: &str) -> Vec<Hint<'a>> {
    hints
        .iter()
        .filter_map(|(path, source)| {
            path.split_first().filter(|(first, _)| **first == step).map(|(_, rest)| (rest, *source))
        })
        .collect()
}

fn bounds(schema: &Value, min: &str, max: &str) -> (u64, Option<u64>) {
    (schema.get(min).and_then(Value::as_u64).unwrap_or(0), schema.get(max).and_then(Value::as_u64))
}

fn repeat(min: u64, max: Option<u64>) -> String {
    format!("{{{min},{}}}", max.map(|max| max.to_string()).unwrap_or_default())
}

/// Lark writes its strings as JSON does.
fn literal(text: &str) -> String {
    json!(text).to_string()
}

/// Text as it stands between the quotation marks of a JSON string.
fn escaped(text: &str) -> String {
    let mut quoted = literal(text);
    quoted.pop();
    quoted.split_off(1)
}
