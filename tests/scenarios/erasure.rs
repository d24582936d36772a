//! Erasure beside a running server: by the command line, and by the API with an approval.

use std::process::Command;

use serde_json::json;

use crate::support::{Plan, World, eventually};

const WORKFLOW: &str = "steps:
  - { id: sort, model: ./skills/triage, with: { text: 'charged twice: ${{ input.text }}' } }
  - { id: tell, depends_on: [sort], action: files.send_mail, with: { to: kim@example.org, subject: Noted, body: '${{ input.text }}' } }";

/// The files in the data folder that hold the word, in their bytes or their name, and whether any table does.
async fn places(world: &World, word: &str) -> String {
    let run = |program, args: &[&str]| {
        let output = Command::new(program).args(args).current_dir(world.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let in_tables = world.database.rows_as_text().await.unwrap().contains(word);
    run("grep", &["-rlai", word, "."])
        + &run("find", &[".", "-name", &format!("*{word}*")])
        + if in_tables { "tables" } else { "" }
}

#[tokio::test]
async fn nothing_stays_in_the_data_folder_of_a_running_server() {
    let tables =
        "[connectors.files]\noutbox = 'sent'\ninbox = 'in'\ncharacter = 'test'\nsettle_seconds = 0\n"
            .to_owned();
    let skill = include_str!("../packages/bench/skills/triage/skill.yaml");
    let world = Plan { tables, ..Plan::workflow(WORKFLOW) }
        .file("test/skills/triage/skill.yaml", skill)
        .start()
        .await;
    let (staff, approver) = (&world.staff, &world.approver);
    world.write("in/zqdropped.txt", "zqdropped");
    let dropped = eventually("the file has a case", async || staff.list("/cases").await.pop()).await;
    let dropped = dropped["id"].as_str().unwrap();
    let asked = staff.open("test", json!({ "text": "Call zqasked on +44 20 7946 0958" })).await;
    let kept = staff.open("test", json!({ "text": "zqkept" })).await;
    for case in [dropped, &asked, &kept] {
        approver.approve(case).await;
        staff.case_in(case, "done").await;
    }
    eventually("the file is moved and the words are indexed", async || {
        (places(&world, "zqdropped").await.contains("in/done")
            && staff.list("/cases?q=zqkept").await.len() == 1)
            .then_some(())
    })
    .await;
    assert!(places(&world, "zqdropped").await.contains(".eml"));

    staff.post(&format!("/cases/{dropped}/hold"), json!({ "reason": "A dispute." })).await.expect(200);
    assert!(world.fail(&["erase", dropped]).contains("legal hold"));
    approver.request(reqwest::Method::DELETE, &format!("/cases/{dropped}/hold")).send().await.unwrap();
    assert!(world.run(&["erase", dropped]).contains(dropped));
    assert_eq!(places(&world, "zqdropped").await, "");
    assert!(staff.case(dropped).await["erased_at"].is_string());
    assert!(world.fail(&["erase", "--person", "020 7946 0958"]).contains("--yes"));
    let mistyped = world.fail(&["erase", "--person", "020 7946 0958", "--except", &kept, "--yes"]);
    assert!(mistyped.contains("not among what was found"), "{mistyped}");

    let found =
        staff.post("/personal-data/search", json!({ "identifiers": ["020 7946 0958"] })).await.expect(200);
    assert_eq!(found["items"][0]["id"], asked);
    let request = json!({ "erase": { "cases": [asked] }, "reason": "zqasked for it." });
    let path =
        format!("/erasures/{}", staff.post("/erasures", request).await.expect(201)["id"].as_str().unwrap());
    let decision =
        json!({ "decision": "approve", "digest": approver.get(&path).await.expect(200)["digest"] });
    assert_eq!(
        approver.post(&format!("{path}/decision"), decision).await.expect(200)["cases"],
        json!([asked])
    );
    assert_eq!(places(&world, "zqasked").await, "");
    assert!(places(&world, "zqkept").await.contains(".eml"));
    world.finish().await;
}
