//! `countersign demo`, as the README starts it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::support::{CHARACTERS, World};

struct Demo {
    server: Child,
    links: Vec<String>,
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command.args(arguments).current_dir(folder).env_clear();
    command
}

impl Demo {
    fn start(folder: &Path) -> Self {
        let mut demo = command(folder, &["demo", "--no-model", "--listen", "127.0.0.1:0"]);
        let log = File::create(folder.join("demo.log")).unwrap();
        let mut server = demo.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let printed = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
        let printed = printed.take_while(|line| !line.contains("Ctrl-C"));
        let links = printed.filter(|line| line.contains("/sign-in/link/")).map(|line| line.trim().to_owned());
        let demo = Self { links: links.collect(), server };
        let log = fs::read_to_string(folder.join("demo.log")).unwrap();
        assert!(demo.links.len() == 5 && !log.contains("incomplete") && !log.contains("set aside"), "{log}");
        demo
    }

    async fn list(&self, world: &World, token: &str, path: &str) -> Vec<Value> {
        let site = self.links[0].split("/sign-in").next().unwrap();
        let reply = world.http().get(format!("{site}/api/v1/{path}?limit=100")).bearer_auth(token).send();
        let page: Value = reply.await.unwrap().json().await.unwrap();
        assert!(page["next"].is_null(), "{page}");
        page["items"].as_array().unwrap().clone()
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

fn values<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> BTreeSet<&'a str> {
    items.into_iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[tokio::test]
async fn every_character_has_cases_in_every_state_and_a_restart_adds_none() {
    let world = World::start().await;
    let folder = world.path("");
    let demo = Demo::start(&folder);
    assert_eq!(world.http().get(&demo.links[0]).send().await.unwrap().status(), 200);
    let token =
        command(&folder, &["token", "create", "ana@example.org", "--data", "countersign-demo"]).output();
    let token = String::from_utf8(token.unwrap().stdout).unwrap().trim().to_owned();

    let cases = demo.list(&world, &token, "cases").await;
    let (mut found, mut wanted) = (BTreeMap::new(), BTreeMap::new());
    for package in fs::read_dir(CHARACTERS).unwrap() {
        let slug = package.unwrap().file_name().into_string().unwrap();
        found.insert(slug.clone(), values(cases.iter().filter(|case| case["character"] == *slug), "state"));
        wanted.insert(slug, BTreeSet::from(["running", "waiting", "needs_person", "done", "cancelled"]));
    }
    assert_eq!(found, wanted);
    let approvals = demo.list(&world, &token, "approvals").await;
    assert_eq!(values(&approvals, "risk"), ["low", "medium", "high", "critical"].into());

    drop(demo);
    let again = Demo::start(&folder).list(&world, &token, "cases").await;
    assert_eq!(values(&again, "id"), values(&cases, "id"));
}
