//! What the API accepts, and what it says when it does not.

use futures_util::future::join_all;
use reqwest::{Method, multipart};
use serde_json::json;

use crate::support::{Plan, Reply, World};

#[tokio::test]
async fn bad_input_names_its_field_and_stores_nothing() {
    let world = World::start().await;
    let too_long = json!({ "character": "bench", "input": { "text": "x".repeat(20_001) } }).to_string();
    let too_large = json!({ "character": "bench", "input": { "text": "x".repeat(1 << 20) } }).to_string();
    let too_deep = format!(r#"{{"character": "bench", "input": {}"#, "[".repeat(5000));
    for (body, status, words) in [
        (r#"{"character": "bench", "input": {"text": "#, 400, "line 1 column"),
        ("", 400, "not valid JSON"),
        (r#"{"character": "bench", "input": {"text": "x"}} {}"#, 400, "trailing"),
        (r#"{"input": {"text": "x"}}"#, 422, "`character`"),
        (r#"{"character": 5, "input": {}}"#, 422, "`character`"),
        (r#"{"character": "nobody", "input": {}}"#, 422, "`character` \"nobody\" is not installed"),
        (r#"{"character": "bench", "inptu": {}}"#, 422, "`inptu`"),
        (r#"{"character": "bench", "input": {}}"#, 422, "`input.text` is required"),
        (r#"{"character": "bench", "input": {"text": 5}}"#, 422, "`input.text`"),
        (r#"{"character": "bench", "input": {"text": "x", "more": 1}}"#, 422, "`input.more`"),
        (&too_long, 422, "`input.text` must be at most 20000"),
        (&too_large, 413, "1 MiB"),
        (&too_deep, 400, "recursion limit"),
    ] {
        Reply::to(world.staff.request(Method::POST, "/cases").body(body.to_owned()))
            .await
            .refused(status, words);
    }
    for (query, field) in
        [("limit=none", "`limit`"), ("limit=0", "`limit`"), ("cursor=x", "`cursor`"), ("state=x", "`state`")]
    {
        for list in ["cases", "approvals", "tasks"] {
            world.staff.get(&format!("/{list}?{query}")).await.refused(422, field);
        }
    }
    world.staff.get("/cases/nothing").await.refused(404, "no such case");

    assert_eq!(world.sql("UPDATE cases SET slug = slug").await, 0);
    assert_eq!(world.sql("UPDATE contents SET bulky = bulky WHERE body LIKE '%text%'").await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_repeat_under_one_key_opens_one_case() {
    let world = World::start().await;
    let send = |text: &str| {
        let body = json!({ "character": "bench", "input": { "text": text } });
        Reply::to(
            world.staff.request(Method::POST, "/cases").header("idempotency-key", "order-7").json(&body),
        )
    };
    let replies = join_all([0; 6].map(|_| send("I was charged twice."))).await;
    let ids: Vec<_> = replies.into_iter().map(|reply| reply.expect(201)["id"].clone()).collect();
    assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    send("Something else.").await.refused(422, "Idempotency-Key");

    world.approver.pending(ids[0].as_str().unwrap()).await;
    assert_eq!((world.staff.list("/cases").await.len(), world.services.script().prompts.len()), (1, 1));
    world.finish().await;
}

#[tokio::test]
async fn pages_give_each_item_once() {
    let world = World::start().await;
    let mut opened = join_all([0; 7].map(|_| world.staff.open_bench())).await;
    join_all(opened.iter().map(|case| world.approver.pending(case))).await;
    opened.sort();
    for (list, field) in [("cases", "id"), ("approvals", "case_id")] {
        let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = world.approver.get(&format!("/{list}?limit=3&cursor={after}")).await.expect(200);
            seen.extend(
                page["items"].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()),
            );
            cursor = page["next"].as_str().map(str::to_owned);
        }
        seen.sort();
        assert_eq!(seen, opened, "{list}");
    }
    world.finish().await;
}

#[tokio::test]
async fn an_upload_comes_back_whole_and_can_be_attached_to_a_mail() {
    let workflow = "steps:
      - id: mail
        action: files.send_mail
        with: { to: a@example.org, subject: Yours, body: Attached., attachments: '${{ case.files }}' }";
    let world = Plan::workflow(workflow).start().await;
    let bytes: Vec<u8> = (0..700_000u32).map(|n| (n % 251) as u8).collect();
    let file = multipart::Part::bytes(bytes.clone()).file_name("../scan.html").mime_str("text/html").unwrap();
    let case = &world.staff.open_with("test", json!({}), file).await;

    let file = world.staff.case(case).await["files"][0].take();
    assert_eq!(file["name"], "scan.html");
    let path = format!("/cases/{case}/files/{}", file["file_id"].as_str().unwrap());
    let download = world.staff.request(Method::GET, &path).send().await.unwrap();
    assert_eq!(download.headers()["content-type"], "application/octet-stream");
    assert!(download.bytes().await.unwrap() == bytes);

    world.approver.approve(case).await;
    assert_eq!(world.staff.case_in(case, "done").await["outcome"], "completed");
    let mail = std::fs::read_dir(world.path("outbox"))
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().len());
    assert!(mail.max().unwrap() > 700_000);
    world.finish().await;
}

#[tokio::test]
async fn openapi_describes_the_contract() {
    let world = World::start().await;
    let document =
        Reply::to(world.http().get(format!("{}/api/v1/openapi.json", world.site()))).await.expect(200);
    for (method, path) in [
        ("post", "cases"),
        ("get", "cases/{id}"),
        ("post", "approvals/{id}/decision"),
        ("post", "tasks/{id}/complete"),
    ] {
        assert!(
            document["paths"][format!("/api/v1/{path}")][method]["responses"]["4XX"].is_object(),
            "{path}"
        );
    }
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name} is not defined");
    }
    world.finish().await;
}
