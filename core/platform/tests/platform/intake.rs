//! Imports, many files at once, and characters' screens.

use std::time::Duration;

use countersign_packages::{Files, Overview};
use countersign_platform::*;
use countersign_types::Id;
use serde_json::json;

use crate::{records, rig::*};

const INPUT: &str = "{ type: object, required: [amount], properties: { amount: { type: number } } }";
const SCREENS: &str = r#"{ "screens": [{ "id": "all", "title": "All", "cases": "open",
    "parts": [{ "kind": "stats", "stats": [{ "label": "Owed", "sum": "${{ input.amount }}" }] }] }] }"#;

fn payments() -> Files {
    let mut files = package(PAYMENT);
    files.entry("character.yaml".into()).and_modify(|text| *text = text.replace("{ type: object }", INPUT));
    files.insert("ui/manifest.json".into(), SCREENS.into());
    files
}

fn file(records: Option<&str>, text: &str) -> NewImport {
    let target = ImportTarget { character: "test".into(), records: records.map(str::to_owned) };
    NewImport { target, options: ImportOptions::default(), name: "a.csv".into(), bytes: text.into() }
}

async fn confirm(rig: &Rig, id: Id) -> ImportView {
    let (platform, sam) = (rig.platform(), rig.web("sam").await);
    let revision = platform.import(&sam, id).await.unwrap().revision;
    let clicks = tokio::join!(
        platform.confirm_import(&sam, id, revision),
        platform.confirm_import(&sam, id, revision)
    );
    assert!(clicks.0.is_ok() && clicks.1.is_ok());
    rig.idle().await;
    platform.import(&sam, id).await.unwrap()
}

async fn import(rig: &Rig, new: NewImport) -> Progress {
    let done = confirm(rig, rig.platform().upload_import(&rig.web("sam").await, new).await.unwrap()).await;
    assert_eq!(done.state, ImportState::Done);
    done.progress
}

async fn owed(rig: &Rig, name: &str) -> (String, ScreenView) {
    let view = rig.platform().screen(&rig.web(name).await, "test", "all", None, 0).await.unwrap();
    let Overview::Stats(stats) = &view.drawing.overviews[0].1 else { panic!("no stats") };
    (stats[0].1.to_string(), view)
}

#[tokio::test]
async fn an_import_is_its_owners_and_opens_each_row_once() {
    let rig = Rig::with(payments()).await;
    let (platform, sam) = (rig.platform(), rig.web("sam").await);
    refused(platform.upload_import(&rig.web("ann").await, file(None, "amount\n1")).await, 403, "staff");
    let id = platform.upload_import(&sam, file(None, "Amount\n5\n5\n1.234")).await.unwrap();
    refused(platform.import(&rig.web("sue").await, id).await, 404, "import");
    refused(platform.confirm_import(&sam, id, 0).await, 409, "has errors");

    let stated =
        spreadsheet::Stated { decimal_mark: Some(spreadsheet::DecimalMark::Comma), date_order: None };
    platform.revise_import(&sam, id, ImportOptions { stated, key: None }).await.unwrap();
    refused(platform.confirm_import(&sam, id, 0).await, 409, "preview has changed");
    assert_eq!(confirm(&rig, id).await.progress, Progress { done: 3, ..Progress::default() });
    assert_eq!(
        import(&rig, file(None, "amount;\n5;\n5;\n1234;")).await,
        Progress { already: 3, ..Progress::default() }
    );
    assert_eq!(owed(&rig, "ann").await.0, "1244");

    let late = platform.upload_import(&sam, file(None, "amount\n7")).await.unwrap();
    rig.set(json!({ "oversight": { "enabled": false } })).await;
    let sam = rig.web("sam").await;
    assert_eq!(platform.import(&sam, id).await.unwrap().progress.done, 3);
    refused(platform.confirm_import(&sam, late, 0).await, 409, "switched off");

    rig.clock().advance(Duration::from_secs(25 * 3600));
    refused(platform.import(&rig.web("sam").await, id).await, 404, "import");
}

#[tokio::test]
async fn an_interrupted_import_goes_on_and_a_screen_says_where_it_stops() {
    let mut rig = Rig::with(payments()).await;
    let sam = rig.web("sam").await;
    let rows = MOST_SCANNED + 1;
    let id = rig
        .platform()
        .upload_import(&sam, file(None, &format!("amount{}", "\n1".repeat(rows))))
        .await
        .unwrap();
    rig.platform().confirm_import(&sam, id, 0).await.unwrap();
    while rig
        .platform()
        .cases(&sam, &CaseFilter::default(), &PageRequest::default())
        .await
        .unwrap()
        .items
        .is_empty()
    {}
    rig.operator.stop().await;
    rig.restart().await;
    rig.clock().advance(Duration::from_secs(60));
    let stopped = rig.platform().import(&rig.web("sam").await, id).await.unwrap();
    assert!(matches!(stopped.state, ImportState::Stopped(_)), "{:?}", stopped.state);

    assert_eq!(confirm(&rig, id).await.progress.rows(), rows);
    assert_eq!(
        rig.database.execute("UPDATE contents SET bulky = 0 WHERE body = '{\"amount\":1}'").await.unwrap(),
        rows as u64
    );
    let (sum, view) = owed(&rig, "sam").await;
    assert_eq!((sum, view.cut_at), (MOST_SCANNED.to_string(), Some(MOST_SCANNED)));
}

#[tokio::test]
async fn imported_records_are_merged_and_guarded_ones_wait() {
    let rig = Rig::with(records::suppliers()).await;
    records::write(&rig, "sam", "a", json!({ "values": { "name": "Old", "town": "Ely" } })).await.unwrap();
    let suppliers = || file(Some("supplier"), "Key,Name,Town,IBAN\na,Acme,,\nb,Bolt,,NL01");
    assert_eq!(import(&rig, suppliers()).await, Progress { done: 1, proposed: 1, already: 0 });
    assert_eq!(import(&rig, suppliers()).await, Progress { already: 2, ..Progress::default() });
    assert_eq!(records::read(&rig, "a").await.unwrap(), json!({ "name": "Acme", "town": "Ely" }));
    refused(records::read(&rig, "b").await, 404, "record");
    assert_eq!(rig.inbox("ann").await, 1);

    // Once the record has changed, the row that waits is stale, and is proposed again.
    records::write(&rig, "sam", "b", json!({ "values": { "name": "Bolt" } })).await.unwrap();
    assert_eq!(import(&rig, suppliers()).await, Progress { done: 0, proposed: 1, already: 1 });
}

#[tokio::test]
async fn each_file_opens_one_case_however_often_it_is_sent() {
    let rig = Rig::with(payments()).await;
    let upload = |name: &str| Upload { name: name.into(), media_type: String::new(), bytes: b"same".into() };
    let (input, files) = (json!({ "amount": 2000 }), vec![upload("a.pdf"), upload("b.pdf")]);
    let new = NewCase { character: "test".into(), input, files, idempotency_key: Some("once".into()) };
    let sam = rig.web("sam").await;
    let cases = rig.platform().open_case_per_file(&sam, new.clone()).await.unwrap();
    assert_eq!(rig.platform().open_case_per_file(&sam, new).await.unwrap(), cases);
    assert_eq!(rig.case(cases[1].1).await.title, "b.pdf");
    let forecast = rig.platform().forecast(&sam, "test").unwrap();
    assert_eq!(forecast, [Forecast { step: "Pay".into(), why: Why::Approval, always: true }]);
    assert_eq!(rig.inbox("ann").await, 2);
}

#[tokio::test]
async fn a_screen_shows_nothing_that_is_forbidden_or_altered() {
    let mut files = payments();
    let own_only =
        r#"forbid (principal, action == Action::"read_case", resource) unless { context.opened_it };"#;
    files.insert("policies.cedar".into(), own_only.into());
    let rig = Rig::with(files).await;
    for (name, amount) in [("sam", 1), ("sam", 20), ("sue", 300)] {
        rig.open(name, json!({ "amount": amount })).await;
    }
    assert_eq!([owed(&rig, "sam").await.0, owed(&rig, "sue").await.0], ["21", "300"]);
    refused(rig.platform().screen(&rig.web("ada").await, "test", "all", None, 0).await, 404, "character");
    rig.database
        .execute("UPDATE contents SET body = '{\"amount\":7}' WHERE body = '{\"amount\":20}'")
        .await
        .unwrap();
    let (sum, view) = owed(&rig, "sam").await;
    assert_eq!((&*sum, view.altered), ("1", 1));
    assert!(!rig.alarms().await.is_empty());
}
