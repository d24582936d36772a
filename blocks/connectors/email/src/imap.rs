//! Reads a mailbox without changing it.

use std::{sync::Arc, time::Duration};

use async_imap::{Authenticator, Client, error::Error, types::Fetch};
use countersign_blocks::{Channel, ChannelInfo, Polled, Reply, Trouble, async_trait};
use countersign_http::{ExposeSecret, Failure, SecretString};
use countersign_office::{Inbox, LARGEST_MAIL, Progress, Raw, is_full};
use countersign_types::{Digest, Timestamp};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{sync::Mutex, time::timeout};

use crate::{
    login::Login,
    server::{Security, Server, Stream},
};

const BATCH: usize = 25;
const TO_ANSWER: Duration = Duration::from_secs(30);

type Session = async_imap::Session<Box<dyn Stream>>;

pub struct Imap {
    pub server: Server,
    pub login: Arc<Login>,
    pub folder: String,
    pub inbox: Inbox,
    pub timeout: Duration,
    /// Only the connection, so that each poll need not sign in.
    pub idle: Mutex<Option<Session>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor {
    validity: u32,
    /// The last that was dealt with.
    uid: u32,
    progress: Progress,
    /// After the mailbox was renumbered: up to this UID, mail is new only if it came since this time.
    renumbered: Option<(u32, i64)>,
}

impl Imap {
    pub async fn check(&self) -> Result<u32, Failure> {
        let (mut session, mailbox) = self.open().await?;
        let _ = timeout(Duration::from_secs(1), session.logout()).await;
        Ok(mailbox.exists)
    }

    async fn open(&self) -> Result<(Session, async_imap::types::Mailbox), Failure> {
        let open = async {
            let mut session = self.login.attempt(|secret| self.sign_in(secret)).await?;
            self.examine(&mut session).await.map(|mailbox| (session, mailbox))
        };
        timeout(TO_ANSWER, open).await.map_err(|_| self.server.silent())?
    }

    async fn examine(&self, session: &mut Session) -> Result<async_imap::types::Mailbox, Failure> {
        match session.examine(&self.folder).await {
            Ok(mailbox) if mailbox.uid_validity.is_some() => Ok(mailbox),
            Err(Error::No(_) | Error::Bad(_)) => {
                Err(Failure::not_now(format!("The IMAP server cannot open the folder {}.", self.folder)))
            }
            _ => Err(broke_off(())),
        }
    }

    async fn sign_in(&self, secret: SecretString) -> Result<Session, Failure> {
        let (mut socket, starts_tls) =
            (self.server.connect().await?, self.server.security == Security::StartTls);
        if starts_tls {
            let mut plain = Client::new(socket);
            plain.read_response().await.map_err(broke_off)?;
            plain.run_command_and_check_ok("STARTTLS", None).await.map_err(|error| match error {
                Error::No(_) | Error::Bad(_) => self.server.without_tls(),
                other => broke_off(other),
            })?;
            socket = plain.into_inner();
        }
        let mut client = Client::new(self.server.secure(socket).await?);
        if !starts_tls {
            client.read_response().await.map_err(broke_off)?;
        }
        let (user, secret) = (&self.login.username, secret.expose_secret());
        let session = if self.login.is_token() {
            client.authenticate("XOAUTH2", Once(format!("user={user}\x01auth=Bearer {secret}\x01\x01"))).await
        } else if user.is_ascii() && secret.is_ascii() {
            client.login(user, secret).await
        } else {
            client.authenticate("PLAIN", Once(format!("\0{user}\0{secret}"))).await
        };
        session.map_err(|(error, _)| match error {
            Error::No(said) if said.to_uppercase().contains("UNAVAILABLE") => broke_off(()),
            Error::No(_) | Error::Bad(_) | Error::Validate(_) => self.server.rejects_us(),
            other => broke_off(other),
        })
    }

    async fn reopen(&self) -> Result<(Session, async_imap::types::Mailbox), Failure> {
        let idle = self.idle.lock().await.take();
        if let Some(mut session) = idle
            && let Ok(Ok(mailbox)) = timeout(TO_ANSWER, self.examine(&mut session)).await
        {
            return Ok((session, mailbox));
        }
        self.open().await
    }
}

#[async_trait]
impl Channel for Imap {
    fn info(&self) -> &ChannelInfo {
        &self.inbox.info
    }

    async fn poll(&self, cursor: Option<&str>) -> Result<Polled, Trouble> {
        let before: Option<Cursor> = cursor.and_then(|cursor| serde_json::from_str(cursor).ok());
        let (mut session, mailbox) = self.reopen().await?;
        let validity = mailbox.uid_validity.unwrap_or_default();
        let next =
            mailbox.uid_next.ok_or_else(|| Trouble::lasting("The IMAP server does not report UIDNEXT."))?;
        let last = next.saturating_sub(1);
        let mut cursor = match before {
            None => Cursor { validity, uid: last, progress: Progress::begin(), renumbered: None },
            Some(same) if same.validity == validity => same,
            Some(old) => {
                let since = old.progress.resume_at();
                Cursor { validity, uid: 0, renumbered: Some((last, since)), ..old }
            }
        };
        let (from, mut mails) = (cursor.uid, Vec::new());
        if from < last {
            let taken = timeout(self.timeout, take(&mut session, &mut cursor)).await;
            mails = taken.map_err(|_| self.server.silent())??;
        }
        *self.idle.lock().await = Some(session);
        self.inbox.polled(mails, &cursor, before.is_some() && cursor.uid == from).await
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        self.inbox.reply(reply)
    }
}

/// The library ends a failed command like an empty one, so the cursor passes only what was seen.
async fn take(session: &mut Session, cursor: &mut Cursor) -> Result<Vec<Raw>, Failure> {
    let mut query = format!("UID {}:*", cursor.uid + 1);
    let renumbered = cursor.renumbered.filter(|&(old, _)| cursor.uid < old);
    if let Some((old, since)) = renumbered {
        // A search knows only days, in the server's time zone.
        let day = Timestamp::from_micros((since - 86_400) * 1_000_000).utc().format("%d-%b-%Y");
        query += &format!(" OR SINCE {day} NOT UID 1:{old}");
    }
    let found = session.uid_search(query).await.map_err(broke_off)?;
    // `n:*` includes the last mail even when that is below n.
    let mut uids: Vec<_> = found.into_iter().filter(|&uid| uid > cursor.uid).collect();
    uids.sort_unstable();
    let mut mails = Vec::new();
    for uid in uids.into_iter().take(BATCH) {
        let about = fetch(session, uid, "RFC822.SIZE INTERNALDATE", |part| part.size.is_some()).await?;
        let came = about.internal_date().map(|date| date.timestamp());
        if renumbered.is_none_or(|(old, since)| uid > old || came.is_none_or(|came| came >= since)) {
            let whole = about.size.is_some_and(|size| size as usize <= LARGEST_MAIL);
            let bytes = |part: &Fetch| part.body().or(part.header()).map(<[u8]>::to_vec);
            let section = if whole { "BODY.PEEK[]" } else { "BODY.PEEK[HEADER]" };
            let mail = fetch(session, uid, section, |part| part.body().or(part.header()).is_some()).await?;
            let bytes = bytes(&mail).unwrap_or_default();
            // Unlike a UID, this outlasts a renumbering. Unlike a Message-ID, no other mail has it.
            mails.push(Raw { id: Digest::of(&[&bytes]).to_string(), bytes, whole });
        }
        cursor.uid = uid;
        cursor.progress.saw(came.unwrap_or_default());
        if is_full(&mails) {
            break;
        }
    }
    Ok(mails)
}

async fn fetch(
    session: &mut Session,
    uid: u32,
    items: &str,
    is_it: fn(&Fetch) -> bool,
) -> Result<Fetch, Failure> {
    let parts = session.uid_fetch(uid.to_string(), format!("(UID {items})")).await.map_err(broke_off)?;
    let parts: Vec<_> = parts.try_collect().await.map_err(broke_off)?;
    let found = parts.into_iter().find(|part| part.uid == Some(uid) && is_it(part));
    found.ok_or_else(|| {
        Failure::not_now(format!("The IMAP server did not hand over the mail with UID {uid}."))
    })
}

/// The library's errors can quote mail, so none is passed on.
fn broke_off<E>(_: E) -> Failure {
    Failure::not_now("The IMAP server broke off, or is not available.")
}

/// A second challenge reports an error, and wants an empty answer.
struct Once(String);

impl Authenticator for Once {
    type Response = String;

    fn process(&mut self, _challenge: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}
