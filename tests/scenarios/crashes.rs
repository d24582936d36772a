//! Nothing is lost, stuck or repeated, wherever a process dies.

use std::{
    cell::Cell,
    collections::BTreeSet,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Client, Cluster, Plan, Reply, World, eventually, eventually_within, side_by_side};

/// A model call, an idempotent action, and one that must never be repeated.
const WORKFLOW: &str = "steps:
  - { id: sort, model: ./skills/triage, with: { text: I was charged twice. } }
  - id: repeatable
    depends_on: [sort]
    action: webhook.post
    with: { endpoint: sink, body: { case: '${{ case.id }}', step: repeatable } }
  - id: once
    depends_on: [repeatable]
    action: webhook.post
    with: { endpoint: once, body: { case: '${{ case.id }}', step: once } }";
/// Before and after each of six commits and three calls.
const CRASH_POINTS: usize = 18;

fn plan() -> Plan {
    Plan::workflow(WORKFLOW)
        .file("test/skills/triage/skill.yaml", include_str!("../packages/bench/skills/triage/skill.yaml"))
}

/// `None` while the server or its database is down, or if a restart held the request up until it timed out.
async fn attempt(client: &Client, method: Method, path: &str, body: Value, key: usize) -> Option<Value> {
    let response =
        client.request(method, path).header("idempotency-key", key).json(&body).send().await.ok()?;
    let reply = Reply::of(response).await.ok().filter(|reply| reply.status < 500 && reply.status != 408)?;
    assert!(reply.status < 300 || reply.status == 409, "{path}: {reply:?}");
    Some(reply.body)
}

/// Does what people would do next: approves, and settles an unknown outcome by asking the other end.
async fn attend(world: &World, person: &Client, key: usize) -> Option<()> {
    for approval in
        attempt(person, Method::GET, "/approvals?limit=200", Value::Null, key).await?["items"].as_array()?
    {
        let path = format!("/approvals/{}/decision", approval["id"].as_str()?);
        attempt(
            person,
            Method::POST,
            &path,
            json!({ "decision": "approve", "digest": approval["digest"] }),
            key,
        )
        .await?;
    }
    for task in
        attempt(person, Method::GET, "/tasks?limit=200", Value::Null, key).await?["items"].as_array()?
    {
        assert_eq!(task["kind"], "outcome_unknown", "{task}");
        let arrived = world
            .services
            .script()
            .deliveries
            .iter()
            .any(|(_, body)| body["case"] == task["case_id"] && body["step"] == "once");
        let path = format!("/tasks/{}/complete", task["id"].as_str()?);
        attempt(
            person,
            Method::POST,
            &path,
            json!({ "resolution": if arrived { "happened" } else { "send_again" } }),
            key,
        )
        .await?;
    }
    Some(())
}

async fn open(person: &Client, key: usize) -> Option<String> {
    let opened =
        attempt(person, Method::POST, "/cases", json!({ "character": "test", "input": {} }), key).await?;
    Some(opened["id"].as_str()?.to_owned())
}

async fn all_done(world: &World, cases: usize) -> bool {
    let done = world.database.execute("UPDATE cases SET slug = slug WHERE outcome = 'completed'").await;
    done.is_ok_and(|done| done == cases as u64)
}

async fn audit(world: World, cases: &BTreeSet<String>) {
    assert_eq!(
        world.sql("UPDATE cases SET slug = slug").await,
        cases.len() as u64,
        "a case was opened twice"
    );
    let mut arrived = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (key, body) in world.services.deliveries() {
        arrived
            .entry((body["case"].as_str().unwrap().to_owned(), body["step"] == "once"))
            .or_default()
            .push(key);
    }
    assert_eq!(arrived.len(), cases.len() * 2);
    for case in cases {
        let [repeatable, once] = [false, true].map(|once| &arrived[&(case.clone(), once)]);
        assert!(
            once.len() == 1 && repeatable.iter().all(|key| *key == repeatable[0]),
            "{case}: {once:?} {repeatable:?}"
        );
    }
    world.finish().await;
}

/// Returns how long the case took to finish after the restart, if the process died.
async fn crash_at(point: usize) -> Option<Duration> {
    let mut world = Plan { crash_at: Some(point), ..plan() }.start().await;
    let (person, mut case, mut restarted) =
        (world.person("both@example.org", &["staff", "approvers"]), None, None);
    eventually_within(Duration::from_secs(240), "the case is done", async || {
        if world.has_died() {
            world.restart().await;
            restarted = Some(Instant::now());
        }
        if case.is_none() {
            case = open(&person, 0).await;
        }
        attend(&world, &person, 0).await?;
        tokio::time::sleep(Duration::from_millis(200)).await;
        (all_done(&world, 1).await && !world.has_died()).then_some(())
    })
    .await;
    let took = restarted.map(|restarted| restarted.elapsed());
    audit(world, &case.into_iter().collect()).await;
    took
}

#[test]
fn a_crash_before_or_after_any_commit_or_call() {
    let recoveries = side_by_side(1..=CRASH_POINTS + 1, crash_at);
    println!("From each restart until the case was done: {recoveries:.1?}");
    assert!(recoveries[..CRASH_POINTS].iter().all(Option::is_some), "a point was never reached");
    assert_eq!(recoveries[CRASH_POINTS], None, "a case passes more points than were tried");
}

/// Opens the cases through either node and attends to them, while `upset` does its worst.
async fn under_load(
    world: &World,
    nodes: [Client; 2],
    count: usize,
    upset: impl AsyncFnOnce(&Cell<usize>),
) -> BTreeSet<String> {
    let (opened, patience) = (Cell::new(0), Duration::from_secs(600));
    let open_one = async |key: usize| {
        let case = eventually("the case is opened", async || open(&nodes[key % 2], key).await).await;
        opened.set(opened.get() + 1);
        case
    };
    let attending = |node| {
        eventually_within(patience, "all cases are done", async move || {
            attend(world, node, 0).await?;
            (world.services.script().deliveries.len() >= count * 2 && all_done(world, count).await)
                .then_some(())
        })
    };
    let opening = stream::iter(0..count).map(open_one).buffer_unordered(4).collect();
    tokio::join!(opening, attending(&nodes[0]), attending(&nodes[1]), upset(&opened)).0
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs in PG_BIN"]
async fn postgresql_crashes_under_the_server() {
    let cluster = Cluster::start();
    let world = Plan { database: Some(cluster.database()), ..plan() }.start().await;
    let person = world.person("both@example.org", &["staff", "approvers"]);
    let cases = under_load(&world, [person.clone(), person], 200, async |opened| {
        eventually("calls are under way", async || {
            (opened.get() >= 60 && world.services.deliveries().len() >= 10).then_some(())
        })
        .await;
        cluster.crash();
        let health =
            async || world.http().get(format!("{}/healthz", world.site())).send().await.unwrap().status();
        assert_eq!(health().await, 503);
        cluster.resume();
    })
    .await;
    // Requests that failed meanwhile are logged as errors, as they should be.
    world.write("server.log", "");
    audit(world, &cases).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs in PG_BIN"]
async fn two_nodes_run_two_thousand_cases_while_one_is_killed_again_and_again() {
    const CASES: usize = 2000;
    let cluster = Cluster::start();
    let world = Plan { database: Some(cluster.database()), ..plan() }.start().await;
    let person = world.person("both@example.org", &["staff", "approvers"]);
    let mut second = world.another_node(&plan()).await;
    let through_second = Client { token: person.token.clone(), ..second.staff.clone() };

    let cases = under_load(&world, [person, through_second], CASES, async |opened| {
        // Ten times while cases come in, and ten times while their effects go out.
        for kill in 1..=20 {
            let progress = || opened.get() + world.services.script().deliveries.len() / 2;
            eventually_within(Duration::from_secs(300), "there is progress", async || {
                (progress() >= kill * CASES / 11).then_some(())
            })
            .await;
            second.restart().await;
        }
    })
    .await;
    println!("{} deliveries for {CASES} cases", world.services.deliveries().len());
    audit(world, &cases).await;
}
