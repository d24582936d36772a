use anyhow::{Context, Result};
use countersign_platform::{Change, Chosen, SettingsEdit};

use super::{existing_operator, say};
use crate::{
    args::SettingsCommand,
    config::{Config, read_text},
};

pub async fn run(config: &Config, command: SettingsCommand) -> Result<()> {
    let operator = existing_operator(config).await?;
    let (SettingsCommand::Show { character, .. } | SettingsCommand::Set { character, .. }) = &command;
    let current = operator
        .settings(character)
        .await
        .context("`countersign serve` installs characters when it starts")?;
    match &command {
        SettingsCommand::Show { oversight: false, .. } => say!("{:#}", current.values),
        SettingsCommand::Show { oversight: true, .. } => {
            say!("{}", serde_json::to_string_pretty(&current.oversight)?)
        }
        SettingsCommand::Set { file, oversight, .. } => {
            let named = read_object(file)?;
            let changes = if *oversight {
                Chosen { oversight: named, ..Chosen::default() }
            } else {
                Chosen { values: named, ..Chosen::default() }
            };
            operator
                .change(Change::Settings(SettingsEdit {
                    character: character.clone(),
                    based_on: current.version,
                    changes,
                }))
                .await?;
            say!("Version {} of the settings is in force.", operator.settings(character).await?.version);
        }
    }
    Ok(())
}

pub fn read_object(file: &std::path::Path) -> Result<serde_json::Map<String, serde_json::Value>> {
    serde_json::from_str(&read_text(file)?)
        .with_context(|| format!("{} must hold a JSON object", file.display()))
}
