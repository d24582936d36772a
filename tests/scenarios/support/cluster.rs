//! A PostgreSQL server of a test's own, from the programs in `PG_BIN`.

use std::{net::TcpListener, path::PathBuf, process::Command};

use countersign_store::Location;
use tempfile::TempDir;

pub struct Cluster {
    folder: TempDir,
    port: u16,
}

impl Cluster {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder: tempfile::tempdir().unwrap(), port };
        if is_root() {
            assert!(
                Command::new("chown").arg("postgres").arg(cluster.folder.path()).status().unwrap().success()
            );
        }
        cluster.run("initdb", &["-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]);
        cluster.resume();
        cluster
    }

    pub fn database(&self) -> Location {
        Location::Postgres(format!("postgres://test@127.0.0.1:{}/postgres", self.port))
    }

    /// Without a checkpoint, so that the next start has to recover.
    pub fn crash(&self) {
        self.run("pg_ctl", &["-m", "immediate", "-w", "stop"]);
    }

    pub fn resume(&self) {
        self.run(
            "pg_ctl",
            &["-l", "log", "-w", "-o", &format!("-h 127.0.0.1 -p {} -k ''", self.port), "start"],
        );
    }

    fn command(&self, program: &str) -> Command {
        let program = PathBuf::from(std::env::var("PG_BIN").expect("PG_BIN names PostgreSQL's bin folder"))
            .join(program);
        // PostgreSQL refuses to run as root.
        let mut command = Command::new(if is_root() { "runuser".into() } else { program.clone() });
        if is_root() {
            command.args(["-u", "postgres", "--"]).arg(program);
        }
        command.current_dir(self.folder.path()).args(["-D", "data"]);
        command
    }

    fn run(&self, program: &str, args: &[&str]) {
        let output = self.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.command("pg_ctl").args(["-m", "immediate", "-w", "stop"]).output().ok();
    }
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().unwrap().stdout == b"0\n"
}
