use std::{collections::BTreeMap, sync::Arc};

use countersign_packages::LazyPackage;
use sea_query::Query;

use super::{Directory, Grant, directory::NOT_INTACT};
use crate::{
    Error, Platform, Result,
    characters::Listing,
    key::Purpose,
    tables::{AUTHORITY, AUTHORITY_HEAD},
};

impl Platform {
    pub(super) async fn load_directory(&self, previous: Option<&Directory>) -> Result<Directory> {
        let (ticks, rows, head) = loop {
            let (ticks, _) = self.authority_ticks().await?;
            let rows = self
                .store
                .fetch(Query::select().columns(["key", "body", "seal"]).from(AUTHORITY.name))
                .await?;
            let mut head = Query::select();
            let head = self
                .store
                .fetch_optional(head.columns(["version", "seal"]).from(AUTHORITY_HEAD.name))
                .await?;
            if self.authority_ticks().await?.0 == ticks {
                break (ticks, rows, head);
            }
        };

        let mut directory = Directory { ticks, ..Directory::default() };
        for row in &rows {
            let (key, body, seal) = (row.text(0)?, row.text(1)?, row.bytes(2)?);
            if self.key.verifies(Purpose::Authority, &[key.as_bytes(), body.as_bytes()], seal) {
                directory.add(serde_json::from_str::<Grant>(body)?);
                directory.seals.insert(key.to_owned(), seal.to_owned());
            } else {
                directory.forged_keys.push(key.to_owned());
            }
        }

        let seen = previous.map_or(0, |previous| previous.highest_version);
        let sealed = match &head {
            None => rows.is_empty(),
            Some(head) => {
                directory.version = head.int(0)?;
                self.head_seal(directory.version, &directory.seals) == head.bytes(1)?
            }
        };
        directory.intact = sealed && directory.version >= seen;
        directory.highest_version = if sealed { seen.max(directory.version) } else { seen };

        for key in directory.forged_keys.iter().take(10) {
            self.raise_alarm(&format!(
                "The row {key:.80?} of `authority` has no valid seal, and is ignored."
            ))
            .await;
        }
        if !directory.intact {
            self.raise_alarm(&format!("At version {} of `authority`: {NOT_INTACT}.", directory.version))
                .await;
        }
        self.add_characters(&mut directory).await?;
        self.add_lessons(&mut directory).await?;
        self.follow_providers(&directory).await?;
        Ok(directory)
    }

    /// As it would be once these packages are installed, each with whether the configuration switches it on.
    pub(crate) async fn directory_with(&self, packages: Vec<(Arc<LazyPackage>, bool)>) -> Result<Directory> {
        let mut directory = self.load_directory(None).await?;
        for (package, configured) in packages {
            directory.characters.insert(listing(&directory, package, true, configured)?);
        }
        Ok(directory)
    }

    async fn add_characters(&self, directory: &mut Directory) -> Result<()> {
        for (slug, installation) in &directory.installations {
            let package = match self.stored_package(installation.package).await {
                Ok(package) => package,
                Err(Error::Store(error)) => return Err(error.into()),
                Err(error) => {
                    self.raise_alarm(&format!("The character {slug} cannot run. {error}")).await;
                    continue;
                }
            };
            let listing = listing(directory, package, installation.present, installation.configured)?;
            directory.characters.insert(listing);
        }
        Ok(())
    }

    pub(super) fn head_seal(&self, version: i64, seals: &BTreeMap<String, Vec<u8>>) -> [u8; 32] {
        let version = version.to_be_bytes();
        let parts: Vec<&[u8]> =
            std::iter::once(&version[..]).chain(seals.values().map(Vec::as_slice)).collect();
        self.key.seal(Purpose::AuthorityHead, &parts)
    }
}

fn listing(
    directory: &Directory,
    package: Arc<LazyPackage>,
    present: bool,
    configured: bool,
) -> Result<Listing> {
    let outline = package.outline.clone();
    Listing::new(&outline, move || package.load(), directory.settings.get(&outline.slug), present, configured)
}
