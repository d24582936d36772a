//! Approving from a linked chat.

use countersign_blocks::{Inbound, Incoming, Press, Prompt};
use serde_json::json;

use crate::{conversations::says, rig::*};

impl Rig {
    pub async fn link(&self, name: &str) -> String {
        let code = self.platform().chat_link_code(&self.web(name).await).await.unwrap();
        let command = format!("/link {}", code.reveal());
        self.hear(says(name, &command)).await;
        assert!(self.last_told(name).await.text.contains("now linked"));
        command
    }

    pub async fn last_told(&self, address: &str) -> Prompt {
        self.operator.deliver_notices().await.unwrap();
        self.chat.told.lock().iter().rfind(|(to, _)| to == address).expect("a message").1.clone()
    }

    /// Returns what the chat was told.
    pub async fn press(&self, address: &str, data: &str, private: bool) -> String {
        let press = Press { address: address.to_owned(), data: data.to_owned(), private, ..Press::default() };
        self.operator.deliver_notices().await.unwrap();
        self.arrive(&self.chat, vec![Inbound::Press(press)]).await;
        self.chat.told.lock().iter().rfind(|(to, _)| to == address).unwrap().1.text.clone()
    }
}

#[tokio::test]
async fn only_a_linked_private_press_on_the_present_digest_decides() {
    let rig = Rig::new(PAYMENT).await;
    let used = rig.link("ann").await;
    rig.link("sam").await;
    rig.hear(says("thief", &used)).await;
    let code = rig.platform().chat_link_code(&rig.web("art").await).await.unwrap();
    rig.hear(Incoming { forwarded: true, ..says("thief", &format!("/link {}", code.reveal())) }).await;
    assert!(rig.last_told("thief").await.text.contains("already used"));

    let case = rig.open("sam", json!({ "amount": 5 })).await;
    let first = rig.last_told("ann").await;
    assert!(
        first.text.contains("> supplier")
            && first.text.contains("> 5")
            && rig.last_told("sam").await.buttons.is_empty(),
        "{first:?}"
    );
    let approve = &first.buttons[0].data;
    assert!(rig.press("thief", approve, true).await.contains("not linked"));
    assert!(rig.press("sam", approve, true).await.contains("not an approver"));
    assert!(rig.press("ann", approve, false).await.contains("own chat"));
    rig.edit("art", case, json!({ "amount": 6 })).await.unwrap();
    let second = rig.last_told("ann").await;
    assert!(rig.press("ann", approve, true).await.contains("has changed"));
    assert_eq!(rig.effects().len(), 0);

    assert_eq!(rig.press("ann", &second.buttons[0].data, true).await, "Approved.");
    assert!(rig.press("ann", &second.buttons[0].data, true).await.contains("already approved"));
    assert_eq!((rig.effects(), rig.all_cases().await.len()), (vec![json!({ "amount": 6 })], 1));
    assert!(rig.entries(case, "action.decided").await[0]["via"].as_str().unwrap().starts_with("chat:"));
}

#[tokio::test]
async fn what_is_critical_long_or_deceptive_links_to_the_web() {
    let rig = Rig::new(&PAYMENT.replace("to: supplier", "to: '${{ input.to }}'")).await;
    rig.link("ann").await;
    for (amount, to) in [(5000, "a".to_owned()), (1, "a".repeat(600)), (1, "a\u{202e}b".to_owned())] {
        let case = rig.open("sam", json!({ "amount": amount, "to": to })).await;
        let prompt = rig.last_told("ann").await;
        assert!(
            prompt.buttons.is_empty()
                && prompt.text.ends_with(&format!("/approvals/{}", rig.action(case).await.id)),
            "{prompt:?}"
        );
    }
}

#[tokio::test]
async fn a_link_ends_with_a_suspension_and_carries_reminders_until_then() {
    let rig = Rig::new(MAIL).await;
    rig.link("ann").await;
    rig.open("sam", json!({})).await;
    let approve = rig.last_told("ann").await.buttons.remove(0).data;
    rig.pass(HOUR * 24).await;
    assert!(rig.last_told("ann").await.text.contains("waiting for you"));

    for change in ["suspend", "reinstate"] {
        rig.change(json!({ "change": change, "email": email("ann") })).await;
    }
    assert!(rig.press("ann", &approve, true).await.contains("not linked"));
    assert_eq!(rig.effects().len(), 0);
}

#[tokio::test]
async fn an_approver_who_writes_in_cannot_approve_their_own_request() {
    let rig = Rig::new("steps: [{ id: pay, action: bank.pay, with: { to: me } }]").await;
    rig.link("ann").await;
    rig.hear(says("ann", "Pay me")).await;
    refused(rig.approve("ann", rig.all_cases().await[0]).await, 403, "helped to make");
}

#[tokio::test]
async fn a_code_needs_a_fresh_sign_in_and_never_becomes_a_case() {
    let rig = Rig::new(PAYMENT).await;
    refused(rig.platform().chat_link_code(&rig.token("ann").await).await.map(drop), 403, "ten minutes");
    for typed in ["/Link CODE", "/link CODE thanks", "CODE", "My code: \"CODE\"."] {
        let code = rig.platform().chat_link_code(&rig.web("ann").await).await.unwrap();
        rig.chat.told.lock().clear();
        rig.hear(says("ann", &typed.replace("CODE", code.reveal()))).await;
        assert!(rig.last_told("ann").await.text.contains("now linked"), "{typed}");
    }
    assert_eq!(rig.all_cases().await.len(), 0);
}
