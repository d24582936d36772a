//! What a message does to its case.

use std::time::Duration;

use countersign_blocks::{Body, ChannelInfo, Incoming, Trouble};
use countersign_engine::Event;
use countersign_packages::{Step, StepKind, WaitSpec};
use countersign_types::{Digest, Id};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Conversation, Gathering, Peer, courtesy::is_courtesy};
use crate::{
    ActionState, Error, MOST_FILE_BYTES, MOST_FILES, Platform, Result, TaskKind, Upload,
    cases::{Beginning, Draft, MOST_MESSAGES, Message, aside},
    queue::{Errand, Job},
};

/// People send a greeting, then the matter, then a photo. The case begins when they pause this long.
const PAUSE: Duration = Duration::from_secs(3);
const LONGEST_GATHERING: Duration = Duration::from_secs(20);
const MOST_FETCHES: u32 = 6;

/// A file that the channel still has to hand over.
#[derive(Clone, Serialize, Deserialize)]
pub struct Remote {
    channel: String,
    handle: String,
    name: String,
    media_type: String,
}

impl Platform {
    pub(super) async fn open_conversation(
        &self,
        name: &str,
        info: &ChannelInfo,
        message: &Incoming,
        prepare: impl FnOnce(&mut Draft<'_>),
    ) -> Result<Id> {
        let directory = self.directory().await?;
        if !directory.characters.get(&info.character).is_some_and(|installed| installed.on) {
            // The service keeps the message, and offers it again.
            let why = format!(
                "Messages on {name} are not being taken, because the character `{}` is not on.",
                info.character
            );
            self.raise_alarm(&why).await;
            return Err(Error::Unavailable(why));
        }
        let beginning = Beginning {
            slug: &info.character,
            opened_by: Id::NOBODY,
            input: json!({}),
            ..Beginning::default()
        };
        self.begin_case(&directory, &self.policy.engine(), beginning, |draft| {
            let peer = Peer {
                address: message.address.clone(),
                name: message.name.clone(),
                subject: None,
                thread: None,
            };
            let peer = draft.contents.put(serde_json::to_value(peer)?);
            draft.state.conversation = Some(Conversation {
                channel: name.to_owned(),
                peer,
                authenticated: info.authenticates,
                last_heard_at: Default::default(),
                gathering: Some(Gathering::Until(draft.now)),
                merged_into: None,
                kept: Vec::new(),
            });
            prepare(draft);
            draft.hear(message)
        })
        .await
    }

    pub(crate) async fn fetch_remote(&self, remote: Remote) -> Result<Upload, Trouble> {
        let connector = self.gateway.inbound(&remote.channel);
        let channel = connector
            .as_ref()
            .and_then(|connector| connector.channel())
            .ok_or_else(|| Trouble::lasting("The channel is no longer set up."))?;
        Ok(Upload {
            bytes: channel.fetch(&remote.handle, MOST_FILE_BYTES).await?,
            name: remote.name,
            media_type: remote.media_type,
        })
    }
}

impl Draft<'_> {
    pub(super) fn has_room_for(&self, message: &Incoming) -> Result<bool> {
        Ok(self.state.messages.len() < MOST_MESSAGES
            && self.files()?.len() + self.state.fetches() + message.files.len() <= MOST_FILES)
    }

    pub(super) fn hear(&mut self, message: &Incoming) -> Result<()> {
        let Some(mut conversation) = self.state.conversation.clone() else { return Ok(()) };
        let text = spelled_out(message);
        let heard = Message { at: self.now, by: Id::NOBODY, text: self.put_text(&text) };
        self.log(
            "case.message_received",
            json!({ "channel": conversation.channel, "automatic": message.automatic }),
            [heard.text],
        );
        self.state.messages.push(heard);
        if message.automatic {
            return Ok(());
        }

        self.doubt_if_heard_before(message.sent_at);

        // Someone who works here and writes in has made this request, as if they had opened the case.
        let is_sender = |address: &String| {
            address.eq_ignore_ascii_case(&message.address) || message.aliases.contains(address)
        };
        let linked = self.directory.chat_links.values().filter(|link| link.channel == conversation.channel);
        let linked = linked.filter(|link| is_sender(&link.address)).map(|link| link.person);
        let mailed = self.directory.people.values().filter(|person| is_sender(&person.email));
        self.state.makers.extend(linked.chain(mailed.map(|person| person.id)));

        conversation.kept.extend(message.kept.clone());
        let old: Peer = self.read(conversation.peer)?;
        let address = if conversation.authenticated { message.address.clone() } else { old.address.clone() };
        let peer = Peer {
            address,
            name: old.name.clone(),
            subject: message.subject.clone(),
            thread: message.thread.clone(),
        };
        if peer != old {
            conversation.peer = self.contents.put(serde_json::to_value(peer)?);
        }
        conversation.last_heard_at =
            conversation.last_heard_at.max(message.sent_at.map_or(self.now, |sent_at| sent_at.min(self.now)));
        if let Some(Gathering::Until(until)) = &mut conversation.gathering {
            let pause = if conversation.authenticated { PAUSE } else { Duration::ZERO };
            *until = (self.now + pause).min(self.state.opened_at + LONGEST_GATHERING);
        }
        let (channel, has_begun) = (conversation.channel.clone(), conversation.gathering.is_none());
        self.state.conversation = Some(conversation);

        self.keep_files(&channel, message)?;
        if let Some(kind) = &message.unreadable {
            self.open_task(
                aside(),
                TaskKind::Failed,
                format!("The sender sent {kind}, which cannot be read here. Ask them to write it."),
                None,
            );
        }
        match has_begun {
            true => self.pass_on_reply(&text),
            false => self.begin_if_gathered(),
        }
    }

    /// Ends a `wait` for a reply, after marking every drafted reply as written without it.
    pub fn pass_on_reply(&mut self, text: &str) -> Result<()> {
        self.mark_replies_stale()?;
        if self.state.run.closure().is_some() {
            return Ok(());
        }
        let is_wait = |step: &Step| matches!(step.kind, StepKind::Wait(WaitSpec::Reply { .. }));
        // A model can take hours to come up, and the message may be urgent.
        let is_held_up = self.state.jobs.values().any(|job| matches!(job.errand, Errand::Model { .. }));
        let will_wait = |step: &Step| {
            let waits =
                is_wait(step) || step.kind.nested().is_some_and(|inner| inner.all_steps().any(is_wait));
            waits
                && self
                    .state
                    .run
                    .get(&step.id.clone().into())
                    .map_or(!is_held_up, |run| run.ended_at.is_none())
        };
        let will_be_read = self.workflow().steps().any(will_wait)
            || self
                .state
                .actions
                .values()
                .any(|action| action.to_sender.is_some() && action.state == ActionState::Pending)
            || self.state.tasks.values().any(|task| task.is_open() && task.step == aside());
        if self.state.conversation.is_some() && !will_be_read && !is_courtesy(text) {
            let why = "The sender has written again, and no step of this case will read it.";
            self.open_task(aside(), TaskKind::Failed, why.to_owned(), None);
        }
        self.advance(Event::Reply { message: json!({ "text": text }) })
    }

    pub(super) fn sender_moved(&mut self, from: &str, to: &str) -> Result<()> {
        let Some(peer) = self.state.conversation.as_ref().map(|conversation| conversation.peer) else {
            return Ok(());
        };
        let peer: Peer = self.read(peer)?;
        let address = if peer.address == from { to.to_owned() } else { peer.address.clone() };
        let moved = self.contents.put(serde_json::to_value(Peer { address, ..peer })?);
        self.state.conversation.iter_mut().for_each(|conversation| conversation.peer = moved);
        self.log("case.sender_moved", json!({}), [moved]);
        self.readdress_replies(crate::approvals::Because::Note(
            "The sender's address has changed, so this needs a new approval.",
        ))
    }

    /// Begins the workflow once the sender has paused and their files are here.
    pub fn begin_if_gathered(&mut self) -> Result<()> {
        if self.state.begins_at().is_none_or(|time| time > self.now) {
            return Ok(());
        }
        let input = self.input_from_messages()?;
        let Err(errors) = self.package.character.input.check(&input) else { return self.begin_with(input) };
        self.state
            .conversation
            .iter_mut()
            .for_each(|conversation| conversation.gathering = Some(Gathering::ByHand));
        let given = self.contents.put(input);
        self.state.given.insert(aside(), given);
        self.open_form(aside(), format!("The message is not enough to start from: {errors}."), None);
        Ok(())
    }

    pub fn begin_with(&mut self, input: Value) -> Result<()> {
        self.state.conversation.iter_mut().for_each(|conversation| conversation.gathering = None);
        self.set_input(input);
        self.log("case.begun", json!({}), [self.state.input]);
        self.advance(Event::Opened)
    }

    pub fn fetched(&mut self, job: Job, remote: Digest, answer: &Result<Upload, Trouble>) -> Result<()> {
        let why = match answer {
            Ok(upload) => {
                let kept = self.add_files(std::slice::from_ref(upload));
                self.log("case.file_received", json!({}), self.state.files);
                kept.err().map(|error| error.to_string())
            }
            Err(trouble) if !trouble.lasting && job.failures + 1 < MOST_FETCHES => {
                self.queue_again(job, &trouble.reason, trouble.retry_after);
                return Ok(());
            }
            Err(trouble) => Some(trouble.reason.clone()),
        };
        if let Some(why) = why {
            self.file_lost(&self.read::<Remote>(remote)?.name, &why);
        }
        self.begin_if_gathered()
    }

    fn keep_files(&mut self, channel: &str, message: &Incoming) -> Result<()> {
        for file in &message.files {
            let (name, media_type) = (file.name.clone(), file.media_type.clone());
            match &file.body {
                Body::Here(bytes) => {
                    if let Err(error) = self.add_files(&[Upload { name, media_type, bytes: bytes.clone() }]) {
                        self.file_lost(&file.name, &error.to_string());
                    }
                }
                Body::Remote(handle) => {
                    let remote = self.contents.put(serde_json::to_value(Remote {
                        channel: channel.to_owned(),
                        handle: handle.clone(),
                        name,
                        media_type,
                    })?);
                    self.queue(aside(), Errand::Fetch(remote), format!("connector/{channel}"));
                }
            }
        }
        Ok(())
    }

    fn file_lost(&mut self, name: &str, why: &str) {
        self.open_task(
            aside(),
            TaskKind::Failed,
            format!("The sender's file {name} could not be kept. {why}"),
            None,
        );
    }

    /// Fills those of `text`, `name`, `email` and `subject` that the character's input has.
    fn input_from_messages(&self) -> Result<Value> {
        let Some(conversation) = &self.state.conversation else { return Ok(json!({})) };
        let Peer { address, name, subject, .. } = self.read(conversation.peer)?;
        let texts = self
            .state
            .messages
            .iter()
            .map(|message| self.read::<String>(message.text))
            .collect::<Result<Vec<_>>>()?;
        let required = self.package.character.input.json().get("required").and_then(Value::as_array);
        let name = name.or_else(|| required?.contains(&json!("name")).then(|| address.clone()));
        let email = Some(address).filter(|address| email_address::EmailAddress::is_valid(address));
        let known = self.package.character.input.json().get("properties").and_then(Value::as_object);
        let fields =
            [("text", Some(texts.join("\n"))), ("name", name), ("email", email), ("subject", subject)];
        let wanted =
            fields.into_iter().filter(|(field, _)| known.is_none_or(|known| known.contains_key(*field)));
        Ok(Map::from_iter(wanted.filter_map(|(field, value)| Some((field.to_owned(), value?.into())))).into())
    }
}

impl crate::cases::CaseState {
    /// When its workflow will begin, unless that waits for a file or a person.
    pub fn begins_at(&self) -> Option<countersign_types::Timestamp> {
        let Some(Gathering::Until(until)) = self.conversation.as_ref()?.gathering else { return None };
        (self.fetches() == 0 && self.run.closure().is_none()).then_some(until)
    }

    pub(super) fn fetches(&self) -> usize {
        self.jobs.values().filter(|job| matches!(job.errand, Errand::Fetch(_))).count()
    }

    pub fn is_gathering(&self) -> bool {
        self.conversation.as_ref().is_some_and(|conversation| conversation.gathering.is_some())
    }
}

/// A message without words still says what it was.
fn spelled_out(message: &Incoming) -> String {
    if !message.text.trim().is_empty() {
        return message.text.clone();
    }
    let parts =
        message.subject.iter().chain(&message.unreadable).chain(message.files.iter().map(|file| &file.name));
    format!("[{}]", parts.map(String::as_str).collect::<Vec<_>>().join(", "))
}
