use std::{
    fs,
    io::{IsTerminal, stdin},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use countersign_authoring::{EDITOR_SETTINGS, LABELS, Label, Pattern, editor_files};

use super::say;
use crate::{config::Config, wiring};

#[derive(clap::Args)]
pub struct Options {
    /// A new or empty folder, whose name becomes the character's
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// One of those that `countersign options` lists. On a terminal, it is asked for
    #[arg(long)]
    pattern: Option<String>,
    /// Labels from `countersign options`, each of which switches on controls
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    compliance: Vec<String>,
}

pub fn run(config: &Config, Options { folder, pattern, mut compliance }: Options) -> Result<()> {
    let is_free = !folder.exists() || fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} is not empty. Name a new folder", folder.display());
    let pattern = match pattern {
        Some(pattern) => pattern,
        None if stdin().is_terminal() => {
            options()?;
            let pattern = ask("Which pattern?")?;
            Pattern::named(&pattern)?;
            if compliance.is_empty() {
                compliance = ask("Which labels, if any?")?.split([',', ' ']).map(str::to_owned).collect();
            }
            pattern
        }
        None => bail!("--pattern is missing. Choose from {}", Pattern::names()),
    };
    let labels = compliance.iter().filter(|name| !name.trim().is_empty()).map(|name| Label::named(name));
    let path = std::path::absolute(&folder)?;
    let name = path.file_name().context("give the folder by its name")?.to_string_lossy();
    let files = Pattern::named(&pattern)?.fill(&name, &labels.collect::<Result<Vec<_>>>()?);

    // The loader alone knows which names it takes.
    let mut package = files.clone();
    package.retain(|path, _| !path.starts_with("tests/"));
    if let Err(errors) = countersign_packages::load(package, &wiring::bare_blocks(config)?.environment()?) {
        bail!("`{name}` cannot name a character:\n{errors}");
    }
    write(&folder, files.into_iter().chain(editor_files()?))?;
    say!("Wrote {0}. Read its AGENTS.md, and run `countersign test {0}`.", folder.display());
    Ok(())
}

pub fn schemas(folder: &Path) -> Result<()> {
    ensure!(folder.join("character.yaml").exists(), "{} holds no package", folder.display());
    let mut files = editor_files()?;
    if folder.join(EDITOR_SETTINGS).exists() {
        files.remove(EDITOR_SETTINGS);
        say!("{EDITOR_SETTINGS} is left as it is.");
    }
    write(folder, files)?;
    say!("Wrote {}.", folder.join(".schemas").display());
    Ok(())
}

fn write(folder: &Path, files: impl IntoIterator<Item = (String, String)>) -> Result<()> {
    for (name, text) in files {
        let path = folder.join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub fn options() -> Result<()> {
    say!("Patterns, for --pattern:");
    for pattern in Pattern::all() {
        say!("  {:15}{}", pattern.name(), pattern.description());
    }
    say!("\nLabels, for --compliance. Each switches on these controls, and certifies nothing:");
    for label in &LABELS {
        say!("  {:15}{}", label.name, label.controls);
    }
    Ok(())
}

fn ask(question: &str) -> Result<String> {
    eprint!("\n{question} ");
    Ok(stdin().lines().next().context("the question got no answer")??)
}
