//! Models and connectors: what is set up, whether it works, and the forms that add more.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, Form, IdentityBar, Posted, Problem, Summary, Tone, Weight};
use countersign_platform::{Change, Error, MODEL_KIND, Provider, ProviderKind, Result};
use countersign_types::Schema;
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::{submission::Submission, visit::User};

pub const LIST: &str = "/admin/providers";
const NAME: &str = "provider-name";
const IN_FILE: &str = "Set in the configuration file";

pub async fn page(user: &User) -> Result<HttpResponse> {
    list(user, html! {})
}

/// Tests or removes one.
pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let split =
        |field| fields.get(field).split_once('/').map(|(kind, name)| (kind.to_owned(), name.to_owned()));
    if let Some((kind, name)) = split("remove") {
        return Ok(super::after(
            user,
            user.platform.change(&user.actor, Change::RemoveProvider { kind, name }).await?,
            LIST,
        ));
    }
    let (kind, name) = split("test").unwrap_or_default();
    let result = match user.platform.check_provider(&user.actor, &kind, &name).await? {
        Ok(found) => {
            kit::banner(Tone::Good, &format!("{name} works"), html! { p { (kit::message(&found)) } })
        }
        Err(why) => {
            kit::banner(Tone::Bad, &format!("{name} does not work"), html! { p { (kit::message(&why)) } })
        }
    };
    list(user, result)
}

fn list(user: &User, result: Markup) -> Result<HttpResponse> {
    let view = user.platform.providers(&user.actor)?;
    let entered_as = |kind: &ProviderKind| {
        view.entered.iter().filter(|provider| provider.kind == kind.name).collect::<Vec<_>>()
    };
    let test = |kind: &str, name: &str| {
        kit::named_button(Weight::Plain, "Test", name, ("test", &format!("{kind}/{name}")))
    };
    let models = view.models.iter().fold(Summary::default(), |rows, (name, what)| {
        let in_file = view.kinds.iter().any(|kind| kind.name == MODEL_KIND && kind.in_file.contains(name));
        rows.row(name, html! { div.actions { span { (kit::text(what)) } @if in_file { (kit::tag(Tone::Neutral, IN_FILE)) } (test(MODEL_KIND, name)) } })
    });
    let set_up = |kind: &ProviderKind| {
        let (entered, form) = (entered_as(kind), format!("{LIST}/{}", kind.name));
        html! {
            div.stack {
                @for name in kind.in_file.iter().filter(|_| kind.name != MODEL_KIND) {
                    p { @if kind.many { (kit::code(name)) " " } (kit::tag(Tone::Neutral, IN_FILE)) }
                }
                @for Provider { name, .. } in &entered {
                    div.actions {
                        a href=(format!("{form}?name={name}")) { "Change " (name) }
                        (kit::named_button(Weight::Quiet, "Remove", name, ("remove", &format!("{}/{name}", kind.name))))
                    }
                }
                @let is_set_up = !(entered.is_empty() && kind.in_file.is_empty());
                div.actions {
                    @if kind.many { a href=(form) { "Add a " (kind.title.to_lowercase()) } }
                    @else if !is_set_up { a href=(form) { "Set up" span.unseen { ": " (kind.title) } } }
                    @if is_set_up && kind.name != MODEL_KIND { (test(&kind.name, &kind.name)) }
                }
            }
        }
    };
    let (model_kinds, connector_kinds): (Vec<_>, Vec<_>) =
        view.kinds.iter().partition(|kind| kind.name == MODEL_KIND);
    let connectors = connector_kinds
        .into_iter()
        .fold(Summary::default(), |rows, kind| rows.row(&kind.title, set_up(kind)));
    let content = html! {
        (result)
        (user.form(html! {
            (kit::card("Models", None, html! {
                @if view.models.is_empty() { p { "There is no model, so people do every model step by hand." } } @else { (models) }
                @for kind in model_kinds { (set_up(kind)) }
                p { a href="/admin/skills" { "Skills and evals" } }
            }))
            (kit::card("Connectors", None, html! { (connectors) }))
        }))
    };
    Ok(super::frame(user, StatusCode::OK, super::titled("Models and connectors"), content))
}

/// A kind's form in two parts, because a secret is never written back into a page.
struct Parts {
    kind: ProviderKind,
    open: Schema,
    secrets: Map<String, Value>,
    stored: Option<Provider>,
}

impl Parts {
    fn of(user: &User) -> Result<Self> {
        let view = user.platform.providers(&user.actor)?;
        let kind = view
            .kinds
            .into_iter()
            .find(|kind| kind.name == user.visit.segment("provider"))
            .ok_or(Error::NotFound("kind of provider"))?;
        let name = user.visit.query("name").or((!kind.many).then(|| kind.name.clone()));
        let stored = view
            .entered
            .into_iter()
            .find(|provider| provider.kind == kind.name && Some(&provider.name) == name.as_ref());
        let mut open = kind.form.json().clone();
        let mut secrets = open.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        secrets.retain(|_, property| property.get("writeOnly") == Some(&Value::Bool(true)));
        open.get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|all| all.retain(|name, _| !secrets.contains_key(name)));
        let is_open = |name: &Value| name.as_str().is_some_and(|name| !secrets.contains_key(name));
        open.get_mut("required")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|required| required.retain(is_open));
        Ok(Self {
            open: Schema::compile(open).map_err(|error| Error::Internal(error.to_string()))?,
            kind,
            secrets,
            stored,
        })
    }

    fn render(&self, user: &User, form: &Form<'_>, name: &str, problems: &[Problem]) -> HttpResponse {
        let secret = |(field, property): (&String, &Value)| {
            let text = |key| property.get(key).and_then(Value::as_str);
            let is_stored = self.stored.as_ref().is_some_and(|stored| stored.secrets.contains(field));
            let state = if is_stored {
                "One is stored. Leave this empty to keep it."
            } else {
                "It is stored encrypted, and never shown again."
            };
            let hint = format!("{} {state}", text("description").unwrap_or_default());
            let required = self.kind.form.json().get("required").and_then(Value::as_array);
            let optional = !required.is_some_and(|names| names.iter().any(|name| name == field));
            Field { optional, ..Field::new(field, text("title").unwrap_or(field), problems) }
                .hint(hint.trim())
                .input("password", "new-password", "")
        };
        let naming = if self.kind.name == MODEL_KIND {
            "Skills use the one called default."
        } else {
            "Workflows use this name."
        };
        let content = html! {
            (kit::error_summary(problems))
            (user.form_here(html! {
                @if self.kind.many && self.stored.is_none() { (Field::new(NAME, "Name", problems).hint(naming).input("text", "off", name)) }
                (form.fields(problems))
                @for field in &self.secrets { (secret(field)) }
                p { "Case data can go to what you enter here, so it waits until " (super::who_agrees(user)) "." }
                div { (kit::button(Weight::Primary, "Ask to use it")) }
            }))
        };
        let title = self
            .stored
            .as_ref()
            .filter(|_| self.kind.many)
            .map_or(self.kind.title.clone(), |stored| format!("{}: {}", self.kind.title, stored.name));
        let bar = IdentityBar {
            parent: Some(("Models and connectors", LIST)),
            title: &title,
            ..IdentityBar::default()
        };
        super::frame(
            user,
            if problems.is_empty() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY },
            bar,
            html! { div.narrow.stack { (content) } },
        )
    }

    fn name(&self, posted: &Posted) -> String {
        let typed = if self.kind.many { posted.get(NAME).trim() } else { &self.kind.name };
        self.stored.as_ref().map_or(typed, |stored| &stored.name).to_owned()
    }
}

pub async fn form(user: &User) -> Result<HttpResponse> {
    let parts = Parts::of(user)?;
    let stored = parts.stored.as_ref().map(|stored| Value::Object(stored.values.clone()));
    let suggested = if parts.kind.name == MODEL_KIND { "default" } else { "" };
    Ok(parts.render(user, &Form::new(&parts.open, stored.as_ref()), suggested, &[]))
}

pub async fn save(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let parts = Parts::of(user)?;
    let (form, name) = (Form::posted(&parts.open, &fields), parts.name(&fields));
    let mut values = match form.value() {
        Ok(Value::Object(values)) => values,
        other => return Ok(parts.render(user, &form, &name, &other.err().unwrap_or_default())),
    };
    let typed = parts
        .secrets
        .keys()
        .map(|field| (field, fields.get(field).trim()))
        .filter(|(_, secret)| !secret.is_empty());
    values.extend(typed.map(|(field, secret)| (field.clone(), secret.into())));
    let errors = match user.platform.save_provider(&user.actor, &parts.kind.name, &name, values).await {
        Err(Error::Invalid(errors)) => errors,
        outcome => return Ok(super::after(user, outcome?, LIST)),
    };
    let problems = errors.0.into_iter().flat_map(|error| {
        match (error.field.as_str(), parts.secrets.get(&error.field)) {
            ("name", _) if parts.kind.many => vec![Problem::at(NAME, format!("Name {}", error.message))],
            ("" | "name", _) => vec![Problem::general(format!("This {}", error.message))],
            (field, Some(_)) => vec![Problem::at(
                field,
                format!("{} {}", kit::field_title(field, Some(parts.kind.form.json())), error.message),
            )],
            _ => form.problems(&countersign_types::FieldErrors(vec![error])),
        }
    });
    Ok(parts.render(user, &form, &name, &problems.collect::<Vec<_>>()))
}
