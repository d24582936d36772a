//! Today's characters. A package is loaded only once something asks for more than its listing.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use countersign_packages::{Diagnostics, Outline, Package};

use crate::{Oversight, Result, authority::Installed, settings::Settings};

/// By slug.
#[derive(Default)]
pub struct Roster(BTreeMap<String, Listing>);

/// What is known of a character without loading its package.
pub struct Listing {
    pub slug: String,
    pub name: String,
    /// Whether new cases may be opened.
    pub on: bool,
    pub oversight: Oversight,
    installed: LazyLock<Loaded, Box<dyn FnOnce() -> Loaded + Send>>,
}

type Loaded = Result<Installed, Diagnostics>;

impl Listing {
    /// `present` and `configured` are as in an [`super::Installation`].
    pub fn new(
        outline: &Outline,
        load: impl FnOnce() -> Result<Arc<Package>, Diagnostics> + Send + 'static,
        stored: Option<&Settings>,
        present: bool,
        configured: bool,
    ) -> Result<Self> {
        let oversight = Oversight::of(outline, configured, stored.map(|stored| &stored.chosen.oversight))?;
        let (on, stored) = (present && oversight.enabled, stored.cloned());
        Ok(Self {
            slug: outline.slug.clone(),
            name: outline.name.clone(),
            on,
            oversight: oversight.clone(),
            installed: LazyLock::new(Box::new(move || {
                let package = load()?;
                let settings = Arc::new(crate::settings::effective(&package, stored.as_ref()));
                let settings_version = stored.map_or(0, |stored| stored.version);
                Ok(Installed { package, on, settings, settings_version, oversight })
            })),
        })
    }

    pub fn load(&self) -> Result<&Installed, &Diagnostics> {
        self.installed.as_ref()
    }
}

impl Roster {
    pub fn insert(&mut self, listing: Listing) {
        self.0.insert(listing.slug.clone(), listing);
    }

    pub fn listing(&self, slug: &str) -> Option<&Listing> {
        self.0.get(slug)
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.0.values()
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Loads the package. One that does not load counts as not installed.
    pub fn get(&self, slug: &str) -> Option<&Installed> {
        self.0.get(slug)?.load().ok()
    }

    /// Loads every package, even those that are off, so it is for admins' pages.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Installed)> {
        self.0.iter().filter_map(|(slug, listing)| Some((slug, listing.load().ok()?)))
    }

    /// As [`Self::iter`].
    pub fn values(&self) -> impl Iterator<Item = &Installed> {
        self.iter().map(|(_, installed)| installed)
    }
}
