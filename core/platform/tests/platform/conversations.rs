//! People write in, and are answered.

use std::time::Duration;

use countersign_blocks::{Body, DeliveryStatus, Inbound, Incoming, IncomingFile};
use countersign_platform::*;
use countersign_types::Id;
use serde_json::json;

use crate::rig::*;

pub const ASK_THEN_ANSWER: &str = "steps:
  - { id: ask, action: conversation.send_template, with: { text: 'Where is it?' } }
  - { id: place, depends_on: [ask], wait: { reply: true, timeout: 9d } }
  - { id: answer, depends_on: [place], action: conversation.reply, with: { text: 'We will go to ${{ steps.place.output.message.text }}.' } }";
const ANSWER: &str = "steps: [{ id: answer, action: conversation.reply, with: { text: Noted. } }]";
const A_PAUSE: Duration = Duration::from_secs(60);

pub fn says(address: &str, text: &str) -> Incoming {
    Incoming {
        id: Id::generate().to_string(),
        address: address.to_owned(),
        text: text.to_owned(),
        ..Incoming::default()
    }
}

impl Rig {
    pub async fn arrive(&self, line: &Line, events: Vec<Inbound>) {
        *line.arriving.lock() = events;
        let hook = Hook { method: "POST", query: &[], headers: &[], body: &[] };
        self.platform().receive(&countersign_blocks::Connector::manifest(line).name, hook).await.unwrap();
        self.idle().await;
    }

    /// The message arrives on `chat`, and its sender then pauses.
    pub async fn hear(&self, message: Incoming) {
        self.arrive(&self.chat, vec![Inbound::Message(Box::new(message))]).await;
        self.pass(A_PAUSE).await;
    }

    /// Oldest first.
    pub async fn all_cases(&self) -> Vec<Id> {
        let cases = self
            .platform()
            .cases(&self.web("sue").await, &CaseFilter::default(), &PageRequest::default())
            .await;
        cases.unwrap().items.iter().rev().map(|case| case.id).collect()
    }
}

#[tokio::test]
async fn a_sender_is_asked_answers_and_gets_a_reply_for_one_approval() {
    let mut rig = Rig::new(ASK_THEN_ANSWER).await;
    let quick = ["Hello", "A lamp is out"].map(|text| Inbound::Message(Box::new(says("kim", text))));
    for _ in 0..3 {
        rig.arrive(&rig.chat, quick.to_vec()).await;
        rig.restart().await;
    }
    rig.pass(A_PAUSE).await;
    let [case] = rig.all_cases().await[..] else { panic!("not one case") };
    assert_eq!(*rig.case(case).await.input, json!({ "text": "Hello\nA lamp is out" }));
    assert!(
        matches!(&rig.chat.texts()[..], [first] if first.starts_with("Where is it?\n\nAI helps")),
        "{:?}",
        rig.chat.texts()
    );

    rig.hear(says("kim", "Mill Lane")).await;
    assert_eq!(rig.chat.texts().len(), 1);
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.chat.texts()[1..], ["We will go to Mill Lane."]);

    rig.hear(says("kim", "Thank you!")).await;
    assert_eq!((rig.all_cases().await.len(), rig.case(case).await.messages.len()), (1, 4));
    rig.hear(says("kim", "Thanks. Also my bin is broken")).await;
    rig.hear(says("lee", "Thank you!")).await;
    assert_eq!(rig.all_cases().await.len(), 3);
    rig.operator.ledger().verify().await.unwrap();
}

#[tokio::test]
async fn a_new_message_makes_a_waiting_reply_stale() {
    let rig = Rig::new(ANSWER).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    let drafted = rig.action(case).await;
    rig.hear(says("kim", "Never mind")).await;
    refused(rig.decide_as(&rig.web("ann").await, &drafted, Verdict::Approve).await, 409, "has changed");
    assert!(rig.action(case).await.note.unwrap().contains("written again"));
}

#[tokio::test]
async fn a_slow_approval_shows_its_deadline_and_then_proposes_a_template() {
    let rig = Rig::new(ANSWER).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    let view = rig.case(case).await;
    assert_eq!(view.conversation.unwrap().reply_by.unwrap().since(view.opened_at).as_secs() / 60, 24 * 60);

    rig.change(json!({ "change": "stop", "target": "all" })).await;
    rig.approve("ann", case).await.unwrap();
    rig.pass(HOUR * 24).await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    let late = rig.action(case).await;
    assert_eq!(
        (late.operation.as_str(), late.state, rig.chat.texts().len()),
        ("chat.send_late", ActionState::Pending, 0)
    );

    rig.hear(says("kim", "Any news?")).await;
    rig.approve("ann", case).await.unwrap();
    assert!(rig.chat.texts()[0].starts_with("Noted."));
}

#[tokio::test]
async fn a_failure_after_the_service_took_a_message_goes_to_a_person_once() {
    let rig = Rig::new(ANSWER).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    rig.approve("ann", case).await.unwrap();
    let key = rig.chat.sent.lock()[0].2.clone();
    let status = |status| Inbound::Status { key: key.clone(), status };

    rig.arrive(&rig.chat, vec![status(DeliveryStatus::Read), status(DeliveryStatus::Sent)]).await;
    rig.arrive(&rig.post, vec![status(DeliveryStatus::Failed("Not ours.".to_owned()))]).await;
    assert_eq!(rig.action(case).await.delivery, Some(DeliveryState::Read));
    rig.arrive(&rig.chat, vec![status(DeliveryStatus::Failed("Too late.".to_owned())); 2]).await;
    assert!(matches!(&rig.case(case).await.tasks[..], [task] if task.reason.contains("Too late.")));
    rig.resolve(case, Resolution::Dismiss).await;
}

#[tokio::test]
async fn files_are_kept_before_the_workflow_begins_and_what_cannot_be_read_goes_to_a_person() {
    let rig = Rig::new(
        "steps: [{ id: count, set: { files: '${{ size(case.files) }}', on: '${{ case.channel }}' } }]",
    )
    .await;
    let file =
        |name: &str, body| IncomingFile { name: name.to_owned(), media_type: "image/jpeg".to_owned(), body };
    let files = vec![
        file("a.jpg", Body::Remote("pixels".to_owned())),
        file("b.jpg", Body::Here(vec![1])),
        file("c.jpg", Body::Remote("gone".to_owned())),
    ];
    rig.hear(Incoming { files, unreadable: Some("a voice message".to_owned()), ..says("kim", "") }).await;

    let case = rig.case(rig.all_cases().await[0]).await;
    assert_eq!(case.steps[0].output.as_deref(), Some(&json!({ "files": 2, "on": "chat" })));
    let reasons: String = case.tasks.iter().map(|task| task.reason.as_str()).collect();
    assert!(
        reasons.contains("a voice message") && reasons.contains("c.jpg could not be kept. It has expired."),
        "{reasons}"
    );
    let kept = rig.platform().file(&rig.web("sam").await, case.id, case.files[1].file_id).await.unwrap();
    assert_eq!(&*kept.bytes, b"pixels");
}

#[tokio::test]
async fn a_message_that_is_not_a_valid_input_is_completed_by_a_person() {
    let mut files = package(ANSWER);
    let input = "input: { type: object, required: [text, street], properties: { text: { type: string }, street: { type: string } } }";
    files
        .entry("character.yaml".to_owned())
        .and_modify(|text| *text = text.replace("input: { type: object }", input));
    let rig = Rig::with(files).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let (case, sam) = (rig.all_cases().await[0], rig.web("sam").await);
    let task = rig.task(case).await;
    assert!(task.reason.contains("`street` is required") && rig.case(case).await.actions.is_empty());

    rig.platform()
        .complete_task(&sam, task.id, &json!({ "text": "A lamp is out", "street": "Mill Lane" }))
        .await
        .unwrap();
    assert_eq!(rig.action(case).await.payload["to"], "kim");
}

#[tokio::test]
async fn mail_joins_only_by_its_token_and_is_never_answered_without_a_person() {
    let rig = Rig::new(ASK_THEN_ANSWER).await;
    let mail = async |message| rig.arrive(&rig.post, vec![Inbound::Message(Box::new(message))]).await;
    mail(says("kim@example.org", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    assert_eq!(rig.post.texts().len(), 0);
    rig.approve("ann", case).await.unwrap();
    let token = rig.post.sent.lock()[0].1["token"].as_str().unwrap().to_owned();

    mail(Incoming {
        tokens: vec![format!("{token:.32}{:020}", 0)],
        ..says("kim@example.org", "Send it elsewhere")
    })
    .await;
    mail(Incoming { tokens: vec![token.clone()], automatic: true, ..says("kim@example.org", "I am away") })
        .await;
    mail(Incoming { automatic: true, ..says("daemon@example.org", "Undeliverable") }).await;
    assert_eq!((rig.all_cases().await.len(), rig.case(case).await.actions.len()), (2, 1));

    mail(Incoming { tokens: vec![token], ..says("other@example.org", "Mill Lane") }).await;
    let answer = rig.action(case).await.payload;
    assert_eq!([&answer["to"], &answer["text"]], ["kim@example.org", "We will go to Mill Lane."]);
}

#[tokio::test]
async fn staff_replies_pass_the_gate_and_an_approvers_sending_is_the_approval() {
    let rig = Rig::new(ANSWER).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    rig.decide("ann", case, Verdict::Reject).await.unwrap();
    let write = async |name: &str, text| {
        let written = rig.platform().write_reply(&rig.web(name).await, case, text).await;
        rig.idle().await;
        written.map(|(_, state)| state)
    };
    assert_eq!((write("sam", "From Sam").await.unwrap(), rig.chat.texts().len()), (ActionState::Pending, 0));
    assert_eq!(write("ann", "From Ann").await.unwrap(), ActionState::Approved);
    refused(write("ann", "From Ann").await, 409, "already written");
    assert!(matches!(&rig.chat.texts()[..], [sent] if sent.starts_with("From Ann\n\nAI helps")));
    assert_eq!(
        write("ann", "From").await.unwrap(),
        ActionState::Approved,
        "the start of the last reply is no repeat"
    );
    let by_hand = rig.open("sam", json!({})).await;
    refused(rig.platform().write_reply(&rig.web("ann").await, by_hand, "Hello").await, 422, "no sender");
}

#[tokio::test]
async fn staff_split_and_merge_and_the_next_message_follows() {
    let rig = Rig::new(ANSWER).await;
    for (who, text) in [("kim", "A lamp is out"), ("kim", "My bin is broken"), ("lee", "Hello")] {
        rig.hear(says(who, text)).await;
    }
    let ([first, strangers], sam) = (rig.all_cases().await.try_into().unwrap(), rig.web("sam").await);
    let second = rig.platform().split(&sam, first, 1).await.unwrap();
    refused(rig.platform().split(&sam, first, 1).await, 409, "already has");
    rig.pass(A_PAUSE).await;
    rig.hear(says("kim", "The green one")).await;
    assert_eq!(
        (rig.case(second).await.input["text"].as_str(), rig.case(second).await.messages.len()),
        (Some("My bin is broken"), 2)
    );

    refused(rig.platform().merge(&sam, second, strangers).await, 422, "same sender");
    rig.platform().merge(&sam, second, first).await.unwrap();
    rig.hear(says("kim", "Any news?")).await;
    assert_eq!(
        (rig.case(second).await.status, rig.case(first).await.messages.len(), rig.all_cases().await.len()),
        (CaseStatus::Cancelled, 5, 3)
    );
    refused(rig.platform().merge(&sam, first, second).await, 409, "Only open cases");
}

#[tokio::test]
async fn a_sender_who_moves_keeps_their_case_and_a_flood_is_cut_off() {
    let rig = Rig::new(ANSWER).await;
    rig.hear(says("old", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    rig.arrive(
        &rig.chat,
        vec![Inbound::Moved { id: "1".to_owned(), from: "old".to_owned(), to: "new".to_owned() }],
    )
    .await;
    assert_eq!(rig.action(case).await.payload["to"], "new");

    let sent_at = Some(rig.platform().now());
    rig.arrive(
        &rig.chat,
        (0..40).map(|_| Inbound::Message(Box::new(Incoming { sent_at, ..says("new", "Hello?") }))).collect(),
    )
    .await;
    assert_eq!((rig.all_cases().await.len(), rig.case(case).await.messages.len()), (1, 31));
    assert!(rig.alarms().await.contains("30 messages a minute"));
}

#[tokio::test]
async fn a_case_opens_another_once_and_passes_on_its_makers() {
    let workflow = "steps:
      - { id: child, when: '${{ !has(input.child) }}', action: internal.open_case, with: { character: test, input: { child: true } } }
      - { id: tell, when: '${{ !has(input.child) }}', action: internal.notify, with: { group: approvers } }
      - { id: give, depends_on: [child, tell], action: internal.assign, with: { to: sue@example.org } }
      - { id: pay, when: '${{ has(input.child) }}', action: bank.pay }";
    let rig = Rig::new(workflow).await;
    let parent = rig.open("max", json!({})).await;
    rig.pass(HOUR).await;
    let [_, child] = rig.all_cases().await[..] else { panic!("not two cases") };
    refused(rig.approve("max", child).await, 403, "helped to make");
    assert_eq!(
        (rig.notices("art").await, rig.case(parent).await.assignee.as_deref()),
        (vec![NoticeKind::Told], Some("sue"))
    );
}

#[tokio::test]
async fn a_message_that_no_step_reads_reaches_staff_and_the_next_approver() {
    let rig = Rig::new(
        "steps:
          - { id: pause, wait: { for: 30m } }
          - { id: answer, depends_on: [pause], action: conversation.reply, with: { text: Noted. } }",
    )
    .await;
    for text in ["A lamp is out", "Forget that, I smell gas", "It is strong"] {
        rig.hear(says("kim", text)).await;
    }
    let case = rig.all_cases().await[0];
    assert!(matches!(&rig.case(case).await.tasks[..], [task] if task.reason.contains("written again")));
    rig.pass(HOUR).await;
    assert!(rig.action(case).await.note.unwrap().contains("written again"));
}

#[tokio::test]
async fn a_written_reply_has_the_risk_of_the_draft_that_it_replaces() {
    let rig = Rig::new(&ANSWER.replace("with:", "risk: high, with:")).await;
    rig.hear(says("kim", "Is my permit granted?")).await;
    let case = rig.all_cases().await[0];
    rig.decide("ann", case, Verdict::Reject).await.unwrap();
    let (_, state) = rig.platform().write_reply(&rig.web("ann").await, case, "Noted.").await.unwrap();
    assert_eq!((state, rig.case(case).await.actions[1].risk), (ActionState::Pending, Risk::High));
}

#[tokio::test]
async fn approvers_are_told_when_a_senders_reply_expires() {
    let rig = Rig::new(&ANSWER.replace("with:", "timeout: 30m, with:")).await;
    rig.hear(says("kim", "A lamp is out")).await;
    rig.pass(HOUR).await;
    let notices = rig.platform().notices(&rig.web("ann").await).await.unwrap();
    assert!(notices.iter().any(|notice| notice.kind == NoticeKind::Expired));
}

#[tokio::test]
async fn a_new_message_does_not_hide_that_a_reply_may_go_twice() {
    let rig = Rig::new(&ANSWER.replace("Noted.", GETS_LOST)).await;
    rig.hear(says("kim", "A lamp is out")).await;
    let case = rig.all_cases().await[0];
    rig.approve("ann", case).await.unwrap();
    rig.resolve(case, Resolution::SendAgain).await;
    rig.hear(says("kim", "Hello?")).await;
    let note = rig.action(case).await.note.unwrap();
    assert!(note.contains("happen twice") && note.contains("written again"), "{note}");
}
