//! The two set-ups of `docs/deploying.md`, as plain processes on loopback behind the shipped Caddyfile.

use std::{
    collections::BTreeMap,
    fs,
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::Arc,
};

use countersign_store::Location;
use futures_util::future::join_all;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Client, Cluster, Reply, Services, Visitor, eventually};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MANUAL: &str = include_str!("../../docs/deploying.md");
const HOST: &str = "cases.example.org";
const PASSWORD: &str = "a+long+enough+password";

type Environment = BTreeMap<String, String>;

struct Process {
    child: Child,
    log: PathBuf,
}

/// One machine, with a scripted model and a webhook's far end beside it.
struct Machine {
    folder: TempDir,
    services: Services,
    proxy: SocketAddr,
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

fn block_in_manual(language: &str) -> &'static str {
    MANUAL.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

fn between<'a>(text: &'a str, start: &str, ends: &[char]) -> &'a str {
    text.split_once(start).unwrap_or_else(|| panic!("{start} is not in {text}")).1.split(ends).next().unwrap()
}

impl Process {
    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    async fn address(&mut self) -> String {
        eventually("the node has started", async || {
            assert!(self.child.try_wait().unwrap().is_none());
            self.log().contains("serving").then(|| between(&self.log(), "listening on ", &['"', '\n']).into())
        })
        .await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.log.display(), self.log());
        }
    }
}

impl Machine {
    fn new() -> Self {
        #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        Self { folder: tempfile::tempdir().unwrap(), services: Services::start(), proxy: free_address() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn site(&self) -> String {
        format!("https://{HOST}:{}", self.proxy.port())
    }

    fn start(&self, name: &str, command: &mut Command) -> Process {
        let log = self.path(&format!("{name}.log"));
        let child = command.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        Process { child, log }
    }

    fn countersign(&self, environment: &Environment, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.args(args).env_clear().envs(environment).env("COUNTERSIGN_DATA", self.path("data"));
        command
            .env("COUNTERSIGN_LISTEN", "127.0.0.1:0")
            .env("COUNTERSIGN_PACKAGES", format!("{ROOT}/tests/packages"));
        command.env("COUNTERSIGN_MODELS__DEFAULT__URL", format!("{}/v1", self.services.url));
        command.env("COUNTERSIGN_MODELS__DEFAULT__MODEL", "scripted");
        command.env(
            "COUNTERSIGN_CONNECTORS__WEBHOOK__ENDPOINTS__SINK__URL",
            format!("{}/sink", self.services.url),
        );
        command
    }

    fn run(&self, environment: &Environment, args: &[&str]) -> String {
        printed(self.countersign(environment, args).output().unwrap())
    }

    /// With a client that trusts only the proxy's authority, as a colleague's browser is told to.
    async fn proxy(&self, environment: &Environment, nodes: &[String]) -> (Process, reqwest::Client) {
        let mut caddy = Command::new("caddy");
        caddy.args(["run", "--config"]).arg(Path::new(ROOT).join("packaging/Caddyfile"));
        caddy.envs(environment).env("PROXY_NODES", nodes.join(" ")).env("PROXY_BIND", "127.0.0.1");
        caddy.env("PROXY_HTTP_PORT", free_address().port().to_string());
        caddy.env("XDG_DATA_HOME", self.folder.path()).env("XDG_CONFIG_HOME", self.folder.path());
        let caddy = self.start("proxy", &mut caddy);
        let client = eventually("the proxy answers", async || {
            let authority = fs::read(self.path("caddy/pki/authorities/local/root.crt")).ok()?;
            let http = reqwest::Client::builder().no_proxy().resolve(HOST, self.proxy);
            let http = http.tls_certs_only(reqwest::Certificate::from_pem(&authority).ok());
            let http = http.redirect(reqwest::redirect::Policy::none()).build().ok()?;
            let health = http.get(format!("{}/healthz", self.site())).send().await.ok()?;
            health.status().is_success().then_some(http)
        });
        (caddy, client.await)
    }

    async fn follow(&self, http: &reqwest::Client, link: &str) -> Visitor {
        let (mut person, path) = (Visitor::at(http, self.site()), link.strip_prefix(&self.site()).unwrap());
        person.page(path).await;
        let signed_in = person.post(path, "").await;
        let cookies = signed_in.headers().get_all("set-cookie");
        assert!(cookies.iter().map(|cookie| cookie.to_str().unwrap().contains("Secure")).min().unwrap());
        person.page("/password").await;
        person.post("/password", &format!("password={PASSWORD}&again={PASSWORD}")).await;
        person
    }

    /// From no people at all to an approved effect. Gives the staff's client, and the colleague.
    async fn first_approval(&self, environment: &Environment, http: &reqwest::Client) -> (Client, Visitor) {
        let link = self.run(environment, &["user", "add", "you@example.org", "--group", "admins"]);
        let mut admin = self.follow(http, &link).await;
        admin.page("/admin/welcome").await;
        let people = "enable.bench=on&staff.bench=you@example.org&approvers.bench=maya@example.org";
        let form = format!("{people}&password={PASSWORD}");
        let links = admin.send(reqwest::Method::POST, "/admin/welcome", &form).await.text().await.unwrap();
        let path = between(&links, &format!("{}/sign-in", self.site()), &['"', '<']);
        let mut colleague = self.follow(http, &format!("{}/sign-in{path}", self.site())).await;

        let token = self.run(environment, &["token", "create", "you@example.org"]);
        let staff = Client { http: http.clone(), site: Arc::new(self.site().into()), token };
        approve(&staff, &mut colleague, &staff.open_bench().await).await;
        assert_eq!(self.services.deliveries().len(), 1);
        (staff, colleague)
    }

    fn compose(&self, settings: &str) -> Output {
        fs::write(self.path(".env"), settings).unwrap();
        let mut compose = Command::new("docker-compose");
        compose
            .arg("--project-directory")
            .arg(self.folder.path())
            .args(["-f", &format!("{ROOT}/docker-compose.yml")]);
        compose
            .args(["--profile", "model", "config", "--format", "json"])
            .env_remove("POSTGRES_PASSWORD")
            .output()
            .unwrap()
    }
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

async fn approve(staff: &Client, colleague: &mut Visitor, case: &str) {
    let path = format!("/approvals/{}", staff.pending(case).await["id"].as_str().unwrap());
    assert!(colleague.page("/inbox").await.contains(&path));
    let digest = between(&colleague.page(&path).await, r#"name="digest" value=""#, &['"']).to_owned();
    colleague.post(&path, &format!("decision=approve&digest={digest}")).await;
    assert_eq!(staff.case_in(case, "done").await["outcome"], "completed");
}

#[tokio::test]
#[ignore = "needs caddy"]
async fn an_office_gets_from_one_machine_to_a_colleagues_approval() {
    let (machine, none) = (Machine::new(), Environment::new());
    let config = block_in_manual("toml").replace(&format!("https://{HOST}"), &machine.site());
    fs::create_dir(machine.path("data")).unwrap();
    fs::write(machine.path("data/countersign.toml"), config).unwrap();
    let mut node = machine.start("node", &mut machine.countersign(&none, &["serve"]));
    let address = [("COUNTERSIGN_PUBLIC_URL".to_owned(), machine.site())].into();
    let (_proxy, http) = machine.proxy(&address, &[node.address().await]).await;
    machine.first_approval(&none, &http).await;
    machine.run(&none, &["ledger", "verify"]);
}

#[tokio::test]
#[ignore = "needs caddy, docker-compose, and PostgreSQL's programs in PG_BIN"]
async fn the_compose_files_services_outlast_a_node_and_the_database() {
    let (machine, cluster) = (Machine::new(), Cluster::start());
    let settings =
        format!("COUNTERSIGN_PUBLIC_URL={}\nSUBNET=127.0.0.0/8\n{}", machine.site(), block_in_manual("ini"));
    assert!(String::from_utf8_lossy(&machine.compose(&settings).stderr).contains("POSTGRES_PASSWORD"));
    let composed = printed(machine.compose(&format!("{settings}POSTGRES_PASSWORD=secret\n")));
    let composed: Value = serde_json::from_str(&composed).unwrap();
    let Location::Postgres(database) = cluster.database() else { unreachable!() };
    let environment = |service: &str| {
        let mut environment: Environment =
            serde_json::from_value(composed["services"][service]["environment"].clone()).unwrap();
        environment.entry("COUNTERSIGN_DATABASE_URL".to_owned()).and_modify(|url| url.clone_from(&database));
        environment
    };

    // At the same moment, on an empty folder and an empty database.
    let [mut first, mut second] = ["node-1", "node-2"]
        .map(|name| machine.start(name, &mut machine.countersign(&environment(name), &["serve"])));
    let nodes = [first.address().await, second.address().await];
    let (proxy, http) = machine.proxy(&environment("proxy"), &nodes).await;
    let (staff, mut colleague) = machine.first_approval(&environment("node-1"), &http).await;

    let waiting = staff.open_bench().await;
    staff.pending(&waiting).await;
    printed(Command::new("sh").args(["-c", &format!("kill -TERM {}", first.child.id())]).output().unwrap());
    let stopped = eventually("the node has stopped", async || {
        staff.case(&waiting).await;
        first.child.try_wait().unwrap()
    });
    assert!(stopped.await.success());

    cluster.crash();
    let direct = Client { site: Arc::new(format!("http://{}", nodes[1]).into()), ..staff.clone() };
    for reply in join_all([0; 40].map(|_| direct.get("/cases"))).await {
        reply.refused(503, "the database cannot be reached");
    }
    let link = Reply::to(http.get(format!("{}/sign-in/link/never-logged", machine.site()))).await.expect(503);
    assert!(link.to_string().contains("database") && !proxy.log().contains("never-logged"), "{link}");
    cluster.resume();
    eventually("it has healed", async || (staff.get("/cases").await.status == 200).then_some(())).await;
    approve(&staff, &mut colleague, &waiting).await;
    assert_eq!(machine.services.deliveries().len(), 2);
    machine.run(&environment("node-2"), &["ledger", "verify"]);
}
