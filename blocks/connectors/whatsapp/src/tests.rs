use countersign_blocks::{
    Body, Button, DeliveryStatus, Hook, HookError, Inbound, Incoming, Prompt, Received, Reply,
};
use countersign_http::{
    Json,
    stand_in::{Response, StandIn, client, impatient_client},
};
use countersign_types::Schema;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;

use super::*;

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn config(server: &StandIn, more: Value) -> Config {
    let secrets = json!({"token": "s3cret-t", "app_secret": "s3cret-a\n", "verify_token": "s3cret-v"});
    let config = with(
        json!({"api_url": format!("{}/v26.0", server.url()), "phone_number_id": "100", "character": "desk"}),
        with(secrets, more),
    );
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    serde_json::from_value(config).unwrap()
}

async fn start(more: Value) -> (StandIn, WhatsApp) {
    let server = StandIn::start().await;
    server.always("POST /v26.0/100/messages", Response::ok(json!({"messages": [{"id": "wamid.1"}]})));
    let whatsapp = WhatsApp::new(Some(config(&server, more)), client()).unwrap();
    (server, whatsapp)
}

fn template() -> Value {
    json!({"template_name": "case_update", "template_language": "en_US"})
}

async fn reply(whatsapp: &WhatsApp, address: &str, text: &str, late: bool) -> Result<Delivery, String> {
    let reply = Reply { address, text, fixed: false, late, subject: None, thread: None, token: "t" };
    let (operation, payload) = whatsapp.channel().unwrap().reply(reply)?;
    whatsapp.manifest().operations[&operation].input.check(&payload).unwrap();
    let route = whatsapp.route(&operation, &payload)?;
    let delivery =
        whatsapp.perform(Call { operation: &operation, payload: &payload, files: &[], key: "k-1" }).await;
    assert!(!format!("{route:?} {delivery:?}").contains("s3cret"), "{delivery:?}");
    Ok(delivery)
}

async fn send(whatsapp: &WhatsApp, text: &str) -> Delivery {
    reply(whatsapp, "31612345678", text, false).await.unwrap()
}

fn error(status: u16, code: i64) -> Response {
    Response::json(status, json!({"error": {"code": code, "message": "About s3cret-t"}}))
}

fn signed(whatsapp: &WhatsApp, key: &str, body: &str) -> Result<Received, HookError> {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(body).finalize();
    let headers = [("x-hub-signature-256".to_owned(), format!("sha256={}", hex::encode(mac.into_bytes())))];
    whatsapp.channel().unwrap().receive(Hook {
        method: "POST",
        query: &[],
        headers: &headers,
        body: body.as_bytes(),
    })
}

fn change(number: &str, value: Value) -> Value {
    json!({"field": "messages", "value": with(json!({"metadata": {"phone_number_id": number}}), value)})
}

fn events(whatsapp: &WhatsApp, value: Value) -> Vec<Inbound> {
    signed(whatsapp, "s3cret-a", &json!({"entry": [{"changes": [change("100", value)]}]}).to_string())
        .unwrap()
        .events
}

fn item(kind: &str, body: Value) -> Value {
    json!({"id": "m", "from": "316", "timestamp": "100", "type": kind, kind: body})
}

fn incoming(event: &Inbound) -> &Incoming {
    let Inbound::Message(incoming) = event else { panic!("{event:?}") };
    incoming
}

fn prompt() -> Prompt {
    Prompt { text: "Send it?".into(), buttons: vec![Button { label: "Approve".into(), data: "a:1".into() }] }
}

#[tokio::test]
async fn a_text_goes_to_a_phone_or_a_scoped_id_with_its_key() {
    let (server, whatsapp) = start(json!({})).await;
    assert_eq!(send(&whatsapp, "Hi").await, Delivery::Done(json!({"message_ids": ["wamid.1"]})));
    let (request, sent) = (server.last(""), server.last("").json());
    assert_eq!(request.header("authorization"), Some("Bearer s3cret-t"));
    assert_eq!(
        [&sent["to"], &sent["text"]["body"], &sent["biz_opaque_callback_data"]],
        ["+31612345678", "Hi", "k-1"]
    );
    reply(&whatsapp, "NL.abc1", "Hi", false).await.unwrap();
    assert!(server.last("").json()["recipient"] == "NL.abc1" && !server.last("").json().has("/to"));
}

#[tokio::test]
async fn the_error_code_decides_before_the_status() {
    let (server, _) = start(json!({})).await;
    let whatsapp = WhatsApp::new(Some(config(&server, json!({}))), impatient_client()).unwrap();
    for (response, expected) in [
        (error(400, 130429), "NotNow"),
        (error(400, 131056), "Some(6s)"),
        (Response::bytes(429, ""), "NotNow"),
        (error(400, 131000), "Unknown"),
        (error(500, 131026), "Refused"),
        (error(401, 190), "has expired"),
        (error(400, 999_999), "Refused"),
        (Response::bytes(503, ""), "Unknown"),
        (Response::ok(json!({})), "Unknown"),
        (Response::Silence, "Unknown"),
    ] {
        server.once("", response);
        let delivery = format!("{:?}", send(&whatsapp, "x").await);
        assert!(delivery.contains(expected), "{expected} in {delivery}");
    }
    assert_eq!(server.requests("").len(), 10);
}

#[tokio::test]
async fn only_the_last_part_confirms_a_text_but_any_part_fails_it() {
    let (server, whatsapp) = start(json!({})).await;
    let text = "word ".repeat(1000);
    send(&whatsapp, &text).await;
    let statuses = |status: &str| {
        let about = |sent: Value| json!({"status": status, "biz_opaque_callback_data": sent["biz_opaque_callback_data"], "errors": [{"code": 131047}]});
        events(
            &whatsapp,
            json!({"statuses": server.requests("").iter().map(|sent| about(sent.json())).collect::<Value>()}),
        )
    };
    assert_eq!(
        statuses("delivered"),
        [Inbound::Status { key: "k-1".into(), status: DeliveryStatus::Delivered }]
    );
    let failed = |event: &&Inbound| matches!(event, Inbound::Status { key, status: DeliveryStatus::Failed(why) } if key == "k-1" && why.contains("24 hours"));
    assert_eq!(statuses("failed").iter().filter(failed).count(), 2);

    server.once("", Response::ok(json!({"messages": [{"id": "a"}]}))).once("", error(400, 131056));
    assert!(
        matches!(send(&whatsapp, &text).await, Delivery::Unknown { reason, .. } if reason.starts_with("1 of 2 parts"))
    );
}

#[tokio::test]
async fn a_late_reply_needs_the_template() {
    assert!(
        reply(&start(json!({})).await.1, "+31612", "Hi", true).await.unwrap_err().contains("template_name")
    );
    let (server, whatsapp) = start(template()).await;
    reply(&whatsapp, "+31612", "Fixed.\r\n\r\nThanks", true).await.unwrap();
    let sent = server.last("").json();
    assert_eq!(
        [sent.at("/template/name"), sent.at("/template/components/0/parameters/0/text")],
        ["case_update", "Fixed. Thanks"]
    );
    assert!(reply(&whatsapp, "+31612", &"x".repeat(1025), true).await.unwrap_err().contains("shorten"));
}

#[tokio::test]
async fn the_handshake_and_the_signature_need_their_secrets() {
    let whatsapp = start(json!({})).await.1;
    let receive = |method, token: &str| {
        let query = [("hub.mode", "subscribe"), ("hub.verify_token", token), ("hub.challenge", "77")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        whatsapp.channel().unwrap().receive(Hook { method, query: &query, headers: &[], body: b"{}" })
    };
    assert_eq!(receive("GET", "s3cret-v").unwrap().answer, "77");
    for refused in [receive("GET", "s3cret"), receive("POST", "s3cret-v"), signed(&whatsapp, "other", "{}")] {
        assert_eq!(refused, Err(HookError::Unauthenticated));
    }
    assert!(matches!(signed(&whatsapp, "s3cret-a", "{"), Err(HookError::Malformed(_))));
}

#[tokio::test]
async fn a_batch_yields_all_that_is_ours_whatever_else_it_holds() {
    let text = |body: &str| item("text", json!({"body": body}));
    let odd = json!([text("one"), null, {"id": 5}, item("reaction", json!({})), with(text("group"), json!({"group_id": "g"})), text("HALF \\ud83d")]);
    let batch = json!({"entry": [
        {"changes": [change("100", json!({"messages": odd})), change("200", json!({"messages": [text("theirs")]}))]},
        7,
        {"changes": [change("100", json!({"messages": [text("three")], "statuses": [{"status": "read"}]}))]},
    ]});
    let body = batch.to_string().replace("HALF", r"\ud83d\ude00\ud83d");
    let events = signed(&start(json!({})).await.1, "s3cret-a", &body).unwrap().events;
    assert_eq!(
        events.iter().map(|event| &incoming(event).text).collect::<Vec<_>>(),
        ["one", "😀\u{fffd} \\ud83d", "three"]
    );
}

#[tokio::test]
async fn senders_are_known_by_their_scoped_id_and_followed_when_it_changes() {
    let whatsapp = start(json!({})).await.1;
    let hi = item("text", json!({"body": "Hi"}));
    let contacts = json!([{"user_id": "NL.b", "profile": {"name": "Bo"}}, {"wa_id": "316", "user_id": "NL.a", "profile": {"name": "Al"}}]);
    let messages = json!([
        hi,
        with(hi.clone(), json!({"from": null, "from_user_id": "NL.b"})),
        with(hi.clone(), json!({"from": "317"}))
    ]);
    let read = events(&whatsapp, json!({"contacts": contacts, "messages": messages}));
    let senders: Vec<_> =
        read.iter().map(incoming).map(|it| (&*it.address, it.aliases.concat(), it.name.as_deref())).collect();
    assert_eq!(
        senders,
        [
            ("NL.a", "+316".into(), Some("Al")),
            ("NL.b", String::new(), Some("Bo")),
            ("+317", String::new(), None)
        ]
    );

    let system = item(
        "system",
        json!({"type": "user_changed_number", "wa_id": "318", "user_id": "NL.c", "previous_user_id": "NL.a"}),
    );
    let moved =
        |id: &str, from: &str, to: &str| Inbound::Moved { id: id.into(), from: from.into(), to: to.into() };
    assert_eq!(
        events(&whatsapp, json!({"messages": [system]})),
        [moved("m:id", "NL.a", "NL.c"), moved("m:phone", "+316", "+318")]
    );
}

#[tokio::test]
async fn each_kind_of_message_is_read() {
    let whatsapp = start(json!({})).await.1;
    for (kind, body, text, file, unreadable) in [
        (
            "image",
            json!({"id": "9", "mime_type": "image/png", "caption": "A hole"}),
            "A hole",
            Some("image.png"),
            None,
        ),
        ("document", json!({"id": "9", "filename": "a.pdf"}), "", Some("a.pdf"), None),
        (
            "audio",
            json!({"id": "9", "voice": true, "mime_type": "audio/ogg; codecs=opus"}),
            "",
            Some("audio.ogg"),
            Some("a voice message"),
        ),
        (
            "location",
            json!({"latitude": 1.5, "longitude": 2, "name": "Park"}),
            "Location: 1.5, 2\nPark",
            None,
            None,
        ),
        (
            "contacts",
            json!([{"name": {"formatted_name": "Al"}, "phones": [{"phone": "+31"}]}]),
            "Contact: Al, +31",
            None,
            None,
        ),
        ("button", json!({"payload": "a:1", "text": "Yes"}), "Yes", None, None),
        (
            "edit",
            json!({"message": {"type": "text", "text": {"body": "No. 12"}}}),
            "(Edited) No. 12",
            None,
            None,
        ),
        ("hologram", json!({}), "", None, Some("a message of an unknown kind")),
    ] {
        let events = events(&whatsapp, json!({"messages": [item(kind, body)]}));
        let read = incoming(&events[0]);
        assert_eq!(
            (&*read.text, read.files.first().map(|file| &*file.name), read.unreadable.as_deref()),
            (text, file, unreadable)
        );
        assert!(read.files.iter().all(|file| file.body == Body::Remote("9".into())));
    }
}

#[tokio::test]
async fn a_prompts_button_comes_back_as_a_press() {
    let (server, whatsapp) = start(json!({})).await;
    let channel = whatsapp.channel().unwrap();
    channel.tell("+316", &prompt()).await.unwrap();
    let pressed = item(
        "interactive",
        json!({"button_reply": server.last("").json().at("/interactive/action/buttons/0/reply")}),
    );
    let read = events(
        &whatsapp,
        json!({"messages": [pressed, with(pressed.clone(), json!({"context": {"forwarded": true}}))]}),
    );
    let [Inbound::Press(own), Inbound::Press(copy)] = &read[..] else { panic!("{read:?}") };
    assert!(own.data == "a:1" && own.address == "+316" && own.private && !copy.private);
    assert!(channel.tell("+316", &Prompt { text: "x".repeat(1025), ..prompt() }).await.unwrap_err().lasting);
}

#[tokio::test]
async fn media_comes_only_from_the_services_own_hosts() {
    let ((server, whatsapp), other) = (start(json!({})).await, StandIn::start().await);
    for host in [&server, &other] {
        server.once("GET /v26.0/9", Response::ok(json!({"url": format!("{}/media", host.url())})));
        host.always("/media", Response::bytes(200, "JPEG"));
    }
    assert_eq!(whatsapp.channel().unwrap().fetch("9", 4).await.unwrap(), b"JPEG");
    assert!(
        whatsapp.channel().unwrap().fetch("9", 4).await.unwrap_err().lasting && other.requests("").is_empty()
    );
}

#[tokio::test]
async fn health_and_settings_say_what_is_wrong() {
    let (server, whatsapp) = start(json!({})).await;
    server
        .once("GET /100", Response::ok(json!({"display_phone_number": "+31 6", "verified_name": "Desk"})))
        .once("GET /100", error(401, 190));
    assert_eq!(whatsapp.health().await.unwrap(), "Signed in as Desk, +31 6.");
    assert!(whatsapp.health().await.unwrap_err().contains("`token`"));
    assert!(!format!("{:?}", config(&server, json!({}))).contains("s3cret"));
    for (key, value) in [
        ("app_secret", " "),
        ("verify_token", ""),
        ("token", ""),
        ("phone_number_id", "+31 6"),
        ("template_name", "a"),
    ] {
        assert!(
            WhatsApp::new(Some(config(&server, json!({key: value}))), client())
                .err()
                .unwrap()
                .to_string()
                .contains(key)
        );
    }
    assert!(
        WhatsApp::new(None, client())
            .unwrap()
            .route("send_message", &json!({}))
            .unwrap_err()
            .contains("not set up")
    );
}

fn specs() -> std::path::PathBuf {
    std::path::Path::new(&std::env::var("SPECS").expect("set SPECS to the folder that holds whatsapp/"))
        .join("whatsapp")
}

#[tokio::test]
#[ignore = "needs SPECS"]
async fn every_sample_webhook_is_handled() {
    let silent = ["revoke", "reaction", "unreaction_empty", "unreaction_no_emoji", "identity_change"];
    let (whatsapp, mut count) = (start(json!({})).await.1, 0);
    for path in std::fs::read_dir(specs().join("webhooks")).unwrap().map(|file| file.unwrap().path()) {
        if path.extension().is_none() {
            continue;
        }
        let samples: serde_json::Map<_, _> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        for (name, mut sample) in samples {
            let value = sample.pointer_mut("/entry/0/changes/0/value").unwrap();
            value["metadata"]["phone_number_id"] = "100".into();
            if let Some(status) = value.pointer_mut("/statuses/0") {
                status["biz_opaque_callback_data"] = "k".into();
            }
            let expected = (value.has("/messages") || value.has("/statuses")) && !silent.contains(&&*name);
            let events = signed(&whatsapp, "s3cret-a", &sample.to_string()).unwrap().events;
            assert_eq!(events.len(), usize::from(expected), "{name}");
            if let [Inbound::Message(read)] = &events[..] {
                let unknown = read.unreadable.as_ref().is_some_and(|kind| kind.contains("unknown"));
                assert_eq!(unknown, name.starts_with("unsupported") || name.ends_with("_err"), "{name}");
            }
            count += 1;
        }
    }
    assert_eq!(count, 43);
}

/// The specification closes each half of an `allOf`, which no message could satisfy.
fn open_halves(schema: &mut Value) {
    for half in schema.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten() {
        half.as_object_mut().unwrap().remove("additionalProperties");
    }
}

fn inline(api: &Value, schema: &Value) -> Value {
    match schema {
        Value::Object(_) if schema.has("/$ref") => inline(api, api.at(&schema.text("/$ref").unwrap()[1..])),
        Value::Object(fields) => {
            let mut whole = fields.iter().map(|(name, value)| (name.clone(), inline(api, value))).collect();
            open_halves(&mut whole);
            whole
        }
        Value::Array(items) => items.iter().map(|item| inline(api, item)).collect(),
        _ => schema.clone(),
    }
}

#[tokio::test]
#[ignore = "needs SPECS"]
async fn every_message_follows_the_specification() {
    let yaml = std::fs::read_to_string(specs().join("business-messaging-api_v23.0.yaml")).unwrap();
    let api: Value = serde_saphyr::from_str(&yaml).unwrap();
    let (server, whatsapp) = start(template()).await;
    send(&whatsapp, "Hi").await;
    reply(&whatsapp, "+31612", "Hi", true).await.unwrap();
    whatsapp.channel().unwrap().tell("+31612", &prompt()).await.unwrap();
    let requests = server.requests("");
    for (index, name) in ["TextMessage", "TemplateMessage", "InteractiveMessage"].into_iter().enumerate() {
        let schema = Schema::compile(inline(&api, &api["components"]["schemas"][name])).unwrap();
        schema.check(&requests[index].json()).unwrap();
        schema.check(&json!({})).unwrap_err();
    }
}
