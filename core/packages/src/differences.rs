//! What an upgrade changes, for the admin who must judge it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use crate::{ActionSpec, Package, Step, StepKind, load::POLICIES};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// `blocks`, `risk`, `groups`, `privacy`, `actions`, `policies`, `settings` or `records`.
    pub area: &'static str,
    pub text: String,
    /// Also true where the direction of a change to a safeguard cannot be told.
    pub loosens: bool,
}

/// A sentence, and whether that change loosens.
type Notes = Vec<(String, bool)>;
type Comparison = fn(&Package, &Package, &mut Notes);

impl Package {
    pub fn differences(old: &Package, new: &Package) -> Vec<Difference> {
        let areas: [(_, Comparison); 8] = [
            ("blocks", blocks),
            ("risk", risk),
            ("groups", groups),
            ("privacy", privacy),
            ("actions", actions),
            ("policies", policies),
            ("settings", settings),
            ("records", records),
        ];
        let differences = areas.into_iter().flat_map(|(area, compare)| {
            let mut notes = Notes::new();
            compare(old, new, &mut notes);
            notes.into_iter().map(move |(text, loosens)| Difference { area, text, loosens })
        });
        differences.collect()
    }
}

/// Each name in either map, with what it was and what it is.
fn paired<'m, T>(
    old: &'m IndexMap<String, T>,
    new: &'m IndexMap<String, T>,
) -> impl Iterator<Item = (&'m String, Option<&'m T>, Option<&'m T>)> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    names.into_iter().map(|name| (name, old.get(name), new.get(name)))
}

fn blocks(old: &Package, new: &Package, notes: &mut Notes) {
    for (name, was, is) in paired(&old.character.blocks, &new.character.blocks) {
        notes.push(match (was, is) {
            (None, Some(is)) => (format!("It may now use `{name}` {is}."), true),
            (Some(_), None) => (format!("It no longer uses `{name}`."), false),
            (Some(was), Some(is)) if was != is => (format!("`{name}` goes from {was} to {is}."), false),
            _ => continue,
        });
    }
}

fn risk(old: &Package, new: &Package, notes: &mut Notes) {
    let (was, is) = (old.character.risk, new.character.risk);
    if was.highest != is.highest {
        let text = format!("Its highest risk goes from `{}` to `{}`.", was.highest, is.highest);
        notes.push((text, is.highest > was.highest));
    }
    if was.autonomy != is.autonomy {
        let text = format!("Its autonomy ceiling goes from `{}` to `{}`.", was.autonomy, is.autonomy);
        notes.push((text, is.autonomy > was.autonomy));
    }
}

fn groups(old: &Package, new: &Package, notes: &mut Notes) {
    let (was, is) = (&old.character.groups, &new.character.groups);
    for (role, was, is) in [("staff", &was.staff, &is.staff), ("approvers", &was.approvers, &is.approvers)] {
        if was != is {
            notes.push((format!("Its {role} are now the group `{is}`, in place of `{was}`."), true));
        }
    }
}

fn privacy(old: &Package, new: &Package, notes: &mut Notes) {
    let (was, is) = (old.character.privacy, new.character.privacy);
    if was.local_models_only != is.local_models_only {
        let change = if is.local_models_only { "now" } else { "no longer" };
        notes.push((format!("It {change} requires local models."), was.local_models_only));
    }
    notes.push(match (was.retention_days, is.retention_days) {
        (was, is) if was == is => return,
        (_, 0) => ("By default, closed cases are now kept.".to_owned(), false),
        (was, is) => {
            (format!("By default, closed cases are now erased after {is} days."), was == 0 || is < was)
        }
    });
}

fn action_steps(package: &Package) -> IndexMap<String, (&Step, &ActionSpec)> {
    let actions = package.workflow.all_steps().filter_map(|step| match &step.kind {
        StepKind::Action(spec) => Some((step.id.clone(), (step, spec))),
        _ => None,
    });
    actions.collect()
}

fn actions(old: &Package, new: &Package, notes: &mut Notes) {
    for (id, was, is) in paired(&action_steps(old), &action_steps(new)) {
        let mut note = |text: String, loosens| notes.push((format!("The action `{id}` {text}."), loosens));
        match (was, is) {
            (Some(was), Some(is)) => action(*was, *is, note),
            (_, Some((_, is))) => {
                note(format!("is new: `{}`, at the risk `{}`", is.operation, is.risk), true)
            }
            _ => note("is gone".to_owned(), false),
        }
    }
}

fn action(
    (old, was): (&Step, &ActionSpec),
    (new, is): (&Step, &ActionSpec),
    mut note: impl FnMut(String, bool),
) {
    if was.operation != is.operation {
        note(format!("calls `{}` in place of `{}`", is.operation, was.operation), true);
    }
    if was.risk != is.risk {
        note(format!("goes from the risk `{}` to `{}`", was.risk, is.risk), is.risk < was.risk);
    }
    for (these, those, verb, loosens) in [(was, is, "loses", true), (is, was, "gains", false)] {
        let has = |when: &crate::Expr, to| those.rules.iter().any(|rule| rule.when == *when && rule.to == to);
        for rule in these.rules.iter().filter(|rule| !has(&rule.when, rule.to)) {
            note(
                format!("{verb} the rule that makes it `{}` when `{}`", rule.to, rule.when.source()),
                loosens,
            );
        }
        for field in these.steered.iter().filter(|field| !those.steered.contains(field)) {
            note(format!("{verb} the need for a person to check `{field}`"), loosens);
        }
    }
    match (&was.review, &is.review) {
        (None, Some(_)) => note("may now be approved from a list".to_owned(), true),
        (Some(_), None) => note("may no longer be approved from a list".to_owned(), false),
        _ => {}
    }
    if old.with != new.with {
        let steers = |field: &String| old.with.field(field) != new.with.field(field);
        note("sends other values".to_owned(), is.steering.iter().any(steers));
    }
    if (&old.when, &old.depends_on, old.trigger_rule) != (&new.when, &new.depends_on, new.trigger_rule) {
        note("runs under other conditions".to_owned(), true);
    }
}

fn policies(old: &Package, new: &Package, notes: &mut Notes) {
    let [was, is] = [old, new].map(|package| {
        let policies = package.policies.iter().flat_map(|set| set.policies());
        policies.map(ToString::to_string).collect::<BTreeSet<_>>()
    });
    notes.extend(was.difference(&is).map(|policy| (format!("{POLICIES} loses `{policy}`"), true)));
    notes.extend(is.difference(&was).map(|policy| (format!("{POLICIES} gains `{policy}`"), false)));
}

fn settings(old: &Package, new: &Package, notes: &mut Notes) {
    let (old, new) = (&old.settings, &new.settings);
    let [was, is] = [old, new].map(|settings| {
        let properties = settings.schema.json().get("properties").and_then(|all| all.as_object());
        let bounds = properties.into_iter().flatten().map(|(name, property)| {
            let mut bounds = property.as_object().cloned().unwrap_or_default();
            bounds.retain(|key, _| !["default", "title", "description", "x-control"].contains(&key.as_str()));
            (name.clone(), bounds)
        });
        bounds.collect::<IndexMap<_, _>>()
    });
    for (name, was, is) in paired(&was, &is) {
        let mut note = |text: &str, loosens| notes.push((format!("The setting `{name}` {text}."), loosens));
        let control = old.controls.get(name);
        if was.is_none() || is.is_none() {
            note(if was.is_none() { "is new" } else { "is gone" }, control.is_some());
            continue;
        }
        if was != is {
            note("has other bounds", control.is_some());
        }
        if let Some((was, is)) = old.defaults.get(name).zip(new.defaults.get(name)).filter(|(a, b)| a != b) {
            note("has another default", control.is_some_and(|control| control.loosening(was, is).is_some()));
        }
        match (control, new.controls.get(name)) {
            (None, Some(_)) => note("is now a control", false),
            (Some(_), None) => note("is no longer a control", true),
            (Some(was), Some(is)) if was != is => {
                let text =
                    format!("has the stricter direction `{}`, in place of `{}`", is.as_str(), was.as_str());
                note(&text, *is != crate::Control::None);
            }
            _ => {}
        }
    }
}

fn records(old: &Package, new: &Package, notes: &mut Notes) {
    let (old, new) = (&old.records, &new.records);
    for (name, was, is) in paired(&old.types, &new.types) {
        let (Some(was), Some(is)) = (was, is) else {
            let change = if was.is_none() { "new" } else { "gone" };
            notes.push((format!("The record type `{name}` is {change}."), false));
            continue;
        };
        if was.schema.json() != is.schema.json() {
            notes.push((format!("The record type `{name}` has another schema."), false));
        }
        for (field, was, is) in paired(&was.guarded, &is.guarded).filter(|(_, was, is)| was != is) {
            let change =
                is.map_or("is no longer guarded".to_owned(), |risk| format!("now has the risk `{risk}`"));
            notes.push((format!("Writing `{field}` of `{name}` {change}."), is < was));
        }
        for (field, was, is) in paired(&was.by_hand, &is.by_hand).filter(|(_, was, is)| was != is) {
            let change = is.map_or("needs no approval".to_owned(), |risk| format!("has the risk `{risk}`"));
            notes.push((format!("Changing `{field}` of `{name}` by hand now {change}."), is < was));
        }
    }
    for (at, migration) in new.migrations.iter().enumerate() {
        let (name, record_type) = (&migration.name, &migration.record_type);
        let guarded = new.types.get(record_type).into_iter().flat_map(|kind| kind.guarded.keys());
        let loosens =
            { guarded }.any(|field| migration.set.field(field).is_some() || migration.remove.contains(field));
        match old.migrations.get(at) {
            None => {
                notes.push((format!("The migration `{name}` changes every `{record_type}` record."), loosens))
            }
            Some(was) if was != migration => {
                notes.push((format!("The migration `{name}` was rewritten."), loosens))
            }
            Some(_) => {}
        }
    }
    let gone = old.migrations.iter().skip(new.migrations.len());
    notes.extend(gone.map(|migration| (format!("The migration `{}` is gone.", migration.name), false)));
}
