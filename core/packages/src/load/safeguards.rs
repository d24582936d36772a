//! Works out which steering fields need a person, which settings are controls, and which record
//! fields are guarded.

use std::collections::HashMap;

use super::trace::{Follow, Source, Sources, Tracer};
use crate::{
    ActionSpec, Control, Expr, Records, SettingsSchema, Step, StepKind, Workflow, expr::ANY, template::Tree,
};

/// Something that is stored in records, and what it is made from.
type Write = (Source, Sources);

pub(super) fn mark_steered(workflow: &mut Workflow, records: &Records) {
    let (mut writes, mut steering) = (migrated(records), HashMap::new());
    Tracer::run(workflow, records, Follow::Content, &mut |tracer, step| {
        writes.extend(written(tracer, step));
        if let StepKind::Action(spec) = &step.kind {
            steering.insert(step.id.clone(), steering_sources(tracer, step, spec));
        }
    });
    // One record's field can be copied into another's, in any order and over several cases.
    let mut untrusted = vec![Source::Untrusted];
    while let Some(at) = writes.iter().position(|(_, sources)| overlap(sources, &untrusted)) {
        untrusted.push(writes.swap_remove(at).0);
    }
    each_action(workflow, &mut |id, spec| {
        let fields = steering.remove(id).into_iter().flatten();
        spec.steered =
            fields.filter(|(_, sources)| overlap(sources, &untrusted)).map(|(name, _)| name).collect();
    });
}

pub(super) fn mark_controls(workflow: &Workflow, records: &mut Records, settings: &mut SettingsSchema) {
    let (mut steering, mut ruled) = (Sources::new(), Vec::new());
    Tracer::run(workflow, records, Follow::Influence, &mut |tracer, step| {
        let StepKind::Action(spec) = &step.kind else { return };
        steering.extend(steering_sources(tracer, step, spec).into_iter().flat_map(|(_, sources)| sources));
        ruled.extend(spec.rules.iter().map(|rule| (rule.to, tracer.expression(&rule.when))));
    });
    for name in settings.defaults.as_object().into_iter().flat_map(|defaults| defaults.keys()) {
        let setting = [Source::Setting(name.clone())];
        if overlap(&steering, &setting) || ruled.iter().any(|(_, sources)| overlap(sources, &setting)) {
            settings.controls.entry(name.clone()).or_insert(Control::None);
        }
    }
    for (name, kind) in &mut records.types {
        let guarded = kind.fields().filter_map(|field| {
            let rules = ruled.iter().filter(|(_, sources)| overlap(sources, &[field_of(name, field)]));
            Some((field.clone(), rules.map(|(risk, _)| *risk).max()?))
        });
        kind.guarded = guarded.collect();
    }
}

fn steering_sources(tracer: &Tracer<'_>, step: &Step, spec: &ActionSpec) -> Vec<(String, Sources)> {
    let with = tracer.template(&step.with);
    let given = spec.steering.iter().filter_map(|name| {
        let path: Vec<_> = name.split('.').collect();
        step.with.field(path.first()?).map(|_| (name.clone(), with.at(&path)))
    });
    given.collect()
}

fn written(tracer: &Tracer<'_>, step: &Step) -> Vec<Write> {
    let Some((("put", name), values)) = step.record_call().zip(step.with.field("values")) else {
        return Vec::new();
    };
    let mut writes = vec![(Source::Keys(name.to_owned()), tracer.template(&step.with).at(&["key"]))];
    match &values.0 {
        Tree::Map(fields) => {
            writes.extend(
                fields.iter().map(|(field, value)| (field_of(name, field), tracer.template(value).all())),
            );
        }
        _ => writes.push((field_of(name, ANY), tracer.template(values).all())),
    }
    writes
}

fn migrated(records: &Records) -> Vec<Write> {
    let mut writes = Vec::new();
    for migration in &records.migrations {
        let name = &migration.record_type;
        let known =
            |field| records.types.get(name).is_some_and(|kind| kind.fields().any(|known| known == field));
        for (field, value) in migration.set.fields() {
            // Nothing says any more who wrote a field that is gone.
            let sources = value.expressions().into_iter().flat_map(Expr::carried).map(|path| {
                path.get(1).filter(|from| known(*from)).map_or(Source::Untrusted, |from| field_of(name, from))
            });
            writes.push((field_of(name, field), sources.collect()));
        }
    }
    writes
}

fn field_of(record_type: &str, field: &str) -> Source {
    Source::Field { record_type: record_type.to_owned(), field: field.to_owned() }
}

fn overlap(these: &Sources, those: &[Source]) -> bool {
    let same = |a: &str, b: &str| a == b || a == ANY || b == ANY;
    these.iter().any(|this| {
        those.iter().any(|that| match (this, that) {
            (Source::Setting(a), Source::Setting(b)) => same(a, b),
            (Source::Field { record_type, field: a }, Source::Field { record_type: other, field: b }) => {
                record_type == other && same(a, b)
            }
            _ => this == that,
        })
    })
}

fn each_action(workflow: &mut Workflow, change: &mut dyn FnMut(&str, &mut ActionSpec)) {
    for step in workflow.steps.values_mut() {
        match &mut step.kind {
            StepKind::Action(spec) => change(&step.id, spec),
            StepKind::Each(spec) => each_action(&mut spec.steps, change),
            StepKind::Repeat(spec) => each_action(&mut spec.steps, change),
            _ => {}
        }
    }
}
