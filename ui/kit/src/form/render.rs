use maud::{Markup, html};

use super::{ADD, ROOT, child, draft::Draft, folding, row_marker};
use crate::{
    Field, Problem, hidden,
    shape::{Kind, Property, Shape},
    text,
};

const LETTERS_A_LINE: usize = 80;
const MOST_LINES: usize = 20;

pub(super) struct Renderer<'a> {
    pub problems: &'a [Problem],
    pub growing: Option<&'a str>,
}

impl Renderer<'_> {
    pub fn root(&self, shape: &Shape<'_>, draft: &Draft, label: &str) -> Markup {
        match &shape.kind {
            Kind::Object(properties) => self.properties(properties, draft, ROOT),
            _ => self.field(shape, draft, Field::new(ROOT, label, self.problems)),
        }
    }

    fn properties(&self, properties: &[Property<'_>], draft: &Draft, parent: &str) -> Markup {
        html! {
            @for (property, draft) in properties.iter().zip(draft.parts()) {
                @let (name, label) = (child(parent, property.name), property.label());
                // Giving no answer to a choice that has a default is the same as choosing that.
                @let has_answer = property.shape.default.is_some_and(|value| !value.is_null()) && matches!(property.shape.kind, Kind::Choice(_));
                @let optional = property.shape.nullable || !(property.required || has_answer);
                (self.field(&property.shape, draft, Field { optional, ..Field::new(&name, &label, self.problems) }))
            }
        }
    }

    fn field(&self, shape: &Shape<'_>, draft: &Draft, field: Field<'_>) -> Markup {
        let (field, typed) = (Field { hint: shape.description, ..field }, draft.text());
        match &shape.kind {
            Kind::Fixed(_) => html! {},
            Kind::Text { format: Some(kind @ ("email" | "date")), .. } => field.input(kind, "off", typed),
            Kind::Text { lines, .. } if *lines > 1 || typed.contains(['\n', '\r']) => {
                let needed = typed.lines().map(|line| line.len() / LETTERS_A_LINE + 1).sum::<usize>() + 1;
                field.textarea(needed.clamp(usize::from(*lines), MOST_LINES) as u8, typed)
            }
            Kind::Text { .. } => field.input("text", "off", typed),
            Kind::Integer | Kind::Number => field.number(typed),
            Kind::Choice(choices) => {
                let options: Vec<_> = choices.iter().map(|choice| (&*choice.key, &*choice.label)).collect();
                field.choice(&options, typed)
            }
            Kind::Free => field.hint(shape.description.unwrap_or("Plain text, or JSON.")).textarea(4, typed),
            Kind::Object(properties) => {
                field.group(html! { div.nested { (self.properties(properties, draft, field.name)) } })
            }
            Kind::List(item) => field.group(self.list(item, draft.parts(), field)),
        }
    }

    fn list(&self, item: &Shape<'_>, rows: &[Draft], list: Field<'_>) -> Markup {
        if let Kind::Choice(choices) = &item.kind {
            return html! {
                @for (index, choice) in choices.iter().enumerate() {
                    @let name = child(list.name, index);
                    (hidden(&row_marker(&name), ""))
                    label.option {
                        input type="checkbox" name=(name) value=(choice.key) checked[rows.iter().any(|row| row.text() == choice.key)];
                        (text(&choice.label))
                    }
                }
            };
        }
        // Such an item cannot always be emptied: a radio button stays chosen.
        let has_parts = matches!(item.kind, Kind::Object(_));
        let blank = (rows.is_empty() || self.growing == Some(list.name)).then(|| Draft::blank(item));
        html! {
            div.nested {
                @for (index, row) in rows.iter().chain(&blank).enumerate() {
                    @let (name, label) = (child(list.name, index), format!("{} {}", item.title.unwrap_or("Item"), index + 1));
                    (hidden(&row_marker(&name), ""))
                    @let fields = self.field(item, row, Field::new(&name, &label, self.problems));
                    @let busy = self.problems.iter().filter_map(|problem| problem.field.as_deref()).chain(self.growing);
                    @if folding::folds(item) { (folding::folded(&name, &label, row, busy, fields)) } @else {
                        (fields)
                        @if has_parts && !row.is_blank() { (folding::remover(&name, &label)) }
                    }
                }
                div.actions {
                    button.button name=(ADD) value=(list.name) formaction={ "#" (list.name) } {
                        "Add another" span.unseen { " to " (list.label) }
                    }
                    @if !has_parts { span.muted { "To remove one, leave it empty." } }
                }
            }
        }
    }
}
