//! Chooses the examples, the model and the lessons of an eval.

use std::{collections::HashSet, fmt, sync::Arc, time::Duration};

use countersign_engine::StepKey;
use countersign_packages::{Labelled, Package, Skill};
use countersign_types::Id;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::{
    Exam,
    passes::{model_steps, terms},
    sitting::{Question, Sitting},
};
use crate::{
    Actor, Error, ItemId, Operator, Platform, Result,
    lessons::{CaseExample, Promoted},
    policy::COMMAND_LINE,
    settings,
};

#[derive(Debug, Clone, Default)]
pub struct EvalRequest {
    /// If absent, each skill that has examples or a pass mark.
    pub skill: Option<String>,
    /// If absent, the one that the skill uses.
    pub model: Option<String>,
    /// Some of the promoted lessons, in place of all.
    pub lessons: Option<Vec<ItemId>>,
    /// Leaves out the package's examples. Such a run earns no pass.
    pub only_cases: bool,
}

#[derive(Debug, Clone)]
pub struct EvalReport {
    pub step: String,
    pub skill: String,
    /// As its server knows it.
    pub model: String,
    pub exam: Exam,
    pub pass_mark: Option<usize>,
    /// Whether the result decides if the model may be used.
    pub counts: bool,
    /// How many were given to the model.
    pub lessons: usize,
    pub right: Vec<ExampleId>,
    pub misses: Vec<Miss>,
    /// Cases that a lesson came from, or that no longer fit the skill.
    pub left_out: usize,
    pub tokens: u64,
    /// If the model has a price.
    pub cost: Option<Decimal>,
    pub time: Duration,
}

/// An example that the model did not get right.
#[derive(Debug, Clone)]
pub struct Miss {
    pub example: ExampleId,
    /// Null for a reader who may not read its case.
    pub expected: Value,
    /// Or why there was none.
    pub answer: Result<Value, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ExampleId {
    /// Of the package's or a file's, from 1.
    Listed(usize),
    Case {
        case: Id,
        step: StepKey,
    },
}

impl fmt::Display for ExampleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listed(number) => write!(f, "example {number}"),
            Self::Case { case, step } => write!(f, "case {case}, step {}", step.as_str()),
        }
    }
}

/// Where an eval's examples come from.
#[derive(Clone, Copy)]
pub(super) struct Paper<'a> {
    pub package: &'a Package,
    /// JSON Lines, in place of the package's examples and the cases.
    pub file: Option<&'a str>,
    pub counts: bool,
}

impl Operator {
    /// The package need not be installed yet, so a new version can earn its passes before it replaces the old.
    /// `examples` is JSON Lines, in place of the skill's own.
    pub async fn evaluate(
        &self,
        package: &Package,
        request: &EvalRequest,
        examples: Option<&str>,
    ) -> Result<Vec<EvalReport>> {
        self.0.evaluate_as(COMMAND_LINE, package, request, examples).await
    }
}

impl Platform {
    /// For admins. It takes as long as the model does.
    pub async fn evaluate(
        &self,
        actor: &Actor,
        character: &str,
        request: &EvalRequest,
    ) -> Result<Vec<EvalReport>> {
        let proof = self.policy.may_administer(actor)?;
        let package = &actor.directory().require_character(character)?.package;
        let mut reports = self.evaluate_as(proof.by(), package, request, None).await?;
        for miss in reports.iter_mut().flat_map(|report| &mut report.misses) {
            if let ExampleId::Case { case, .. } = miss.example
                && self.read_case(actor, case).await.is_err()
            {
                (miss.expected, miss.answer) = (Value::Null, Err("You may not read this case.".to_owned()));
            }
        }
        Ok(reports)
    }

    async fn evaluate_as(
        &self,
        by: &str,
        package: &Package,
        request: &EvalRequest,
        file: Option<&str>,
    ) -> Result<Vec<EvalReport>> {
        let mut reports = Vec::new();
        for sitting in
            self.plan_eval(package, request, Paper { package, file, counts: !request.only_cases }).await?
        {
            reports.push(sitting.sit(by).await?);
        }
        Ok(reports)
    }

    /// Checks all that can be checked without asking a model.
    pub(super) async fn plan_eval<'a>(
        &'a self,
        package: &'a Package,
        request: &EvalRequest,
        paper: Paper<'_>,
    ) -> Result<Vec<Sitting<'a>>> {
        let (slug, directory) = (&package.character.slug, self.directory().await?);
        let settings = settings::effective(package, directory.settings.get(slug));
        let promoted =
            || directory.lessons.get(slug).into_iter().flat_map(|skills| skills.values().flatten());
        if let Some(id) =
            request.lessons.iter().flatten().find(|&&id| promoted().all(|lesson| lesson.id() != id))
        {
            return Err(Error::invalid(
                "lessons",
                format!("must be promoted lessons of `{slug}`, and {id} is not"),
            ));
        }
        let wanted = |skill: &Skill| request.skill.as_ref().is_none_or(|name| skill.name == *name);
        let (mut sittings, mut done) = (Vec::new(), HashSet::new());
        for (step, skill) in model_steps(package).filter(|(_, skill)| wanted(skill)).collect::<Vec<_>>() {
            let listed = match paper.file {
                Some(text) => skill.read_examples(text).map_err(|(line, why)| {
                    Error::invalid("examples", format!("has a fault on line {line}: {why}"))
                })?,
                None => model_steps(paper.package)
                    .find(|(_, theirs)| theirs.name == skill.name && !request.only_cases)
                    .map_or(Vec::new(), |(_, theirs)| theirs.evals.clone()),
            };
            let cases =
                if paper.file.is_some() { Vec::new() } else { self.case_examples(slug, &skill.name).await? };
            let is_required = request.skill.is_some()
                || paper.file.is_some()
                || (paper.counts && skill.pass_mark.is_some());
            if listed.is_empty() && cases.is_empty() && !is_required {
                continue;
            }
            let name = request.model.clone().unwrap_or_else(|| self.first_choice(slug, &skill.name));
            let model = self
                .model_named(&name)
                .ok_or_else(|| Error::invalid("model", format!("must be configured, and `{name}` is not")))?;
            let standing = step
                .standing_values(skill, &settings)
                .map_err(|error| Error::invalid("settings", format!("do not fit the step: {error}")))?;
            let all = directory.lessons_for(slug, &skill.name);
            let is_chosen = |lesson: &&Arc<Promoted>| {
                request.lessons.as_ref().is_none_or(|ids| ids.contains(&lesson.id()))
            };
            let lessons: Vec<_> = all.iter().filter(is_chosen).cloned().collect();
            let terms = terms(slug, step, skill, &standing, &lessons, &*model);
            if !done.insert(terms) {
                continue;
            }
            let questions = (1..)
                .zip(listed)
                .map(|(number, example)| Question::listed(skill, &standing, number, example));
            let mut questions = questions.collect::<Result<Vec<_>>>()?;
            let offered = questions.len() + cases.len();
            // A lesson gives away the answer to its own case. Whichever lessons are chosen, the examples are the same.
            let unseen =
                cases.into_iter().filter(|example| all.iter().all(|lesson| lesson.id().case != example.case));
            questions.extend(unseen.filter_map(|example| Question::of_case(skill, &standing, example)));
            let left_out = offered - questions.len();
            if questions.is_empty() {
                let but = if left_out > 0 {
                    " but cases that a lesson came from, or that no longer fit it"
                } else {
                    ""
                };
                return Err(Error::invalid(
                    "examples",
                    format!("are needed, and `{}` has none{but}", skill.name),
                ));
            }
            let (platform, model, counts) = (self, (name, model), paper.counts);
            sittings.push(Sitting {
                platform,
                slug,
                step,
                skill,
                model,
                lessons,
                terms,
                questions,
                left_out,
                counts,
            });
        }
        if sittings.is_empty() {
            let known: Vec<_> = model_steps(package).map(|(_, skill)| &skill.name).collect();
            return Err(match (&request.skill, request.only_cases) {
                (Some(_), _) => Error::invalid("skill", format!("must be one of {}", json!(known))),
                (None, true) => Error::invalid("examples", "are needed, and no case was added as one"),
                (None, false) => {
                    Error::invalid("examples", format!("are needed, and no skill of `{slug}` has any"))
                }
            });
        }
        Ok(sittings)
    }
}

impl Question {
    fn listed(skill: &Skill, standing: &Value, number: usize, labelled: Labelled) -> Result<Self> {
        let inputs = standing.as_object().into_iter().flatten().chain(&labelled.inputs);
        let inputs = inputs.map(|(name, value)| (name, value.clone())).collect();
        let unusable =
            |error| Error::invalid("examples", format!("has a fault in example {number}: {error}"));
        skill.prepare(&inputs).map_err(unusable)?;
        Ok(Self { id: ExampleId::Listed(number), inputs, labelled, known: Vec::new() })
    }

    /// Under today's settings, not those of its time.
    fn of_case(skill: &Skill, standing: &Value, example: CaseExample) -> Option<Self> {
        let CaseExample { case, step, labelled, known } = example;
        let inputs = labelled.inputs.iter().filter(|(name, _)| skill.inputs.contains_key(*name));
        let inputs = inputs.chain(standing.as_object()?).map(|(name, value)| (name, value.clone())).collect();
        skill.prepare(&inputs).ok()?;
        Some(Self { id: ExampleId::Case { case, step }, inputs, labelled, known })
    }
}
