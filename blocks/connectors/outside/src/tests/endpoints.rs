use std::time::Duration;

use countersign_http::stand_in::{Response, StandIn};

use super::*;

#[tokio::test]
async fn it_posts_the_request_with_its_key_and_secrets() {
    let server = StandIn::start().await;
    server.always("POST /notes", Response::ok(json!({ "id": 7 })));
    let site = Site::new(&format!("kind: http, url: '{}/unused'", server.url()));
    let url = format!("{}/notes?key={SECRET}", server.url());
    let block = site.block_with(json!({ "url": url, "secrets": { "token": SECRET, "x_api_key": "other" } }));
    assert_eq!(write(&block).await, Delivery::Done(json!({ "id": 7 })));
    let request = server.last("");
    assert_eq!(
        request.json(),
        json!({ "operation": "write", "key": "key-1", "input": { "text": "Hello" }, "files": [] })
    );
    assert_eq!(
        ["idempotency-key", "authorization", "x-api-key"].map(|name| request.header(name).unwrap()),
        ["key-1", &format!("Bearer {SECRET}"), "other"]
    );
    assert_ne!(block.route("write", &json!({})), site.block().route("write", &json!({})));
    assert!(block.health().await.is_ok() && server.requests("").len() == 1);
}

#[tokio::test]
async fn without_a_url_it_says_how_to_set_one() {
    let block = Site::new("kind: http").block();
    assert!(block.route("write", &json!({})).unwrap_err().contains("`url` under [blocks.notes]"));
    assert_ends(write(&block).await, "Refused: has no URL");
}

#[tokio::test]
async fn each_answer_ends_as_what_it_proves() {
    let (server, elsewhere) = (StandIn::start().await, StandIn::start().await);
    let site = Site::new(&format!("kind: http, url: '{}/{SECRET}'", server.url()));
    let block = site.block();
    for (response, expected) in [
        (Response::bytes(401, SECRET), "Refused: have expired"),
        (Response::bytes(503, SECRET), "Unknown: 503"),
        (Response::bytes(307, "").header("location", elsewhere.url()), "Refused: not followed"),
        (Response::Raw(Vec::new()), "Unknown: broke off"),
        (Response::bytes(200, SECRET), "Unknown: unexpected form"),
        (Response::ok(json!({ "id": SECRET })), "Unknown: does not fit its manifest"),
        (Response::bytes(200, vec![b' '; 5 << 20]), "Unknown: more than the 4194304 bytes"),
    ] {
        server.once("", response);
        assert_ends(write(&block).await, expected);
    }
    assert!(elsewhere.requests("").is_empty());

    server.once("", Response::bytes(429, "").header("retry-after", "7"));
    let pause = Some(Duration::from_secs(7));
    assert!(matches!(write(&block).await, Delivery::NotNow { retry_after, .. } if retry_after == pause));

    server.once("", Response::bytes(500, "")).once("", Response::bytes(204, ""));
    assert_ends(call(&site.reader(), "look", json!({})).await, "NotNow: 500");
    assert_eq!(call(&site.reader(), "look", json!({})).await, Delivery::Done(json!({})));
    assert_eq!(server.last("").header("idempotency-key"), None);
}

#[tokio::test]
async fn a_timeout_after_the_write_is_unknown() {
    let server = StandIn::start().await;
    server.always("", Response::Silence);
    let site = Site::new(&format!("kind: http, url: '{}', timeout_seconds: 2", server.url()));
    assert_ends(write(&site.block()).await, "Unknown: in time");
    assert_eq!(server.requests("").len(), 1);
}
