//! For when one sender's messages landed in the wrong cases.

use std::collections::HashSet;

use countersign_blocks::{Attachment, Incoming};
use countersign_store::StoreError;
use countersign_types::Id;
use serde_json::json;

use super::{Conversation, Peer};
use crate::{
    Actor, Error, Platform, Result, Upload,
    cases::{Case, Draft, MOST_MESSAGES, Message},
    marks::put_mark,
};

impl Platform {
    /// Opens a new case from one of the case's messages, counted from 0. The sender's next message goes there.
    pub async fn split(&self, actor: &Actor, id: Id, message: usize) -> Result<Id> {
        let case = self.read_case(actor, id).await?;
        self.policy.may_work(actor, case.state.facts())?;
        self.policy.may_open(actor, &case.state.slug)?;
        let (conversation, Peer { address, name, subject, thread }) = conversation_of(&case)?;
        let said = case
            .state
            .messages
            .get(message)
            .filter(|said| said.by == Id::NOBODY)
            .ok_or(Error::NotFound("message"))?;
        let mut info = self.gateway.channel_info(&conversation.channel).ok_or(Error::NotFound("channel"))?;
        info.character.clone_from(&case.state.slug);

        let (sender, mark) =
            (self.sender(&conversation.channel, &info, &address).await?, format!("split/{id}/{message}"));
        let sent_at = Some(conversation.last_heard_at);
        let incoming = Incoming {
            text: case.read(said.text)?,
            address,
            name,
            subject,
            thread,
            sent_at,
            ..Incoming::default()
        };
        let opened = self.open_conversation(&conversation.channel, &info, &incoming, |draft| {
            let new = draft.state.id;
            put_mark(&mut draft.batch, &mark, Some(new));
            sender.put(&mut draft.batch, Some(new));
            self.note_shared(&mut draft.batch, id, new);
            draft.inherit_doubt(&case.state);
        });
        let new = match opened.await {
            Err(Error::Store(StoreError::Conflict)) if self.was_taken(&mark).await? => {
                return Err(Error::Stale("That message already has a case of its own.".to_owned()));
            }
            new => new?,
        };
        self.erase_late_copies(Some(new)).await?;
        self.work_on(actor, id, |draft, _| {
            draft.log_act("case.split", json!({ "message": message, "into": new }), []);
            Ok(new)
        })
        .await
    }

    /// Copies a case's messages and files to another open case of the same sender, and cancels it.
    pub async fn merge(&self, actor: &Actor, id: Id, into: Id) -> Result<()> {
        let (case, other) = (self.read_case(actor, id).await?, self.read_case(actor, into).await?);
        self.policy.may_work(actor, case.state.facts())?;
        let ((ours, peer), (theirs, other_peer)) = (conversation_of(&case)?, conversation_of(&other)?);
        if id == into
            || case.state.slug != other.state.slug
            || (&ours.channel, &peer.address) != (&theirs.channel, &other_peer.address)
        {
            return Err(Error::invalid(
                "into",
                "must be another case of the same character and the same sender",
            ));
        }
        require_open(&case)?;

        if case.state.fetches() > 0 {
            return Err(Error::Stale(
                "One of the sender's files is still on its way. Try again soon.".to_owned(),
            ));
        }

        // The copy comes first, and takes only what is missing, so that after a crash it can be repeated.
        let mut uploads = Vec::new();
        for file in case.files()? {
            let Attachment { file, bytes } = self.load_file(id, file).await?;
            uploads.push((
                file.sha256,
                Upload { name: file.name, media_type: file.media_type, bytes: bytes.to_vec() },
            ));
        }
        self.work_on(actor, into, |draft, _| {
            require_open(draft)?;
            let (texts, known) = (draft.copy_messages(&case)?, draft.files()?);
            let missing =
                uploads.iter().filter(|(digest, _)| known.iter().all(|file| file.sha256 != *digest));
            draft.add_files(&missing.map(|(_, upload)| upload.clone()).collect::<Vec<_>>())?;
            draft.state.makers.extend(&case.state.makers);
            draft.inherit_doubt(&case.state);
            self.note_shared(&mut draft.batch, id, into);
            draft.log_act("case.merged", json!({ "from": id }), []);
            if texts.is_empty() || draft.state.is_gathering() {
                Ok(())
            } else {
                draft.pass_on_reply(&texts.join("\n"))
            }
        })
        .await?;
        self.erase_late_copies(Some(into)).await?;
        self.work_on(actor, id, |draft, _| {
            if draft.state.messages.len() != case.state.messages.len() {
                return Err(Error::Stale("The sender has just written again. Merge once more.".to_owned()));
            }
            draft
                .state
                .conversation
                .iter_mut()
                .for_each(|conversation| conversation.merged_into = Some(into));
            draft.log_act("case.cancelled", json!({ "merged_into": into }), []);
            draft.cancel()
        })
        .await
    }
}

impl Draft<'_> {
    /// Returns the texts of those that were missing.
    fn copy_messages(&mut self, from: &Case) -> Result<Vec<String>> {
        let known = self.state.messages.iter().map(|known| Ok((known.at, self.read(known.text)?)));
        let (mut known, mut texts) = (known.collect::<Result<HashSet<(_, String)>>>()?, Vec::new());
        for message in &from.state.messages {
            let text: String = from.read(message.text)?;
            if known.insert((message.at, text.clone())) {
                let copy = Message { text: self.put_text(&text), ..message.clone() };
                self.state.messages.push(copy);
                texts.push(text);
            }
        }
        if self.state.messages.len() > MOST_MESSAGES {
            return Err(Error::TooLarge(format!("A case takes up to {MOST_MESSAGES} messages.")));
        }
        Ok(texts)
    }
}

fn require_open(case: &Case) -> Result<()> {
    let closed = || Error::Stale("Only open cases can be merged.".to_owned());
    case.state.run.closure().is_none().then_some(()).ok_or_else(closed)
}

fn conversation_of(case: &Case) -> Result<(&Conversation, Peer)> {
    let none = || Error::Stale("This case did not come in on a channel.".to_owned());
    let conversation = case.state.conversation.as_ref().ok_or_else(none)?;
    Ok((conversation, case.read(conversation.peer)?))
}
