//! Settings, and what one admin cannot do alone.

use countersign_platform::*;
use countersign_types::Id;
use serde_json::{Value, json};

use crate::rig::*;

async fn change(rig: &Rig, name: &str, change: Value) -> Result<Outcome> {
    rig.platform().change(&rig.web(name).await, serde_json::from_value(change).unwrap()).await
}

fn settings(based_on: u64, changes: Value) -> Value {
    json!({ "change": "settings", "character": "test", "based_on": based_on, "changes": changes })
}

#[track_caller]
fn requested(outcome: Result<Outcome>) -> Id {
    match outcome.unwrap() {
        Outcome::Requested(request) => request.id,
        other => panic!("it did not wait: {other:?}"),
    }
}

async fn values(rig: &Rig) -> Value {
    rig.operator.settings("test").await.unwrap().values
}

#[tokio::test]
async fn neither_of_two_admins_can_come_to_approve_alone() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 5 })).await;
    let (id, digest) = (rig.action(case).await.id, rig.action(case).await.digest.to_string());
    // What one admin may do alone gives a second identity and a group, but no authority.
    change(
        &rig,
        "ada",
        json!({ "change": "add_person", "email": email("puppet"), "groups": ["staff", "friends"] }),
    )
    .await
    .unwrap();
    for name in ["abe", "art", "sue"] {
        change(&rig, "ada", json!({ "change": "suspend", "email": email(name) })).await.unwrap();
    }

    for attempt in [
        json!({ "change": "groups", "email": email("ada"), "add": ["approvers"] }),
        json!({ "change": "groups", "email": email("ada"), "add": ["staff"] }),
        json!({ "change": "groups", "email": email("puppet"), "add": ["approvers"] }),
        json!({ "change": "groups", "email": email("puppet"), "add": ["admins"] }),
        // She could then reinstate Sue alone, as the missing second admin.
        json!({ "change": "groups", "email": email("sue"), "add": ["admins"] }),
        json!({ "change": "add_person", "email": email("second"), "groups": ["approvers"] }),
        json!({ "change": "add_person", "email": email("third"), "groups": ["admins"] }),
        json!({ "change": "groups", "email": email("abe"), "remove": ["admins"] }),
        json!({ "change": "reinstate", "email": email("art") }),
        json!({ "change": "reset_credentials", "email": email("ann") }),
        json!({ "change": "reset_credentials", "email": email("abe") }),
        settings(0, json!({ "oversight": { "approvers": "friends" } })),
        settings(0, json!({ "oversight": { "autonomy": "autopilot" } })),
        settings(0, json!({ "oversight": { "makers_may_approve": true } })),
        settings(0, json!({ "values": { "cut_off": 1001 } })),
    ] {
        let request = requested(change(&rig, "ada", attempt).await);
        refused(
            rig.platform().decide_request(&rig.web("ada").await, request, true).await,
            403,
            "Another admin",
        );
        refused(
            rig.platform().decide_request(&rig.web("puppet").await, request, true).await,
            403,
            "Only admins",
        );
    }

    // Nor by a token of her own, the first run's ways, or a hand-over.
    let (platform, password) = (rig.platform(), "a long enough password");
    let secret = platform.create_own_token(&rig.web("ada").await, "all", &Scope::ALL).await.unwrap();
    let token = platform.actor_by_token(secret.reveal()).await.unwrap();
    refused(
        platform.decide_request(&token, platform.requests(&token).unwrap()[0].id, true).await,
        403,
        "Another admin",
    );
    refused(
        platform.create_own_token(&rig.web("puppet").await, "x", &[Scope::Approve]).await,
        422,
        "your groups",
    );
    platform.set_password(&rig.web("ada").await, "", password, &Default::default()).await.unwrap();
    let promotion = Recruit { name: None, groups: ["approvers".to_owned()].into() };
    let staffing = Staffing { people: [(email("ada"), promotion)].into(), ..Staffing::default() };
    refused(
        platform.staff_installation(&rig.web("ada").await, password, &staffing).await,
        403,
        "another admin",
    );
    assert_eq!(rig.operator.set_up_path().await.unwrap(), None);
    for (holder, successor) in [("ann", "ada"), ("max", "puppet")] {
        let (holder, successor) = (rig.web(holder).await, rig.web(successor).await);
        platform.claim(&holder, id).await.unwrap();
        let handed =
            platform.suspend(&rig.web("ada").await, holder.id(), Some(successor.id())).await.unwrap();
        assert_eq!(handed, HandedOver { given: 0, returned: 1 });
    }

    let delegation = NewDelegation {
        to: email("puppet"),
        character: "test".to_owned(),
        starts_at: None,
        ends_at: rig.platform().now() + HOUR,
    };
    refused(rig.platform().delegate(&rig.web("ada").await, &delegation).await, 403, "approvers may delegate");
    let decision = Decision { verdict: Verdict::Approve, digest, comment: None, manner: Manner::Alone };
    refused(rig.platform().decide(&rig.web("ada").await, id, &decision).await, 404, "no such case");
    refused(rig.platform().decide(&rig.web("puppet").await, id, &decision).await, 403, "not an approver");
    assert_eq!(rig.effects().len(), 0);
}

#[tokio::test]
async fn a_tightening_applies_at_once_and_a_loosening_when_a_second_admin_agrees() {
    let rig = Rig::new(PAYMENT).await;
    refused(
        change(&rig, "sam", settings(0, json!({ "values": { "cut_off": 1 } }))).await,
        403,
        "Only admins",
    );
    refused(
        change(&rig, "ada", settings(0, json!({ "values": { "cut_off": -1 } }))).await,
        422,
        "`values.cut_off`",
    );
    refused(
        change(&rig, "ada", settings(0, json!({ "values": { "cutoff": 1 } }))).await,
        422,
        "`values.cutoff`",
    );
    change(&rig, "ada", settings(0, json!({ "values": { "cut_off": 10 } }))).await.unwrap();
    let request = requested(change(&rig, "ada", settings(1, json!({ "values": { "cut_off": 20 } }))).await);
    assert_eq!(values(&rig).await["cut_off"], 10);

    rig.platform().decide_request(&rig.web("abe").await, request, true).await.unwrap();
    refused(
        rig.platform().decide_request(&rig.web("abe").await, request, true).await,
        409,
        "no longer waiting",
    );
    assert_eq!(values(&rig).await["cut_off"], 20);
    assert_eq!(rig.entries(request, "request.approved").await[0]["way"], "second_admin");
    let case = rig.open("sam", json!({ "amount": 15 })).await;
    assert_eq!(
        (rig.action(case).await.risk, rig.case(case).await.steps[0].settings_version),
        (Risk::High, Some(2))
    );
}

#[tokio::test]
async fn an_only_admin_confirms_by_signing_in_again() {
    let rig = Rig::new(MAIL).await;
    rig.change(json!({ "change": "groups", "email": email("abe"), "remove": ["admins"] })).await;
    refused(
        change(&rig, "ada", json!({ "change": "suspend", "email": email("ada") })).await,
        422,
        "last admin",
    );
    let ada = rig.web("ada").await;
    let grant =
        serde_json::from_value(json!({ "change": "groups", "email": email("sam"), "add": ["approvers"] }))
            .unwrap();
    let request = requested(rig.platform().change(&ada, grant).await);
    refused(rig.platform().decide_request(&ada, request, true).await, 403, "Sign in again");
    refused(
        rig.platform().decide_request(&rig.token("ada").await, request, true).await,
        403,
        "Sign in again",
    );

    rig.platform().decide_request(&rig.web("ada").await, request, true).await.unwrap();
    assert_eq!(rig.entries(request, "request.approved").await[0]["way"], "signed_in_again");
    rig.approve("sam", rig.open("sue", json!({})).await).await.unwrap();
}

#[tokio::test]
async fn two_admins_who_edit_at_once_on_two_nodes_lose_nothing() {
    let mut rig = Rig::new(MAIL).await;
    let first_node = rig.platform().clone();
    rig.restart().await;
    let (ada, abe) = (rig.web("ada").await, rig.web("abe").await);
    let edit = |changes| serde_json::from_value(settings(0, json!({ "values": changes }))).unwrap();
    let (first, second) = tokio::join!(
        first_node.change(&ada, edit(json!({ "greeting": "Hi" }))),
        rig.platform().change(&abe, edit(json!({ "closing": "Bye" })))
    );
    first.and(second).unwrap();
    refused(first_node.change(&abe, edit(json!({ "greeting": "Dear" }))).await, 409, "`greeting`");
    assert_eq!(values(&rig).await, json!({ "cut_off": 1000, "greeting": "Hi", "closing": "Bye" }));
}

#[tokio::test]
async fn history_keeps_every_version_and_rolling_back_cannot_loosen_alone() {
    let rig = Rig::new(PAYMENT).await;
    for (version, values) in (0..).zip([json!({ "cut_off": 10 }), json!({ "greeting": "Hi" })]) {
        change(&rig, "ada", settings(version, json!({ "values": values }))).await.unwrap();
    }
    let (platform, ada) = (rig.platform(), async || rig.web("ada").await);
    platform.roll_back_settings(&ada().await, "test", 1, 2).await.unwrap();
    assert_eq!(values(&rig).await, json!({ "cut_off": 10, "greeting": "Hello", "closing": "Yours" }));
    requested(platform.roll_back_settings(&ada().await, "test", 0, 3).await);

    let history = platform.settings_history(&ada().await, "test").await.unwrap();
    let history: Vec<_> = history
        .iter()
        .map(|past| format!("{} {} {}", past.version, past.by, past.changed.concat()))
        .collect();
    assert_eq!(history, ["3 ada values.greeting", "2 ada values.greeting", "1 ada values.cut_off"]);
}

#[tokio::test]
async fn leaving_a_group_that_a_policy_restricts_is_a_loosening() {
    let mut files = package(MAIL);
    files.insert(
        "policies.cedar".to_owned(),
        r#"forbid (principal in Group::"trainees", action == Action::"decide", resource);"#.to_owned(),
    );
    let rig = Rig::with(files).await;
    rig.add("ann", "trainees").await;
    requested(
        change(&rig, "ada", json!({ "change": "groups", "email": email("ann"), "remove": ["trainees"] }))
            .await,
    );
}
