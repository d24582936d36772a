use std::time::Duration;

use countersign_blocks::{Body, Button, Hook, HookError, Inbound, Incoming, Press, Prompt, Reply};
use countersign_http::stand_in::{Response, StandIn, client, impatient_client};
use countersign_types::Schema;
use serde_json::json;

use super::*;

fn config(server: &StandIn, more: Value) -> Config {
    let mut config = json!({"api_url": server.url(), "token": "42:s3cret\r\n", "character": "desk"});
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    serde_json::from_value(config).unwrap()
}

fn result(result: Value) -> Response {
    Response::ok(json!({"ok": true, "result": result}))
}

fn error(status: u16, said: &str) -> Response {
    Response::json(status, json!({"ok": false, "error_code": status, "description": said}))
}

async fn start(more: Value) -> (StandIn, Telegram) {
    let server = StandIn::start().await;
    server.always("", result(json!(true))).always("/sendMessage", result(json!({"message_id": 5})));
    let telegram = Telegram::new(Some(config(&server, more)), client()).unwrap();
    (server, telegram)
}

async fn send(telegram: &Telegram, text: &str) -> Delivery {
    let payload = json!({"to": "7", "text": text});
    let delivery =
        telegram.perform(Call { operation: "send_message", payload: &payload, files: &[], key: "k" }).await;
    assert!(!format!("{delivery:?}").contains("s3cret"), "{delivery:?}");
    delivery
}

fn message(more: Value) -> Value {
    let from = json!({"id": 7, "is_bot": false, "first_name": "Zoë", "last_name": "Ng"});
    let mut message =
        json!({"message_id": 3, "date": 100, "chat": {"id": 7, "type": "private"}, "from": from});
    message.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    message
}

fn read(field: &str, more: Value) -> Option<Incoming> {
    match update::read(&json!({"update_id": 1, field: message(more)}))? {
        Inbound::Message(incoming) => Some(*incoming),
        other => panic!("{other:?}"),
    }
}

fn prompt() -> Prompt {
    Prompt { text: "Send it?".into(), buttons: vec![Button { label: "Approve".into(), data: "a:1".into() }] }
}

fn press(private: bool) -> Press {
    Press { id: "q".into(), address: "7".into(), data: "a:1".into(), private, context: "3".into() }
}

#[tokio::test]
async fn a_reply_goes_as_plain_text() {
    let (server, telegram) = start(json!({})).await;
    let text = "<b>*Hi*</b>";
    for (fixed, name) in [(true, "send_template"), (false, "send_message")] {
        let reply = Reply { address: "7", text, fixed, late: false, subject: None, thread: None, token: "t" };
        let (operation, payload) = telegram.channel().unwrap().reply(reply).unwrap();
        assert_eq!(operation, name);
        telegram.manifest().operations[name].input.check(&payload).unwrap();
    }
    assert_eq!(send(&telegram, text).await, Delivery::Done(json!({"message_ids": ["5"]})));
    let sent = server.last("POST /bot42:s3cret/sendMessage").json();
    assert_eq!(sent, json!({"chat_id": 7, "text": text, "link_preview_options": {"is_disabled": true}}));
}

#[tokio::test]
async fn each_failure_has_its_class_and_hides_the_token() {
    let (server, telegram) = start(json!({})).await;
    server.once("", Response::json(429, json!({"ok": false, "parameters": {"retry_after": 9}})));
    assert!(
        matches!(send(&telegram, "x").await, Delivery::NotNow { retry_after, .. } if retry_after == Some(Duration::from_secs(9)))
    );
    for (status, said) in [(401, "Unauthorized"), (403, "bot was blocked"), (404, "no /bot42%3As3cret/")] {
        server.once("", error(status, said));
        assert!(
            matches!(send(&telegram, "x").await, Delivery::Refused { reason } if reason.contains(&said[..7]))
        );
    }
    let telegram = Telegram::new(Some(config(&server, json!({}))), impatient_client()).unwrap();
    for response in [error(502, "Bad Gateway"), Response::bytes(200, "<html>"), Response::Silence] {
        server.once("", response);
        assert!(matches!(send(&telegram, "x").await, Delivery::Unknown { .. }));
    }
    assert_eq!(server.requests("").len(), 7);
}

#[tokio::test]
async fn a_long_text_is_split_and_never_begun_again() {
    let (server, telegram) = start(json!({})).await;
    let text = "😀".repeat(5000);
    assert_eq!(send(&telegram, &text).await, Delivery::Done(json!({"message_ids": ["5", "5", "5"]})));
    assert_eq!(
        server
            .requests("")
            .iter()
            .map(|sent| sent.json().text("/text").unwrap().to_owned())
            .collect::<String>(),
        text
    );
    server.once("", result(json!({"message_id": 6}))).once("", error(429, "Slow down"));
    assert!(
        matches!(send(&telegram, &text).await, Delivery::Unknown { reason, .. } if reason.starts_with("1 of 3 parts"))
    );
    let too_long = json!({"to": "7", "text": text.repeat(3)});
    assert!(telegram.route("send_message", &too_long).unwrap_err().contains("Shorten"));
}

#[tokio::test]
async fn polling_passes_odd_updates_and_forgets_its_offset_when_idle() {
    let (server, telegram) = start(json!({})).await;
    let channel = telegram.channel().unwrap();
    let text =
        |id: i64| json!({"update_id": id, "message": message(json!({"message_id": id, "text": "Hi"}))});
    let pages = [
        json!([text(10), {"update_id": 11, "message": 5}, null, text(12)]),
        json!([{"update_id": 13}]),
        json!([]),
        json!([text(2)]),
    ];
    let (mut cursor, mut counts) = (None, Vec::new());
    for page in pages {
        server.once("/getUpdates", result(page));
        let polled = channel.poll(cursor.as_deref()).await.unwrap();
        counts.push(polled.events.len());
        cursor = polled.cursor;
    }
    let offsets: Vec<_> =
        server.requests("").iter().map(|poll| poll.json().integer("/offset").unwrap()).collect();
    assert_eq!((counts, offsets), (vec![2, 0, 0, 1], vec![0, 13, 14, 0]));
    for (status, said, lasting) in [
        (409, "other getUpdates request", false),
        (409, "webhook is active", true),
        (401, "No", true),
        (500, "Oops", false),
    ] {
        server.once("", error(status, said));
        assert_eq!(channel.poll(None).await.unwrap_err().lasting, lasting, "{said}");
    }
}

#[tokio::test]
async fn a_webhook_needs_its_secret() {
    let (hooked, polled) = (start(json!({"webhook_secret": "hush"})).await.1, start(json!({})).await.1);
    let update = json!({"update_id": 1, "message": message(json!({"text": "Hi"}))}).to_string();
    let receive = |telegram: &Telegram, secret: &str, body: &str| {
        let headers = [("x-telegram-bot-api-secret-token".to_owned(), secret.to_owned())];
        telegram.channel().unwrap().receive(Hook {
            method: "POST",
            query: &[],
            headers: &headers,
            body: body.as_bytes(),
        })
    };
    assert_eq!(receive(&hooked, "hush", &update).unwrap().events.len(), 1);
    for wrong in ["", "hus", "hush2"] {
        assert_eq!(receive(&hooked, wrong, &update), Err(HookError::Unauthenticated));
    }
    assert!(matches!(receive(&hooked, "hush", "{"), Err(HookError::Malformed(_))));
    assert_eq!(receive(&polled, "", &update), Err(HookError::NotInUse));
    assert!(polled.channel().unwrap().info().polls && !hooked.channel().unwrap().info().polls);
}

#[test]
fn each_kind_of_message_is_read() {
    let sizes = json!([{"file_id": "big", "width": 900, "height": 600}, {"file_id": "small", "width": 90, "height": 60}]);
    let photo = read("message", json!({"photo": sizes, "caption": "A hole"})).unwrap();
    assert_eq!(
        (&*photo.id, &*photo.address, photo.name.as_deref(), &*photo.text),
        ("7:3", "7", Some("Zoë Ng"), "A hole")
    );
    assert_eq!((&photo.files[0].body, photo.unreadable), (&Body::Remote("big".into()), None));
    let document =
        read("message", json!({"document": {"file_id": "d", "file_name": "a.pdf"}, "forward_origin": {}}))
            .unwrap();
    assert!(document.forwarded && document.files[0].name == "a.pdf");
    for (more, text) in [
        (
            json!({"location": {"latitude": 1.5, "longitude": -2}, "venue": {"title": "Park"}}),
            "Location: 1.5, -2\nPark",
        ),
        (json!({"contact": {"first_name": "Al", "phone_number": "+31"}}), "Contact: Al, +31"),
        (
            json!({"text": "here", "entities": [{"type": "text_link", "url": "https://example.org"}]}),
            "here\nhttps://example.org",
        ),
        (json!({"text": "/start CODE"}), "/start CODE"),
    ] {
        assert_eq!(read("message", more).unwrap().text, text);
    }
    let voice = read("message", json!({"voice": {"file_id": "v"}})).unwrap();
    assert_eq!((voice.unreadable.as_deref(), voice.files.len()), (Some("a voice message"), 1));
    assert!(read("message", json!({"hologram": {}})).unwrap().unreadable.is_some());
    let edit = read("edited_message", json!({"text": "No. 12", "edit_date": 200})).unwrap();
    assert!(edit.id != photo.id && edit.text == "(Edited) No. 12" && edit.sent_at > photo.sent_at);
}

#[test]
fn groups_bots_and_notices_are_not_messages() {
    for (field, more) in [
        ("message", json!({"text": "Hi", "chat": {"id": -5, "type": "supergroup"}})),
        ("message", json!({"text": "Hi", "from": {"id": 7, "is_bot": true}})),
        ("message", json!({"text": "/start"})),
        ("message", json!({"pinned_message": {}})),
        ("edited_message", json!({"location": {"latitude": 1, "longitude": 2}})),
        ("message_reaction", json!({})),
    ] {
        assert_eq!(read(field, more), None);
    }
}

#[test]
fn a_press_is_private_only_on_our_own_message_in_that_persons_chat() {
    for (mut more, private) in [
        (json!({}), true),
        (json!({"forward_origin": {}}), false),
        (json!({"date": 0}), false),
        (json!({"from": {"id": 7, "is_bot": false}}), false),
        (json!({"chat": {"id": 8, "type": "private"}}), false),
        (json!({"chat": {"id": -5, "type": "group"}}), false),
    ] {
        more.as_object_mut().unwrap().entry("from").or_insert(json!({"id": 42, "is_bot": true}));
        let query = json!({"id": "q", "from": {"id": 7}, "data": "a:1", "message": message(more)});
        assert_eq!(update::read(&json!({"callback_query": query})), Some(Inbound::Press(press(private))));
    }
}

#[tokio::test]
async fn a_prompt_loses_its_buttons_once_answered() {
    let (server, telegram) = start(json!({})).await;
    let channel = telegram.channel().unwrap();
    channel.tell("7", &prompt()).await.unwrap();
    assert_eq!(
        server.last("").json()["reply_markup"],
        json!({"inline_keyboard": [[{"text": "Approve", "callback_data": "a:1"}]]})
    );
    assert!(channel.tell("7", &Prompt { text: "x".repeat(4097), ..prompt() }).await.unwrap_err().lasting);

    channel.answer_press(&press(false), "No.").await.unwrap();
    assert_eq!(server.requests("").len(), 2);
    server.once("/answerCallbackQuery", error(400, "query is too old"));
    server.once("/editMessageReplyMarkup", error(400, "message is not modified"));
    channel.answer_press(&press(true), "Approved.").await.unwrap();
    assert_eq!(server.last("/editMessageReplyMarkup").json()["message_id"], 3);
    assert_eq!(server.last("/sendMessage").json()["text"], "Approved.");
}

#[tokio::test]
async fn a_file_is_fetched_within_its_limit() {
    let (server, telegram) = start(json!({})).await;
    server.always("/getFile", result(json!({"file_path": "photos/a.jpg"})));
    server.always("GET /file/bot42:s3cret/photos/a.jpg", Response::bytes(200, "JPEG"));
    assert_eq!(telegram.channel().unwrap().fetch("f", 4).await.unwrap(), b"JPEG");
    assert!(telegram.channel().unwrap().fetch("f", 3).await.unwrap_err().lasting);
}

#[tokio::test]
async fn health_and_settings_say_what_is_wrong() {
    let (server, telegram) = start(json!({})).await;
    server.always("/getMe", result(json!({"username": "desk_bot"})));
    assert!(telegram.health().await.unwrap().contains("@desk_bot"));
    server.always("/getWebhookInfo", result(json!({"url": "https://example.org"})));
    assert!(telegram.health().await.unwrap_err().contains("deleteWebhook"));

    let payload = json!({"to": "7", "text": "x"});
    let shown =
        format!("{:?} {:?}", telegram.route("send_message", &payload).unwrap(), config(&server, json!({})));
    assert!(shown.contains("Bot 42") && !shown.contains("s3cret"));
    for key in ["token", "webhook_secret", "api_url"] {
        let error = Telegram::new(Some(config(&server, json!({key: "s3cret /"}))), client())
            .err()
            .unwrap()
            .to_string();
        assert!(error.contains(key) && !error.contains("s3cret"), "{error}");
    }
    let bare = Telegram::new(None, client()).unwrap();
    assert!(
        bare.channel().is_none() && bare.route("send_message", &payload).unwrap_err().contains("not set up")
    );
}

fn conforms(api: &Value, value: &Value, kind: &str) -> bool {
    let has_fields = |fields: &[Value], given: &serde_json::Map<String, Value>| {
        let fits = |name: &str, value| {
            let field = fields.iter().find(|field| field["name"] == name);
            field.is_some_and(|field| {
                field.list("/types").iter().any(|kind| conforms(api, value, kind.as_str().unwrap()))
            })
        };
        given.iter().all(|(name, value)| fits(name, value))
            && fields
                .iter()
                .all(|field| field["required"] == false || given.contains_key(field.text("/name").unwrap()))
    };
    match value {
        Value::Array(items) => kind
            .strip_prefix("Array of ")
            .is_some_and(|kind| items.iter().all(|item| conforms(api, item, kind))),
        Value::Object(given) => api["types"]
            .get(kind)
            .or(api["methods"].get(kind))
            .is_some_and(|it| has_fields(it.list("/fields"), given)),
        Value::String(_) => kind == "String",
        Value::Number(_) => kind == "Integer",
        Value::Bool(_) => kind == "Boolean",
        Value::Null => false,
    }
}

#[tokio::test]
#[ignore = "needs SPECS"]
async fn every_request_follows_the_specification() {
    let folder = std::env::var("SPECS").expect("set SPECS to the folder that holds telegram/api.json");
    let api: Value =
        serde_json::from_slice(&std::fs::read(format!("{folder}/telegram/api.json")).unwrap()).unwrap();
    let (server, telegram) = start(json!({})).await;
    let channel = telegram.channel().unwrap();
    channel.tell("7", &prompt()).await.unwrap();
    channel.answer_press(&press(true), "Approved.").await.unwrap();
    channel.poll(Some("4")).await.unwrap();
    channel.fetch("f", 1).await.unwrap_err();
    telegram.health().await.unwrap();
    assert_eq!(server.requests("").len(), 8);
    for request in server.requests("") {
        assert!(
            conforms(&api, &request.json(), request.path.rsplit('/').next().unwrap()),
            "{}",
            request.json()
        );
    }
    assert!(!conforms(&api, &json!({"chat_id": 7}), "sendMessage"));
}
