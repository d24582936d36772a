//! What a character's approvers do with lessons: promote, keep, reword and archive.

use std::time::Duration;

use countersign_harness::{Lesson as _, Screening};
use countersign_store::Batch;
use countersign_types::Id;
use serde_json::json;

use super::{Deed, Lesson, LessonState, Promotion, candidate::plain, promoted::Words};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    authority::{Directory, Grant},
    cases::{CaseState, Draft, Serial},
    policy::{Authorized, Teach},
};

pub const MOST_LESSON_CHARACTERS: usize = 600;
pub const REVIEW_AFTER_DAYS: u32 = 90;
const LATEST_REVIEW_DAYS: u32 = 730;
const MOST_REASON_CHARACTERS: usize = 2000;
/// Every node holds them in memory, and far fewer fit a prompt.
const MOST_PER_SKILL: usize = 200;
pub(super) const DAY: Duration = Duration::from_secs(86_400);

/// The words that an approver vouches for.
#[derive(Debug, Clone, Default)]
pub struct Wording {
    /// Always given, so that nobody promotes words which they have not seen.
    pub text: String,
    /// [`REVIEW_AFTER_DAYS`] if absent.
    pub review_in_days: Option<u32>,
    /// Goes on although the text seems to hold personal data or an injection.
    pub despite_screening: bool,
}

impl Platform {
    /// Lets a candidate into its skill's prompts, in these words.
    pub async fn promote_lesson(&self, actor: &Actor, id: ItemId, wording: &Wording) -> Result<()> {
        self.teach(actor, id.case, |draft, actor, proof| {
            draft.vouch(proof, actor, id.serial, LessonState::Candidate, wording)
        })
        .await
    }

    /// Keeps a promoted lesson until a new review date, in the same words or in others.
    pub async fn keep_lesson(&self, actor: &Actor, id: ItemId, wording: &Wording) -> Result<()> {
        self.teach(actor, id.case, |draft, actor, proof| {
            draft.vouch(proof, actor, id.serial, LessonState::Promoted, wording)
        })
        .await
    }

    /// Dismisses a candidate, or prunes a promoted lesson. It is final.
    pub async fn archive_lesson(&self, actor: &Actor, id: ItemId, reason: &str) -> Result<()> {
        self.teach(actor, id.case, |draft, actor, _| {
            let lesson = draft.state.lesson(id.serial)?.clone();
            let reason = within("reason", reason.trim(), MOST_REASON_CHARACTERS)?;
            match lesson.archived {
                Some(deed) if deed.by == actor.id() && draft.read::<String>(deed.content)? == reason => {
                    return Ok(());
                }
                Some(_) => return Err(already(LessonState::Archived)),
                None => {}
            }
            draft
                .platform
                .withdraw_promotions(&mut draft.batch, draft.directory, |promoted| promoted == id)?;
            let deed = Deed { by: actor.id(), at: draft.now, content: draft.put_text(reason) };
            let facts = json!({ "lesson": id.serial, "skill": lesson.skill, "was": lesson.state() });
            draft.log_act("lesson.archived", facts, [deed.content]);
            draft.put_lesson(id.serial, Lesson { archived: Some(deed), ..lesson });
            Ok(())
        })
        .await
    }

    pub(super) fn withdraw_promotions(
        &self,
        batch: &mut Batch,
        directory: &Directory,
        which: impl Fn(ItemId) -> bool,
    ) -> Result<()> {
        let grants = directory.promotions.values().filter(|grant| which(grant.id()));
        let grants: Vec<_> = grants.cloned().map(Grant::Lesson).collect();
        if grants.is_empty() {
            return Ok(());
        }
        self.amend_within(batch, directory, |amendment| {
            grants.iter().for_each(|grant| amendment.remove(grant))
        })
    }

    pub(super) async fn teach(
        &self,
        actor: &Actor,
        case: Id,
        change: impl FnMut(&mut Draft<'_>, &Actor, &Authorized<Teach>) -> Result<()>,
    ) -> Result<()> {
        self.change_case(actor, case, |actor, state| self.policy.may_teach(actor, state.facts()), change)
            .await
    }
}

impl CaseState {
    pub(super) fn lesson(&self, number: Serial) -> Result<&Lesson> {
        self.learning.lessons.get(&number).ok_or(Error::NotFound("lesson"))
    }
}

impl Draft<'_> {
    fn vouch(
        &mut self,
        proof: &Authorized<Teach>,
        actor: &Actor,
        number: Serial,
        expected: LessonState,
        wording: &Wording,
    ) -> Result<()> {
        let lesson = self.state.lesson(number)?.clone();
        let text = one_line(&wording.text);
        within("text", &text, MOST_LESSON_CHARACTERS)?;
        let days = wording.review_in_days.unwrap_or(REVIEW_AFTER_DAYS);
        if !(1..=LATEST_REVIEW_DAYS).contains(&days) {
            return Err(Error::invalid("review_in_days", format!("must be from 1 to {LATEST_REVIEW_DAYS}")));
        }
        let review_at = self.now + DAY * days;
        let unchanged = match lesson.promoted.filter(|_| lesson.archived.is_none()) {
            Some((deed, due)) if self.read::<Words>(deed.content)?.text == text => Some((deed, due)),
            _ => None,
        };
        // A form that is sent twice acts once.
        if unchanged.is_some_and(|(deed, due)| {
            deed.by == actor.id() && due.since(deed.at) == DAY * days && self.now.since(deed.at) < DAY
        }) {
            return Ok(());
        } else if lesson.state() != expected {
            return Err(already(lesson.state()));
        }

        // The same content keeps the same digest, and with it the passes that were earned.
        let (content, overridden) = match unchanged {
            Some((deed, _)) => (deed.content, false),
            None => {
                self.require_room(number, &lesson.skill, &text)?;
                let screening = self.screen(&text)?;
                let objection = objection(&screening);
                if let Some(objection) = objection.as_ref().filter(|_| !wording.despite_screening) {
                    return Err(Error::invalid("text", objection));
                }
                let words = serde_json::to_value(Words { text, masked: screening.masked })?;
                (self.contents.put(words), objection.is_some())
            }
        };
        let deed = Deed { by: actor.id(), at: self.now, content };
        let grant = Grant::Lesson(Promotion::new(proof, &self.state, number, &lesson.skill, deed));
        self.platform.amend_within(&mut self.batch, self.directory, |amendment| amendment.put(grant))?;
        let kind = match (expected, unchanged) {
            (LessonState::Candidate, _) => "lesson.promoted",
            (_, Some(_)) => "lesson.kept",
            (_, None) => "lesson.reworded",
        };
        let facts = json!({
            "lesson": number, "skill": lesson.skill, "review_at": review_at.to_string(),
            "despite_screening": overridden, "via": crate::approvals::channel(actor.via()),
        });
        self.log_act(kind, facts, [content]);
        self.put_lesson(number, Lesson { promoted: Some((deed, review_at)), ..lesson });
        Ok(())
    }

    fn require_room(&self, number: Serial, skill: &str, text: &str) -> Result<()> {
        let (id, text) = (self.state.item(number), plain(text));
        let others =
            || self.directory.lessons_for(&self.state.slug, skill).iter().filter(|other| other.id() != id);
        if others().any(|other| plain(other.text(false)) == text) {
            Err(Error::Stale("This skill already has a lesson in these words.".to_owned()))
        } else if others().count() >= MOST_PER_SKILL {
            Err(Error::Stale(format!("A skill takes up to {MOST_PER_SKILL} lessons. Archive some first.")))
        } else {
            Ok(())
        }
    }
}

/// A lesson is one item of a list in the prompt, and shows an approver all that it holds.
pub(super) fn one_line(text: &str) -> String {
    let is_unseen = |c: &char| matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
    let seen: String = text.chars().filter(|c| !is_unseen(c)).collect();
    let words = seen.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

fn within<'t>(field: &str, text: &'t str, most: usize) -> Result<&'t str> {
    match text.chars().count() {
        0 => Err(Error::invalid(field, "is required")),
        length if length > most => Err(Error::invalid(field, format!("must be at most {most} characters"))),
        _ => Ok(text),
    }
}

fn objection(Screening { personal, suspicions, .. }: &Screening) -> Option<String> {
    let listed = |words: &std::collections::BTreeSet<String>| Vec::from_iter(words.clone()).join(", ");
    let found = [
        (!personal.is_empty()).then(|| format!("seems to hold personal data ({})", listed(personal))),
        (!suspicions.is_empty()).then(|| format!("looks like an injection (it {})", listed(suspicions))),
    ];
    let found = found.into_iter().flatten().reduce(|first, second| format!("{first} and {second}"))?;
    Some(format!("{found}. Reword it, or confirm that it is to be used despite the screening"))
}

fn already(state: LessonState) -> Error {
    Error::Stale(
        match state {
            LessonState::Candidate => "This lesson has not been promoted.",
            LessonState::Promoted => "This lesson was already promoted.",
            LessonState::Archived => "This lesson was already archived.",
        }
        .to_owned(),
    )
}
