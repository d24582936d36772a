//! The tool with a real child process, under the allocator that the product uses.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

use std::{env, hint::black_box, process::ExitCode};

use countersign_blocks::{Attachment, Tool};
use countersign_document_text::{DocumentText, Worker, work};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match env::args().nth(1).as_deref() {
        Some("child") => work(),
        Some("child-without-secrets") if env::var_os("CARGO_MANIFEST_DIR").is_some() => ExitCode::FAILURE,
        Some("child-without-secrets") => work(),
        Some("greedy-child") => {
            let code = work();
            black_box(Vec::<u8>::with_capacity(3 << 30));
            code
        }
        Some("failing-child") => ExitCode::FAILURE,
        _ => {
            check();
            ExitCode::SUCCESS
        }
    }
}

async fn read(child: &str, bytes: &[u8]) -> Result<Value, String> {
    let tool =
        DocumentText::new(Worker::Command { program: env::current_exe().unwrap(), args: vec![child.into()] })
            .unwrap();
    let file = json!({
        "file_id": "01890a5d-ac96-774b-bcce-b302099a8057", "name": "note\n.txt", "media_type": "text/plain",
        "size": bytes.len(), "sha256": "0".repeat(64),
    });
    let files = [Attachment { file: serde_json::from_value(file.clone()).unwrap(), bytes: bytes.into() }];
    tool.run("read", &json!({ "file": file }), &files).await.map_err(|error| error.0)
}

#[tokio::main(flavor = "current_thread")]
async fn check() {
    assert_eq!(
        read("child-without-secrets", b"One\r\n\r\nTwo").await.unwrap(),
        json!({
            "text": "One\n\nTwo", "hidden": [], "notes": [], "format": "text", "pages": 0,
            "paragraphs": [{"number": 1, "start": 0, "end": 3}, {"number": 2, "start": 5, "end": 8}],
        })
    );
    let more_than_a_pipe_holds = "word ".repeat(200_000);
    assert_eq!(
        read("child", more_than_a_pipe_holds.as_bytes()).await.unwrap()["text"],
        more_than_a_pipe_holds.trim()
    );

    let refusal = async |child, bytes| read(child, bytes).await.unwrap_err();
    let too_large = vec![b'a'; (32 << 20) + 1];
    assert!(refusal("child", b"").await.ends_with("cannot be read. The file is empty. Ask for it again."));
    assert!(refusal("failing-child", &too_large).await.contains("limit of 32 MiB"));
    assert!(
        refusal("failing-child", more_than_a_pipe_holds.as_bytes()).await.contains("The reader did not run")
    );
    #[cfg(target_os = "linux")]
    assert!(refusal("greedy-child", b"text").await.contains("limit of 2048 MiB of memory"));
}
