#![allow(clippy::indexing_slicing, reason = "tests")]

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_blocks::{Attachment, FileRef, Inbound, Trouble};
use countersign_http::stand_in::{Response, StandIn, client, impatient_client};
use countersign_types::{Digest, Id, Schema, Timestamp};
use serde_json::json;

use super::*;

async fn setup(http: reqwest::Client) -> (StandIn, Microsoft) {
    let server = StandIn::start().await;
    server.always("/token", Response::ok(json!({"access_token": "SECRET-access"})));
    server.always("POST /messages", Response::json(201, json!({"id": "d/1="})));
    let config = json!({"from": "Desk <desk@town.example>", "tenant": "t", "client_id": "a", "poll_seconds": 0,
        "client_secret": "SECRET", "character": "front", "api_url": format!("{}/v1.0", server.url()),
        "token_url": format!("{}/token", server.url())});
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    let config: Config = serde_json::from_value(config).unwrap();
    assert!(!format!("{config:?}").contains("SECRET"));
    let microsoft = Microsoft::new(Some(config), http, Path::new("unused")).unwrap();
    (server, microsoft)
}

fn letter() -> Value {
    json!({"to": "ada@example.org", "subject": "Lamp", "body": "Fixed."})
}

fn meeting() -> Value {
    json!({"attendees": ["ada@example.org"], "title": "Talk", "description": "<b>",
        "starts_at": "2027-03-01T10:00:00+01:00", "ends_at": "2027-03-01T11:00:00+01:00"})
}

fn call(payload: &Value) -> Call<'_> {
    let operation = if payload.get("to").is_some() { "send_mail" } else { "book_meeting" };
    Call { operation, payload, files: &[], key: "key-1" }
}

fn error(status: u16, code: &str) -> Response {
    Response::json(status, json!({"error": {"code": code, "message": "SECRET"}}))
}

#[tokio::test]
async fn a_draft_gets_its_files_is_sent_and_can_be_found() {
    let ((server, microsoft), mut letter) = (setup(client()).await, letter());
    let files = [3, (3 << 20) + 5].map(|size| {
        let (name, media_type, sha256) = ("a.pdf".into(), "application/pdf".into(), Digest::of(&[]));
        let file = FileRef { file_id: Id::generate(), name, media_type, size, sha256 };
        Attachment { file, bytes: vec![b'x'; size as usize].into() }
    });
    letter["attachments"] = json!([files[0].file, files[1].file]);
    let call = Call { files: &files, ..call(&letter) };
    server.always("/attachments", Response::json(201, json!({}))).always("PUT /up", Response::bytes(200, ""));
    server.once("/createUploadSession", Response::ok(json!({"uploadUrl": format!("{}/up", server.url())})));
    server.once("/send", error(401, "InvalidAuthenticationToken")).once("/send", Response::bytes(202, ""));
    assert_eq!(microsoft.perform(call).await, Delivery::Done(json!({"id": "d/1="})));
    assert_eq!(server.requests("/token").len(), 2);
    assert_eq!(server.last("/send").path, "/v1.0/users/desk@town.example/messages/d%2F1=/send");
    let draft = server.last("POST /messages");
    assert!(draft.header("prefer").unwrap().contains("ImmutableId"));
    let draft = String::from_utf8(BASE64_STANDARD.decode(draft.body).unwrap()).unwrap();
    assert!(draft.contains("Message-ID: <key-1@town.example>") && !draft.contains("a.pdf"), "{draft}");
    assert_eq!(server.last("/attachments").json()["contentBytes"], "eHh4");
    let pieces = server.requests("PUT /up");
    let ranges: Vec<_> = pieces.iter().map(|piece| piece.header("content-range").unwrap()).collect();
    assert_eq!(ranges, ["bytes 0-3145727/3145733", "bytes 3145728-3145732/3145733"]);
    assert!(pieces.iter().all(|piece| piece.header("authorization").is_none()));

    let other = StandIn::start().await;
    server.once("/createUploadSession", Response::ok(json!({"uploadUrl": other.url()})));
    assert!(matches!(microsoft.perform(call).await, Delivery::Refused { .. }));
    assert_eq!((other.requests("").len(), server.requests("DELETE ").len()), (0, 1));

    server.once("/sentitems/messages", Response::ok(json!({"value": []})));
    server.once("/sentitems/messages", Response::ok(json!({"value": [{"id": "d/1="}]})));
    for finding in [Finding::NotFound, Finding::Happened(json!({"id": "d/1="})), Finding::CannotTell] {
        assert_eq!(microsoft.look_up(call).await, finding);
    }
    assert_eq!(
        server.last("GET /messages").param("$filter"),
        Some("internetMessageId eq '<key-1@town.example>'")
    );
}

#[tokio::test]
async fn a_meeting_is_booked_and_found_by_its_transaction() {
    let ((server, microsoft), meeting) = (setup(client()).await, meeting());
    server.once("POST /events", Response::json(201, json!({"id": "e1"})));
    assert_eq!(microsoft.perform(call(&meeting)).await, Delivery::Done(json!({"id": "e1"})));
    let event = server.last("/events").json();
    assert_eq!(event["start"], json!({"dateTime": "2027-03-01T09:00:00", "timeZone": "UTC"}));
    server.once(
        "/calendarView",
        Response::ok(json!({"value": [], "@odata.nextLink": format!("{}/more", server.url())})),
    );
    let events =
        json!([{"id": "e0", "transactionId": null}, {"id": "e1", "transactionId": event["transactionId"]}]);
    server.once("/more", Response::ok(json!({"value": events})));
    assert_eq!(microsoft.look_up(call(&meeting)).await, Finding::Happened(json!({"id": "e1"})));

    assert!(microsoft.health().await.is_err());
    server.once("/inbox", Response::ok(json!({}))).once("/calendar", error(403, "ErrorAccessDenied"));
    assert!(microsoft.health().await.unwrap().contains("not its calendar"));
}

#[tokio::test]
async fn each_failure_says_what_it_proves() {
    for (path, payload, if_lost) in [
        ("POST /messages", letter(), "NotNow"),
        ("/send", letter(), "Unknown"),
        ("/events", meeting(), "Unknown"),
    ] {
        for (response, ending) in [
            (error(429, "ApplicationThrottled"), "NotNow"),
            (error(403, "ErrorAccessDenied"), "Refused"),
            (error(503, ""), if_lost),
            (Response::Silence, if_lost),
        ] {
            let http = if matches!(response, Response::Silence) { impatient_client() } else { client() };
            let (server, microsoft) = setup(http).await;
            server.once(path, response);
            let call = call(&payload);
            let said = format!(
                "{:?} {:?}",
                microsoft.perform(call).await,
                microsoft.route(call.operation, &payload)
            );
            assert!(said.starts_with(ending) && !said.contains("SECRET"), "{path}: {said}");
            let deleted = usize::from(path == "/send" && ending != "Unknown");
            assert_eq!((server.requests(path).len(), server.requests("DELETE ").len()), (1, deleted));
        }
    }
}

#[tokio::test]
async fn new_mail_comes_across_pages_and_a_forgotten_delta() {
    let ((server, microsoft), other) = (setup(client()).await, StandIn::start().await);
    let mut cursor = None;
    let mut poll = async || {
        let polled = microsoft.channel().unwrap().poll(cursor.as_deref()).await?;
        cursor = polled.cursor;
        let text = |event| match event {
            Inbound::Message(mail) => {
                if mail.unreadable.is_some() {
                    mail.address
                } else {
                    mail.text
                }
            }
            _ => unreachable!(),
        };
        Ok::<_, Trouble>(polled.events.into_iter().map(text).collect::<Vec<_>>().join(" "))
    };
    let mail = |id: &str, minutes: u64| {
        let came = Timestamp::now() + Duration::from_secs(60 * minutes);
        json!({"id": id, "receivedDateTime": came.utc().format("%FT%TZ").to_string()})
    };
    let page = |value: Value, kind: &str, to: &StandIn| {
        Response::ok(
            json!({"value": value, format!("@odata.{kind}Link"): format!("{}/{kind}Link", to.url())}),
        )
    };
    for id in ["a", "b", "old", "removed"] {
        server.always(
            &format!("/{id}/$value"),
            Response::bytes(200, format!("From: ada@example.org\r\n\r\n{id}")),
        );
    }
    server
        .once("/large/$value", Response::Raw(b"HTTP/1.1 200 OK\r\ncontent-length: 50000000\r\n\r\n".into()));
    server.once(
        "/large",
        Response::ok(json!({"internetMessageHeaders": [{"name": "From", "value": "bo@x.org"}]})),
    );

    server
        .once("/delta", page(json!([]), "delta", &server))
        .once("/deltaLink", page(json!([]), "next", &server));
    let changes = json!([mail("b", 9), mail("a", 8), mail("gone", 8), {"id": "removed", "@removed": {}},
        {"id": "old", "receivedDateTime": "2001-01-01T00:00:00Z"}]);
    server.once("/nextLink", error(429, "").header("retry-after", "7"));
    server.once("/nextLink", page(changes, "delta", &server));
    assert_eq!([poll().await.unwrap(), poll().await.unwrap()], ["", ""]);
    assert_eq!(poll().await.unwrap_err().retry_after, Some(Duration::from_secs(7)));
    assert_eq!(poll().await.unwrap(), "a b");

    server.once("/deltaLink", error(410, "SyncStateNotFound"));
    server.once("/delta", page(json!([mail("large", 9)]), "delta", &other));
    assert_eq!([poll().await.unwrap(), poll().await.unwrap()], ["", "bo@x.org"]);
    assert!(server.last("/delta").param("$filter").unwrap().starts_with("receivedDateTime ge 2"));
    assert!(poll().await.unwrap_err().lasting && other.requests("").is_empty());
}
