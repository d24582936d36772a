use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use countersign_platform::Chosen;
use indicatif::{ProgressBar, ProgressStyle};

use super::{existing_operator, say, settings::read_object};
use crate::config::Config;

#[derive(clap::Args)]
pub struct Options {
    character: String,
    /// A JSON object of the settings that would change
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The same for autonomy, groups and reminders
    #[arg(long, value_name = "FILE")]
    oversight: Option<PathBuf>,
    /// A version of the package that is not installed yet
    #[arg(long, value_name = "DIR")]
    package: Option<PathBuf>,
}

pub async fn run(config: &Config, options: Options) -> Result<()> {
    let named =
        |file: &Option<PathBuf>| file.as_deref().map(read_object).transpose().map(Option::unwrap_or_default);
    let changes = Chosen { values: named(&options.settings)?, oversight: named(&options.oversight)? };
    let package = options.package.as_deref().map(countersign_packages::read_dir).transpose();
    let package = package.map_err(|errors| anyhow!("{errors}"))?;
    let operator = existing_operator(config).await?;
    let bar =
        ProgressBar::no_length().with_style(ProgressStyle::with_template("{wide_bar} {pos} of {len} cases")?);
    let progress = |done: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    };
    let rehearsal = operator.rehearse(&options.character, &changes, package, progress).await;
    bar.finish_and_clear();
    let rehearsal = rehearsal.with_context(|| format!("cannot rehearse {}", options.character))?;
    say!("{}", rehearsal.summary.join("\n"));
    for case in &rehearsal.cases {
        say!("  {}  {}", case.case_id, case.changes.join(" "));
    }
    if rehearsal.unlisted > 0 {
        say!("  and {} more", rehearsal.unlisted);
    }
    Ok(())
}
