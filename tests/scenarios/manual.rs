//! The package in `docs/packages.md`, which has a step of every kind, run as it is printed.

use reqwest::multipart;
use serde_json::json;

use crate::support::{Client, Plan, World, files_of};

async fn help_desk() -> (World, Client, Client) {
    let mut plan = Plan::default();
    for (name, text) in files_of(include_str!("../../docs/packages.md")) {
        plan = plan.file(&format!("help-desk/{name}"), text);
    }
    let world = plan.start().await;
    let people = [("desk@example.org", "help-desk"), ("boss@example.org", "help-desk-approvers")];
    let [staff, approver] = people.map(|(email, group)| world.person(email, &[group]));
    (world, staff, approver)
}

fn model_says(world: &World, category: &str, quote: &str) {
    world
        .services
        .script()
        .replies
        .push_back(Ok(json!({ "category": category, "quote": quote }).to_string()));
}

#[tokio::test]
async fn a_refund_with_an_uploaded_receipt() {
    let (world, staff, approver) = help_desk().await;
    let receipt = multipart::Part::text("<p>Paid <b>250.00</b> on 3 March</p>").file_name("receipt.html");
    let input = json!({ "name": "Kim", "text": "I was charged twice." });
    let case = &staff.open_with("help-desk", input, receipt).await;

    staff.complete(&staff.task(case).await, json!({ "amount": "250.00" })).await.expect(200);
    let waiting = staff.case_in(case, "waiting").await;
    let pay = waiting["actions"].as_array().unwrap().iter().find(|action| action["step"] == "pay").unwrap();
    assert_eq!((&pay["risk"], &pay["why"]), (&json!("high"), &json!(["The refund is large."])));
    assert_eq!(pay["review"]["evidence"], json!(["charged twice", "Paid 250.00 on 3 March"]));

    // The reply, the payment, and then the copy that the loop proposes.
    for _ in 0..3 {
        approver.approve(case).await;
    }
    assert_eq!(staff.case_in(case, "done").await["outcome"], "completed");
    let sent = json!(world.services.deliveries()).to_string();
    assert!(
        ["We will refund 247.50.", r#""refund":"250.00""#, r#""office":"accounts""#]
            .iter()
            .all(|words| sent.contains(words)),
        "{sent}"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_follow_up_that_waits_asks_and_remembers() {
    let (world, staff, approver) = help_desk().await;
    world.write("soon.json", r#"{ "follow_up_after": "1s" }"#);
    world.run(&["settings", "set", "help-desk", "soon.json"]);
    model_says(&world, "technical", "will not start");
    let case = staff.open("help-desk", json!({ "name": "Kim", "text": "The app will not start." })).await;
    for _ in 0..2 {
        approver.approve(&case).await;
    }
    staff.post(&format!("/cases/{case}/messages"), json!({ "text": "It works now." })).await.expect(200);

    // The case's input chooses the record, so even this low-risk write waits.
    approver.approve(&case).await;
    staff.case_in(&case, "done").await;
    let record = staff.get("/characters/help-desk/records/customer/Kim").await.expect(200);
    assert_eq!(record["values"], json!({ "feedback": "It works now." }));
    world.finish().await;
}

#[tokio::test]
async fn spam_ends_the_case() {
    let (world, staff, _) = help_desk().await;
    model_says(&world, "spam", "Cheap watches");
    let case = staff.open("help-desk", json!({ "name": "Kim", "text": "Cheap watches!" })).await;
    assert_eq!(staff.case_in(&case, "done").await["outcome"], "ignored");
    assert_eq!(world.services.deliveries(), []);
    world.finish().await;
}
