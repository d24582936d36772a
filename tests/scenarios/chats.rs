//! A resident on Telegram and on WhatsApp, against stand-ins for those services.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use countersign_http::stand_in::{Response, StandIn};
use futures_util::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Plan, Reply, World, eventually_within, side_by_side};

const WORKFLOW: &str = "steps:
  - { id: ask, action: conversation.send_template, with: { text: 'Where is it?' } }
  - { id: place, depends_on: [ask], wait: { reply: true, timeout: 3d } }
  - { id: answer, depends_on: [place], action: conversation.reply, with: { text: 'We will go to ${{ steps.place.output.message.text }}.' } }";
const RESIDENT: u64 = 31_600_000_001;
const APPROVER: u64 = 31_600_000_002;
const SECRET: &str = "123456:s3cret";
/// Before and after each of six commits and two calls.
const CRASH_POINTS: usize = 16;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Service {
    Telegram,
    WhatsApp,
}

struct Chat {
    service: Service,
    stand_in: StandIn,
    /// What the service keeps until it has been acknowledged.
    undelivered: Arc<Mutex<Vec<Value>>>,
    serial: u64,
}

impl Chat {
    async fn start(service: Service) -> Self {
        let (stand_in, undelivered) = (StandIn::start().await, Arc::<Mutex<Vec<Value>>>::default());
        let updates = Arc::clone(&undelivered);
        stand_in.always(
            "",
            Response::ok(
                json!({ "ok": true, "result": { "message_id": 1 }, "messages": [{ "id": "wamid.1" }] }),
            ),
        );
        stand_in.on("POST /getUpdates", move |request| {
            let (mut updates, offset) = (updates.lock(), request.json()["offset"].as_u64());
            updates.retain(|update| update["update_id"].as_u64() >= offset);
            Response::ok(json!({ "ok": true, "result": *updates }))
        });
        Self { service, stand_in, undelivered, serial: 0 }
    }

    fn plan(&self) -> Plan {
        let own = match self.service {
            Service::Telegram => "[connectors.telegram]",
            Service::WhatsApp => {
                "[connectors.whatsapp]\napp_secret = 'app'\nverify_token = 'verify'\nphone_number_id = '100'"
            }
        };
        Plan {
            tables: format!(
                "{own}\napi_url = '{}'\ntoken = '{SECRET}'\ncharacter = 'test'\n",
                self.stand_in.url()
            ),
            ..Plan::workflow(WORKFLOW)
        }
    }

    /// A message, or with `is_press` the data of a button.
    fn send(&mut self, from: u64, text: &str, is_press: bool) {
        self.serial += 1;
        let (id, now) = (self.serial, countersign_types::Timestamp::now().micros() / 1_000_000);
        let (user, chat) = (
            json!({ "id": from, "is_bot": false, "first_name": "Kim" }),
            json!({ "id": from, "type": "private" }),
        );
        let ours = json!({ "message_id": 1, "date": now, "chat": chat, "from": { "id": 123_456, "is_bot": true, "first_name": "Bot" } });
        let mut message =
            json!({ "id": format!("wamid.in{id}"), "from": from.to_string(), "timestamp": now.to_string() });
        let (kind, content) = match is_press {
            true => (
                "interactive",
                json!({ "type": "button_reply", "button_reply": { "id": text, "title": "Approve" } }),
            ),
            false => ("text", json!({ "body": text })),
        };
        (message["type"], message[kind]) = (json!(kind), content);
        if is_press {
            message["context"] = json!({ "from": "31100000000", "id": "wamid.1" });
        }
        let value = json!({ "metadata": { "phone_number_id": "100" }, "messages": [message] });
        self.undelivered.lock().push(match (self.service, is_press) {
            (Service::Telegram, false) => json!({ "update_id": id, "message": { "message_id": id, "date": now, "from": user, "chat": chat, "text": text } }),
            (Service::Telegram, true) => json!({ "update_id": id, "callback_query": { "id": id.to_string(), "from": user, "message": ours, "data": text } }),
            (Service::WhatsApp, _) => json!({ "object": "whatsapp_business_account", "entry": [{ "changes": [{ "field": "messages", "value": value }] }] }),
        });
    }

    async fn hook(world: &World, body: &Value, secret: &str) -> Option<u16> {
        let signature = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes())
            .unwrap()
            .chain_update(body.to_string())
            .finalize();
        let request = world.http().post(format!("{}/hooks/whatsapp", world.site())).body(body.to_string());
        Some(
            request
                .header("x-hub-signature-256", format!("sha256={}", hex::encode(signature.into_bytes())))
                .send()
                .await
                .ok()?
                .status()
                .as_u16(),
        )
    }

    /// WhatsApp delivers each webhook twice at once, and again until it gets a 200. Telegram is polled.
    async fn deliver(&self, world: &World) {
        let first = self.undelivered.lock().first().cloned().filter(|_| self.service == Service::WhatsApp);
        if let Some(body) = first
            && join_all([0; 2].map(|_| Self::hook(world, &body, "app"))).await.contains(&Some(200))
        {
            self.undelivered.lock().remove(0);
        }
    }

    /// The text and the first button of each message that the person has received.
    fn received(&self, by: u64) -> Vec<(String, Option<String>)> {
        let sent =
            [self.stand_in.requests("POST /sendMessage"), self.stand_in.requests("POST /messages")].concat();
        let theirs = sent
            .iter()
            .map(|request| request.json())
            .filter(|body| body["chat_id"] == by || body["to"] == format!("+{by}"));
        let first = |body: &Value, places: &[&str]| {
            places.iter().find_map(|place| Some(body.pointer(place)?.as_str()?.to_owned()))
        };
        let buttons =
            ["/reply_markup/inline_keyboard/0/0/callback_data", "/interactive/action/buttons/0/reply/id"];
        theirs
            .map(|body| {
                (
                    first(&body, &["/text", "/text/body", "/interactive/body/text"]).unwrap(),
                    first(&body, &buttons),
                )
            })
            .collect()
    }
}

/// Returns whether the server died on the way, and how many approvals it took.
async fn whole_conversation(service: Service, crash_at: Option<usize>) -> (bool, usize) {
    let mut chat = Chat::start(service).await;
    let mut world = Plan { crash_at, ..chat.plan() }.start().await;
    let mut approver = world.signed_in("approver@example.org").await;
    let page = approver.send(Method::POST, "/account/chats", "").await.text().await.unwrap();
    let command = page[page.find("/link ").unwrap()..].split('<').next().unwrap();
    chat.send(APPROVER, command, false);
    let (mut has_written, mut has_answered, mut pressed, mut died) = (false, false, BTreeSet::new(), false);

    eventually_within(Duration::from_secs(240), "the case is done", async || {
        if world.has_died() {
            world.restart().await;
            died = true;
        }
        chat.deliver(&world).await;
        if !chat.received(APPROVER).is_empty() && !std::mem::replace(&mut has_written, true) {
            chat.send(RESIDENT, "A lamp is out", false);
        }
        let heard = chat.received(RESIDENT);
        if !heard.is_empty() && !std::mem::replace(&mut has_answered, true) {
            chat.send(RESIDENT, "Mill Lane", false);
        }
        for button in chat
            .received(APPROVER)
            .into_iter()
            .filter_map(|(_, button)| button)
            .filter(|button| pressed.insert(button.clone()))
        {
            chat.send(APPROVER, &button, true);
        }
        tokio::time::sleep(Duration::from_millis(200)).await;

        // Neither service can be asked whether a message arrived, so a person looks.
        let get = async |path: &str| {
            Reply::of(world.staff.request(Method::GET, path).send().await.ok()?).await.ok()
        };
        for task in get("/tasks").await?.body["items"].as_array()? {
            assert_eq!(task["kind"], "outcome_unknown", "{task}");
            let attempted = get(&format!("/cases/{}", task["case_id"].as_str()?)).await?.body["actions"]
                .as_array()?
                .len();
            let resolution =
                if chat.received(RESIDENT).len() == attempted { "happened" } else { "send_again" };
            let complete =
                world.staff.request(Method::POST, &format!("/tasks/{}/complete", task["id"].as_str()?));
            complete.json(&json!({ "resolution": resolution })).send().await.ok()?;
        }
        // What may happen twice gets no button.
        for approval in get("/approvals").await?.body["items"].as_array()? {
            let case = get(&format!("/cases/{}", approval["case_id"].as_str()?)).await?.body;
            if case["actions"].as_array()?.last()?["note"].as_str().is_some_and(|note| note.contains("twice"))
            {
                let path = format!("/approvals/{}/decision", approval["id"].as_str()?);
                let decision = json!({ "decision": "approve", "digest": approval["digest"] });
                world.approver.request(Method::POST, &path).json(&decision).send().await.ok()?;
            }
        }
        (get("/cases").await?.body["items"][0]["state"] == "done" && !world.has_died()).then_some(())
    })
    .await;

    let heard: Vec<_> = chat.received(RESIDENT).into_iter().map(|(text, _)| text).collect();
    let as_expected = matches!(&heard[..], [ask, answer] if ask.starts_with("Where is it?\n\nAI helps") && answer == "We will go to Mill Lane.");
    assert!(as_expected, "{service:?} {crash_at:?}: {heard:?}");
    let cases = world.staff.list("/cases").await;
    let case = world.staff.case(cases[0]["id"].as_str().unwrap()).await;
    assert_eq!(
        (cases.len(), &case["messages"]),
        (1, &json!(["A lamp is out", "Mill Lane"])),
        "{service:?} {crash_at:?}"
    );
    assert!(!world.log().contains("s3cret") && !world.log().contains("Mill Lane"));
    world.finish().await;
    (died, pressed.len())
}

fn at_every_crash_point(service: Service) {
    let runs =
        side_by_side(1..=CRASH_POINTS + 1, async |point| whole_conversation(service, Some(point)).await);
    assert!(runs[..CRASH_POINTS].iter().all(|(died, _)| *died), "{runs:?}");
    assert_eq!(runs[CRASH_POINTS], (false, 1), "a conversation passes more points than are tried");
}

#[test]
fn on_telegram_a_resident_is_asked_and_answered_wherever_the_server_dies() {
    at_every_crash_point(Service::Telegram);
}

#[test]
fn on_whatsapp_a_resident_is_asked_and_answered_wherever_the_server_dies() {
    at_every_crash_point(Service::WhatsApp);
}

#[tokio::test]
async fn a_webhook_needs_its_signature_and_is_refused_while_its_character_is_off() {
    let mut chat = Chat::start(Service::WhatsApp).await;
    let world = chat.plan().start().await;
    let handshake = async |token| {
        let url = format!(
            "{}/hooks/whatsapp?hub.mode=subscribe&hub.verify_token={token}&hub.challenge=<b>x",
            world.site()
        );
        Reply::to(world.http().get(url)).await
    };
    let echo = handshake("verify").await;
    assert_eq!((echo.media_type.as_str(), echo.body.as_str()), ("text/plain; charset=utf-8", Some("<b>x")));
    handshake("wrong").await.expect(403);

    chat.send(RESIDENT, "A lamp is out", false);
    let body = chat.undelivered.lock().remove(0);
    assert_eq!(Chat::hook(&world, &body, "wrong").await, Some(403));
    for (enabled, status, cases) in [(false, 503, 0), (true, 200, 1), (true, 200, 1)] {
        world.write("switch.json", &json!({ "enabled": enabled }).to_string());
        world.run(&["settings", "set", "test", "switch.json", "--oversight"]);
        assert_eq!(
            (Chat::hook(&world, &body, "app").await, world.staff.list("/cases").await.len()),
            (Some(status), cases)
        );
    }
}
