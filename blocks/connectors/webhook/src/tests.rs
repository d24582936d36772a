use std::time::{Duration, SystemTime};

use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
};

use super::*;

fn webhook(endpoint: Value) -> Result<Webhook, SetupError> {
    let config = serde_json::from_value(json!({"endpoints": {"sink": endpoint}})).unwrap();
    Webhook::new(config, countersign_http::stand_in::client())
}

async fn post(endpoint: Value) -> Delivery {
    let payload = json!({"endpoint": "sink", "body": {"name": "Zoë"}});
    let call = Call { operation: "post", payload: &payload, files: &[], key: "key-1" };
    let delivery = webhook(endpoint).unwrap().perform(call).await;
    assert!(!format!("{delivery:?}").contains("secret"), "{delivery:?}");
    delivery
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/secret?token=secret", listener.local_addr().unwrap());
    (listener, url)
}

async fn receive(listener: &TcpListener) -> (TcpStream, String) {
    let (mut stream, mut request) = (listener.accept().await.unwrap().0, Vec::new());
    while !request.ends_with(b"}") {
        request.push(stream.read_u8().await.unwrap());
    }
    (stream, String::from_utf8(request).unwrap())
}

async fn exchange(mut endpoint: Value, reply: &str) -> (Delivery, String) {
    let (listener, url) = listen().await;
    endpoint["url"] = url.into();
    tokio::join!(post(endpoint), async {
        let (mut stream, request) = receive(&listener).await;
        // The client may hang up on a long reply.
        let _ = stream.write_all(reply.as_bytes()).await;
        request
    })
}

async fn answered(head: &str, body: &str) -> Delivery {
    exchange(json!({}), &format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())).await.0
}

#[tokio::test]
async fn sends_the_body_the_key_and_the_token() {
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "\u{feff}abc\r\n").unwrap();
    let reply = "HTTP/1.1 201 Created\r\ncontent-length: 8\r\n\r\n{\"id\":7}";
    let (delivery, request) = exchange(json!({"bearer_file": token.path()}), reply).await;
    assert_eq!(delivery, Delivery::Done(json!({"status": 201, "body": {"id": 7}})));
    for part in [
        "POST /secret?token=secret ",
        "idempotency-key: key-1\r\n",
        "authorization: Bearer abc\r\n",
        "content-type: application/json\r\n",
        "\r\n\r\n{\"name\":\"Zoë\"}",
    ] {
        assert!(request.contains(part), "{part} in {request}");
    }
}

#[tokio::test]
async fn a_success_stays_one_whatever_its_body() {
    let done = Delivery::Done(json!({"status": 200}));
    assert_eq!(answered("200 OK", "thanks").await, done);
    assert_eq!(answered("200 OK", &json!("x".repeat(70_000)).to_string()).await, done);
    assert_eq!(exchange(json!({}), "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n12").await.0, done);
}

#[tokio::test]
async fn each_status_has_its_class() {
    for head in ["301 Moved\r\nlocation: /secret", "400 Bad", "401 No", "404 Gone", "422 No"] {
        assert!(matches!(answered(head, "no /secret here").await, Delivery::Refused { .. }), "{head}");
    }
    for head in ["302 Found", "303 See Other", "500 Oops", "502 Bad", "504 Late"] {
        assert!(matches!(answered(head, "").await, Delivery::Unknown { retry_after: None, .. }), "{head}");
    }
    let busy = answered("503 Busy\r\nretry-after: 5", "").await;
    assert!(matches!(busy, Delivery::Unknown { retry_after: Some(pause), .. } if pause.as_secs() == 5));
}

#[tokio::test]
async fn retry_after_is_seconds_or_a_date_and_at_most_a_day() {
    let next_year = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(365 * 86_400));
    for (header, millis) in [
        ("120", Some(120_000)),
        ("1.5", Some(1_500)),
        (&next_year, Some(86_400_000)),
        ("Sun, 06 Nov 1994 08:49:37 GMT", Some(0)),
        ("-1", None),
        ("soon", None),
    ] {
        let delivery = answered(&format!("429 Slow\r\nretry-after: {header}"), "").await;
        let Delivery::NotNow { retry_after, .. } = delivery else { panic!("{delivery:?}") };
        assert_eq!(retry_after, millis.map(Duration::from_millis), "{header}");
    }
}

#[tokio::test]
async fn no_connection_had_no_effect_but_no_answer_may_have() {
    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://me:secret@{}/secret", deaf.local_addr().unwrap());
    assert!(matches!(post(json!({"url": url})).await, Delivery::NotNow { .. }));

    assert!(matches!(exchange(json!({}), "").await.0, Delivery::Unknown { .. }));

    let (listener, url) = listen().await;
    let (delivery, _open) = tokio::join!(post(json!({"url": url, "timeout_seconds": 1})), receive(&listener));
    assert!(matches!(delivery, Delivery::Unknown { reason, .. } if reason.contains("in time")));
}

#[tokio::test]
async fn health_connects_and_sends_nothing() {
    let (listener, url) = listen().await;
    let webhook = webhook(json!({"url": url, "bearer": "secret"})).unwrap();
    webhook.health().await.unwrap();
    assert_eq!(listener.accept().await.unwrap().0.read(&mut [0]).await.unwrap(), 0);

    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let webhook = self::webhook(json!({"url": format!("http://{}/secret", deaf.local_addr().unwrap())}));
    let problem = webhook.unwrap().health().await.unwrap_err();
    assert!(problem.contains("`sink`") && !problem.contains("secret"), "{problem}");
    countersign_types::Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap();
}

#[test]
fn the_account_follows_the_whole_url_and_shows_only_its_origin() {
    let route =
        |url: &str, name| webhook(json!({"url": url})).unwrap().route("post", &json!({"endpoint": name}));
    let first = route("https://me:secret@example.org/secret?secret=1", "sink").unwrap();
    assert!(first.account.starts_with("https://example.org (") && !first.account.contains("secret"));
    assert!(!first.idempotent);
    assert_ne!(first, route("https://me:secret@example.org/secret?secret=2", "sink").unwrap());
    assert!(route("https://example.org", "other").unwrap_err().contains("`other`"));
}

#[test]
fn bad_settings_name_their_cause_and_not_the_url() {
    let url = "https://example.org/secret";
    for (endpoint, cause) in [
        (json!({"url": "example.org/secret"}), "not a URL"),
        (json!({"url": "ftp://example.org/secret"}), "http://"),
        (json!({"url": url, "timeout_seconds": 0}), "timeout_seconds"),
        (json!({"url": url, "bearer_env": "COUNTERSIGN_UNSET"}), "COUNTERSIGN_UNSET is not set"),
        (json!({"url": url, "bearer_env": "A", "bearer_file": "b"}), "only one"),
        (json!({"url": url, "bearer": "secret\nsecret"}), "one line"),
    ] {
        let error = webhook(endpoint).err().unwrap().to_string();
        assert!(error.contains(cause) && error.contains(".sink") && !error.contains("secret"), "{error}");
    }
}
