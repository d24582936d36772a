use cedar_policy::{Effect, PolicySet, Schema, ValidationMode, Validator};

use super::document::{Place, Report};

pub(super) const FILE: &str = "policies.cedar";
const MOST_NESTING: usize = 32;

pub(super) fn read(text: &str, schema: &Schema, report: &Report) -> Option<PolicySet> {
    let complain = |error: &dyn miette::Diagnostic| {
        let offset = error.labels().and_then(|mut labels| labels.next()).map_or(0, |label| label.offset());
        let advice = error
            .help()
            .map_or("Check it against the platform's Cedar schema.".into(), |help| help.to_string());
        report.error(FILE, place_at(text, offset), error, advice);
    };
    let policies = PolicySet::from_str_with_depth_limit(text, MOST_NESTING)
        .map_err(|errors| errors.iter().for_each(|error| complain(error)))
        .ok()?;
    let checked = Validator::new(schema.clone()).validate(&policies, ValidationMode::Strict);
    checked.validation_errors().for_each(|error| complain(error));
    let place_of = |policy: String| place_at(text, text.find(&policy).unwrap_or(0));
    for permit in policies.policies().filter(|policy| policy.effect() == Effect::Permit) {
        let message = "a package can only narrow what the platform allows";
        report.error(
            FILE,
            place_of(permit.to_string()),
            message,
            "Write `forbid … unless { … }` in place of `permit`.",
        );
    }
    for template in policies.templates() {
        let message = "a policy with slots would never apply";
        report.error(FILE, place_of(template.to_string()), message, "Replace `?principal` and `?resource`.");
    }
    Some(policies)
}

fn place_at(text: &str, offset: usize) -> Place {
    let mut lines = text.get(..offset).unwrap_or_default().split('\n');
    (lines.clone().count(), lines.next_back().map_or(0, |line| line.chars().count()) + 1)
}
