use std::time::Duration;

use countersign_blocks::{Hidden, Model, Readiness, Redactor, Scanner};
use countersign_packages::Skill;
use serde_json::Value;

use crate::{
    Checked, Lesson, Trace,
    conversation::{Conversation, unusable},
    documents::{hidden_in, visible},
    lessons::{Taught, teach},
    mask::{Mask, masks, personal_details},
    prompt, scan, split,
    tokens::estimate_tokens,
    validate::{Answer, Validator},
};

const MOST_HIDDEN: usize = 50;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub skill: &'a Skill,
    pub inputs: &'a Value,
    /// Or why there is none.
    pub model: Result<&'a dyn Model, &'a str>,
    pub scanner: &'a dyn Scanner,
    pub redactor: &'a dyn Redactor,
    /// The case's own personal details, to mask wherever they stand.
    pub known: &'a [String],
    /// What a reader cannot see in the documents that the inputs were taken from.
    pub hidden: &'a [Hidden],
    /// Whether a person released flagged input.
    pub released: bool,
    /// What an approver asked to have changed, if the step is running again for that.
    pub feedback: Option<&'a str>,
    /// In the order in which they claim the budget.
    pub lessons: &'a [&'a dyn Lesson],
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
    /// This model cannot do the step, though another might.
    Unable {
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
        skill_digest: Some(job.skill.digest),
        model: job.model.ok().map(|model| model.info().name.clone()),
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
    let validator = Validator::new(job.skill, job.inputs).map_err(|error| Verdict::Abstained {
        reason: format!("The model was not asked, because {error}."),
    })?;
    if let Some(reason) = suspicion(job, trace).filter(|_| !job.released) {
        return Err(Verdict::Flagged { reason });
    }
    let model = job.model.map_err(|reason| Verdict::Unable { reason: reason.to_owned() })?;
    match model.readiness() {
        Readiness::Ready => {}
        Readiness::Preparing(reason) => return Err(Verdict::TryLater { reason, retry_after: None }),
        Readiness::Unavailable(reason) => return Err(Verdict::Unable { reason }),
    }
    trace.masked = masks(job.skill, model);
    let known = trace.masked.then(|| {
        let own = prompt::untrusted(job.skill, job.inputs).flat_map(|(name, value)| {
            let schema = job.skill.inputs.get(name).map_or(&Value::Null, |input| input.schema.json());
            personal_details(
                &Value::from_iter([(name, visible(value).into_owned())]),
                &serde_json::json!({ "properties": { name: schema } }),
            )
        });
        job.known.iter().cloned().chain(own).collect::<Vec<_>>()
    });
    let mask = Mask(known.as_ref().map(|known| job.redactor.begin(known)));
    let taught = teach(job, known.as_deref().unwrap_or_default(), trace);
    let room = model.info().context_tokens.saturating_sub(job.skill.max_output_tokens);
    let answer = ask(job, Conversation { model, validator: &validator, mask, room }, &taught, trace).await;
    if trace.attempts.is_empty() {
        trace.lessons.clear();
    }
    if let Some(system) = trace.messages.first_mut().filter(|_| !taught.sent.is_empty()) {
        system.content = system.content.replace(&taught.sent, &taught.traced);
    }
    answer
}

/// Why a person should look before any model does.
fn suspicion(job: Job<'_>, trace: &mut Trace) -> Option<String> {
    let values = || prompt::untrusted(job.skill, job.inputs).map(|(_, value)| value);
    for hidden in job.hidden.iter().cloned().chain(values().flat_map(hidden_in)) {
        if trace.hidden.len() < MOST_HIDDEN && !trace.hidden.contains(&hidden) {
            trace.hidden.push(hidden);
        }
    }
    let scan = trace.scan.insert(scan::scan_all(job.scanner, values().map(visible)));
    let reasons = [
        (!trace.hidden.is_empty()).then(|| scan::hidden_reason(&trace.hidden)),
        scan.flagged.then(|| scan::reason(scan)),
    ];
    reasons.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

async fn ask(
    job: Job<'_>,
    mut conversation: Conversation<'_>,
    taught: &Taught,
    trace: &mut Trace,
) -> Result<Checked, Verdict> {
    let mut request = prompt::opening(job.skill, conversation.validator.prepared(), &taught.sent, trace);
    let shown = prompt::show(job.skill, job.inputs, &mut conversation.mask);
    let mut postscript =
        job.feedback.map(|comment| prompt::feedback(&conversation.mask.text(comment))).unwrap_or_default();
    let opening = estimate_tokens(&request.messages);
    let mut whole = Some(prompt::user_turn(&shown, &postscript));
    let needed = opening + estimate_tokens(whole.as_slice());
    let lessons = match crate::tokens::estimate(&taught.sent) {
        0 => String::new(),
        tokens => format!(" Lessons take {tokens} of them."),
    };
    let too_long = |more: &str| Verdict::Unable {
        reason: format!(
            "The text is too long for the model to read whole: the step needs about {} tokens, and the model takes {}.{lessons}{more}",
            needed + job.skill.max_output_tokens,
            conversation.model.info().context_tokens,
        ),
    };
    let split = job.skill.split.as_ref().filter(|_| needed > conversation.room);
    let parts = match split {
        Some(split) => {
            let room = conversation.room.saturating_sub(opening + crate::tokens::estimate(&postscript));
            (whole, postscript) = (None, postscript + split::NOTE);
            split::parts(split, &shown, room)
                .map_err(|why| too_long(&format!(" It cannot be read in parts, because {why}.")))?
        }
        None if needed > conversation.room => return Err(too_long("")),
        None => vec![shown.clone()],
    };

    let mut answers = Vec::new();
    for (number, part) in (1..).zip(&parts) {
        request.messages.truncate(request.shared_messages);
        request.messages.push(whole.take().unwrap_or_else(|| prompt::user_turn(part, &postscript)));
        request.quotes = prompt::quote_hints(job.skill, job.inputs, part);
        let answer = conversation.hold(&mut request, split.map(|_| number), &mut trace.attempts).await;
        if number == 1 {
            trace.shared_messages = request.shared_messages;
            trace.messages = if parts.len() == 1 {
                std::mem::take(&mut request.messages)
            } else {
                request.messages.clone()
            };
        }
        match answer? {
            Answer::Whole(checked) => return Ok(checked),
            Answer::Part(answer) => answers.push(answer),
        }
    }
    let merged = split.map_or(Ok(Value::Null), |split| split::merge(split, &answers)).map_err(|field| {
        Verdict::Abstained {
            reason: format!(
                "The text was read in {} parts, and the answers disagree about `{field}`.",
                parts.len()
            ),
        }
    })?;
    let checked = conversation.validator.check(merged, &mut trace.merged);
    checked.map_err(|_| unusable(&trace.merged, "once its parts were put together"))
}
