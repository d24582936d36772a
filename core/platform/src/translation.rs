//! A model's translation of what an approver cannot read. It is kept with the case, apart from the proposal,
//! so no digest covers it and nothing sends it.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use countersign_blocks::Readiness;
use countersign_harness::Verdict;
use countersign_packages::{Skill, Tongue};
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Actor, Error, ItemId, Platform, Result,
    approvals::Proposal,
    authority::Grant,
    cases::{Case, CaseState, Serial},
    identity::Person,
};

/// Anything shorter is mostly a name or a label, and too short to tell its language.
const FEWEST_BYTES: usize = 30;
const MOST_CHARACTERS: usize = 4000;
const MOST_PASSAGES: usize = 8;
const MOST_PER_CASE: usize = 200;
/// After this, one that has no result was lost in a restart.
const PATIENCE: Duration = Duration::from_secs(10 * 60);

static SKILL: LazyLock<Result<Arc<Skill>, String>> = LazyLock::new(|| {
    let loaded = countersign_packages::load_skill("translate", include_str!("translation.yaml"));
    loaded.map(Arc::new).map_err(|errors| errors.to_string())
});

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Translation {
    original: Digest,
    language: String,
    asked_at: Timestamp,
    /// Of a [`Rendering`].
    result: Option<Digest>,
}

/// A text of a decision that is not in the reader's language.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// Whether it is part of what the action would do, and not of what came in.
    pub outgoing: bool,
    pub original: String,
    pub rendering: Rendering,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rendering {
    NotAsked,
    UnderWay,
    Done { text: String, model: String },
    Failed { reason: String },
}

impl Actor {
    /// The one that the person reads.
    pub fn language(&self) -> Tongue {
        self.person().language.as_deref().and_then(Tongue::parse).unwrap_or(Tongue::ENGLISH)
    }
}

impl Platform {
    pub async fn set_own_language(&self, actor: &Actor, code: &str) -> Result<()> {
        let language =
            Tongue::parse(code).ok_or_else(|| Error::invalid("language", "must be one from the list"))?;
        self.amend(&actor.label(), |directory, amendment| {
            let actor = actor.under(directory)?;
            actor.require_scope(crate::Scope::Write)?;
            if actor.language() != language {
                amendment.log("person.language_set", Some(actor.id()), json!({}));
                let language = Some(language.code().to_owned());
                amendment.put(Grant::Person(Person { language, ..actor.person().clone() }));
            }
            Ok(())
        })
        .await
    }

    /// What the reader may need translated to decide on this action.
    pub async fn passages(&self, actor: &Actor, id: ItemId) -> Result<Vec<Passage>> {
        self.read_case(actor, id.case).await?.passages(id.serial, actor.language(), self.now())
    }

    /// Why nothing can be translated for this character now, if that is so.
    pub fn why_no_translator(&self, actor: &Actor, slug: &str) -> Option<String> {
        match self.model_for(actor.directory(), slug, "translate").map(|(_, model)| model.readiness()) {
            Err(why) | Ok(Readiness::Preparing(why) | Readiness::Unavailable(why)) => Some(why),
            Ok(Readiness::Ready) => None,
        }
    }

    /// Asks the model for each of the action's [`Platform::passages`] that has no translation, and returns at once.
    pub async fn translate(&self, actor: &Actor, id: ItemId) -> Result<()> {
        let asked = self.work_on(actor, id.case, |draft, actor| {
            if let Some(why) = self.why_no_translator(actor, &draft.state.slug) {
                return Err(Error::Stale(why));
            }
            let (language, mut asked) = (actor.language(), Vec::new());
            for passage in draft.passages(id.serial, language, draft.now)? {
                // The same words can stand in two passages.
                let rendering = draft.rendering(&passage.original, language, draft.now)?;
                if matches!(rendering, Rendering::UnderWay | Rendering::Done { .. }) {
                    continue;
                }
                if draft.state.translations.len() >= MOST_PER_CASE {
                    return Err(Error::TooLarge(format!("A case takes up to {MOST_PER_CASE} translations.")));
                }
                let (original, asked_at) = (draft.put_text(passage.original), draft.now);
                draft.log_act("translation.requested", json!({ "language": language.code() }), [original]);
                asked.push(draft.state.translations.len());
                let language = language.code().to_owned();
                draft.state.translations.push(Translation { original, language, asked_at, result: None });
            }
            Ok((language, asked))
        });
        let ((language, asked), platform) = (asked.await?, self.clone());
        self.queue.until_stopped(async move {
            for position in asked {
                if let Err(error) = platform.translate_one(id.case, position, language).await {
                    tracing::warn!(case = %id.case, %error, "could not record a translation");
                }
            }
        });
        Ok(())
    }

    async fn translate_one(&self, case: Id, position: usize, language: Tongue) -> Result<()> {
        let (skill, desk) = (SKILL.clone().map_err(Error::Internal)?, self.desks.of(case));
        let call = self.continue_case(&desk, |draft| {
            let original = draft.state.translation(position)?.original;
            let text: String = draft.read(original)?;
            let fits = text.chars().count() <= MOST_CHARACTERS;
            let inputs = json!({ "text": text, "language": language.name() });
            fits.then(|| draft.call_aside(&skill, inputs)).transpose()
        });
        let report = match call.await? {
            Some(call) => Some(self.call_model(call).await),
            None => None,
        };
        let rendering = match report.as_ref().map(|report| (&report.verdict, &report.trace)) {
            None => Rendering::Failed { reason: format!("It has more than {MOST_CHARACTERS} characters.") },
            Some((Verdict::Accepted(checked), trace)) => {
                let answer = checked.clone().into_value();
                let text = answer.get("text").and_then(Value::as_str).unwrap_or_default().to_owned();
                Rendering::Done { text, model: trace.model.clone().unwrap_or_default() }
            }
            Some((
                Verdict::Flagged { reason }
                | Verdict::Abstained { reason }
                | Verdict::Unable { reason }
                | Verdict::TryLater { reason, .. },
                _,
            )) => Rendering::Failed { reason: reason.clone() },
        };
        let trace = report.map(|report| serde_json::to_value(report.trace)).transpose()?;
        self.continue_case(&desk, |draft| {
            let result = draft.contents.put(serde_json::to_value(&rendering)?);
            let trace = trace.clone().map(|trace| draft.put_bulky(trace));
            draft.state.translation(position)?.result = Some(result);
            draft.log(
                "translation.ended",
                json!({ "language": language.code() }),
                trace.into_iter().chain([result]),
            );
            Ok(())
        })
        .await
    }
}

impl CaseState {
    fn translation(&mut self, position: usize) -> Result<&mut Translation> {
        self.translations.get_mut(position).ok_or(Error::NotFound("translation"))
    }
}

impl Case {
    /// The action's own texts come first, then the request, then the latest messages.
    fn passages(&self, action: Serial, reader: Tongue, now: Timestamp) -> Result<Vec<Passage>> {
        let Proposal { payload, .. } = self.read(self.state.action(action)?.digest)?;
        let mut texts = Vec::new();
        collect(&payload, true, &mut texts);
        collect(self.contents.get(self.state.input)?, false, &mut texts);
        for message in self.state.messages.iter().rev().take(MOST_PASSAGES) {
            collect(self.contents.get(message.text)?, false, &mut texts);
        }
        let mut passages = Vec::<Passage>::new();
        for (outgoing, text) in texts {
            // A case from a channel has its first messages as its input too.
            let is_repeat =
                passages.iter().any(|known| known.outgoing == outgoing && known.original.contains(text));
            if passages.len() < MOST_PASSAGES && !is_repeat && reader.unless_other(text, &[]) != reader {
                let rendering = self.rendering(text, reader, now)?;
                passages.push(Passage { outgoing, original: text.to_owned(), rendering });
            }
        }
        Ok(passages)
    }

    fn rendering(&self, text: &str, reader: Tongue, now: Timestamp) -> Result<Rendering> {
        for known in self.state.translations.iter().rev().filter(|known| known.language == reader.code()) {
            if self.contents.get(known.original)?.as_str() == Some(text) {
                return match known.result {
                    Some(result) => self.read(result),
                    None if now.since(known.asked_at) < PATIENCE => Ok(Rendering::UnderWay),
                    None => Ok(Rendering::NotAsked),
                };
            }
        }
        Ok(Rendering::NotAsked)
    }
}

/// The longest texts of a value that could be prose. A payload can hold thousands.
fn collect<'v>(value: &'v Value, outgoing: bool, into: &mut Vec<(bool, &'v str)>) {
    let (mut open, mut found) = (vec![value], Vec::new());
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) if text.len() >= FEWEST_BYTES && is_prose(text) => found.push(text.as_str()),
            Value::Array(items) => open.extend(items),
            Value::Object(fields) => open.extend(fields.values()),
            _ => {}
        }
    }
    found.sort_by_key(|text| std::cmp::Reverse(text.len()));
    into.extend(found.into_iter().take(MOST_PASSAGES).map(|text| (outgoing, text)));
}

/// Ids and digests are long, and have neither spaces nor the letters of a script that needs none.
fn is_prose(text: &str) -> bool {
    text.contains(char::is_whitespace) || !text.is_ascii()
}
