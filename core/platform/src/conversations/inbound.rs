//! Finds the case that a message belongs to, or opens one. Its id commits with it, so a repeat does nothing.

use std::time::Duration;

use countersign_blocks::{Channel, ChannelInfo, Incoming};
use countersign_store::{Batch, Column, OnConflict, StoreError, Table};
use countersign_types::{Entropy, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde_json::json;

use super::{Peer, courtesy::is_courtesy};
use crate::{Error, Platform, Result, cases::Draft, marks::put_mark};

pub static SENDERS: Table = Table {
    name: "senders",
    columns: &[
        Column::Text("id"),
        Column::Int("version"),
        Column::Text("case_id"),
        Column::Int("minute"),
        Column::Int("messages"),
    ],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

const MOST_MESSAGES_A_MINUTE: i64 = 30;
/// How long after a case was last touched a "thank you" still belongs to it.
const AFTERWORD: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_CONFLICTS: usize = 5;
const MOST_MERGES: usize = 20;

/// A row of `senders`.
#[derive(Clone)]
pub(super) struct Sender {
    id: [u8; 32],
    version: i64,
    case: Option<Id>,
    minute: i64,
    messages: i64,
}

/// What came of offering a message to a case.
enum Offer {
    Taken,
    Elsewhere(Id),
    Refused,
}

impl Sender {
    pub fn put(&self, batch: &mut Batch, case: Option<Id>) {
        let case = case.map(|case| case.to_string()).unwrap_or_default();
        batch.put(
            &SENDERS,
            [
                hex::encode(self.id).into(),
                (self.version + 1).into(),
                case.into(),
                self.minute.into(),
                self.messages.into(),
            ],
        );
    }

    fn count_message(&mut self, sent_at: Timestamp) {
        let minute = sent_at.micros() / 60_000_000;
        (self.messages, self.minute) = (if minute == self.minute { self.messages + 1 } else { 1 }, minute);
    }
}

impl Platform {
    pub(super) async fn take_message(
        &self,
        name: &str,
        channel: &dyn Channel,
        message: &Incoming,
    ) -> Result<()> {
        let info = channel.info();
        let mark = hex::encode(self.mark("message", name, info, &message.id));
        // One sender's messages take turns in this process, as changes to one case do.
        let desk =
            self.desks.of(Entropy::from_seed(self.mark("sender", name, info, &message.address))
                .id(Timestamp::default()));
        let _turn = desk.turn().await;
        for _ in 0..MOST_CONFLICTS {
            if self.was_taken(&mark).await? || self.take_command(name, channel, message, &mark).await? {
                return Ok(());
            }
            match self.place_message(name, info, message, &mark).await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done,
            }
        }
        Err(StoreError::Unreachable("other nodes kept changing this conversation".to_owned()).into())
    }

    async fn place_message(
        &self,
        name: &str,
        info: &ChannelInfo,
        message: &Incoming,
        mark: &str,
    ) -> Result<()> {
        let mut sender = self.sender(name, info, &message.address).await?;
        // By the service's time, so that a backlog which arrives at once is not taken for a flood.
        sender.count_message(message.sent_at.unwrap_or_else(|| self.now()));
        let rows = |batch: &mut Batch, case: Option<Id>| {
            put_mark(batch, mark, case);
            sender.put(batch, case.or(sender.case));
        };
        let mut batch = Batch::default();
        // Anyone can put another's address on a mail, so counting those would let them silence that person.
        if info.authenticates && sender.messages > MOST_MESSAGES_A_MINUTE {
            self.raise_alarm(&format!("A sender on {name} passed {MOST_MESSAGES_A_MINUTE} messages a minute, and the rest were dropped. See case {}.", json!(sender.case))).await;
            rows(&mut batch, None);
            return Ok(self.store.commit(batch).await?);
        }

        let mut candidate = self.likely_case(name, info, message, &sender).await?;
        for _ in 0..MOST_MERGES {
            let Some(case) = candidate else { break };
            match self.offer(case, name, info, message, &rows).await? {
                Offer::Taken => return Ok(()),
                Offer::Elsewhere(other) => candidate = Some(other),
                Offer::Refused => break,
            }
        }
        if message.automatic {
            rows(&mut batch, None);
            return Ok(self.store.commit(batch).await?);
        }
        let opened = self.open_conversation(name, info, message, |draft| {
            let case = draft.state.id;
            rows(&mut draft.batch, Some(case));
        });
        opened.await.map(drop)
    }

    async fn likely_case(
        &self,
        name: &str,
        info: &ChannelInfo,
        message: &Incoming,
        sender: &Sender,
    ) -> Result<Option<Id>> {
        if !info.authenticates {
            return Ok(message.tokens.iter().filter_map(|token| self.case_of_token(token)).max());
        }
        let mut case = sender.case;
        for alias in &message.aliases {
            if case.is_none() {
                case = self.sender(name, info, alias).await?.case;
            }
        }
        Ok(case)
    }

    async fn offer(
        &self,
        case: Id,
        name: &str,
        info: &ChannelInfo,
        message: &Incoming,
        rows: &(impl Fn(&mut Batch, Option<Id>) + Sync),
    ) -> Result<Offer> {
        let join = |draft: &mut Draft<'_>| {
            let Some(conversation) =
                draft.state.conversation.as_ref().filter(|conversation| conversation.channel == name)
            else {
                return Ok(Offer::Refused);
            };
            // `senders` is not sealed, so the case itself must know the address.
            let Peer { address, .. } = draft.read(conversation.peer)?;
            let is_theirs =
                !info.authenticates || address == message.address || message.aliases.contains(&address);
            let is_afterword = message.automatic
                || (is_courtesy(&message.text)
                    && message.files.is_empty()
                    && draft.now.since(draft.state.updated_at) < AFTERWORD);
            Ok(match conversation.merged_into {
                Some(other) if is_theirs => Offer::Elsewhere(other),
                _ if !is_theirs
                    || !draft.has_room_for(message)?
                    || (draft.state.run.closure().is_some() && !is_afterword) =>
                {
                    Offer::Refused
                }
                _ => {
                    rows(&mut draft.batch, Some(case));
                    draft.hear(message).map(|()| Offer::Taken)?
                }
            })
        };
        let desk = self.desks.of(case);
        desk.forget().await;
        match self.continue_case(&desk, join).await {
            Err(error @ Error::Store(_)) => Err(error),
            // A case that cannot take the message must not keep it from having one of its own.
            offer => Ok(offer.unwrap_or(Offer::Refused)),
        }
    }

    pub(super) async fn sender_moved(
        &self,
        name: &str,
        info: &ChannelInfo,
        id: &str,
        from: &str,
        to: &str,
    ) -> Result<()> {
        let mark = hex::encode(self.mark("moved", name, info, id));
        let (old, new) = (self.sender(name, info, from).await?, self.sender(name, info, to).await?);
        let (Some(case), false) = (old.case, self.was_taken(&mark).await? || from == to) else {
            return Ok(());
        };
        let moved = |draft: &mut Draft<'_>| {
            put_mark(&mut draft.batch, &mark, Some(case));
            old.put(&mut draft.batch, None);
            new.put(&mut draft.batch, new.case.or(Some(case)));
            draft.sender_moved(from, to)
        };
        match self.continue_case(&self.desks.of(case), moved).await {
            Err(Error::NotFound(_) | Error::Tampered(_)) => Ok(()),
            done => done,
        }
    }

    pub(super) async fn sender(&self, name: &str, info: &ChannelInfo, address: &str) -> Result<Sender> {
        let id = self.mark("sender", name, info, address);
        let mut query = Query::select();
        query
            .columns(["version", "case_id", "minute", "messages"])
            .from(SENDERS.name)
            .and_where(Expr::col("id").eq(hex::encode(id)));
        Ok(match self.store.fetch_optional(&query).await? {
            Some(row) => Sender {
                id,
                version: row.int(0)?,
                case: row.text(1)?.parse().ok(),
                minute: row.int(2)?,
                messages: row.int(3)?,
            },
            None => Sender { id, version: 0, case: None, minute: 0, messages: 0 },
        })
    }
}
