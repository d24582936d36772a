//! Opening a case: the choice of a character, then its form.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, Form, IdentityBar, Problem, Weight};
use countersign_platform::{CharacterView, Error, MOST_FILE_BYTES, MOST_FILES, NewCase, Result};
use countersign_types::Id;
use maud::{Markup, html};

use crate::{
    respond::{self, redirect, status_of},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Open a case";

pub fn button(user: &User, weight: Weight) -> Option<Markup> {
    (!choices(user).is_empty()).then(|| kit::link_button(weight, TITLE, "/cases/new"))
}

fn choices(user: &User) -> Vec<CharacterView> {
    user.platform.characters(&user.actor).into_iter().filter(|character| character.can_open).collect()
}

fn chosen(user: &User) -> Result<CharacterView> {
    let slug = user.visit.segment("character");
    choices(user).into_iter().find(|character| character.slug == slug).ok_or(Error::NotFound("character"))
}

pub async fn choose(user: &User) -> Result<HttpResponse> {
    let characters = choices(user);
    let address = |character: &CharacterView| format!("/cases/new/{}", character.slug);
    match characters.as_slice() {
        [] => return Err(Error::Forbidden("Only a character's staff may open its cases.".to_owned())),
        [only] => return Ok(redirect(&address(only))),
        _ => {}
    }
    let content = html! {
        (IdentityBar { parent: Some(("Cases", "/cases")), title: TITLE, ..IdentityBar::default() })
        div.narrow.stack {
            p.muted { "Choose the character that should handle it." }
            @for character in &characters { (kit::tile(&character.name, &character.description, &address(character))) }
        }
    };
    Ok(user.page(TITLE, content))
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let character = chosen(user)?;
    Ok(form_page(user, StatusCode::OK, &character, &Form::new(&character.input, None), &[], false))
}

pub async fn open(user: &User, Submission { fields, files }: Submission) -> Result<HttpResponse> {
    let character = chosen(user)?;
    let (form, had_files) = (Form::posted(&character.input, &fields), !files.is_empty());
    let (status, problems) = match form.value() {
        Err(problems) => (respond::status_of_form(&problems), problems),
        Ok(input) => {
            let idempotency_key = Some(fields.get("once").to_owned());
            let new = NewCase { character: character.slug.clone(), input, files, idempotency_key };
            match user.platform.open_case(&user.actor, new).await {
                Ok(case) => return Ok(redirect(&format!("/cases/{case}"))),
                Err(Error::Invalid(errors))
                    if errors.0.iter().any(|error| error.field == "Idempotency-Key") =>
                {
                    let advice = "This form has already opened a case. To open another with these answers, send it again.";
                    (StatusCode::CONFLICT, vec![Problem::general(advice)])
                }
                Err(error @ (Error::Invalid(_) | Error::TooLarge(_))) => {
                    (status_of(&error), vec![Problem::general(error.to_string())])
                }
                Err(error) => return Err(error),
            }
        }
    };
    Ok(form_page(user, status, &character, &form, &problems, had_files))
}

fn form_page(
    user: &User,
    status: StatusCode,
    character: &CharacterView,
    form: &Form<'_>,
    problems: &[Problem],
    had_files: bool,
) -> HttpResponse {
    let lost_files =
        had_files.then(|| Problem::at("files", "Choose your files again: the browser does not keep them"));
    let problems: Vec<_> = problems.iter().cloned().chain(lost_files).collect();
    let limits = format!("Up to {MOST_FILES} files of {} MiB each.", MOST_FILE_BYTES >> 20);
    let fields = html! {
        // A form that is sent twice opens one case.
        (kit::hidden("once", &Id::generate().to_string()))
        (form.fields(&problems))
        (Field::new("files", "Files", &problems).optional().hint(&limits).files())
        div { (kit::button(Weight::Primary, "Open the case")) }
    };
    let content = html! {
        (IdentityBar { parent: Some(("Cases", "/cases")), title: TITLE, ..IdentityBar::default() })
        div.narrow.form {
            p { strong { (kit::text(&character.name)) } br; span.muted { (kit::text(&character.description)) } }
            (kit::error_summary(&problems))
            (user.form_with_files(fields))
        }
    };
    respond::page(status, user.frame(TITLE, content))
}
