use anyhow::{Result, ensure};
use countersign_platform::{Gap, Operator};

use super::say;
use crate::{config::Config, wiring};

pub async fn run(mut config: Config) -> Result<()> {
    (config.embedded.dormant, config.data) = (true, std::path::absolute(&config.data)?);
    let (sources, blocks) = (wiring::package_sources(&config)?, wiring::serving_blocks(&config)?);
    // Before the first `serve`, an empty installation stands in, so that looking creates none.
    let scratch = tempfile::tempdir()?;
    let stand_in = Config::empty(scratch.path());
    let operator =
        wiring::open(if Operator::is_set_up(&config.data) { &config } else { &stand_in }, blocks).await?;
    let (checkups, set_aside) = operator.examine(sources, &config.characters).await?;

    let mut gaps = set_aside.len();
    for package in set_aside {
        say!("{}", package.origin);
        print(&Gap {
            what: format!("It has errors.\n{}", package.errors.trim_end()).replace('\n', "\n    "),
            impact: "It is set aside, and takes no new cases.".to_owned(),
            remedy: "Correct them, until `countersign check` passes.".to_owned(),
        })?;
    }
    for checkup in checkups {
        say!("{}{}", checkup.character, if checkup.on { "" } else { " is off." });
        for (subject, fact) in &checkup.facts {
            say!("  `{subject}` {fact}");
        }
        checkup.gaps.iter().try_for_each(print)?;
        gaps += checkup.gaps.len();
    }
    ensure!(gaps == 0, "found {gaps} gap{}", if gaps == 1 { "" } else { "s" });
    say!("No gaps.");
    Ok(())
}

fn print(Gap { what, impact, remedy }: &Gap) -> Result<()> {
    say!("  Gap: {what}\n    Impact: {impact}\n    Remedy: {remedy}");
    Ok(())
}
