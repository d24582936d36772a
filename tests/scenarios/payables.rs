//! What the shipped `payables` character's own scenarios cannot show: a race, a real pass mark and a download.

use futures_util::future::join_all;
use reqwest::{Method, multipart};
use serde_json::json;

use crate::support::{Client, Plan, Reply, World, eventually};

const INVOICE: &[u8] = include_bytes!("../../characters/payables/tests/files/agrees.pdf");

async fn world() -> World {
    let world = Plan { config: "characters = ['payables']", ..Plan::default() }.start().await;
    for approver in ["ana@example.org", "ben@example.org"] {
        world.person(approver, &["payables-approvers"]);
    }
    world
}

async fn upload(clerk: &Client) -> String {
    let file = multipart::Part::bytes(INVOICE).file_name("invoice.pdf");
    clerk.open_with("payables", json!({}), file).await
}

#[tokio::test]
async fn of_copies_that_arrive_at_once_at_most_one_is_proposed() {
    let world = world().await;
    let clerk = world.person("clerk@example.org", &["payables-staff"]);
    join_all((0..4).map(|_| upload(&clerk))).await;
    let held = eventually("each copy waits for someone", async || {
        let tasks = clerk.list("/tasks?state=open").await;
        (tasks.len() + clerk.list("/approvals?state=pending&mine=&cursor=").await.len() == 4).then_some(tasks)
    })
    .await;
    assert!(held.len() >= 3 && held.iter().all(|task| task["kind"] == "form"), "{held:?}");
    world.finish().await;
}

#[tokio::test]
async fn the_decision_page_credits_no_step_that_was_skipped() {
    let world = world().await;
    let clerk = world.person("clerk@example.org", &["payables-staff"]);
    let approval = clerk.pending(&upload(&clerk).await).await;
    let mut browser = world.signed_in("clerk@example.org").await;
    let page = browser.page(&format!("/approvals/{}", approval["id"].as_str().unwrap())).await;
    assert!(page.contains("A tool") && !page.contains("s answer"), "{page}");
    assert!(
        page.contains("Accept the supplier and its bank details") && !page.contains("Save a record"),
        "{page}"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_model_that_has_not_passed_the_evals_reads_no_invoice() {
    let world = world().await;
    let clerk = world.person("clerk@example.org", &["payables-staff"]);
    let task = clerk.task(&clerk.open("payables", json!({ "text": "Total EUR 12.00" })).await).await;
    assert!(task["reason"].as_str().unwrap().contains("eval"), "{task}");
    world.finish().await;
}

#[tokio::test]
async fn records_are_exported_with_numbers_as_numbers_and_text_as_text() {
    let world = world().await;
    let clerk = world.person("clerk@example.org", &["payables-staff"]);
    let values = json!({ "values": { "supplier": "=Müller, Söhne", "total": "-8.79", "currency": "EUR" } });
    Reply::to(clerk.request(Method::PATCH, "/characters/payables/records/order/PO-7").json(&values))
        .await
        .expect(200);
    let mut browser = world.signed_in("clerk@example.org").await;
    let file = browser.send(Method::GET, "/work/payables/records/order/export.csv", "").await;
    assert_eq!(
        file.bytes().await.unwrap(),
        "\u{feff}Key,Supplier,Total,Currency\r\nPO-7,\"'=Müller, Söhne\",-8.79,EUR\r\n"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_value_that_an_answer_left_to_a_tool_is_not_credited_to_the_answer() {
    let workflow = "steps:
      - { id: copy, model: ./skills/copy, with: { text: '${{ input.text }}' } }
      - { id: join, depends_on: [copy], tool: injection_scan.scan, with: { text: '${{ steps.copy.output.name }}' } }
      - id: post
        depends_on: [join]
        action: webhook.post
        with: { endpoint: sink, body: { score: '${{ steps.join.output.score }}' } }";
    let skill = "{ name: copy, version: 1.0.0, description: Copies., prompt: Copy., inputs: { text: { type: string } },
        output: { type: object, properties: { name: { type: string }, body: { type: string } } } }";
    let plan = Plan { no_model: true, ..Plan::workflow(workflow) };
    let world = plan.file("test/skills/copy/skill.yaml", skill).start().await;
    let mut browser = world.signed_in("approver@example.org").await;
    for (answer, credited) in [(json!({ "name": "a" }), false), (json!({ "name": "a", "body": "b" }), true)] {
        let case = world.staff.open("test", json!({ "text": "a" })).await;
        world.staff.complete(&world.staff.task(&case).await, answer).await.expect(200);
        let approval = world.staff.pending(&case).await;
        let page = browser.page(&format!("/approvals/{}", approval["id"].as_str().unwrap())).await;
        let (_, origins) = page.split_once("What went into each value").unwrap();
        assert_eq!(origins.split("</dl>").next().unwrap().contains("s answer"), credited, "{page}");
    }
    world.finish().await;
}
