//! Whether a step's model can do it, and how much of the context is left for the case.

use countersign_packages::{Skill, Step};
use serde_json::Value;

use super::passes::unfit;
use crate::{Checkup, Platform, authority::Directory};

/// A short letter.
const LEAST_ROOM: usize = 256;

impl Platform {
    pub(crate) fn examine_model(
        &self,
        directory: &Directory,
        step: &Step,
        skill: &Skill,
        settings: &Value,
        checkup: &mut Checkup,
    ) {
        let (id, name) = (&step.id, self.first_choice(&checkup.character, &skill.name));
        let Some(model) = self.model_named(&name) else {
            let remedy = "Add [models.default] to countersign.toml, or switch the embedded model on.";
            return checkup.gap(
                format!("Step `{id}` has no model."),
                "A person does it in every case.",
                remedy,
            );
        };
        let instead =
            self.fallback_of(&name).map_or("a person".to_owned(), |other| format!("the model `{other}`"));
        let (info, inputs) = (model.info(), step.standing_values(skill, settings).unwrap_or_default());
        if let Some(why) = unfit(directory, &checkup.character, step, skill, &inputs, &*model) {
            let (impact, remedy) = (
                format!("It always goes to {instead}."),
                match super::choice::not_local(directory, &checkup.character, &*model) {
                    Some(_) => "Assign the skill to a local model.",
                    None => "Run that eval, or assign the skill to a stronger model.",
                },
            );
            checkup.gap(format!("Step `{id}` may not use its model. {why}"), &impact, remedy);
        }
        let place = match (info.local, countersign_harness::masks(skill, &*model)) {
            (true, false) => "local",
            (true, true) => "local, masked",
            (false, true) => "hosted, masked",
            (false, false) => "hosted, with personal data unmasked",
        };
        let (context, reply) = (info.context_tokens, skill.max_output_tokens);
        let opening = countersign_harness::opening_tokens(skill, &inputs);
        let room = context.saturating_sub(reply + opening.unwrap_or(0));
        let budget = match opening {
            Some(opening) => {
                format!("about {opening} go to instructions, {reply} to the reply and {room} to the case")
            }
            None => {
                format!("{reply} go to the reply, and {room} to the case and the instructions that it shapes")
            }
        };
        checkup
            .facts
            .push((id.clone(), format!("uses {} ({place}). Of {context} tokens, {budget}.", info.name)));
        if room < LEAST_ROOM {
            let impact = format!("All but the shortest texts go to {instead}.");
            let remedy = "Use a model with more `context_tokens`, or shorten the prompt and its examples.";
            checkup.gap(format!("Step `{id}` leaves {room} tokens for the case."), &impact, remedy);
        }
    }
}
