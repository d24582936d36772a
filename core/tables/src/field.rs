//! The fields of a schema that a column can fill, and the headings that name them.

use std::collections::HashMap;

use countersign_types::Schema;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::{Key, Layout};

/// Also ends a schema that contains itself.
const DEEPEST: usize = 4;

pub struct Field {
    /// Empty for a key that has a column of its own.
    pub path: Vec<String>,
    pub title: String,
    pub required: bool,
    pub default: Option<Value>,
    pub kind: Kind,
}

pub enum Kind {
    Text,
    Date,
    Time,
    Integer,
    Number,
    /// Money: text with a decimal point, and the schema that it must pass.
    Amount(Schema),
    Switch,
    /// Each value, with its title.
    Choice(Vec<(Value, Option<String>)>),
    List(Box<Kind>),
    Json,
}

pub struct Fields {
    pub all: Vec<Field>,
    /// `None` for a heading that fits several fields.
    by_heading: HashMap<String, Option<usize>>,
}

/// Without case, accents, spaces and punctuation: "E-Mail address*" is "emailaddress".
pub fn fold(text: &str) -> String {
    text.nfkd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Fields {
    pub fn of(layout: Layout<'_>) -> Self {
        let (root, mut all) = (layout.schema.json(), Vec::new());
        let top =
            Field { path: Vec::new(), title: String::new(), required: true, default: None, kind: Kind::Text };
        gather(root, root, &top, &mut all);
        match layout.key {
            Key::Column if !all.iter().any(|field| field.path == ["key"]) => {
                all.insert(0, Field { title: "Key".to_owned(), ..top });
            }
            Key::Column => all.iter_mut().for_each(|field| field.required |= field.path == ["key"]),
            Key::Field(name) => all.iter_mut().for_each(|field| field.required |= field.path == [name]),
            Key::None => {}
        }
        // A field's name wins over another's title, and either over the last part of a path.
        let spellings: [fn(&Field) -> String; 3] = [
            Field::name,
            |field| field.title.clone(),
            |field| field.path.last().cloned().unwrap_or_default(),
        ];
        let mut by_heading = HashMap::new();
        for spelling in spellings.into_iter().rev() {
            let mut these = HashMap::new();
            for (index, field) in all.iter().enumerate() {
                these.entry(fold(&spelling(field))).and_modify(|one| *one = None).or_insert(Some(index));
            }
            by_heading.extend(these);
        }
        by_heading.remove("");
        Self { all, by_heading }
    }

    pub fn headed(&self, heading: &str) -> Option<usize> {
        let find = |heading: &str| *self.by_heading.get(&fold(heading))?;
        find(heading).or_else(|| find(heading.strip_suffix("(optional)")?))
    }

    /// For each field its title, or its name where the title would not lead back to it.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.all.iter().enumerate().map(|(index, field)| match field.path.last() {
            Some(name) if self.headed(&field.title) != Some(index) => name.as_str(),
            _ => field.title.as_str(),
        })
    }
}

impl Field {
    pub fn name(&self) -> String {
        if self.path.is_empty() { "key".to_owned() } else { self.path.join(".") }
    }
}

fn gather(root: &Value, object: &Value, parent: &Field, all: &mut Vec<Field>) {
    let required = object.get("required").and_then(Value::as_array);
    for (name, written) in object.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let schema = resolve(root, written);
        let either = |keyword| written.get(keyword).or(schema.get(keyword));
        let title = either("title").and_then(Value::as_str).unwrap_or(name);
        let default = either("default").or(either("const")).cloned();
        let required = parent.required && required.is_some_and(|names| names.iter().any(|one| one == name));
        let field = Field {
            path: parent.path.iter().chain([name]).cloned().collect(),
            title: format!("{} {title}", parent.title).trim().to_owned(),
            required: required && default.is_none(),
            default: default.filter(|_| required),
            kind: kind(root, schema, true),
        };
        match schema.get("properties") {
            Some(_) if field.path.len() < DEEPEST => gather(root, schema, &field, all),
            _ => all.push(field),
        }
    }
}

fn branches(schema: &Value) -> Vec<&Value> {
    let all = schema.get("oneOf").or(schema.get("anyOf")).and_then(Value::as_array).into_iter().flatten();
    all.filter(|branch| branch.get("type").is_none_or(|kind| kind != "null")).collect()
}

/// Follows references, and a choice between one schema and null.
fn resolve<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    let step = |schema: &&'s Value| match (schema.get("$ref"), branches(schema).as_slice()) {
        (Some(reference), _) => root.pointer(reference.as_str()?.strip_prefix('#')?),
        (None, [only]) if schema.get("properties").is_none() => Some(*only),
        _ => None,
    };
    std::iter::successors(Some(schema), step).take(DEEPEST * 2).last().unwrap_or(schema)
}

fn kind(root: &Value, schema: &Value, may_be_list: bool) -> Kind {
    let word = |schema: &Value, key| schema.get(key).and_then(Value::as_str).map(str::to_owned);
    if let Some(options) = schema.get("enum").and_then(Value::as_array) {
        return Kind::Choice(options.iter().map(|option| (option.clone(), None)).collect());
    }
    let titled =
        branches(schema).into_iter().map(|one| Some((one.get("const")?.clone(), word(one, "title"))));
    if let Some(choices) = titled.collect::<Option<Vec<_>>>().filter(|choices| !choices.is_empty()) {
        return Kind::Choice(choices);
    }
    let named = match schema.get("type") {
        Some(Value::Array(names)) => names.iter().find(|name| *name != "null"),
        name => name,
    };
    match (named.and_then(Value::as_str), word(schema, "format").as_deref()) {
        (Some("integer"), _) => Kind::Integer,
        (Some("number"), _) => Kind::Number,
        (Some("boolean"), _) => Kind::Switch,
        (Some("object"), _) => Kind::Json,
        (Some("array"), _) if !may_be_list => Kind::Json,
        (Some("array"), _) => match schema.get("items").map(|item| kind(root, resolve(root, item), false)) {
            Some(Kind::Json) => Kind::Json,
            item => Kind::List(Box::new(item.unwrap_or(Kind::Text))),
        },
        (_, Some("date")) => Kind::Date,
        (_, Some("date-time")) => Kind::Time,
        _ => amount(schema).map_or(Kind::Text, Kind::Amount),
    }
}

/// Text is money if its pattern takes a number with a decimal point, and little else.
fn amount(schema: &Value) -> Option<Schema> {
    let pattern = Schema::compile(json!({ "pattern": schema.get("pattern")? })).ok()?;
    let takes = |text: &str| pattern.check(&json!(text)).is_ok();
    (takes("1234.50") && !["1234,50", "12a", "1.2.3", "12-34"].into_iter().any(takes)).then_some(pattern)
}
