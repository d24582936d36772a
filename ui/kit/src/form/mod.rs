//! Forms made from a JSON Schema, and the way back from posted fields to a value.

mod draft;
mod editing;
mod folding;
mod render;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use countersign_types::{FieldError, FieldErrors, Schema};
use maud::{Markup, html};
use serde_json::Value;

use self::draft::Draft;
use crate::{
    Problem,
    shape::{Kind, Shape},
};

/// Starts the name of every control, which keeps them apart from a page's own.
const ROOT: &str = "value";
/// The name of the buttons that ask for one more item in a list.
const ADD: &str = "add-item";

/// The fields of a submitted form, with line breaks as LF.
#[derive(Default)]
pub struct Posted(HashMap<String, String>);

impl Posted {
    /// Empty if the field was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

impl FromIterator<(String, String)> for Posted {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, text)| (name, text.replace("\r\n", "\n"))).collect())
    }
}

/// The questions that a schema asks, and the answers as they were typed.
pub struct Form<'s> {
    schema: &'s Schema,
    shape: Shape<'s>,
    draft: Draft,
    /// The list that is to get another item.
    growing: Option<String>,
    /// The value that is being edited.
    original: Option<&'s Value>,
}

impl<'s> Form<'s> {
    /// Filled in from `value`, or else with the schema's defaults.
    pub fn new(schema: &'s Schema, value: Option<&Value>) -> Self {
        let shape = Shape::of(schema.json());
        Self { schema, draft: Draft::from_value(&shape, value), shape, growing: None, original: None }
    }

    pub fn posted(schema: &'s Schema, posted: &Posted) -> Self {
        let shape = Shape::of(schema.json());
        Self {
            schema,
            draft: Draft::from_posted(&shape, ROOT, posted),
            shape,
            growing: posted.0.get(ADD).cloned(),
            original: None,
        }
    }

    /// The answers as a value that passes the schema. Otherwise the form is to be shown again, with
    /// these problems: none, if the person only asked for another item in a list.
    pub fn value(&self) -> Result<Value, Vec<Problem>> {
        if self.growing.is_some() {
            return Err(Vec::new());
        }
        let mut errors = Vec::new();
        let Some(value) = self.draft.to_value(&self.shape, true, "", &mut errors) else {
            errors.truncate(1);
            let error = errors.pop().unwrap_or_else(|| FieldError::new("", "is required"));
            return Err(self.problems(&FieldErrors(vec![error])));
        };
        let value = self.keep_untouched(value);
        if let Err(FieldErrors(mut more)) = self.schema.check(&value) {
            // What could not be read was left out, and is not also missing.
            more.retain(|error| errors.iter().all(|unread| unread.field != error.field));
            errors.append(&mut more);
        }
        if errors.is_empty() { Ok(value) } else { Err(self.problems(&FieldErrors(errors))) }
    }

    /// Words errors about the value by the form's labels, and ties them to its controls.
    pub fn problems(&self, errors: &FieldErrors) -> Vec<Problem> {
        let problem = |error: &FieldError| {
            let (steps, label) = self.shape.locate(&error.field);
            let label = if label.is_empty() { self.label() } else { &label };
            let label =
                if label.ends_with('?') { format!("The answer to “{label}”") } else { label.to_owned() };
            let has_control = !steps.is_empty() || !matches!(self.shape.kind, Kind::Object(_));
            let name = steps.iter().fold(ROOT.to_owned(), |name, step| child(&name, step));
            Problem { field: has_control.then_some(name), message: format!("{label} {}", error.message) }
        };
        errors.0.iter().map(problem).collect()
    }

    /// The controls, to go inside a `form` element.
    pub fn fields(&self, problems: &[Problem]) -> Markup {
        let renderer = render::Renderer { problems, growing: self.growing.as_deref() };
        html! {
            // Enter presses a form's first button, which must not be "Add another".
            button.unseen tabindex="-1" aria-hidden="true" {}
            (renderer.root(&self.shape, &self.draft, self.label()))
        }
    }

    fn label(&self) -> &str {
        self.shape.title.unwrap_or("The answer")
    }
}

/// The name of a control within `parent`. It is also an id and a URL fragment, whatever the property is called.
fn child(parent: &str, step: impl ToString) -> String {
    let mut name = format!("{parent}.");
    for character in step.to_string().chars() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => name.push(character),
            other => name.push_str(&format!("-{:x}-", u32::from(other))),
        }
    }
    name
}

/// Names the hidden field that says that a list has this row, even if none of its controls is sent.
fn row_marker(row: &str) -> String {
    format!("{row}:row")
}
