//! Which packages are installed, and every version that a case may still be running on.

mod checkup;
mod install;
mod view;

use std::{collections::HashMap, sync::Arc};

pub use checkup::{Checkup, Gap};
use countersign_packages::{Environment, Package};
use countersign_types::Digest;
pub use install::{PackageSource, SetAside};
use parking_lot::RwLock;
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
pub use view::{CharacterView, InstalledView, PackagesView};

use crate::{Error, Platform, Result, tables::PACKAGES};

pub struct Packages {
    pub environment: Environment,
    loaded: RwLock<HashMap<Digest, Arc<Package>>>,
    /// What this node could not install when it started.
    set_aside: RwLock<Vec<SetAside>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    pub slug: String,
    /// The last version that was installed.
    pub package: Digest,
    /// The one before it.
    pub previous: Option<Digest>,
    /// Whether a package with this slug loaded at the last start.
    pub present: bool,
    /// Whether it is on unless an admin says otherwise.
    pub configured: bool,
}

impl Packages {
    pub fn new(environment: Environment) -> Self {
        Self { environment, loaded: RwLock::default(), set_aside: RwLock::default() }
    }

    fn keep(&self, package: Package) -> Arc<Package> {
        Arc::clone(self.loaded.write().entry(package.digest).or_insert_with(|| Arc::new(package)))
    }
}

impl Platform {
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
}
