//! A database that went back in time sends nothing twice.

use std::io::Cursor;

use countersign_blocks::Incoming;
use countersign_platform::{ActionState::*, *};
use countersign_store::{Backup, Existing, Location};
use countersign_types::Id;
use serde_json::json;

use crate::{conversations::says, rig::*};

const TWO_MAILS: &str = "steps:
  - { id: first, action: bank.mail, with: { to: '${{ input.to }}', amount: 1, repeatable: true } }
  - { id: second, depends_on: [first], action: bank.mail, with: { to: '${{ input.to }}', amount: 2 } }";

impl Rig {
    pub async fn backup(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.database.back_up("", &mut file).await.unwrap();
        file
    }

    /// Into a new database. Without our mark, it is as if another program had done it.
    pub async fn restore(&mut self, file: &[u8], marked: bool) {
        self.operator.ledger().seal().await.unwrap();
        let folder = tempfile::tempdir_in(self.folder.path()).unwrap().keep();
        self.database = Location::scratch(&folder).await.unwrap();
        self.database.restore(Backup::open(Cursor::new(file)).unwrap(), Existing::Refuse).await.unwrap();
        if !marked {
            self.database.execute("DELETE FROM restored").await.unwrap();
        }
        self.restart().await;
    }

    async fn under_review(&self) -> Recovery {
        self.operator.notice_restore().await.unwrap();
        self.platform().recovery(&self.web("ada").await, &PageRequest::default()).await.unwrap().unwrap()
    }

    async fn open_to(&self, to: &str) -> Id {
        self.open("sam", json!({ "to": to })).await
    }
}

#[tokio::test]
async fn what_was_approved_pending_or_not_yet_proposed_in_the_backup_is_not_sent_again() {
    let mut rig = Rig::new(TWO_MAILS).await;
    let (approved, pending, idle) = (rig.open_to("a").await, rig.open_to("p").await, rig.open_to("i").await);
    rig.change(json!({ "change": "stop", "target": "all" })).await;
    rig.approve("ann", approved).await.unwrap();
    let backup = rig.backup().await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    for case in [approved, pending, pending] {
        rig.approve("ann", case).await.unwrap();
    }
    assert_eq!(rig.bank.books().attempts.len(), 4);

    // The node holds by itself, before it has told the others.
    rig.restore(&backup, false).await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    rig.approve("ann", idle).await.unwrap();
    assert!(
        rig.case(approved).await.steps[0].note.is_some() && rig.case(idle).await.actions[0].state == Approved
    );
    assert!(rig.operator.verify(&Default::default()).await.is_err());

    let (recovery, ada) = (rig.under_review().await, rig.web("ada").await);
    let states = |case: &CaseInDoubt| case.suspects.iter().map(|suspect| suspect.state).collect::<Vec<_>>();
    let listed = |id| states(recovery.cases.items.iter().find(|case| case.id == id).unwrap());
    assert_eq!([listed(approved), listed(pending)], [[Some(Approved), None], [Some(Pending), None]]);
    assert!(recovery.reached > Some(recovery.found) && rig.alarms().await.contains("was restored"));

    // A node without a witness file is held too.
    let witness = std::fs::read(rig.folder.path().join("witness")).unwrap();
    std::fs::remove_file(rig.folder.path().join("witness")).unwrap();
    rig.restart().await;
    rig.pass(HOUR).await;
    std::fs::write(rig.folder.path().join("witness"), witness).unwrap();
    assert_eq!(rig.bank.books().attempts.len(), 4);

    let platform = rig.platform();
    refused(platform.release_after_restore(&rig.web("max").await, recovery.id).await, 403, "admins");
    refused(platform.release_after_restore(&ada, Id::generate()).await, 409, "again");
    platform
        .clear_after_restore(&ada, recovery.id, &[(idle, true), (pending, true), (pending, false)])
        .await
        .unwrap();
    platform.release_after_restore(&ada, recovery.id).await.unwrap();
    rig.idle().await;
    assert_eq!(rig.effects()[4..], [json!({ "to": "i", "amount": 1, "repeatable": true })]);
    for case in [approved, approved, pending, pending] {
        assert_eq!(rig.task(case).await.kind, TaskKind::OutcomeUnknown);
        rig.resolve(case, Resolution::Happened).await;
    }
    assert!(rig.case(pending).await.status == CaseStatus::Done && rig.bank.books().attempts.len() == 5);

    let later = rig.open_to("l").await;
    rig.approve("ann", later).await.unwrap();
    assert_eq!(rig.effects().len(), 6);
    let gaps = rig.operator.verify(&Default::default()).await.unwrap().gaps;
    assert_eq!((gaps.len(), gaps[0].loss.reached()), (1, recovery.reached));
    assert!(rig.platform().case_file(&rig.web("ann").await, later).await.unwrap().contains("records a gap"));
    rig.restart().await;
    rig.operator.notice_restore().await.unwrap();
    assert!(rig.operator.recovery(&PageRequest::default()).await.unwrap().is_none());
}

#[tokio::test]
async fn our_restore_holds_without_a_witness_and_a_second_one_voids_the_first_review() {
    let mut rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    let backup = rig.backup().await;
    rig.restore(&backup, true).await;
    std::fs::remove_file(rig.folder.path().join("witness")).unwrap();
    assert_eq!(rig.under_review().await.reached, None);
    rig.operator.clear_after_restore(&[(case, true)]).await.unwrap();
    rig.approve("ann", case).await.unwrap();
    let during_review = rig.backup().await;
    rig.operator.release_after_restore().await.unwrap();
    rig.idle().await;
    assert_eq!(rig.effects().len(), 1);

    rig.restore(&during_review, false).await;
    assert!(!rig.under_review().await.cases.items[0].cleared);
    rig.operator.release_after_restore().await.unwrap();
    rig.idle().await;
    assert_eq!((rig.action(case).await.state, rig.effects().len()), (Unknown, 1));

    // Someone finds that it is needed after all, and it takes a new approval.
    rig.resolve(case, Resolution::SendAgain).await;
    assert_eq!(rig.effects().len(), 1);
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects().len(), 2);
    rig.operator.catch_up_search().await.unwrap();
    rig.operator.verify(&Default::default()).await.unwrap();
}

#[tokio::test]
async fn a_running_node_holds_as_soon_as_the_ledger_is_shorter_than_it_was() {
    let rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.operator.ledger().seal().await.unwrap();
    rig.platform().health().await.unwrap();
    rig.database.execute("DELETE FROM ledger_entries; DELETE FROM ledger_checkpoints").await.unwrap();
    assert_eq!(rig.approve("ann", case).await.unwrap(), Approved);
    assert!(rig.effects().is_empty());
}

#[tokio::test]
async fn a_case_opened_by_a_case_in_doubt_is_in_doubt() {
    let mut rig = Rig::new(
        "steps:
          - { id: open, when: '${{ input.parent }}', action: internal.open_case, with: { character: test, input: { parent: false } } }
          - { id: mail, when: '${{ !input.parent }}', action: bank.mail, with: { to: office } }",
    )
    .await;
    rig.set(json!({ "oversight": { "autonomy": "paired" } })).await;
    let parent = rig.open("sam", json!({ "parent": true })).await;
    rig.restore(&rig.backup().await, true).await;
    rig.operator.release_after_restore().await.unwrap();
    rig.approve("ann", parent).await.unwrap();
    let child =
        rig.case(parent).await.steps[0].output.as_ref().unwrap()["case"].as_str().unwrap().parse().unwrap();
    assert_eq!(rig.task(child).await.kind, TaskKind::OutcomeUnknown);
}

#[tokio::test]
async fn a_case_that_was_erased_after_the_backup_is_erased_again() {
    let mut rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({ "name": "Zqerased" })).await;
    let backup = rig.backup().await;
    rig.operator.erase(&Selection::case(case)).await.unwrap();
    rig.operator.sweep().await.unwrap();
    rig.restore(&backup, false).await;
    assert_eq!(rig.case(case).await.input["name"], "Zqerased");
    assert!(rig.under_review().await.cases.items.is_empty());
    rig.operator.release_after_restore().await.unwrap();
    let file = rig.operator.case_file(case).await.unwrap();
    assert!(
        !file.contains("Zqerased") && countersign_ledger::verify_case_file(file.as_bytes(), None).is_ok()
    );
    assert!(!rig.backup().await.windows(8).any(|bytes| bytes == b"Zqerased"));
    rig.operator.verify(&Default::default()).await.unwrap();
}

#[tokio::test]
async fn nothing_expires_or_is_erased_until_the_lost_holds_could_be_repeated() {
    for marked in [true, false] {
        let mut rig = Rig::new("steps: [{ id: note, set: { n: 1 } }]").await;
        rig.set(json!({ "oversight": { "retention_days": 1 } })).await;
        let (held, old) = (rig.open("sam", json!({})).await, rig.open("sam", json!({})).await);
        let (sam, ann) = (rig.web("sam").await, rig.web("ann").await);
        let request = rig.platform().request_erasure(&sam, Selection::case(held), "Asked.").await.unwrap();
        let digest = rig.platform().erasure_request(&ann, request).await.unwrap().1.digest().to_string();
        let backup = rig.backup().await;
        rig.platform().place_hold(&sam, held, "A dispute.").await.unwrap();
        rig.pass(72 * HOUR).await;

        rig.restore(&backup, marked).await;
        assert!(rig.operator.apply_retention().await.unwrap().is_empty());
        rig.under_review().await;
        assert!(rig.operator.apply_retention().await.unwrap().is_empty());
        refused(
            rig.platform().approve_erasure(&rig.web("ann").await, request, &digest).await,
            409,
            "restored",
        );
        rig.platform().place_hold(&rig.web("sam").await, held, "A dispute.").await.unwrap();
        rig.operator.release_after_restore().await.unwrap();
        assert_eq!(rig.operator.apply_retention().await.unwrap().cases, [old].into());
    }
}

#[tokio::test]
async fn a_late_node_reopens_the_review_with_the_same_lost_time() {
    let mut rig = Rig::new(MAIL).await;
    let (case, witness) = (rig.open("sam", json!({})).await, rig.folder.path().join("witness"));
    let backup = rig.backup().await;
    rig.approve("ann", case).await.unwrap();
    rig.restore(&backup, true).await;
    let of_the_late_node = std::fs::read(&witness).unwrap();
    std::fs::remove_file(&witness).unwrap();
    let first = rig.under_review().await;
    rig.operator.release_after_restore().await.unwrap();
    rig.pass(HOUR).await;
    rig.open("sam", json!({})).await;

    std::fs::write(&witness, of_the_late_node).unwrap();
    rig.restart().await;
    let second = rig.under_review().await;
    assert_eq!((second.last_change, second.found), (first.last_change, first.found));
    assert!(second.id != first.id && second.reached > Some(second.found));
    rig.operator.release_after_restore().await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    rig.operator.verify(&Default::default()).await.unwrap();
}

#[tokio::test]
async fn the_review_of_a_second_restore_does_not_clear_the_doubt_of_the_first() {
    let mut rig = Rig::new(TWO_MAILS).await;
    let (doubted, cleared) = (rig.open_to("d").await, rig.open_to("c").await);
    rig.restore(&rig.backup().await, true).await;
    rig.under_review().await;
    rig.operator.clear_after_restore(&[(cleared, true)]).await.unwrap();
    rig.operator.release_after_restore().await.unwrap();
    rig.pass(HOUR).await;
    let later = rig.open_to("l").await;

    rig.restore(&rig.backup().await, true).await;
    rig.under_review().await;
    rig.operator.clear_after_restore(&[(cleared, true), (later, true), (doubted, false)]).await.unwrap();
    refused(rig.operator.clear_after_restore(&[(doubted, true)]).await, 409, "earlier restore");
}

#[tokio::test]
async fn a_message_that_is_fetched_again_after_the_release_is_not_answered_twice() {
    let mut rig =
        Rig::new("steps: [{ id: answer, action: conversation.reply, with: { text: Noted. } }]").await;
    let now_from =
        |rig: &Rig, who| Incoming { sent_at: Some(rig.platform().now()), ..says(who, "A lamp is out") };
    let (backup, lost) = (rig.backup().await, now_from(&rig, "kim"));
    rig.hear(lost.clone()).await;
    rig.approve("ann", rig.all_cases().await[0]).await.unwrap();
    rig.restore(&backup, true).await;
    rig.operator.release_after_restore().await.unwrap();
    rig.pass(HOUR).await;

    rig.hear(lost).await;
    rig.hear(now_from(&rig, "lee")).await;
    rig.hear(now_from(&rig, "kim")).await;
    let [again, new] = rig.all_cases().await.try_into().unwrap();
    let split = rig.platform().split(&rig.web("sam").await, again, 0).await.unwrap();
    rig.pass(HOUR).await;
    let mut states = Vec::new();
    for case in [again, split, new] {
        states.push(rig.action(case).await.state);
    }
    assert_eq!((states, rig.chat.texts().len()), (vec![Unknown, Unknown, Pending], 1));
}
