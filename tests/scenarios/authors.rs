//! The commands for those who write packages.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

const CHARACTERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../characters");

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

/// The code blocks whose first lines name a file.
fn files_of(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| {
        let (language, text) = block.split_once('\n')?;
        let name = text.lines().next()?.split([' ', '"']).find(|word| word.contains('.'))?;
        (!["text", "sh", "toml"].contains(&language)).then_some((name, text))
    })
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
        !passed && said.contains("ok      good.yaml") && said.contains("5 of 6 scenarios failed"),
        "{said}"
    );
    for (number, (_, words)) in faults.iter().enumerate() {
        assert!(said.contains(&format!("tests/bad{number}.yaml{words}")), "{words} in {said}");
    }
}
