//! Finds the blocks that the operator added as folders.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use countersign_blocks::Connector;
use countersign_outside::{Found, Host};
use countersign_platform::Blocks;

use super::Sources;
use crate::config::Config;

fn folders(config: &Config) -> Vec<PathBuf> {
    match &config.block_folders {
        Some(folders) => folders.iter().map(|folder| config.data.join(folder)).collect(),
        None => Some(config.data.join("blocks")).filter(|usual| usual.exists()).into_iter().collect(),
    }
}

/// Whether an outside block goes by this name, even one that is set aside.
pub fn is_outside_block(config: &Config, name: &str) -> bool {
    config.blocks.contains_key(name) || folders(config).iter().any(|folder| folder.join(name).exists())
}

impl Sources {
    pub fn find_outside(&self, config: &Config, built_in: &Blocks) -> Result<Found> {
        let folders = folders(config);
        if folders.is_empty() && config.blocks.is_empty() {
            return Ok(Found::default());
        }
        // Packages pin shared skills and blocks in one list.
        let skills =
            built_in.shared_skills.keys().filter_map(|path| Some(path.split_once('/')?.0.to_owned()));
        let taken: Vec<_> = built_in.environment()?.catalog.into_keys().chain(skills).collect();
        let homes = config.data.join("block-homes");
        let host = Host { settings: &config.blocks, taken: &taken, homes: &homes, http: &self.http };
        Ok(countersign_outside::find(&folders, &host))
    }

    /// They are read once, and stay as they are when admins change another connector.
    pub fn add_outside(&mut self, config: &Config, blocks: &mut Blocks) -> Result<()> {
        let found = self.find_outside(config, blocks)?;
        for problem in found.problems {
            tracing::warn!("{problem}");
        }
        self.outside = found.blocks.into_iter().map(|block| block as Arc<dyn Connector>).collect();
        blocks.connectors.extend(self.outside.iter().cloned());
        Ok(())
    }
}
