use countersign_blocks::Risk;

use super::*;

const COMMAND: &str = "kind: command, command: [/bin/true]";

fn risks(block: &Block) -> Vec<(Risk, bool, bool)> {
    let route = |name| block.route(name, &json!({})).unwrap();
    block.operations().map(|(name, op, _)| (op.risk, op.changes.is_some(), route(name).idempotent)).collect()
}

#[test]
fn everything_is_a_high_write_until_it_is_classified_and_pinned() {
    let site = Site::new(COMMAND);
    let (high, digest) = ((Risk::High, true, false), site.block().digest());
    let risk = json!({ "write": "medium", "look": "read" });
    assert_eq!(risks(&site.block()), [high, high]);
    assert_eq!(risks(&site.block_with(json!({ "risk": risk }))), [high, high]);
    assert_eq!(risks(&site.block_with(json!({ "digest": digest }))), [(Risk::High, true, true), high]);
    assert_eq!(
        risks(&site.block_with(json!({ "digest": digest, "risk": risk }))),
        [(Risk::Medium, true, true), (Risk::Read, false, false)]
    );
    assert_eq!(risks(&site.block_with(json!({ "risk": { "write": "critical" } })))[0].0, Risk::Critical);
}

#[test]
fn only_a_pinned_classification_lowers_what_its_author_calls_critical() {
    let site = Site::new(COMMAND);
    let manifest = fs::read_to_string(site.path("blocks/notes/block.yaml")).unwrap();
    site.write("notes/block.yaml", &manifest.replace("risk: low", "risk: critical"));
    let (risk, digest) = (json!({ "write": "high" }), site.block().digest());
    assert_eq!(risks(&site.block())[0].0, Risk::Critical);
    assert_eq!(risks(&site.block_with(json!({ "risk": risk })))[0].0, Risk::Critical);
    assert_eq!(risks(&site.block_with(json!({ "digest": digest, "risk": risk })))[0].0, Risk::High);
}

#[test]
fn any_change_of_the_files_changes_the_route_and_breaks_the_pin() {
    let site = Site::new(COMMAND);
    let pin = json!({ "notes": { "digest": site.block().digest() } });
    let route = || site.block().route("write", &json!({})).unwrap().account;
    assert_eq!(route(), Site::new(COMMAND).block().route("write", &json!({})).unwrap().account);
    let mut seen = vec![route()];
    site.write("notes/.git/HEAD", "main");
    assert_eq!(route(), seen[0]);

    let (linked, link) = (site.path("linked"), site.path("blocks/notes/link"));
    let changes: [&dyn Fn(); 5] = [
        &|| site.write("notes/lib/.hidden", "a"),
        &|| site.write("notes/lib/.hidden", "b"),
        &|| fs::rename(site.path("blocks/notes/lib"), site.path("blocks/notes/bin")).unwrap(),
        &|| fs::write(&linked, "a").and_then(|()| std::os::unix::fs::symlink(&linked, &link)).unwrap(),
        &|| fs::write(&linked, "b").unwrap(),
    ];
    for change in changes {
        change();
        assert!(!seen.contains(&route()));
        seen.push(route());
        let found = site.find(pin.clone());
        assert!(found.blocks.is_empty() && found.problems[0].contains("but the configuration pins"));
    }
}

#[tokio::test]
async fn a_change_after_the_start_refuses_every_kind_before_it_runs() {
    let server = stand_in::StandIn::start().await;
    let (url, command) = (format!("url: '{}'", server.url()), "command: [/bin/sh, -c, 'touch ~/ran']");
    for (kind, target) in [("command", command), ("mcp", command), ("http", &url), ("mcp", &url)] {
        let site = Site::new(&format!("kind: {kind}, {target}"));
        let block = site.block();
        site.write("notes/extra", "");
        assert_ends(write(&block).await, "Refused: `extra` is new");
        assert!(block.health().await.unwrap_err().contains("has changed"));
        site.add("notes", COMMAND);
        assert_ends(write(&block).await, "Refused: `block.yaml` differs");
        assert!(site.left("ran").is_none() && server.requests("").is_empty());
    }
}

#[test]
fn a_broken_block_is_set_aside_and_stops_no_other() {
    let site = Site::new(COMMAND);
    let manifest = fs::read_to_string(site.path("blocks/notes/block.yaml")).unwrap();
    site.write("notes/block.yaml", &format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    site.write("README.md", "Not a block.");
    let broken = [
        ("webhook", COMMAND, "name of a built-in block"),
        ("Capital", COMMAND, "small letter"),
        ("typo", "kind: http, url: 'http://127.0.0.1/s3cret-of-ours', timeuot: 1", "line 4"),
        ("shell", "kind: command, command: 'echo hi'", "in block.yaml"),
        ("empty", "kind: command, command: []", "is empty"),
        ("both", "kind: mcp, command: [a], url: 'http://127.0.0.1'", "both"),
        ("scheme", "kind: http, url: 'ftp://127.0.0.1/s3cret-of-ours'", "must begin with http"),
        ("slow", "kind: http, timeout_seconds: 301", "1 to 300"),
        ("tools", "kind: mcp, tools: { wirte: a }", "`wirte`"),
        ("risky", COMMAND, "`risk` for `wirte`"),
        ("short_pin", COMMAND, "64 hexadecimal"),
        ("home", COMMAND, "cannot be named `HOME`"),
        ("huge", COMMAND, "more than 64 MiB"),
    ];
    broken.iter().for_each(|(name, run, _)| site.add(name, run));
    fs::File::create(site.path("blocks/huge/data")).unwrap().set_len(65 << 20).unwrap();
    site.write("bare/run.sh", "");
    site.write("copy/block.yaml", &manifest);
    let steered =
        manifest.replace("idempotent: true", "steering: [to]").replace("name: notes", "name: steered");
    site.write("steered/block.yaml", &steered);

    let found = site.find(json!({
        "risky": { "risk": { "wirte": "low" } },
        "short_pin": { "digest": "abc" },
        "home": { "secrets": { "home": SECRET } },
        "absent": {},
    }));
    assert_eq!(found.blocks.iter().map(|block| &block.manifest().name).collect::<Vec<_>>(), ["notes"]);
    let others = [("bare", "no block.yaml"), ("copy", "its folder must"), ("steered", "steered by `to`")];
    for (name, words) in broken.map(|(name, _, words)| (name, words)).into_iter().chain(others) {
        let is_it =
            |problem: &String| problem.contains(&format!("/{name} is set aside")) && problem.contains(words);
        assert!(found.problems.iter().any(is_it), "{name}: {:#?}", found.problems);
    }
    assert_eq!(found.problems.last().unwrap(), "[blocks.absent] names no block's folder");
    assert!(!found.problems.concat().contains(SECRET), "{:#?}", found.problems);
}

#[test]
fn neither_of_two_namesakes_is_loaded() {
    let site = Site::new(COMMAND);
    site.write("../more/notes/block.yaml", "");
    let found = site.find_in(&["blocks", "more", "missing"], json!({}));
    assert!(found.blocks.is_empty() && found.problems[0].starts_with("cannot read the blocks in"));
    assert_eq!(found.problems.iter().filter(|problem| problem.contains("the same name")).count(), 2);
}
