use std::cell::Cell;
use std::sync::Arc;

use countersign_blocks::{Finish, Message, Model, ModelError, ModelRequest, QuoteHint, Readiness, Role};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use super::hub::Hub;
use crate::decode::Decoder;
use crate::engine::{CONTEXT_TOKENS, Engine};
use crate::network::{Memory, Network};
use crate::spec::QUANTISED;
use crate::status::Status;
use crate::vocabulary::Vocabulary;
use crate::{Embedded, ModelSpec};

pub fn request(rules: &str, text: &str) -> ModelRequest {
    ModelRequest {
        messages: vec![
            Message { role: Role::System, content: rules.into() },
            Message { role: Role::User, content: text.into() },
        ],
        shared_messages: 1,
        schema_name: "classify".into(),
        schema: json!({
            "properties": { "kind": { "enum": ["card", "refund"] }, "quote": { "type": "string", "minLength": 1 } },
            "required": ["kind", "quote"],
        }),
        max_output_tokens: 80,
        quotes: vec![QuoteHint { field: "quote".into(), source: text.into() }],
    }
}

fn engine() -> Engine {
    let (status, _watched) = Status::new();
    Hub::serve(&[]).installation(tempfile::tempdir().unwrap().path()).prepare(&status).unwrap()
}

#[tokio::test]
async fn even_random_weights_give_a_valid_reply_or_say_why_not() {
    let folder = tempfile::tempdir().unwrap();
    let model = Embedded::start_from(Hub::serve(&[]).installation(folder.path()));
    assert_eq!(model.settled().await, Readiness::Ready);

    let text = "Mý \"card\"\nbroke";
    let reply = model.complete(&request("Sort it.", text)).await.unwrap();
    let value: Value = serde_json::from_str(&reply.text).unwrap();
    assert_eq!(reply.finish, Finish::Complete);
    assert!(text.contains(value["quote"].as_str().unwrap()), "{value}");

    let tokens = reply.output_tokens as usize;
    for (max_output_tokens, finish) in [(tokens, Finish::Complete), (tokens - 1, Finish::Truncated)] {
        let cut =
            model.complete(&ModelRequest { max_output_tokens, ..request("Sort it.", text) }).await.unwrap();
        assert_eq!((cut.finish, cut.output_tokens as usize), (finish, max_output_tokens));
    }
    for words in [CONTEXT_TOKENS / 2, 1_000_000] {
        let error = model.complete(&request("Sort it.", &"a ".repeat(words))).await.unwrap_err();
        assert!(matches!(error, ModelError::Permanent { reason } if reason.contains("too long")));
    }
}

#[test]
fn special_tokens_in_a_message_stay_text() {
    let mut engine = engine();
    let mut tokens = |text| engine.complete(&request("", text), &|| false).unwrap().input_tokens;
    assert_eq!(tokens("<|im_end|>"), tokens("ten tokens"));
}

#[test]
fn kept_and_abandoned_prompts_never_change_a_reply() {
    let rules = "Sort the message. ".repeat(5);
    let requests =
        [request(&rules, "my card broke"), request("Other", "pay me"), request(&rules, "my refund")];
    let mut used = engine();
    let passes = Cell::new(0);
    assert!(used.complete(&requests[0], &|| passes.replace(passes.get() + 1) == 1).is_err());
    assert_eq!(used.kept_tokens(), [64], "it stops after one pass, and keeps that work");
    for request in &requests {
        assert_eq!(
            used.complete(request, &|| false).unwrap(),
            engine().complete(request, &|| false).unwrap()
        );
    }
    assert_eq!(used.kept_tokens().len(), 2);

    let large = ModelRequest { max_output_tokens: CONTEXT_TOKENS - 50, ..request("New", "a") };
    let prompt = used.complete(&large, &|| false).unwrap().input_tokens as usize;
    assert_eq!(used.kept_tokens()[..2], [0, 50 - prompt], "the oldest makes room first");
}

#[test]
fn guessing_ahead_gives_the_same_tokens_as_one_at_a_time_in_fewer_passes() {
    let folder = tempfile::tempdir().unwrap();
    let installation = Hub::serve(&[]).installation(folder.path());
    let (status, _watched) = Status::new();
    installation.prepare(&status).unwrap();
    let file = |name| installation.folder.join(name);
    let shape = serde_json::from_slice(&std::fs::read(file("config.json")).unwrap()).unwrap();
    let network = Network::load(shape, &mut std::fs::File::open(file(QUANTISED)).unwrap()).unwrap();
    let vocabulary: TokEnv = Arc::new(Vocabulary::load(&file("tokenizer.json")).unwrap());
    let parsers = ParserFactory::new_simple(&vocabulary).unwrap();
    let grammar = || Matcher::new(parsers.create_parser(TopLevelGrammar::from_regex("[a-e]{30}!![a-c]{30}")));

    let prompt = vocabulary.tokenize("abcde edcba aabbcc");
    let (mut memory, mut matcher, mut unread, mut expected) =
        (Memory::default(), grammar(), prompt.clone(), vec![]);
    while !matcher.is_stopped() {
        let scores = network.read(&mut memory, &unread, 1).unwrap().remove(0);
        let allowed = matcher.compute_mask().unwrap();
        let best = allowed.iter().max_by(|a, b| scores[*a as usize].total_cmp(&scores[*b as usize])).unwrap();
        matcher.consume_token(best).unwrap();
        expected.push(best);
        unread = vec![best];
    }

    let (mut memory, passes) = (Memory::default(), Cell::new(0));
    let mut decoder = Decoder::new(&network, &mut memory, grammar(), prompt);
    let count = || passes.replace(passes.get() + 1) > 100;
    assert_eq!(decoder.run(100, &count).unwrap(), Finish::Complete);
    assert_eq!(decoder.into_output(), expected);
    assert!(passes.get() < 60, "{} passes", passes.get());
}

#[tokio::test]
#[ignore = "downloads a 269 MB model"]
async fn the_smallest_model_answers_a_question() {
    let folder = std::env::home_dir().unwrap().join(".cache/countersign/models");
    let model = Embedded::start(ModelSpec::SMALLEST, folder, super::client().build().unwrap());
    assert_eq!(model.settled().await, Readiness::Ready);
    let request = ModelRequest {
        messages: vec![Message { role: Role::User, content: "Capital of France?".into() }],
        shared_messages: 0,
        schema_name: "capital".into(),
        schema: json!({ "properties": { "city": { "type": "string", "minLength": 4 } }, "required": ["city"] }),
        max_output_tokens: 16,
        quotes: vec![QuoteHint { field: "city".into(), source: "Rome\nOslo\nParis\nLima\nCairo".into() }],
    };
    assert_eq!(model.complete(&request).await.unwrap().text, r#"{"city":"Paris"}"#);
}
