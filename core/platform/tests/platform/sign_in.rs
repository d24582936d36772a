//! Passwords, second factors, sessions, and the end of them all.

use std::time::Duration;

use countersign_platform::*;
use futures_util::future::join_all;
use serde_json::json;

use crate::rig::*;

pub const PASSWORD: &str = "a long enough password";
pub const MINUTE: Duration = Duration::from_secs(60);

/// An authenticator app.
pub struct App {
    totp: totp_rs::Totp,
    recovery: Vec<Secret>,
}

fn from(address: &str) -> Client {
    Client { address: Some(address.parse().unwrap()), browser: None }
}

impl Rig {
    pub async fn with_password(&self, name: &str) -> Actor {
        let (actor, client) = (self.web(name).await, Client::default());
        self.actor(&self.platform().set_password(&actor, "", PASSWORD, &client).await.unwrap()).await.unwrap()
    }

    pub async fn actor(&self, session: &Secret) -> Result<Actor> {
        self.platform().actor_by_session(session.reveal()).await
    }

    pub async fn enrol(&self, actor: &Actor) -> App {
        let (platform, client) = (self.platform(), Client::default());
        let offer = platform.offer_second_factor(actor, None).unwrap();
        let mut app =
            App { totp: totp_rs::Totp::from_url(offer.uri.reveal()).unwrap(), recovery: Vec::new() };
        refused(platform.confirm_second_factor(actor, &offer.ticket, "12345", &client).await, 422, "code");
        let code = self.code(&app);
        app.recovery = platform.confirm_second_factor(actor, &offer.ticket, &code, &client).await.unwrap().1;
        refused(platform.confirm_second_factor(actor, &offer.ticket, &code, &client).await, 409, "on offer");
        let again = platform.sign_in_with_code(self.by_link(actor.name()).await.reveal(), &code).await;
        refused(again, 422, "already used");
        app
    }

    pub fn code(&self, app: &App) -> String {
        app.totp.generate(self.platform().now().utc().timestamp() as u64).to_string()
    }

    async fn by_link(&self, name: &str) -> Secret {
        let link = self.operator.create_link(&email(name)).await.unwrap();
        self.platform().sign_in_by_link(link.reveal(), &Client::default()).await.unwrap()
    }

    async fn with_code(&self, name: &str, code: &str) -> Result<Secret> {
        self.platform().sign_in_with_code(self.by_link(name).await.reveal(), code).await
    }
}

#[tokio::test]
async fn a_second_factor_stands_before_every_way_in_and_no_code_works_twice() {
    let rig = Rig::new(PAYMENT).await;
    let (platform, case) = (rig.platform(), rig.open("sam", json!({ "amount": 5000 })).await);
    let earlier = rig.by_link("ann").await;
    let app = rig.enrol(&rig.with_password("ann").await).await;
    assert!(rig.actor(&earlier).await.is_err());

    let waiting = platform.sign_in(&email("ann"), PASSWORD, &Client::default()).await.unwrap();
    assert!(platform.awaits_code(waiting.reveal()).await.unwrap() && rig.actor(&waiting).await.is_err());
    rig.pass(MINUTE * 6).await;
    refused(platform.sign_in_with_code(waiting.reveal(), &rig.code(&app)).await, 401, "too late");

    let code = rig.code(&app);
    let spaced = format!(" {} {}", &code[..3], &code[3..]);
    let raced = join_all([&code, &spaced, &code].map(|code| rig.with_code("ann", code))).await;
    let sessions: Vec<_> = raced.into_iter().flatten().collect();
    assert_eq!(sessions.len(), 1);

    // A new password takes no code, so it must not pass for a new sign-in.
    rig.pass(MINUTE * 16).await;
    let stale = rig.actor(&sessions[0]).await.unwrap();
    let renewed = platform.set_password(&stale, PASSWORD, PASSWORD, &Client::default()).await.unwrap();
    let (stale, action) = (rig.actor(&renewed).await.unwrap(), rig.action(case).await);
    refused(rig.decide_as(&stale, &action, Verdict::Approve).await, 403, "recent sign-in");
    refused(platform.remove_second_factor(&stale).await, 403, "recent sign-in");
    refused(platform.renew_recovery_codes(&rig.token("ann").await).await, 403, "recent sign-in");

    let recovery = app.recovery[0].reveal();
    let fresh = rig.actor(&rig.with_code("ann", &recovery.to_uppercase()).await.unwrap()).await.unwrap();
    refused(rig.with_code("ann", recovery).await, 422, "already used");
    assert_eq!(fresh.view().recovery_codes, Some(9));
    rig.decide_as(&fresh, &action, Verdict::Approve).await.unwrap();
    platform.renew_recovery_codes(&fresh).await.unwrap();
    refused(rig.with_code("ann", app.recovery[1].reveal()).await, 422, "wrong");

    let store = countersign_store::Store::open(&rig.database).await.unwrap();
    let rows = store.fetch(sea_query::Query::select().column("body").from("authority")).await.unwrap();
    let stored: String = rows.iter().map(|row| row.text(0).unwrap()).collect();
    assert!(stored.contains("recovery_codes"));
    assert!(
        !stored.contains(&app.totp.secret().to_base32())
            && !stored.contains(&hex::encode(app.totp.secret().as_bytes()))
    );

    rig.change(json!({ "change": "reset_credentials", "email": email("ann") })).await;
    assert_eq!(rig.web("ann").await.view().recovery_codes, None);
}

#[tokio::test]
async fn guesses_are_limited_across_restarts_and_a_stranger_does_not_lock_the_owner_out() {
    let mut rig = Rig::new(MAIL).await;
    let (ann, stranger) = (email("ann"), from("2001:db8::1"));
    rig.with_password("ann").await;
    let burst = join_all((0..14).map(|_| rig.platform().sign_in(&ann, "wrong", &stranger))).await;
    assert_eq!(burst.iter().filter(|tried| matches!(tried, Err(Error::Unauthenticated(_)))).count(), 10);
    rig.restart().await;
    let platform = rig.platform();
    platform.sign_in(&ann, PASSWORD, &from("192.0.2.1")).await.unwrap();
    refused(platform.sign_in(" ANN@example.org", PASSWORD, &from("2001:db8::2")).await, 429, "15 minutes");
    rig.pass(MINUTE * 15).await;
    platform.sign_in(&ann, PASSWORD, &stranger).await.unwrap();

    // One wrong code is already counted by `enrol`.
    let app = rig.enrol(&rig.web("art").await).await;
    for wrong in [4, 5, 5, 5] {
        for _ in 0..wrong {
            refused(rig.with_code("art", "wrong").await, 422, "wrong");
        }
        refused(rig.with_code("art", app.recovery[0].reveal()).await, 429, "Too many");
        rig.pass(MINUTE * 15).await;
    }
    refused(rig.with_code("art", &rig.code(&app)).await, 429, "tomorrow");
    rig.pass(HOUR * 24).await;
    rig.with_code("art", &rig.code(&app)).await.unwrap();
}

#[tokio::test]
async fn sessions_expire_and_only_their_owner_lists_and_ends_them() {
    let rig = Rig::new(MAIL).await;
    rig.operator.set_up_sign_in(SignInSetup { session_lasts: HOUR, provider: None });
    let (platform, old) = (rig.platform(), rig.by_link("ann").await);
    rig.pass(MINUTE * 40).await;
    let (here, there, art) = (rig.by_link("ann").await, rig.by_link("ann").await, rig.web("art").await);
    let ann = rig.actor(&here).await.unwrap();
    assert_eq!(platform.own_sessions(&ann).await.unwrap().len(), 3);
    refused(platform.own_sessions(&rig.token("ann").await).await, 403, "on the web");

    platform.end_sessions(&art, |session| session.has_secret(there.reveal())).await.unwrap();
    assert!(rig.actor(&there).await.is_ok());
    platform.end_sessions(&ann, |session| session.has_secret(there.reveal())).await.unwrap();
    rig.clock().advance(MINUTE * 20);
    assert!(rig.actor(&there).await.is_err() && rig.actor(&old).await.is_err());
    let left = platform.own_sessions(&ann).await.unwrap();
    assert!(left.len() == 1 && left[0].has_secret(here.reveal()));
}

#[tokio::test]
async fn a_suspension_ends_sessions_tokens_chat_links_and_unspent_votes_for_good() {
    let rig = Rig::new(PAYMENT).await;
    let (platform, session) = (rig.platform(), rig.by_link("ann").await);
    let token = rig.operator.create_token(&email("ann"), &Scope::ALL).await.unwrap();
    rig.link("ann").await;
    rig.open("sam", json!({ "amount": 5 })).await;
    let button = rig.last_told("ann").await.buttons.remove(0).data;
    let large = rig.open("sam", json!({ "amount": 5000 })).await;
    rig.approve("ann", large).await.unwrap();

    for change in [Change::Suspend { email: email("ann") }, Change::Reinstate { email: email("ann") }] {
        rig.operator.change(change).await.unwrap();
        assert!(rig.actor(&session).await.is_err());
        assert!(platform.actor_by_token(token.reveal()).await.is_err());
        assert!(rig.press("ann", &button, true).await.contains("not linked"));
    }
    assert_eq!(rig.approve("art", large).await.unwrap(), ActionState::Pending);
    assert_eq!(rig.effects().len(), 0);
}

#[tokio::test]
async fn an_old_session_or_a_token_does_not_lead_to_a_fresh_sign_in() {
    let rig = Rig::new(MAIL).await;
    let (platform, client) = (rig.platform(), Client::default());
    rig.with_password("art").await;
    let (ada, art) = (rig.web("ada").await, rig.web("art").await);
    rig.clock().advance(MINUTE * 11);
    refused(platform.set_password(&ada, "", PASSWORD, &client).await, 403, "new link");
    refused(platform.set_password(&art, "", PASSWORD, &client).await, 422, "present password");
    let reset = || Change::ResetCredentials { email: email("ada").to_uppercase() };
    for stale in [ada, rig.token("ada").await] {
        refused(platform.change(&stale, reset()).await, 403, "recent sign-in");
    }
    let outcome = platform.change(&rig.with_password("ada").await, reset()).await;
    assert!(matches!(outcome, Ok(Outcome::Applied { link: Some(_) })));
}
