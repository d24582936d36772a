//! `serve --watch`. It compares contents, which works alike with every editor and on every file system.

use std::{convert::Infallible, time::Duration};

use countersign_packages::{Diagnostics, Files};
use countersign_platform::Operator;

use crate::{config::Config, wiring};

const PAUSE: Duration = Duration::from_millis(500);

/// The files of each package in the configured folders, or why they cannot be listed.
type Look = Result<Vec<Result<Files, Diagnostics>>, String>;

pub async fn run(config: &Config, operator: &Operator) -> Infallible {
    let (mut previous, mut installed): (Option<Look>, Option<Look>) = (None, None);
    loop {
        tokio::time::sleep(PAUSE).await;
        let sources = wiring::package_sources(config).map_err(|error| format!("{error:#}"));
        let look = sources.as_ref().map_err(Clone::clone).map(|sources| {
            sources.iter().filter(|source| !source.shipped).map(|source| source.files.clone()).collect()
        });
        let look = Some(look);
        // Two equal looks, so that a file which is half written is not installed.
        if look == previous && look != installed {
            let done = match sources {
                Ok(sources) => {
                    operator.install(sources, &config.characters).await.map_err(|error| error.to_string())
                }
                Err(error) => Err(error),
            };
            match done {
                Ok(set_aside) if set_aside.is_empty() => tracing::info!("the packages are up to date"),
                Ok(set_aside) => {
                    for package in set_aside {
                        tracing::error!("{} is set aside:\n{}", package.origin, package.errors);
                    }
                }
                Err(error) => tracing::error!("the packages were not installed again: {error}"),
            }
            installed.clone_from(&look);
        }
        previous = look;
    }
}
