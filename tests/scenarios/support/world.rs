//! One installation: its folder, its database, its server and its people.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::Arc,
};

use countersign_store::Location;
use parking_lot::Mutex;
use tempfile::TempDir;

use super::{Client, Services, eventually};

pub struct World {
    pub services: Services,
    pub database: Location,
    pub staff: Client,
    pub approver: Client,
    server: Option<Child>,
    environment: Vec<(String, String)>,
    folder: TempDir,
}

/// What differs from the usual: the `bench` package, a scripted model and the endpoints
/// `sink` (idempotent) and `once` (not).
#[derive(Default)]
pub struct Plan {
    /// Top-level keys of the configuration.
    pub config: &'static str,
    /// More tables of the configuration.
    pub tables: String,
    /// Files of packages, by their path under the packages' folder.
    pub files: Vec<(String, String)>,
    pub no_model: bool,
    pub sink_not_idempotent: bool,
    /// The first server dies at this crash point.
    pub crash_at: Option<usize>,
    pub database: Option<Location>,
    /// Whatever `TEST_POSTGRES_URL` says.
    pub sqlite: bool,
    /// Of the server.
    pub environment: Vec<(String, String)>,
}

impl Plan {
    /// Adds the character `test`, which has the groups of `bench` and takes any input.
    pub fn workflow(yaml: &str) -> Self {
        let character = "slug: test\nname: Test\nversion: 1.0.0\ndescription: For a test.\n\
            blocks: { webhook: '1', files: '1', injection_scan: '1', records: '1', conversation: '1' }\nrisk: { highest: medium, autonomy: solo }\n\
            groups: { staff: staff, approvers: approvers }\ninput: { type: object }\n";
        Self::default().file("test/character.yaml", character).file("test/workflow.yaml", yaml)
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.files.push((path.to_owned(), text.to_owned()));
        self
    }

    pub async fn start(self) -> World {
        #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let folder = tempfile::tempdir().unwrap();
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        let nobody = Client {
            http: http.build().unwrap(),
            site: Arc::new(Mutex::new(String::new())),
            token: String::new(),
        };
        let mut world = World {
            services: Services::start(),
            database: match self.database.clone() {
                Some(database) => database,
                None if self.sqlite => Location::Sqlite(folder.path().join("countersign.db")),
                None => Location::scratch(folder.path()).await.unwrap(),
            },
            staff: nobody.clone(),
            approver: nobody,
            server: None,
            environment: self.environment.clone(),
            folder,
        };
        world.configure(&self);
        world.staff = world.person("staff@example.org", &["staff"]);
        world.approver = world.person("approver@example.org", &["approvers"]);
        world.serve(self.crash_at).await;
        world
    }
}

impl World {
    pub async fn start() -> Self {
        Plan::default().start().await
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn site(&self) -> String {
        self.staff.site.lock().clone()
    }

    pub fn http(&self) -> &reqwest::Client {
        &self.staff.http
    }

    pub fn configure(&self, plan: &Plan) {
        fs::create_dir_all(self.path("packages")).unwrap();
        for (path, text) in &plan.files {
            self.write(&format!("packages/{path}"), text);
        }
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/packages");
        let (url, idempotent) = (&self.services.url, !plan.sink_not_idempotent);
        let mut config =
            format!("listen = '127.0.0.1:0'\npackages = ['packages', {fixtures:?}]\n{}\n", plan.config);
        if let Location::Postgres(database) = &self.database {
            config += &format!("database_url = '{database}'\n");
        }
        config += "[embedded]\nenabled = false\n";
        config +=
            &format!("[connectors.webhook.endpoints.sink]\nurl = '{url}/sink'\nidempotent = {idempotent}\n");
        config += &format!("[connectors.webhook.endpoints.once]\nurl = '{url}/sink?once'\n");
        config += &format!("[connectors.webhook.endpoints.replies]\nurl = '{url}/sink?replies'\n");
        config += &plan.tables;
        if !plan.no_model {
            config += &format!("[models.default]\nurl = '{url}/v1'\nmodel = 'scripted'\nlocal = true\n");
        }
        self.write("countersign.toml", &config);
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.args(args).arg("--data").arg(self.folder.path()).current_dir(self.folder.path());
        command.env_clear().stdin(Stdio::null());
        command
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        assert!(status.success(), "{args:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap().trim().to_owned()
    }

    /// The complaint of a command that must exit with 1.
    #[track_caller]
    pub fn fail(&self, args: &[&str]) -> String {
        let Output { status, stderr, .. } = self.command(args).output().unwrap();
        assert_eq!(status.code(), Some(1), "{args:?}");
        String::from_utf8(stderr).unwrap()
    }

    /// A new person, with a token that has every scope.
    pub fn person(&self, email: &str, groups: &[&str]) -> Client {
        self.run(
            &[
                &["user", "add", email],
                &groups.iter().flat_map(|group| ["--group", group]).collect::<Vec<_>>()[..],
            ]
            .concat(),
        );
        self.token(&[email, "--scope", "approve", "--scope", "admin"])
    }

    pub fn token(&self, args: &[&str]) -> Client {
        Client { token: self.run(&[&["token", "create"], args].concat()), ..self.staff.clone() }
    }

    /// A second server on the same database, with a folder of its own. It has no people's tokens yet.
    pub async fn another_node(&self, plan: &Plan) -> Self {
        let nobody = Client { site: Arc::default(), token: String::new(), ..self.staff.clone() };
        let (services, database, folder) =
            (self.services.clone(), self.database.clone(), tempfile::tempdir().unwrap());
        let mut node = Self {
            services,
            database,
            staff: nobody.clone(),
            approver: nobody,
            server: None,
            environment: plan.environment.clone(),
            folder,
        };
        fs::copy(self.path("instance.key"), node.path("instance.key")).unwrap();
        #[cfg(unix)]
        if let Location::Sqlite(file) = &self.database {
            std::os::unix::fs::symlink(file, node.path("countersign.db")).unwrap();
        }
        node.configure(plan);
        node.serve(None).await;
        node
    }

    pub fn has_died(&mut self) -> bool {
        self.server.as_mut().is_some_and(|server| server.try_wait().unwrap().is_some())
    }

    async fn serve(&mut self, crash_at: Option<usize>) {
        let log = fs::File::create(self.path("server.log")).unwrap();
        let mut server = self
            .command(&["serve"])
            .envs(self.environment.clone())
            .envs(crash_at.map(|point| ("COUNTERSIGN_CRASH_AT", point.to_string())))
            .stdout(fs::File::create(self.path("server.out")).unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let site = eventually("the server has started", async || {
            assert!(server.try_wait().unwrap().is_none(), "{}", self.log());
            Some(format!("http://{}", self.logged_after("listening on ")?))
        });
        *self.staff.site.lock() = site.await;
        self.server = Some(server);
    }

    /// The rest of the first log message with these words, in either format.
    pub fn logged_after(&self, words: &str) -> Option<String> {
        Some(self.log().split_once(words)?.1.split_once(['\n', '"'])?.0.to_owned())
    }

    pub fn process_id(&self) -> u32 {
        self.server.as_ref().unwrap().id()
    }

    /// As a service manager would. Returns once the server has taken note.
    pub async fn ask_to_stop(&self) {
        let kill = format!("kill -TERM {}", self.process_id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        eventually("the server is stopping", async || self.logged_after("stopping")).await;
    }

    pub async fn stopped(&mut self) {
        let mut server = self.server.take().unwrap();
        assert!(eventually("the server has stopped", async || server.try_wait().unwrap()).await.success());
    }

    /// As a power cut would.
    pub fn kill(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.kill().unwrap();
            server.wait().unwrap();
        }
    }

    pub async fn restart(&mut self) {
        self.kill();
        self.serve(None).await;
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("server.log")).unwrap_or_default()
    }

    /// Changes the database behind the server's back, and returns how many rows that touched.
    pub async fn sql(&self, statement: &str) -> u64 {
        self.database.execute(statement).await.unwrap()
    }

    /// Asserts that nothing is left but the timers of open cases, that each of those has one or a
    /// person, and that the ledger verifies.
    pub async fn finish(self) {
        self.finish_with(None).await;
    }

    /// Waits for an alarm with these words, which must be the only kind of error in the log.
    pub async fn finish_after_alarm(self, words: &str) {
        super::eventually(words, async || self.log().contains(words).then_some(())).await;
        self.finish_with(Some(words)).await;
    }

    async fn finish_with(self, alarm: Option<&str>) {
        let open = "SELECT id FROM cases WHERE status NOT IN ('done', 'cancelled')";
        let left = format!("UPDATE jobs SET lane = lane WHERE lane <> 'clock' OR case_id NOT IN ({open})");
        assert_eq!(self.sql(&left).await, 0, "jobs remain");
        let tended = "SELECT case_id FROM jobs UNION SELECT case_id FROM inbox";
        assert_eq!(
            self.sql(&format!("UPDATE cases SET slug = slug WHERE id IN ({open}) AND id NOT IN ({tended})"))
                .await,
            0,
            "cases are stuck"
        );
        self.run(&["ledger", "verify"]);
        let unexpected =
            |line: &str| line.contains("ERROR") && alarm.is_none_or(|words| !line.contains(words));
        assert!(!self.log().lines().any(unexpected), "{}", self.log());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
    }
}
