//! Takes notices to staff: approvals to their linked chats, and all else to their chats and by mail.
//! A crash can repeat a notice, but never loses one.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use countersign_blocks::{Delivery, Prompt, Trouble};
use countersign_store::Batch;
use countersign_types::Id;

use super::ChatLink;
use crate::{
    Error, Operator, Platform, Result, Target,
    approvals::Permit,
    authority::Directory,
    notices::{Outgoing, Subject},
};

const ROUND: Duration = Duration::from_millis(500);
const AFTER_TROUBLE: Duration = Duration::from_secs(30);

impl Operator {
    /// Instead of waiting for [`Operator::start`] to do it.
    pub async fn deliver_notices(&self) -> Result<()> {
        self.0.deliver_notices().await
    }
}

impl Platform {
    pub(crate) async fn keep_notices_delivered(self) {
        let needed = async || {
            self.directory()
                .await
                .is_ok_and(|directory| self.gateway.mailer().is_some() || !directory.chat_links.is_empty())
        };
        while !needed().await {
            tokio::time::sleep(ROUND * 4).await;
        }
        self.as_only_node("notices", || self.deliver_for_ever()).await;
    }

    async fn deliver_for_ever(&self) {
        loop {
            if let Err(error) = self.deliver_notices().await {
                tracing::warn!(%error, "could not deliver notices");
            }
            tokio::time::sleep(ROUND).await;
        }
    }

    async fn deliver_notices(&self) -> Result<()> {
        let directory = self.directory().await?;
        if !directory.intact || directory.stops.contains_key(&Target::All) {
            return Ok(());
        }
        let mut by_person = BTreeMap::<Id, Vec<Outgoing>>::new();
        for notice in self.outgoing_notices().await? {
            by_person.entry(notice.person).or_default().push(notice);
        }
        for (person, notices) in by_person {
            let (news, approvals): (Vec<_>, Vec<_>) =
                notices.into_iter().partition(|notice| matches!(notice.subject, Subject::News(_)));
            for approval in approvals {
                let asked = self.ask_in_chats(&directory, &approval).await;
                self.settle(&[approval], asked).await?;
            }
            if !news.is_empty() {
                self.settle(&news, self.tell_news(&directory, person, &news).await).await?;
            }
        }
        Ok(())
    }

    async fn settle(&self, notices: &[Outgoing], outcome: Result<(), Trouble>) -> Result<()> {
        let trouble =
            outcome.inspect_err(|trouble| tracing::warn!(%trouble, "a notice was not delivered")).err();
        let again = trouble
            .filter(|trouble| !trouble.lasting)
            .map(|trouble| self.now() + trouble.retry_after.unwrap_or(AFTER_TROUBLE));
        let mut batch = Batch::default();
        notices.iter().for_each(|notice| notice.reschedule(&mut batch, again));
        Ok(self.store.commit(batch).await?)
    }

    async fn ask_in_chats(&self, directory: &Arc<Directory>, notice: &Outgoing) -> Result<(), Trouble> {
        let Outgoing { person, subject: Subject::Approval(id), .. } = notice else { return Ok(()) };
        for link in directory.chat_links().filter(|link| link.person == *person) {
            let (Some(actor), Some(info)) = (link.actor(directory), self.gateway.channel_info(&link.channel))
            else {
                continue;
            };
            match self.approval(&actor, *id).await {
                Ok(view) if view.action.state == crate::ActionState::Pending => {
                    self.tell(directory, link, &self.prompt(&view, info.prompt_limit)).await?
                }
                Err(error @ Error::Store(_)) => return Err(Trouble::passing(error.to_string(), None)),
                _ => {}
            }
        }
        Ok(())
    }

    /// One message for all that is new, with links and no case text.
    async fn tell_news(&self, directory: &Directory, person: Id, news: &[Outgoing]) -> Result<(), Trouble> {
        let line = |notice: &Outgoing| match notice.subject {
            Subject::News(kind) => Some(format!("{} {}/cases/{}", kind.sentence(), self.site(), notice.case)),
            Subject::Approval(_) => None,
        };
        let more = if news.len() > 5 { format!("\n…and {} more.", news.len() - 5) } else { String::new() };
        let text = format!(
            "{}{more}\n\nYour inbox: {}/inbox",
            news.iter().filter_map(line).take(5).collect::<Vec<_>>().join("\n"),
            self.site()
        );
        let mailer = self
            .gateway
            .mailer()
            .filter(|mailer| directory.stop_on("", &self.gateway.carrier(&mailer.block)).is_none());
        let key = format!(
            "notice-{}",
            news.first()
                .map(|notice| countersign_types::Digest::of(&[notice.id.as_bytes()]).to_string())
                .unwrap_or_default()
        );
        let reader = directory.people.get(&person).filter(|person| person.active && mailer.is_some());
        if let Some(permit) = reader.and_then(|reader| Permit::for_notice(&self.gateway, reader, key, &text))
        {
            match self.gateway.perform(permit, &[]).await {
                Delivery::NotNow { reason, retry_after } => {
                    return Err(Trouble::passing(reason, retry_after));
                }
                Delivery::Refused { reason } => tracing::warn!(reason, "a notice was not mailed"),
                Delivery::Done(_) | Delivery::Unknown { .. } => {}
            }
        }
        for link in directory.chat_links().filter(|link| link.person == person) {
            // Trying again would mail it twice.
            self.tell(directory, link, &Prompt { text: text.clone(), buttons: Vec::new() })
                .await
                .map_err(|trouble| Trouble::lasting(trouble.reason))?;
        }
        Ok(())
    }

    async fn tell(&self, directory: &Directory, link: &ChatLink, prompt: &Prompt) -> Result<(), Trouble> {
        if directory.stop_on("", &link.channel).is_some() {
            return Err(Trouble::passing("The channel is stopped.", None));
        }
        let connector = self.gateway.inbound(&link.channel);
        match connector
            .as_ref()
            .and_then(|connector| connector.channel())
            .filter(|channel| channel.info().account == link.account)
        {
            Some(channel) => channel.tell(&link.address, prompt).await,
            None => Ok(()),
        }
    }
}
