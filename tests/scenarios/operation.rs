//! Roles, stopping, and what an operator can see.

use std::{net::TcpListener, sync::Arc};

use actix_web::{App, HttpServer, web};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::support::{Plan, Reply, SLOW, World, eventually};

const WORKFLOW: &str = "steps:
  - { id: sort, model: ./skills/triage, with: { text: '${{ input.text }}' } }
  - { id: post, depends_on: [sort], action: webhook.post, with: { endpoint: gated, body: { n: 1 } } }";
const TEXT: &str = "Zebedee was charged twice.";
const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

/// A collector of spans, and an endpoint that answers only when it is let.
struct Outside {
    spans: Mutex<Vec<u8>>,
    arrived: Semaphore,
    gate: Semaphore,
}

fn outside() -> (Arc<Outside>, String) {
    let outside = Outside { spans: Mutex::default(), arrived: Semaphore::new(0), gate: Semaphore::new(0) };
    let (outside, listener) = (web::Data::new(outside), TcpListener::bind("127.0.0.1:0").unwrap());
    let (shared, url) = (outside.clone(), format!("http://{}", listener.local_addr().unwrap()));
    let collect = async |outside: web::Data<Outside>, body: web::Bytes| {
        outside.spans.lock().extend(body);
        ""
    };
    let hold = async |outside: web::Data<Outside>| {
        outside.arrived.add_permits(1);
        drop(outside.gate.acquire().await);
        web::Json(json!({}))
    };
    let app = move || {
        App::new()
            .app_data(shared.clone())
            .route("/v1/traces", web::post().to(collect))
            .route("/gated", web::post().to(hold))
    };
    tokio::spawn(HttpServer::new(app).workers(1).disable_signals().listen(listener).unwrap().run());
    (outside.into_inner(), url)
}

async fn get(world: &World, url: String) -> Reply {
    Reply::to(world.http().get(url)).await
}

async fn metrics(world: &World) -> String {
    let url = world.logged_after("metrics are at ").unwrap();
    get(world, url).await.expect(200).as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_lines(metrics: &str, lines: &[&str]) {
    for line in lines {
        assert!(metrics.contains(&format!("\ncountersign_{line}\n")), "{line} is not in:\n{metrics}");
    }
}

#[tokio::test]
async fn a_web_node_leaves_steps_to_a_worker_which_stops_gracefully() {
    let (outside, url) = outside();
    let plan = |config| Plan {
        config,
        tables: format!("[connectors.webhook.endpoints.gated]\nurl = '{url}/gated'\n"),
        environment: [
            ("COUNTERSIGN_METRICS_LISTEN", "127.0.0.1:0"),
            ("COUNTERSIGN_LOG_FORMAT", "json"),
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &url),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into(),
        ..Plan::workflow(WORKFLOW)
            .file("test/skills/triage/skill.yaml", include_str!("../packages/bench/skills/triage/skill.yaml"))
    };
    let mut web = plan("role = 'web'").start().await;
    let open = web
        .staff
        .request(Method::POST, "/cases")
        .header("traceparent", format!("00-{TRACE}-00f067aa0ba902b7-01"));
    let opened =
        Reply::to(open.json(&json!({ "character": "test", "input": { "text": TEXT } }))).await.expect(201);
    let case = opened["id"].as_str().unwrap();
    let slow = web.staff.open("test", json!({ "text": SLOW })).await;
    let link = web.run(&["user", "link", "staff@example.org"]);
    let secret = link.rsplit('/').next().unwrap();
    get(&web, format!("{}{}", web.site(), &link[link.find("/sign-in").unwrap()..])).await.expect(200);
    get(&web, format!("{}/metrics", web.site())).await.expect(404);
    let opens = r#"request_seconds_count{method="POST",route="/api/v1/cases",status="201"} 2"#;
    assert_lines(&metrics(&web).await, &[r#"jobs_due{service="model/default"} 2"#, opens, "database_up 1"]);

    let mut worker =
        web.another_node(&plan("role = 'worker'\npublic_url = 'https://cases.example.org'")).await;
    get(&worker, format!("{}/healthz", worker.site())).await.expect(200);
    get(&worker, format!("{}/sign-in", worker.site())).await.expect(404);
    web.approver.pending(case).await;
    let answered = r#"call_seconds_count{kind="model",service="model/default",outcome="done"} 1"#;
    let of_worker = metrics(&worker).await;
    assert_lines(&of_worker, &[answered, "approvals_waiting 1", "tasks_waiting 0"]);
    web.approver.approve(case).await;

    // It is asked to stop during an action, and during a model call that never ends.
    eventually("the action is under way", async || outside.arrived.try_acquire().ok()).await.forget();
    worker.ask_to_stop().await;
    outside.gate.add_permits(1);
    worker.stopped().await;
    assert_eq!(web.sql("UPDATE ledger_pending SET subject = subject").await, 0, "entries are unsealed");
    assert_eq!(web.staff.case(case).await["outcome"], "completed");
    let released = format!("UPDATE jobs SET lane = lane WHERE lane = 'model/default' AND case_id = '{slow}'");
    assert_eq!(web.sql(&released).await, 1);
    web.staff.post(&format!("/cases/{slow}/cancel"), json!({})).await.expect(200);

    let of_web = metrics(&web).await;
    assert!(!of_web.contains("call_seconds_count"), "the web node made a call:\n{of_web}");
    web.ask_to_stop().await;
    web.stopped().await;
    let (spans, logs) = (outside.spans.lock().clone(), web.log() + &worker.log());
    assert!(
        spans.windows(16).any(|bytes| hex::encode(bytes) == TRACE),
        "the caller's trace is not continued"
    );
    let spans = String::from_utf8_lossy(&spans);
    for words in ["POST /api/v1/cases", "/{secret}", "commit", "connector/webhook", case] {
        assert!(spans.contains(words), "no span says {words}");
    }
    for line in logs.lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["level"], "INFO", "{line}");
    }
    let everything = format!("{spans}{logs}{of_web}{of_worker}");
    for private in ["Zebedee", "example.org/", "@example.org", secret, &web.staff.token] {
        assert!(!everything.contains(private), "{private} is shown");
    }
    web.finish().await;
}
