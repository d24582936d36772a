//! How risky a payload is today, and whether the character may act on it alone.

use countersign_blocks::Risk;
use countersign_engine::{Assessment, StepKey};
use countersign_packages::{ActionSpec, Autonomy, StepKind};
use serde::Deserialize;

use crate::{
    Result,
    authority::Directory,
    cases::{Case, Draft},
    conversations,
    records::{self, RecordWrite, Writer},
};

impl Case {
    /// The step as the case's own version of the package has it, and as today's version does.
    pub(super) fn specs<'a>(&'a self, directory: &'a Directory, key: &StepKey) -> Vec<&'a ActionSpec> {
        let today = directory
            .characters
            .get(&self.state.slug)
            .filter(|today| today.package.digest != self.package.digest);
        let newer = today
            .filter(|_| !self.state.changes_record)
            .and_then(|today| countersign_engine::step(&today.package.workflow, key));
        let spec = |step: &'a countersign_packages::Step| {
            if let StepKind::Action(spec) = &step.kind { Some(spec) } else { None }
        };
        self.step(key).ok().into_iter().chain(newer).filter_map(spec).collect()
    }
}

impl Draft<'_> {
    /// The highest that the manifest, either version of the package or a guarded record field asks for.
    pub(super) fn assess(
        &self,
        key: &StepKey,
        super::Proposal { operation, payload, cautions, .. }: &super::Proposal,
    ) -> Result<Assessment> {
        let floor = self
            .platform
            .operation(operation)
            .map_or(Risk::Critical, |operation| operation.risk.max(Risk::Low));
        let mut highest = Assessment { risk: floor, reasons: Vec::new() };
        let mut raise = |risk: Risk, reasons: Vec<String>| {
            highest.risk = highest.risk.max(risk);
            let new: Vec<_> =
                reasons.into_iter().filter(|reason| !highest.reasons.contains(reason)).collect();
            highest.reasons.extend(new);
        };
        let specs = self.specs(self.directory, key);
        let settings = [
            Some(self.settings()),
            self.today().map(|today| (today.settings.clone(), today.settings_version)),
        ];
        for (spec, settings) in specs.iter().zip(settings.into_iter().flatten()) {
            let known = self.known(settings)?;
            let Assessment { risk, reasons } = countersign_engine::assess(
                spec,
                self.workflow(),
                &self.state.run,
                &self.contents,
                &known.facts(),
                key,
                payload,
            );
            raise(risk, reasons);
        }
        if *key == crate::cases::aside() {
            // Or a draft could be rejected and its words sent by hand, at a lower risk.
            let drafts = self
                .state
                .actions
                .values()
                .filter(|action| action.to_sender.is_some() && action.step != *key);
            if let Some(risk) = drafts.map(|action| action.risk).max().filter(|&risk| risk > floor) {
                raise(risk, vec!["The workflow's own reply in this case has this risk.".to_owned()]);
            }
        }
        if *key == crate::cases::aside() || cautions.contains(&super::Caution::ByClient) {
            // No step's rules can judge this payload, so it is taken to meet them all.
            let packages =
                [Some(&self.package), self.today().map(|today| &today.package)].into_iter().flatten();
            // A reply has its channel's operation, while its step names the conversation block.
            let is_reply = self.state.conversation.as_ref().is_some_and(|it| it.channel == operation.block);
            let alike = packages
                .flat_map(|package| crate::clients::ceilings(package))
                .filter(|(step, _)| *step == operation || (is_reply && step.block == conversations::BLOCK));
            let ceiling = alike.map(|(_, risk)| risk).fold(floor, Risk::max);
            if ceiling > floor || cautions.contains(&super::Caution::ByClient) {
                raise(
                    ceiling,
                    vec!["It has the highest risk that the workflow gives this operation.".to_owned()],
                );
            }
        }
        if operation.block == records::BLOCK {
            let write = RecordWrite::deserialize(payload)?;
            let writer = if self.state.changes_record { Writer::Person } else { Writer::Workflow };
            for package in
                [Some(&self.package), self.today().map(|today| &today.package)].into_iter().flatten()
            {
                if let Some((risk, why)) = records::guarded_risk(package, &write, writer) {
                    raise(risk, vec![why]);
                }
            }
        }
        Ok(highest)
    }

    /// The mode that lets the step's action run without a person, if today's does.
    pub(super) fn waiver(&self, key: &StepKey, risk: Risk) -> Option<Autonomy> {
        let mode = self.today()?.oversight.autonomy.min(self.package.character.risk.autonomy);
        let steered = self.specs(self.directory, key).iter().any(|spec| !spec.steered.is_empty());
        (mode.covers(risk) && !steered && !self.state.changes_record).then_some(mode)
    }
}
