//! Times pages and searches on the real binary, with 1,000,000 cases and 50,000 pending approvals.
//!
//!     cargo bench -p countersign --bench scale
//!
//! It uses SQLite, or PostgreSQL if `TEST_POSTGRES_URL` is set, and fails if a p95 is over its limit.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "a benchmark"
)]

mod seed;
#[allow(dead_code, unused_imports, reason = "shared with the scenarios, which use all of it")]
#[path = "../scenarios/support/mod.rs"]
mod support;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use countersign_store::{Location, TEST_DATABASE_VARIABLE};
use countersign_types::Timestamp;
use reqwest::Method;
use serde_json::json;
use support::{Plan, Visitor, World, eventually};

const REAL_CASES: usize = 300;
const REQUESTS: usize = 60;
const PAGE_LIMIT: Duration = Duration::from_millis(50);
const SEARCH_LIMIT: Duration = Duration::from_millis(200);

/// Who asks, for what, and words that the answer must hold. `ALL` reads every character, `RARE` one with
/// 200 old cases, and `OWN` only the 200 cases that they opened.
const ALL: usize = 0;
const RARE: usize = 1;
const OWN: usize = 2;
const AUDITOR: usize = 3;
const READERS: [(&str, &[&str]); 4] = [
    ("all", &["staff", "approvers", "rare"]),
    ("rare", &["rare"]),
    ("own", &["staff", "approvers", "narrow"]),
    ("auditor", &["auditors"]),
];
const FULL: &str = "Next page";
const SOME: &str = "Request ";
const NONE: &str = "No case ";
#[rustfmt::skip]
const PAGES: &[(usize, &str, &str)] = &[
    (ALL, "/inbox", FULL), (RARE, "/inbox", SOME), (OWN, "/inbox", SOME),
    (ALL, "/cases/$case", "Classify"), (ALL, "/approvals/$approval", "Approve"),
    (ALL, "/cases", FULL), (RARE, "/cases", FULL), (OWN, "/cases", FULL), (AUDITOR, "/cases", FULL),
    (ALL, "/cases?cursor=$deep", FULL), (ALL, "/cases?sort=oldest", FULL),
    (ALL, "/cases?sort=deadline", FULL), (RARE, "/cases?sort=deadline", FULL), (OWN, "/cases?sort=deadline", FULL),
    (ALL, "/cases?character=rare", FULL), (ALL, "/cases?character=desk&state=done", FULL),
    (ALL, "/cases?state=open", FULL), (ALL, "/cases?state=running", SOME), (OWN, "/cases?state=cancelled", NONE),
    (ALL, "/cases?outcome=rejected", FULL), (ALL, "/cases?outcome=withdrawn", SOME), (OWN, "/cases?outcome=completed", SOME),
    (ALL, "/cases?assignee=me", FULL), (ALL, "/cases?assignee=me&state=open", FULL), (RARE, "/cases?assignee=me", NONE),
    (ALL, "/cases?assignee=nobody", FULL), (ALL, "/cases?opened_by_me=true", FULL),
    (ALL, "/cases?overdue=true", FULL), (ALL, "/cases?overdue=true&sort=deadline", FULL), (OWN, "/cases?overdue=true", SOME),
    (ALL, "/cases?from=$day&to=$day", FULL), (ALL, "/cases?to=$day&state=open&assignee=me&sort=oldest", FULL),
    (ALL, "/dashboard", "Volume"), (ALL, "/dashboard?days=364", "Volume"), (OWN, "/dashboard?days=364", "Volume"),
    (ALL, "/cases?q=common", FULL), (RARE, "/cases?q=common", FULL), (OWN, "/cases?q=common", FULL),
    (ALL, "/cases?q=needle", SOME), (ALL, "/cases?q=absent", NONE), (ALL, "/cases?q=bygone", FULL),
    (ALL, "/cases?q=common+needle", SOME), (ALL, "/cases?q=needle+com", SOME), (ALL, "/cases?q=usual", FULL),
    (ALL, "/cases?q=usual7+usual31+usual62", "Cases"), (ALL, "/cases?q=charged+twice", FULL),
    (ALL, "/cases?q=common&state=needs_person", FULL), (ALL, "/cases?q=common&outcome=withdrawn", SOME),
    (ALL, "/cases?q=common&from=$day&to=$day", FULL), (ALL, "/cases?q=common&overdue=true", FULL),
];

fn plan() -> Plan {
    let own_only = r#"forbid (principal in Group::"narrow", action == Action::"read_case", resource) unless { context.opened_it };"#;
    seed::CHARACTERS.iter().chain(&["rare"]).fold(Plan::default(), |plan, slug| {
        let mut character =
            include_str!("../packages/bench/character.yaml").replace("slug: bench", &format!("slug: {slug}"));
        if *slug == "rare" {
            character = character.replace(": staff", ": rare").replace(": approvers", ": rare");
        }
        plan.file(&format!("{slug}/character.yaml"), &format!("{character}title: '${{{{ input.text }}}}'\n"))
            .file(&format!("{slug}/workflow.yaml"), include_str!("../packages/bench/workflow.yaml"))
            .file(
                &format!("{slug}/skills/triage/skill.yaml"),
                include_str!("../packages/bench/skills/triage/skill.yaml"),
            )
            .file(&format!("{slug}/policies.cedar"), own_only)
    })
}

/// Returns the case, once it waits for its approval.
async fn open(world: &World) -> serde_json::Value {
    let new = json!({ "character": seed::CHARACTERS[0], "input": { "text": "I was charged twice." } });
    let id = world.staff.post("/cases", new).await.expect(201)["id"].take();
    eventually("the case waits", async || {
        Some(world.staff.case(id.as_str().unwrap()).await).filter(|case| case["state"] == "waiting")
    })
    .await
}

async fn wait_for_the_index(world: &World, cases: usize) {
    let reached = format!("UPDATE follower SET id = id WHERE numbered = {cases}");
    eventually("the index has caught up", async || (world.sql(&reached).await == 1).then_some(())).await;
}

/// The times of all requests, shortest first. The first one, with cold caches, counts too.
async fn time(visitor: &mut Visitor, path: &str, expected: &str) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..REQUESTS {
        let start = Instant::now();
        let response = visitor.send(Method::GET, path, "").await;
        let (status, page) = (response.status(), response.text().await.unwrap());
        times.push(start.elapsed());
        assert!(status == 200 && page.contains(expected), "{path} gave {status}, or lacks {expected:?}");
    }
    times.sort();
    times
}

async fn measure(world: &mut World) -> bool {
    let started = Instant::now();
    for (name, groups) in READERS {
        world.person(&format!("{name}@example.org"), groups);
    }
    let model = open(world).await;
    wait_for_the_index(world, 1).await;
    world.kill();
    seed::seed(&world.database, model["id"].as_str().unwrap()).await;
    world.restart().await;
    let mut case = model;
    for _ in 0..REAL_CASES {
        case = open(world).await;
    }
    wait_for_the_index(world, 1 + seed::CASES + REAL_CASES).await;
    println!(
        "Seeded in {:.0?}. Milliseconds, over {REQUESTS} requests each:\n  p50    p95    max  reader   page",
        started.elapsed()
    );

    let mut visitors = Vec::new();
    for (name, _) in READERS {
        visitors.push(world.signed_in(&format!("{name}@example.org")).await);
    }
    let midway = Timestamp::from_micros(Timestamp::now().micros() - seed::SPAN_MICROS / 2);
    let mut all_within = true;
    for &(reader, pattern, expected) in PAGES {
        let path = pattern
            .replace("$case", case["id"].as_str().unwrap())
            .replace("$approval", case["actions"][0]["id"].as_str().unwrap())
            .replace("$deep", &format!("0_{}_{}", midway.micros(), case["id"].as_str().unwrap()))
            .replace("$day", &midway.utc().format("%F").to_string());
        let times = time(&mut visitors[reader], &path, expected).await;
        let [p50, p95, max] = [50, 95, 100].map(|rank| times[(REQUESTS * rank).div_ceil(100) - 1]);
        let within = p95 < if path.contains("q=") { SEARCH_LIMIT } else { PAGE_LIMIT };
        let [p50, p95, max] = [p50, p95, max].map(|time| time.as_secs_f64() * 1e3);
        let verdict = if within { "" } else { "  TOO SLOW" };
        println!("{p50:5.1} {p95:6.1} {max:6.1}  {:8} {pattern}{verdict}", READERS[reader].0);
        all_within &= within;
    }
    all_within
}

#[tokio::main]
async fn main() -> ExitCode {
    // `cargo test --all-targets` starts this program too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut world = plan().start().await;
    let outcome =
        futures_util::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(measure(&mut world))).await;
    world.kill();
    if let (Location::Postgres(url), Ok(server)) = (&world.database, std::env::var(TEST_DATABASE_VARIABLE)) {
        let drop = format!("DROP DATABASE {} WITH (FORCE)", url.rsplit('/').next().unwrap());
        Location::Postgres(format!("{server}/postgres")).execute(&drop).await.unwrap();
    }
    if matches!(outcome, Ok(true)) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
