//! Which packages are installed, and every version that a case may still be running on.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use countersign_packages::{Diagnostics, Environment, Files, Package};
use countersign_store::{Batch, Cell};
use countersign_types::{Digest, Schema};
use parking_lot::RwLock;
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Actor, Error, Operator, Platform, Result, authority::Grant, policy::COMMAND_LINE, tables::PACKAGES,
};

pub struct Packages {
    pub environment: Environment,
    loaded: RwLock<HashMap<Digest, Arc<Package>>>,
}

/// A package as it was found at start-up.
pub struct PackageSource {
    /// For messages: its folder.
    pub origin: String,
    pub files: Result<Files, Diagnostics>,
    /// A shipped package is off unless the configuration names it, and gives way to one from a folder.
    pub shipped: bool,
}

/// A package that cannot run. Its open cases go on with the version that they began with.
#[derive(Debug, Clone)]
pub struct SetAside {
    pub origin: String,
    pub errors: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    pub slug: String,
    /// The last version that loaded.
    pub package: Digest,
    /// Whether that version was found at the last start.
    pub present: bool,
    pub configured: bool,
}

#[derive(Debug, Clone)]
pub struct CharacterView {
    pub slug: String,
    pub name: String,
    pub description: String,
    pub version: String,
    pub input: Schema,
    pub can_open: bool,
}

impl Installation {
    pub fn is_on(&self) -> bool {
        self.present && self.configured
    }
}

impl Packages {
    pub fn new(environment: Environment) -> Self {
        Self { environment, loaded: RwLock::default() }
    }

    fn keep(&self, package: Package) -> Arc<Package> {
        Arc::clone(self.loaded.write().entry(package.digest).or_insert_with(|| Arc::new(package)))
    }
}

impl Operator {
    /// Makes these the characters of the installation. `named` switches shipped ones on.
    pub async fn install(&self, sources: Vec<PackageSource>, named: &[String]) -> Result<Vec<SetAside>> {
        let platform = &self.0;
        let (mut found, mut set_aside) = (BTreeMap::<String, (Arc<Package>, bool)>::new(), Vec::new());
        let (shipped, own): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.shipped);
        for PackageSource { origin, files, shipped } in own.into_iter().chain(shipped) {
            match files.and_then(|files| countersign_packages::load(files, &platform.packages.environment)) {
                Err(errors) => set_aside.push(SetAside { origin, errors: errors.to_string() }),
                Ok(package) if !found.contains_key(&package.character.slug) => {
                    let configured = !shipped || named.contains(&package.character.slug);
                    found.insert(
                        package.character.slug.clone(),
                        (platform.packages.keep(package), configured),
                    );
                }
                Ok(_) if shipped => {}
                Ok(package) => {
                    let errors = format!("another package already has the slug `{}`", package.character.slug);
                    set_aside.push(SetAside { origin, errors });
                }
            }
        }

        let mut files = Batch::default();
        for (package, _) in found.values() {
            files.put(&PACKAGES, [Cell::text(package.digest), serde_json::to_string(&package.files)?.into()]);
        }
        platform.store.commit(files).await?;
        // The server must still start, so that people can see the alarm.
        if platform.directory().await?.intact {
            platform.record_installations(&found).await?;
        }
        Ok(set_aside)
    }

    /// Today's version of each character that is on.
    pub async fn packages(&self) -> Result<Vec<Arc<Package>>> {
        let directory = self.0.directory().await?;
        let on = directory.characters.values().filter(|installed| installed.on);
        Ok(on.map(|installed| Arc::clone(&installed.package)).collect())
    }
}

impl Platform {
    async fn record_installations(&self, found: &BTreeMap<String, (Arc<Package>, bool)>) -> Result<()> {
        self.amend(COMMAND_LINE, |directory, amendment| {
            let present = found.iter().map(|(slug, (package, configured))| Installation {
                slug: slug.clone(),
                package: package.digest,
                present: true,
                configured: *configured,
            });
            let gone = directory.installations.values().filter(|known| !found.contains_key(&known.slug));
            for installation in
                present.chain(gone.map(|known| Installation { present: false, ..known.clone() }))
            {
                if directory.installations.get(&installation.slug) != Some(&installation) {
                    let kind = if installation.present { "package.installed" } else { "package.set_aside" };
                    let Installation { slug, package, .. } = &installation;
                    amendment.log(
                        kind,
                        None,
                        json!({ "character": slug, "package": package, "on": installation.is_on() }),
                    );
                    amendment.put(Grant::Character(installation));
                }
            }
            Ok(())
        })
        .await
    }

    pub(crate) async fn package(&self, digest: Digest) -> Result<Arc<Package>> {
        if let Some(package) = self.packages.loaded.read().get(&digest) {
            return Ok(Arc::clone(package));
        }
        let tampered = || Error::Tampered(format!("the stored package {digest} is missing or was edited"));
        let mut query = Query::select();
        query.column("files").from(PACKAGES.name).and_where(Expr::col("digest").eq(digest.to_string()));
        let row = self.store.fetch_optional(&query).await?.ok_or_else(tampered)?;
        let files = serde_json::from_str(row.text(0)?).map_err(|_| tampered())?;
        let package =
            countersign_packages::load_stored(files, &self.packages.environment).map_err(|errors| {
                Error::Internal(format!("The stored package {digest} no longer loads: {errors}"))
            })?;
        if package.digest != digest {
            return Err(tampered());
        }
        Ok(self.packages.keep(package))
    }

    /// The characters whose cases the actor may read or open.
    pub fn characters(&self, actor: &Actor) -> Vec<CharacterView> {
        let views = actor.directory().characters.iter().filter_map(|(slug, installed)| {
            let character = &installed.package.character;
            let can_open = installed.on && self.policy.may_open(actor, slug).is_ok();
            let can_read =
                self.policy.may_read(actor, crate::policy::CaseFacts { slug, opened_by: actor.id() }).is_ok();
            (can_open || can_read).then(|| CharacterView {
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
}
