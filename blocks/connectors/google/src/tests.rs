#![allow(clippy::indexing_slicing, reason = "tests")]

use base64::{Engine, prelude::BASE64_URL_SAFE};
use countersign_blocks::Inbound;
use countersign_http::stand_in::{Response, StandIn, client, impatient_client};
use countersign_types::{Schema, Timestamp};
use serde_json::json;

use super::*;

async fn setup(http: reqwest::Client) -> (StandIn, Google) {
    let server = StandIn::start().await;
    server.always("/token", Response::ok(json!({"access_token": "SECRET-access"})));
    let config = json!({"from": "Desk <desk@town.example>", "client_id": "a", "client_secret": "SECRET",
        "refresh_token": "SECRET", "character": "front", "poll_seconds": 0, "gmail_url": server.url(),
        "calendar_url": server.url(), "token_url": format!("{}/token", server.url())});
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    let config: Config = serde_json::from_value(config).unwrap();
    assert!(!format!("{config:?}").contains("SECRET"));
    let google = Google::new(Some(config), http, Path::new("unused")).unwrap();
    (server, google)
}

fn letter() -> Value {
    json!({"to": "ada@example.org", "subject": "Re: Lamp", "body": "Fixed.", "in_reply_to": "<m1@example.org>"})
}

fn meeting() -> Value {
    json!({"attendees": ["ada@example.org"], "title": "Talk", "description": "<b>",
        "starts_at": "2027-03-01T10:00:00+01:00", "ends_at": "2027-03-01T11:00:00+01:00"})
}

fn call(payload: &Value) -> Call<'_> {
    let operation = if payload.get("to").is_some() { "send_mail" } else { "book_meeting" };
    Call { operation, payload, files: &[], key: "key-1" }
}

fn error(status: u16, reason: &str) -> Response {
    Response::json(status, json!({"error": {"message": "SECRET", "errors": [{"reason": reason}]}}))
}

async fn sends_and_finds() -> StandIn {
    let ((server, google), letter) = (setup(client()).await, letter());
    server.once("/messages", Response::ok(json!({"messages": [{"id": "p", "threadId": "t1"}]})));
    server.once("/send", error(401, "authError")).once("/send", Response::ok(json!({"id": "s1"})));
    assert_eq!(google.perform(call(&letter)).await, Delivery::Done(json!({"id": "s1"})));
    assert_eq!(server.requests("/token").len(), 2);
    let sent = String::from_utf8(server.last("/users/desk@town.example/messages/send").body).unwrap();
    for part in [r#"{"threadId":"t1"}"#, "X-Countersign-Key: key-1\r\n", "In-Reply-To: <m1@example.org>"] {
        assert!(sent.contains(part), "{part} in {sent}");
    }

    server.once("/messages", Response::ok(json!({"nextPageToken": "2"})));
    server.once("/messages", Response::ok(json!({"messages": [{"id": "s0"}, {"id": "s1"}]})));
    for (id, key) in [("/s0", "key-0"), ("/s1", "key-1")] {
        server.once(
            id,
            Response::ok(json!({"payload": {"headers": [{"name": "x-countersign-key", "value": key}]}})),
        );
    }
    assert_eq!(google.look_up(call(&letter)).await, Finding::Happened(json!({"id": "s1"})));
    server.once("/messages", Response::ok(json!({}))).once("/messages", error(503, ""));
    assert_eq!(google.look_up(call(&letter)).await, Finding::NotFound);
    assert_eq!(google.look_up(call(&letter)).await, Finding::CannotTell);
    server
}

async fn books() -> StandIn {
    let ((server, google), meeting) = (setup(client()).await, meeting());
    assert!(google.route("book_meeting", &meeting).unwrap().idempotent);
    assert_eq!(google.look_up(call(&meeting)).await, Finding::NotFound);
    server.once("POST /events", Response::ok(json!({}))).once("POST /events", error(409, "duplicate"));
    let done = google.perform(call(&meeting)).await;
    assert_eq!(google.perform(call(&meeting)).await, done);
    let request = server.last("POST /events");
    let event = request.json();
    assert_eq!(done, Delivery::Done(json!({"id": event["id"]})));
    assert_eq!(request.param("sendUpdates"), Some("all"));
    assert_eq!(
        (&event["description"], &event["start"]["dateTime"]),
        (&json!("&lt;b&gt;"), &json!("2027-03-01T09:00:00+00:00"))
    );
    server.once(event["id"].as_str().unwrap(), Response::ok(event.clone()));
    assert!(matches!(google.look_up(call(&meeting)).await, Finding::Happened(_)));

    assert!(google.health().await.is_err());
    server
        .once("/profile", Response::ok(json!({"historyId": "1"})))
        .once("GET /events", Response::ok(json!({})));
    assert_eq!(google.health().await.unwrap(), "Gmail and Google Calendar are ready.");
    server
}

async fn polls() -> StandIn {
    let (server, google) = setup(client()).await;
    let mut cursor = None;
    let mut poll = async || {
        let polled = google.channel().unwrap().poll(cursor.as_deref()).await?;
        cursor = polled.cursor;
        let text = |event| if let Inbound::Message(mail) = event { mail.text } else { unreachable!() };
        Ok::<_, countersign_blocks::Trouble>(
            polled.events.into_iter().map(text).collect::<Vec<_>>().join(" "),
        )
    };
    let soon = Timestamp::now().micros() / 1000 + 600_000;
    for (id, came) in [("a", soon), ("b", soon), ("c", soon), ("old", 5)] {
        let raw = BASE64_URL_SAFE.encode(format!("From: ada@example.org\r\n\r\n{id}"));
        server.always(
            &format!("/messages/{id}"),
            Response::ok(json!({"raw": raw, "internalDate": came.to_string()})),
        );
    }
    server.once("/profile", Response::ok(json!({"historyId": "10"})));
    assert_eq!(poll().await.unwrap(), "");

    let change = |id, label| json!({"message": {"id": id}, "labelIds": [label]});
    let record = json!({"messagesAdded": [change("a", ""), change("deleted", "")],
        "labelsAdded": [change("a", "INBOX"), change("b", "INBOX"), change("old", "INBOX"), change("c", "STARRED")]});
    server.once("/history", Response::ok(json!({"historyId": "20", "nextPageToken": "2"})));
    server.once("/history", error(429, "").header("retry-after", "7"));
    server.once("/history", Response::ok(json!({"historyId": "20", "history": [record]})));
    assert_eq!(poll().await.unwrap(), "");
    assert_eq!(poll().await.unwrap_err().retry_after, Some(Duration::from_secs(7)));
    assert_eq!(poll().await.unwrap(), "a b");
    let asked = server.last("/history");
    assert_eq!((asked.param("startHistoryId"), asked.param("pageToken")), (Some("10"), Some("2")));

    server
        .once("/history", error(404, "notFound"))
        .once("/profile", Response::ok(json!({"historyId": "90"})));
    server.once(
        "/messages",
        Response::ok(json!({"messages": [{"id": "c"}, {"id": "b"}], "nextPageToken": "2"})),
    );
    server.once("/messages", Response::ok(json!({"messages": [{"id": "a"}]})));
    server.once("/history", Response::ok(json!({"historyId": "90"})));
    for expected in ["", "b c", "a", ""] {
        assert_eq!(poll().await.unwrap(), expected);
    }
    assert_eq!(server.last("/history").param("startHistoryId"), Some("90"));
    server
}

#[tokio::test]
async fn a_mail_is_sent_in_its_thread_and_found_by_its_key() {
    sends_and_finds().await;
}

#[tokio::test]
async fn a_meeting_is_booked_once_under_our_own_id() {
    books().await;
}

#[tokio::test]
async fn new_mail_comes_across_pages_and_a_lost_history() {
    polls().await;
}

#[tokio::test]
async fn each_failure_says_what_it_proves() {
    for (path, payload) in [("POST /send", letter()), ("POST /events", meeting())] {
        for (response, ending) in [
            (error(429, ""), "NotNow"),
            (error(403, "userRateLimitExceeded"), "NotNow"),
            (error(403, "insufficientPermissions"), "Refused"),
            (error(500, ""), "Unknown"),
            (Response::Silence, "Unknown"),
        ] {
            let http = if matches!(response, Response::Silence) { impatient_client() } else { client() };
            let (server, google) = setup(http).await;
            server.once(path, response);
            let (call, sent) = (call(&payload), || server.requests(path).len());
            let said =
                format!("{:?} {:?}", google.perform(call).await, google.route(call.operation, &payload));
            assert!(said.starts_with(ending) && !said.contains("SECRET") && sent() == 1, "{said}");
        }
    }
}

#[tokio::test]
#[ignore = "needs SPECS"]
async fn every_request_follows_the_specification() {
    let folder = std::env::var("SPECS").expect("set SPECS to the folder of specifications");
    let read = |name| std::fs::read(format!("{folder}/google/{name}.json")).unwrap();
    let [gmail, calendar] =
        ["gmail.v1", "calendar.v3"].map(|name| serde_json::from_slice::<Value>(&read(name)).unwrap());
    let users = &gmail["resources"]["users"];
    let resources = [
        (&gmail, users),
        (&gmail, &users["resources"]["messages"]),
        (&gmail, &users["resources"]["history"]),
        (&calendar, &calendar["resources"]["events"]),
    ];
    let servers = [sends_and_finds().await, books().await, polls().await];
    for request in servers.iter().flat_map(|server| server.requests("")).filter(|r| r.path != "/token") {
        let fits = |api: &Value, method: &Value| {
            let plain =
                format!("/{}{}", api["servicePath"].as_str().unwrap(), method["path"].as_str().unwrap());
            let path = method
                .pointer("/mediaUpload/protocols/simple/path")
                .and_then(Value::as_str)
                .unwrap_or(&plain);
            let (theirs, ours) = (path.split('/'), request.path.split('/'));
            method["httpMethod"] == request.method
                && theirs.clone().count() == ours.clone().count()
                && theirs.zip(ours).all(|(theirs, ours)| theirs == ours || theirs.starts_with('{'))
        };
        let mut methods = resources
            .iter()
            .flat_map(|(api, of)| of["methods"].as_object().unwrap().values().map(move |m| (api, m)));
        let (api, method) = methods.find(|(api, method)| fits(api, method)).expect(&request.path);
        for (name, value) in &request.query {
            let parameter = method["parameters"].get(name).or(api["parameters"].get(name)).expect(name);
            assert!(
                parameter["enum"].as_array().is_none_or(|all| all.contains(&json!(value))),
                "{name}={value}"
            );
        }
        if let Some(schema) = method["request"]["$ref"].as_str().filter(|_| request.json().is_object()) {
            check(api, &api["schemas"][schema], &request.json());
        }
    }
}

fn check(api: &Value, schema: &Value, value: &Value) {
    let schema = schema["$ref"].as_str().map_or(schema, |name| &api["schemas"][name]);
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, v)| check(api, &schema["properties"][name], v))
        }
        Value::Array(items) => items.iter().for_each(|item| check(api, &schema["items"], item)),
        _ => assert!(value.is_string() && schema["type"] == "string", "{value}"),
    }
}
