#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "tests")]

mod random;
mod scenarios;

use std::sync::LazyLock;

use countersign_blocks::Manifest;
use countersign_engine::{Effect, Ending, EngineError, Event, Facts, Run, advance};
use countersign_packages::{Environment, Workflow, load};
use countersign_types::{Contents, Entropy, Timestamp};
use serde_json::{Value, json};

const CHARACTER: &str = "
{ slug: test, name: Test, version: 1.0.0, description: A test., blocks: { mail: '1' }, input: { type: object },
  risk: { highest: medium, autonomy: solo }, groups: { staff: staff, approvers: approvers } }";
const MAIL: &str = "
{ name: mail, version: 1.0.0, description: Mail., operations: {
  send: { title: Send, description: Sends., risk: medium, changes: A mailbox, input: {}, output: {} } } }";
const SETTINGS: &str = r#"{"type": "object", "properties": {"names": {"default": {}}}}"#;

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| Environment {
    catalog: [("mail".to_owned(), Manifest::parse(MAIL).unwrap())].into(),
    shared_skills: Default::default(),
    policy_schema: "".parse().unwrap(),
});

struct Case {
    workflow: Workflow,
    run: Run,
    contents: Contents,
    settings: Value,
    /// Stands for the time and for the settings' version.
    events: u64,
}

impl Case {
    fn new(steps: &str) -> Self {
        let workflow = format!("steps: {steps}");
        let files =
            [("character.yaml", CHARACTER), ("settings.schema.json", SETTINGS), ("workflow.yaml", &workflow)];
        let package =
            load(files.map(|(name, text)| (name.to_owned(), text.to_owned())).into(), &ENVIRONMENT).unwrap();
        let (contents, settings) =
            (Contents::new([], Entropy::from_seed([7; 32])), package.settings.defaults);
        Self { workflow: package.workflow, run: Run::default(), contents, settings, events: 0 }
    }

    /// Also holds every event to two promises: a run survives storage, and a refusal changes nothing.
    fn send(&mut self, event: Event) -> Result<Vec<Effect>, EngineError> {
        self.events += 1;
        let facts = Facts {
            input: &json!({"name": "Ada"}),
            case: &json!({"id": "c1"}),
            settings: &self.settings,
            settings_version: self.events,
            now: Timestamp::from_micros(self.events as i64),
        };
        let before = self.run.clone();
        let result = advance(&self.workflow, &mut self.run, &mut self.contents, &facts, event);
        let stored = serde_json::to_string(&self.run).unwrap();
        assert!(!stored.contains("Ada"), "a run holds no content");
        assert_eq!(serde_json::from_str::<Run>(&stored).unwrap(), self.run);
        let saved = self.contents.take_unsaved();
        assert!(result.is_ok() || (self.run == before && saved.is_empty()));
        result
    }

    fn end(&mut self, step: &str, ending: Ending) -> Result<Vec<Effect>, EngineError> {
        self.send(Event::StepEnded { step: step.parse().unwrap(), ending })
    }
}
