//! What the admin, account and auditor pages rely on.

use countersign_platform::*;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::{rig::*, sign_in::PASSWORD};

fn values(values: Value) -> Chosen {
    serde_json::from_value(json!({ "values": values })).unwrap()
}

async fn without_admins() -> Rig {
    let rig = Rig::new(MAIL).await;
    assert_eq!(rig.operator.set_up_path().await.unwrap(), None);
    for name in ["ada", "abe"] {
        rig.change(json!({ "change": "groups", "email": email(name), "remove": ["admins"] })).await;
    }
    rig
}

async fn set_up_secret(rig: &Rig) -> String {
    rig.operator.set_up_path().await.unwrap().unwrap().replace("/set-up/", "")
}

#[tokio::test]
async fn set_up_links_make_one_admin_between_them_on_any_node() {
    let mut rig = without_admins().await;
    let expired = set_up_secret(&rig).await;
    rig.pass(25 * HOUR).await;
    let (first_node, first) = (rig.platform().clone(), set_up_secret(&rig).await);
    rig.restart().await;
    let (node, second) = (rig.platform(), set_up_secret(&rig).await);
    let extended = expired.replacen('.', ".9", 1);
    for void in ["", "a.b.c", &expired, &extended] {
        refused(
            node.make_first_admin(void, &email("new"), "New", PASSWORD, &Client::default()).await,
            401,
            "no longer valid",
        );
    }
    refused(
        node.make_first_admin(&first, &email("new"), "New", "short", &Client::default()).await,
        422,
        "password",
    );
    refused(
        node.make_first_admin(&first, &email("ann"), "Ann", PASSWORD, &Client::default()).await,
        422,
        "already",
    );

    let (one, other) = (email("one"), email("other"));
    let client = Client::default();
    let (a, b) = tokio::join!(
        node.make_first_admin(&first, &one, "One", PASSWORD, &client),
        first_node.make_first_admin(&second, &other, "Other", PASSWORD, &client)
    );
    assert_ne!(a.is_ok(), b.is_ok());
    let admin = node.actor_by_session(a.or(b).unwrap().reveal()).await.unwrap();
    assert!(node.is_only_admin(&admin));
    node.sign_in(admin.email(), PASSWORD, &Client::default()).await.unwrap();
    rig.change(json!({ "change": "suspend", "email": admin.email() })).await;
    for secret in [first, second] {
        refused(first_node.check_set_up_link(&secret).await, 401, "no longer valid");
    }
}

#[tokio::test]
async fn the_first_admin_staffs_characters_with_their_password_all_or_nothing() {
    let rig = without_admins().await;
    let platform = rig.platform();
    platform
        .make_first_admin(&set_up_secret(&rig).await, &email("eve"), "Eve", PASSWORD, &Client::default())
        .await
        .unwrap();
    let eve = rig.web("eve").await;
    let approver = Recruit { name: None, groups: ["approvers".to_owned()].into() };
    let mut staffing = Staffing::default();
    staffing.people.extend([email("kim"), "nonsense".to_owned()].map(|email| (email, approver.clone())));
    refused(platform.staff_installation(&eve, "wrong", &staffing).await, 422, "password");
    refused(platform.staff_installation(&rig.token("eve").await, PASSWORD, &staffing).await, 422, "password");
    refused(platform.staff_installation(&eve, PASSWORD, &staffing).await, 422, "nonsense");
    assert!(rig.operator.people().await.unwrap().iter().all(|person| person.email != email("kim")));

    staffing.people.remove("nonsense");
    let links = platform.staff_installation(&eve, PASSWORD, &staffing).await.unwrap();
    assert_eq!(platform.peek_link(links[0].1.reveal()).await.unwrap().email, email("kim"));
    rig.approve("kim", rig.open("sam", json!({})).await).await.unwrap();
}

#[tokio::test]
async fn powerful_tokens_need_the_role_and_a_recent_sign_in() {
    let rig = Rig::new(MAIL).await;
    let (platform, ann) = (rig.platform(), rig.web("ann").await);
    let secret = platform.create_own_token(&ann, "bot", &[Scope::Approve]).await.unwrap();
    refused(platform.create_own_token(&ann, "bot", &[Scope::Read]).await, 422, "already");
    refused(platform.create_own_token(&ann, "x", &[Scope::Admin]).await, 422, "your groups");
    refused(
        platform.create_own_token(&rig.web("sam").await, "x", &[Scope::Approve]).await,
        422,
        "your groups",
    );
    let bot = platform.actor_by_token(secret.reveal()).await.unwrap();
    refused(platform.create_own_token(&bot, "x", &[Scope::Read]).await, 403, "cannot make");
    rig.pass(HOUR).await;
    refused(platform.create_own_token(&ann, "x", &[Scope::Approve]).await, 422, "ten minutes");
    platform.create_own_token(&ann, "x", &Scope::DEFAULT).await.unwrap();

    let id = platform.own_tokens(&bot)[0].id;
    refused(platform.revoke_token(&rig.web("art").await, id).await, 404, "token");
    platform.revoke_token(&rig.web("ada").await, id).await.unwrap();
    assert!(platform.actor_by_token(secret.reveal()).await.is_err());
}

#[tokio::test]
async fn a_successor_gets_only_what_they_could_approve() {
    let rig = Rig::new(PAYMENT).await;
    let (platform, ann) = (rig.platform(), rig.web("ann").await);
    for opener in ["sam", "max"] {
        let case = rig.open(opener, json!({ "amount": 5 })).await;
        platform.claim(&ann, rig.action(case).await.id).await.unwrap();
    }
    let (ada, max) = (rig.web("ada").await, rig.web("max").await.id());
    assert_eq!((platform.person(&ada, ann.id()).await.unwrap().approvals, rig.inbox("art").await), (2, 0));
    refused(platform.suspend(&rig.web("sam").await, ann.id(), Some(max)).await, 403, "Only admins");
    let handed = platform.suspend(&ada, ann.id(), Some(max)).await.unwrap();
    assert_eq!(handed, HandedOver { given: 1, returned: 1 });
    assert_eq!((rig.inbox("max").await, rig.inbox("art").await), (1, 1));
}

#[tokio::test]
async fn stuck_work_shows_held_actions_and_approvals_that_nobody_can_give() {
    let rig = Rig::new(MAIL).await;
    let stuck = async || {
        let piles = rig.platform().stuck_work(&rig.web("ada").await).await.unwrap();
        piles.into_iter().map(|pile| (pile.obstacle, pile.count, pile.cases.len())).collect::<Vec<_>>()
    };
    rig.open("sam", json!({})).await;
    assert_eq!(stuck().await, []);
    rig.change(json!({ "change": "stop", "target": "all" })).await;
    for _ in 0..6 {
        rig.approve("ann", rig.open("sam", json!({})).await).await.unwrap();
    }
    assert_eq!(stuck().await, [(Obstacle::Held, 6, 5)]);
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    rig.set(json!({ "oversight": { "approvers": "nobody" } })).await;
    let unstaffed = (Obstacle::NoApprover { character: "Test".to_owned(), risk: Risk::Medium }, 1, 1);
    assert_eq!(stuck().await, std::slice::from_ref(&unstaffed));
    // The reminder falls due, and no worker runs.
    rig.clock().advance(25 * HOUR);
    assert_eq!(stuck().await, [unstaffed, (Obstacle::Overdue { lane: "clock".to_owned() }, 1, 1)]);
    refused(rig.platform().stuck_work(&rig.web("ann").await).await, 403, "Only admins");
}

#[tokio::test]
async fn a_failed_step_counts_as_stuck_after_a_day() {
    let rig =
        Rig::new("steps: [{ id: mail, action: bank.mail, with: { to: '${{ input.missing }}' } }]").await;
    let case = rig.open("sam", json!({})).await;
    assert!(rig.platform().stuck_work(&rig.web("ada").await).await.unwrap().is_empty());
    rig.pass(25 * HOUR).await;
    let stuck = rig.platform().stuck_work(&rig.web("ada").await).await.unwrap();
    assert_eq!((&stuck[0].obstacle, stuck[0].cases[0].0), (&Obstacle::Untouched(TaskKind::Failed), case));
}

#[tokio::test]
async fn an_edit_of_an_older_version_collides_only_where_both_changed() {
    let rig =
        Rig::new("steps: [{ id: mail, action: bank.mail, with: { to: '${{ settings.closing }}' } }]").await;
    rig.set(json!({ "values": { "greeting": "Hi" } })).await;
    let (platform, ada) = (rig.platform(), rig.web("ada").await);
    let merged =
        platform.merge_settings(&ada, "test", 0, &values(json!({ "closing": "Bye" }))).await.unwrap();
    assert_eq!((merged.collisions.len(), &merged.whole.values["greeting"]), (0, &json!("Hi")));
    let previews = platform.preview_settings(&ada, "test", &merged.whole.values).unwrap();
    assert_eq!(previews[0].payload, Ok(json!({ "to": "Bye" })));

    let merged =
        platform.merge_settings(&ada, "test", 0, &values(json!({ "greeting": "Dear" }))).await.unwrap();
    let theirs = &merged.collisions[0];
    assert_eq!(
        [&theirs.before["greeting"], &theirs.after["greeting"], &merged.whole.values["greeting"]],
        ["Hello", "Hi", "Dear"]
    );
}

#[tokio::test]
async fn an_auditor_verifies_in_the_background_and_exports() {
    let rig = Rig::new(MAIL).await;
    rig.add("ida", "auditors").await;
    let (platform, ida) = (rig.platform(), rig.web("ida").await);
    let verify = async || {
        assert!(platform.start_verification(&ida).unwrap());
        assert!(!platform.start_verification(&ida).unwrap(), "one at a time");
        rig.idle().await;
        platform.ledger_state(&ida).await.unwrap().last_verification.unwrap().finding
    };
    refused(platform.start_verification(&rig.web("ada").await), 403, "Only auditors");
    let export = platform.export_ledger(&ida).await.unwrap().try_concat().await.unwrap();
    let entries = countersign_ledger::verify_export(&export[..], &Default::default()).unwrap().entries;
    assert_eq!(verify().await, Finding::Sound { entries });
    assert_eq!(platform.ledger_state(&ida).await.unwrap().witnessed, Ok(Some(entries)));

    rig.database.execute("UPDATE ledger_entries SET person = 'x' WHERE number = 2").await.unwrap();
    assert!(matches!(verify().await, Finding::Faulty(why) if why.contains("entry 2 was changed")));
    assert!(rig.alarms().await.contains("fails verification"));
    assert!(platform.export_ledger(&ida).await.unwrap().try_concat().await.is_err());
}
