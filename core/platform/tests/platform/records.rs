//! A character's own data.

use countersign_packages::Files;
use countersign_platform::*;
use serde_json::{Value, json};

use crate::rig::*;

const SUPPLIER: &str = r#"{ "type": "object", "required": ["name"], "additionalProperties": false, "properties": {
    "name": { "type": "string", "x-index": true }, "town": { "type": "string" }, "iban": { "type": "string" } } }"#;

pub fn suppliers() -> Files {
    let mut files = package(
        "steps:
          - { id: known, tool: records.get, with: { type: supplier, key: acme } }
          - id: pay
            depends_on: [known]
            action: bank.pay
            with: { to: '${{ input.iban }}' }
            risk: [{ when: '${{ payload.to != steps.known.output.values.iban }}', to: critical, because: The bank details differ. }]
          - { id: remember, depends_on: [pay], action: records.put, with: { type: supplier, key: acme, values: { town: Paid } } }",
    );
    files.insert("records/supplier.schema.json".to_owned(), SUPPLIER.to_owned());
    files
}

pub async fn write(rig: &Rig, name: &str, key: &str, mut rest: Value) -> Result<Written> {
    (rest["type"], rest["key"]) = (json!("supplier"), json!(key));
    rig.platform().write_record(&rig.web(name).await, "test", &serde_json::from_value(rest).unwrap()).await
}

pub async fn read(rig: &Rig, key: &str) -> Result<Value> {
    Ok(rig.platform().record(&rig.web("ann").await, "test", "supplier", key).await?.values)
}

async fn waiting_iban_change() -> (Rig, countersign_types::Id) {
    let rig = Rig::with(suppliers()).await;
    write(&rig, "max", "acme", json!({ "values": { "name": "Acme" } })).await.unwrap();
    match write(&rig, "max", "acme", json!({ "values": { "iban": "GB1" } })).await.unwrap() {
        Written::Proposed { case } => (rig, case),
        Written::Now { .. } => panic!("it did not wait"),
    }
}

#[tokio::test]
async fn records_are_checked_versioned_found_and_kept_from_outsiders() {
    let rig = Rig::with(suppliers()).await;
    for (key, name) in [("a", "Acme"), ("b/ü", "Bolt"), ("c", "Acme"), ("d", "Acme")] {
        assert_eq!(
            write(&rig, "sam", key, json!({ "values": { "name": name } })).await.unwrap(),
            Written::Now { version: 1 }
        );
    }
    refused(
        write(&rig, "sam", "a", json!({ "values": { "name": null } })).await,
        422,
        "`values.name` is required",
    );
    refused(
        write(&rig, "sam", "a", json!({ "values": { "town": "Ely" }, "version": 0 })).await,
        409,
        "version 1",
    );
    refused(write(&rig, "ann", "a", json!({ "values": { "town": "Ely" } })).await, 403, "staff");
    refused(write(&rig, "ada", "a", json!({ "values": { "town": "Ely" } })).await, 404, "no such");
    write(&rig, "sam", "c", json!({ "values": { "name": "Coil", "town": "Ely" }, "version": 1 }))
        .await
        .unwrap();

    let (sam, mut page, mut keys) =
        (rig.web("sam").await, PageRequest { limit: Some(1), cursor: Some(String::new()) }, Vec::new());
    while page.cursor.is_some() {
        let found = rig
            .platform()
            .records(&sam, "test", "supplier", &Some(("name".to_owned(), json!("Acme"))), &page)
            .await
            .unwrap();
        keys.extend(found.items.into_iter().map(|record| record.key));
        page.cursor = found.next;
    }
    assert_eq!(keys, ["a", "d"]);
    refused(
        rig.platform()
            .records(&sam, "test", "supplier", &Some(("town".to_owned(), json!("Ely"))), &page)
            .await,
        422,
        "indexed",
    );

    rig.database.execute("UPDATE records SET body = replace(body, 'Bolt', 'Evil')").await.unwrap();
    refused(read(&rig, "b/ü").await, 409, "seal");
    assert!(rig.alarms().await.contains("test/supplier/"));
}

#[tokio::test]
async fn writing_a_field_that_a_risk_rule_reads_takes_that_rules_risk() {
    let (rig, case) = waiting_iban_change().await;
    assert_eq!(
        (rig.action(case).await.risk, read(&rig, "acme").await.unwrap()),
        (Risk::Critical, json!({ "name": "Acme" }))
    );
    refused(rig.approve("max", case).await, 403, "helped to make");
    rig.approve("ann", case).await.unwrap();
    rig.approve("art", case).await.unwrap();

    // Saving a whole form again changes only what differs.
    let unguarded =
        write(&rig, "max", "acme", json!({ "values": { "name": "Acme Ltd", "iban": "GB1" } })).await;
    assert_eq!(unguarded.unwrap(), Written::Now { version: 3 });
    assert!(
        matches!(write(&rig, "max", "acme", json!({})).await.unwrap(), Written::Proposed { .. }),
        "deleting it would clear the field"
    );

    let (usual, changed) =
        (rig.open("sam", json!({ "iban": "GB1" })).await, rig.open("sam", json!({ "iban": "GB2" })).await);
    assert_eq!([rig.action(usual).await.risk, rig.action(changed).await.risk], [Risk::High, Risk::Critical]);
    rig.approve("ann", usual).await.unwrap();
    assert_eq!(
        read(&rig, "acme").await.unwrap(),
        json!({ "name": "Acme Ltd", "iban": "GB1", "town": "Paid" })
    );
    rig.operator.ledger().verify().await.unwrap();
}

#[tokio::test]
async fn of_writers_that_race_for_one_value_only_one_gets_it() {
    let mut files = package(
        "steps:
          - id: add
            action: records.put
            with: { type: supplier, key: '${{ case.id }}', unless_same: name, values: { name: Acme } }",
    );
    files.insert("records/supplier.schema.json".to_owned(), SUPPLIER.to_owned());
    let rig = Rig::with(files).await;
    let sam = rig.web("sam").await;
    for _ in 0..2 {
        futures_util::future::join_all((0..8).map(|_| rig.open("sam", json!({})))).await;
        let all =
            rig.platform().records(&sam, "test", "supplier", &None, &PageRequest::default()).await.unwrap();
        assert_eq!(all.items.len(), 1);
        // Deleting it frees the value.
        write(&rig, "sam", &all.items[0].key, json!({})).await.unwrap();
    }
}

#[tokio::test]
async fn saving_what_is_there_leaves_a_waiting_change_valid() {
    let (rig, case) = waiting_iban_change().await;
    write(&rig, "sam", "acme", json!({ "values": { "name": "Acme" } })).await.unwrap();
    rig.approve("ann", case).await.unwrap();
    rig.approve("art", case).await.unwrap();
    assert_eq!(read(&rig, "acme").await.unwrap()["iban"], "GB1");
}
