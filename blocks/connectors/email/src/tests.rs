use countersign_http::stand_in::{Response, StandIn, client};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
    sync::watch,
};

use super::*;

pub fn configured(settings: Value) -> Result<Email, SetupError> {
    let mut all = json!({"from": "Desk <desk@town.example>", "poll_seconds": 0});
    all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    let form = countersign_types::Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap();
    form.check(&all).unwrap();
    let config: Config = serde_json::from_value(all).unwrap();
    assert!(!format!("{:?}", Config { smtp_url: String::new(), ..config.clone() }).contains("SECRET"));
    Email::new(Some(config), client(), Path::new("unused"))
}

pub async fn send(email: &Email) -> Delivery {
    let payload = json!({"to": "ada@example.org", "subject": "Grüße", "body": "One\n.\nTwo"});
    let delivery =
        email.perform(Call { operation: "send_mail", payload: &payload, files: &[], key: "key-1" }).await;
    assert!(!format!("{delivery:?}{:?}", email.route("send_mail", &payload)).contains("SECRET"));
    delivery
}

/// An SMTP server that gives `answer` to the first line that begins with `odd`. An empty answer
/// hangs up, and a space is silence.
async fn smtp(odd: &'static str, answer: &'static str) -> (String, watch::Receiver<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, (log, heard)) =
        (format!("smtp://{}", listener.local_addr().unwrap()), watch::channel(Vec::new()));
    tokio::spawn(async move {
        let mut answer = Some(answer);
        while let Ok((socket, _)) = listener.accept().await {
            let (mut socket, mut line, mut in_data) = (BufReader::new(socket), String::new(), false);
            socket.write_all(b"220 hello\r\n").await.unwrap();
            while socket.read_line(&mut line).await.is_ok_and(|read| read > 0) {
                let line = std::mem::take(&mut line);
                log.send_modify(|log| log.push(line.clone()));
                let usual = match line.get(..4).unwrap_or(&line) {
                    ".\r\n" => "250 queued\r\n",
                    _ if in_data => continue,
                    "EHLO" => "250-hello\r\n250 AUTH PLAIN XOAUTH2\r\n",
                    "AUTH" => "235 welcome\r\n",
                    "DATA" => "354 go on\r\n",
                    _ => "250 ok\r\n",
                };
                in_data = line == "DATA\r\n";
                match answer.take_if(|_| line.starts_with(odd)).unwrap_or(usual) {
                    "" => break,
                    said => socket.write_all(said.as_bytes()).await.unwrap(),
                }
            }
        }
    });
    (url, heard)
}

#[tokio::test]
async fn only_silence_after_the_final_dot_is_unknown() {
    for (odd, answer, ending) in [
        ("QUIT", "", "Done"),
        ("EHLO", "", "NotNow"),
        ("AUTH", "535 not SECRET\r\n", "Refused"),
        ("AUTH", "454 later\r\n", "NotNow"),
        ("MAIL", "421 too many\r\n", "NotNow"),
        ("RCPT", "550 no such user\r\n", "Refused"),
        ("DATA", "", "NotNow"),
        ("DATA", "250 odd\r\n", "NotNow"),
        (".", "451 later\r\n", "NotNow"),
        (".", "552 too large\r\n", "Refused"),
        (".", "", "Unknown"),
        (".", " ", "Unknown"),
    ] {
        let (url, _heard) = smtp(odd, answer).await;
        let seconds = if answer == " " { 3 } else { 60 };
        let email = configured(json!({"smtp_url": url, "password": "SECRET", "timeout_seconds": seconds}));
        let delivery = format!("{:?}", send(&email.unwrap()).await);
        assert!(delivery.starts_with(ending), "{odd} {answer}: {delivery}");
    }
}

#[tokio::test]
async fn an_expired_token_is_renewed_before_anything_is_sent() {
    let (issuer, (url, heard)) = (StandIn::start().await, smtp("AUTH", "334 e30=\r\n").await);
    for token in ["old", "new"] {
        issuer.once("", Response::ok(json!({"access_token": token})));
    }
    let settings =
        json!({"smtp_url": url, "token_url": issuer.url(), "client_id": "a", "refresh_token": "SECRET"});
    let done = Delivery::Done(json!({"id": "<key-1@town.example>"}));
    assert_eq!(send(&configured(settings).unwrap()).await, done);
    let count = |start| heard.borrow().iter().filter(|line| line.starts_with(start)).count();
    assert_eq!((issuer.requests("").len(), count("AUTH XOAUTH2 "), count("DATA")), (2, 2, 1));
}

#[tokio::test]
async fn no_password_is_sent_where_tls_is_required_and_missing() {
    let (url, heard) = smtp("none", "").await;
    let email = configured(json!({"smtp_url": format!("{url}?tls=required"), "password": "SECRET"})).unwrap();
    assert!(matches!(send(&email).await, Delivery::Refused { reason } if reason.contains("STARTTLS")));
    assert_eq!(*heard.borrow(), ["EHLO town.example\r\n"]);

    use server::Security::{None as Plain, StartTls, Tls};
    for (url, security, port) in [
        ("smtp://mail.example", StartTls, 587),
        ("smtp://127.0.0.1.example:25", StartTls, 25),
        ("smtps://mail.example", Tls, 465),
        ("smtp://[::1]:25", Plain, 25),
    ] {
        let server = Server::parse("smtp", (587, 465), url, None).unwrap();
        assert_eq!((server.security, server.port), (security, port), "{url}");
    }
}

#[test]
fn wrong_settings_are_named() {
    for (settings, key) in [
        (json!({"smtp_url": "smtp://desk:SECRET@mail.example"}), "smtp_url"),
        (json!({"smtp_url": "mail.example:587"}), "smtp_url"),
        (json!({"smtp_url": "smtp://a", "character": "desk"}), "imap_url"),
        (json!({"smtp_url": "smtp://a", "username": "desk"}), "password"),
        (json!({"smtp_url": "smtp://a", "ca_certificate": "/etc/ca.pem"}), "ca_certificate"),
    ] {
        let error = configured(settings).err().unwrap().to_string();
        assert!(error.contains(key) && !error.contains("SECRET"), "{error}");
    }
    let unset = Email::new(None, client(), Path::new("unused")).unwrap();
    assert!(unset.route("send_mail", &json!({})).unwrap_err().contains("[connectors.email]"));
}
