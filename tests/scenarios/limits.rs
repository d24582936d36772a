//! More than a node accepts, and more than its disk holds.

use std::cell::Cell;

use futures_util::{
    StreamExt,
    future::{join_all, select_all},
    stream,
};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{Plan, Reply, World};

const MIB: usize = 1 << 20;
const MULTIPART: &str = "multipart/form-data; boundary=b";
const FILE: &str = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n";

fn peak_memory_mib(world: &World) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", world.process_id())).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
}

/// Announces a terabyte, sends `start` and up to `mebibytes` more, and waits for the answer.
/// Gives that, and how many mebibytes had gone out by then.
async fn flood(
    world: &World,
    path: &str,
    media_type: &str,
    start: &str,
    mebibytes: usize,
) -> (String, usize) {
    let (host, token) = (world.site().replace("http://", ""), &world.staff.token);
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: {media_type}\r\nContent-Length: {}\r\n\r\n{start}",
        1_u64 << 40
    );
    let (mut from, mut to) = TcpStream::connect(host).await.unwrap().into_split();
    let (sent, mut answer) = (Cell::new(0), Vec::with_capacity(4096));
    let send = async {
        to.write_all(head.as_bytes()).await.ok();
        while sent.get() < mebibytes && to.write_all(&vec![b' '; MIB]).await.is_ok() {
            sent.set(sent.get() + 1);
        }
        std::future::pending().await
    };
    tokio::select! { () = send => {}, _ = from.read_buf(&mut answer) => {} }
    (String::from_utf8_lossy(&answer).into_owned(), sent.get())
}

#[tokio::test]
async fn what_is_past_a_limit_is_refused_early_and_in_little_memory() {
    let tables = "[requests]\nper_second = 25\nbodies_mib = 64\n".to_owned();
    let world = Plan { tables, ..Plan::default() }.start().await;
    world.staff.get("/cases").await.expect(200);
    let at_rest = peak_memory_mib(&world);

    let many_files = format!("{FILE}x\r\n").repeat(52);
    let long_header = format!("text/plain\r\nX: {}", "x".repeat(MIB));
    for (path, media_type, start, status) in [
        ("/api/v1/cases", "application/json", "", "413"),
        ("/api/v1/cases", MULTIPART, FILE, "413"),
        ("/api/v1/cases", MULTIPART, &many_files, "413"),
        ("/api/v1/cases", MULTIPART, "--b\r\nContent-Disposition: ", "400"),
        ("/api/v1/cases", MULTIPART, "", "400"),
        ("/api/v1/cases", &long_header, "", "431"),
        ("/hooks/telegram", "application/json", "", "413"),
        ("/sign-in", "application/x-www-form-urlencoded", "", "413"),
    ] {
        let (answer, sent) = flood(&world, path, media_type, start, 512).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{path} {start:.60}: {answer}");
        assert!(sent < 512, "{path} {start:.60} was read to its end");
    }

    // Each of these is within the limit on a file, and together they are five times the room.
    let uploads = [0; 11].map(|_| Box::pin(flood(&world, "/api/v1/cases", MULTIPART, FILE, 30)));
    let mut uploads = Vec::from(uploads);
    while uploads.len() > 2 {
        let answer;
        ((answer, _), _, uploads) = select_all(uploads).await;
        assert!(answer.starts_with("HTTP/1.1 429") && answer.contains("retry-after"), "{answer}");
    }
    world.staff.post("/cases", json!({ "character": "bench", "input": {} })).await.refused(422, "required");
    drop(uploads);
    let grown = peak_memory_mib(&world) - at_rest;
    println!("Memory grew by {grown} MiB");
    assert!(grown < 256, "memory grew by {grown} MiB");

    let ask = |path| Reply::to(world.http().get(format!("{}{path}", world.site())));
    let replies = stream::repeat("/api/v1/none").take(5000).map(ask).buffer_unordered(50);
    let refused = Box::pin(replies.filter(|reply| std::future::ready(reply.status != 404))).next().await;
    refused.unwrap().refused(429, "25 requests a second");
    assert!(join_all([0; 30].map(|_| ask("/healthz"))).await.iter().all(|reply| reply.status == 200));
    world.finish().await;
}

#[tokio::test]
async fn a_full_disk_loses_nothing_and_heals() {
    let world = Plan { sqlite: true, sink_not_idempotent: true, ..Plan::default() }.start().await;
    let limit_files_to = |bytes| {
        let limits = Some((bytes, rlimit::INFINITY));
        rlimit::prlimit(world.process_id() as i32, rlimit::Resource::FSIZE, limits, None).unwrap();
    };
    let mut cases = vec![world.staff.open_bench().await];
    let approval = world.approver.pending(&cases[0]).await;

    limit_files_to(std::fs::metadata(world.path("countersign.db-wal")).unwrap().len() + 2 * MIB as u64);
    let case = json!({ "character": "bench", "input": { "text": "I was charged twice." } });
    let refusal = loop {
        match world.staff.post("/cases", case.clone()).await {
            opened if opened.status == 201 => cases.push(opened.body["id"].as_str().unwrap().to_owned()),
            refusal => break refusal,
        }
        assert!(cases.len() < 1000, "the disk never filled");
    };
    refusal.refused(503, "disk is full");
    // No room is left for even the smallest change, but there is some for the log.
    limit_files_to(MIB as u64);
    world.approver.decide(&approval, "approve").await.refused(503, "disk is full");
    assert_eq!(world.staff.list("/cases?limit=500").await.len(), cases.len());
    assert_eq!(world.services.deliveries(), []);

    limit_files_to(rlimit::INFINITY);
    cases.push(world.staff.open_bench().await);
    for case in &cases {
        world.approver.approve(case).await;
        world.staff.case_in(case, "done").await;
    }
    assert_eq!(world.services.deliveries().len(), cases.len());
    world.finish_after_alarm("disk is full").await;
}
