//! A search has its asker's rights, and what it finds keeps its restriction.

use countersign_blocks::Document;
use countersign_platform::*;
use countersign_types::Id;
use serde_json::{Value, json};

use crate::rig::*;

const RESEARCH: &str = "steps:
  - { id: plan, task: { form: { type: object } } }
  - id: find
    depends_on: [plan]
    tool: sources.search
    with: { queries: [boiler], records: page, cases: true, except: '${{ input.?except }}' }
  - { id: read, depends_on: [find], task: { form: { type: object } }, with: { text: '${{ steps.find.output.text }}' } }
  - { id: tell, depends_on: [find], action: bank.mail, with: { to: office, text: '${{ steps.find.output.text }}' } }
  - id: keep
    depends_on: [find]
    when: ${{ has(input.pass_on) }}
    action: records.put
    with: { type: page, key: copy, values: { text: '${{ steps.find.output.text }}' } }
  - id: child
    depends_on: [find]
    when: ${{ has(input.pass_on) }}
    action: internal.open_case
    with: { character: test, input: { text: '${{ steps.find.output.text }}' } }";
const READING: &str =
    "steps: [{ id: read, task: { form: { type: object } }, with: { file: '${{ case.files[0] }}' } }]";
const PAGE: &str =
    r#"{ "type": "object", "properties": { "title": { "type": "string" }, "text": { "type": "string" } } }"#;
const OWN_ONLY: &str = r#"forbid (principal in Group::"temps", action == Action::"read_case", resource) unless { context.opened_it };"#;
const PUBLIC: &str = "The boiler was serviced.";
const SECRET: &str = "Zanzibar broke the boiler, says kim@example.net.";

/// Beside `test`, the character `claims`. `hal` and `tim` work in both, `tim` only on his own claims, and `hea` approves and reads claims.
async fn two_characters() -> Rig {
    two_characters_with(RESEARCH).await
}

async fn two_characters_with(workflow: &str) -> Rig {
    let (mut research, mut claims) = (package(workflow), package(READING));
    research.insert("records/page.schema.json".into(), PAGE.into());
    research.entry("character.yaml".into()).and_modify(|it| *it = it.replace("bank:", "sources: '1', bank:"));
    claims.insert("policies.cedar".into(), OWN_ONLY.into());
    claims.entry("character.yaml".into()).and_modify(|it| {
        *it = it
            .replace("slug: test", "slug: claims")
            .replace("staff: staff, approvers: approvers", "staff: claims, approvers: heads");
    });
    let rig = Rig::with(research.clone()).await;
    let sources = [research, claims].map(|files| PackageSource {
        origin: "test".into(),
        files: Ok(files),
        shipped: false,
    });
    assert!(rig.operator.install(sources.into(), &[]).await.unwrap().is_empty());
    for (name, groups) in [
        ("hal", "staff claims"),
        ("tim", "staff claims temps"),
        ("hea", "approvers heads"),
        ("aud", "auditors"),
    ] {
        rig.add(name, groups).await;
    }
    let (platform, hal) = (rig.platform(), rig.web("hal").await);
    let page = json!({ "type": "page", "key": "log", "values": { "title": "Log", "text": PUBLIC } });
    platform.write_record(&hal, "test", &serde_json::from_value(page).unwrap()).await.unwrap();

    let files =
        vec![Upload { name: "claim.txt".into(), media_type: "text/plain".into(), bytes: SECRET.into() }];
    let claim = NewCase { character: "claims".into(), input: json!({}), files, ..NewCase::default() };
    let claim = platform.open_case(&hal, claim).await.unwrap();
    let task = platform.case(&hal, claim).await.unwrap().tasks[0].id;
    platform
        .complete_task(&hal, task, &json!(Document::of_text(&format!("A claim.\n\n{SECRET}"))))
        .await
        .unwrap();
    rig.operator.catch_up_search().await.unwrap();
    rig
}

async fn research(rig: &Rig, asker: &str, planner: &str, input: Value) -> (CaseView, Value) {
    let id = rig.open(asker, input).await;
    rig.platform().complete_task(&rig.web(planner).await, rig.task(id).await.id, &json!({})).await.unwrap();
    rig.idle().await;
    rig.operator.catch_up_search().await.unwrap();
    let case = rig.platform().case(&rig.web(asker).await, id).await.unwrap();
    let found = Value::clone(case.steps[1].output.as_ref().unwrap());
    (case, found)
}

async fn listed(rig: &Rig, name: &str, words: Option<&str>) -> Vec<(Id, bool)> {
    let filter = CaseFilter {
        character: Some("test".into()),
        words: words.map(str::to_owned),
        ..CaseFilter::default()
    };
    let page = rig.platform().cases(&rig.web(name).await, &filter, &PageRequest::default()).await.unwrap();
    page.items.iter().map(|row| (row.id, row.readable)).collect()
}

#[tokio::test]
async fn a_search_finds_only_what_all_who_asked_may_read() {
    let rig = two_characters().await;
    let (_, found) = research(&rig, "hal", "hal", json!({})).await;
    assert_eq!(found["text"], format!("{PUBLIC}\n\n{SECRET}"));
    assert_eq!(
        (&found["passages"][1]["title"], &found["passages"][1]["paragraph"]),
        (&json!("claim.txt"), &json!(2))
    );
    for (asker, planner, input) in [
        ("sam", "sam", json!({})),
        ("sam", "hal", json!({})),
        ("hal", "sam", json!({})),
        ("tim", "tim", json!({})),
        ("hal", "hal", json!({ "except": ["claims"] })),
    ] {
        let (case, found) = research(&rig, asker, planner, input).await;
        assert_eq!((&found["text"], &found["searched"]), (&json!(PUBLIC), &json!(1)), "{asker}, {planner}");
        assert!(listed(&rig, "ann", Some("serviced")).await.contains(&(case.id, true)));
    }
}

#[tokio::test]
async fn nobody_gets_a_passage_of_a_source_that_they_may_not_read() {
    let rig = two_characters().await;
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    let (case, _) = research(&rig, "hal", "hal", json!({})).await;
    let (platform, action, task) = (rig.platform(), &case.actions[0], case.tasks[0].id);
    assert_eq!((action.state, rig.effects().len()), (ActionState::Pending, 0));

    let (all, page) = (InboxFilter::default(), PageRequest::default());
    let approve = Decision {
        verdict: Verdict::Approve,
        digest: action.digest.to_string(),
        comment: None,
        manner: Manner::Alone,
    };
    for name in ["sam", "ann", "tim"] {
        let actor = rig.web(name).await;
        refused(platform.case(&actor, case.id).await, 404, "case");
        refused(platform.case_history(&actor, case.id).await, 404, "case");
        refused(platform.approval(&actor, action.id).await, 404, "case");
        refused(platform.task(&actor, task).await, 404, "case");
        refused(platform.complete_task(&actor, task, &json!({})).await, 404, "case");
        refused(platform.decide(&actor, action.id, &approve).await, 404, "case");
        assert!(platform.approvals(&actor, &all, &page).await.unwrap().items.is_empty());
        assert!(platform.tasks(&actor, &all, &page).await.unwrap().items.is_empty());
        assert_eq!([listed(&rig, name, None).await, listed(&rig, name, Some("zanzibar")).await], [[], []]);
        refused(
            platform.export_person(&actor, &["kim@example.net".into()], None).await,
            409,
            "Nothing matches",
        );
    }
    platform.export_person(&rig.web("hal").await, &["kim@example.net".into()], None).await.unwrap();
    assert_eq!(rig.notices("ann").await, []);
    rig.add("aud", "staff").await;
    assert_eq!(listed(&rig, "aud", None).await, [(case.id, false)]);
    assert_eq!(listed(&rig, "aud", Some("zanzibar")).await, []);
    assert!(!platform.case(&rig.web("aud").await, case.id).await.unwrap().readable);

    // It follows today's grants, in both directions.
    assert_eq!(
        (rig.inbox("hea").await, listed(&rig, "hea", Some("zanzibar")).await),
        (1, vec![(case.id, true)])
    );
    rig.add("hea", "temps").await;
    assert_eq!(rig.inbox("hea").await, 0);
    refused(platform.case(&rig.web("hea").await, case.id).await, 404, "case");
    rig.add("ann", "heads").await;
    platform.decide(&rig.web("ann").await, action.id, &approve).await.unwrap();
    rig.idle().await;
    assert_eq!(rig.effects().len(), 1);
}

#[tokio::test]
async fn passages_leave_by_neither_a_record_nor_a_new_case_and_are_erased_with_their_source() {
    let rig = two_characters().await;
    let (case, found) = research(&rig, "hal", "hal", json!({ "pass_on": true })).await;
    assert!(case.tasks.iter().any(|task| task.reason.contains("a record would show to more people")));
    refused(rig.platform().record(&rig.web("sam").await, "test", "page", "copy").await, 404, "record");
    assert_eq!(
        (listed(&rig, "hal", Some("zanzibar")).await.len(), listed(&rig, "sam", None).await.len()),
        (2, 0)
    );

    let claim = found["passages"][1]["case"].as_str().unwrap().parse().unwrap();
    assert_eq!(rig.operator.erase(&Selection::case(claim)).await.unwrap().cases.len(), 3);
}

/// Runs the case's search, and erases the claim that it found before the passages commit.
async fn search_during_an_erasure(rig: &Rig, case: Id) {
    let (platform, hal) = (rig.platform(), rig.web("hal").await);
    let claims = CaseFilter { character: Some("claims".into()), ..CaseFilter::default() };
    let claim = platform.cases(&hal, &claims, &PageRequest::default()).await.unwrap().items[0].id;
    let plan = rig.task(case).await.id;
    let has_searched = async || {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &rig.operator.metrics().await).unwrap();
        text.contains(r#"kind="tool""#)
    };
    assert!(!has_searched().await);

    // Without this table, the passages wait for the database as they do in an outage.
    rig.database.execute("ALTER TABLE case_sources RENAME TO away").await.unwrap();
    platform.complete_task(&hal, plan, &json!({})).await.unwrap();
    while !has_searched().await {
        tokio::task::yield_now().await;
    }
    assert_eq!(rig.operator.erase(&Selection::case(claim)).await.unwrap().cases, [claim].into());
    rig.database.execute("ALTER TABLE away RENAME TO case_sources").await.unwrap();
    rig.idle().await;
}

#[tokio::test]
async fn a_search_whose_source_is_erased_before_it_commits_keeps_no_passage() {
    for put_off in [false, true] {
        let mut rig = two_characters().await;
        let case = rig.open("hal", json!({})).await;
        if put_off {
            rig.platform().place_hold(&rig.web("hal").await, case, "A claim.").await.unwrap();
        }
        search_during_an_erasure(&rig, case).await;
        if put_off {
            // As after a crash, only the database knows that there is a copy to erase.
            assert!(rig.alarms().await.contains("holds a copy of an erased case"));
            rig.restart().await;
            rig.platform().lift_hold(&rig.web("hea").await, case).await.unwrap();
            rig.operator.sweep().await.unwrap();
        }
        assert_eq!(
            rig.entries(case, "case.erased").await,
            [json!({ "character": "test", "way": "late_copy" })]
        );
        assert!(rig.operator.find_person(&["kim@example.net".into()]).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_dashboard_counts_a_case_only_for_those_who_may_read_its_sources() {
    let rig = two_characters().await;
    let counts = async |expected: [i64; 4]| {
        rig.operator.catch_up_search().await.unwrap();
        for (name, expected) in ["hal", "hea", "sam", "tim"].into_iter().zip(expected) {
            let all = rig.platform().statistics(&rig.web(name).await, Some("test"), 2).await.unwrap();
            let by_day = all.days.iter().map(|day| day.opened).sum();
            let listed = listed(&rig, name, None).await.len() as i64;
            assert_eq!(
                [all.total.opened, all.characters["test"].opened, by_day, listed],
                [expected; 4],
                "{name}"
            );
        }
    };
    let case = rig.open("hal", json!({})).await;
    counts([1, 1, 1, 1]).await;
    rig.platform().complete_task(&rig.web("hal").await, rig.task(case).await.id, &json!({})).await.unwrap();
    rig.idle().await;
    counts([1, 1, 0, 0]).await;
    research(&rig, "sam", "sam", json!({})).await;
    counts([2, 2, 1, 1]).await;

    // Hal still reads the claim, as its opener.
    rig.add("hal", "temps").await;
    rig.add("hea", "temps").await;
    counts([2, 1, 1, 1]).await;
    rig.operator.erase(&Selection::case(case)).await.unwrap();
    counts([2, 1, 1, 1]).await;
}

#[tokio::test]
async fn an_erasure_request_is_as_closed_as_its_case_is_today() {
    let rig = two_characters().await;
    let (platform, case) = (rig.platform(), rig.open("hal", json!({})).await);
    let (hal, ann, hea) = (rig.web("hal").await, rig.web("ann").await, rig.web("hea").await);
    let request = platform.request_erasure(&hal, Selection::case(case), "Kim asked.").await.unwrap();
    assert_eq!(platform.erasure_requests(&ann).await.unwrap().len(), 1);
    platform.complete_task(&hal, rig.task(case).await.id, &json!({})).await.unwrap();
    rig.idle().await;

    assert!(platform.erasure_requests(&ann).await.unwrap().is_empty());
    refused(platform.erasure_request(&ann, request).await, 404, "no such erasure");
    refused(platform.approve_erasure(&ann, request, "").await, 404, "no such erasure");
    refused(platform.decline_erasure(&ann, request).await, 404, "no such erasure");
    assert_eq!(platform.erasure_requests(&hea).await.unwrap()[0].reason, "Kim asked.");
    platform.decline_erasure(&hea, request).await.unwrap();
}

#[tokio::test]
async fn a_restriction_begins_with_its_search_in_notices_and_in_rehearsals() {
    let rig = two_characters_with(&format!(
        "{RESEARCH}\n  - {{ id: greet, action: bank.mail, with: {{ to: office }} }}"
    ))
    .await;
    let (platform, hal, case) = (rig.platform(), rig.web("hal").await, rig.open("hal", json!({})).await);
    platform.assign_case(&hal, case, Some(&email("sam"))).await.unwrap();
    assert_eq!(rig.notices("sam").await, [NoticeKind::Assigned]);
    platform.complete_task(&hal, rig.task(case).await.id, &json!({})).await.unwrap();
    rig.idle().await;
    assert_eq!(rig.notices("sam").await, []);

    let changes = serde_json::from_value(json!({ "oversight": { "autonomy": "autopilot" } })).unwrap();
    let rehearsed = rig.operator.rehearse("test", &changes, None, |_, _| {}).await.unwrap();
    assert_eq!(rehearsed.cases[0].changes, ["`greet` runs without approval."]);
}
