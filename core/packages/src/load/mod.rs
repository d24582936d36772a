//! Turns files into a [`Package`], or into every error that can be found in them.

mod action;
mod arguments;
mod blocks;
mod character;
mod checks;
mod document;
mod flow;
mod graph;
mod held;
mod lazy;
mod library;
mod node;
mod policies;
mod records;
mod safeguards;
mod schema;
mod screens;
mod settings;
mod skill;
mod trace;
mod workflow;

pub use lazy::LazyPackage;

use self::{
    blocks::{Blocks, SHARED},
    character::Declared,
    document::{Document, Report},
    workflow::Surroundings,
};
use crate::{
    Diagnostic, Diagnostics, Environment, Files, Package,
    diagnostic::suggest,
    expr::Language,
    files::{clean, digest},
    text::Texts,
};

const CHARACTER: &str = "character.yaml";
pub(crate) const POLICIES: &str = policies::FILE;
const WORKFLOW: &str = "workflow.yaml";
const SETTINGS: &str = "settings.schema.json";
const TEMPLATES: &str = "templates/";
const JINJA_ADVICE: &str = "Values go in `{{ }}`, and each `{% if %}` or `{% for %}` needs its end.";

/// Checks an author's files, and copies in the shared skills that they pin.
pub fn load(files: Files, env: &Environment) -> Result<Package, Diagnostics> {
    load_stored(with_shared_skills(files, env)?, env)
}

fn with_shared_skills(mut files: Files, env: &Environment) -> Result<Files, Diagnostics> {
    if let Some(file) = files.keys().find(|file| file.starts_with(SHARED)) {
        let message = format!("`{SHARED}` is reserved for copies of shared skills");
        return Err(Diagnostic::about(file, message, "Put the package's own skills in `skills/`.").into());
    }
    files.values_mut().for_each(|text| *text = clean(text));
    let character = character_as_written(&files);
    let pins = character.get("blocks").and_then(|pins| pins.as_object());
    for (file, text) in &env.shared_skills {
        if file.split_once('/').zip(pins).is_some_and(|((skill, _), pins)| pins.contains_key(skill)) {
            files.insert(format!("{SHARED}{file}"), clean(text));
        }
    }
    Ok(files)
}

/// Null if it cannot be read. Whatever is wrong with it is reported when it is read in full.
fn character_as_written(files: &Files) -> serde_json::Value {
    let unheard = Report::default();
    let document = files.get(CHARACTER).and_then(|text| Document::yaml(CHARACTER, text, &unheard));
    document.map(|document| document.value).unwrap_or_default()
}

/// Loads [`Package::files`] again, with the skills that it had then.
pub fn load_stored(files: Files, env: &Environment) -> Result<Package, Diagnostics> {
    let report = Report::default();
    check_layout(&files, &report);
    let language = Language::new(templates(&files, &report));
    let required = |file| {
        let text = files.get(file).or_else(|| {
            report.error(
                file,
                (1, 1),
                "the file is missing",
                format!("Every package has {CHARACTER} and {WORKFLOW}."),
            );
            None
        });
        Document::yaml(file, text?, &report)
    };
    let (character_file, workflow_file, mut declared) =
        (required(CHARACTER), required(WORKFLOW), Declared::default());
    let settings = files
        .get(SETTINGS)
        .map_or_else(settings::none, |text| settings::read(Document::json(SETTINGS, text, &report)?.root()));
    let character = character_file
        .as_ref()
        .and_then(|file| character::read(file.root(), &language, settings.as_ref(), &mut declared));
    let blocks = Blocks::read(&files, env, declared.blocks.as_ref(), &report);
    character_file
        .as_ref()
        .and_then(|file| file.root().get("blocks"))
        .inspect(|pins| blocks.check_pins(pins));
    let records = records::read(&files, &report);
    let policies =
        files.get(policies::FILE).and_then(|text| policies::read(text, &env.policy_schema, &report));
    let around = Surroundings {
        declared: &declared,
        settings: settings.as_ref(),
        records: records.as_ref(),
        blocks: &blocks,
        language: &language,
    };
    let mut flow = around.flow();
    let workflow = workflow_file.as_ref().and_then(|file| around.workflow(file.root(), &mut flow));
    let screens = screens::read(&files, &around, workflow.is_some().then_some(&flow), &report);
    match (character, workflow, settings, records) {
        (Some(character), Some(mut workflow), Some(mut settings), Some(mut records))
            if report.errors() == 0 =>
        {
            safeguards::mark_steered(&mut workflow, &records);
            safeguards::mark_controls(&workflow, &mut records, &mut settings);
            let record_change =
                (!records.types.is_empty()).then(|| records::change_workflow(&env.catalog)).flatten();
            let (digest, warnings) = (digest(&files), report.finish());
            Ok(Package {
                digest,
                files,
                character,
                workflow,
                settings,
                policies,
                records,
                record_change,
                screens,
                warnings,
            })
        }
        _ => Err(report.finish()),
    }
}

/// A skill that stands alone, with no guides and no evals.
pub fn load_skill(name: &str, yaml: &str) -> Result<crate::Skill, Diagnostics> {
    let (files, report, file) = (Files::new(), Report::default(), format!("{name}/skill.yaml"));
    let skill = Document::yaml(&file, yaml, &report)
        .and_then(|document| skill::read(document.root(), name, &library::Library::read(&files, &report)));
    skill.ok_or_else(|| report.finish())
}

/// Under a wrong name, policies or settings would silently not apply.
fn check_layout(files: &Files, report: &Report) {
    let known = [CHARACTER, WORKFLOW, SETTINGS, policies::FILE];
    for file in files.keys().filter(|file| !known.contains(&file.as_str())) {
        let name = file.to_lowercase();
        if name.contains(".cedar") {
            report.error(
                file,
                (1, 1),
                "these policies would not apply",
                format!("Move them to {}.", policies::FILE),
            );
        } else if name.starts_with("settings.") {
            report.add(crate::Severity::Warning, file, (1, 1), "this file is not read", suggest(file, known));
        }
    }
}

fn templates(files: &Files, report: &Report) -> Texts {
    let mut texts = Texts::default();
    for (file, source) in files {
        if let Some(Err((line, reason))) = file.strip_prefix(TEMPLATES).map(|name| texts.add(name, source)) {
            report.error(file, (line, 1), format!("not valid Jinja: {reason}"), JINJA_ADVICE);
        }
    }
    texts
}
