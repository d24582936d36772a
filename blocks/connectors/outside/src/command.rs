//! One run of a command: a request on stdin, a verdict on stdout.

use std::time::Duration;

use countersign_blocks::Call;
use countersign_http::Failure;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{
    LONGEST_OUTPUT,
    program::{Program, Running},
    settings::Secrets,
};

/// An exit code cannot prove that nothing happened, since a script passes on that of whatever failed in it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Done(Value),
    NotNow(String),
    Refused(String),
    Unknown(String),
}

pub async fn run(
    program: &Program,
    secrets: &Secrets,
    timeout: Duration,
    call: Call<'_>,
) -> Result<Value, Failure> {
    let request = format!("{}\n", crate::request(call));
    let variables = [("COUNTERSIGN_OPERATION", call.operation), ("COUNTERSIGN_KEY", call.key)];
    let Running { mut child, mut stdin, stdout, group } = program.start(secrets, &variables).await?;
    let lost = |error| Failure::unknown(format!("The command was lost: {error}."));
    let write = async move {
        // A command need not read its request.
        stdin.write_all(request.as_bytes()).await.ok();
        Ok(())
    };
    let read = async {
        let mut bytes = Vec::new();
        stdout.take(LONGEST_OUTPUT as u64 + 1).read_to_end(&mut bytes).await.map_err(lost)?;
        let too_long = || Failure::unknown(format!("The command printed more than {LONGEST_OUTPUT} bytes."));
        Some(bytes).filter(|bytes| bytes.len() <= LONGEST_OUTPUT).ok_or_else(too_long)
    };
    let wait = async {
        let status = child.wait().await.map_err(lost);
        // What it left running would hold the pipes open.
        drop(group);
        status
    };
    let ended = tokio::time::timeout(timeout, async { tokio::try_join!(write, read, wait) }).await;
    let ((), printed, status) =
        ended.map_err(|_| Failure::unknown("The command did not end in time, and was killed."))??;

    let said = |what: &str, why: String| format!("The command {what}: {}.", secrets.quote(&why));
    match (serde_json::from_slice(crate::without_bom(&printed)), status.code()) {
        (Ok(Verdict::Done(output)), Some(0)) => Ok(output),
        (Ok(Verdict::NotNow(why)), Some(_)) => Err(Failure::not_now(said("cannot do it now", why))),
        (Ok(Verdict::Refused(why)), Some(_)) => Err(Failure::refused(said("refused", why))),
        (Ok(Verdict::Unknown(why)), Some(_)) => Err(Failure::unknown(said("cannot tell what happened", why))),
        (Err(_), Some(0)) => Err(Failure::unknown(
            "The command did not print one JSON object with `done`, `not_now`, `refused` or `unknown`.",
        )),
        _ => Err(Failure::unknown(format!("The command failed ({status})."))),
    }
}
