//! A waiting case survives upgrades, on the version that it began with.

use countersign_packages::Files;
use countersign_platform::*;
use serde_json::json;

use crate::{
    records::{read, suppliers, write},
    rig::*,
};

const SLOW: &str = "steps:
  - { id: rest, wait: { for: 1h } }
  - { id: mail, depends_on: [rest], action: bank.mail, with: { to: old } }";

#[tokio::test]
async fn a_waiting_case_keeps_its_version_when_the_package_changes_or_breaks() {
    let mut rig = Rig::new(SLOW).await;
    let case = rig.open("sam", json!({})).await;
    rig.restart().await;
    assert_eq!(
        rig.install(package("steps: [{ id: other, action: bank.mail, with: { to: new } }]")).await,
        None
    );
    assert_eq!(rig.action(rig.open("sam", json!({})).await).await.payload["to"], "new");

    rig.restart().await;
    assert!(
        rig.install(package("steps: [{ id: a, depend_on: [b], set: {} }]"))
            .await
            .unwrap()
            .contains("workflow.yaml:1:")
    );
    let packages = rig.platform().installed_packages(&rig.web("ada").await).await.unwrap();
    assert!(!packages.installed[0].on && packages.set_aside[0].errors.contains("depend_on"));
    let new = NewCase { character: "test".to_owned(), input: json!({}), ..NewCase::default() };
    refused(rig.platform().open_case(&rig.web("sam").await, new).await, 422, "switched off");

    rig.pass(HOUR).await;
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects(), [json!({ "to": "old" })]);
}

#[tokio::test]
async fn todays_groups_and_the_higher_risk_apply_to_old_cases_and_admins_see_what_changed() {
    let rig = Rig::new(SLOW).await;
    let case = rig.open("max", json!({})).await;
    let mut stricter = package(&SLOW.replace("action: bank.mail", "action: bank.mail, risk: high"));
    stricter.entry("character.yaml".to_owned()).and_modify(|text| {
        *text = text.replace("approvers: approvers", "approvers: board").replace("1.0.0", "2.0.0")
    });
    assert_eq!(rig.install(stricter).await, None);
    rig.add("max", "board").await;
    rig.pass(HOUR).await;
    refused(rig.approve("ann", case).await, 404, "no such case");
    refused(rig.approve("max", case).await, 403, "helped to make");

    let installed =
        rig.platform().installed_packages(&rig.web("ada").await).await.unwrap().installed.remove(0);
    let differences: String =
        installed.differences.iter().map(|difference| difference.text.as_str()).collect();
    assert!(
        installed.previous_version.as_deref() == Some("1.0.0")
            && differences.contains("board")
            && differences.contains("high"),
        "{differences}"
    );
}

#[tokio::test]
async fn an_upgrade_that_the_settings_do_not_fit_is_refused() {
    let rig = Rig::new(MAIL).await;
    rig.set(json!({ "values": { "cut_off": 90_000 } })).await;
    let mut narrower = package(&MAIL.replace("office", "new"));
    narrower
        .entry("settings.schema.json".to_owned())
        .and_modify(|text| *text = text.replace("100000", "2000"));
    assert!(rig.install(narrower).await.unwrap().contains("`cut_off`"));
    assert_eq!(rig.action(rig.open("sam", json!({})).await).await.payload["to"], "office");
}

fn town_becomes_city() -> Files {
    let mut files = suppliers();
    files.values_mut().for_each(|text| *text = text.replace("town", "city"));
    let migration = "type: supplier\nset: { city: '${{ record.town }}' }\nremove: [town]";
    files.insert("records/migrations/0001_city.yaml".to_owned(), migration.to_owned());
    files
}

#[tokio::test]
async fn a_migration_is_all_or_nothing_and_strands_no_open_case() {
    let rig = Rig::with(suppliers()).await;
    write(&rig, "sam", "a", json!({ "values": { "name": "Acme", "town": "Ely" } })).await.unwrap();
    write(&rig, "sam", "b", json!({ "values": { "name": "Bolt" } })).await.unwrap();
    let case = rig.open("sam", json!({ "iban": "GB1" })).await;
    assert!(rig.install(town_becomes_city()).await.unwrap().contains("Open cases"));

    rig.platform().cancel(&rig.web("sam").await, case, "").await.unwrap();
    assert!(rig.install(town_becomes_city()).await.unwrap().contains("record \"b\" cannot be migrated"));
    assert_eq!(read(&rig, "a").await.unwrap(), json!({ "name": "Acme", "town": "Ely" }));

    write(&rig, "sam", "b", json!({ "values": { "town": "Rye" } })).await.unwrap();
    assert_eq!(rig.install(town_becomes_city()).await, None);
    assert_eq!(
        [read(&rig, "a").await.unwrap(), read(&rig, "b").await.unwrap()],
        [json!({ "name": "Acme", "city": "Ely" }), json!({ "name": "Bolt", "city": "Rye" })]
    );
    assert!(rig.install(suppliers()).await.unwrap().contains("migration 1"));
}

#[tokio::test]
async fn a_shipped_package_that_is_off_is_loaded_only_when_it_is_needed() {
    let mut rig = Rig::new(SLOW).await;
    // Its fault shows whether it was loaded.
    let mut spare = package("steps: [{ id: a, depend_on: [b], set: {} }]");
    spare
        .entry("character.yaml".to_owned())
        .and_modify(|text| *text = text.replace("slug: test", "slug: spare"));
    let install =
        async |rig: &Rig, named: &str| {
            let sources = [(package(SLOW), false), (spare.clone(), true)].map(|(files, shipped)| {
                PackageSource { origin: "test".to_owned(), files: Ok(files), shipped }
            });
            let set_aside = rig.operator.install(sources.into(), &[named.to_owned()]).await.unwrap();
            (set_aside, rig.platform().alarms(&rig.web("ada").await).await.unwrap())
        };
    let (set_aside, alarms) = install(&rig, "sprae").await;
    assert!(matches!(&set_aside[..], [typo] if typo.origin.contains("sprae")) && alarms.is_empty());

    rig.restart().await;
    let characters = rig.platform().characters(&rig.web("sam").await);
    assert!(matches!(&characters[..], [only] if only.slug == "test"));
    let packages = rig.platform().installed_packages(&rig.web("ada").await).await.unwrap();
    assert!(packages.installed.len() == 1 && packages.set_aside[0].errors.contains("depend_on"));

    let (_, alarms) = install(&rig, "spare").await;
    assert!(alarms[0].message.contains("spare cannot run"));
}

#[tokio::test]
async fn a_version_that_no_longer_loads_is_not_replaced_over_unmigrated_records() {
    let rig = Rig::new(SLOW).await;
    let install = async |mut files: Files, shipped| {
        files
            .entry("character.yaml".to_owned())
            .and_modify(|text| *text = text.replace("slug: test", "slug: old"));
        let source = PackageSource { origin: "test".to_owned(), files: Ok(files), shipped };
        rig.operator.install(vec![source], &[]).await.unwrap()
    };
    let mut broken = suppliers();
    broken.insert("workflow.yaml".to_owned(), "steps: [{ id: a, depend_on: [b], set: {} }]".to_owned());
    // A shipped package that is off is installed without being loaded.
    assert!(install(broken, true).await.is_empty());
    rig.database
        .execute("INSERT INTO records SELECT 'old/supplier/a', 1, 1, '{}', seal FROM authority_head")
        .await
        .unwrap();
    assert!(install(town_becomes_city(), false).await[0].errors.contains("no record can be migrated"));
    assert!(install(suppliers(), false).await.is_empty());
}
