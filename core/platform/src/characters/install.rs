//! Installs and upgrades packages when a server starts.

use std::{collections::BTreeMap, sync::Arc};

use countersign_packages::{Diagnostics, Files, LazyPackage, Package};
use countersign_store::{Batch, Cell, StoreError};
use countersign_types::Digest;
use sea_query::{Expr, ExprTrait, Func, Query};
use serde_json::json;

use super::Installation;
use crate::{
    CaseStatus, Error, Operator, Platform, Result,
    authority::{Directory, Grant},
    policy::COMMAND_LINE,
    settings,
    tables::{CASES, PACKAGES, RECORDS},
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

impl PackageSource {
    /// Known even if the package has errors, or its `character.yaml` does not parse.
    pub fn slug(&self) -> Option<String> {
        let text = self.files.as_ref().ok()?.get("character.yaml")?;
        let line = text.lines().find_map(|line| line.strip_prefix("slug:"))?;
        Some(line.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned())
    }
}

/// A package that was not installed. Open cases go on with the version that they began with.
#[derive(Debug, Clone)]
pub struct SetAside {
    pub origin: String,
    pub errors: String,
}

pub(super) struct Found {
    origin: String,
    pub package: Arc<LazyPackage>,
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
        // A case that is opened or goes on must not be the first to find out.
        for listing in platform.directory().await?.characters.listings() {
            if (listing.on || !found.contains_key(&listing.slug))
                && let Err(errors) = listing.load()
            {
                platform.raise_alarm(&format!("The character {} cannot run. {errors}", listing.slug)).await;
            }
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
        for source in own.into_iter().chain(shipped) {
            let (slug, PackageSource { origin, files, shipped }) = (source.slug(), source);
            let read = files.and_then(|files| {
                let package = self.packages.keep(LazyPackage::new(files, &self.packages.environment)?);
                // A shipped one passed its checks before the release, and may never be switched on.
                if !shipped {
                    package.load()?;
                }
                Ok(package)
            });
            match read {
                Err(errors) => set_aside.push((slug, SetAside { origin, errors: errors.to_string() })),
                // The shipped package must not stand in for a broken one that was meant to replace it.
                Ok(_) if shipped && set_aside.iter().any(|(broken, _)| *broken == slug) => {}
                Ok(package) if !found.contains_key(&package.outline.slug) => {
                    let slug = package.outline.slug.clone();
                    found.insert(
                        slug.clone(),
                        Found { origin, package, configured: !shipped || named.contains(&slug) },
                    );
                }
                Ok(_) if shipped => {}
                Ok(package) => {
                    let errors = format!("Another package already has the slug `{}`.", package.outline.slug);
                    set_aside.push((slug, SetAside { origin, errors }));
                }
            }
        }
        for name in named.iter().filter(|name| !found.contains_key(*name)) {
            if set_aside.iter().all(|(broken, _)| broken.as_ref() != Some(name)) {
                let known = Vec::from_iter(found.keys().map(String::as_str)).join(", ");
                let errors = format!("There is no such character. Choose from {known}.");
                set_aside.push((None, SetAside { origin: format!("`{name}` in `characters`"), errors }));
            }
        }
        (found, set_aside.into_iter().map(|(_, package)| package).collect())
    }

    /// The package, its migrated records and its ledger entry commit together. Returns why not, if they do not.
    async fn install(&self, package: &LazyPackage, configured: bool) -> Result<Option<String>> {
        let slug = &package.outline.slug;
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
            let replaced = known.map(|known| known.package).filter(|old| *old != package.digest);
            let (mut batch, mut differences, mut kept) = (Batch::default(), Vec::new(), Default::default());
            if let Some((digest, old)) = replaced.zip(directory.characters.listing(slug)) {
                let new = match package.load() {
                    Ok(new) => new,
                    Err(errors) => return Ok(Some(errors.to_string())),
                };
                let refusal = match old.load() {
                    Ok(old) => {
                        differences = Package::differences(&old.package, &new);
                        self.upgrade(&directory, &old.package, &new, &mut batch).await?.err()
                    }
                    Err(_) => self.why_not_over_a_broken_version(digest, &new).await?,
                };
                if refusal.is_some() {
                    return Ok(refusal);
                }
                kept = settings::kept_through_upgrade(&directory, &old.oversight, &new)?;
            }
            batch.put(&PACKAGES, [Cell::text(package.digest), serde_json::to_string(&package.files)?.into()]);

            let facts = json!({ "character": slug, "package": package.digest, "version": package.outline.version, "differences": differences });
            let mut prepared = Some((batch, kept));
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
        if record_files(&old.files).eq(record_files(&new.files)) {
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

    /// Migrating records takes both versions.
    async fn why_not_over_a_broken_version(&self, old: Digest, new: &Package) -> Result<Option<String>> {
        if record_files(&self.stored_package(old).await?.files).eq(record_files(&new.files)) {
            return Ok(None);
        }
        let (slug, mut any) = (&new.character.slug, Query::select());
        // `0` is the character after `/`.
        let its_own = Expr::col("id").between(format!("{slug}/"), format!("{slug}0"));
        let any = self
            .store
            .fetch_optional(any.column("id").from(RECORDS.name).and_where(its_own).limit(1))
            .await?;
        Ok(any.map(|_| {
            "It changes `records/`, and the version before it no longer loads, so no record can be migrated. \
             First install a version that loads, with `records/` as it was."
                .to_owned()
        }))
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

fn record_files(files: &Files) -> impl Iterator<Item = (&String, &String)> {
    files.iter().filter(|(path, _)| path.starts_with("records/"))
}
