//! What `expect` can look at.

use anyhow::{Result, bail, ensure};
use countersign_packages::{Item, Overview};
use countersign_platform::{ActionState, ActionView, Actor, CaseView, PageRequest};
use serde_json::{Map, Value, json};

use super::{compare::differences, format::Fields, stage::Stage};

const OF_CASE: [&str; 7] = ["status", "outcome", "title", "input", "steps", "actions", "tasks"];
const OF_ALL: [&str; 6] = ["sent", "reads", "model", "records", "screens", "cases"];

/// Where the case stands, which is mostly why a step failed.
pub fn standing(case: &CaseView) -> String {
    let status = json!(case.status);
    let pending = case.actions.iter().filter(|action| action.state == ActionState::Pending);
    let actions = pending.map(|action| format!("\n    `{}` waits for approval", action.step));
    let tasks = case.tasks.iter().map(|task| format!("\n    `{}` has a task: {}", task.step, task.reason));
    format!("\n  The case is {status}.{}", String::from_iter(actions.chain(tasks)))
}

fn action(action: &ActionView) -> Value {
    let ActionView { operation, risk, state, payload, why, warnings, review, .. } = action;
    json!({
        "operation": operation, "risk": risk, "state": state, "payload": payload,
        "why": why, "warnings": warnings, "review": review,
    })
}

fn names(pattern: &Value) -> impl Iterator<Item = &String> {
    pattern.as_object().into_iter().flat_map(Map::keys)
}

impl Stage<'_> {
    pub async fn expect(&self, actor: &Actor, pattern: Fields) -> Result<()> {
        let mut found = Vec::new();
        for (name, wanted) in &pattern {
            let actual = match name.as_str() {
                "sent" => json!(self.services.state.lock().sent),
                "reads" => json!(self.services.state.lock().reads),
                "model" => self.model.calls(),
                "cases" => json!(self.cases.len()),
                "records" => self.records(actor, wanted).await?,
                "screens" => self.screens(actor, wanted).await?,
                name if OF_CASE.contains(&name) => self.of_case(actor, name, wanted).await?,
                _ => bail!("`{name}` is not one of {:?}", [&OF_CASE[..], &OF_ALL].concat()),
            };
            found.extend(differences(name, wanted, &actual));
        }
        if found.is_empty() {
            return Ok(());
        }
        let standing = self.case(actor).await.map(|case| standing(&case)).unwrap_or_default();
        bail!("this is not what was expected\n{}{standing}", found.join("\n"))
    }

    async fn of_case(&self, actor: &Actor, part: &str, wanted: &Value) -> Result<Value> {
        let case = self.case(actor).await?;
        // Otherwise `tasks: { mistyped: null }` would always hold.
        if ["steps", "actions", "tasks"].contains(&part) {
            for name in names(wanted).filter(|name| !name.starts_with('$') && !name.contains('.')) {
                let is_step = case.steps.iter().any(|step| step.key.to_string() == *name);
                let is_task = case.tasks.iter().any(|task| task.step.to_string() == *name);
                ensure!(is_step || is_task, "the case has no step `{name}`");
            }
        }
        Ok(match part {
            "status" => json!(case.status),
            "outcome" => json!(case.outcome),
            "title" => json!(case.title),
            "input" => json!(case.input),
            "steps" => {
                Value::from_iter(case.steps.iter().map(|step| {
                    (step.key.to_string(), json!({ "status": step.status, "output": step.output }))
                }))
            }
            "actions" => case.actions.iter().map(|one| (one.step.to_string(), action(one))).collect(),
            _ => {
                let mut tasks = Map::new();
                for task in &case.tasks {
                    let shown = self.platform().task(actor, task.id).await?.shown;
                    tasks.insert(
                        task.step.to_string(),
                        json!({ "kind": task.kind, "reason": task.reason, "shown": shown }),
                    );
                }
                tasks.into()
            }
        })
    }

    async fn records(&self, actor: &Actor, wanted: &Value) -> Result<Value> {
        let mut kinds = Map::new();
        for kind in names(wanted) {
            let (mut records, mut page) = (Map::new(), PageRequest::default());
            loop {
                let found = self.platform().records(actor, self.slug, kind, &None, &page).await?;
                records.extend(found.items.into_iter().map(|record| (record.key, record.values)));
                page.cursor = found.next;
                if page.cursor.is_none() {
                    break;
                }
            }
            kinds.insert(kind.clone(), records.into());
        }
        Ok(kinds.into())
    }

    async fn screens(&self, actor: &Actor, wanted: &Value) -> Result<Value> {
        let mut screens = Map::new();
        for id in names(wanted) {
            let drawing = self.platform().screen(actor, self.slug, id, None, 0).await?.drawing;
            let (mut rows, mut lanes, mut figures) = (Vec::new(), Map::new(), Map::new());
            for (_, overview) in drawing.overviews {
                match overview {
                    Overview::Table { headings, items } => {
                        let labels = || headings.iter().map(|heading| &heading.label);
                        rows.extend(
                            items.into_iter().map(|Item { cells, .. }| Value::from_iter(labels().zip(cells))),
                        );
                    }
                    Overview::Board { lanes: all, .. } => {
                        lanes.extend(all.into_iter().map(|lane| (lane.name, json!(lane.count))));
                    }
                    Overview::Stats(all) | Overview::Chart(all) => {
                        figures.extend(
                            all.into_iter().map(|(label, figure)| (label, json!(figure.to_string()))),
                        );
                    }
                    _ => {}
                }
            }
            let (items, left_out) = (drawing.matching, drawing.undecided);
            let screen = json!({ "items": items, "left_out": left_out, "rows": rows, "lanes": lanes, "figures": figures });
            screens.insert(id.clone(), screen);
        }
        Ok(screens.into())
    }
}
