//! A case's steps, one level at a time: the top, or one item or round of a loop.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_kit::{self as kit, Node, Step, Tone, Weight};
use countersign_platform::{
    ActionState, ActionView, CaseStatus, CaseView, ModelWork, StepStatus, StepView, TaskKind, TaskRow,
};
use maud::{Markup, html};

use super::{action, evidence, trace, words, words::Status};
use crate::pages::lessons;
use crate::visit::User;

/// More items than this with one status are folded away.
const MOST_ITEMS_IN_VIEW: usize = 24;
/// More steps than this that have not started are folded away.
const MOST_LATER_STEPS_IN_VIEW: usize = 3;
const MOST_WAITING_NAMED: usize = 5;

pub struct Level<'c> {
    case: &'c CaseView,
    /// Such as `lines.3`, or empty for the top.
    within: &'c str,
    pub steps: Vec<&'c StepView>,
    actions: HashMap<&'c str, &'c ActionView>,
    tasks: HashMap<&'c str, &'c TaskRow>,
    /// For each loop of this level, its items and how each stands.
    loops: HashMap<&'c str, BTreeMap<usize, Standing>>,
}

/// An item stands as the gravest of its steps does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    NeedsPerson,
    WaitsForApproval,
    Unsuccessful,
    Running,
    NotFinished,
    Done,
}

impl Standing {
    fn words(self) -> Status {
        match self {
            Self::NeedsPerson => words::case(CaseStatus::NeedsPerson),
            Self::WaitsForApproval => words::action(ActionState::Pending),
            Self::Unsuccessful => (Tone::Bad, "Did not succeed"),
            Self::Running => words::step(StepStatus::Running),
            Self::NotFinished => (Tone::Neutral, "Not finished"),
            Self::Done => words::step(StepStatus::Succeeded),
        }
    }
}

fn id_of(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

fn level_of(key: &str) -> &str {
    key.rsplit_once('.').map_or("", |(level, _)| level)
}

/// Where a step is shown.
pub fn address(case: &CaseView, key: &str) -> String {
    format!("{}#step-{key}", level_address(case, level_of(key)))
}

fn level_address(case: &CaseView, within: &str) -> String {
    crate::respond::address(&format!("/cases/{}", case.id), [("within", within)])
}

impl<'c> Level<'c> {
    /// The top, if the case has no such level.
    pub fn of(case: &'c CaseView, within: &'c str) -> Self {
        let within =
            if case.steps.iter().any(|step| level_of(step.key.as_str()) == within) { within } else { "" };
        let mut level = Self {
            case,
            within,
            steps: case.steps.iter().filter(|step| level_of(step.key.as_str()) == within).collect(),
            actions: case.actions.iter().map(|action| (action.step.as_str(), action)).collect(),
            tasks: case.tasks.iter().map(|task| (task.step.as_str(), task)).collect(),
            loops: HashMap::new(),
        };
        let prefix = if within.is_empty() { String::new() } else { format!("{within}.") };
        for step in &case.steps {
            let Some(mut path) = step.key.as_str().strip_prefix(&prefix).map(|rest| rest.split('.')) else {
                continue;
            };
            if let (Some(id), Some(Ok(index))) = (path.next(), path.next().map(str::parse)) {
                let standing = level.standing(step);
                let item = level.loops.entry(id).or_default().entry(index).or_insert(standing);
                *item = standing.min(*item);
            }
        }
        level
    }

    fn standing(&self, step: &StepView) -> Standing {
        let key = step.key.as_str();
        match step.status {
            _ if self.tasks.contains_key(key) => Standing::NeedsPerson,
            _ if self.actions.get(key).is_some_and(|action| action.state == ActionState::Pending) => {
                Standing::WaitsForApproval
            }
            Some(StepStatus::Rejected | StepStatus::Expired | StepStatus::Failed) => Standing::Unsuccessful,
            Some(StepStatus::Running) => Standing::Running,
            None | Some(StepStatus::Cancelled) => Standing::NotFinished,
            Some(StepStatus::Succeeded | StepStatus::Skipped) => Standing::Done,
        }
    }

    fn status(&self, step: &StepView) -> Status {
        let key = step.key.as_str();
        let gravest_item = self.loops.get(id_of(key)).and_then(|items| items.values().min());
        if let Some(waits @ (Standing::NeedsPerson | Standing::WaitsForApproval)) = gravest_item {
            return waits.words();
        }
        match (step.status, self.actions.get(key)) {
            (None, _) => (Tone::Neutral, "Not started"),
            (Some(StepStatus::Skipped), _) => words::step(StepStatus::Skipped),
            (_, Some(action)) => words::action(action.state),
            _ if self.tasks.contains_key(key) => words::case(CaseStatus::NeedsPerson),
            (Some(StepStatus::Running), _) if step.note.is_some() || step.kind == "wait" => {
                (Tone::Progress, "Waiting")
            }
            (Some(status), _) => words::step(status),
        }
    }

    /// A case that closes early cancels every step that it had not reached.
    fn is_passed_by(&self, step: &StepView) -> bool {
        match step.status {
            Some(StepStatus::Skipped) => true,
            Some(StepStatus::Cancelled) => {
                !self.actions.contains_key(step.key.as_str())
                    && !self.loops.contains_key(id_of(step.key.as_str()))
            }
            _ => false,
        }
    }

    /// The way back out of a loop, and the graph of the steps that were not passed by.
    pub fn overview(&self) -> Markup {
        let node = |step: &StepView, after| {
            let (tone, status) = self.status(step);
            let status = match self.loops.get(id_of(step.key.as_str())) {
                Some(items) if step.status == Some(StepStatus::Running) => {
                    format!(
                        "{} of {} done",
                        items.values().filter(|item| **item == Standing::Done).count(),
                        items.len()
                    )
                }
                _ => status.to_owned(),
            };
            Node {
                name: step.title.clone(),
                status: (tone, status),
                href: format!("#step-{}", step.key),
                after,
            }
        };
        // Whatever follows a skipped step is drawn after what that one followed.
        let (mut nodes, mut places) = (Vec::new(), HashMap::<_, BTreeSet<usize>>::new());
        for step in &self.steps {
            let earlier = step.depends_on.iter().filter_map(|id| places.get(id.as_str()));
            let mut place: BTreeSet<_> = earlier.flatten().copied().collect();
            if !self.is_passed_by(step) {
                nodes.push(node(step, Vec::from_iter(place)));
                place = BTreeSet::from([nodes.len() - 1]);
            }
            places.insert(id_of(step.key.as_str()), place);
        }
        let outer = self.case.steps.iter().find(|step| step.key.as_str() == level_of(self.within));
        html! {
            @if let Some(outer) = outer {
                @let number = id_of(self.within).parse::<usize>().unwrap_or_default() + 1;
                p {
                    strong { @if outer.kind == "repeat" { "Round " } @else { "Item " } (number) } " of "
                    a href=(address(self.case, outer.key.as_str())) { (kit::text(&outer.title)) }
                }
            }
            @if nodes.len() > 1 { (kit::graph("workflow", "Workflow", &nodes)) }
        }
    }

    pub fn list(&self, user: &User, work: &[ModelWork]) -> Markup {
        let row = |step: &StepView| Step {
            id: format!("step-{}", step.key),
            name: step.title.clone(),
            note: words::step_kind(step.kind).to_owned(),
            status: self.status(step),
            detail: self.detail(user, step, work.iter().find(|work| work.step == step.key)),
        };
        // Most branches of a large workflow do not apply to any one case.
        let (skipped, others): (Vec<&StepView>, Vec<_>) =
            self.steps.iter().partition(|step| self.is_passed_by(step));
        let to_come = others.iter().filter(|step| step.status.is_none()).count();
        let (later, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|step| step.status.is_none() && to_come > MOST_LATER_STEPS_IN_VIEW);
        html! {
            (kit::steps(others.into_iter().map(row)))
            @for (id, name, steps) in [("later-steps", "Steps still to come", later), ("skipped-steps", "Skipped or cancelled steps", skipped)] {
                @if !steps.is_empty() {
                    @let label = format!("{name} ({})", steps.len());
                    (kit::disclosure(id, &label, false, kit::steps(steps.into_iter().map(row))))
                }
            }
        }
    }

    fn detail(&self, user: &User, step: &StepView, work: Option<&ModelWork>) -> Markup {
        let (case, key) = (self.case, step.key.as_str());
        let output =
            step.output.as_ref().filter(|output| output.as_object().is_none_or(|all| !all.is_empty()));
        let button = |what, label| {
            user.form_here(html! { (kit::hidden("do", what)) (kit::hidden("step", key)) div { (kit::button(Weight::Plain, label)) } })
        };
        html! {
            @if let Some(action) = self.actions.get(key) { (proposal(action)) }
            @if let Some(items) = self.loops.get(id_of(key)) {
                (self.items(step, items))
            } @else if let Some((work, answer)) = work.and_then(|work| Some((work, evidence::answer(case, work)?))) {
                div { (evidence::author(work)) }
                (answer)
            } @else if let Some(output) = output {
                (kit::disclosure(&format!("result-{key}"), "Result", step.kind == "task", kit::value(output, None)))
            }
            @if let Some(until) = step.until.filter(|_| step.status == Some(StepStatus::Running)) { p { "Waits until " (kit::time(until)) " at the latest." } }
            @if let Some(note) = &step.note { p { (kit::message(note)) } }
            @if step.can_do_by_hand {
                @if step.note.is_none() { p { "Waiting for the model's answer." } }
                (button("by_hand", "Do this by hand"))
            }
            @if let Some(task) = self.tasks.get(key) {
                @if task.kind != TaskKind::Form { p { (kit::message(&task.reason)) } }
                @let label = if task.kind == TaskKind::Abstained && case.can_work { "Do this by hand" } else { "Open the task" };
                div { (kit::link_button(Weight::Primary, label, &format!("/tasks/{}", task.id))) }
            }
            @if case.can_work && matches!(step.status, Some(StepStatus::Failed | StepStatus::Expired)) { (button("reopen", "Retry from this step")) }
            @if let Some(work) = work { (lessons::shaping(work)) (trace::traces(work)) (lessons::example::link(case, work)) }
        }
    }

    fn items(&self, step: &StepView, items: &BTreeMap<usize, Standing>) -> Markup {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        items.iter().for_each(|(&index, &standing)| groups.entry(standing).or_default().push(index));
        let noun = if step.kind == "repeat" { "round" } else { "item" };
        html! {
            @for (standing, indexes) in groups {
                @let link = |index: &usize| ((index + 1).to_string(), level_address(self.case, &format!("{}.{index}", step.key)));
                @let label = format!("{}: {}", standing.words().1, kit::count(indexes.len(), noun));
                @let open = indexes.len() <= MOST_ITEMS_IN_VIEW;
                (kit::disclosure(&format!("items-{}-{}", step.key, standing as u8), &label, open, kit::link_grid(indexes.iter().map(link))))
            }
        }
    }
}

/// What the case needs from people, which a long list of steps would otherwise bury.
pub fn waiting(case: &CaseView) -> Markup {
    let tasks = case.tasks.iter().map(|task| ("To do", &task.step_title, format!("/tasks/{}", task.id)));
    let pending = case.actions.iter().filter(|action| action.state == ActionState::Pending);
    let approvals =
        pending.map(|action| ("To approve", &action.step_title, format!("/approvals/{}", action.id)));
    let items: Vec<_> = tasks.chain(approvals).collect();
    let content = html! {
        @for (kind, title, href) in items.iter().take(MOST_WAITING_NAMED) { p { (kind) ": " a href=(href) { (kit::text(title)) } } }
        @if items.len() > MOST_WAITING_NAMED { p { "And " (items.len() - MOST_WAITING_NAMED) " more, under Steps." } }
    };
    html! { @if !items.is_empty() { (kit::banner(Tone::Attention, "This case waits for people", content)) } }
}

fn proposal(action: &ActionView) -> Markup {
    let address = format!("/approvals/{}", action.id);
    html! {
        p {
            a href=(address) { (kit::text(&action.title)) }
            span.muted { " through " (kit::text(&action.route.provider)) }
        }
        (action::votes(action))
        @if let Some(note) = action.note.as_ref().filter(|_| action.state == ActionState::Pending) { p { (kit::message(note)) } }
        @if action.can_decide { div { (kit::link_button(Weight::Primary, "Review and decide", &address)) } }
    }
}
