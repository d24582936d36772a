//! Starts a block's program, and ends all that it started.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Stdio,
};

use countersign_http::Failure;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::settings::Secrets;

const ENVIRONMENT: [(&str, &str); 3] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("LANG", "C.UTF-8"),
    // Python would otherwise write into the block's folder, and so change its digest.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub struct Program {
    path: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
    home: PathBuf,
}

pub struct Running {
    pub child: Child,
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub group: Group,
}

/// A process and its descendants. Dropping it kills them.
pub struct Group(Option<u32>);

impl Program {
    pub fn new(command: &[String], folder: &Path, home: &Path, secrets: &Secrets) -> Result<Self, String> {
        let (program, arguments) = command.split_first().ok_or("`run.command` is empty")?;
        let is_ours = |name: &str| {
            name == "HOME" || name.starts_with("COUNTERSIGN_") || ENVIRONMENT.iter().any(|set| set.0 == name)
        };
        if let Some((name, _)) = secrets.iter().find(|(name, _)| is_ours(name)) {
            return Err(format!("a secret cannot be named `{name}`, since Countersign sets that variable"));
        }
        Ok(Self {
            path: if program.contains('/') { folder.join(program) } else { program.into() },
            arguments: arguments.to_vec(),
            folder: folder.to_owned(),
            home: std::path::absolute(home).map_err(|error| format!("cannot find its home: {error}"))?,
        })
    }

    pub async fn start(&self, secrets: &Secrets, variables: &[(&str, &str)]) -> Result<Running, Failure> {
        let (mut private, mut command) = (tokio::fs::DirBuilder::new(), Command::new(&self.path));
        #[cfg(unix)]
        {
            private.mode(0o700);
            command.process_group(0);
        }
        let made = private.recursive(true).create(&self.home).await;
        made.map_err(|error| Failure::not_now(format!("The block's home could not be made: {error}.")))?;

        command.args(&self.arguments).current_dir(&self.folder).kill_on_drop(true);
        command.env_clear().envs(ENVIRONMENT).env("HOME", &self.home);
        command.envs(variables.iter().copied()).envs(secrets.iter());
        // Its stderr can hold secrets in any encoding, and case text, so nothing reads it.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| {
            let reason = format!("The program {} could not be started: {error}.", self.path.display());
            match error.kind() {
                ErrorKind::NotFound | ErrorKind::PermissionDenied => Failure::refused(reason),
                _ => Failure::not_now(reason),
            }
        })?;
        let group = Group(child.id());
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (stdin, stdout) = pipes.ok_or_else(|| Failure::unknown("The program has no pipes."))?;
        Ok(Running { child, stdin, stdout, group })
    }
}

impl Drop for Group {
    #[allow(unsafe_code, reason = "the standard library can kill a process, but not its group")]
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| libc::pid_t::try_from(id).ok()) {
            // SAFETY: it takes two integers and touches no memory.
            unsafe { libc::killpg(leader, libc::SIGKILL) };
        }
    }
}
