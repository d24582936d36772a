//! Which model a skill uses, and which one stands in for it.

use std::{collections::BTreeMap, sync::Arc};

use countersign_blocks::{Model, Readiness};

use crate::{Platform, authority::Directory, queue::Job};

const DEFAULT: &str = "default";
const LANE: &str = "model/";
/// A model that a skill is assigned to is also filed under this, followed by the skill.
const FOR_SKILL: &str = "skill:";

type Models = BTreeMap<String, Arc<dyn Model>>;

/// Checks the models' terms against each other, and makes them ready for [`crate::Blocks::models`].
pub fn arrange_models(models: Models) -> Result<Models, String> {
    let mut arranged = models.clone();
    for (name, model) in &models {
        if name.contains(['/', ':']) {
            return Err(format!("the name of the model `{name}` must not hold `/` or `:`"));
        }
        for skill in &model.terms().skills {
            if arranged.insert(format!("{FOR_SKILL}{skill}"), Arc::clone(model)).is_some() {
                return Err(format!("`{skill}` is listed twice in the models' `skills`"));
            }
        }
        let Some(fallback) = &model.terms().fallback else { continue };
        let other = models.get(fallback).filter(|_| fallback != name);
        let other = other.ok_or_else(|| {
            format!("the fallback of the model `{name}`, `{fallback}`, is not another model")
        })?;
        if !may_stand_in(&**other, &**model) {
            return Err(format!(
                "the model `{name}` is local, and its fallback `{fallback}` is not. \
                 If cases may go there, set `hosted_fallback = true` for `{name}`"
            ));
        }
    }
    Ok(arranged)
}

fn may_stand_in(other: &dyn Model, model: &dyn Model) -> bool {
    other.info().local || !model.info().local || model.terms().hosted_fallback
}

/// Why nothing of the character may go to the model, if that is so.
pub(super) fn not_local(directory: &Directory, slug: &str, model: &dyn Model) -> Option<String> {
    let barred = !model.info().local
        && directory.characters.get(slug).is_none_or(|today| today.oversight.local_models_only);
    barred.then(|| format!("This character uses only local models, and {} is not one.", model.info().name))
}

pub(super) fn lane_of(model: &str) -> String {
    format!("{LANE}{model}")
}

/// A job's lane is that of the model which it waits for.
pub(super) fn model_of(job: &Job) -> Option<&str> {
    job.lane.strip_prefix(LANE)
}

impl Platform {
    /// Without the entries that only say which model a skill uses.
    pub(crate) fn named_models(&self) -> Models {
        let mut models = self.models.read().clone();
        models.retain(|name, _| !name.starts_with(FOR_SKILL));
        models
    }

    pub(super) fn first_choice(&self, slug: &str, skill: &str) -> String {
        let assigned = self.model_named(&format!("{FOR_SKILL}{slug}/{skill}"));
        let assigned = assigned.or_else(|| self.model_named(&format!("{FOR_SKILL}{skill}")));
        assigned.map_or_else(|| DEFAULT.to_owned(), |model| model.terms().name.clone())
    }

    /// For a skill that belongs to no step: its model with its name, or why there is none that it may use.
    pub(crate) fn model_for(
        &self,
        directory: &Directory,
        slug: &str,
        skill: &str,
    ) -> Result<(String, Arc<dyn Model>), String> {
        let name = self.first_choice(slug, skill);
        let model = self.model_named(&name).ok_or("No model is set up.")?;
        not_local(directory, slug, &*model).map_or(Ok((name, model)), Err)
    }

    pub(super) fn fallback_of(&self, name: &str) -> Option<String> {
        let model = self.model_named(name)?;
        let fallback = model.terms().fallback.as_ref()?;
        may_stand_in(&*self.model_named(fallback)?, &*model).then(|| fallback.clone())
    }

    /// What the job's model is busy with, if it is not ready yet.
    pub(crate) fn preparing_for(&self, job: &Job) -> Option<String> {
        match self.model_named(model_of(job)?)?.readiness() {
            Readiness::Preparing(progress) => Some(progress),
            _ => None,
        }
    }
}
