//! Holds every route to `tests/roles.txt`.

use std::{collections::BTreeSet, time::Duration};

use countersign_api::MCP_PATH;
use countersign_types::Timestamp;
use reqwest::{Method, multipart};
use serde_json::{Value, json};

use crate::support::{Client, Plan, Reply, SLOW, Visitor, World};

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/roles.txt");
const ROLES: [(&str, &str); 5] = [
    ("outsider", "other"),
    ("staff", "staff"),
    ("approver", "approvers"),
    ("auditor", "auditors"),
    ("admin", "admins"),
];
const WORKFLOW: &str = "steps:
  - { id: slow, model: ./skills/triage, with: { text: '${{ input.?text.orValue(\"none\") }}' } }
  - { id: ask, task: { form: { type: object } } }
  - { id: post, action: webhook.post, with: { endpoint: sink, body: { n: 1 } } }";
const SCREENS: &str =
    r#"{ "screens": [{ "id": "all", "title": "All", "cases": "all", "parts": [{ "kind": "form" }] }] }"#;

/// One of each thing that a path can name.
struct Fixtures {
    case: Value,
    delegation: Value,
    /// Asked for only before the routes that name one.
    erasure: Value,
    request: Value,
    person: Value,
    /// Made only for the routes that need one.
    lesson: Value,
}

struct Role {
    email: Option<String>,
    client: Client,
    visitor: Visitor,
}

fn tomorrow() -> String {
    (Timestamp::now() + Duration::from_secs(86_400)).to_string()
}

async fn candidate(world: &World) -> Value {
    let case = world.staff.open_bench().await;
    world.approver.decide(&world.approver.pending(&case).await, "reject").await.expect(200);
    json!(format!("{case}-1"))
}

impl Fixtures {
    async fn new(world: &World, other_admin: &Client) -> Self {
        let file = multipart::Part::text("Hello").file_name("note.txt");
        let case = world.staff.open_with("test", json!({ "text": SLOW }), file).await;
        let record = world
            .staff
            .request(Method::PATCH, "/characters/test/records/note/one")
            .json(&json!({ "values": {} }));
        Reply::to(record).await.expect(200);
        let delegation = json!({ "to": "colleague@example.org", "character": "test", "ends_at": tomorrow() });
        let request = json!({ "change": "reset_credentials", "email": "idle@example.org" });
        Self {
            lesson: Value::Null,
            case: world.staff.case(&case).await,
            erasure: Value::Null,
            delegation: world.approver.post("/delegations", delegation).await.expect(201),
            person: other_admin
                .list("/admin/people")
                .await
                .into_iter()
                .find(|person| person["email"] == "idle@example.org")
                .unwrap(),
            request: other_admin.post("/admin/changes", request).await.expect(202)["request"].take(),
        }
    }

    fn path(&self, pattern: &str) -> String {
        let mut before = "";
        let segments = pattern.split('/').map(|segment| {
            let named = match (std::mem::replace(&mut before, segment), segment) {
                ("cases", "{id}") => &self.case["id"],
                ("approvals" | "spot-checks", "{id}") => &self.case["actions"][0]["id"],
                ("tasks" | "inbox", "{id}") => &self.case["tasks"][0]["id"],
                ("erasures", "{id}") => &self.erasure["id"],
                ("delegations", "{id}") => &self.delegation["id"],
                ("requests", "{id}") => &self.request["id"],
                ("lessons", "{id}") => &self.lesson,
                ("people", "{id}") => &self.person["id"],
                ("files", _) => &self.case["files"][0]["file_id"],
                (_, "{slug}" | "{character}") => return "test",
                (_, "{provider}") => return "model",
                (_, "{step}") => return "slow",
                (_, "{screen}") => return "all",
                // Nobody's: the platform's tests hold an import to its owner.
                (_, "{import}") | ("rehearsals", _) => return "01900000-0000-7000-8000-000000000000",
                (_, "{kind}") => return "note",
                (_, "{key}") => return "one",
                (_, "{name}" | "{secret}" | "{channel}") => return "unknown",
                _ => return segment,
            };
            named.as_str().unwrap()
        });
        let path = segments.collect::<Vec<_>>().join("/");
        assert!(!path.contains('{'), "no fixture fits {pattern}");
        path
    }

    fn body(&self, pattern: &str) -> String {
        pattern
            .replace("$digest", self.case["actions"][0]["digest"].as_str().unwrap())
            .replace("$case", self.case["id"].as_str().unwrap())
            .replace("$tomorrow", &tomorrow())
    }
}

impl Role {
    async fn answer(&mut self, world: &World, method: &Method, path: &str, body: String) -> String {
        if let Some(path) = path.strip_prefix("/api/v1").or((path == MCP_PATH).then_some("/../mcp")) {
            return self
                .client
                .request(method.clone(), path)
                .body(body)
                .send()
                .await
                .unwrap()
                .status()
                .as_str()
                .to_owned();
        }
        let for_anyone = path.starts_with("/sign-in") || path.starts_with("/set-up");
        if for_anyone {
            self.visitor.page("/sign-in").await;
        }
        let response = self.visitor.send(method.clone(), path, &body).await;
        let sent_to_sign_in =
            response.headers().get("location").is_some_and(|to| to.as_bytes().starts_with(b"/sign-in"));
        match &self.email {
            Some(email) if sent_to_sign_in => self.visitor = world.signed_in(email).await,
            Some(_) if for_anyone => drop(self.visitor.page("/password").await),
            _ => {}
        }
        if sent_to_sign_in { "in".to_owned() } else { response.status().as_str().to_owned() }
    }
}

#[tokio::test]
async fn every_route_gives_each_role_what_the_table_says() {
    let skill = include_str!("../packages/bench/skills/triage/skill.yaml");
    let record = r#"{ "type": "object", "properties": { "text": { "type": "string" } } }"#;
    let world = Plan::workflow(WORKFLOW)
        .file("test/skills/triage/skill.yaml", skill)
        .file("test/records/note.schema.json", record)
        .file("test/ui/manifest.json", SCREENS)
        .start()
        .await;
    let other_admin = world.person("other-admin@example.org", &["admins"]);
    for email in ["colleague@example.org", "idle@example.org"] {
        world.run(&["user", "add", email, "--group", "staff"]);
    }
    let mut roles = vec![Role {
        email: None,
        client: Client { token: String::new(), ..world.staff.clone() },
        visitor: world.visitor(),
    }];
    for (name, group) in ROLES {
        let email = format!("{name}@example.org");
        roles.push(Role {
            client: world.person(&email, &[group]),
            visitor: world.signed_in(&email).await,
            email: Some(email),
        });
    }

    let table = std::fs::read_to_string(TABLE).unwrap();
    let (mut fixtures, mut seen, mut listed) =
        (Fixtures::new(&world, &other_admin).await, String::new(), BTreeSet::new());
    for line in table.lines() {
        let Some((_, rest)) = line.split_once(" | ").filter(|_| !line.starts_with('#')) else {
            seen += &format!("{line}\n");
            continue;
        };
        let (route, body) = rest.split_once(" | ").unwrap_or((rest, ""));
        let (method, pattern) = route.split_once(' ').unwrap();
        let method: Method = method.parse().unwrap();
        for role in &mut roles {
            if pattern.contains("/erasures/{id}") {
                let request = json!({ "erase": { "cases": [fixtures.case["id"]] }, "reason": "Asked." });
                fixtures.erasure = world.staff.post("/erasures", request).await.expect(201);
            }
            if pattern.contains("/lessons/") && fixtures.lesson.is_null() {
                fixtures.lesson = candidate(&world).await;
            }
            let answer = role.answer(&world, &method, &fixtures.path(pattern), fixtures.body(body)).await;
            if method != Method::GET && answer.starts_with(['2', '3']) {
                fixtures = Fixtures::new(&world, &other_admin).await;
            }
            seen += &format!("{answer:>3} ");
        }
        seen += &format!("| {rest}\n");
        listed.insert(route.to_owned());
    }
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(TABLE, &seen).unwrap();
    }
    assert_eq!(
        seen.lines().zip(table.lines()).filter(|(seen, expected)| seen != expected).collect::<Vec<_>>(),
        []
    );

    let mut routes: BTreeSet<_> =
        countersign_web::routes().iter().map(|(method, path)| format!("{method} {path}")).collect();
    for (path, methods) in json!(countersign_api::openapi())["paths"].as_object().unwrap() {
        routes.extend(
            methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    routes.insert(format!("POST {MCP_PATH}"));
    assert_eq!(routes.symmetric_difference(&listed).collect::<Vec<_>>(), [""; 0], "routes and table differ");
}
