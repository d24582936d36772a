use std::{collections::BTreeMap, sync::Arc};

use countersign_engine::StepKey;
use countersign_types::{Schema, Timestamp};
use serde_json::Value;

use super::{Resolution, Task, TaskKind};
use crate::{
    ActionView, Actor, CaseView, InboxFilter, ItemId, ModelWork, Page, PageRequest, PersonView, Platform,
    Result,
    authority::Directory,
    cases::{Case, Serial},
    inbox::{Kind, Listed},
    policy::Principal,
};

#[derive(Debug, Clone)]
pub struct TaskRow {
    pub id: ItemId,
    pub case_title: String,
    pub character: String,
    pub character_name: String,
    pub step: StepKey,
    pub step_title: String,
    pub kind: TaskKind,
    pub reason: String,
    pub opened_at: Timestamp,
    pub due_at: Timestamp,
    pub assignee: Option<String>,
}

#[derive(Debug, Clone)]
pub struct TaskView {
    pub task: TaskRow,
    pub case: CaseView,
    pub open: bool,
    pub can_complete: bool,
    /// What [`Platform::complete_task`] takes, if a person may type the step's output.
    pub form: Option<Schema>,
    /// What [`Platform::resolve_task`] takes.
    pub resolutions: Vec<Resolution>,
    /// For a form: the values that the workflow shows with it.
    pub shown: Option<Arc<Value>>,
    /// For a model step: its sources, and traces with the scan's passages and the failed checks.
    pub model_work: Option<ModelWork>,
    pub action: Option<ActionView>,
    /// Whether it is assigned to the reader.
    pub claimed: bool,
    /// Those to whom it can be assigned.
    pub takers: Vec<PersonView>,
    /// How many tasks [`Platform::retry_alike`] would retry, this one included.
    pub alike: usize,
}

impl Task {
    pub fn row(
        &self,
        directory: &Directory,
        case: &Case,
        serial: Serial,
        case_title: &str,
    ) -> Result<TaskRow> {
        Ok(TaskRow {
            id: case.state.item(serial),
            case_title: case_title.to_owned(),
            character: case.state.slug.clone(),
            character_name: case.package.character.name.clone(),
            step: self.step.clone(),
            step_title: case.step(&self.step)?.title.clone(),
            kind: self.kind,
            reason: case.read(self.reason)?,
            opened_at: self.waiting.since,
            due_at: self.waiting.due_at,
            assignee: self.waiting.assignee.map(|person| directory.name_of(person)),
        })
    }
}

impl Platform {
    /// The open tasks, most urgent first.
    pub async fn tasks(
        &self,
        actor: &Actor,
        filter: &InboxFilter,
        page: &PageRequest,
    ) -> Result<Page<TaskRow>> {
        let listed = self
            .listed(actor, Kind::Task, filter, page, |case| self.policy.may_work(actor, case).is_ok())
            .await?;
        let row = |listed: Listed| TaskRow {
            id: listed.id,
            case_title: listed.case_title,
            character_name: actor.directory().character_name(&listed.slug),
            character: listed.slug,
            step: listed.step,
            step_title: listed.step_title,
            kind: TaskKind::ALL
                .into_iter()
                .find(|kind| kind.as_str() == listed.grade)
                .unwrap_or(TaskKind::Failed),
            reason: listed.content.as_str().unwrap_or_default().to_owned(),
            opened_at: listed.created_at,
            due_at: listed.due_at,
            assignee: listed.assignee.map(|person| actor.directory().name_of(person)),
        };
        Ok(Page { items: listed.items.into_iter().map(row).collect(), next: listed.next })
    }

    pub async fn task(&self, actor: &Actor, id: ItemId) -> Result<TaskView> {
        let case = self.read_case(actor, id.case).await?;
        let task = case.state.task(id.serial)?;
        let view = self.view_case(actor, &case)?;
        let directory = actor.directory();
        let row = task.row(directory, &case, id.serial, &view.title)?;
        let can_complete = task.is_open() && view.can_work;
        let takers: BTreeMap<_, _> = directory
            .team(&case.state.slug)
            .filter(|person| {
                can_complete
                    && self.policy.could_work(Principal::on_the_web(directory, person), case.state.facts())
            })
            .map(|person| (person.id, person.view()))
            .collect();
        Ok(TaskView {
            alike: if can_complete { self.tasks_alike(actor, &row, None).await?.len() } else { 0 },
            claimed: task.waiting.assignee == Some(actor.id()),
            takers: takers.into_values().collect(),
            task: row,
            open: task.is_open(),
            can_complete,
            form: task.form(&case)?,
            resolutions: task.resolutions(&case.state).to_vec(),
            shown: (task.kind == TaskKind::Form).then(|| case.given(&task.step).cloned()).transpose()?,
            model_work: self.view_model_work(actor, &case, |step| *step == task.step).await?.pop(),
            action: task.action.map(|serial| self.view_action(actor, &case, serial)).transpose()?,
            case: view,
        })
    }
}
