#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "tests")]

mod again;
mod loops;
mod random;
mod risk;
mod scenarios;
mod waits;
mod wild;

use std::{sync::LazyLock, time::Duration};

use countersign_blocks::Manifest;
use countersign_engine::{Closure, Effect, Ending, EngineError, Event, Facts, Run, advance};
use countersign_packages::{Environment, Workflow, load};
use countersign_types::{Contents, Entropy, Timestamp};
use serde_json::{Value, json};

const CHARACTER: &str = "
{ slug: test, name: Test, version: 1.0.0, description: A test., blocks: { mail: '1' }, input: { type: object },
  risk: { highest: critical, autonomy: solo }, groups: { staff: staff, approvers: approvers } }";
const MAIL: &str = "
{ name: mail, version: 1.0.0, description: Mail., operations: {
  look: { title: Look, description: Looks., risk: read, input: {}, output: {} },
  send: { title: Send, description: Sends., risk: medium, changes: A mailbox, input: {}, output: {} } } }";
const SKILL: &str = "
{ name: write, version: 1.0.0, description: Writes., inputs: { text: {} }, prompt: Write., output: { type: object } }";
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
    /// Stands for the settings' version. Each also takes a microsecond.
    events: u64,
    now: Timestamp,
}

impl Case {
    fn new(steps: &str) -> Self {
        let workflow = format!("steps: {steps}");
        let files = [
            ("character.yaml", CHARACTER),
            ("settings.schema.json", SETTINGS),
            ("skills/write/skill.yaml", SKILL),
            ("workflow.yaml", &workflow),
        ];
        let package =
            load(files.map(|(name, text)| (name.to_owned(), text.to_owned())).into(), &ENVIRONMENT).unwrap();
        let (contents, settings) =
            (Contents::new([], Entropy::from_seed([7; 32])), package.settings.defaults);
        Self {
            workflow: package.workflow,
            run: Run::default(),
            contents,
            settings,
            events: 0,
            now: Timestamp::default(),
        }
    }

    /// Also holds every event to two promises: a run survives storage, and a refusal changes nothing.
    fn send(&mut self, event: Event) -> Result<Vec<Effect>, EngineError> {
        self.events += 1;
        self.now = self.now + Duration::from_micros(1);
        let facts = Facts {
            input: &json!({"name": "Ada"}),
            case: &json!({"id": "c1"}),
            settings: &self.settings,
            settings_version: self.events,
            now: self.now,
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

    fn opened(steps: &str) -> Self {
        let mut case = Self::new(steps);
        case.send(Event::Opened).unwrap();
        case
    }

    fn tick_after(&mut self, seconds: u64) -> Result<Vec<Effect>, EngineError> {
        self.now = self.now + Duration::from_secs(seconds);
        self.send(Event::Tick)
    }

    fn succeed(&mut self, step: &str, output: Value) -> Result<Vec<Effect>, EngineError> {
        self.end(step, Ending::Succeeded(output))
    }

    fn end(&mut self, step: &str, ending: Ending) -> Result<Vec<Effect>, EngineError> {
        self.send(Event::StepEnded { step: step.parse().unwrap(), ending })
    }
}

#[track_caller]
fn expect(effects: Result<Vec<Effect>, EngineError>, expected: &[&str]) {
    let words = effects.unwrap().into_iter().map(|effect| match effect {
        Effect::Start { step, with, .. } => format!("start {step} {with}"),
        Effect::Stuck { step, reason } => format!("stuck {step}: {reason}"),
        Effect::Reset { step } => format!("reset {step}"),
        Effect::Withdraw { step } => format!("withdraw {step}"),
        Effect::Ended { step, status, .. } => format!("{step} {status}"),
        Effect::Closed(Closure::Done { outcome }) => format!("done: {outcome}"),
        Effect::Closed(Closure::Cancelled) => "cancelled".to_owned(),
    });
    assert_eq!(words.collect::<Vec<_>>(), expected);
}

fn retry(step: &str) -> Event {
    Event::Retry { step: step.parse().unwrap() }
}

fn reply(text: &str) -> Event {
    Event::Reply { message: json!({"text": text}) }
}
