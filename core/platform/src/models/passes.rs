//! Which models have passed which skills' evals.

use std::sync::Arc;

use countersign_blocks::Model;
use countersign_harness::{Lesson, fitting_lessons};
use countersign_packages::{FEWEST_EXAMPLES, Package, Skill, Step, StepKind};
use countersign_types::{Digest, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Actor, Platform, Result, authority::Directory, lessons::Promoted};

/// How a model last did on a skill's examples. It is a sealed grant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exam {
    /// Of all that the result holds for: the character, the model, the skill, its guides, its lessons and the trusted inputs.
    pub terms: Digest,
    pub right: usize,
    pub wrong: usize,
    pub abstained: usize,
    pub at: Timestamp,
}

/// A model step as an admin sees it.
#[derive(Debug, Clone)]
pub struct SkillView {
    pub character: String,
    pub step: String,
    pub skill: String,
    pub pass_mark: Option<usize>,
    pub examples: usize,
    /// The skill's model and then its fallback, each with its result under today's skill and settings.
    pub models: Vec<(String, Option<Exam>)>,
}

impl Exam {
    pub fn total(&self) -> usize {
        self.right + self.wrong + self.abstained
    }

    pub fn reaches(&self, pass_mark: usize) -> bool {
        self.total() >= FEWEST_EXAMPLES && self.right * 100 >= pass_mark * self.total()
    }
}

pub fn model_steps(package: &Package) -> impl Iterator<Item = (&Step, &Skill)> {
    package.workflow.all_steps().filter_map(|step| {
        if let StepKind::Model(skill) = &step.kind { Some((step, &**skill)) } else { None }
    })
}

pub(super) fn terms(
    slug: &str,
    step: &Step,
    skill: &Skill,
    inputs: &Value,
    lessons: &[Arc<Promoted>],
    model: &dyn Model,
) -> Digest {
    let standing: Vec<_> = step.standing_inputs(skill).map(|name| (name, inputs.get(name))).collect();
    let masked = countersign_harness::masks(skill, model);
    let mut terms = json!([slug, model.terms().server, model.info().name, masked, skill.digest, standing]);
    terms.sort_all_objects();
    let taught = fitting_lessons(skill, lessons.iter().map(Arc::as_ref)).filter(|(_, fits)| *fits);
    let mut taught: Vec<_> = taught.map(|(lesson, _)| lesson.reference().wording.0).collect();
    taught.sort_unstable();
    Digest::of(&[terms.to_string().as_bytes(), taught.as_flattened()])
}

/// Why the skill may not use the model, if it may not.
pub(super) fn unfit(
    directory: &Directory,
    slug: &str,
    step: &Step,
    skill: &Skill,
    inputs: &Value,
    model: &dyn Model,
) -> Option<String> {
    if let Some(why) = super::choice::not_local(directory, slug, model) {
        return Some(why);
    }
    let mark = skill.pass_mark?;
    let lessons = directory.lessons_for(slug, &skill.name);
    let result = match directory.exams.get(&terms(slug, step, skill, inputs, lessons, model)) {
        Some(exam) if exam.reaches(mark) => return None,
        Some(exam) if exam.total() < FEWEST_EXAMPLES => "was tested on too few".to_owned(),
        Some(exam) => format!("got {} of {} right", exam.right, exam.total()),
        None => "has not been tested with the present skill, guides, lessons and settings".to_owned(),
    };
    Some(format!(
        "`{name}` uses only a model that gets {mark}% of its examples right, and {} {result}. \
         An operator can test it with `countersign eval {slug} {name}`.",
        model.info().name,
        name = skill.name,
    ))
}

impl Platform {
    /// Whether a model would be asked, if the step began now.
    pub(crate) fn has_model_for(
        &self,
        directory: &Directory,
        slug: &str,
        step: &Step,
        skill: &Skill,
    ) -> bool {
        let installed = directory.characters.get(slug);
        let inputs = installed.map(|today| step.standing_values(skill, &today.settings).unwrap_or_default());
        self.model_named(&self.first_choice(slug, &skill.name)).zip(inputs).is_some_and(|(model, inputs)| {
            !matches!(model.readiness(), countersign_blocks::Readiness::Unavailable(_))
                && unfit(directory, slug, step, skill, &inputs, &*model).is_none()
        })
    }

    /// Every model step of every installed character. For admins.
    pub async fn skills(&self, actor: &Actor) -> Result<Vec<SkillView>> {
        self.policy.may_administer(actor)?;
        let (directory, mut views) = (self.directory().await?, Vec::new());
        for (slug, installed) in directory.characters.iter() {
            for (step, skill) in model_steps(&installed.package) {
                let inputs = step.standing_values(skill, &installed.settings).unwrap_or_default();
                let first = self.first_choice(slug, &skill.name);
                let result = |name: String| {
                    let lessons = directory.lessons_for(slug, &skill.name);
                    let terms = terms(slug, step, skill, &inputs, lessons, &*self.model_named(&name)?);
                    Some((name, directory.exams.get(&terms).cloned()))
                };
                views.push(SkillView {
                    character: slug.clone(),
                    step: step.id.clone(),
                    skill: skill.name.clone(),
                    pass_mark: skill.pass_mark,
                    examples: skill.evals.len() + self.cases_with_examples(slug, &skill.name).await?.len(),
                    models: [Some(first.clone()), self.fallback_of(&first)]
                        .into_iter()
                        .flatten()
                        .filter_map(result)
                        .collect(),
                });
            }
        }
        Ok(views)
    }
}
