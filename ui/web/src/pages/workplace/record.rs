//! One record: showing, adding, editing and deleting it.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, Form, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{Error, Record, RecordKind, RecordWrite, Result, Workplace, Written};
use countersign_types::Id;
use maud::{Markup, html};
use serde_json::{Map, Value};

use super::{key_in, kind, place, record_address, records_address};
use crate::{
    parts::once::Attempt,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

struct Shelf<'a> {
    user: &'a User,
    place: &'a Workplace,
    kind: RecordKind<'a>,
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let place = place(user)?;
    let shelf = Shelf { user, place: &place, kind: kind(user, &place)? };
    Ok(shelf.show(&shelf.named().await?, &Attempt::first()))
}

pub async fn new_page(user: &User) -> Result<HttpResponse> {
    let place = place(user)?;
    let shelf = Shelf::writable(user, &place)?;
    Ok(shelf.form_page(None, "", &Form::new(&shelf.kind.kind.schema, None), &Attempt::first(), html! {}))
}

pub async fn edit_page(user: &User) -> Result<HttpResponse> {
    let place = place(user)?;
    let shelf = Shelf::writable(user, &place)?;
    let record = shelf.named().await?;
    let form = Form::new(&shelf.kind.kind.schema, Some(&record.values));
    Ok(shelf.form_page(Some(record.version), &record.key, &form, &Attempt::first(), html! {}))
}

pub async fn create(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    Shelf::writable(user, &place(user)?)?.save(None, fields.get("key").trim(), &fields).await
}

pub async fn edit(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    Shelf::writable(user, &place(user)?)?.save(Some(version(&fields)?), &key(user)?, &fields).await
}

pub async fn delete(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let place = place(user)?;
    let (shelf, attempt) = (Shelf::writable(user, &place)?, Attempt::posted(&fields));
    match shelf.write(&key(user)?, None, version(&fields)?, &attempt).await {
        Ok(Written::Proposed { case }) => Ok(shelf.waiting(case)),
        Ok(Written::Now { .. }) | Err(Error::NotFound(_)) => Ok(redirect(&shelf.list())),
        Err(error) => Ok(shelf.show(&shelf.named().await?, &attempt.failed(&error))),
    }
}

/// For a screen's `form` part.
pub fn blank_form(user: &User, place: &Workplace, name: &str) -> Markup {
    let kind = place.record_kinds().find(|kind| kind.name == name).filter(|_| place.can_write_records);
    let Some(kind) = kind else { return html! {} };
    let form =
        Shelf { user, place, kind }.form(None, "", &Form::new(&kind.kind.schema, None), &Attempt::first());
    html! { div.narrow { (form) } }
}

fn key(user: &User) -> Result<String> {
    key_in(user.visit.segment("key")).ok_or(Error::NotFound("record"))
}

fn version(fields: &Posted) -> Result<i64> {
    fields
        .get("version")
        .parse()
        .map_err(|_| Error::invalid("version", "must be the one that the page showed"))
}

impl<'a> Shelf<'a> {
    fn writable(user: &'a User, place: &'a Workplace) -> Result<Self> {
        let shelf = Self { user, place, kind: kind(user, place)? };
        let refusal = || Error::Forbidden("Only this character's staff may change its records.".to_owned());
        place.can_write_records.then_some(shelf).ok_or_else(refusal)
    }

    fn slug(&self) -> &str {
        &self.place.character().slug
    }

    fn list(&self) -> String {
        records_address(self.slug(), self.kind.name)
    }

    fn address(&self, key: &str) -> String {
        record_address(self.slug(), self.kind.name, key)
    }

    async fn load(&self, key: &str) -> Result<Record> {
        self.user.platform.record(&self.user.actor, self.slug(), self.kind.name, key).await
    }

    async fn named(&self) -> Result<Record> {
        self.load(&key(self.user)?).await
    }

    async fn write(
        &self,
        key: &str,
        values: Option<Map<String, Value>>,
        version: i64,
        attempt: &Attempt,
    ) -> Result<Written> {
        let write = RecordWrite {
            kind: self.kind.name.to_owned(),
            key: key.to_owned(),
            values,
            version: Some(version),
        };
        self.user
            .platform
            .write_record_once(&self.user.actor, self.slug(), &write, Some(&attempt.key()))
            .await
    }

    /// Without a `version`, the record is new.
    async fn save(&self, mut version: Option<i64>, key: &str, fields: &Posted) -> Result<HttpResponse> {
        let schema = &self.kind.kind.schema;
        let (form, attempt) = (Form::posted(schema, fields), Attempt::posted(fields));
        let typed = match form.value() {
            Ok(typed) => typed,
            Err(mut problems) => {
                if key.is_empty() && !problems.is_empty() {
                    problems.insert(0, Problem::at("key", "Key is required"));
                }
                return Ok(self.form_page(version, key, &form, &attempt.with(problems), html! {}));
            }
        };
        // A field that was emptied is removed.
        let names =
            schema.json().get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let values: Map<_, _> =
            names.map(|name| (name.clone(), typed.get(name).cloned().unwrap_or_default())).collect();
        let mut changes = html! {};
        let attempt = match self.write(key, Some(values.clone()), version.unwrap_or(0), &attempt).await {
            Ok(Written::Now { .. }) => return Ok(redirect(&self.address(key))),
            Ok(Written::Proposed { case }) => return Ok(self.waiting(case)),
            Err(Error::Invalid(errors)) if errors.0.iter().any(|error| error.field == "key") => {
                attempt.with(vec![Problem::at("key", "Key must be one line of 1 to 200 characters")])
            }
            Err(Error::Stale(_)) => {
                let problem = match (self.load(key).await, version) {
                    // The first of two clicks saved it.
                    (Ok(now), _)
                        if values
                            .iter()
                            .all(|(name, value)| now.values.get(name).unwrap_or(&Value::Null) == value) =>
                    {
                        return Ok(redirect(&self.address(key)));
                    }
                    (Ok(_), None) => Problem::at("key", "Another record has this key"),
                    (Ok(now), Some(_)) => {
                        version = Some(now.version);
                        let diff =
                            kit::diff(&now.values, &typed, Some(schema.json()), ["Saved now", "Yours"]);
                        changes = kit::card("What differs", None, diff);
                        Problem::general(
                            "Someone changed this record while you were editing it. Compare below. Saving again replaces theirs with yours.",
                        )
                    }
                    (Err(_), _) => {
                        version = version.and(Some(0));
                        Problem::general(
                            "Someone deleted this record while you were editing it. Saving again adds it back.",
                        )
                    }
                };
                let mut attempt = attempt.with(vec![problem]);
                attempt.status = StatusCode::CONFLICT;
                attempt
            }
            Err(error) => attempt.failed(&error),
        };
        Ok(self.form_page(version, key, &form, &attempt, changes))
    }

    fn frame(&self, status: StatusCode, bar: IdentityBar<'_>, content: Markup) -> HttpResponse {
        let (list, title) = (self.list(), bar.title);
        let content = html! { (IdentityBar { parent: Some((&self.kind.kind.title, &list)), ..bar }) div.narrow.form { (content) } };
        respond::page(status, self.user.frame(title, content))
    }

    fn show(&self, record: &Record, attempt: &Attempt) -> HttpResponse {
        let (here, writable) = (self.address(&record.key), self.place.can_write_records);
        let delete = html! {
            (attempt.field()) (kit::hidden("version", &record.version.to_string()))
            p { "Workflows will no longer find it." @if !self.kind.kind.guarded_from_people().is_empty() { " This waits for approval." } }
            div { (kit::button(Weight::Danger, "Delete the record")) }
        };
        let content = html! {
            (kit::error_summary(&attempt.problems))
            (kit::card("Values", None, kit::value(&record.values, Some(self.kind.kind.schema.json()))))
            @if writable { (kit::disclosure("delete", "Delete…", false, self.user.form_to(&here, delete))) }
        };
        let actions = writable.then(|| kit::link_button(Weight::Plain, "Edit", &format!("{here}/edit")));
        let facts = vec![html! { "Version " (record.version) }];
        self.frame(
            attempt.status,
            IdentityBar { title: &record.key, facts, actions, ..IdentityBar::default() },
            content,
        )
    }

    fn form(&self, version: Option<i64>, key: &str, form: &Form<'_>, attempt: &Attempt) -> Markup {
        let guarded = self.kind.kind.guarded_from_people();
        let titles = guarded.keys().map(|name| kit::field_title(name, Some(self.kind.kind.schema.json())));
        let guarded = titles.collect::<Vec<_>>().join(" or ");
        let hint = "What workflows find it by. It cannot be changed later.";
        let fields = html! {
            (attempt.field())
            @match version {
                Some(version) => (kit::hidden("version", &version.to_string())),
                None => (Field::new("key", "Key", &attempt.problems).hint(hint).input("text", "off", key)),
            }
            (form.fields(&attempt.problems))
            @if !guarded.is_empty() { p.muted { "If you change " (guarded) ", the whole change waits for approval." } }
            div { (kit::button(Weight::Primary, "Save the record")) }
        };
        let action =
            version.map_or_else(|| format!("{}/new", self.list()), |_| format!("{}/edit", self.address(key)));
        self.user.form_to(&action, fields)
    }

    fn form_page(
        &self,
        version: Option<i64>,
        key: &str,
        form: &Form<'_>,
        attempt: &Attempt,
        changes: Markup,
    ) -> HttpResponse {
        let title = version.map_or_else(|| "Add a record".to_owned(), |_| format!("Edit {key}"));
        let content = html! { (kit::error_summary(&attempt.problems)) (changes) (self.form(version, key, form, attempt)) };
        self.frame(attempt.status, IdentityBar { title: &title, ..IdentityBar::default() }, content)
    }

    fn waiting(&self, case: Id) -> HttpResponse {
        let detail = html! {
            p { "What you changed is guarded, so the record stays as it is until someone approves." }
            (kit::link_button(Weight::Plain, "Go to its case", &format!("/cases/{case}")))
        };
        let content = kit::banner(Tone::Attention, "Nothing is saved yet", detail);
        self.frame(
            StatusCode::ACCEPTED,
            IdentityBar { title: "This change waits for approval", ..IdentityBar::default() },
            content,
        )
    }
}
