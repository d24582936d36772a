use std::time::{Duration, Instant};

use countersign_blocks::{Model, ModelError, ModelRequest, Readiness, Scanner};
use countersign_packages::Skill;
use serde_json::Value;

use crate::{Attempt, Checked, Trace, prompt, scan, validate::Validator};

/// The faults that a repair or a reason spells out. The trace has all.
const MOST_FAULTS: usize = 8;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub skill: &'a Skill,
    pub inputs: &'a Value,
    pub model: Option<&'a dyn Model>,
    pub scanner: &'a dyn Scanner,
    /// Whether a person released flagged input.
    pub released: bool,
    /// What an approver asked to have changed, if the step is running again for that.
    pub feedback: Option<&'a str>,
}

#[derive(Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub trace: Trace,
}

/// Reasons are written for staff.
#[derive(Debug)]
pub enum Verdict {
    Accepted(Checked),
    /// No model has seen the input. A person can release it.
    Flagged {
        reason: String,
    },
    /// A person has to do the step.
    Abstained {
        reason: String,
    },
    /// The model is not ready or could not be reached. The caller runs the job again, with backoff.
    TryLater {
        reason: String,
        retry_after: Option<Duration>,
    },
}

pub async fn run(job: Job<'_>) -> Report {
    let mut trace = Trace {
        skill: job.skill.name.clone(),
        skill_version: job.skill.version.to_string(),
        model: job.model.map(|model| model.info().name.clone()),
        released: job.released,
        ..Trace::default()
    };
    let verdict = match decide(job, &mut trace).await {
        Ok(checked) => Verdict::Accepted(checked),
        Err(verdict) => verdict,
    };
    Report { verdict, trace }
}

async fn decide(job: Job<'_>, trace: &mut Trace) -> Result<Checked, Verdict> {
    let validator = Validator::new(job.skill, job.inputs)
        .map_err(|error| abstain(format!("The model was not asked, because {error}.")))?;

    let scan = trace.scan.insert(scan::scan_all(
        job.scanner,
        prompt::untrusted(job.skill, job.inputs).map(|(_, value)| value),
    ));
    if scan.flagged && !job.released {
        return Err(Verdict::Flagged { reason: scan::reason(scan) });
    }

    let model = job.model.ok_or_else(|| abstain("No model is set up, so this step is done by hand."))?;
    match model.readiness() {
        Readiness::Ready => {}
        Readiness::Preparing(reason) => return Err(Verdict::TryLater { reason, retry_after: None }),
        Readiness::Unavailable(reason) => return Err(abstain(reason)),
    }

    let mut request = prompt::assemble(job.skill, validator.prepared(), job.inputs, job.feedback);
    let needed = prompt::estimate_tokens(&request.messages).saturating_add(request.max_output_tokens);
    let context = model.info().context_tokens;
    let room = context.checked_sub(needed).ok_or_else(|| {
        abstain(format!(
            "The text is too long for the model to read whole: \
             the step needs about {needed} tokens, and the model takes {context}."
        ))
    })?;

    let outcome = converse(model, &validator, &mut request, room, &mut trace.attempts).await;
    request.messages.truncate(request.shared_messages + 1);
    (trace.messages, trace.shared_messages) = (request.messages, request.shared_messages);
    outcome
}

/// One attempt and, if it fails its checks, one repair.
async fn converse(
    model: &dyn Model,
    validator: &Validator<'_>,
    request: &mut ModelRequest,
    room: usize,
    attempts: &mut Vec<Attempt>,
) -> Result<Checked, Verdict> {
    let first = attempts.push_mut(Attempt::default());
    if let Some(checked) = ask(model, validator, request, first).await? {
        return Ok(checked);
    }
    let repair = prompt::repair(&first.reply, &faults(first), room)
        .ok_or_else(|| unusable(first, "and the text left no room to ask again"))?;
    request.messages.extend_from_slice(&repair);

    let second = attempts.push_mut(Attempt { repair: repair.into(), ..Attempt::default() });
    ask(model, validator, request, second)
        .await?
        .ok_or_else(|| unusable(second, "even when it was asked to correct it"))
}

async fn ask(
    model: &dyn Model,
    validator: &Validator<'_>,
    request: &ModelRequest,
    attempt: &mut Attempt,
) -> Result<Option<Checked>, Verdict> {
    let started = Instant::now();
    let outcome = model.complete(request).await;
    attempt.milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    let reply = outcome.map_err(|error| {
        attempt.error = Some(error.to_string());
        match error {
            ModelError::Transient { reason, retry_after } => Verdict::TryLater { reason, retry_after },
            ModelError::Permanent { reason } => abstain(reason),
        }
    })?;
    let checked = validator.check_reply(&reply, &mut attempt.checks);
    (attempt.input_tokens, attempt.output_tokens) = (reply.input_tokens, reply.output_tokens);
    (attempt.reply, attempt.finish) = (reply.text, Some(reply.finish));
    Ok(checked)
}

/// Bounded in length too, because a model chooses the names of the fields that it invents.
fn faults(attempt: &Attempt) -> Vec<String> {
    let failed = attempt.checks.iter().filter(|check| !check.passed).take(MOST_FAULTS);
    failed.map(|check| format!("{:.400}", check.message.trim_end_matches('.'))).collect()
}

fn unusable(attempt: &Attempt, detail: &str) -> Verdict {
    abstain(format!("The model's answer failed its checks, {detail}: {}.", faults(attempt).join("; ")))
}

fn abstain(reason: impl Into<String>) -> Verdict {
    Verdict::Abstained { reason: reason.into() }
}
