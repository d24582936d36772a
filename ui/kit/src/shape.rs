//! What a JSON Schema says about how to show a value and how to ask for it. Checking is not done here.

use serde_json::Value;

use crate::humanize;

/// Longer strings get a box of several lines.
const LONGEST_LINE: u64 = 320;
const LONGEST_PARAGRAPH: u64 = 1_000;
/// References can make a small schema describe a vast form. What lies past this many is free-form.
const MOST_REFERENCES: usize = 1_000;

pub(crate) struct Shape<'s> {
    pub title: Option<&'s str>,
    pub description: Option<&'s str>,
    pub default: Option<&'s Value>,
    pub nullable: bool,
    pub kind: Kind<'s>,
}

pub(crate) enum Kind<'s> {
    Fixed(&'s Value),
    Text {
        /// The least that its box shows.
        lines: u8,
        format: Option<&'s str>,
        may_be_empty: bool,
    },
    Choice(Vec<Choice<'s>>),
    Integer,
    Number,
    Object(Vec<Property<'s>>),
    List(Box<Shape<'s>>),
    /// The schema does not say what it is made of.
    Free,
}

pub(crate) struct Choice<'s> {
    pub value: &'s Value,
    /// Stands for the value in a posted form. JSON, so that it is never blank and 1 is not "1".
    pub key: String,
    pub label: String,
}

pub(crate) struct Property<'s> {
    pub name: &'s str,
    pub required: bool,
    pub shape: Shape<'s>,
}

impl Property<'_> {
    pub fn label(&self) -> String {
        self.shape.title.map_or_else(|| humanize(self.name), str::to_owned)
    }
}

impl<'s> Choice<'s> {
    pub fn new(value: &'s Value, title: Option<&str>) -> Self {
        let label = match (title, value) {
            (Some(title), _) => title.to_owned(),
            (_, Value::String(name)) if name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_')) => {
                humanize(name)
            }
            (_, Value::String(words)) => words.clone(),
            (_, Value::Bool(yes)) => if *yes { "Yes" } else { "No" }.to_owned(),
            (_, other) => other.to_string(),
        };
        Self { value, key: value.to_string(), label }
    }
}

impl Kind<'_> {
    pub fn yes_or_no() -> Self {
        Self::Choice(vec![Choice::new(&Value::Bool(true), None), Choice::new(&Value::Bool(false), None)])
    }
}

impl<'s> Shape<'s> {
    pub const FREE: Self =
        Self { title: None, description: None, default: None, nullable: false, kind: Kind::Free };

    pub fn of(schema: &'s Value) -> Self {
        Reader { root: schema, within: Vec::new(), followed: 0 }.shape(schema)
    }

    /// The field at a dotted path, or as near to it as the schema reaches: its steps, and its label.
    pub fn locate<'p>(&self, path: &'p str) -> (Vec<&'p str>, String) {
        let (mut shape, mut rest, mut steps, mut labels) = (self, path, Vec::new(), Vec::<String>::new());
        loop {
            let (length, inner) = match &shape.kind {
                Kind::Object(properties) => {
                    let leads = |property: &&Property<'_>| {
                        rest.strip_prefix(property.name)
                            .is_some_and(|after| after.is_empty() || after.starts_with('.'))
                    };
                    let Some(property) = properties.iter().filter(leads).max_by_key(|found| found.name.len())
                    else {
                        break;
                    };
                    labels.push(property.label());
                    (property.name.len(), &property.shape)
                }
                Kind::List(item) if !matches!(item.kind, Kind::Choice(_)) => {
                    let digits = rest.split('.').next().unwrap_or_default();
                    let Ok(index) = digits.parse::<u32>() else { break };
                    labels.push(format!("item {}", u64::from(index) + 1));
                    (digits.len(), &**item)
                }
                _ => break,
            };
            let (step, after) = rest.split_at(length);
            steps.push(step);
            (shape, rest) = (inner, after.strip_prefix('.').unwrap_or(after));
        }
        if !rest.is_empty() && !matches!(shape.kind, Kind::List(_)) {
            labels.extend(rest.split('.').map(|step| match step.parse::<u32>() {
                Ok(index) => format!("item {}", u64::from(index) + 1),
                Err(_) => humanize(step),
            }));
        }
        (steps, labels.join(", "))
    }
}

struct Reader<'s> {
    root: &'s Value,
    /// The references being followed, so that a schema that contains itself ends.
    within: Vec<&'s str>,
    followed: usize,
}

impl<'s> Reader<'s> {
    fn shape(&mut self, schema: &'s Value) -> Shape<'s> {
        let inner = if let Some(reference) = word(schema, "$ref") {
            self.follow(reference)
        } else if let Some(branches) = list(schema, "oneOf").or(list(schema, "anyOf"))
            && schema.get("properties").is_none()
        {
            self.either(schema, branches)
        } else {
            self.plain(schema)
        };
        Shape {
            title: word(schema, "title").or(inner.title),
            description: word(schema, "description").or(inner.description),
            default: schema.get("default").or(inner.default),
            ..inner
        }
    }

    fn follow(&mut self, reference: &'s str) -> Shape<'s> {
        self.followed += 1;
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let Some(target) =
            target.filter(|_| self.followed <= MOST_REFERENCES && !self.within.contains(&reference))
        else {
            return Shape::FREE;
        };
        self.within.push(reference);
        let shape = self.shape(target);
        self.within.pop();
        shape
    }

    fn either(&mut self, schema: &'s Value, branches: &'s [Value]) -> Shape<'s> {
        let (nulls, others): (Vec<_>, Vec<_>) = branches.iter().partition(|branch| {
            word(branch, "type") == Some("null") || branch.get("const") == Some(&Value::Null)
        });
        let choices =
            others.iter().map(|branch| Some(Choice::new(branch.get("const")?, word(branch, "title"))));
        let shape = match (choices.collect(), others.as_slice()) {
            (Some(choices), _) => Shape { kind: Kind::Choice(choices), ..Shape::FREE },
            (None, [only]) => self.shape(only),
            (None, _) => self.plain(schema),
        };
        Shape { nullable: shape.nullable || !nulls.is_empty(), ..shape }
    }

    fn plain(&mut self, schema: &'s Value) -> Shape<'s> {
        let mut types: Vec<_> =
            list(schema, "type").unwrap_or_default().iter().filter_map(Value::as_str).collect();
        types.extend(word(schema, "type"));
        let options = list(schema, "enum");
        let nullable = options.map_or(types.contains(&"null"), |options| options.contains(&Value::Null));
        types.retain(|name| *name != "null");
        let number = |key| schema.get(key).and_then(Value::as_u64);
        let properties = schema.get("properties").and_then(Value::as_object);
        let kind = match (schema.get("const"), options, properties, types.as_slice()) {
            (Some(value), ..) => Kind::Fixed(value),
            (_, Some(options), ..) => Kind::Choice(
                options
                    .iter()
                    .filter(|value| !value.is_null())
                    .map(|value| Choice::new(value, None))
                    .collect(),
            ),
            (_, _, Some(properties), _) => {
                let required = list(schema, "required").unwrap_or_default();
                let properties = properties.iter().map(|(name, schema)| Property {
                    name,
                    required: required.iter().any(|entry| entry == name),
                    shape: self.shape(schema),
                });
                Kind::Object(properties.collect())
            }
            (.., ["object"]) if schema.get("additionalProperties") == Some(&Value::Bool(false)) => {
                Kind::Object(Vec::new())
            }
            (.., ["string"]) => Kind::Text {
                lines: match number("maxLength") {
                    _ if word(schema, "contentMediaType").is_some_and(|media| media.starts_with("text/")) => {
                        6
                    }
                    None | Some(..=LONGEST_LINE) => 1,
                    Some(..=LONGEST_PARAGRAPH) => 2,
                    Some(_) => 6,
                },
                format: word(schema, "format"),
                may_be_empty: number("minLength") == Some(0),
            },
            (.., ["boolean"]) => Kind::yes_or_no(),
            (.., ["integer"]) => Kind::Integer,
            (.., ["number"]) => Kind::Number,
            (.., ["array"]) => {
                Kind::List(Box::new(schema.get("items").map_or(Shape::FREE, |item| self.shape(item))))
            }
            _ => Kind::Free,
        };
        Shape { nullable, kind, ..Shape::FREE }
    }
}

fn word<'s>(schema: &'s Value, key: &str) -> Option<&'s str> {
    schema.get(key)?.as_str()
}

fn list<'s>(schema: &'s Value, key: &str) -> Option<&'s [Value]> {
    schema.get(key)?.as_array().map(Vec::as_slice)
}
