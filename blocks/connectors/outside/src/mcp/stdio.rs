//! MCP over a program's stdin and stdout, one message a line.

use countersign_blocks::async_trait;
use countersign_http::Failure;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Take},
    process::{Child, ChildStdin, ChildStdout},
};

use super::{Transport, broke_off, parse, too_long};
use crate::{
    LONGEST_OUTPUT,
    program::{Group, Running},
};

pub struct Pipes {
    child: Child,
    stdin: ChildStdin,
    stdout: Take<BufReader<ChildStdout>>,
    /// Whether the last message that it sent could be read. Only then may it take its time to end.
    is_idle: bool,
    _group: Group,
}

impl Pipes {
    pub fn new(Running { child, stdin, stdout, group }: Running) -> Self {
        let stdout = BufReader::new(stdout).take(LONGEST_OUTPUT as u64);
        Self { child, stdin, stdout, is_idle: false, _group: group }
    }
}

#[async_trait]
impl Transport for Pipes {
    async fn send(&mut self, message: &Value, _key: &str) -> Result<(), Failure> {
        self.is_idle = false;
        self.stdin.write_all(format!("{message}\n").as_bytes()).await.map_err(|_| broke_off())
    }

    async fn receive(&mut self) -> Result<Value, Failure> {
        self.is_idle = false;
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let read = self.stdout.read_until(b'\n', &mut line).await.map_err(|_| broke_off())?;
            if self.stdout.limit() == 0 {
                return Err(too_long());
            } else if read == 0 {
                return Err(broke_off());
            }
        }
        let message = parse(&line)?;
        self.is_idle = true;
        Ok(message)
    }

    /// Closing its stdin asks a server to end. Dropping the rest kills it.
    async fn close(mut self: Box<Self>) {
        drop(self.stdin);
        if self.is_idle {
            self.child.wait().await.ok();
        }
    }
}
