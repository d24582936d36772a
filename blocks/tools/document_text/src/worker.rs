//! The child process that parses. It gets a line of JSON and the file's bytes, and answers in JSON.

use std::{
    env,
    io::{self, BufRead, BufWriter, Read, Write},
    path::{Path, PathBuf},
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

/// How the child comes to be.
#[derive(Debug, Clone)]
pub enum Worker {
    /// A command that calls [`work`].
    Command { program: PathBuf, args: Vec<String> },
    /// A copy of this process, for a program with one thread and no secrets. It starts several times
    /// sooner, and the caller blocks meanwhile.
    #[cfg(target_os = "linux")]
    Fork,
}

impl Worker {
    pub(crate) async fn read(&self, job: Job, label: &Label, bytes: &[u8]) -> Reply {
        let ended = match self {
            Self::Command { program, args } => {
                let asked = ask(program, args, job, label, bytes);
                timeout(Duration::from_secs(limits::WALL_SECONDS.into()), asked)
                    .await
                    .map_err(|_| Unreadable::TooSlow.to_string())?
            }
            #[cfg(target_os = "linux")]
            Self::Fork => crate::fork::ask(|pipe| cap().and_then(|()| answer(job, label, bytes, pipe))),
        };
        let reply = match ended {
            Ok((_, reply)) if reply.len() == limits::REPLY_BYTES => Err(Unreadable::TooMuchText),
            Ok((status, reply)) if status.success() => {
                serde_json::from_slice(&reply).map_err(|error| Unreadable::Worker(error.to_string()))
            }
            Ok((status, _)) => Err(cause(status)),
            Err(error) => Err(Unreadable::Worker(error.to_string())),
        };
        reply.map_err(|why| why.to_string())?
    }
}

async fn ask(
    program: &Path,
    args: &[String],
    job: Job,
    label: &Label,
    bytes: &[u8],
) -> io::Result<(ExitStatus, Vec<u8>)> {
    let mut child = Command::new(program)
        .args(args)
        .env_clear()
        .envs(PASSED_ON.iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        // A parser's last words can quote the file, and logs hold no case content.
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let head = serde_json::to_string(&(job, label))? + "\n";
    // The child reads all before it writes. If it ends early, its status says why.
    let _ = tokio::io::copy_buf(&mut AsyncReadExt::chain(head.as_bytes(), bytes), &mut stdin).await;
    let _ = stdin.shutdown().await;
    drop(stdin);

    let mut reply = Vec::new();
    stdout.take(limits::REPLY_BYTES as u64).read_to_end(&mut reply).await?;
    // A child that has more to say ends now, since nobody listens.
    Ok((child.wait().await?, reply))
}

fn cause(status: ExitStatus) -> Unreadable {
    #[cfg(unix)]
    {
        match std::os::unix::process::ExitStatusExt::signal(&status) {
            Some(libc::SIGXCPU | libc::SIGALRM) => return Unreadable::TooSlow,
            Some(_) => return Unreadable::TooHungry,
            None => {}
        }
    }
    Unreadable::Worker(status.to_string())
}

/// The child's whole life. Call it first in `main`, before any runtime starts.
pub fn work() -> ExitCode {
    if cap().and_then(|()| listen()).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn listen() -> io::Result<()> {
    let (mut stdin, mut head, mut bytes) = (io::stdin().lock(), String::new(), Vec::new());
    stdin.read_line(&mut head)?;
    stdin.read_to_end(&mut bytes)?;
    let (job, label) = serde_json::from_str(&head)?;
    answer(job, &label, &bytes, io::stdout().lock())
}

fn answer(job: Job, label: &Label, bytes: &[u8], parent: impl Write) -> io::Result<()> {
    let read = Reader::new(&Tesseract::default()).read(label, bytes).map_err(|why| why.to_string());
    let mut parent = BufWriter::with_capacity(1 << 16, parent);
    match job {
        Job::Read => serde_json::to_writer(&mut parent, &read)?,
        Job::ReadInvoice => {
            serde_json::to_writer(&mut parent, &read.map(|document| invoice::read(document, bytes)))?
        }
    }
    parent.flush()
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
