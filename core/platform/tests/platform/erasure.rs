//! Erasure, holds and retention. Words that begin with `zq` are planted, and then looked for in every byte.

use std::{collections::BTreeSet, io::Read, time::Duration};

use countersign_blocks::{Body, Inbound, Incoming, IncomingFile};
use countersign_platform::*;
use countersign_store::Location;
use countersign_types::Id;
use serde_json::{Value, json};

use crate::{conversations::says, rig::*};

const DAY: Duration = Duration::from_secs(24 * 3600);
const APPLY: &str = "steps:
  - { id: read, when: '${{ has(input.list) }}', tool: records.find, with: { type: person, field: list, equals: all } }
  - { id: draft, when: '${{ has(input.name) }}', model: ./skills/draft, with: { about: '${{ input.text }}' } }
  - { id: keep, depends_on: [draft], action: records.put, with: { type: person, key: '${{ input.mail }}', values: { name: '${{ input.name }}', list: all } } }
  - { id: child, depends_on: [keep], action: internal.open_case, with: { character: test, input: { copy: '${{ input.text }}' } } }
  - { id: mail, depends_on: [child], action: bank.mail, with: { to: office, text: '${{ input.text }}' } }";
const PERSON: &str = r#"{ "type": "object", "required": ["name"], "properties": {
    "name": { "type": "string" }, "list": { "type": "string", "x-index": true } } }"#;
const NOTE: &str = "steps: [{ id: note, set: { n: 1 } }]";

async fn applications() -> Rig {
    let mut files = package(APPLY);
    files.insert("records/person.schema.json".to_owned(), PERSON.to_owned());
    Rig::with(files).await
}

impl Rig {
    /// Leaves the mail waiting for approval.
    async fn apply(&self, who: &str) -> Id {
        let new = NewCase {
            character: "test".to_owned(),
            input: json!({ "name": format!("Kim Zq{who}name"), "mail": format!("zq{who}mail@example.org"), "text": format!("zq{who}text") }),
            files: vec![Upload {
                name: format!("zq{who}file.txt"),
                media_type: String::new(),
                bytes: format!("zq{who}bytes ").repeat(2000).into(),
            }],
            idempotency_key: Some(format!("zq{who}key")),
        };
        let case = self.platform().open_case(&self.web("sam").await, new).await.unwrap();
        self.idle().await;
        while self.case(case).await.actions.last().is_some_and(|action| action.step.as_str() != "mail") {
            self.approve("ann", case).await.unwrap();
        }
        case
    }

    /// The planted words that are anywhere in the data folder, or in any of PostgreSQL's tables.
    pub(crate) async fn planted(&self, start: &str) -> BTreeSet<String> {
        let mut bytes = self.database.rows_as_text().await.unwrap().into_bytes();
        for entry in std::fs::read_dir(self.folder.path()).unwrap() {
            // Closing a file here would drop SQLite's locks on it.
            bytes.extend(
                std::process::Command::new("cat").arg(entry.unwrap().path()).output().unwrap().stdout,
            );
        }
        let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        let words = text
            .match_indices(start)
            .map(|(at, _)| text[at..].chars().take_while(char::is_ascii_alphanumeric).collect());
        words.collect()
    }

    pub(crate) async fn erase(&self, case: Id) -> Result<Erased> {
        let erased = self.operator.erase(&Selection::case(case)).await;
        self.operator.sweep().await.unwrap();
        erased
    }

    async fn is_erased(&self, case: Id) -> bool {
        self.case(case).await.erased_at.is_some()
    }

    pub(crate) async fn verify(&self) {
        self.operator.catch_up_search().await.unwrap();
        self.operator.ledger().verify().await.unwrap();
        assert_eq!(self.alarms().await, "");
    }
}

fn none() -> BTreeSet<String> {
    BTreeSet::new()
}

#[tokio::test]
async fn nothing_of_an_erased_case_stays_and_its_neighbour_is_untouched() {
    let rig = applications().await;
    let (case, other, sam) = (rig.apply("erased").await, rig.apply("kept").await, rig.web("sam").await);
    rig.platform().add_comment(&sam, case, "zqerasedcomment").await.unwrap();
    rig.platform().add_message(&sam, case, "zqerasedmessage").await.unwrap();
    rig.platform().assign_case(&sam, case, Some(&email("sue"))).await.unwrap();
    rig.edit("art", case, json!({ "to": "office", "text": "zqerasededit" })).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    if let Location::Postgres(_) = rig.database {
        rig.database.execute("ANALYZE").await.unwrap();
    }
    let (before, waiting) = (rig.planted("zqerased").await, rig.action(case).await);
    for place in ["name", "mail", "text", "file", "bytes", "comment", "message", "edit"] {
        assert!(before.contains(&format!("zqerased{place}")), "{place}");
    }

    let erased = rig.erase(case).await.unwrap();
    assert_eq!((erased.cases.len(), erased.records.len()), (2, 1));
    assert_eq!(rig.planted("zqerased").await, none());
    assert!(rig.planted("zqkept").await.contains("zqkeptbytes"));
    let view = rig.case(case).await;
    assert!(view.erased_at.is_some() && view.status == CaseStatus::Cancelled && view.actions.is_empty());
    assert_eq!((rig.inbox("ann").await, rig.notices("sue").await), (1, vec![]));
    refused(rig.decide_as(&rig.web("ann").await, &waiting, Verdict::Approve).await, 404, "no such approval");
    refused(rig.platform().reopen(&sam, case, None).await, 409, "was erased");
    assert_eq!(rig.apply("erased").await, case, "the same idempotency key");
    assert!(rig.erase(case).await.unwrap().is_empty());
    assert_eq!(
        rig.entries(case, "case.erased").await,
        [json!({ "character": "test", "way": "command_line" })]
    );

    rig.approve("ann", other).await.unwrap();
    rig.pass(30 * DAY).await;
    rig.verify().await;
    assert_eq!(rig.effects(), [json!({ "to": "office", "text": "zqkepttext" })]);
    assert_eq!(rig.planted("zqerased").await, none());
    for (words, found) in [("zqerasedtext", 0), ("zqkepttext", 2)] {
        let filter = CaseFilter { words: Some(words.to_owned()), ..CaseFilter::default() };
        assert_eq!(
            rig.platform()
                .cases(&rig.web("sam").await, &filter, &PageRequest::default())
                .await
                .unwrap()
                .items
                .len(),
            found
        );
    }
}

/// FTS5 stores a word without the start that it shares with the one before, so these look for the ends.
/// Rows of mixed sizes, erased in rounds, make SQLite move the others between pages.
#[tokio::test]
async fn rounds_of_erasure_leave_nothing_in_free_space_or_in_the_index() {
    let rig = Rig::new(NOTE).await;
    let sam = rig.web("sam").await;
    let opening = (0..240).map(|n| {
        let input = json!({ "text": format!("w{n}zqround{}x ", n * 7 % 4).repeat(1 + n * 37 % 60) });
        rig.platform().open_case(&sam, NewCase { character: "test".to_owned(), input, ..NewCase::default() })
    });
    let cases = futures_util::future::try_join_all(opening).await.unwrap();
    for round in 0..4 {
        rig.operator.catch_up_search().await.unwrap();
        let (word, due) =
            (format!("zqround{round}x"), cases.iter().enumerate().filter(|(n, _)| n * 7 % 4 == round));
        assert_ne!(rig.planted(&word).await, none());
        rig.operator
            .erase(&Selection { cases: due.map(|(_, &id)| id).collect(), ..Selection::default() })
            .await
            .unwrap();
        rig.operator.sweep().await.unwrap();
        assert_eq!(rig.planted(&word).await, none());
    }
    rig.verify().await;
}

#[tokio::test]
async fn split_and_merged_cases_go_together_and_a_redelivery_brings_nothing_back() {
    let rig = Rig::new("steps: [{ id: answer, action: conversation.reply, with: { text: Noted. } }]").await;
    let photo = IncomingFile {
        name: "zqphoto.jpg".to_owned(),
        media_type: String::new(),
        body: Body::Remote("zqhandle".to_owned()),
    };
    let first =
        Incoming { name: Some("Zqname".to_owned()), files: vec![photo], ..says("zqaddress", "zqfirst") };
    for message in
        [first.clone(), says("zqaddress", "zqsecond"), says("zqaddress", "zqthird"), says("lee", "Hello")]
    {
        rig.hear(message).await;
    }
    let ([case, lees], sam) = (rig.all_cases().await.try_into().unwrap(), rig.web("sam").await);
    let (second, third) = (
        rig.platform().split(&sam, case, 1).await.unwrap(),
        rig.platform().split(&sam, case, 2).await.unwrap(),
    );
    rig.pass(HOUR).await;
    rig.platform().merge(&sam, second, third).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();

    assert_eq!(rig.erase(second).await.unwrap().cases, [case, second, third].into());
    rig.arrive(&rig.chat, vec![Inbound::Message(Box::new(first))]).await;
    rig.pass(HOUR).await;
    assert_eq!((rig.all_cases().await.len(), rig.is_erased(lees).await), (4, false));
    for word in ["zqphoto", "zqhandle", "zqname", "zqaddress", "zqfirst", "zqsecond", "zqthird"] {
        assert_eq!(rig.planted(word).await, none());
    }
    rig.hear(says("zqaddress", "A new matter")).await;
    assert_eq!(rig.all_cases().await.len(), 5);
    rig.verify().await;
}

#[tokio::test]
async fn an_erasure_waits_for_a_send_and_discards_a_step_that_ends_after_it() {
    let rig = Rig::new(
        "steps:
          - { id: look, when: '${{ has(input.look) }}', tool: bank.balance, with: { text: '${{ input.look }}' } }
          - { id: one, when: '${{ has(input.send) }}', action: bank.note, with: { to: office, text: '${{ input.send }}' } }
          - { id: two, depends_on: [one], action: bank.note, with: { to: office } }",
    )
    .await;
    rig.idle().await;
    let (counter, sam) = (rig.bank.counter.lock().await, rig.web("sam").await);
    let open = |input| {
        rig.platform().open_case(&sam, NewCase { character: "test".to_owned(), input, ..NewCase::default() })
    };
    let (looking, sending) = (
        open(json!({ "look": "zqrace1" })).await.unwrap(),
        open(json!({ "send": "zqrace2" })).await.unwrap(),
    );
    rig.erase(looking).await.unwrap();

    let release = async {
        while rig.case(sending).await.status != CaseStatus::Cancelled {
            tokio::task::yield_now().await;
        }
        assert!(!rig.is_erased(sending).await);
        drop(counter);
    };
    tokio::join!(rig.erase(sending), release).0.unwrap();
    rig.pass(HOUR).await;
    assert_eq!(rig.effects(), [json!({ "to": "office", "text": "zqrace2" })]);
    assert_eq!(rig.entries(sending, "action.confirmed").await.len(), 1);
    assert_eq!(rig.planted("zqrace").await, none());
    rig.verify().await;
}

#[tokio::test]
async fn an_unknown_outcome_is_settled_before_its_case_is_erased() {
    let rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.bank.books().script.push_back(Turn::ActsAndFallsSilent);
    rig.approve("ann", case).await.unwrap();
    refused(rig.erase(case).await, 409, "may or may not have happened");
    rig.resolve(case, Resolution::Happened).await;
    assert_eq!(rig.erase(case).await.unwrap().cases, [case].into());
    assert_eq!(rig.case(case).await.outcome.unwrap(), "completed");
}

#[tokio::test]
async fn a_person_is_found_exported_and_erased_with_a_second_persons_approval() {
    let rig = applications().await;
    let (case, other) = (rig.apply("erased").await, rig.apply("kept").await);
    let (list, platform) = (rig.open("sam", json!({ "list": true })).await, rig.platform());
    let (sam, max, ann, ada) =
        (rig.web("sam").await, rig.web("max").await, rig.web("ann").await, rig.web("ada").await);
    let target = ImportTarget { character: "test".to_owned(), records: Some("person".to_owned()) };
    let bytes = b"Key,name\r\na,Al Roe\r\nb,\"Zqerasedname, Kim\"\r\n".to_vec();
    let upload =
        NewImport { target, options: ImportOptions::default(), name: "people.csv".to_owned(), bytes };
    platform.upload_import(&sam, upload).await.unwrap();
    let readers = platform.erasure_extent(&sam, &Selection::case(case)).await.unwrap().stays;
    assert_eq!(
        Vec::from_iter(readers.iter().map(|item| (item.id, item.reason))),
        [(list, ErasureReason::Reader)]
    );

    let who = ["KIM ZQERASEDNAME".to_owned()];
    refused(platform.find_person(&ada, &who).await, 403, "staff and approvers");
    let found = platform.find_person(&max, &who).await.unwrap();
    use {ErasureKind::*, ErasureReason::*};
    assert_eq!(
        Vec::from_iter(found.iter().map(|item| (item.kind, item.reason))),
        [(Case, About), (Case, Mentions), (Record, About), (Upload, Mentions)]
    );

    let mut zip =
        zip::ZipArchive::new(std::io::Cursor::new(platform.export_person(&max, &who, None).await.unwrap()))
            .unwrap();
    let data: Value = serde_json::from_reader(zip.by_name("data.json").unwrap()).unwrap();
    let mut file = String::new();
    zip.by_name(data["cases"][0]["files"][0]["path"].as_str().unwrap())
        .unwrap()
        .read_to_string(&mut file)
        .unwrap();
    assert!(file.starts_with("zqerasedbytes") && data["cases"][0]["input"]["text"] == "zqerasedtext");
    assert_eq!(
        (&data["cases"][1]["excerpts"][0]["name"], &data["records"][0]["key"]),
        (&json!("Kim Zqerasedname"), &json!("zqerasedmail@example.org"))
    );
    assert!(!data.to_string().contains("qkept") && !data.to_string().contains("Al Roe"), "{data}");
    assert_eq!(rig.entries(case, "case.exported").await.len(), 1);

    let mut selection = Selection::default();
    found.iter().for_each(|item| selection.add(item.kind, item.id));
    refused(platform.request_erasure(&max, selection.clone(), " ").await, 422, "reason");
    let declined = platform.request_erasure(&sam, selection.clone(), "Zqerasedname asked.").await.unwrap();
    platform.decline_erasure(&ann, declined).await.unwrap();
    let id = platform.request_erasure(&max, selection.clone(), "Zqerasedname asked.").await.unwrap();
    assert_eq!(platform.request_erasure(&max, selection, "Again.").await.unwrap(), id);
    let digest = platform.erasure_request(&ann, id).await.unwrap().1.digest().to_string();
    refused(platform.approve_erasure(&ann, declined, &digest).await, 404, "no such erasure");
    refused(platform.approve_erasure(&max, id, &digest).await, 403, "another approver");
    refused(platform.approve_erasure(&sam, id, &digest).await, 403, "not an approver");
    refused(platform.approve_erasure(&ada, id, &digest).await, 404, "no such erasure");
    refused(platform.approve_erasure(&ann, id, "other").await, 409, "has changed");
    platform.place_hold(&sam, list, "A dispute.").await.unwrap();
    refused(platform.approve_erasure(&ann, id, &digest).await, 409, "legal hold");
    assert!(!rig.is_erased(case).await);
    platform.lift_hold(&ann, list).await.unwrap();

    assert_eq!(platform.approve_erasure(&ann, id, &digest).await.unwrap().len(), 5);
    assert_eq!(rig.planted("zqerased").await, none());
    assert!(!rig.is_erased(other).await && platform.erasure_requests(&ann).await.unwrap().is_empty());
    assert_eq!(
        rig.entries(case, "case.erased").await,
        [json!({ "character": "test", "way": "approved", "request": id })]
    );
    rig.verify().await;
}

#[tokio::test]
async fn a_record_that_outlives_cases_or_was_replaced_stays() {
    let put = |kind| {
        format!(
            "{{ id: {kind}, action: records.put, with: {{ type: {kind}, key: one, values: {{ name: '${{{{ input.{kind} }}}}' }} }} }}"
        )
    };
    let mut files = package(&format!("steps: [{}, {}]", put("person"), put("firm")));
    files.insert("records/person.schema.json".to_owned(), PERSON.to_owned());
    files.insert(
        "records/firm.schema.json".to_owned(),
        PERSON.replacen('{', r#"{ "x-outlives-cases": true,"#, 1),
    );
    let rig = Rig::with(files).await;
    let first = rig.open("sam", json!({ "person": "zqfirst", "firm": "Acme" })).await;
    let second = rig.open("sam", json!({ "person": "zqsecond", "firm": "Acme" })).await;
    let name = async |kind| {
        rig.platform()
            .record(&rig.web("ann").await, "test", kind, "one")
            .await
            .map(|record| record.values["name"].clone())
    };
    rig.erase(first).await.unwrap();
    assert_eq!((name("person").await.unwrap(), rig.planted("zqfirst").await), (json!("zqsecond"), none()));
    rig.erase(second).await.unwrap();
    refused(name("person").await, 404, "record");
    assert_eq!((name("firm").await.unwrap(), rig.planted("zqsecond").await), (json!("Acme"), none()));
    rig.open("sam", json!({ "person": "Third", "firm": "Acme" })).await;
    assert_eq!(name("person").await.unwrap(), "Third");
    rig.verify().await;
}

#[tokio::test]
async fn retention_is_off_until_two_admins_agree_and_spares_open_touched_and_held_cases() {
    let rig = Rig::new(
        "steps: [{ id: mail, when: '${{ has(input.open) }}', action: bank.mail, with: { to: office } }]",
    )
    .await;
    let (old, touched, held) = (
        rig.open("sam", json!({})).await,
        rig.open("sam", json!({})).await,
        rig.open("sam", json!({})).await,
    );
    let (open, platform) = (rig.open("sam", json!({ "open": true })).await, rig.platform());
    platform.place_hold(&rig.web("sam").await, held, "A dispute.").await.unwrap();
    rig.pass(400 * DAY).await;
    let (sam, ada) = (rig.web("sam").await, rig.web("ada").await);
    platform.add_comment(&sam, touched, "Asked again.").await.unwrap();
    let keep = async |days: u32| {
        let change = json!({ "change": "settings", "character": "test", "based_on": 99, "changes": { "oversight": { "retention_days": days } } });
        platform.change(&ada, serde_json::from_value(change).unwrap()).await.unwrap()
    };
    let Outcome::Requested(request) = keep(30).await else { panic!("applied at once") };
    assert!(rig.operator.apply_retention().await.unwrap().is_empty());
    platform.decide_request(&rig.web("abe").await, request.id, true).await.unwrap();
    assert!(matches!((keep(10).await, keep(60).await), (Outcome::Requested(_), Outcome::Applied { .. })));
    assert_eq!(rig.operator.apply_retention().await.unwrap().cases, [old].into());

    refused(rig.erase(held).await, 409, "legal hold");
    refused(platform.lift_hold(&sam, held).await, 403, "not an approver");
    assert_eq!(platform.held_cases(&sam, &PageRequest::default()).await.unwrap().items[0].id, held);
    assert!(platform.held_cases(&ada, &PageRequest::default()).await.unwrap().items.is_empty());
    platform.lift_hold(&rig.web("ann").await, held).await.unwrap();
    rig.pass(59 * DAY).await;
    assert!(rig.operator.apply_retention().await.unwrap().is_empty());
    rig.pass(2 * DAY).await;
    assert_eq!(rig.operator.apply_retention().await.unwrap().cases, [touched, held].into());
    assert!(!rig.is_erased(open).await);
    rig.verify().await;
}

/// A second database with the same key and witness stands for the restored one.
#[tokio::test]
async fn a_restored_database_has_its_erasures_repeated() {
    let mut rig = applications().await;
    let (case, other) = (rig.apply("erased").await, rig.apply("kept").await);
    rig.platform().place_hold(&rig.web("sam").await, case, "Lifted after the backup.").await.unwrap();
    let backup = tempfile::tempdir().unwrap();
    let restored = rig.database.copy_for_test(backup.path()).await.unwrap();
    rig.restart().await;
    rig.platform().lift_hold(&rig.web("ann").await, case).await.unwrap();
    let later = says("kim", "After the backup");
    rig.hear(later.clone()).await;
    let erased = rig.erase(case).await.unwrap();
    rig.erase(*rig.all_cases().await.last().unwrap()).await.unwrap();

    rig.database = restored;
    rig.restart().await;
    assert!(!rig.is_erased(case).await);
    assert_eq!(rig.operator.repeat_erasures().await.unwrap(), erased);
    assert!(rig.is_erased(case).await && !rig.is_erased(other).await);
    assert!(rig.operator.repeat_erasures().await.unwrap().is_empty());
    assert!(rig.operator.find_person(&["Zqerasedname".to_owned()]).await.unwrap().is_empty());
    rig.hear(later).await;
    assert_eq!(rig.all_cases().await.len(), 4);
}

#[tokio::test]
async fn a_character_for_local_models_only_gives_a_hosted_one_nothing() {
    let mut files = package("steps: [{ id: draft, model: ./skills/draft, with: { about: It } }]");
    files.get_mut("character.yaml").unwrap().push_str("privacy: { local_models_only: true }");
    let mut rig = Rig::with(files).await;
    assert_eq!(rig.case(rig.open("sam", json!({})).await).await.status, CaseStatus::Done);
    rig.model = Drafter::hosted();
    rig.restart().await;
    let task = rig.task(rig.open("sam", json!({})).await).await;
    assert!(
        task.reason.contains("only local models") && rig.model.asked.lock().is_empty(),
        "{}",
        task.reason
    );
    let change = json!({ "change": "settings", "character": "test", "based_on": 0, "changes": { "oversight": { "local_models_only": false } } });
    refused(
        rig.operator.change(serde_json::from_value(change).unwrap()).await,
        422,
        "required by the package",
    );
}

#[tokio::test]
async fn an_upload_is_found_only_by_its_owner_and_by_those_who_could_erase_it() {
    let mut files = package(NOTE);
    files.insert("records/person.schema.json".to_owned(), PERSON.to_owned());
    let policy = r#"forbid (principal in Group::"temps", action == Action::"read_records", resource);"#;
    files.insert("policies.cedar".to_owned(), policy.to_owned());
    let rig = Rig::with(files).await;
    rig.add("art", "temps").await;
    let (platform, who) = (rig.platform(), ["Kim Lee".to_owned()]);
    let target = ImportTarget { character: "test".to_owned(), records: Some("person".to_owned()) };
    let bytes = b"Key,name\r\nk,Kim Lee\r\n".to_vec();
    let upload =
        NewImport { target, options: ImportOptions::default(), name: "people.csv".to_owned(), bytes };
    platform.upload_import(&rig.web("sam").await, upload).await.unwrap();
    let id = rig.operator.find_person(&who).await.unwrap()[0].id;
    let upload = Selection { uploads: [id].into(), ..Selection::default() };

    for (name, sees) in [("sam", true), ("ann", true), ("sue", false), ("art", false)] {
        let actor = rig.web(name).await;
        let seen = [
            !platform.find_person(&actor, &who).await.unwrap().is_empty(),
            platform.export_person(&actor, &who, None).await.is_ok(),
            platform.erasure_extent(&actor, &upload).await.is_ok(),
            !platform.sees_only_part(&actor).await.unwrap(),
        ];
        assert_eq!(seen, [sees; 4], "{name}");
    }
}

#[tokio::test]
async fn a_case_that_proposes_or_follows_a_change_is_listed_as_holding_the_record() {
    let mut files = package(NOTE);
    let schema = r#"{ "type": "object", "required": ["name"],
        "properties": { "name": { "type": "string" }, "iban": { "type": "string", "x-approval": "high" } },
        "x-on-change": { "fields": ["name"], "open": { "name": "${{ record.values.name }}" } } }"#;
    files.insert("records/supplier.schema.json".to_owned(), schema.to_owned());
    let rig = Rig::with(files).await;
    for values in [json!({ "name": "Kim" }), json!({ "name": "Kim Lee" }), json!({ "iban": "XX00" })] {
        crate::records::write(&rig, "sam", "k", json!({ "values": values })).await.unwrap();
    }
    let found = rig.operator.find_person(&["Kim Lee".to_owned()]).await.unwrap();
    let records = found.iter().filter(|item| item.kind == ErasureKind::Record).map(|item| item.id).collect();
    let stays = rig.operator.extent(&Selection { records, ..Selection::default() }).await.unwrap().stays;
    let cases = BTreeSet::from_iter(rig.all_cases().await);
    assert_eq!((cases.len(), &cases), (2, &BTreeSet::from_iter(stays.iter().map(|item| item.id))));
}

/// Retention takes the others, so each must be about nothing but the case that wrote it.
#[test]
fn shipped_records_outlive_their_cases_unless_they_are_a_cases_own() {
    let list = |folder| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let characters = list(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../characters"));
    let mut own = BTreeSet::new();
    for path in characters.flat_map(|character| list(character.join("records"))) {
        let schema: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        if schema["x-outlives-cases"] != true {
            own.insert(path.file_name().unwrap().to_str().unwrap().replace(".schema.json", ""));
        }
    }
    assert_eq!(Vec::from_iter(own), ["arrival", "candidate", "project", "report"]);
}
