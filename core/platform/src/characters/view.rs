use std::sync::Arc;

use countersign_packages::{Difference, Package};
use countersign_types::Schema;

use super::{Listing, SetAside};
use crate::{Actor, Operator, Oversight, Platform, Result, policy::CaseFacts};

/// A character as its staff see it.
#[derive(Debug, Clone)]
pub struct CharacterView {
    pub slug: String,
    pub name: String,
    pub description: String,
    pub version: String,
    pub input: Schema,
    pub can_open: bool,
}

#[derive(Debug, Clone)]
pub struct PackagesView {
    pub installed: Vec<InstalledView>,
    pub set_aside: Vec<SetAside>,
}

/// A character as admins see it.
#[derive(Debug, Clone)]
pub struct InstalledView {
    pub package: Arc<Package>,
    /// Whether it takes new cases.
    pub on: bool,
    pub oversight: Oversight,
    pub previous_version: Option<String>,
    /// What the last upgrade changed.
    pub differences: Vec<Difference>,
}

impl Platform {
    /// The characters whose cases the actor may read or open.
    pub fn characters(&self, actor: &Actor) -> Vec<CharacterView> {
        let views = actor.directory().characters.listings().filter_map(|listing| {
            let slug = &listing.slug;
            let can_open = listing.on && self.policy.may_open(actor, slug).is_ok();
            if !can_open && self.policy.may_read(actor, CaseFacts::of(slug, actor.id())).is_err() {
                return None;
            }
            let character = &listing.load().ok()?.package.character;
            Some(CharacterView {
                slug: slug.clone(),
                name: character.name.clone(),
                description: character.description.clone(),
                version: character.version.to_string(),
                input: character.input.clone(),
                can_open,
            })
        });
        views.collect()
    }

    pub async fn installed_packages(&self, actor: &Actor) -> Result<PackagesView> {
        self.policy.may_administer(actor)?;
        let (directory, mut installed) = (actor.directory(), Vec::new());
        let mut set_aside = self.packages.set_aside.read().clone();
        for listing @ Listing { slug, .. } in directory.characters.listings() {
            let today = match listing.load() {
                Ok(today) => today,
                Err(errors) => {
                    set_aside.push(SetAside {
                        origin: format!("the installed {slug}"),
                        errors: errors.to_string(),
                    });
                    continue;
                }
            };
            let previous =
                match directory.installations.get(slug).and_then(|installation| installation.previous) {
                    Some(digest) => self.package(digest).await.ok(),
                    None => None,
                };
            installed.push(InstalledView {
                package: Arc::clone(&today.package),
                on: today.on,
                oversight: today.oversight.clone(),
                differences: previous
                    .iter()
                    .flat_map(|previous| Package::differences(previous, &today.package))
                    .collect(),
                previous_version: previous.map(|previous| previous.character.version.to_string()),
            });
        }
        Ok(PackagesView { installed, set_aside })
    }
}

impl Operator {
    /// Today's version of each character that is on.
    pub async fn packages(&self) -> Result<Vec<Arc<Package>>> {
        let directory = self.0.directory().await?;
        let on = directory.characters.listings().filter(|listing| listing.on);
        Ok(on.filter_map(|listing| Some(Arc::clone(&listing.load().ok()?.package))).collect())
    }
}
