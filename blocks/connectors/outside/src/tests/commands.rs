use countersign_blocks::{Attachment, FileRef};
use countersign_types::{Digest, Id};

use super::*;

const DONE: &str = r#"echo '{"done": {"id": 7}}'"#;

fn command(script: &str) -> Site {
    Site::script("kind: command", script)
}

#[tokio::test]
async fn it_gets_the_request_as_data_and_its_arguments_as_written() {
    let site = Site::new("kind: command, command: [/bin/sh, run.sh, '$TOKEN; *']");
    site.write("notes/run.sh", &format!("cat > ~/request; printf %s \"$1\" > ~/argument; {DONE}"));
    let (media_type, sha256) = ("text/plain".to_owned(), Digest::of(&[b"abc"]));
    let file = FileRef { file_id: Id::generate(), name: "a.txt".to_owned(), media_type, size: 3, sha256 };
    let payload = json!({ "text": "$(echo hi) 'é'\n".repeat(20_000), "file": file });
    let files = [Attachment { file: file.clone(), bytes: b"abc".as_slice().into() }];
    let call = Call { operation: "write", payload: &payload, files: &files, key: "key-1" };
    assert_eq!(site.block().perform(call).await, Delivery::Done(json!({ "id": 7 })));
    assert_eq!(
        serde_json::from_str::<Value>(&site.left("request").unwrap()).unwrap(),
        json!({ "operation": "write", "key": "key-1", "input": payload, "files": [{ "file": file, "base64": "YWJj" }] })
    );
    assert_eq!(site.left("argument").unwrap(), "$TOKEN; *");
    // One that never reads a long request still ends.
    assert_eq!(command(DONE).block().perform(call).await, Delivery::Done(json!({ "id": 7 })));
}

#[tokio::test]
async fn a_program_sees_a_clean_environment_and_only_its_own_secrets() {
    for (kind, ours) in [("command", "COUNTERSIGN_KEY COUNTERSIGN_OPERATION "), ("mcp", "")] {
        let site = Site::script(&format!("kind: {kind}"), "env > ~/env");
        site.add("other", "kind: command, command: [/bin/true]");
        let found = site.find(json!({
            "notes": { "secrets": { "API_KEY": "from the file", "api_key": format!("{SECRET}\r\n") } },
            "other": { "secrets": { "theirs": "not ours" } },
        }));
        write(&found.blocks[0]).await;
        let environment = site.left("env").unwrap();
        let mut names: Vec<_> = environment.lines().map(|line| line.split_once('=').unwrap().0).collect();
        names.retain(|name| !["PWD", "OLDPWD", "SHLVL", "_"].contains(name));
        names.sort_unstable();
        assert_eq!(names.join(" "), format!("API_KEY {ours}HOME LANG PATH PYTHONDONTWRITEBYTECODE"));
        assert!(environment.contains(&format!("API_KEY={SECRET}\n")));
    }
}

#[tokio::test]
async fn only_its_own_word_proves_that_nothing_happened() {
    for (script, expected) in [
        (r#"echo '{"not_now": "429"}'; exit 1"#, "NotNow: “429”"),
        (r#"echo "{\"refused\": \"$TOKEN has expired\"}""#, "Refused: “[hidden] has expired”"),
        (r#"echo '{"unknown": "502"}'"#, "Unknown: “502”"),
        ("echo \"$TOKEN\" >&2; echo \"$TOKEN\"; exit 75", "Unknown: exit status: 75"),
        (&format!("{DONE}; exit 1"), "Unknown: exit status: 1"),
        (r#"echo '{"refused": "no"}'; kill -9 $$"#, "Unknown: signal: 9"),
        ("", "Unknown: did not print one JSON object"),
        ("echo \"$TOKEN\"", "Unknown: did not print one JSON object"),
        (&format!("{DONE}; {DONE}"), "Unknown: did not print one JSON object"),
        (r#"echo '{"refused": "no", "done": {"id": 7}}'"#, "Unknown: did not print one JSON object"),
        (r#"echo "{\"done\": {\"id\": \"$TOKEN\"}}""#, "Unknown: does not fit its manifest"),
        ("yes", "Unknown: more than 4194304 bytes"),
        (&format!("head -c 1000000 /dev/zero >&2; sleep 600 & {DONE}"), "Done: 7"),
    ] {
        assert_ends(write(&command(script).block()).await, expected);
    }
    let missing = Site::new("kind: command, command: [./missing]");
    assert_ends(write(&missing.block()).await, "Refused: could not be started");
    assert_ends(call(&command(DONE).block(), "erase", json!({})).await, "Refused: no operation `erase`");
    assert_ends(call(&command("exit 1").reader(), "look", json!({})).await, "NotNow: exit status: 1");
}

#[tokio::test]
async fn a_timeout_kills_it_and_all_that_it_started() {
    for (kind, expected) in [("command", "Unknown: was killed"), ("mcp", "NotNow: in time")] {
        let site = Site::script(&format!("kind: {kind}, timeout_seconds: 1"), "sleep 600 > ~/pipe & wait");
        let pipe = site.path("homes/notes/pipe");
        fs::create_dir_all(site.path("homes/notes")).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        // The pipe ends when the grandchild does.
        let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
        assert_ends(write(&site.block()).await, expected);
        let ended = tokio::task::spawn_blocking(move || reader.join().unwrap());
        tokio::time::timeout(std::time::Duration::from_secs(60), ended).await.unwrap().unwrap();
    }
}
