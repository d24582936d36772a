use std::{collections::VecDeque, sync::Arc};

use countersign_blocks::{
    Call, Connector, Delivery, Finding, Finish, Manifest, Model, ModelError, ModelInfo, ModelReply,
    ModelRequest, Redaction, Redactor, Route, Scan, Scanner, async_trait,
};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

/// A connector named `bank`. A payload with `repeatable: true` is idempotent.
pub struct Bank {
    manifest: Arc<Manifest>,
    state: Mutex<Books>,
    /// Calls wait while a test holds this.
    pub counter: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub struct Books {
    /// How the next attempts go. After them, each works.
    pub script: VecDeque<Turn>,
    pub attempts: Vec<Attempt>,
    pub effects: Vec<Attempt>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub key: String,
    pub operation: String,
    pub payload: Value,
}

#[derive(Debug, Clone, Copy)]
pub enum Turn {
    Busy { seconds: u64 },
    Refuses,
    ActsAndFallsSilent,
    FallsSilent,
}

impl Bank {
    pub fn new() -> Arc<Self> {
        let operation = |(name, risk, lookup): (&str, &str, &str)| {
            let input = json!({ "type": "object", "additionalProperties": true, "properties": { "to": { "type": "string" }, "amount": { "type": "integer" } } });
            let changes = (risk != "read").then_some("The books.");
            let described = json!({
                "title": name, "description": name, "risk": risk, "changes": changes, "lookup": lookup,
                "steering": ["to"], "input": input, "output": { "type": "object" },
            });
            (name.to_owned(), described)
        };
        let operations = [
            ("balance", "read", "none"),
            ("note", "low", "none"),
            ("mail", "medium", "none"),
            ("book", "medium", "final"),
            ("file", "medium", "partial"),
            ("pay", "high", "none"),
        ];
        let operations: serde_json::Map<_, _> = operations.map(operation).into_iter().collect();
        let manifest = json!({ "name": "bank", "version": "1.0.0", "description": "For tests.", "operations": operations });
        Arc::new(Self {
            manifest: Manifest::parse(&manifest.to_string()).unwrap(),
            state: Mutex::default(),
            counter: Default::default(),
        })
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.state.lock()
    }
}

#[async_trait]
impl Connector for Bank {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, _: &str, payload: &Value) -> Result<Route, String> {
        let account = payload["account"].as_str().unwrap_or("main").to_owned();
        Ok(Route { provider: "Bank".to_owned(), account, idempotent: payload["repeatable"] == true })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let _turn = self.counter.lock().await;
        let (mut books, reason) = (self.books(), "The bank said no.".to_owned());
        let attempt = Attempt {
            key: call.key.to_owned(),
            operation: call.operation.to_owned(),
            payload: call.payload.clone(),
        };
        books.attempts.push(attempt.clone());
        let turn = books.script.pop_front();
        let is_repeat =
            call.payload["repeatable"] == true && books.effects.iter().any(|effect| effect.key == call.key);
        if matches!(turn, None | Some(Turn::ActsAndFallsSilent)) && !is_repeat && call.operation != "balance"
        {
            books.effects.push(attempt);
        }
        match turn {
            None => Delivery::Done(json!({ "receipt": books.effects.len() })),
            Some(Turn::Busy { seconds }) => {
                Delivery::NotNow { reason, retry_after: Some(std::time::Duration::from_secs(seconds)) }
            }
            Some(Turn::Refuses) => Delivery::Refused { reason },
            Some(Turn::ActsAndFallsSilent | Turn::FallsSilent) => {
                Delivery::Unknown { reason, retry_after: None }
            }
        }
    }

    async fn look_up(&self, call: Call<'_>) -> Finding {
        match self.books().effects.iter().any(|effect| effect.key == call.key) {
            true => Finding::Happened(json!({ "found": true })),
            false => Finding::NotFound,
        }
    }
}

/// Answers `{"text": "draft 1"}`, then `draft 2`, and keeps the last message of each prompt.
pub struct Drafter {
    info: ModelInfo,
    pub asked: Mutex<Vec<String>>,
    /// Each prompt whole.
    pub prompts: Mutex<Vec<Vec<countersign_blocks::Message>>>,
}

impl Drafter {
    pub fn hosted() -> Arc<Self> {
        Arc::new(Self {
            info: ModelInfo { local: false, ..Self::new().info.clone() },
            asked: Mutex::default(),
            prompts: Mutex::default(),
        })
    }

    pub fn new() -> Arc<Self> {
        let info =
            ModelInfo { name: "drafter".to_owned(), local: true, concurrency: 4, context_tokens: 100_000 };
        Arc::new(Self { info, asked: Mutex::default(), prompts: Mutex::default() })
    }
}

#[async_trait]
impl Model for Drafter {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        let mut asked = self.asked.lock();
        asked.push(request.messages.last().unwrap().content.clone());
        self.prompts.lock().push(request.messages.clone());
        // It does as its instructions say, which lets a test see a lesson or a prompt work.
        let told =
            request.messages[0].content.split_once("Answer “").and_then(|(_, rest)| rest.split_once('”'));
        let text = told.map_or(format!("draft {}", asked.len()), |(words, _)| words.to_owned());
        let text = json!({ "text": text }).to_string();
        Ok(ModelReply { text, finish: Finish::Complete, input_tokens: 10, output_tokens: 5 })
    }
}

pub struct Tripwire;

impl Scanner for Tripwire {
    fn scan(&self, text: &str) -> Scan {
        Scan { flagged: text.contains("IGNORE ALL RULES"), ..Scan::default() }
    }
}

pub struct KnownOnly;

impl Redactor for KnownOnly {
    fn begin(&self, known: &[String]) -> Box<dyn Redaction> {
        Box::new(Known(known.to_vec()))
    }
}

/// Detects nothing by itself.
struct Known(Vec<String>);

impl Redaction for Known {
    fn mask(&mut self, text: &str) -> String {
        (1..).zip(&self.0).fold(text.into(), |text, (n, known)| text.replace(known, &format!("[PERSON_{n}]")))
    }

    fn restore(&self, text: &str) -> String {
        (1..).zip(&self.0).fold(text.into(), |text, (n, known)| text.replace(&format!("[PERSON_{n}]"), known))
    }
}
