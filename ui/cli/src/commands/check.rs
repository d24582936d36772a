use std::path::Path;

use anyhow::{Result, bail};
use countersign_packages::{Diagnostic, Diagnostics, Environment, Files, Package, Severity};

use super::say;
use crate::{config::Config, wiring};

pub fn run(config: &Config, folder: &Path) -> Result<()> {
    let (_, package) = load(folder, &wiring::bare_blocks(config)?.environment()?)?;
    say!("{} {} has no errors.", package.character.slug, package.character.version);
    Ok(())
}

/// Gives the files as they were read, and prints each error and warning.
pub fn load(folder: &Path, environment: &Environment) -> Result<(Files, Package)> {
    match countersign_packages::read_dir(folder)
        .and_then(|files| Ok((files.clone(), countersign_packages::load(files, environment)?)))
    {
        Ok((files, package)) => {
            report(folder, &package.warnings);
            Ok((files, package))
        }
        Err(diagnostics) => {
            report(folder, &diagnostics);
            let errors =
                diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
            bail!("{} has {errors} error{}", folder.display(), if errors == 1 { "" } else { "s" })
        }
    }
}

/// With paths that an editor can follow from here.
fn report(folder: &Path, diagnostics: &Diagnostics) {
    for diagnostic in diagnostics.iter() {
        let inside = folder.is_dir().then(|| folder.join(&diagnostic.file).display().to_string());
        eprintln!(
            "{}",
            Diagnostic { file: inside.unwrap_or_else(|| diagnostic.file.clone()), ..diagnostic.clone() }
        );
    }
}
