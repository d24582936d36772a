//! Which packages are installed, and every version that a case may still be running on.

mod checkup;
mod install;
mod roster;
mod view;

use std::{collections::HashMap, sync::Arc};

pub use checkup::{Checkup, Gap};
use countersign_packages::{Diagnostics, Environment, LazyPackage, Package};
use countersign_types::Digest;
pub use install::{PackageSource, SetAside};
use parking_lot::RwLock;
pub use roster::{Listing, Roster};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};
pub use view::{CharacterView, InstalledView, PackagesView};

use crate::{Error, Platform, Result, tables::PACKAGES};

pub struct Packages {
    pub environment: Arc<Environment>,
    known: RwLock<HashMap<Digest, Arc<LazyPackage>>>,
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
        Self { environment: Arc::new(environment), known: RwLock::default(), set_aside: RwLock::default() }
    }

    fn keep(&self, package: LazyPackage) -> Arc<LazyPackage> {
        Arc::clone(self.known.write().entry(package.digest).or_insert_with(|| Arc::new(package)))
    }
}

impl Platform {
    pub(crate) async fn package(&self, digest: Digest) -> Result<Arc<Package>> {
        self.stored_package(digest).await?.load().map_err(|errors| no_longer_loads(digest, &errors))
    }

    pub(crate) async fn stored_package(&self, digest: Digest) -> Result<Arc<LazyPackage>> {
        if let Some(package) = self.packages.known.read().get(&digest) {
            return Ok(Arc::clone(package));
        }
        let tampered = || Error::Tampered(format!("the stored package {digest} is missing or was edited"));
        let mut query = Query::select();
        query.column("files").from(PACKAGES.name).and_where(Expr::col("digest").eq(digest.to_string()));
        let row = self.store.fetch_optional(&query).await?.ok_or_else(tampered)?;
        let files = serde_json::from_str(row.text(0)?).map_err(|_| tampered())?;
        let package = LazyPackage::stored(files, &self.packages.environment)
            .map_err(|errors| no_longer_loads(digest, &errors))?;
        if package.digest != digest {
            return Err(tampered());
        }
        Ok(self.packages.keep(package))
    }
}

fn no_longer_loads(digest: Digest, errors: &Diagnostics) -> Error {
    Error::Internal(format!("The stored package {digest} no longer loads: {errors}"))
}
