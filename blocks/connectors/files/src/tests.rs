use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_blocks::{Attachment, FileRef};
use countersign_types::{Digest, Id};
use tempfile::TempDir;

use super::*;

fn setup() -> (TempDir, Files, Value) {
    let data = TempDir::new().unwrap();
    let config = Config { from: "Bürgerbüro <desk@example.org>".into(), ..Config::default() };
    let files = Files::new(config, data.path()).unwrap();
    (
        data,
        files,
        json!({"to": "ada@example.org", "subject": "Your request", "body": "Dear Ada,\nThank you."}),
    )
}

fn call(payload: &Value) -> Call<'_> {
    Call { operation: "send_mail", payload, files: &[], key: "key-1" }
}

fn messages(files: &Files) -> Vec<String> {
    let paths = fs::read_dir(files.outbox()).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn done() -> Delivery {
    Delivery::Done(json!({"id": "key-1.eml", "file": "key-1.eml"}))
}

#[tokio::test]
async fn writes_one_message_named_by_its_key() {
    let (data, files, payload) = setup();
    files.manifest().operations["send_mail"].input.check(&payload).unwrap();
    assert_eq!(files.look_up(call(&payload)).await, Finding::NotFound);
    assert_eq!(files.perform(call(&payload)).await, done());
    assert_eq!(
        files.look_up(call(&payload)).await,
        Finding::Happened(json!({"id": "key-1.eml", "file": "key-1.eml"}))
    );
    let message = fs::read_to_string(data.path().join("outbox/key-1.eml")).unwrap();
    for part in [
        "To: ada@example.org\r\n",
        "Subject: Your request\r\n",
        "Message-ID: <key-1@example.org>\r\n",
        "\r\nDate: ",
        "\r\n\r\nDear Ada,\r\nThank you.",
    ] {
        assert!(message.contains(part), "{part} in {message}");
    }
}

#[tokio::test]
async fn repeats_write_nothing_even_after_the_message_was_collected() {
    let (_data, files, payload) = setup();
    let send = || files.perform(call(&payload));
    assert_eq!(tokio::join!(send(), send(), send()), (done(), done(), done()));
    assert_eq!(messages(&files).len(), 1);
    fs::remove_file(files.outbox().join("key-1.eml")).unwrap();
    assert_eq!(send().await, done());
    assert!(messages(&files).is_empty());
    assert!(matches!(files.look_up(call(&payload)).await, Finding::Happened(_)));
}

#[tokio::test]
async fn a_repeat_finishes_what_a_crash_left_half_done() {
    let (_data, files, payload) = setup();
    let (slot, message) = files.prepare(call(&payload)).unwrap();
    slot.stage(&message).unwrap();
    assert!(messages(&files).is_empty());
    assert_eq!(files.look_up(call(&payload)).await, Finding::NotFound);
    assert_eq!(files.perform(call(&payload)).await, done());
    assert_eq!(messages(&files), [String::from_utf8(message).unwrap()]);
}

#[tokio::test]
async fn no_value_can_add_a_header_a_recipient_or_a_path() {
    let (_data, files, payload) = setup();
    for (field, value) in [
        ("subject", "Hi\r\nBcc: eve@example.org"),
        ("subject", "Hi\nBcc: eve@example.org"),
        ("to", "ada@example.org\r\nBcc: eve@example.org"),
        ("to", "ada@example.org, eve@example.org"),
    ] {
        let mut payload = payload.clone();
        payload[field] = value.into();
        assert!(files.route("send_mail", &payload).is_err(), "{value}");
        assert!(matches!(files.perform(call(&payload)).await, Delivery::Refused { .. }), "{value}");
    }
    let astray = Call { key: "../key", ..call(&payload) };
    assert!(matches!(files.perform(astray).await, Delivery::Refused { .. }));
    assert!(messages(&files).is_empty());
}

#[tokio::test]
async fn any_text_and_any_bytes_are_encoded() {
    for subject in ["Grüße", "=?utf-8?q?Other?="] {
        let (_data, files, mut payload) = setup();
        let bytes = b"a,b\n1,2\n";
        let file = FileRef {
            file_id: Id::generate(),
            name: "März.csv".into(),
            media_type: "text/csv\r\nBcc: eve@example.org".into(),
            size: 8,
            sha256: Digest::of(&[bytes]),
        };
        payload["subject"] = subject.into();
        payload["body"] = "ありがとう".into();
        payload["attachments"] = json!([file]);
        files.manifest().operations["send_mail"].input.check(&payload).unwrap();
        assert!(matches!(files.perform(call(&payload)).await, Delivery::Refused { .. }), "no bytes given");

        let attachments = [Attachment { file, bytes: bytes[..].into() }];
        assert_eq!(files.perform(Call { files: &attachments, ..call(&payload) }).await, done());
        let message = &messages(&files)[0];
        assert!(
            message.is_ascii() && !message.contains("eve@") && message.contains("M%C3%A4rz.csv"),
            "{message}"
        );
        for original in [subject.as_bytes(), "ありがとう".as_bytes(), bytes] {
            assert!(message.contains(&BASE64_STANDARD.encode(original)), "{message}");
        }
    }
}

#[tokio::test]
async fn an_unusable_outbox_or_sender_is_reported() {
    let (data, files, payload) = setup();
    fs::write(files.outbox(), "not a folder").unwrap();
    assert!(matches!(files.perform(call(&payload)).await, Delivery::NotNow { .. }));
    assert!(Files::new(Config::default(), data.path()).is_ok());
    let nobody = Config { from: "nobody".into(), ..Config::default() };
    assert!(matches!(Files::new(nobody, data.path()), Err(SetupError::From)));
}

#[tokio::test]
async fn mail_and_calendar_pass_their_calls_on_to_the_outbox() {
    let (_data, files, letter) = setup();
    let files = Arc::new(files);
    let meeting = json!({"attendees": ["ada@example.org"], "title": "Interview", "description": "",
        "starts_at": "2027-03-01T10:00:00+01:00", "ends_at": "2027-03-01T11:00:00+01:00"});
    let blocks: [(Box<dyn Connector>, _, _); 2] = [
        (Box::new(countersign_office::Mail::new(files.clone()).unwrap()), "send", letter),
        (Box::new(countersign_office::Calendar::new(files.clone()).unwrap()), "book", meeting),
    ];
    for (block, operation, payload) in &blocks {
        let (call, declared) = (
            Call { operation, payload, files: &[], key: operation },
            &block.manifest().operations[*operation],
        );
        declared.input.check(payload).unwrap();
        assert!(block.route(operation, payload).unwrap().provider.contains("nothing leaves this machine"));
        assert!(block.route("send_template", payload).is_err());
        assert_eq!(block.carrier(), "files");
        block.health().await.unwrap();
        let Delivery::Done(receipt) = block.perform(call).await else { unreachable!() };
        declared.output.check(&receipt).unwrap();
        assert_eq!(block.look_up(call).await, Finding::Happened(receipt));
    }
    assert_eq!(messages(&files).iter().filter(|message| message.contains("text/calendar")).count(), 1);
    let template = &files.manifest().operations["send_template"];
    assert_eq!((template.risk.as_str(), template.idempotent), ("low", true));
}
