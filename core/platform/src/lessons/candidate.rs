//! Turns a correction into a candidate, in the change that records the correction.

use std::collections::{BTreeMap, BTreeSet};

use countersign_engine::StepKey;
use countersign_harness::Screening;
use countersign_store::Cell;
use countersign_types::{Digest, Id, Timestamp};
use serde_json::{Value, json};

use super::{
    Cause, Deed, LESSONS, Lesson, LessonState, MOST_LESSON_CHARACTERS,
    corrections::{Answer, Replaced, differing},
    examples::checkable,
    review::one_line,
};
use crate::{
    ItemId, Result, Verdict,
    cases::{Case, Draft, Serial},
    key::Purpose,
};

/// A loop over a thousand items would otherwise flood the list and the case's state.
const MOST_PER_CASE: usize = 100;
const MOST_CHANGES_TOLD: usize = 3;
const MOST_QUOTED_CHARACTERS: usize = 160;

impl Draft<'_> {
    /// For a rejection or a request for changes, before its steps are ended or reset.
    pub fn learn_from_refusal(
        &mut self,
        by: Id,
        action: Serial,
        verdict: Verdict,
        comment: Option<&str>,
    ) -> Result<()> {
        let cause = if verdict == Verdict::Reject { Cause::Rejection } else { Cause::RequestForChanges };
        let mut drafts = BTreeMap::new();
        for answer in self.answers_behind(&self.state.action(action)?.step)? {
            if !drafts.contains_key(&answer.skill.name) {
                let words = match comment {
                    Some(comment) => comment.to_owned(),
                    None => format!("{} {} is wrong.", self.occasion(&answer)?, gist(&answer)),
                };
                drafts.insert(answer.skill.name.clone(), words);
            }
        }
        drafts
            .into_iter()
            .try_for_each(|(skill, words)| self.propose_lesson(by, skill, cause, Some(action), &words))
    }

    pub fn learn_from_edit(&mut self, by: Id, serial: Serial) -> Result<()> {
        let action = self.state.action(serial)?;
        let (edits, answers) = (self.edits_of(action)?, self.answers_behind(&action.step)?);
        let mut drafts = BTreeMap::new();
        for answer in &answers {
            let corrected = answer.corrected_by(&edits);
            if !corrected.is_empty() && !drafts.contains_key(&answer.skill.name) {
                drafts.insert(
                    answer.skill.name.clone(),
                    format!("{} {}.", self.occasion(answer)?, tell(&corrected)),
                );
            }
        }
        // The edit cannot be traced to one answer, so each skill behind it is told.
        if drafts.is_empty() && !edits.is_empty() {
            for answer in &answers {
                if !drafts.contains_key(&answer.skill.name) {
                    drafts.insert(
                        answer.skill.name.clone(),
                        format!("{} {}.", self.occasion(answer)?, tell(&edits)),
                    );
                }
            }
        }
        drafts
            .into_iter()
            .try_for_each(|(skill, words)| self.propose_lesson(by, skill, Cause::Edit, Some(serial), &words))
    }

    /// Notes whether the model's latest go at the step ended in answers that failed their checks.
    pub fn note_failure(&mut self, step: &StepKey, failed: bool) {
        let steps = &mut self.state.learning.failed;
        if failed {
            steps.insert(step.clone())
        } else {
            steps.remove(step)
        };
    }

    /// A step that no model got wrong, because none was asked, has nothing to teach.
    pub fn learn_from_answer(&mut self, by: Id, step: &StepKey, output: &Value) -> Result<()> {
        if !self.state.learning.failed.remove(step) {
            return Ok(());
        }
        let countersign_packages::StepKind::Model(skill) = &self.step(step)?.kind else { return Ok(()) };
        let answer = Answer { step: step.clone(), skill, output };
        let words = format!("{} answer {}.", self.occasion(&answer)?, gist(&answer));
        self.propose_lesson(by, skill.name.clone(), Cause::AnswerByHand, None, &words)
    }

    /// For an approval that came with warnings.
    pub fn note_overruled(&mut self, action: &StepKey) -> Result<()> {
        let mut overruled = BTreeSet::new();
        for Answer { step, skill, output } in self.answers_behind(action)? {
            let broken = countersign_harness::warnings(skill, self.given(&step)?, output);
            let rules = skill.rules.iter().filter(|rule| broken.contains(&rule.text));
            overruled.extend(rules.map(|rule| (skill.name.clone(), rule.id.clone())));
        }
        self.state.learning.overruled.extend(overruled);
        Ok(())
    }

    fn propose_lesson(
        &mut self,
        by: Id,
        skill: String,
        cause: Cause,
        action: Option<Serial>,
        words: &str,
    ) -> Result<()> {
        // A lesson shapes the answers in every case.
        if self.is_closer_than_its_records() {
            return Ok(());
        }
        let mut screening = self.screen(&one_line(words))?;
        // Only now, since half a name or number would not have been found.
        screening.masked = shortened(&screening.masked, MOST_LESSON_CHARACTERS);
        let likeness = self.likeness(&skill, &screening.masked);
        let lessons = &self.state.learning.lessons;
        // A second edit of one proposal takes the place of the first.
        let outdated = lessons.iter().find(|(_, lesson)| {
            (cause, action, &skill) == (lesson.cause, lesson.action, &lesson.skill)
                && (cause, lesson.state()) == (Cause::Edit, LessonState::Candidate)
        });
        let number = outdated.map_or(lessons.len() as Serial + 1, |(&number, _)| number);
        if number as usize > MOST_PER_CASE || lessons.values().any(|lesson| lesson.likeness == likeness) {
            return Ok(());
        }
        let facts = json!({
            "lesson": number, "skill": skill, "cause": cause,
            "personal": !screening.personal.is_empty(), "flagged": !screening.suspicions.is_empty(),
        });
        let proposed =
            Deed { by, at: self.now, content: self.contents.put(serde_json::to_value(screening)?) };
        self.log("lesson.proposed", facts, [proposed.content]);
        self.put_lesson(
            number,
            Lesson { skill, cause, action, likeness, proposed, promoted: None, archived: None },
        );
        Ok(())
    }

    pub(super) fn screen(&self, text: &str) -> Result<Screening> {
        let platform = self.platform;
        Ok(countersign_harness::screen(
            text,
            &self.personal_details()?,
            &*platform.scanner,
            &*platform.redactor,
        ))
    }

    /// Keyed, so that the index cannot be tested against a guess.
    fn likeness(&self, skill: &str, text: &str) -> Digest {
        let parts = [&self.state.slug, skill, &plain(text)];
        Digest(self.platform.key.seal(Purpose::Lesson, &parts.map(str::as_bytes)))
    }

    pub(super) fn put_lesson(&mut self, number: Serial, lesson: Lesson) {
        let state = &self.state;
        let row = [
            Cell::text(state.id),
            i64::from(number).into(),
            state.slug.as_str().into(),
            Cell::text(state.opened_by),
            lesson.state().as_str().into(),
            Cell::text(lesson.likeness),
            place(lesson.latest().at, state.item(number)).into(),
        ];
        self.batch.put(&LESSONS, row);
        self.state.learning.lessons.insert(number, lesson);
    }
}

impl Case {
    pub(super) fn personal_details(&self) -> Result<Vec<String>> {
        let input = self.contents.get(self.state.input)?;
        Ok(countersign_harness::personal_details(input, self.package.character.input.json()))
    }

    /// Opens a sentence: what the model was reading. A long text is known by the words that it quoted.
    fn occasion(&self, answer: &Answer<'_>) -> Result<String> {
        let inputs = self.given(&answer.step)?;
        let is_short = |text: &&str| text.chars().nth(MOST_QUOTED_CHARACTERS).is_none();
        let untrusted = answer.skill.inputs.iter().filter(|(_, input)| !input.trusted);
        let whole =
            untrusted.filter_map(|(name, _)| inputs.get(name)?.as_str()).max_by_key(|text| text.len());
        let evidence = countersign_harness::evidence(answer.skill, inputs, answer.output);
        let quote = evidence.iter().map(|evidence| evidence.quote.as_str()).find(is_short);
        Ok(match whole.filter(is_short).or(quote) {
            Some(words) => format!("For a text like “{words}”,"),
            None => "In a case like this,".to_owned(),
        })
    }
}

fn place(at: Timestamp, id: ItemId) -> String {
    format!("{:020}.{id}", at.micros())
}

/// Without case, punctuation and spacing, in which repeats differ.
pub(super) fn plain(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

fn gist(answer: &Answer<'_>) -> String {
    let fields = checkable(answer.skill, answer.output);
    if fields.is_empty() { answer.output.to_string() } else { Value::from(fields).to_string() }
}

fn tell(changes: &[Replaced]) -> String {
    let one = |Replaced { field, old, new }: &Replaced| match (old, new) {
        (Value::String(old), Value::String(new)) => match differing(old, new) {
            [was, is] if was == *old && is == *new => format!("{field} is “{new}”, not “{old}”"),
            [was, is] => format!("write “{is}”, not “{was}”"),
        },
        (_, Value::Null) => format!("leave out {field}"),
        (Value::Null, _) => format!("{field} is {new}"),
        _ => format!("{field} is {new}, not {old}"),
    };
    let told = indexmap::IndexSet::<_>::from_iter(changes.iter().take(MOST_CHANGES_TOLD).map(one));
    Vec::from_iter(told).join("; ")
}

fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() { text.to_owned() } else { format!("{text:.0$}…", most - 1) }
}
