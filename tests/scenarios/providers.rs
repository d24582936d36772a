//! Models and connectors that admins enter on the web.

use countersign_http::stand_in::{Response, StandIn};
use reqwest::Method;
use serde_json::json;

use crate::support::{Client, Plan, Visitor, World};

async fn two_admins(plan: Plan) -> (World, Visitor, Client) {
    let world = plan.start().await;
    world.run(&["user", "add", "ada@example.org", "--group", "admins"]);
    let (ada, abe) = (world.signed_in("ada@example.org").await, world.person("abe@example.org", &["admins"]));
    (world, ada, abe)
}

/// Returns what the request said that it would loosen.
async fn agree(admin: &Client) -> String {
    let request = admin.list("/admin/requests").await.remove(0);
    admin
        .post(
            &format!("/admin/requests/{}/decision", request["id"].as_str().unwrap()),
            json!({ "decision": "approve" }),
        )
        .await
        .expect(200);
    request.to_string()
}

/// The name that the page gives to the field with this label.
fn field(page: &str, label: &str) -> String {
    let before = &page[..page.find(&format!(">{label}")).unwrap()];
    let id = before.rsplit_once("for=\"").unwrap().1.split('"').next().unwrap();
    let control = page.split('<').find(|tag| tag.contains(&format!(" id=\"{id}\""))).unwrap();
    control.split_once("name=\"").unwrap().1.split('"').next().unwrap().to_owned()
}

#[tokio::test]
async fn a_model_is_used_once_a_second_admin_agrees_and_its_key_is_never_stored_or_shown() {
    let (mut world, mut ada, abe) = two_admins(Plan { no_model: true, ..Plan::default() }).await;
    let server = StandIn::start().await;
    let content = json!({ "category": "billing", "quote": "charged twice" }).to_string();
    server.always(
        "",
        Response::ok(json!({ "choices": [{ "finish_reason": "stop", "message": { "content": content } }] })),
    );
    let page = ada.page("/admin/providers/model").await;
    let [url, model] = ["Base URL", "Model<"].map(|label| field(&page, label));
    let local = page
        .split("name=\"")
        .map(|rest| rest.split('"').next().unwrap())
        .find(|name| name.ends_with("local"))
        .unwrap();
    let form = |address: &str, key: &str| {
        format!("provider-name=default&{url}={address}/v1&{model}=m&{local}=true&api_key={key}")
    };

    assert_eq!(
        ada.send(Method::POST, "/admin/providers/model", &form(server.url(), "sk-hunter2")).await.status(),
        303
    );
    assert_eq!(world.staff.task(&world.staff.open_bench().await).await["kind"], "abstained");
    let request = agree(&abe).await;
    assert!(request.contains(server.url()) && !request.contains("hunter2"), "{request}");
    world.restart().await;
    world.approver.pending(&world.staff.open_bench().await).await;
    assert_eq!(server.last("").header("authorization"), Some("Bearer sk-hunter2"));

    let mut ada = world.signed_in("ada@example.org").await;
    let tested = ada.send(Method::POST, "/admin/providers", "test=model/default").await.text().await.unwrap();
    assert!(tested.contains("default works"), "{tested}");
    let moved = ada
        .send(Method::POST, "/admin/providers/model?name=default", &form(&world.services.url, ""))
        .await
        .text()
        .await
        .unwrap();
    assert!(moved.contains("must be typed again") && !moved.contains("hunter2"));
    for table in ["authority", "contents"] {
        assert_eq!(
            world.sql(&format!("UPDATE {table} SET body = body WHERE body LIKE '%hunter2%'")).await,
            0,
            "{table}"
        );
    }
}

#[tokio::test]
async fn an_endpoint_shows_the_second_admin_where_it_leads_and_cannot_replace_the_operators() {
    let workflow = "steps: [{ id: post, action: webhook.post, with: { endpoint: crm, body: { n: 1 } } }]";
    let (world, mut ada, abe) = two_admins(Plan::workflow(workflow)).await;
    let form = |name| format!("provider-name={name}&url={}/sink?key=hunter2", world.services.url);
    let taken = ada.send(Method::POST, "/admin/providers/webhook", &form("sink")).await.text().await.unwrap();
    assert!(taken.contains("set in the configuration file"));

    assert_eq!(ada.send(Method::POST, "/admin/providers/webhook", &form("crm")).await.status(), 303);
    let request = agree(&abe).await;
    assert!(request.contains(&world.services.url) && !request.contains("hunter2"), "{request}");
    let case = world.staff.open("test", json!({})).await;
    world.approver.approve(&case).await;
    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "completed");
}
