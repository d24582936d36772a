//! What each character needs, and this installation lacks.

use std::collections::BTreeMap;

use countersign_blocks::{ChannelInfo, Risk};
use countersign_packages::{OperationRef, Package, Step, StepKind};
use serde_json::{Value, json};

use super::{PackageSource, SetAside, install::Found};
use crate::{
    Operator, Oversight, Platform, Result,
    approvals::approvals_needed,
    authority::{Directory, Installed},
};

#[derive(Debug, Clone, Default)]
pub struct Checkup {
    pub character: String,
    /// One that is off is not examined.
    pub on: bool,
    pub gaps: Vec<Gap>,
    /// By step or by block: what it will use.
    pub facts: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Gap {
    pub what: String,
    pub impact: String,
    pub remedy: String,
}

impl Checkup {
    pub(crate) fn gap(&mut self, what: String, impact: &str, remedy: &str) {
        self.gaps.push(Gap { what, impact: impact.to_owned(), remedy: remedy.to_owned() });
    }
}

impl Operator {
    /// As [`Operator::install`] would find the packages, but nothing is installed. Each connector in use
    /// tries its service.
    pub async fn examine(
        &self,
        sources: Vec<PackageSource>,
        named: &[String],
    ) -> Result<(Vec<Checkup>, Vec<SetAside>)> {
        let (found, set_aside) = self.0.load_sources(sources, named);
        let packages = found.values().map(|Found { package, configured, .. }| (package.clone(), *configured));
        let directory = self.0.directory_with(packages.collect()).await?;
        let (mut checkups, mut health) = (Vec::new(), BTreeMap::new());
        for slug in found.into_keys() {
            let on = directory.characters.listing(&slug).is_some_and(|listing| listing.on);
            let mut checkup = Checkup { character: slug, on, ..Checkup::default() };
            if on {
                let Installed { package, settings, oversight, .. } =
                    directory.require_character(&checkup.character)?;
                examine_people(&directory, package, oversight, &mut checkup);
                self.0.examine_steps(&directory, package, settings, &mut health, &mut checkup).await;
            }
            checkups.push(checkup);
        }
        for (name, ChannelInfo { character, .. }) in self.0.gateway.channel_infos() {
            if !checkups.iter().any(|checkup| checkup.character == character) {
                checkups.push(Checkup { character: character.clone(), ..Checkup::default() });
            }
            for checkup in checkups.iter_mut().filter(|checkup| checkup.character == character && !checkup.on)
            {
                checkup.gap(
                    format!(
                        "[connectors.{name}] opens its cases for `{character}`, which is off or unknown."
                    ),
                    "What comes in there opens no case.",
                    "Add it to `characters`, or correct the connector's `character`.",
                );
            }
        }
        Ok((checkups, set_aside))
    }
}

fn examine_people(directory: &Directory, package: &Package, oversight: &Oversight, checkup: &mut Checkup) {
    let risks = package.workflow.all_steps().filter_map(|step| match &step.kind {
        StepKind::Action(spec) => Some(spec.rules.iter().map(|rule| rule.to).fold(spec.risk, Risk::max)),
        _ => None,
    });
    let needs = [
        (&oversight.staff, 1, "Nobody is there for its tasks."),
        (
            &oversight.approvers,
            risks.max().map_or(0, approvals_needed),
            "Its riskiest actions wait for ever.",
        ),
    ];
    for (group, needed, impact) in needs {
        let count = directory.members(group).count();
        if count < needed {
            let what =
                format!("The group `{group}` has {count} of the {needed} active members that it needs.");
            checkup.gap(what, impact, &format!("Run `countersign user add EMAIL --group {group}`."));
        }
    }
}

impl Platform {
    async fn examine_steps(
        &self,
        directory: &Directory,
        package: &Package,
        settings: &Value,
        health: &mut BTreeMap<String, Result<String, String>>,
        checkup: &mut Checkup,
    ) {
        let mut by_block = BTreeMap::<_, Vec<_>>::new();
        for step in package.workflow.steps_in_use(settings) {
            match &step.kind {
                StepKind::Model(skill) => self.examine_model(directory, step, skill, settings, checkup),
                StepKind::Tool(operation) => {
                    by_block.entry(&operation.block).or_default().push((step, operation))
                }
                StepKind::Action(spec) => {
                    by_block.entry(&spec.operation.block).or_default().push((step, &spec.operation))
                }
                _ => {}
            }
        }
        for (block, steps) in by_block.into_iter().filter(|(block, _)| self.gateway.has(block)) {
            let (carrier, impact) =
                (self.gateway.carrier(block), "Each case that gets there goes to a person.");
            let remedy =
                format!("Set up `{carrier}` in countersign.toml, or on the admins' page for providers.");
            let unrouted = steps.iter().filter_map(|(step, operation)| {
                Some(format!(
                    "Step `{}` cannot be carried out. {}",
                    step.id,
                    self.why_no_route(step, operation, settings)?
                ))
            });
            let unrouted = Vec::from_iter(unrouted);
            if !unrouted.is_empty() {
                unrouted.into_iter().for_each(|what| checkup.gap(what, impact, &remedy));
                continue;
            }
            if !health.contains_key(&carrier) {
                health.extend(self.gateway.health(&carrier).await.map(|found| (carrier.clone(), found)));
            }
            match health.get(&carrier) {
                Some(Ok(found)) => {
                    checkup.facts.push((block.clone(), format!("goes through `{carrier}`. {found}")))
                }
                Some(Err(why)) => {
                    let ids = Vec::from_iter(steps.iter().map(|(step, _)| step.id.as_str())).join("`, `");
                    checkup.gap(format!("`{block}` is not ready for `{ids}`. {why}"), impact, &remedy);
                }
                None => {}
            }
        }
    }

    /// A connector routes only a valid payload, so this tells only where the case fills in nothing but free-form fields.
    fn why_no_route(&self, step: &Step, operation: &OperationRef, settings: &Value) -> Option<String> {
        let fields = step.standing_fields(settings).into_iter();
        let payload = fields.map(|(name, value)| (name, value.unwrap_or_else(|| json!({})))).collect();
        self.operation(operation)?.input.check(&payload).ok()?;
        self.gateway.route(operation, &payload).err()
    }
}
