//! Against Dovecot and Mailpit, which tests/servers/mail.sh starts on loopback.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use countersign_blocks::{Inbound, Incoming, Reply};
use countersign_http::stand_in::{Response, StandIn, client};
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::tests::{configured, send};

const PASSWORD: &str = "SECRET\"word\"";

struct Servers {
    script: Child,
    folder: TempDir,
    /// IMAP, IMAPS, SMTP, and Mailpit's API.
    ports: [u16; 4],
    issuer: StandIn,
}

impl Servers {
    async fn start() -> Self {
        let (folder, issuer) = (TempDir::new().unwrap(), StandIn::start().await);
        let free = [(); 4].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port());
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/servers/mail.sh"))
            .arg(folder.path())
            .args(ports.map(|port| port.to_string()))
            .args([PASSWORD, issuer.url()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let said = BufReader::new(script.stdout.take().unwrap()).lines().next();
        let servers = Self { script, folder, ports, issuer };
        assert_eq!(said.map(Result::unwrap).as_deref(), Some("ready"), "the servers did not start");
        servers
    }

    fn settings(&self, changes: Value) -> Email {
        let [imap, _, smtp, _] = self.ports;
        let mut settings = json!({
            "smtp_url": format!("smtp://127.0.0.1:{smtp}?tls=required"),
            "imap_url": format!("imap://127.0.0.1:{imap}?tls=required"),
            "ca_certificate": fs::read_to_string(self.folder.path().join("ca.pem")).unwrap(),
            "username": "desk", "password": PASSWORD, "character": "front",
        });
        let all = settings.as_object_mut().unwrap();
        all.extend(changes.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        configured(settings).unwrap()
    }

    fn maildir(&self) -> std::path::PathBuf {
        self.folder.path().join("home/Maildir")
    }

    fn deliver(&self, name: &str, mail: &str) -> fs::File {
        let draft = self.maildir().join("tmp").join(name);
        fs::write(&draft, format!("From: Ada <ada@example.org>\nMessage-ID: <{name}@example.org>\n{mail}\n"))
            .unwrap();
        let file = fs::File::open(&draft).unwrap();
        fs::rename(draft, self.maildir().join("new").join(name)).unwrap();
        file
    }

    async fn last_sent(&self) -> Value {
        let url = format!("http://127.0.0.1:{}/api/v1/message/latest", self.ports[3]);
        client().get(url).send().await.unwrap().json().await.unwrap()
    }
}

impl Drop for Servers {
    /// Waiting closes the script's input, upon which it stops the servers.
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}

/// Polls until nothing more comes.
async fn drain(email: &Email, cursor: &mut Option<String>) -> Vec<Incoming> {
    let mut mails = Vec::new();
    loop {
        let polled = email.channel().unwrap().poll(cursor.as_deref()).await.unwrap();
        mails.extend(polled.events.into_iter().map(|event| match event {
            Inbound::Message(mail) => *mail,
            _ => unreachable!(),
        }));
        if std::mem::replace(cursor, polled.cursor) == *cursor {
            return mails;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs dovecot, mailpit and openssl"]
async fn a_conversation_runs_over_real_servers() {
    let servers = Servers::start().await;
    let (email, mut cursor) = (servers.settings(json!({})), None);
    let yesterday = std::time::SystemTime::now() - Duration::from_secs(86_400);
    servers.deliver("old", "\nFrom before").set_modified(yesterday).unwrap();
    assert_eq!(email.health().await.unwrap(), "The SMTP server is ready. Mails in INBOX: 1.");
    assert_eq!(drain(&email, &mut cursor).await, []);

    servers.deliver("first", "Subject: Lamp\n\nIt is dark.");
    let unacknowledged = drain(&email, &mut cursor.clone()).await;
    let mut taken = drain(&email, &mut cursor).await;
    assert_eq!(taken, unacknowledged);
    let [first] = &taken[..] else { unreachable!("{taken:?}") };
    let reply = Reply {
        address: &first.address,
        text: "Welche Straße?\n.\nDesk",
        fixed: false,
        late: false,
        subject: first.subject.as_deref(),
        thread: first.thread.as_deref(),
        token: "Tok3n",
    };
    let (operation, payload) = email.channel().unwrap().reply(reply).unwrap();
    let call = Call { operation: &operation, payload: &payload, files: &[], key: "key-2" };
    assert!(matches!(email.perform(call).await, Delivery::Done(_)));
    let sent = servers.last_sent().await;
    let field = |name| sent.get(name).unwrap().as_str().unwrap().trim();
    assert_eq!((field("Subject"), field("Text")), ("Re: Lamp [#cs-Tok3n]", "Welche Straße?\r\n.\r\nDesk"));

    servers.deliver("answer", &format!("In-Reply-To: <{}>\n\nElm Street\n\n> Welche?", field("MessageID")));
    let restarted = servers.settings(json!({"imap_url": format!("imaps://127.0.0.1:{}", servers.ports[1])}));
    let answer = drain(&restarted, &mut cursor).await.pop().unwrap();
    assert_eq!((answer.text.as_str(), &answer.tokens), ("Elm Street", &vec!["Tok3n".to_owned()]));
    taken.push(answer);

    (0..60).for_each(|n| drop(servers.deliver(&format!("many-{n}"), "\nHello")));
    servers.deliver("large", &format!("Subject: Large\n\n{}", "0123456789abcde\n".repeat(41 << 16)));
    let many = drain(&email, &mut cursor).await;
    assert_eq!((many.len(), many.iter().filter(|mail| mail.unreadable.is_some()).count()), (61, 1));
    taken.extend(many);
    let names = ["cur", "new"].into_iter().flat_map(|sub| fs::read_dir(servers.maildir().join(sub)).unwrap());
    assert!(
        !names.map(|entry| entry.unwrap().file_name()).any(|name| name.to_str().unwrap().ends_with(",S"))
    );

    // Without its lists, Dovecot numbers the mailbox anew.
    drop((email, restarted));
    for entry in fs::read_dir(servers.maildir()).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("dovecot.index") || name.starts_with("dovecot.list") || name == "dovecot-uidlist"
        {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    servers.deliver("during", "\nWhile it was renumbered");
    let again = drain(&servers.settings(json!({})), &mut cursor).await;
    assert!(again.len() > 1, "it was not renumbered");
    let new: Vec<_> = again.iter().filter(|mail| !taken.iter().any(|known| known.id == mail.id)).collect();
    assert_eq!(new.iter().map(|mail| &mail.text).collect::<Vec<_>>(), ["While it was renumbered"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs dovecot, mailpit and openssl"]
async fn real_servers_check_our_proof_and_we_check_theirs() {
    let servers = Servers::start().await;
    let poll = async |email: &Email| email.channel().unwrap().poll(None).await;

    servers.issuer.on("/check", |request| match request.param("token") {
        Some("new") => Response::ok(json!({"email": "desk"})),
        _ => Response::json(401, json!({"error": "expired"})),
    });
    for token in ["old", "new"] {
        servers.issuer.once("/token", Response::ok(json!({"access_token": token})));
    }
    let url = format!("{}/token", servers.issuer.url());
    let oauth = json!({"password": null, "token_url": url, "client_id": "a", "client_secret": "SECRET"});
    poll(&servers.settings(oauth)).await.unwrap();
    assert_eq!(servers.issuer.requests("/check").len(), 2);

    let wrong = servers.settings(json!({"password": "SECRET"}));
    assert!(matches!(send(&wrong).await, Delivery::Refused { reason } if reason.contains("password")));
    assert!(poll(&wrong).await.unwrap_err().lasting);

    let untrusting = servers.settings(json!({"ca_certificate": null}));
    assert!(
        matches!(send(&untrusting).await, Delivery::NotNow { reason, .. } if reason.contains("certificate"))
    );
    assert!(poll(&untrusting).await.unwrap_err().reason.contains("certificate"));
}
