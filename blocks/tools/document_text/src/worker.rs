//! The child process that parses. It gets a line of JSON and the file's bytes, and answers in JSON.

use std::{
    env,
    io::{self, BufRead, BufWriter, Read, Write},
    path::PathBuf,
    process::{ExitCode, ExitStatus, Stdio},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
    time::timeout,
};

use crate::{
    error::{Result, Unreadable},
    invoice,
    kind::Label,
    limits,
    reader::Reader,
    tesseract::Tesseract,
};

/// What the child needs to start and to find tesseract. It sees no secret of the server's.
const PASSED_ON: [&str; 4] = ["PATH", "TESSDATA_PREFIX", "LD_LIBRARY_PATH", "SystemRoot"];

type Reply = Result<Value, String>;

/// The block's operations.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Read,
    ReadInvoice,
}

/// A command that calls [`work`].
#[derive(Debug, Clone)]
pub struct Worker {
    pub program: PathBuf,
    pub args: Vec<String>,
}

impl Worker {
    pub(crate) async fn read(&self, job: Job, label: &Label, bytes: &[u8]) -> Reply {
        let reply =
            match timeout(Duration::from_secs(limits::WALL_SECONDS), self.ask(job, label, bytes)).await {
                Ok(Ok(reply)) => reply,
                Ok(Err(error)) => Err(Unreadable::Worker(error.to_string())),
                Err(_) => Err(Unreadable::TooSlow),
            };
        reply.map_err(|why| why.to_string())?
    }

    async fn ask(&self, job: Job, label: &Label, bytes: &[u8]) -> io::Result<Result<Reply>> {
        let mut child = Command::new(&self.program)
            .args(&self.args)
            .env_clear()
            .envs(PASSED_ON.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A parser's last words can quote the file, and logs hold no case content.
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let head = serde_json::to_string(&(job, label))? + "\n";
        // The child reads all before it writes. If it ends early, its status says why.
        let _ = tokio::io::copy_buf(&mut AsyncReadExt::chain(head.as_bytes(), bytes), &mut stdin).await;
        let _ = stdin.shutdown().await;
        drop(stdin);

        let mut reply = Vec::new();
        if stdout.take(limits::REPLY_BYTES as u64).read_to_end(&mut reply).await? == limits::REPLY_BYTES {
            return Ok(Err(Unreadable::TooMuchText));
        }
        let status = child.wait().await?;
        Ok(if status.success() { Ok(serde_json::from_slice(&reply)?) } else { Err(cause(status)) })
    }
}

fn cause(status: ExitStatus) -> Unreadable {
    #[cfg(unix)]
    {
        const SIGXCPU: i32 = 24;
        match std::os::unix::process::ExitStatusExt::signal(&status) {
            Some(SIGXCPU) => return Unreadable::TooSlow,
            Some(_) => return Unreadable::TooHungry,
            None => {}
        }
    }
    Unreadable::Worker(status.to_string())
}

/// The child's whole life. Call it first in `main`, before any runtime starts.
pub fn work() -> ExitCode {
    if cap().and_then(|()| answer()).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn answer() -> io::Result<()> {
    let (mut stdin, mut head, mut bytes) = (io::stdin().lock(), String::new(), Vec::new());
    stdin.read_line(&mut head)?;
    stdin.read_to_end(&mut bytes)?;
    let (job, label) = serde_json::from_str(&head)?;
    let read = Reader::new(&Tesseract::default()).read(&label, &bytes).map_err(|why| why.to_string());
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match job {
        Job::Read => serde_json::to_writer(&mut stdout, &read)?,
        Job::ReadInvoice => {
            serde_json::to_writer(&mut stdout, &read.map(|document| invoice::read(document, &bytes)))?
        }
    }
    stdout.flush()
}

/// Caps writable memory rather than address space, of which allocators reserve plenty.
fn cap() -> io::Result<()> {
    #[cfg(unix)]
    for (resource, most) in [
        (rlimit::Resource::CORE, 0),
        (rlimit::Resource::CPU, limits::CPU_SECONDS),
        // macOS refuses this limit.
        #[cfg(not(target_os = "macos"))]
        (rlimit::Resource::DATA, limits::MEMORY_BYTES as u64),
    ] {
        let (soft, hard) = resource.get()?;
        resource.set(most.min(soft), (most + 1).min(hard))?;
    }
    Ok(())
}
