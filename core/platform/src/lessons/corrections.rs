//! Works out what a person changed, and which of a model's answers it came from.

use countersign_engine::StepKey;
use countersign_packages::{Skill, StepKind};
use indexmap::IndexSet;
use serde_json::Value;

use crate::{
    Result,
    approvals::{Action, Proposal},
    cases::Case,
};

/// One value that an edit replaced.
pub(super) struct Replaced {
    pub field: String,
    pub old: Value,
    pub new: Value,
}

/// A model step, and what the model answered.
pub(super) struct Answer<'c> {
    pub step: StepKey,
    pub skill: &'c Skill,
    pub output: &'c Value,
}

impl Case {
    /// Those that fill in the action or only led to it, without the ones that people typed.
    pub(super) fn answers_behind(&self, action: &StepKey) -> Result<Vec<Answer<'_>>> {
        let (workflow, run) = (self.workflow(), &self.state.run);
        let mut behind = IndexSet::<_>::from_iter(countersign_engine::feeders(workflow, run, action));
        behind.extend(countersign_engine::ancestors(workflow, action));
        for task in self.state.tasks.values().filter(|task| task.answered_by().is_some()) {
            if run.get(&task.step).is_some_and(|run| task.waiting.since >= run.started_at) {
                behind.swap_remove(&task.step);
            }
        }
        behind.into_iter().filter_map(|step| self.answer_of(step).transpose()).collect()
    }

    pub(super) fn answer_of(&self, step: StepKey) -> Result<Option<Answer<'_>>> {
        let output = self.state.run.get(&step).and_then(|run| run.output);
        Ok(match (&self.step(&step)?.kind, output) {
            (StepKind::Model(skill), Some(output)) => {
                Some(Answer { step, skill, output: self.contents.get(output)? })
            }
            _ => None,
        })
    }

    /// What differs between the action as it was proposed and as it stands.
    pub(super) fn edits_of(&self, action: &Action) -> Result<Vec<Replaced>> {
        let mut found = Vec::new();
        if let Some(first) = action.unedited {
            let (old, new) = (self.read::<Proposal>(first)?, self.read::<Proposal>(action.digest)?);
            compare("", &old.payload, &new.payload, &mut found);
        }
        Ok(found)
    }
}

impl Answer<'_> {
    /// The edits that replaced a field of this answer, under the answer's names for them.
    pub fn corrected_by(&self, edits: &[Replaced]) -> Vec<Replaced> {
        let fields = || self.output.as_object().into_iter().flatten();
        let corrected = |edit: &Replaced| {
            let equal: Vec<_> = fields().filter(|(_, value)| **value == edit.old).collect();
            // Equal numbers and booleans are too often chance.
            let only = equal.first().filter(|_| equal.len() == 1 && edit.old.is_string());
            let (field, _) = equal.iter().find(|(name, _)| **name == edit.field).or(only)?;
            Some(Replaced { field: (*field).clone(), old: edit.old.clone(), new: edit.new.clone() })
        };
        edits.iter().filter_map(corrected).collect()
    }
}

fn compare(field: &str, old: &Value, new: &Value, found: &mut Vec<Replaced>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(before), Value::Object(after)) => {
            for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
                let [old, new] = [old, new].map(|value| value.get(name).unwrap_or(&Value::Null));
                compare(name, old, new, found);
            }
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            before.iter().zip(after).for_each(|(old, new)| compare(field, old, new, found));
        }
        _ => found.push(Replaced { field: field.to_owned(), old: old.clone(), new: new.clone() }),
    }
}

/// The words in which two texts differ, with a few on either side.
pub(super) fn differing<'t>(old: &'t str, new: &'t str) -> [String; 2] {
    const AROUND: usize = 3;
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old.iter().skip(start).rev().zip(new.iter().skip(start).rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    [old, new].map(|words| {
        let kept = start.saturating_sub(AROUND)..words.len() - end.saturating_sub(AROUND);
        words.get(kept).unwrap_or_default().join(" ")
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_text_is_reduced_to_what_changed() {
        let [old, new] = super::differing("a b c d e f g h i j", "a b c d e X Y g h i j");
        assert_eq!((&*old, &*new), ("c d e f g h i", "c d e X Y g h i"));
        assert_eq!(super::differing("a a", "a a a"), ["a a", "a a a"]);
        assert_eq!(super::differing("", "a"), ["", "a"]);
    }
}
