//! Puts promoted lessons into a prompt, and screens the words that a lesson is made of.

use std::collections::BTreeSet;

use countersign_blocks::{Redaction, Redactor, Scanner};
use countersign_packages::{Rule, Skill};
use countersign_types::Digest;
use serde::{Deserialize, Serialize};

use crate::{Job, Trace, mask::placeholders, tokens::estimate, wrap::defuse};

/// Names a lesson in one wording, and holds none of its words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LessonRef {
    pub id: String,
    pub wording: Digest,
}

/// Words that a person allowed into prompts. The harness takes no plain text as a lesson, so
/// whoever implements this decides what can be one.
pub trait Lesson: Sync {
    fn reference(&self) -> &LessonRef;

    /// One line. `masked` asks for it without the personal data of the case that it came from.
    fn text(&self, masked: bool) -> &str;
}

/// What a text would bring into the prompts of other cases.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screening {
    /// With `[person]`, `[email]` and the like in place of personal data.
    pub masked: String,
    /// The kinds of personal data that were found.
    pub personal: BTreeSet<String>,
    /// Why it looks like an injection. Empty if it does not.
    pub suspicions: BTreeSet<String>,
}

/// The lessons' part of the instructions.
#[derive(Default)]
pub(crate) struct Taught {
    pub sent: String,
    /// With ids in place of words, since a trace belongs to another case than its lessons do.
    pub traced: String,
}

const HEADING: &str = "\n\nLessons from earlier cases:";

pub fn screen(text: &str, known: &[String], scanner: &dyn Scanner, redactor: &dyn Redactor) -> Screening {
    let (masked, personal) = anonymous(text, &mut *redactor.begin(known));
    let scan = scanner.scan(text);
    let mut suspicions = BTreeSet::from_iter(scan.passages.into_iter().map(|passage| passage.why));
    if !scan.flagged {
        suspicions.clear();
    } else if suspicions.is_empty() {
        suspicions.insert("reads like an attempt to take over the AI".to_owned());
    }
    Screening { masked, personal, suspicions }
}

/// One way only: a placeholder that could be restored would put one case's people into another's answer.
fn anonymous(text: &str, redaction: &mut dyn Redaction) -> (String, BTreeSet<String>) {
    let numbered = redaction.mask(text);
    let (mut masked, mut kinds) = (numbered.clone(), BTreeSet::new());
    for placeholder in BTreeSet::from_iter(placeholders(&numbered)) {
        let kind = placeholder.trim_start_matches('[').rsplit_once('_').unwrap_or_default().0;
        let kind = kind.to_lowercase().replace('_', " ");
        masked = masked.replace(placeholder, &format!("[{kind}]"));
        kinds.insert(kind);
    }
    (masked, kinds)
}

/// Each item, and whether it fits what those before it have left of `room`.
fn within<T>(
    mut room: usize,
    items: impl Iterator<Item = T>,
    text: impl Fn(&T) -> &str,
) -> impl Iterator<Item = (T, bool)> {
    items.map(move |item| {
        let left = room.checked_sub(estimate(text(&item)) + 2);
        room = left.unwrap_or(room);
        (item, left.is_some())
    })
}

/// Each rule, and whether it fits the skill's `guide_tokens`.
pub fn fitting_rules(skill: &Skill) -> impl Iterator<Item = (&Rule, bool)> {
    within(skill.guide_tokens, skill.rules.iter(), |rule| &rule.text)
}

/// Each lesson, and whether it fits the skill's `lesson_tokens`. Earlier ones go first.
pub fn fitting_lessons<'a, L: Lesson + ?Sized + 'a>(
    skill: &Skill,
    lessons: impl Iterator<Item = &'a L>,
) -> impl Iterator<Item = (&'a L, bool)> {
    within(skill.lesson_tokens, lessons, |lesson| lesson.text(false))
}

pub(crate) fn teach(job: Job<'_>, known: &[String], trace: &mut Trace) -> Taught {
    let mut taught = Taught::default();
    let mut redaction = (trace.masked && !job.lessons.is_empty()).then(|| job.redactor.begin(known));
    for (lesson, fits) in fitting_lessons(job.skill, job.lessons.iter().copied()) {
        if !fits {
            trace.lessons_left_out += 1;
            continue;
        }
        let masked = redaction.as_mut().map(|redaction| anonymous(lesson.text(true), &mut **redaction).0);
        let heading = if trace.lessons.is_empty() { HEADING } else { "" };
        taught.sent.extend([heading, "\n- ", &defuse(masked.as_deref().unwrap_or(lesson.text(false)))]);
        taught.traced.extend([heading, "\n- (lesson ", &lesson.reference().id, ")"]);
        trace.lessons.push(lesson.reference().clone());
    }
    taught
}
