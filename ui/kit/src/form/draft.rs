use countersign_types::FieldError;
use serde_json::{Number, Value};

use super::{Posted, child, row_marker};
use crate::shape::{Kind, Shape};

/// Answers as text, in the form of their [`Shape`]. Lists hold no blank rows, so an error's index is the row's.
pub(super) enum Draft {
    Text(String),
    /// An object's properties in the schema's order, or a list's rows.
    Parts(Vec<Draft>),
}

impl Draft {
    pub fn from_value(shape: &Shape<'_>, value: Option<&Value>) -> Self {
        let value = value.or(shape.default).filter(|value| !value.is_null());
        match (&shape.kind, value) {
            (Kind::Object(properties), _) => Self::Parts(
                properties
                    .iter()
                    .map(|part| Self::from_value(&part.shape, value.and_then(|v| v.get(part.name))))
                    .collect(),
            ),
            (Kind::List(item), _) => {
                let rows = value.and_then(Value::as_array).into_iter().flatten();
                Self::Parts(rows.map(|row| Self::from_value(item, Some(row))).collect())
            }
            (Kind::Fixed(_), _) | (_, None) => Self::Text(String::new()),
            (Kind::Text { .. }, Some(Value::String(words))) => Self::Text(words.clone()),
            (Kind::Free, Some(value)) => Self::Text(format!("{value:#}")),
            (_, Some(value)) => Self::Text(value.to_string()),
        }
    }

    pub fn from_posted(shape: &Shape<'_>, name: &str, posted: &Posted) -> Self {
        match &shape.kind {
            Kind::Object(properties) => Self::Parts(
                properties
                    .iter()
                    .map(|part| Self::from_posted(&part.shape, &child(name, part.name), posted))
                    .collect(),
            ),
            Kind::List(item) => Self::Parts(
                (0_usize..)
                    .map(|index| child(name, index))
                    .take_while(|row| posted.0.contains_key(&row_marker(row)))
                    .filter(|row| posted.get(&super::folding::removal(row)).is_empty())
                    .map(|row| Self::from_posted(item, &row, posted))
                    .filter(|row| !row.is_blank())
                    .collect(),
            ),
            _ => Self::Text(posted.get(name).to_owned()),
        }
    }

    /// A new row of a list. It shows no defaults, so that leaving it alone adds nothing.
    pub fn blank(shape: &Shape<'_>) -> Self {
        Self::from_posted(shape, "", &Posted::default())
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn parts(&self) -> &[Self] {
        if let Self::Parts(parts) = self { parts } else { &[] }
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty() && self.parts().iter().all(Self::is_blank)
    }

    /// `None` leaves the value out, and the schema then says whether that is allowed.
    pub fn to_value(
        &self,
        shape: &Shape<'_>,
        required: bool,
        path: &str,
        errors: &mut Vec<FieldError>,
    ) -> Option<Value> {
        if self.is_blank() {
            match shape.kind {
                _ if !required => return None,
                _ if shape.nullable => return Some(Value::Null),
                Kind::Fixed(_) | Kind::Object(_) | Kind::List(_) | Kind::Text { may_be_empty: true, .. } => {}
                _ => return None,
            }
        }
        let below = |step: &str| FieldError::new(step, "").under(path).field;
        let typed = self.text().trim();
        let read = match &shape.kind {
            Kind::Fixed(value) => Ok((*value).clone()),
            Kind::Text { lines: 2.., .. } => Ok(self.text().into()),
            Kind::Text { .. } => Ok(typed.into()),
            Kind::Choice(choices) => {
                let choice = choices.iter().find(|choice| choice.key == typed);
                choice.map(|choice| choice.value.clone()).ok_or("must be one of the choices")
            }
            Kind::Integer => integer(typed).ok_or("must be a whole number, like 12"),
            Kind::Number => integer(typed)
                .or_else(|| Number::from_f64(typed.parse().ok()?).map(Value::Number))
                .ok_or("must be a number without separators, like 1200.5"),
            Kind::Free if typed.starts_with(['{', '[']) => {
                serde_json::from_str(typed).map_err(|_| "must be valid JSON")
            }
            Kind::Free => Ok(serde_json::from_str(typed).unwrap_or_else(|_| typed.into())),
            Kind::Object(properties) => Ok(properties
                .iter()
                .zip(self.parts())
                .filter_map(|(part, draft)| {
                    Some((part.name, draft.to_value(&part.shape, part.required, &below(part.name), errors)?))
                })
                .collect()),
            Kind::List(item) => Ok(self
                .parts()
                .iter()
                .enumerate()
                // A row that cannot be read keeps its place, so that later rows keep theirs.
                .map(|(index, row)| {
                    row.to_value(item, true, &below(&index.to_string()), errors).unwrap_or_default()
                })
                .collect()),
        };
        read.map_err(|message| errors.push(FieldError::new(path, message))).ok()
    }
}

fn integer(typed: &str) -> Option<Value> {
    Number::from_i128(typed.parse().ok()?).map(Value::Number)
}
