//! The commands for those who write packages.

use std::{fs, path::Path, process::Command};

use serde_json::json;
use tempfile::TempDir;

use crate::support::{CHARACTERS, Plan, eventually, files_of};

/// Whether it succeeded, and all that it printed.
fn countersign(folder: &Path, args: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    let output = command.current_dir(folder).args(args).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn write(folder: &TempDir, path: &str, text: &str) {
    let path = folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn every_shipped_character_passes_its_scenarios() {
    let folder = TempDir::new().unwrap();
    for character in fs::read_dir(CHARACTERS).unwrap() {
        let (passed, said) =
            countersign(folder.path(), &["test", character.unwrap().path().to_str().unwrap()]);
        assert!(passed, "{said}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "a test leaves nothing behind");
}

#[test]
fn a_scenario_moves_the_clock_and_says_where_it_fails() {
    let folder = TempDir::new().unwrap();
    for (name, text) in files_of(include_str!("../../docs/packages.md")) {
        let mark = if name.ends_with("skill.yaml") { "pass_mark: 90\n" } else { "" };
        write(&folder, name, &format!("{text}{mark}"));
    }
    let passing = "\u{feff}records: { customer: { Kim: { watched: true } } }
steps:
  - model: { step: classify, reply: { category: billing, quote: charged twice } }
  - model: { step: classify, when: start, replies: [no JSON, { category: technical, quote: will not start }] }
  - open: { input: { name: Kim, text: I was charged twice. }, files: [{ name: receipt.txt, text: Paid in March }] }
  - complete: { step: refund, values: { amount: '5.00' } }
  - expect: { actions: { pay: { risk: high, review: { evidence: [charged twice, Paid in March] } } } }
  - open: { input: { name: Lee, text: It will not start. } }
  - approve: reply
  - pass: 2d
  - approve: ask
  - message: It works.
  - approve: remember
  - expect: { outcome: completed, cases: 2, records: { customer: { Lee: { feedback: It works. } } } }
  - case: 1
  - expect: { steps: { pay: { status: running } } }
  - pass: 1d
  - expect: { steps: { pay: { status: expired } } }
";
    write(&folder, "tests/good.yaml", &passing.replace('\n', "\r\n"));
    let second_thoughts = "oversight: { autonomy: paired }
steps:
  - record: { type: customer, key: Kim, values: { watched: true } }
  - expect: { status: waiting, records: { customer: {} } }
  - cancel: A mistake.
  - expect: { status: cancelled }
  - settings: { copy_to: [north, south], large_refund: '1.00' }
  - model: { step: classify, reply: { category: billing, quote: charged twice } }
  - service: { operation: webhook.post, when: { body: { office: south } }, fails: refused }
  - service: { operation: webhook.post, when: { body: { refund: '5.00' } }, reply: { status: 201 } }
  - open: { input: { name: Kim, text: I was charged twice. } }
  - complete: { step: refund, values: { amount: '5.00' } }
  - reject: pay
  - approve: reply
  - expect: { outcome: rejected }
  - reopen:
  - approve: pay
    reviewed: true
  - approve: copy
  - expect:
      steps: { pay: { output: { status: 201 } }, copies.0.copy: { status: succeeded } }
      tasks: { copies.1.copy: { kind: failed } }
      sent: { $count: 3, $lacks: { payload: { body: { office: south } } } }
";
    write(&folder, "tests/more.yaml", second_thoughts);
    let open = "steps:\n  - open: { input: { name: Kim, text: Cheap watches } }\n";
    let scripted = open.replace("steps:", "steps:\n  - model: { step: classify, down: true }");
    let faults = [
        (
            format!("{scripted}  - expect: {{ status: done }}"),
            ":4: step 3 (expect): this is not what was expected\n  status\n    expected: \"done\"\n    actual:   \"needs_person\"",
        ),
        (
            format!("{open}  - expect: {{ status: done }}"),
            ":2: step 1 (open): no `model` step gives the skill `triage` a reply",
        ),
        (
            format!("{scripted}  - expect: {{ tasks: {{ refnud: null }} }}"),
            ":4: step 3 (expect): the case has no step `refnud`",
        ),
        (format!("{open}  - aprove: reply"), ":3: step 2 (aprove): unknown variant `aprove`"),
        (scripted, ": no step expects anything"),
    ];
    for (number, (scenario, _)) in faults.iter().enumerate() {
        write(&folder, &format!("tests/bad{number}.yaml"), scenario);
    }
    let (passed, said) = countersign(folder.path(), &["test", "."]);
    assert!(
        !passed && said.contains("ok      good.yaml") && said.contains("5 of 7 scenarios failed"),
        "{said}"
    );
    for (number, (_, words)) in faults.iter().enumerate() {
        assert!(said.contains(&format!("tests/bad{number}.yaml{words}")), "{words} in {said}");
    }
}

#[test]
fn each_pattern_passes_its_own_scenarios_under_the_labels() {
    let folder = TempDir::new().unwrap();
    let run = |args: &[&str]| countersign(folder.path(), args);
    let (_, options) = run(&["options"]);
    for pattern in ["triage", "screening", "drafting"] {
        assert!(options.contains(pattern), "{options}");
        for (labels, risk) in
            [("", ""), ("maker-checker", "risk: high"), ("GDPR,two-approvers,local-models", "risk: critical")]
        {
            let name = format!("My {pattern} {labels}");
            for args in [&["new", &name, "--pattern", pattern, "--compliance", labels][..], &["test", &name]]
            {
                let (passed, said) = run(args);
                assert!(passed, "{name}: {said}");
            }
            let read = |file| fs::read_to_string(folder.path().join(&name).join(file)).unwrap();
            assert!(read("workflow.yaml").contains(risk) && !read("AGENTS.md").contains('@'));
            for control in ["autonomy: paired", "retention_days: 730", "local_models_only: true"] {
                assert_eq!(read("character.yaml").contains(control), labels.contains("GDPR"));
            }
        }
    }
    write(&folder, "My triage /.vscode/settings.json", "mine");
    fs::remove_dir_all(folder.path().join("My triage /.schemas")).unwrap();
    assert!(
        run(&["schemas", "My triage "]).0 && folder.path().join("My triage /.schemas/skill.json").exists()
    );
    assert_eq!(fs::read_to_string(folder.path().join("My triage /.vscode/settings.json")).unwrap(), "mine");
    for (args, words) in [
        (&["new", "other"][..], "--pattern is missing"),
        (&["new", "other", "--pattern", "triage", "--compliance", "hipaa"], "there is no label `hipaa`"),
        (&["new", "_", "--pattern", "triage"], "cannot name a character"),
        (&["new", ".", "--pattern", "triage"], "is not empty"),
    ] {
        let (passed, said) = run(args);
        assert!(!passed && said.contains(words), "{said}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 9, "a refusal writes nothing");
}

#[test]
fn the_tutorial_works_as_it_is_printed() {
    let (folder, page) = (TempDir::new().unwrap(), include_str!("../../docs/tutorial.md"));
    files_of(page).for_each(|(name, text)| write(&folder, name, text));
    assert!(files_of(page).map(|(_, text)| text.lines().count()).sum::<usize>() < 100);
    let commands = page
        .lines()
        .filter_map(|line| line.strip_prefix("countersign "))
        .filter(|line| !line.starts_with("serve"));
    let said = commands.map(|line| {
        let (passed, said) = countersign(folder.path(), &Vec::from_iter(line.split(' ')));
        assert!(passed, "{line}: {said}");
        said
    });
    let said = String::from_iter(said);
    assert!(said.contains("1 passed.") && said.contains("`mail` goes through `files`"), "{said}");
}

#[test]
fn the_doctor_names_each_gap() {
    let folder = TempDir::new().unwrap();
    for (name, text) in files_of(include_str!("../../docs/packages.md")) {
        let mark = if name.ends_with("skill.yaml") { "pass_mark: 90\n" } else { "" };
        write(&folder, &format!("packages/help-desk/{name}"), &format!("{text}{mark}"));
    }
    write(&folder, "packages/broken/character.yaml", "slug: broken");
    let finds = |tables: &str, expected: &[&str]| {
        write(&folder, "countersign.toml", &format!("packages = ['packages']\n{tables}"));
        let (passed, said) = countersign(folder.path(), &["doctor", "--data", "."]);
        for words in expected {
            assert!(!passed && said.contains(words), "{words} in {said}");
        }
    };
    let without_model = [
        "It is set aside",
        "front-desk is off.",
        "`classify` has no model",
        "No webhook endpoint is named `replies`",
        "user add EMAIL --group help-desk-approvers",
    ];
    finds("embedded.enabled = false", &without_model);
    let model =
        "embedded.enabled = false\n[models.careful]\nurl = 'http://127.0.0.1:9'\nmodel = 'm'\nlocal = true";
    write(&folder, "own/key", "secret");
    write(&folder, "own/countersign.toml", &format!("{model}\napi_key_file = 'key'\nfallback = 'default'"));
    let (passed, said) = countersign(folder.path(), &["serve", "--data", "own", "--listen", "127.0.0.1:0"]);
    assert!(!passed && said.contains("The configuration cannot be used: the fallback of"), "{said}");
    let watched = "embedded.enabled = false\n[connectors.files]\ninbox = 'in'\ncharacter = 'payables'";
    finds(watched, &["[connectors.files] opens its cases for `payables`, which is off"]);
    write(&folder, "countersign.toml", "characters = ['payables', 'front-desk']\nembedded.enabled = false");
    let (_, said) = countersign(folder.path(), &["doctor", "--data", "."]);
    assert!(
        said.contains("`extract` has no model") && !said.contains("erp") && !said.contains("geocoder"),
        "their settings use neither: {said}"
    );
    let small = "[models.default]\nurl = 'http://model.invalid/v1'\nmodel = 'small'\ncontext_tokens = 512";
    finds(
        small,
        &[
            "small (hosted, masked). Of 512 tokens",
            "countersign eval help-desk triage",
            "tokens for the case.",
        ],
    );
    assert!(!folder.path().join("countersign.db").exists());
}

#[tokio::test]
async fn a_watching_server_follows_each_save() {
    let world =
        Plan { config: "watch = true", ..Plan::workflow("steps: [{ id: last, end: first }]") }.start().await;
    world.write("packages/test/workflow.yaml", "steps: [{ id: last, edn: second }]");
    eventually("the error is logged", async || world.log().contains("`edn`").then_some(())).await;
    world.write("packages/test/workflow.yaml", "steps: [{ id: last, end: second }]");
    let is_installed = async || world.log().rsplit_once("`edn`")?.1.contains("up to date").then_some(());
    eventually("the package is installed", is_installed).await;
    let case = world.staff.open("test", json!({})).await;
    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "second");
    assert_eq!(world.log().matches("ERROR").count(), 1);
}
