mod blocks;
mod line;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use blocks::{Attempt, Bank, Drafter, KnownOnly, Tripwire, Turn};
use countersign_packages::Files;
use countersign_platform::*;
use countersign_store::Location;
use countersign_types::Id;
pub use line::{GETS_LOST, Line};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const HOUR: Duration = Duration::from_secs(3600);

const CHARACTER: &str = "
slug: test
name: Test
version: 1.0.0
description: For a test.
blocks: { bank: '1', records: '1', conversation: '1', internal: '1' }
risk: { highest: critical, autonomy: autopilot }
groups: { staff: staff, approvers: approvers }
input: { type: object }
";
const SETTINGS: &str = r#"{ "type": "object", "properties": {
    "cut_off": { "type": "integer", "minimum": 0, "maximum": 100000, "default": 1000, "x-control": "lower" },
    "greeting": { "type": "string", "default": "Hello" },
    "closing": { "type": "string", "default": "Yours" } } }"#;
const SKILL: &str = "
name: draft
version: 1.0.0
description: Drafts a text.
inputs: { about: { type: string } }
prompt: Write a draft.
output: { type: object, required: [text], additionalProperties: false, properties: { text: { type: string } } }
";

/// A payment of `input.amount`, which is critical above the cut-off.
pub const PAYMENT: &str = "steps:
  - id: pay
    action: bank.pay
    with: { to: supplier, amount: '${{ input.amount }}' }
    risk: [{ when: '${{ payload.amount > settings.cut_off }}', to: critical, because: It is above the cut-off. }]";
pub const MAIL: &str = "steps: [{ id: mail, action: bank.mail, with: { to: office } }]";

/// The character `test`, and people who go by their first names: `sam` and `sue` are staff, `ann`
/// and `art` approve, `max` does both, and `ada` and `abe` are admins.
pub struct Rig {
    pub operator: Operator,
    pub bank: Arc<Bank>,
    pub chat: Arc<Line>,
    pub post: Arc<Line>,
    pub model: Arc<Drafter>,
    pub database: Location,
    pub limits: BTreeMap<String, Limits>,
    clock: Clock,
    pub folder: TempDir,
}

pub fn package(workflow: &str) -> Files {
    let files = [
        ("character.yaml", CHARACTER),
        ("workflow.yaml", workflow),
        ("settings.schema.json", SETTINGS),
        ("skills/draft/skill.yaml", SKILL),
    ];
    files.map(|(path, text)| (path.to_owned(), text.to_owned())).into()
}

pub fn email(name: &str) -> String {
    format!("{name}@example.org")
}

/// Asserts a refusal, by its HTTP status and some of its words.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T>, status: u16, words: &str) {
    let error = result.unwrap_err();
    assert!(error.status() == status && error.to_string().contains(words), "{} {error}", error.status());
}

impl Rig {
    pub async fn new(workflow: &str) -> Self {
        Self::with(package(workflow)).await
    }

    /// On whatever the folder and the database already hold.
    pub async fn on(folder: TempDir, database: Location) -> Self {
        let (bank, model, clock) = (Bank::new(), Drafter::new(), Clock::default());
        let (chat, post) = (Line::new("chat"), Line::new("post"));
        let operator = open(
            &folder,
            &database,
            vec![bank.clone(), chat.clone(), post.clone()],
            &model,
            &clock,
            BTreeMap::new(),
        )
        .await;
        Self { operator, bank, chat, post, model, database, limits: BTreeMap::new(), clock, folder }
    }

    pub async fn with(files: Files) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let database = Location::scratch(folder.path()).await.unwrap();
        let rig = Self::on(folder, database).await;
        assert_eq!(rig.install(files).await, None);
        let people = [
            ("sam", "staff"),
            ("sue", "staff"),
            ("ann", "approvers"),
            ("art", "approvers"),
            ("max", "staff approvers"),
            ("ada", "admins"),
            ("abe", "admins"),
        ];
        for (name, groups) in people {
            rig.add(name, groups).await;
        }
        rig
    }

    pub async fn add(&self, name: &str, groups: &str) {
        let groups: Vec<_> = groups.split(' ').map(str::to_owned).collect();
        self.operator.add_person(&email(name), Some(name), &groups).await.unwrap();
    }

    /// Returns why the package was set aside, if it was.
    pub async fn install(&self, files: Files) -> Option<String> {
        let source = PackageSource { origin: "test".to_owned(), files: Ok(files), shipped: false };
        self.operator.install(vec![source], &[]).await.unwrap().pop().map(|package| package.errors)
    }

    /// A new process on the same database, which remembers nothing.
    pub async fn restart(&mut self) {
        self.operator = open(
            &self.folder,
            &self.database,
            vec![self.bank.clone(), self.chat.clone(), self.post.clone()],
            &self.model,
            &self.clock,
            self.limits.clone(),
        )
        .await;
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn platform(&self) -> &Platform {
        self.operator.platform()
    }

    /// Freshly signed in on the web.
    pub async fn web(&self, name: &str) -> Actor {
        let link = self.operator.create_link(&email(name)).await.unwrap();
        let session = self.platform().sign_in_by_link(link.reveal(), &Client::default()).await.unwrap();
        self.platform().actor_by_session(session.reveal()).await.unwrap()
    }

    pub async fn token(&self, name: &str) -> Actor {
        let token = self.operator.create_token(&email(name), &Scope::ALL).await.unwrap();
        self.platform().actor_by_token(token.reveal()).await.unwrap()
    }

    pub async fn idle(&self) {
        self.operator.run_until_idle().await.unwrap();
    }

    pub async fn pass(&self, time: Duration) {
        self.clock.advance(time);
        self.idle().await;
    }

    pub async fn open(&self, name: &str, input: Value) -> Id {
        let new = NewCase { character: "test".to_owned(), input, ..NewCase::default() };
        let id = self.platform().open_case(&self.web(name).await, new).await.unwrap();
        self.idle().await;
        id
    }

    pub async fn case(&self, id: Id) -> CaseView {
        self.platform().case(&self.web("sue").await, id).await.unwrap()
    }

    /// The latest.
    pub async fn action(&self, case: Id) -> ActionView {
        self.case(case).await.actions.pop().expect("an action")
    }

    pub async fn task(&self, case: Id) -> TaskRow {
        self.case(case).await.tasks.remove(0)
    }

    pub async fn decide_as(
        &self,
        actor: &Actor,
        action: &ActionView,
        verdict: Verdict,
    ) -> Result<ActionState> {
        let decision = Decision {
            verdict,
            digest: action.digest.to_string(),
            comment: Some("Be briefer.".to_owned()),
            manner: Manner::Alone,
        };
        let state = self.platform().decide(actor, action.id, &decision).await;
        self.idle().await;
        state
    }

    /// Decides the case's latest action, as it now stands.
    pub async fn decide(&self, name: &str, case: Id, verdict: Verdict) -> Result<ActionState> {
        self.decide_as(&self.web(name).await, &self.action(case).await, verdict).await
    }

    pub async fn approve(&self, name: &str, case: Id) -> Result<ActionState> {
        self.decide(name, case, Verdict::Approve).await
    }

    pub async fn edit(&self, name: &str, case: Id, payload: Value) -> Result<()> {
        let action = self.action(case).await;
        self.platform()
            .edit(&self.web(name).await, action.id, &action.digest.to_string(), &payload)
            .await
            .map(drop)
    }

    pub async fn resolve(&self, case: Id, resolution: Resolution) {
        self.platform()
            .resolve_task(&self.web("sam").await, self.task(case).await.id, resolution)
            .await
            .unwrap();
        self.idle().await;
    }

    /// From the command line.
    pub async fn change(&self, change: Value) {
        self.operator.change(serde_json::from_value(change).unwrap()).await.unwrap();
        self.idle().await;
    }

    /// `changes` holds `values`, `oversight` or both.
    pub async fn set(&self, changes: Value) {
        self.change(
            json!({ "change": "settings", "character": "test", "based_on": u32::MAX, "changes": changes }),
        )
        .await;
    }

    pub fn effects(&self) -> Vec<Value> {
        self.bank.books().effects.iter().map(|effect| effect.payload.clone()).collect()
    }

    pub async fn alarms(&self) -> String {
        self.platform()
            .alarms(&self.web("ada").await)
            .await
            .unwrap()
            .into_iter()
            .map(|alarm| alarm.message)
            .collect()
    }

    pub async fn notices(&self, name: &str) -> Vec<NoticeKind> {
        self.platform()
            .notices(&self.web(name).await)
            .await
            .unwrap()
            .into_iter()
            .map(|notice| notice.kind)
            .collect()
    }

    /// How many approvals are the person's to give.
    pub async fn inbox(&self, name: &str) -> usize {
        let mine = InboxFilter { mine: true, character: None };
        self.platform()
            .approvals(&self.web(name).await, &mine, &PageRequest::default())
            .await
            .unwrap()
            .items
            .len()
    }

    /// The facts of the case's ledger entries of one kind.
    pub async fn entries(&self, case: Id, kind: &str) -> Vec<Value> {
        let history = self.operator.ledger().history(case).await.unwrap();
        history
            .into_iter()
            .filter(|recorded| recorded.entry.kind == kind)
            .map(|recorded| recorded.entry.facts)
            .collect()
    }
}

async fn open(
    folder: &TempDir,
    database: &Location,
    connectors: Vec<Arc<dyn countersign_blocks::Connector>>,
    model: &Arc<Drafter>,
    clock: &Clock,
    limits: BTreeMap<String, Limits>,
) -> Operator {
    let blocks = Blocks {
        tools: Vec::new(),
        connectors,
        models: [("default".to_owned(), model.clone() as _)].into(),
        redactor: Arc::new(blocks::KnownOnly),
        scanner: Arc::new(blocks::Tripwire),
        shared_skills: Files::new(),
        mailer: None,
        supplier: None,
    };
    Operator::open(Setup {
        data: folder.path().to_owned(),
        database: database.clone(),
        blocks,
        limits,
        clock: clock.clone(),
    })
    .await
    .unwrap()
}
