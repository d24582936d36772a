//! What differs between a case's two replays, and the sums over all cases.

use countersign_engine::{StepKey, StepStatus};
use countersign_types::Id;
use serde::Serialize;

use super::replay::{Act, Course, Replayed, Unanswered};
use crate::{ActionState, cases::Case, policy::CaseFacts, sources::Restriction};

const MOST_LISTED: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Findings {
    /// The cases that ran to where they are, both as things stand and under the change.
    pub compared: usize,
    pub outcomes_changed: usize,
    /// Actions that would run without the approval that they need today.
    pub approvals_removed: usize,
    /// Of those, the ones that people had rejected, and had edited or sent back.
    pub had_been_rejected: usize,
    pub had_been_changed: usize,
    /// Actions that need no approval today, and would.
    pub approvals_added: usize,
    pub risks_lowered: usize,
    pub risks_raised: usize,
    pub actions_added: usize,
    pub actions_dropped: usize,
    pub payloads_changed: usize,
    /// Cases that are left out, since they would need an answer that they never had.
    pub need_a_model: usize,
    pub need_a_person_or_service: usize,
    /// Cases that fail their seal, or lack content.
    pub unreadable: usize,
}

/// It names steps and outcomes, and holds no content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CaseDifference {
    pub case_id: Id,
    pub changes: Vec<String>,
    #[serde(skip)]
    opened_by: Id,
    #[serde(skip)]
    restrictions: Vec<Restriction>,
    #[serde(skip)]
    overrules_a_person: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct RehearsalView {
    pub id: Id,
    pub character: String,
    pub done: usize,
    pub all: usize,
    pub finished: bool,
    pub failure: Option<String>,
    pub findings: Findings,
    /// The findings in words.
    pub summary: Vec<String>,
    /// Those that overrule a person come first.
    pub cases: Vec<CaseDifference>,
    /// Cases that differ too, but that the reader may not see or that are past the limit.
    pub unlisted: usize,
}

#[derive(Default)]
pub struct Report {
    pub done: usize,
    pub all: usize,
    pub finished: bool,
    pub failure: Option<String>,
    findings: Findings,
    differences: Vec<CaseDifference>,
}

fn compare(past: &Case, today: &Course, changed: &Course, found: &mut Findings) -> Option<CaseDifference> {
    found.compared += 1;
    let (mut changes, overruled) = (Vec::new(), found.had_been_rejected + found.had_been_changed);
    if today.outcome != changed.outcome {
        found.outcomes_changed += 1;
        changes.push(format!("The outcome is “{}” instead of “{}”.", changed.outcome, today.outcome));
    }
    for (step, before) in &today.actions {
        let says = compare_action(past, step, before, changed.actions.get(step), found);
        changes.extend(says.into_iter().map(|words| format!("`{step}` {words}.")));
    }
    for (step, Act { waits, .. }) in
        changed.actions.iter().filter(|(step, _)| !today.actions.contains_key(*step))
    {
        found.actions_added += 1;
        changes.push(format!(
            "`{step}` is new, and {}.",
            if *waits { "waits for approval" } else { "runs by itself" }
        ));
    }
    (!changes.is_empty()).then(|| CaseDifference {
        case_id: past.state.id,
        changes,
        opened_by: past.state.opened_by,
        restrictions: past.state.restrictions.clone(),
        overrules_a_person: found.had_been_rejected + found.had_been_changed > overruled,
    })
}

fn compare_action(
    past: &Case,
    step: &StepKey,
    before: &Act,
    after: Option<&Act>,
    found: &mut Findings,
) -> Vec<String> {
    let Some(after) = after else {
        found.actions_dropped += 1;
        return vec!["is not proposed".to_owned()];
    };
    let mut says = Vec::new();
    let mut note = |count: &mut usize, applies: bool, words: &str| {
        if applies {
            *count += 1;
            says.push(words.to_owned());
        }
    };
    let removed = before.waits && !after.waits;
    let rejected = past.state.run.get(step).is_some_and(|run| run.status == StepStatus::Rejected);
    let changed = past.state.actions.values().any(|action| {
        action.step == *step && (action.unedited.is_some() || action.state == ActionState::ChangesRequested)
    });
    note(&mut found.approvals_removed, removed, "runs without approval");
    note(&mut found.had_been_rejected, removed && rejected, "had been rejected");
    note(&mut found.had_been_changed, removed && changed && !rejected, "had been edited or sent back");
    note(&mut found.approvals_added, after.waits && !before.waits, "waits for approval");
    if after.risk != before.risk {
        let count = if after.risk < before.risk { &mut found.risks_lowered } else { &mut found.risks_raised };
        note(count, true, &format!("is {} instead of {}", after.risk, before.risk));
    }
    note(&mut found.payloads_changed, after.payload != before.payload, "sends something else");
    says
}

impl Report {
    pub fn add(&mut self, replayed: Replayed) {
        self.done += 1;
        match replayed {
            Replayed::Irrelevant => {}
            Replayed::Unreadable => self.findings.unreadable += 1,
            Replayed::Needs(Unanswered::Model) => self.findings.need_a_model += 1,
            Replayed::Needs(Unanswered::PersonOrService) => self.findings.need_a_person_or_service += 1,
            Replayed::Twice { past, today, changed } => {
                self.differences.extend(compare(&past, &today, &changed, &mut self.findings));
            }
        }
    }

    pub fn view(&self, id: Id, slug: &str, may_read: impl Fn(CaseFacts<'_>) -> bool) -> RehearsalView {
        let which =
            |overrules| self.differences.iter().filter(move |case| case.overrules_a_person == overrules);
        let listed = which(true).chain(which(false)).filter(|case| {
            may_read(CaseFacts { slug, opened_by: case.opened_by, restrictions: &case.restrictions })
        });
        let cases: Vec<_> = listed.take(MOST_LISTED).cloned().collect();
        RehearsalView {
            id,
            character: slug.to_owned(),
            done: self.done,
            all: self.all,
            finished: self.finished,
            failure: self.failure.clone(),
            findings: self.findings.clone(),
            summary: self.findings.summary(),
            unlisted: self.differences.len() - cases.len(),
            cases,
        }
    }
}

impl Findings {
    fn summary(&self) -> Vec<String> {
        let some = |count: usize, before: &str, noun: &str, after: &str| {
            (count > 0).then(|| format!("{before}{count} {noun}{}{after}", if count == 1 { "" } else { "s" }))
        };
        let overruled =
            [(self.had_been_rejected, "rejected"), (self.had_been_changed, "edited or sent back")]
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!(", {count} of which people had {what}"))
                .collect::<String>();
        let effects = [
            some(self.outcomes_changed, "changes ", "outcome", ""),
            some(self.approvals_removed, "removes ", "approval", &overruled),
            some(self.approvals_added, "adds ", "approval", ""),
            some(self.risks_lowered, "lowers the risk of ", "action", ""),
            some(self.risks_raised, "raises the risk of ", "action", ""),
            some(self.actions_added, "adds ", "action", ""),
            some(self.actions_dropped, "drops ", "action", ""),
            some(self.payloads_changed, "alters the content of ", "action", ""),
        ];
        let effects: Vec<_> = effects.into_iter().flatten().collect();
        let effects = if effects.is_empty() { "makes no difference".to_owned() } else { effects.join("; ") };
        let lines = [
            some(self.compared, "In ", "past case", &format!(", this {effects}."))
                .or_else(|| Some("No past case can be compared.".to_owned())),
            some(self.need_a_model, "Left out: ", "case", " that would need a new model call."),
            some(
                self.need_a_person_or_service,
                "Left out: ",
                "case",
                " that would need a new answer from a person or a service.",
            ),
            some(self.unreadable, "Left out: ", "case", " that cannot be read."),
        ];
        lines.into_iter().flatten().collect()
    }
}
