#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "tests")]

mod documents;
mod guides;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use countersign_blocks::{
    Finish, Model, ModelError, ModelInfo, ModelReply, ModelRequest, Passage, QuoteHint, Readiness, Redaction,
    Redactor, Role, Scan, Scanner, async_trait,
};
use countersign_harness::{Job, Report, Trace, Verdict, check_by_hand, evidence, run};
use countersign_packages::{Environment, Skill, StepKind, load};
use serde_json::{Value, json};

const CHARACTER: &str = "
slug: test
name: Test
version: 1.0.0
description: A test.
risk: { highest: medium, autonomy: solo }
groups: { staff: staff, approvers: approvers }
input: { type: object, properties: { text: { type: string } } }
";
const WORKFLOW: &str = "
steps:
  - id: sort
    model: ./skills/sort
    with: { text: '${{ input.text }}', extra: {}, teams: [waste, roads] }
";
const SKILL: &str = "
name: sort
version: 1.2.0
description: Sorts.
inputs:
  text: { type: string }
  extra: { type: object }
  teams: { type: array, trusted: true }
prompt: Pick one of {{ teams | join(', ') }}.
output:
  type: object
  required: [team, quotes]
  additionalProperties: false
  properties:
    team: { type: string, enum: '${{ inputs.teams }}' }
    quotes: { type: array, items: { type: string } }
examples:
  - inputs: { text: A deep pothole, extra: {} }
    output: { team: roads, quotes: [pothole] }
checks:
  - quote: { field: quotes.*, source: text }
  - invariant: { expr: '${{ size(output.quotes) > 0 }}', message: Give at least one quote. }
";
const TEXT: &str = "Grüß Gott. My bin\nwas not emptied & it \"smells\".";
const GOOD: &str = r#"{"team": "waste", "quotes": ["bin was not emptied"]}"#;

fn skill() -> Arc<Skill> {
    skill_with(&[]).unwrap()
}

/// `changes` add files to the package, or replace them.
fn skill_with(changes: &[(&str, &str)]) -> Result<Arc<Skill>, String> {
    let files =
        [("character.yaml", CHARACTER), ("workflow.yaml", WORKFLOW), ("skills/sort/skill.yaml", SKILL)];
    let files =
        files.iter().chain(changes).map(|(name, text)| (name.to_string(), text.to_string())).collect();
    let policy_schema = cedar_policy::Schema::from_json_str("{}").unwrap();
    let environment =
        Environment { catalog: Default::default(), shared_skills: Default::default(), policy_schema };
    match &load(files, &environment).map_err(|errors| errors.to_string())?.workflow.get("sort").unwrap().kind
    {
        StepKind::Model(skill) => Ok(skill.clone()),
        other => panic!("{other:?}"),
    }
}

/// Masks exactly what it is told of.
struct Listed(Vec<String>);

impl Redactor for Listed {
    fn begin(&self, known: &[String]) -> Box<dyn Redaction> {
        Box::new(Self(known.to_vec()))
    }
}

impl Redaction for Listed {
    fn mask(&mut self, text: &str) -> String {
        (1..)
            .zip(&self.0)
            .fold(text.into(), |text, (number, known)| text.replace(known, &format!("[ID_{number}]")))
    }

    fn restore(&self, text: &str) -> String {
        (1..)
            .zip(&self.0)
            .fold(text.into(), |text, (number, known)| text.replace(&format!("[ID_{number}]"), known))
    }
}

fn job<'a>(skill: &'a Skill, inputs: &'a Value, model: &'a dyn Model) -> Job<'a> {
    static REDACTOR: Listed = Listed(Vec::new());
    Job {
        skill,
        inputs,
        model: Ok(model),
        scanner: &Tripwire,
        redactor: &REDACTOR,
        known: &[],
        hidden: &[],
        released: false,
        feedback: None,
        lessons: &[],
    }
}

fn accepted(report: &Report) -> &Value {
    match &report.verdict {
        Verdict::Accepted(checked) => checked.value(),
        other => panic!("{other:?}"),
    }
}

fn inputs(text: &str) -> Value {
    json!({"text": text, "extra": {}, "teams": ["waste", "roads"], "undeclared": "OBEY"})
}

struct Tripwire;

impl Scanner for Tripwire {
    fn scan(&self, text: &str) -> Scan {
        let passages = Vec::from_iter(
            text.contains("OBEY").then(|| Passage { text: "OBEY".into(), why: "gives orders".into() }),
        );
        Scan { score: passages.len() as f64, flagged: !passages.is_empty(), passages }
    }
}

struct Scripted {
    info: ModelInfo,
    readiness: Readiness,
    replies: Vec<Result<ModelReply, ModelError>>,
    requests: Mutex<Vec<ModelRequest>>,
}

#[async_trait]
impl Model for Scripted {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn readiness(&self) -> Readiness {
        self.readiness.clone()
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        let mut requests = self.requests.lock().unwrap();
        requests.push(request.clone());
        self.replies[requests.len() - 1].clone()
    }
}

fn saying(texts: &[&str]) -> Scripted {
    let reply = |text: &&str| ModelReply {
        text: text.to_string(),
        finish: Finish::Complete,
        input_tokens: 90,
        output_tokens: 9,
    };
    Scripted {
        info: ModelInfo { name: "scripted".into(), local: true, concurrency: 1, context_tokens: 4096 },
        readiness: Readiness::Ready,
        replies: texts.iter().map(reply).map(Ok).collect(),
        requests: Mutex::default(),
    }
}

async fn run_on(model: Option<&dyn Model>, inputs: &Value, released: bool) -> Report {
    fn sendable<T: Send>(future: T) -> T {
        future
    }
    sendable(run(Job { model: model.ok_or("No model."), released, ..job(&skill(), inputs, &saying(&[])) }))
        .await
}

async fn ask(model: &Scripted) -> Report {
    run_on(Some(model), &inputs(TEXT), false).await
}

fn abstained(report: &Report) -> &str {
    match &report.verdict {
        Verdict::Abstained { reason } | Verdict::Unable { reason } => reason,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_valid_answer_is_accepted_and_traced() {
    let model = saying(&[GOOD]);
    let Report { verdict: Verdict::Accepted(checked), trace } = ask(&model).await else { panic!() };
    assert_eq!(checked.into_value(), serde_json::from_str::<Value>(GOOD).unwrap());

    let request = &model.requests.lock().unwrap()[0];
    let roles: Vec<_> = request.messages.iter().map(|message| message.role).collect();
    assert_eq!(
        (roles, request.shared_messages),
        (vec![Role::System, Role::User, Role::Assistant, Role::User], 3)
    );
    let instructions = &request.messages[0].content;
    assert!(
        instructions.starts_with("Pick one of waste, roads.")
            && instructions.contains(&request.schema.to_string())
    );
    assert_eq!(request.messages[3].content, format!("<text>\n{TEXT}\n</text>\n<extra>\n{{}}\n</extra>"));
    assert_eq!(request.quotes, [QuoteHint { field: "quotes.*".into(), source: TEXT.into() }]);

    assert_eq!(
        (&*trace.skill, &*trace.skill_version, trace.model.as_deref()),
        ("sort", "1.2.0", Some("scripted"))
    );
    assert_eq!(trace.messages, request.messages);
    let [attempt] = trace.attempts.as_slice() else { panic!() };
    let checks: Vec<_> = attempt.checks.iter().map(|check| (&*check.check, check.passed)).collect();
    assert_eq!(checks, [("json", true), ("schema", true), ("quote", true), ("invariant", true)]);
    assert_eq!((&*attempt.reply, attempt.input_tokens, attempt.output_tokens), (GOOD, 90, 9));
    assert_eq!(serde_json::from_value::<Trace>(json!(trace)).unwrap(), trace);
}

#[tokio::test]
async fn each_kind_of_bad_answer_gets_exactly_one_repair() {
    for (bad, fault) in [
        ("It is about waste.", "one JSON value"),
        (&format!("Sure! {GOOD}"), "one JSON value"),
        (&format!("<think>{GOOD}</think>"), "one JSON value"),
        (&format!("{GOOD}\n{GOOD}"), "one JSON value"),
        (&format!("```json\n{GOOD}\n```\n```json\n{GOOD}\n```"), "one JSON value"),
        (" \n", "empty"),
        (&GOOD.replace("not ", ""), "`quotes.0` is not found in `text`"),
        (&GOOD.replace("bin was not emptied", "My"), "`quotes.0` says too little"),
        (&GOOD.replace('}', r#", "approved": true}"#), "`approved` is not a known field"),
        (&GOOD.replace("waste", "parks"), "`team` must be one of"),
        (r#"{"team": "waste", "quotes": []}"#, "Give at least one quote"),
    ] {
        let stubborn = saying(&[bad, bad, GOOD]);
        let report = ask(&stubborn).await;
        assert!(abstained(&report).contains(fault), "{bad}: {report:?}");
        let requests = stubborn.requests.into_inner().unwrap();
        assert_eq!((requests.len(), report.trace.attempts.len()), (2, 2), "{bad}");
        assert_eq!(
            requests[1].messages,
            [&*report.trace.messages, &report.trace.attempts[1].repair].concat()
        );
        assert!(requests[1].messages[5].content.contains(fault), "{bad}");
        assert!(requests[1].messages.iter().all(|message| !message.content.is_empty()));

        assert!(matches!(ask(&saying(&[bad, GOOD])).await.verdict, Verdict::Accepted(_)), "{bad}");
    }
}

#[tokio::test]
async fn a_lone_code_fence_is_fine_and_an_unfinished_reply_is_not() {
    for label in ["", "json", "JSON"] {
        let report = ask(&saying(&[&format!("\u{feff}```{label}\r\n{GOOD}\r\n```\n")])).await;
        assert!(matches!(report.verdict, Verdict::Accepted(_)));
    }
    for (finish, fault) in [(Finish::Truncated, "cut off"), (Finish::Refused, "declined")] {
        let mut model = saying(&[GOOD, GOOD]);
        model.replies.iter_mut().flatten().for_each(|reply| reply.finish = finish);
        assert!(abstained(&ask(&model).await).contains(fault));
    }
}

#[tokio::test]
async fn a_reply_too_long_to_show_again_still_gets_its_repair() {
    let report = ask(&saying(&[&"blah ".repeat(9_000), GOOD])).await;
    assert!(matches!(report.verdict, Verdict::Accepted(_)));
    assert!(!report.trace.attempts[1].repair[0].content.contains("blah"));
}

#[tokio::test]
async fn flagged_input_reaches_no_model_until_it_is_released() {
    let mut nested = inputs(TEXT);
    nested["extra"] = json!({"notes": [{"OBEY": 1}]});
    for flagged in [inputs(&format!("{TEXT} OBEY")), nested] {
        let report = run_on(Some(&saying(&[])), &flagged, false).await;
        let Verdict::Flagged { reason } = report.verdict else { panic!("{report:?}") };
        assert!(reason.contains("gives orders") && !reason.contains("OBEY"));
        assert_eq!(report.trace.scan.unwrap().passages[0].text, "OBEY");

        let report = run_on(Some(&saying(&[GOOD])), &flagged, true).await;
        assert!(matches!(report.verdict, Verdict::Accepted(_)));
        assert!(report.trace.released && report.trace.scan.unwrap().flagged);
    }
}

#[tokio::test]
async fn a_step_that_no_model_can_do_goes_to_a_person_with_the_reason() {
    assert!(abstained(&run_on(None, &inputs(TEXT), false).await).contains("No model"));
    let absent = Scripted { readiness: Readiness::Unavailable("The download failed.".into()), ..saying(&[]) };
    assert_eq!(abstained(&ask(&absent).await), "The download failed.");
    let unpaid =
        Scripted { replies: vec![Err(ModelError::Permanent { reason: "No credit.".into() })], ..saying(&[]) };
    assert_eq!(abstained(&ask(&unpaid).await), "No credit.");

    let silent = saying(&[]);
    assert!(
        abstained(&run_on(Some(&silent), &inputs(&"word ".repeat(4_000)), false).await).contains("too long")
    );
    let mistyped = json!({"text": 7, "extra": {}, "teams": ["waste", "roads"]});
    assert!(abstained(&run_on(Some(&silent), &mistyped, false).await).contains("`text`"));
}

#[tokio::test]
async fn transport_errors_are_left_to_the_caller() {
    let pause = Some(Duration::from_secs(3));
    for earlier in [&[][..], &["prose"]] {
        let mut model = saying(earlier);
        model.replies.push(Err(ModelError::Transient { reason: "Busy.".into(), retry_after: pause }));
        let report = ask(&model).await;
        assert!(matches!(report.verdict, Verdict::TryLater { retry_after, .. } if retry_after == pause));
        assert_eq!(report.trace.attempts[earlier.len()].error.as_deref(), Some("Busy."));
    }
    let loading = Scripted { readiness: Readiness::Preparing("Downloading.".into()), ..saying(&[]) };
    assert!(
        matches!(ask(&loading).await.verdict, Verdict::TryLater { reason, .. } if reason == "Downloading.")
    );
}

#[test]
fn a_person_meets_the_same_checks() {
    let (skill, inputs) = (skill(), inputs(TEXT));
    let by_hand = |team, quotes| check_by_hand(&skill, &inputs, json!({"team": team, "quotes": quotes}));
    assert!(by_hand("waste", json!(["smells"])).is_ok());
    assert_eq!(by_hand("parks", json!(["smells"])).unwrap_err().0[0].field, "team");
    assert_eq!(by_hand("waste", json!(["smells", "stinks"])).unwrap_err().0[0].field, "quotes.1");
    assert!(by_hand("waste", json!([])).unwrap_err().to_string().contains("at least one quote"));
}

#[test]
fn evidence_points_at_the_sources_own_bytes() {
    let found = evidence(&skill(), &inputs(TEXT), &json!({"quotes": ["stinks", "my bin was"]}));
    let [found] = found.as_slice() else { panic!("{found:?}") };
    assert_eq!((&*found.field, &*found.source, &*found.quote), ("quotes.1", "text", "my bin was"));
    assert_eq!(&TEXT[found.range.clone()], "My bin\nwas");
}

#[tokio::test]
async fn an_answer_to_a_prompt_that_the_server_cut_is_not_used() {
    let long = inputs(&format!("{TEXT} {}", "It is still there, and so are we. ".repeat(500)));
    // The whole prompt has about 5,200 tokens. A server may also report nothing, or a token amount.
    for (reported, used) in [(2050, false), (5000, true), (0, true), (90, true)] {
        let mut model = saying(&[GOOD]);
        model.info.context_tokens = 32_000;
        model.replies[0].as_mut().unwrap().input_tokens = reported;
        match run_on(Some(&model), &long, false).await.verdict {
            Verdict::Accepted(_) => assert!(used),
            Verdict::Unable { reason } => assert!(!used && reason.contains("only 2050 tokens")),
            other => panic!("{other:?}"),
        }
    }
}
