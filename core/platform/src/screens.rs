//! Each character's own part of the workspace.

use std::sync::Arc;

use countersign_packages::{Drawing, Package, RecordType, Screen, Source, Subject};
use serde_json::json;

use crate::{Actor, Error, PageRequest, Platform, Result, policy::CaseFacts};

/// The most cases or records that one screen looks at.
pub const MOST_SCANNED: usize = 1000;

/// What one person may see and do there.
#[derive(Debug, Clone)]
pub struct Workplace {
    package: Arc<Package>,
    reads_cases: bool,
    reads_records: bool,
    pub can_open: bool,
    pub can_write_records: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct RecordKind<'a> {
    pub name: &'a str,
    pub kind: &'a RecordType,
}

#[derive(Debug, Clone)]
pub struct ScreenView {
    pub drawing: Drawing,
    /// How many items it looked at, if there are more.
    pub cut_at: Option<usize>,
    /// Cases that were left out because they do not match their seals.
    pub altered: usize,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub subjects: Vec<Subject>,
    pub cut: bool,
    pub altered: usize,
}

impl Workplace {
    pub fn character(&self) -> &countersign_packages::Character {
        &self.package.character
    }

    pub fn screens(&self) -> impl Iterator<Item = &Screen> {
        self.package.screens.iter().filter(|screen| match screen.source {
            Source::Records(_) => self.reads_records,
            Source::Cases | Source::OpenCases => self.reads_cases,
        })
    }

    pub fn record_kinds(&self) -> impl Iterator<Item = RecordKind<'_>> {
        self.package
            .records
            .types
            .iter()
            .filter(|_| self.reads_records)
            .map(|(name, kind)| RecordKind { name, kind })
    }
}

impl Platform {
    /// Those in which the actor has a screen or records to see.
    pub fn workplaces(&self, actor: &Actor) -> Vec<Workplace> {
        let all = actor.directory().characters.keys().filter_map(|slug| self.workplace(actor, slug).ok());
        all.filter(|place| place.screens().next().is_some() || place.record_kinds().next().is_some())
            .collect()
    }

    pub fn workplace(&self, actor: &Actor, slug: &str) -> Result<Workplace> {
        let on = actor.directory().characters.listing(slug).is_some_and(|listing| listing.on);
        let reads = |opened_by| self.policy.may_read(actor, CaseFacts::of(slug, opened_by)).is_ok();
        let reads_cases = reads(actor.id()) || reads(countersign_types::Id::generate());
        let reads_records = self.policy.may_read_records(actor, slug).is_ok();
        let can_open = on && self.policy.may_open(actor, slug).is_ok();
        if !(reads_cases || reads_records || can_open) {
            return Err(Error::NotFound("character"));
        }
        Ok(Workplace {
            package: Arc::clone(&actor.directory().require_character(slug)?.package),
            reads_cases,
            reads_records,
            can_open,
            can_write_records: self.policy.may_write_records(actor, slug).is_ok(),
        })
    }

    /// `chosen` is a value of the screen's filter, and `page` counts from 0.
    pub async fn screen(
        &self,
        actor: &Actor,
        slug: &str,
        id: &str,
        chosen: Option<String>,
        page: usize,
    ) -> Result<ScreenView> {
        let place = self.workplace(actor, slug)?;
        let screen = place.screens().find(|screen| screen.id == id).ok_or(Error::NotFound("screen"))?.clone();
        let Scan { subjects, cut, altered } = match &screen.source {
            Source::Records(kind) => self.scan_records(actor, slug, kind).await?,
            Source::Cases | Source::OpenCases => self.scan_cases(actor, slug, &screen).await?,
        };
        let settings = Arc::clone(&actor.directory().require_character(slug)?.settings);
        let cut_at = cut.then_some(subjects.len());
        let drawing =
            tokio::task::spawn_blocking(move || screen.draw(&subjects, &settings, chosen.as_deref(), page));
        Ok(ScreenView { drawing: drawing.await?, cut_at, altered })
    }

    async fn scan_records(&self, actor: &Actor, slug: &str, kind: &str) -> Result<Scan> {
        let (mut scan, mut cursor) = (Scan { cut: true, ..Scan::default() }, None);
        while scan.cut && scan.subjects.len() < MOST_SCANNED {
            let request = PageRequest { limit: Some(MOST_SCANNED - scan.subjects.len()), cursor };
            let page = self.records(actor, slug, kind, &None, &request).await?;
            scan.subjects.extend(page.items.into_iter().map(|record| Subject {
                variables: vec![("record", json!(record))],
                title: record.key.clone(),
                id: record.key,
            }));
            (scan.cut, cursor) = (page.next.is_some(), page.next);
        }
        Ok(scan)
    }
}
