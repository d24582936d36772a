//! `each` and `repeat`.

use std::rc::Rc;

use countersign_packages::{EachSpec, RepeatSpec, Step, StepKind, Workflow};
use serde_json::{Map, Value, json};

use crate::{
    MOST_STEP_RUNS, StepKey, StepStatus,
    frame::Frame,
    run::Loop,
    scope::{Variables, seen},
    turn::{Obstacle, Turn},
};

impl<'a> Turn<'a> {
    pub fn begin_each(&mut self, spec: &EachSpec, key: &StepKey, items: Vec<Value>) -> Result<(), Obstacle> {
        let count = items.len();
        if count > spec.max {
            return Err(format!("the list has {count} items, and `max` allows {}", spec.max).into());
        }
        let width = self.room_for(count, &spec.steps)?;
        self.run
            .loops
            .insert(key.clone(), Loop { items: Some(self.contents.put(items.into())), count, width });
        Ok(())
    }

    pub fn add_round(&mut self, spec: &RepeatSpec, key: &StepKey) -> Result<(), Obstacle> {
        let count = self.run.count(key);
        if count >= spec.max {
            return Err(format!("`{}` is still false after {count} rounds", spec.until.source()).into());
        }
        let width = self.room_for(1, &spec.steps)?;
        self.run.loops.insert(key.clone(), Loop { items: None, count: count + 1, width });
        Ok(())
    }

    /// Returns how many steps each of the `count` has.
    fn room_for(&self, count: usize, steps: &Workflow) -> Result<usize, Obstacle> {
        let nested: usize = self.run.loops.values().map(|known| known.count * known.width).sum();
        let width = steps.steps().len();
        if self.top.steps.steps().len() + nested + count * width > MOST_STEP_RUNS {
            return Err(format!("the case would have more than {MOST_STEP_RUNS} runs of steps").into());
        }
        Ok(width)
    }

    /// Settles a running loop's steps, and then begins its next round or ends it.
    pub fn go_round(
        &mut self,
        frame: &Rc<Frame<'a>>,
        step: &'a Step,
        key: &StepKey,
        clear: bool,
    ) -> Result<(), Obstacle> {
        // The other items stand as they did, so the first of them that has not ended is reason enough to stop.
        if let (StepKind::Each(_), Some(index)) = (&step.kind, self.item_with_news(key)) {
            let indexes = std::iter::once(index).chain((0..self.run.count(key)).rev());
            if !indexes
                .filter_map(|index| frame.enter(step, index))
                .all(|item| self.settle_frame(&item, clear))
            {
                return Ok(());
            }
        }
        loop {
            let (live, mut ended) = (frame.live(step, self.run), clear);
            for inner in &live {
                ended &= self.settle_frame(inner, clear);
            }
            if !ended {
                return Ok(());
            }
            let statuses = live.iter().flat_map(|inner| inner.steps.steps().map(|step| inner.key(&step.id)));
            let statuses: Vec<_> = statuses.filter_map(|key| self.run.status(&key)).collect();
            let mut endings = StepStatus::SETBACKS.into_iter().chain([StepStatus::Cancelled]);
            let status = endings.find(|status| statuses.contains(status)).unwrap_or(StepStatus::Succeeded);
            // A timeout is what a round of reminders expects. After a "no", nothing is asked again.
            if let (StepKind::Repeat(spec), Some(round), StepStatus::Succeeded | StepStatus::Expired) =
                (&step.kind, live.last(), status)
            {
                let saw = seen(round, self.run, &step.reads);
                let variables = Variables::gather(round, self.run, self.contents, &step.reads, &saw)?;
                if !spec.until.test(&variables.scope(self.facts))? {
                    self.add_round(spec, key)?;
                    continue;
                }
            }
            let output = self.output(frame, step)?;
            let output = self.contents.put(output);
            self.end(key.clone(), status, Some(output));
            return Ok(());
        }
    }

    fn item_with_news(&self, key: &StepKey) -> Option<usize> {
        let below = self.only_news.as_ref()?.as_str().strip_prefix(key.as_str())?.strip_prefix('.')?;
        below.split('.').next()?.parse().ok()
    }

    fn output(&self, frame: &Rc<Frame<'a>>, step: &'a Step) -> Result<Value, Obstacle> {
        let mut items = Vec::new();
        for inner in frame.inner(step, self.run) {
            let mut steps = Map::new();
            for nested in inner.steps.steps() {
                let Some(state) = self.run.get(&inner.key(&nested.id)) else { continue };
                let ended = match state.output {
                    Some(output) => json!({"status": state.status, "output": **self.contents.get(output)?}),
                    None => json!({"status": state.status}),
                };
                steps.insert(nested.id.clone(), ended);
            }
            items.push(Value::Object(steps));
        }
        let last = items.last().filter(|_| matches!(step.kind, StepKind::Repeat(_))).cloned();
        Ok([("items", items.into())].into_iter().chain(last.map(|last| ("last", last))).collect())
    }
}
