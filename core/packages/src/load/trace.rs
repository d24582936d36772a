//! Follows values through a finished workflow, field by field.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{Expr, Records, Step, StepKind, Template, WaitSpec, Workflow, expr::ANY, template::Tree};

/// A name is [`ANY`] where it could be any.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// A model, the case's input or files, a reply, or the answer of a tool or a service.
    Untrusted,
    Setting(String),
    Field {
        record_type: String,
        field: String,
    },
    /// The keys that the records of this type are stored under.
    Keys(String),
}

pub(super) type Sources = BTreeSet<Source>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follow {
    /// What can end up in a value.
    Content,
    /// Also what only chooses between values, or decides whether a step runs.
    Influence,
}

/// The sources of a value.
#[derive(Clone, Default)]
pub(super) struct Trace {
    /// These count for every part of it.
    own: Sources,
    /// The items of a list are under [`ANY`].
    parts: BTreeMap<String, Trace>,
}

impl Trace {
    fn of(own: impl IntoIterator<Item = Source>) -> Self {
        Self { own: own.into_iter().collect(), parts: BTreeMap::new() }
    }

    fn with(mut self, name: &str, part: Self) -> Self {
        self.parts.insert(name.to_owned(), part);
        self
    }

    /// A part that is not known by name could be any of them.
    pub fn at<S: AsRef<str>>(&self, path: &[S]) -> Sources {
        let named = path.split_first().and_then(|(name, rest)| Some(self.parts.get(name.as_ref())?.at(rest)));
        let mut sources = named.unwrap_or_else(|| self.parts.values().flat_map(Self::all).collect());
        sources.extend(self.own.iter().cloned());
        sources
    }

    pub fn all(&self) -> Sources {
        self.at::<&str>(&[])
    }
}

pub(super) struct Tracer<'a> {
    follow: Follow,
    records: &'a Records,
    /// Each step's `status` and `output`.
    steps: HashMap<String, Trace>,
    /// The loop variables in scope, innermost last.
    variables: Vec<(String, Sources)>,
}

impl<'a> Tracer<'a> {
    /// Calls `visit` for each step, with a tracer that sees what the step sees.
    pub fn run(
        workflow: &Workflow,
        records: &'a Records,
        follow: Follow,
        visit: &mut dyn FnMut(&Self, &Step),
    ) {
        Self { follow, records, steps: HashMap::new(), variables: Vec::new() }.workflow(workflow, visit);
    }

    /// Returns the trace of one item of a loop's output.
    fn workflow(&mut self, workflow: &Workflow, visit: &mut dyn FnMut(&Self, &Step)) -> Trace {
        let mut item = Trace::default();
        for step in workflow.steps() {
            visit(self, step);
            let mut gate = Sources::new();
            if self.follow == Follow::Influence {
                let before = step.depends_on.iter().filter_map(|id| self.steps.get(id));
                gate.extend(before.flat_map(|before| before.own.iter().cloned()));
                gate.extend(step.when.iter().flat_map(|when| self.expression(when)));
            }
            let output = self.output(step, visit);
            let trace = Trace::of(gate).with("status", Trace::default()).with("output", output);
            item = item.with(&step.id, trace.clone());
            self.steps.insert(step.id.clone(), trace);
        }
        item
    }

    fn output(&mut self, step: &Step, visit: &mut dyn FnMut(&Self, &Step)) -> Trace {
        let with = self.template(&step.with);
        let outside = self.variables.len();
        let output = match (&step.kind, step.record_call()) {
            (StepKind::Set, _) => with,
            (StepKind::Tool(_), Some((operation @ ("get" | "find"), name))) => {
                self.records_read(step, operation, name, &with)
            }
            (StepKind::Tool(_) | StepKind::Action(_), _) => {
                Trace::of(with.all().into_iter().chain([Source::Untrusted]))
            }
            (StepKind::Model(_) | StepKind::Wait(WaitSpec::Reply { .. }), _) => {
                Trace::of([Source::Untrusted])
            }
            (StepKind::Task(_) | StepKind::Wait(_) | StepKind::End { .. }, _) => Trace::default(),
            (StepKind::Each(spec), _) => {
                let list = self.template(&spec.items).all();
                self.variables
                    .extend([(spec.name.clone(), list.clone()), ("index".to_owned(), list.clone())]);
                let item = self.workflow(&spec.steps, visit);
                Trace::of(list).with("items", Trace::default().with(ANY, item))
            }
            (StepKind::Repeat(spec), _) => {
                // How many rounds there are can be up to anyone.
                self.variables.push(("index".to_owned(), [Source::Untrusted].into()));
                let round = self.workflow(&spec.steps, visit);
                let until = self.expression(&spec.until);
                let last = if self.follow == Follow::Influence { until.clone() } else { Sources::new() };
                Trace::of(last).with("items", Trace::of(until).with(ANY, round.clone())).with("last", round)
            }
        };
        self.variables.truncate(outside);
        output
    }

    /// Looking a record up is a choice between records: its key does not end up in its values.
    fn records_read(&self, step: &Step, operation: &str, name: &str, with: &Trace) -> Trace {
        let field = |field: &str| Source::Field { record_type: name.to_owned(), field: field.to_owned() };
        let fields = self.records.types.get(name).into_iter().flat_map(|kind| kind.fields());
        let values =
            fields.fold(Trace::default(), |values, name| values.with(name, Trace::of([field(name)])));
        // No field has this name, so it counts only where the whole record is read.
        let values = values.with("", Trace::of([field(ANY)]));
        let (mut chosen_by, mut exists) = (Sources::new(), with.all());
        if self.follow == Follow::Influence {
            let searched = step.with.field("field").and_then(|field| field.literal()?.as_str());
            chosen_by.extend(with.all().into_iter().chain(searched.map(field)));
            // A write to any field can make a record exist.
            exists.insert(field(ANY));
        }
        let record = Trace::of(chosen_by).with("values", values).with("version", Trace::of(exists.clone()));
        if operation == "get" {
            return record.with("key", Trace::of(with.at(&["key"]))).with("found", Trace::of(exists));
        }
        let record = record.with("key", Trace::of([Source::Keys(name.to_owned())]));
        // Read as a whole, the list also shows how many were found.
        Trace::default().with("items", Trace::default().with(ANY, record).with("", Trace::of(exists)))
    }

    pub fn template(&self, template: &Template) -> Trace {
        match &template.0 {
            Tree::Map(fields) => {
                let parts = fields.iter().map(|(name, field)| (name.clone(), self.template(field)));
                // A field called `*` would be taken for every item of a list.
                let parts =
                    parts.map(|(name, part)| (if name == ANY { format!("{ANY}{ANY} ") } else { name }, part));
                Trace { own: Sources::new(), parts: parts.collect() }
            }
            _ => Trace::of(template.expressions().into_iter().flat_map(|expr| self.expression(expr))),
        }
    }

    pub fn expression(&self, expr: &Expr) -> Sources {
        let paths = if self.follow == Follow::Content { expr.carried() } else { expr.reads() };
        paths.iter().flat_map(|path| self.path(path)).collect()
    }

    fn path(&self, path: &[String]) -> Sources {
        let known = match path.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["settings", rest @ ..] => {
                Some([Source::Setting((*rest.first().unwrap_or(&ANY)).to_owned())].into())
            }
            ["case", "id" | "opened_at" | "reference" | "channel", ..] => Some(Sources::new()),
            ["steps", id, rest @ ..] => self.steps.get(*id).map(|step| step.at(rest)),
            [name, ..] => {
                self.variables.iter().rfind(|(known, _)| known == name).map(|(_, list)| list.clone())
            }
            [] => None,
        };
        known.unwrap_or_else(|| [Source::Untrusted].into())
    }
}
