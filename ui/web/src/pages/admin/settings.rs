//! A character's settings as forms, with a preview and their history.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Form, IdentityBar, Mail, Posted, Problem, Tone, Weight};
use countersign_platform::{
    Change, Chosen, Control, Error, Oversight, PreviewedAction, Result, SettingsView,
};
use countersign_types::Schema;
use maud::{Markup, html};
use serde_json::{Map, Value};

use super::{hints, packages};
use crate::{respond, submission::Submission, visit::User};

const VERSIONS_A_PAGE: usize = 20;

/// One of a character's two forms.
struct Editor<'u> {
    user: &'u User,
    slug: &'u str,
    today: SettingsView,
    oversight: bool,
    schema: Schema,
}

impl<'u> Editor<'u> {
    async fn open(user: &'u User) -> Result<Self> {
        let (slug, oversight) = (user.visit.segment("slug"), user.visit.path().ends_with("/oversight"));
        let today = user.platform.settings(&user.actor, slug).await?;
        let waits =
            |control: Control| format!("A control: {} waits for approval.", hints::loosened_by(control));
        let schema = if oversight {
            hints::explained(today.oversight_schema.json(), |name| Oversight::control(name).map(waits))
        } else {
            hints::explained(today.schema.json(), |name| {
                today.package.settings.controls.get(name).copied().map(waits)
            })
        }?;
        Ok(Self { user, slug, today, oversight, schema })
    }

    fn part(&self, chosen: Chosen) -> Value {
        if self.oversight { chosen.oversight } else { chosen.values }.into()
    }

    async fn at(&self, version: u64) -> Result<Value> {
        Ok(self.part(self.user.platform.settings_at(&self.user.actor, self.slug, version).await?))
    }

    /// What differs from the version that the form was drawn from.
    async fn changes(&self, typed: Value, seen: u64) -> Result<Chosen> {
        let shown = self.at(seen).await?;
        // A form tidies what it is given, and that is not the admin's change.
        let untouched = Form::new(&self.schema, Some(&shown)).value().unwrap_or_default();
        let mut changed = if let Value::Object(typed) = typed { typed } else { Map::new() };
        changed
            .retain(|name, value| ![&shown, &untouched].iter().any(|before| before.get(name) == Some(value)));
        Ok(match self.oversight {
            true => Chosen { oversight: changed, ..Chosen::default() },
            false => Chosen { values: changed, ..Chosen::default() },
        })
    }

    fn show(
        &self,
        status: StatusCode,
        form: &Form<'_>,
        seen: u64,
        problems: &[Problem],
        notice: Markup,
    ) -> HttpResponse {
        let Self { user, today, .. } = self;
        let is_empty =
            self.schema.json().get("properties").and_then(Value::as_object).is_none_or(Map::is_empty);
        let fields = html! {
            (kit::hidden("version", &seen.to_string()))
            (form.fields(problems))
            @if self.oversight || !today.package.settings.controls.is_empty() {
                p.muted { "If you loosen a control, all that you changed here waits until " (super::who_agrees(user)) ". Otherwise it applies at once." }
            }
            div.actions {
                (kit::button(Weight::Primary, "Save changes"))
                @if !self.oversight { button.button name="do" value="preview" formaction="#preview" { "Preview without saving" } }
                button.button name="do" value="rehearse" formaction="#rehearsal" { "Rehearse on past cases" }
            }
        };
        let editor = html! { div.narrow.stack { (kit::error_summary(problems)) (user.form(fields)) } };
        let content = html! {
            (notice)
            @if is_empty {
                (kit::empty_state("This package has no settings of its own", "Who oversees it, and how closely, is under Oversight.", None))
            } @else if self.oversight {
                (editor)
            } @else {
                (kit::columns(editor, self.preview(form)))
            }
        };
        packages::frame(user, status, bar(today), content)
    }

    fn preview(&self, form: &Form<'_>) -> Markup {
        let previews = form.value().ok().and_then(|values| {
            self.user.platform.preview_settings(&self.user.actor, self.slug, values.as_object()?).ok()
        });
        let content = html! {
            @match previews {
                None => p.muted { "Complete the form, then press Preview." },
                Some(previews) if previews.is_empty() => p.muted { "This character sends nothing." },
                Some(previews) => {
                    p.muted { "With the values in this form and a made-up case. Nothing is sent." }
                    (by_step(&previews))
                }
            }
        };
        html! { div #preview { (kit::card("Preview", None, content)) } }
    }
}

pub fn bar(today: &SettingsView) -> IdentityBar<'_> {
    let version = html! { @if today.version == 0 { "The package's default settings" } @else { "Settings version " (today.version) } };
    IdentityBar { facts: vec![version], ..super::titled(&today.package.character.name) }
}

/// One step can send something different for each choice, such as a category.
fn by_step(previews: &[PreviewedAction]) -> Markup {
    let mut seen = std::collections::HashSet::new();
    let mut firsts = Vec::from_iter(previews.iter().filter(|preview| seen.insert(&preview.step)));
    // Letters come first, since settings mostly shape those.
    firsts.sort_by_key(|first| {
        first.payload.as_ref().map_or(2, |payload| u8::from(payload.get("subject").is_none()))
    });
    html! {
        @for (index, PreviewedAction { step, payload, .. }) in firsts.into_iter().enumerate() {
            @let variants: Vec<_> = previews.iter().filter(|preview| preview.step == *step).collect();
            @let label = match (variants.len(), payload) {
                (1, Ok(_)) => step.clone(),
                (1, Err(_)) => format!("{step} (no preview)"),
                (many, _) => format!("{step} ({many} versions)"),
            };
            @let open = index == 0 && payload.is_ok();
            @let content = html! { ul.values.variants { @for preview in variants { li { (previewed(preview)) } } } };
            (kit::disclosure(&format!("preview-{index}"), &label, open, content))
        }
    }
}

fn previewed(PreviewedAction { schema, payload, .. }: &PreviewedAction) -> Markup {
    let line = |name| payload.as_ref().ok()?.get(name)?.as_str();
    match (payload, line("subject").zip(line("body"))) {
        (_, Some((subject, body))) => html! {
            (Mail { headers: line("to").map(|to| ("To".to_owned(), kit::text(to))).into_iter().collect(), subject, body })
        },
        (Ok(payload), None) => kit::value(payload, schema.as_ref()),
        (Err(why), None) => {
            html! { p { "It cannot be made from these values and the made-up case: " (kit::message(why)) } }
        }
    }
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let editor = Editor::open(user).await?;
    let form = Form::new(&editor.schema, Some(&editor.at(editor.today.version).await?));
    Ok(editor.show(StatusCode::OK, &form, editor.today.version, &[], html! {}))
}

fn version(fields: &Posted, name: &str) -> Result<u64> {
    fields.get(name).parse().map_err(|_| Error::invalid(name, "must be a version of the settings"))
}

pub async fn save(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let editor = Editor::open(user).await?;
    let (form, seen) = (Form::posted(&editor.schema, &fields), version(&fields, "version")?);
    let again = |problems: &[Problem]| {
        Ok(editor.show(respond::status_of_form(problems), &form, seen, problems, html! {}))
    };
    let typed = match form.value() {
        Ok(_) if fields.get("do") == "preview" => return again(&[]),
        Ok(typed) => typed,
        Err(problems) => return again(&problems),
    };
    let changes = editor.changes(typed, seen).await?;
    if fields.get("do") == "rehearse" {
        return match user.platform.rehearse(&user.actor, editor.slug, &changes).await {
            Ok(rehearsal) => {
                Ok(editor.show(StatusCode::OK, &form, seen, &[], super::rehearsal::card(&rehearsal)))
            }
            Err(error) => again(&respond::labelled_problems(error, &[])?),
        };
    }
    let merged = user.platform.merge_settings(&user.actor, editor.slug, seen, &changes).await?;
    if !merged.collisions.is_empty() {
        let notice = kit::banner(
            Tone::Attention,
            "Not saved: someone else changed the same setting",
            html! {
                p { "Their change is shown here. The form still holds yours, and saving it again replaces theirs." }
                (super::comparisons(&merged.collisions, ["When you began", "Saved since"]))
            },
        );
        let form = Form::new(&editor.schema, Some(&editor.part(merged.whole)));
        return Ok(editor.show(StatusCode::CONFLICT, &form, merged.edit.based_on, &[], notice));
    }
    match user.platform.change(&user.actor, Change::Settings(merged.edit)).await {
        Ok(outcome) => Ok(super::after(user, outcome, user.visit.path())),
        Err(error) => again(&respond::labelled_problems(error, &[])?),
    }
}

pub async fn history(user: &User) -> Result<HttpResponse> {
    let slug = user.visit.segment("slug");
    let (today, history) = (
        user.platform.settings(&user.actor, slug).await?,
        user.platform.settings_history(&user.actor, slug).await?,
    );
    let before = user.visit.query("before").and_then(|version| version.parse().ok()).unwrap_or(u64::MAX);
    let go_back = |label: &str, version: u64| {
        user.form(html! {
            (kit::hidden("based_on", &today.version.to_string()))
            div { (kit::named_button(Weight::Plain, label, "", ("version", &version.to_string()))) }
        })
    };
    let (mut cards, mut oldest) = (Vec::new(), 0);
    for (index, past) in
        history.iter().enumerate().filter(|(_, past)| past.version < before).take(VERSIONS_A_PAGE)
    {
        let changed = user.platform.settings_changed_in(&user.actor, slug, past, history.get(index + 1))?;
        let note = html! { ul.facts { li { (kit::text(&past.by)) } li { (kit::time(past.at)) } @if index == 0 { li { (kit::tag(Tone::Good, "In force")) } } } };
        cards.push(kit::card(
            &format!("Version {}", past.version),
            Some(note),
            html! {
                (super::comparisons(&changed, ["Before", "After"]))
                @if index > 0 { (go_back(&format!("Go back to version {}", past.version), past.version)) }
            },
        ));
        oldest = past.version;
    }
    let content = html! {
        @if history.is_empty() {
            (kit::empty_state("Nothing has been changed", "The package's defaults are in force. Each change will be listed here.", None))
        } @else {
            p.narrow.muted {
                "Going back makes a new version with all the older values, and leaves the character enabled or disabled as it is. "
                "If that loosens a control, it waits until " (super::who_agrees(user)) "."
            }
            @for card in cards { (card) }
            @if oldest <= 1 { (go_back("Go back to the package's defaults", 0)) }
            (user.pager("before", (oldest > 1).then(|| oldest.to_string()).as_deref()))
        }
    };
    Ok(packages::frame(user, StatusCode::OK, bar(&today), content))
}

pub async fn roll_back(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (slug, to, based_on) =
        (user.visit.segment("slug"), version(&fields, "version")?, version(&fields, "based_on")?);
    Ok(super::after(
        user,
        user.platform.roll_back_settings(&user.actor, slug, to, based_on).await?,
        user.visit.path(),
    ))
}
