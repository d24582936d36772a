use std::path::PathBuf;

use anyhow::{Result, ensure};
use countersign_authoring::Suite;

use super::{check, say};
use crate::{config::Config, wiring};

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_name = "PACKAGE_DIR")]
    package: PathBuf,
    /// Run only the scenarios whose file names hold this
    name: Option<String>,
}

pub async fn run(config: &Config, Options { package: folder, name }: Options) -> Result<()> {
    let blocks = wiring::bare_blocks(config)?;
    let (files, package) = check::load(&folder, &blocks.environment()?)?;
    let suite = Suite::new(&folder, files, &package, &blocks)?;
    let (wanted, mut passed, mut failed) = (name.unwrap_or_default(), 0, 0);
    for path in &suite.scenarios {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.contains(&wanted) {
            continue;
        }
        match suite.run(path).await {
            Ok(()) => {
                passed += 1;
                say!("ok      {name}");
            }
            Err(error) => {
                failed += 1;
                say!("FAILED  {name}\n{error:#}");
            }
        }
    }
    ensure!(passed + failed > 0, "no scenario's name holds `{wanted}`");
    ensure!(failed == 0, "{failed} of {} scenarios failed", passed + failed);
    say!("{passed} passed.");
    Ok(())
}
