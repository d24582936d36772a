//! What an MCP client can and cannot do. tests/browser has the protocol, with the official client.

use countersign_packages::OperationRef;
use countersign_platform::*;
use serde_json::json;

use crate::{conversations::says, records, rig::*};

fn bank(operation: &str) -> OperationRef {
    OperationRef { block: "bank".to_owned(), operation: operation.to_owned() }
}

impl Rig {
    async fn client(&self, name: &str, scopes: &[Scope]) -> Actor {
        let token = self.operator.create_token(&email(name), scopes).await.unwrap();
        self.platform().actor_by_token(token.reveal()).await.unwrap().over_mcp().unwrap()
    }
}

#[tokio::test]
async fn no_scope_lets_a_client_decide_and_only_its_own_lets_it_propose() {
    let rig = Rig::new(MAIL).await;
    rig.add("max", "admins auditors").await;
    let (platform, case) = (rig.platform(), rig.open("sam", json!({})).await);
    let (all, action) = (rig.client("max", &Scope::ALL).await, rig.action(case).await);
    for verdict in [Verdict::Approve, Verdict::Reject, Verdict::RequestChanges] {
        refused(rig.decide_as(&all, &action, verdict).await, 403, "over MCP");
    }
    refused(platform.edit(&all, action.id, &action.digest.to_string(), &json!({})).await, 403, "over MCP");
    refused(platform.change(&all, Change::Suspend { email: email("sam") }).await, 403, "over MCP");

    let ordinary = rig.client("max", &Scope::DEFAULT).await;
    let new = || NewCase { character: "test".to_owned(), input: json!({}), ..NewCase::default() };
    platform.case(&ordinary, case).await.unwrap();
    refused(platform.open_case(&ordinary, new()).await, 403, "`propose`");
    refused(platform.propose_action(&ordinary, case, &bank("mail"), &json!({})).await, 403, "`propose`");
    assert!(platform.offers(&ordinary).iter().all(Offer::only_reads));
    refused(platform.read_with(&all, &bank("mail"), &json!({}), None).await, 404, "operation");
    let outsider = rig.client("ada", &Scope::ALL).await;
    refused(platform.propose_action(&outsider, case, &bank("mail"), &json!({})).await, 404, "case");
    assert!(platform.offers(&outsider).is_empty() && rig.effects().is_empty());

    // A policy that was written against tokens holds for them here too.
    for channel in ["api", "mcp"] {
        let mut files = package(MAIL);
        let policy = format!(
            r#"forbid (principal, action == Action::"open_case", resource) when {{ context.channel == "{channel}" }};"#
        );
        files.insert("policies.cedar".to_owned(), policy);
        assert_eq!(rig.install(files).await, None);
        refused(platform.open_case(&rig.client("max", &Scope::ALL).await, new()).await, 403, "staff");
    }
}

#[tokio::test]
async fn a_proposal_waits_on_autopilot_at_the_workflows_highest_risk_with_its_person_as_a_maker() {
    let rig = Rig::new(PAYMENT).await;
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    let (platform, case) = (rig.platform(), rig.open("sam", json!({ "amount": 5 })).await);
    let (client, payload) = (rig.client("max", &Scope::ALL).await, json!({ "to": "stranger", "amount": 9 }));
    refused(platform.propose_action(&client, case, &bank("mail"), &payload).await, 403, "does not act with");
    refused(
        platform.propose_action(&client, case, &bank("pay"), &json!({ "amount": "x" })).await,
        422,
        "amount",
    );
    let id = platform.propose_action(&client, case, &bank("pay"), &payload).await.unwrap();
    rig.idle().await;

    let view = platform.approval(&rig.web("ann").await, id).await.unwrap();
    assert_eq!(
        (view.action.risk, view.action.by_client, view.steered),
        (Risk::Critical, true, vec!["to".to_owned()])
    );
    refused(rig.approve("max", case).await, 403, "helped to make");
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects().len(), 0);
    rig.approve("art", case).await.unwrap();
    assert_eq!(platform.propose_action(&client, case, &bank("pay"), &payload).await.unwrap(), id);
    rig.idle().await;
    assert_eq!(rig.effects(), [payload]);
    assert!(rig.entries(case, "case.client_acted").await[0]["via"].as_str().unwrap().starts_with("mcp:"));
}

#[tokio::test]
async fn an_approvers_client_neither_sends_a_reply_nor_writes_a_record_by_itself() {
    let rig = Rig::with(records::suppliers()).await;
    let (platform, client) = (rig.platform(), rig.client("max", &Scope::ALL).await);
    let values = json!({ "town": "Ely" }).as_object().cloned();
    records::write(&rig, "sam", "acme", json!({ "values": { "name": "Acme" } })).await.unwrap();
    let write = RecordWrite { kind: "supplier".to_owned(), key: "acme".to_owned(), values, version: None };
    let Written::Proposed { case } = platform.write_record(&client, "test", &write).await.unwrap() else {
        panic!()
    };
    rig.idle().await;
    assert_eq!(records::read(&rig, "acme").await.unwrap().get("town"), None);
    rig.approve("ann", case).await.unwrap();
    assert_eq!(records::read(&rig, "acme").await.unwrap()["town"], "Ely");

    let rig = Rig::new(MAIL).await;
    rig.hear(says("rita", "Hello")).await;
    let (client, case) = (rig.client("max", &Scope::ALL).await, rig.all_cases().await[0]);
    let (id, state) = rig.platform().write_reply(&client, case, "Dear Rita").await.unwrap();
    assert!(
        state == ActionState::Pending && rig.platform().approval(&client, id).await.unwrap().action.by_client
    );
    let listed = [(id, rig.action(case).await.digest.to_string())];
    let outcome = rig.platform().approve_many(&rig.web("ann").await, &listed, false).await;
    assert!(outcome.unwrap().remove(0).unwrap_err().to_string().contains("A program wrote this"));
}

#[tokio::test]
async fn a_reply_by_a_client_or_by_hand_has_the_risk_of_a_reply_step_that_has_not_run() {
    let rig = Rig::new(
        "steps:
          - { id: check, task: { form: { type: object } } }
          - { id: answer, depends_on: [check], action: conversation.reply, risk: high, with: { text: Noted. } }",
    )
    .await;
    rig.hear(says("rita", "Is my permit granted?")).await;
    let case = rig.all_cases().await[0];
    for (author, text) in [(rig.client("max", &Scope::ALL).await, "Yes."), (rig.web("max").await, "No.")] {
        let (_, state) = rig.platform().write_reply(&author, case, text).await.unwrap();
        assert_eq!((state, rig.action(case).await.risk), (ActionState::Pending, Risk::High), "{text}");
        refused(rig.approve("max", case).await, 403, "helped to make");
    }
}
