use countersign_blocks::{Channel, Incoming, Prompt};
use countersign_store::{Batch, StoreError};
use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Actor, Error, Platform, Result, Scope, Secret,
    authority::{Directory, Grant},
    marks::put_mark,
};

const SHORTEST_CODE: usize = 32;
const MOST_CODES_TRIED: usize = 4;

/// A private chat that its person proved to be theirs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChatLink {
    pub id: Id,
    pub person: Id,
    pub channel: String,
    pub account: String,
    pub address: String,
    pub linked_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct ChatLinkView {
    /// The connector's name.
    pub channel: String,
    pub title: String,
    /// Which bot or number to write to.
    pub account: String,
    pub linked_at: Option<Timestamp>,
}

impl Directory {
    /// A suspension or a reset of credentials voids the links made before it.
    pub fn chat_links(&self) -> impl Iterator<Item = &ChatLink> {
        let stands = |link: &&ChatLink| {
            self.people
                .get(&link.person)
                .is_some_and(|person| person.active && person.voided_at < link.linked_at)
        };
        self.chat_links.values().filter(stands)
    }
}

impl Platform {
    /// The channels that staff can link, and whether the actor has.
    pub fn chat_links(&self, actor: &Actor) -> Vec<ChatLinkView> {
        let linkable = self.gateway.channel_infos().into_iter().filter(|(_, info)| info.prompt_limit > 0);
        let view = |(channel, info): (String, countersign_blocks::ChannelInfo)| {
            let link = actor.directory().chat_links().find(|link| {
                (link.person, &link.channel, &link.account) == (actor.id(), &channel, &info.account)
            });
            ChatLinkView {
                linked_at: link.map(|link| link.linked_at),
                channel,
                title: info.title,
                account: info.account,
            }
        };
        linkable.map(view).collect()
    }

    /// What to send as `/link CODE`, within a quarter of an hour. A linked chat can approve, and outlasts
    /// whatever made it, so neither a token nor an old session may.
    pub async fn chat_link_code(&self, actor: &Actor) -> Result<Secret> {
        if !self.signed_in_recently(actor) {
            return Err(Error::Forbidden(
                "A chat can be linked only within ten minutes of signing in.".to_owned(),
            ));
        }
        self.create_chat_code(actor).await
    }

    pub async fn unlink_chat(&self, actor: &Actor, channel: &str) -> Result<()> {
        actor.require_scope(Scope::Write)?;
        self.amend(&actor.label(), |directory, amendment| {
            for link in directory
                .chat_links
                .values()
                .filter(|link| link.person == actor.id() && link.channel == channel)
            {
                amendment.log("person.chat_unlinked", Some(link.person), json!({ "channel": channel }));
                amendment.remove(&Grant::ChatLink(link.clone()));
            }
            Ok(())
        })
        .await
    }

    /// Deals with `/link CODE` and a bot's `/start`, which are no request. False for any other message.
    pub(crate) async fn take_command(
        &self,
        name: &str,
        channel: &dyn Channel,
        message: &Incoming,
        mark: &str,
    ) -> Result<bool> {
        let info = channel.info();
        if !info.authenticates || info.prompt_limit == 0 {
            return Ok(false);
        }
        let words: Vec<_> = message.text.split_whitespace().collect();
        let code = match words[..] {
            ["/start"] => return Ok(true),
            [command, code] if ["/link", "/start"].contains(&&*command.to_lowercase()) => Some(code),
            // However it was typed, a live code must not become a case's text, where others could take it.
            _ => self.live_code_in(&message.text).await?,
        };
        let Some(code) = code else { return Ok(false) };
        let answer = match self.link_chat(name, &info.account, message, code, mark).await {
            Ok(who) => format!("This chat is now linked to {who}."),
            Err(Error::Unauthenticated(_) | Error::Store(StoreError::Conflict)) => {
                let mut batch = Batch::default();
                put_mark(&mut batch, mark, None);
                self.store.commit(batch).await?;
                "That code was already used, or has expired.".to_owned()
            }
            Err(error) => return Err(error),
        };
        if let Err(trouble) =
            channel.tell(&message.address, &Prompt { text: answer, buttons: Vec::new() }).await
        {
            tracing::warn!(channel = name, %trouble, "could not answer a link code");
        }
        Ok(true)
    }

    async fn live_code_in<'t>(&self, text: &'t str) -> Result<Option<&'t str>> {
        let words =
            text.split(|character: char| !(character.is_ascii_alphanumeric() || "-_".contains(character)));
        for word in words.filter(|word| word.len() >= SHORTEST_CODE).take(MOST_CODES_TRIED) {
            if self.chat_code(word).await?.is_some() {
                return Ok(Some(word));
            }
        }
        Ok(None)
    }

    /// Returns the person's name.
    async fn link_chat(
        &self,
        channel: &str,
        account: &str,
        message: &Incoming,
        code: &str,
        mark: &str,
    ) -> Result<String> {
        let spend = self
            .chat_code(code)
            .await?
            .filter(|_| !message.forwarded)
            .ok_or(Error::Unauthenticated("The code is not valid."))?;
        let person = spend.person();
        self.amend(&format!("person:{person}"), |directory, amendment| {
            self.spend(&mut amendment.batch, &spend)?;
            put_mark(&mut amendment.batch, mark, None);
            // One chat speaks for one person, and a person has one chat on each channel.
            let replaced = directory.chat_links.values().filter(|link| {
                link.channel == channel && (link.person == person || link.address == message.address)
            });
            replaced.for_each(|link| amendment.remove(&Grant::ChatLink(link.clone())));
            let (id, address) = (Id::generate(), message.address.clone());
            amendment.log("person.chat_linked", Some(person), json!({ "channel": channel, "link": id }));
            amendment.put(Grant::ChatLink(ChatLink {
                id,
                person,
                channel: channel.to_owned(),
                account: account.to_owned(),
                address,
                linked_at: amendment.now,
            }));
            Ok(directory.name_of(person))
        })
        .await
    }
}
