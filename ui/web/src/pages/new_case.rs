//! Opening cases: the choice of a character, then its form.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, Form, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{
    CharacterView, Error, MOST_CASES_PER_UPLOAD, MOST_FILE_BYTES, MOST_FILES, MOST_UPLOAD_BYTES, NewCase,
    Result, Workplace,
};
use countersign_types::Id;
use maud::{Markup, html};

use crate::{
    parts::{forecast, once::Attempt},
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Open a case";
const SPLIT: &str = "split";

pub fn button(user: &User, weight: Weight) -> Option<Markup> {
    (!choices(user).is_empty()).then(|| kit::link_button(weight, TITLE, "/cases/new"))
}

fn choices(user: &User) -> Vec<CharacterView> {
    user.platform.characters(&user.actor).into_iter().filter(|character| character.can_open).collect()
}

fn named(user: &User, among: Vec<CharacterView>) -> Result<CharacterView> {
    let slug = user.visit.segment("character");
    among.into_iter().find(|character| character.slug == slug).ok_or(Error::NotFound("character"))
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
    let character = named(user, choices(user))?;
    Ok(form_page(user, &character, &Form::new(&character.input, None), &Attempt::first(), false))
}

pub async fn open(user: &User, Submission { fields, files }: Submission) -> Result<HttpResponse> {
    // Also one that was switched off since the form was shown, so that what was typed comes back.
    let character = named(user, user.platform.characters(&user.actor))?;
    // Only staff get the forecast, and anyone else is refused before the form is read.
    user.platform.forecast(&user.actor, &character.slug)?;
    let had_files = files.as_ref().is_ok_and(|files| !files.is_empty());
    let (form, attempt) = (Form::posted(&character.input, &fields), Attempt::posted(&fields));
    let mut attempt = match (form.value(), files) {
        (Err(problems), Ok(_)) => attempt.with(problems),
        (_, Err(error)) => attempt.at("files", &error),
        (Ok(input), Ok(files)) => {
            let new = NewCase {
                character: character.slug.clone(),
                input,
                files,
                idempotency_key: Some(attempt.key()),
            };
            match open_all(user, new, &fields).await {
                Ok(response) => return Ok(response),
                Err(error) => attempt.failed(&error),
            }
        }
    };
    if had_files {
        attempt
            .problems
            .push(Problem::at("files", "Choose your files again: the browser does not keep them"));
    }
    Ok(form_page(user, &character, &form, &attempt, !fields.get(SPLIT).is_empty()))
}

async fn open_all(user: &User, new: NewCase, fields: &Posted) -> Result<HttpResponse> {
    let another = format!("/cases/new/{}", new.character);
    if fields.get(SPLIT).is_empty() {
        return Ok(redirect(&format!("/cases/{}", user.platform.open_case(&user.actor, new).await?)));
    }
    let cases: Vec<(String, Id)> = user.platform.open_case_per_file(&user.actor, new).await?;
    let title = format!("Opened {}", kit::count(cases.len(), "case"));
    let actions = Some(kit::link_button(Weight::Plain, "Open more", &another));
    let content = html! {
        (IdentityBar { parent: Some(("Cases", "/cases")), title: &title, actions, ..IdentityBar::default() })
        div.narrow.stack {
            (kit::banner(Tone::Good, "Each file has its own case", html! {}))
            ul.values { @for (name, case) in &cases { li { a href={ "/cases/" (case) } { (kit::text(name)) } } } }
        }
    };
    Ok(respond::page(StatusCode::OK, user.frame(&title, content)))
}

/// For a screen's `form` part.
pub fn blank_form(user: &User, place: &Workplace) -> Markup {
    let character = place.character();
    let form =
        || questions(user, &character.slug, &Form::new(&character.input, None), &Attempt::first(), false);
    html! { @if place.can_open { div.narrow { (form()) } } }
}

fn questions(user: &User, slug: &str, form: &Form<'_>, attempt: &Attempt, split: bool) -> Markup {
    let problems = &attempt.problems;
    let (each, all) = (MOST_FILE_BYTES >> 20, MOST_UPLOAD_BYTES >> 20);
    let limits = format!("Up to {MOST_FILES} files of {each} MiB each, and {all} MiB in all.");
    let per_file = html! {
        "Open one case for each file" br;
        span.muted { "Up to " (MOST_CASES_PER_UPLOAD) " at once, all with the answers above." }
    };
    let fields = html! {
        (attempt.field())
        (form.fields(problems))
        (Field::new("files", "Files", problems).optional().hint(&limits).files(true))
        (kit::checkbox(SPLIT, split, per_file))
        div { (kit::button(Weight::Primary, "Open the case")) }
    };
    user.form_with_files_to(&format!("/cases/new/{slug}"), fields)
}

fn form_page(
    user: &User,
    character: &CharacterView,
    form: &Form<'_>,
    attempt: &Attempt,
    split: bool,
) -> HttpResponse {
    let import =
        kit::link_button(Weight::Plain, "Import a spreadsheet", &format!("/work/{}/import", character.slug));
    let main = html! {
        div.form {
            p { strong { (kit::text(&character.name)) } br; span.muted { (kit::text(&character.description)) } }
            (kit::error_summary(&attempt.problems))
            (questions(user, &character.slug, form, attempt, split))
        }
    };
    let content = html! {
        (IdentityBar { parent: Some(("Cases", "/cases")), title: TITLE, actions: Some(import), ..IdentityBar::default() })
        (kit::columns(main, forecast::card(user, &character.slug, None)))
    };
    respond::page(attempt.status, user.frame(TITLE, content))
}
