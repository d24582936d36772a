//! Runs a package's scenarios on the real platform. Only the model, the services and the clock are stand-ins.

mod acts;
mod compare;
pub mod demo;
mod format;
mod model;
mod services;
mod snapshot;
mod stage;
mod work;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use countersign_packages::{Files, Package};
use countersign_platform::Blocks;
use format::{Scenario, Step};
use serde_json::{Map, Value};
use stage::Stage;

/// A package, with the files in its `tests/`.
pub struct Suite<'a> {
    package: &'a Package,
    blocks: &'a Blocks,
    files: Files,
    shared_skills: Files,
    pub scenarios: Vec<PathBuf>,
}

impl<'a> Suite<'a> {
    /// `package` is what `files` load as. Of the connectors in `blocks`, only the manifests are used.
    pub fn new(folder: &Path, files: Files, package: &'a Package, blocks: &'a Blocks) -> Result<Self> {
        let tests = folder.join("tests");
        let none = || format!("{} has no scenarios. Write one as tests/NAME.yaml", folder.display());
        ensure!(tests.is_dir(), none());
        let entries =
            fs::read_dir(&tests).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut scenarios: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read {}", tests.display()))?;
        scenarios.retain(|path| {
            path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
                && path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with('.'))
        });
        scenarios.sort();
        ensure!(!scenarios.is_empty(), none());
        let shared_skills = without_pass_marks(blocks.shared_skills.clone())?;
        Ok(Self { package, blocks, files: without_pass_marks(files)?, shared_skills, scenarios })
    }

    /// In a database of its own. The error names the file, the line and the step.
    pub async fn run(&self, path: &Path) -> Result<()> {
        let file = || path.display().to_string();
        let scenario = Scenario::read(path).with_context(file)?;
        let steps = (1..).zip(&scenario.steps).map(|(number, written)| {
            let verb = written.value.keys().next().map_or("", String::as_str);
            let place = format!("{}:{}: step {number} ({verb})", path.display(), written.referenced.line());
            Ok((Step::read(written.value.clone()).context(place.clone())?, place))
        });
        let steps = steps.collect::<Result<Vec<_>>>()?;
        ensure!(steps.iter().any(|(step, _)| step.checks()), "{}: no step expects anything", file());
        let mut stage =
            Stage::new(self, &scenario, path.parent().unwrap_or(path)).await.with_context(file)?;
        for (step, place) in steps {
            stage.play(step).await.context(place)?;
        }
        Ok(())
    }
}

/// A script can sit no evals, and the platform has no way to excuse a model from them.
fn without_pass_marks(mut files: Files) -> Result<Files> {
    for (_, text) in files.iter_mut().filter(|(path, _)| path.ends_with("/skill.yaml")) {
        if let Ok(mut skill) = format::yaml::<Map<String, Value>>(text)
            && skill.shift_remove("pass_mark").is_some()
        {
            *text = serde_json::to_string_pretty(&skill)?;
        }
    }
    Ok(files)
}
