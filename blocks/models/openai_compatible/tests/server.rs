#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

use std::time::Duration;

use countersign_blocks::{Finish, Message, Model, ModelError, ModelReply, ModelRequest, Role};
use countersign_openai_compatible::OpenAiCompatible;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

fn model(config: Value) -> Result<OpenAiCompatible, String> {
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config = serde_json::from_value(config).map_err(|error| error.to_string())?;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    OpenAiCompatible::new(config, http).map_err(|error| error.to_string())
}

struct Exchange {
    head: String,
    sent: Value,
    result: Result<ModelReply, ModelError>,
}

/// The server answers once and then stops listening, so a retry would show as a connection failure.
async fn exchange(mut config: Value, status_and_headers: &str, body: &str) -> Exchange {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    config["url"] = format!("http://{}/v1/", listener.local_addr().unwrap()).into();
    config["model"] = "small".into();
    let server = async move {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        let mut head = String::new();
        while stream.read_line(&mut head).await.unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut sent = vec![0; length.parse().unwrap()];
        stream.read_exact(&mut sent).await.unwrap();
        let response =
            format!("HTTP/1.1 {status_and_headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        let _ = stream.write_all(response.as_bytes()).await;
        (head, serde_json::from_slice(&sent).unwrap())
    };
    let request = ModelRequest {
        messages: vec![Message { role: Role::User, content: "Hello".into() }],
        shared_messages: 0,
        schema_name: "desk/classify".into(),
        schema: json!({ "properties": { "a": { "type": "integer", "minimum": 1 } }, "required": ["a"] }),
        max_output_tokens: 50,
        quotes: vec![],
    };
    let model = model(config).unwrap();
    let ((head, sent), result) = tokio::join!(server, model.complete(&request));
    Exchange { head, sent, result }
}

#[tokio::test]
async fn a_call_sends_the_key_and_schema_and_returns_only_the_final_answer() {
    let key = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key, "\u{feff}sk-test\r\n").unwrap();
    let body = json!({
        "choices": [{ "message": { "content": "{\"a\":2}", "reasoning": "{\"a\":1}" }, "finish_reason": "eos" }],
        "usage": { "prompt_tokens": 7, "completion_tokens": 3 },
    });
    let config = json!({ "local": true, "api_key_file": key.path() });
    let Exchange { head, sent, result } = exchange(config, "200 OK", &body.to_string()).await;

    assert!(head.starts_with("POST /v1/chat/completions HTTP"), "{head}");
    assert!(head.contains("authorization: Bearer sk-test\r\n"), "{head}");
    let schema = json!({
        "type": "object",
        "properties": { "a": { "type": "integer" } },
        "required": ["a"],
        "additionalProperties": false,
    });
    let expected = json!({
        "model": "small",
        "messages": [{ "role": "user", "content": "Hello" }],
        "response_format": {
            "type": "json_schema",
            "json_schema": { "name": "desk_classify", "strict": true, "schema": schema },
        },
        "max_tokens": 50,
        "temperature": 0,
    });
    assert_eq!(sent, expected);
    let reply =
        ModelReply { text: "{\"a\":2}".into(), finish: Finish::Complete, input_tokens: 7, output_tokens: 3 };
    assert_eq!(result, Ok(reply));
}

#[tokio::test]
async fn the_openai_dialect_names_its_cap_differently_and_leaves_room_to_reason() {
    let config = json!({ "dialect": "openai", "reasoning_tokens": 1000 });
    let Exchange { head, sent, .. } = exchange(config, "200 OK", "{}").await;
    assert_eq!(sent["max_completion_tokens"], 1050);
    assert_eq!((sent.get("max_tokens"), sent.get("temperature")), (None, None));
    assert!(!head.contains("authorization"));
}

#[tokio::test]
async fn unusual_replies_say_how_they_ended() {
    let parts = json!([{ "type": "thinking", "thinking": "{}" }, { "type": "text", "text": "[]" }]);
    for (choices, text, finish) in [
        (json!([{ "message": { "content": "{" }, "finish_reason": "length" }]), "{", Finish::Truncated),
        (json!([{ "message": { "content": null, "refusal": "No." } }]), "", Finish::Refused),
        (json!([{ "finish_reason": "content_filter" }]), "", Finish::Refused),
        (json!([{ "message": { "content": "<think>{}</think>\n[]" } }]), "[]", Finish::Complete),
        (json!([{ "message": { "content": parts } }]), "[]", Finish::Complete),
        (json!([]), "", Finish::Complete),
    ] {
        let body = json!({ "choices": choices }).to_string();
        let reply = exchange(json!({}), "200 OK", &body).await.result.unwrap();
        assert_eq!((reply.text.as_str(), reply.finish), (text, finish), "{body}");
    }
}

#[tokio::test]
async fn passing_failures_are_transient_and_carry_the_wait() {
    for (head, wait) in [
        ("429 X\r\nretry-after: 7", Some(7000)),
        ("429 X\r\nretry-after: 7\r\nretry-after-ms: 250", Some(250)),
        ("503 X\r\nretry-after: Sun, 06 Nov 1994 08:49:37 GMT", Some(0)),
        ("503 X\r\nretry-after: 1e15", Some(86_400_000)),
        ("500 X\r\nretry-after: -1", None),
        ("408 X", None),
    ] {
        let error = exchange(json!({}), head, r#"[{"error":{"code":1}}]"#).await.result.unwrap_err();
        let wait = wait.map(Duration::from_millis);
        assert!(matches!(error, ModelError::Transient { retry_after, .. } if retry_after == wait), "{head}");
        assert!(error.to_string().contains(&head[..3]), "{error}");
    }
}

#[tokio::test]
async fn lasting_failures_name_the_cause_and_never_quote_the_server() {
    for (head, body, cause) in [
        ("429 X", r#"{"error":{"type":"insufficient_quota","message":"PRIVATE"}}"#, "credit"),
        ("500 X", r#"{"error":{"code":500,"type":"exceed_context_size_error"}}"#, "too long"),
        ("401 X", r#"{"error":{"message":"Wrong key: PRIVATE"}}"#, "API key"),
        ("404 X", "PRIVATE", "`model`"),
        ("200 OK", "<html>PRIVATE", "not JSON"),
        ("200 OK", r#"{"choices":"PRIVATE"}"#, "not a chat completion"),
        ("200 OK", &" ".repeat(9 << 20), "8 MiB"),
    ] {
        let error = exchange(json!({}), head, body).await.result.unwrap_err();
        assert!(matches!(&error, ModelError::Permanent { reason } if reason.contains(cause)), "{error}");
        assert!(!error.to_string().contains("PRIVATE"));
    }
}

#[test]
fn bad_settings_are_refused_without_echoing_a_key() {
    for (setting, value, cause) in [
        ("api_key", json!("sk-private"), "unencrypted"),
        ("api_key_env", json!("sk-private"), "not the key"),
        ("api_key_env", json!("COUNTERSIGN_TEST_UNSET"), "COUNTERSIGN_TEST_UNSET"),
        ("api_key_env", json!("CARGO_PKG_NAME"), "unencrypted"),
        ("api_key_file", json!("sk-private"), "cannot read"),
        ("url", json!("http://me:sk-private@127.0.0.1/v1"), "password"),
        ("url", json!("localhost:11434"), "http://"),
        ("concurrency", json!(0), "nonzero"),
    ] {
        let mut config = json!({ "url": "http://127.0.0.1/v1", "model": "small" });
        config[setting] = value;
        let error = model(config).err().unwrap();
        assert!(error.contains(cause) && !error.contains("sk-private"), "{error}");
    }
}
