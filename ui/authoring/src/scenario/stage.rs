//! One scenario's installation: its database, its people and its clock.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use countersign_platform::{
    Actor, Blocks, CaseFilter, CaseView, Chosen, Clock, Operator, PackageSource, PageRequest, Platform,
    Secret, Setup,
};
use countersign_store::Location;
use countersign_types::Id;
use tempfile::TempDir;

use super::{
    Suite,
    format::Scenario,
    model::Scripted,
    services::Services,
    work::{self, email},
};

pub const STAFF: &str = "staff";
pub const APPROVERS: [&str; 2] = ["approver", "second_approver"];

pub struct Stage<'a> {
    pub slug: &'a str,
    /// Where the paths of files start.
    pub folder: &'a Path,
    pub model: Arc<Scripted>,
    pub services: Arc<Services>,
    /// In the order of their opening.
    pub cases: Vec<Id>,
    pub current: Option<Id>,
    /// Those that only wrote the records with which the scenario begins.
    pub seeding: Vec<Id>,
    operator: Operator,
    clock: Clock,
    people: Vec<String>,
    sessions: BTreeMap<String, Secret>,
    _data: TempDir,
}

impl<'a> Stage<'a> {
    pub async fn new(suite: &Suite<'a>, scenario: &Scenario, folder: &'a Path) -> Result<Self> {
        let (character, real) = (&suite.package.character, suite.blocks);
        let (data, clock) = (tempfile::tempdir()?, Clock::default());
        let model = Arc::new(Scripted::new(suite.package));
        let services = Services::new(&real.connectors, &character.slug)?;
        let blocks = Blocks {
            tools: real.tools.clone(),
            connectors: services.connectors(),
            models: [("default".to_owned(), Arc::clone(&model) as _)].into(),
            redactor: Arc::clone(&real.redactor),
            scanner: Arc::clone(&real.scanner),
            shared_skills: suite.shared_skills.clone(),
            mailer: None,
            supplier: None,
        };
        let operator = Operator::open(Setup {
            data: data.path().to_owned(),
            database: Location::Sqlite(data.path().join("scenario.db")),
            blocks,
            limits: BTreeMap::new(),
            clock: clock.clone(),
        })
        .await?;
        let source =
            PackageSource { origin: character.slug.clone(), files: Ok(suite.files.clone()), shipped: false };
        if let Some(refused) = operator.install(vec![source], &[]).await?.pop() {
            bail!("{}", refused.errors);
        }

        let groups = &character.groups;
        let approvers = APPROVERS.map(|name| (name, &groups.approvers));
        let usual = approvers.into_iter().chain([(STAFF, &groups.staff)]);
        let mut people: BTreeMap<_, _> =
            usual.map(|(name, group)| (name.to_owned(), vec![group.clone()])).collect();
        people.extend(scenario.people.clone());
        for (name, groups) in &people {
            operator
                .add_person(&email(name), Some(name), groups)
                .await
                .with_context(|| format!("people.{name}"))?;
        }
        let people = people.into_keys().collect();
        let (slug, cases, current) = (character.slug.as_str(), Vec::new(), None);
        let mut stage = Self {
            slug,
            folder,
            model,
            services,
            cases,
            current,
            seeding: Vec::new(),
            operator,
            clock,
            people,
            sessions: BTreeMap::new(),
            _data: data,
        };

        let chosen = Chosen { values: scenario.settings.clone(), oversight: scenario.oversight.clone() };
        stage.set(chosen).await.context("settings")?;
        for (kind, records) in &scenario.records {
            for (key, values) in records {
                stage.seed(kind, key, values).await.with_context(|| format!("records.{kind}.{key}"))?;
            }
        }
        Ok(stage)
    }

    pub fn platform(&self) -> &Platform {
        self.operator.platform()
    }

    /// On the web, since the clock last moved, as a `critical` approval needs.
    pub async fn actor(&mut self, name: &str) -> Result<Actor> {
        ensure!(
            self.people.iter().any(|known| known == name),
            "`{name}` is not one of the people {:?}",
            self.people
        );
        work::actor(&self.operator, &mut self.sessions, name).await
    }

    pub async fn case(&self, actor: &Actor) -> Result<CaseView> {
        Ok(self.platform().case(actor, self.current.context("no case has been opened yet")?).await?)
    }

    pub async fn set(&self, changes: Chosen) -> Result<()> {
        work::set(&self.operator, self.slug, changes).await
    }

    /// Runs all work that is due.
    pub async fn settle(&self) -> Result<()> {
        self.operator.run_until_idle().await?;
        match self.model.unscripted().or_else(|| self.services.state.lock().unscripted.take()) {
            Some(call) => bail!(call),
            None => Ok(()),
        }
    }

    /// Adds those that the platform opened itself, and returns the newest of them.
    pub async fn notice_new_cases(&mut self) -> Result<Option<Id>> {
        let staff = self.actor(STAFF).await?;
        let page = PageRequest { limit: Some(usize::MAX), cursor: None };
        let rows = self.platform().cases(&staff, &CaseFilter::default(), &page).await?.items;
        let mut new: Vec<_> = rows.iter().rev().map(|row| row.id).collect();
        new.retain(|id| !self.cases.contains(id) && !self.seeding.contains(id));
        self.cases.extend(&new);
        Ok(new.pop())
    }

    /// Stops at each timer on the way, so that a wait which follows another starts when it really would.
    pub async fn pass(&mut self, span: Duration) -> Result<()> {
        let end = self.clock.now() + span;
        while self.clock.now() < end {
            let (staff, now, mut next) = (self.actor(STAFF).await?, self.clock.now(), end);
            for &id in &self.cases {
                let Ok(case) = self.platform().case(&staff, id).await else { continue };
                let running = case.steps.iter().filter(|step| step.ended_at.is_none());
                let expiries = case.actions.iter().filter_map(|action| action.expires_at);
                let timers = running.filter_map(|step| step.until).chain(expiries);
                next = timers.filter(|timer| *timer > now).fold(next, Ord::min);
            }
            // The clock counts whole milliseconds.
            self.clock.advance(next.since(now) + Duration::from_millis(1));
            self.sessions.clear();
            self.settle().await?;
        }
        Ok(())
    }
}
