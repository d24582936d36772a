use anyhow::{Context, Result};

use super::{existing_operator, say};
use crate::{
    args::SettingsCommand,
    config::{Config, read_text},
};

pub async fn run(config: &Config, command: SettingsCommand) -> Result<()> {
    let operator = existing_operator(config).await?;
    let (SettingsCommand::Show { character } | SettingsCommand::Set { character, .. }) = &command;
    let current = operator
        .settings(character)
        .await
        .context("`countersign serve` installs characters when it starts")?;
    match &command {
        SettingsCommand::Show { .. } => say!("{current:#}"),
        SettingsCommand::Set { file, .. } => {
            let changes = serde_json::from_str(&read_text(file)?)
                .with_context(|| format!("{} must hold a JSON object", file.display()))?;
            say!(
                "Version {} of the settings is in force.",
                operator.change_settings(character, &changes).await?
            );
        }
    }
    Ok(())
}
