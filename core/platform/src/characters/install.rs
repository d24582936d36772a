//! Installs and upgrades packages when a server starts.

use std::{collections::BTreeMap, sync::Arc};

use countersign_packages::{Diagnostics, Files, Package};
use countersign_store::{Batch, Cell, StoreError};
use sea_query::{Expr, ExprTrait, Func, Query};
use serde_json::json;

use super::Installation;
use crate::{
    CaseStatus, Error, Operator, Platform, Result,
    authority::{Directory, Grant},
    policy::COMMAND_LINE,
    settings,
    tables::{CASES, PACKAGES},
};

/// How often an upgrade starts again because another node wrote a record meanwhile.
const MOST_ATTEMPTS: usize = 5;

/// A package as it was found at start-up.
pub struct PackageSource {
    /// For messages: its folder.
    pub origin: String,
    pub files: Result<Files, Diagnostics>,
    /// A shipped package is off unless the configuration names it, and gives way to one from a folder.
    pub shipped: bool,
}

/// A package that was not installed. Open cases go on with the version that they began with.
#[derive(Debug, Clone)]
pub struct SetAside {
    pub origin: String,
    pub errors: String,
}

pub(super) struct Found {
    origin: String,
    pub package: Arc<Package>,
    pub configured: bool,
}

impl Operator {
    /// Makes these the characters of the installation. `named` switches shipped ones on.
    pub async fn install(&self, sources: Vec<PackageSource>, named: &[String]) -> Result<Vec<SetAside>> {
        let platform = &self.0;
        let (found, mut set_aside) = platform.load_sources(sources, named);
        // Without this the server would not start, and nobody would see the alarm.
        if platform.directory().await?.intact {
            for Found { origin, package, configured } in found.values() {
                if let Some(refusal) = platform.install(package, *configured).await? {
                    let errors =
                        format!("This version is refused, and the one before it stays in use. {refusal}");
                    set_aside.push(SetAside { origin: origin.clone(), errors });
                }
            }
            platform.mark_absent(|slug| !found.contains_key(slug)).await?;
        }
        platform.packages.set_aside.write().clone_from(&set_aside);
        Ok(set_aside)
    }
}

impl Platform {
    pub(super) fn load_sources(
        &self,
        sources: Vec<PackageSource>,
        named: &[String],
    ) -> (BTreeMap<String, Found>, Vec<SetAside>) {
        let (mut found, mut set_aside) = (BTreeMap::new(), Vec::new());
        let (shipped, own): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.shipped);
        for PackageSource { origin, files, shipped } in own.into_iter().chain(shipped) {
            let slug = files.as_ref().ok().and_then(declared_slug);
            match files.and_then(|files| countersign_packages::load(files, &self.packages.environment)) {
                Err(errors) => set_aside.push((slug, SetAside { origin, errors: errors.to_string() })),
                // The shipped package must not stand in for a broken one that was meant to replace it.
                Ok(_) if shipped && set_aside.iter().any(|(broken, _)| *broken == slug) => {}
                Ok(package) if !found.contains_key(&package.character.slug) => {
                    let (slug, package) = (package.character.slug.clone(), self.packages.keep(package));
                    found.insert(
                        slug.clone(),
                        Found { origin, package, configured: !shipped || named.contains(&slug) },
                    );
                }
                Ok(_) if shipped => {}
                Ok(package) => {
                    let errors =
                        format!("Another package already has the slug `{}`.", package.character.slug);
                    set_aside.push((slug, SetAside { origin, errors }));
                }
            }
        }
        (found, set_aside.into_iter().map(|(_, package)| package).collect())
    }

    /// The package, its migrated records and its ledger entry commit together. Returns why not, if they do not.
    async fn install(&self, package: &Arc<Package>, configured: bool) -> Result<Option<String>> {
        let slug = &package.character.slug;
        for _ in 0..MOST_ATTEMPTS {
            let directory = self.directory().await?;
            let known = directory.installations.get(slug);
            let previous = known.and_then(|known| {
                if known.package == package.digest { known.previous } else { Some(known.package) }
            });
            let installation = Installation {
                slug: slug.clone(),
                package: package.digest,
                previous,
                present: true,
                configured,
            };
            if known == Some(&installation) {
                return Ok(None);
            }
            let old = directory
                .characters
                .get(slug)
                .map(|installed| &*installed.package)
                .filter(|old| old.digest != package.digest);
            let mut batch = Batch::default();
            if let Some(old) = old
                && let Err(refusal) = self.upgrade(&directory, old, package, &mut batch).await?
            {
                return Ok(Some(refusal));
            }
            batch.put(&PACKAGES, [Cell::text(package.digest), serde_json::to_string(&package.files)?.into()]);

            let differences = old.map(|old| Package::differences(old, package)).unwrap_or_default();
            let facts = json!({ "character": slug, "package": package.digest, "version": package.character.version, "differences": differences });
            let kept = old.map(|_| settings::kept_through_upgrade(&directory, package)).transpose()?;
            let mut prepared = Some((batch, kept.unwrap_or_default()));
            let installed = self.amend(COMMAND_LINE, |now, amendment| {
                let (batch, kept) =
                    prepared.take().filter(|_| now.ticks == directory.ticks).ok_or(StoreError::Conflict)?;
                amendment.batch = batch;
                amendment.log("package.installed", None, facts.clone());
                amendment.put(Grant::Character(installation.clone()));
                kept.apply(amendment).map(|()| None)
            });
            match installed.await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done,
            }
        }
        Ok(Some(
            "Its records kept changing during the migration. Stop the other nodes, and start again."
                .to_owned(),
        ))
    }

    async fn upgrade(
        &self,
        directory: &Directory,
        old: &Package,
        new: &Package,
        batch: &mut Batch,
    ) -> Result<Result<(), String>> {
        let slug = &new.character.slug;
        if let Err(errors) =
            new.settings.schema.check(&settings::effective(new, directory.settings.get(slug)))
        {
            return Ok(Err(format!("The settings in force do not fit it: {errors}.")));
        }
        if record_files(old).eq(record_files(new)) {
            return Ok(Ok(()));
        }
        if new.records.version() < old.records.version() {
            return Ok(Err(format!(
                "Its records are at migration {}, and it has only {}.",
                old.records.version(),
                new.records.version()
            )));
        }
        let stranded = self.cases_stranded_by(new).await?;
        if stranded > 0 {
            return Ok(Err(format!(
                "Open cases of earlier versions use records that it changes ({stranded}). Finish or cancel them first."
            )));
        }
        self.migrate_records(old, new, batch).await
    }

    /// How many open cases expect a record type in a shape that the new version would take away.
    async fn cases_stranded_by(&self, new: &Package) -> Result<i64> {
        let mut query = Query::select();
        query.column("package").expr(Func::count(Expr::col("id"))).from(CASES.name).group_by_col("package");
        query
            .and_where(Expr::col("slug").eq(new.character.slug.as_str()))
            .and_where(Expr::col("status").is_in(CaseStatus::OPEN.map(CaseStatus::as_str)));
        let mut stranded = 0;
        for row in self.store.fetch(&query).await? {
            let pinned = self.package(row.parse(0)?).await?;
            let reshaped = |kind: &String| {
                let schema = |package: &Package| {
                    package.records.types.get(kind).map(|known| known.schema.json().clone())
                };
                pinned.records.version() != new.records.version() || schema(&pinned) != schema(new)
            };
            if pinned.record_types_used().iter().any(reshaped) {
                stranded += row.int(1)?;
            }
        }
        Ok(stranded)
    }

    async fn mark_absent(&self, is_absent: impl Fn(&str) -> bool) -> Result<()> {
        self.amend(COMMAND_LINE, |directory, amendment| {
            for known in
                directory.installations.values().filter(|known| known.present && is_absent(&known.slug))
            {
                amendment.log("package.set_aside", None, json!({ "character": known.slug }));
                amendment.put(Grant::Character(Installation { present: false, ..known.clone() }));
            }
            Ok(())
        })
        .await
    }
}

fn record_files(package: &Package) -> impl Iterator<Item = (&String, &String)> {
    package.files.iter().filter(|(path, _)| path.starts_with("records/"))
}

/// Works on a file that may not parse.
fn declared_slug(files: &Files) -> Option<String> {
    let line = files.get("character.yaml")?.lines().find_map(|line| line.strip_prefix("slug:"))?;
    Some(line.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned())
}
