//! Decided cases as a skill's examples. They are for evals only, and instruct no model.

use countersign_engine::StepKey;
use countersign_packages::{Check, Labelled, Skill};
use countersign_store::Cell;
use countersign_types::{Digest, Id, Schema};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Act, CASE_EXAMPLES, Deed, corrections::Answer};
use crate::{
    ActionState, Actor, Error, Page, PageRequest, Platform, Result,
    cases::{Case, Draft, title_of},
    tables::CASES,
};

/// Longer texts are prose, which no model repeats word for word.
const LONGEST_EXACT_TEXT: usize = 60;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Example {
    skill: String,
    /// The step's inputs, as they were when it was added.
    given: Digest,
    /// Its content is the expected fields.
    added: Deed,
}

/// A model step that is an example, or could become one.
#[derive(Debug, Clone)]
pub struct ExampleView {
    pub step: StepKey,
    pub title: String,
    pub skill: String,
    /// The output's schema, with every field optional.
    pub form: Schema,
    /// What is expected, or else what people's decisions suggest. After a rejection, nothing.
    pub expect: Map<String, Value>,
    pub added: Option<Act>,
    pub can_teach: bool,
}

#[derive(Debug, Clone)]
pub struct ExampleRow {
    pub case: Id,
    pub case_title: String,
    pub step: StepKey,
    pub character_name: String,
    pub skill: String,
    pub expect: Value,
    pub added: Act,
}

/// An example as an eval takes it.
pub struct CaseExample {
    pub case: Id,
    pub step: StepKey,
    pub labelled: Labelled,
    /// The case's personal details, to mask.
    pub known: Vec<String>,
}

impl Platform {
    /// One step of a case. It is stale until people have decided on it.
    pub async fn example(&self, actor: &Actor, case: Id, step: &StepKey) -> Result<ExampleView> {
        let case = self.read_case(actor, case).await?;
        let (answer, suggested) = case.decided_answer(step)?;
        let added = case.state.learning.examples.get(step).map(|example| example.added);
        Ok(ExampleView {
            step: step.clone(),
            title: case.step(step)?.title.clone(),
            skill: answer.skill.name.clone(),
            form: case.expectations(&answer)?,
            expect: added.map_or(Ok(suggested), |deed| case.read(deed.content))?,
            added: added.map(|deed| Act { by: actor.directory().name_of(deed.by), at: deed.at }),
            can_teach: self.policy.may_teach(actor, case.state.facts()).is_ok(),
        })
    }

    /// Makes a step of a decided case an example of its skill. Without `expect`, people's decisions supply it.
    pub async fn add_example(
        &self,
        actor: &Actor,
        case: Id,
        step: &StepKey,
        expect: Option<&Value>,
    ) -> Result<()> {
        self.teach(actor, case, |draft, actor, _| {
            if draft.is_closer_than_its_records() {
                let why =
                    "This case holds passages of other cases, which an example would show to more people.";
                return Err(Error::Forbidden(why.to_owned()));
            }
            let (answer, suggested) = draft.decided_answer(step)?;
            let expect = expect.cloned().unwrap_or_else(|| suggested.into());
            draft
                .expectations(&answer)?
                .check(&expect)
                .map_err(|errors| Error::Invalid(errors.under("expect")))?;
            if expect.as_object().is_none_or(Map::is_empty) {
                return Err(Error::invalid("expect", "must give at least one field of the right answer"));
            }
            let (skill, state) = (answer.skill.name.clone(), &draft.state);
            let given = *state.given.get(step).ok_or(Error::NotFound("step"))?;
            if let Some(old) = state.learning.examples.get(step).filter(|old| old.given == given)
                && **draft.contents.get(old.added.content)? == expect
            {
                return Ok(());
            }
            let added = Deed { by: actor.id(), at: draft.now, content: draft.contents.put(expect) };
            draft.log_act("example.added", json!({ "step": step, "skill": skill }), [added.content]);
            draft.index_example(step, &skill, true);
            draft.state.learning.examples.insert(step.clone(), Example { skill, given, added });
            Ok(())
        })
        .await
    }

    pub async fn remove_example(&self, actor: &Actor, case: Id, step: &StepKey) -> Result<()> {
        self.teach(actor, case, |draft, _, _| {
            if let Some(Example { skill, .. }) = draft.state.learning.examples.remove(step) {
                draft.log_act("example.removed", json!({ "step": step, "skill": skill }), []);
                draft.index_example(step, &skill, false);
            }
            Ok(())
        })
        .await
    }

    /// Those whose cases the actor may read, the latest case first.
    pub async fn examples(
        &self,
        actor: &Actor,
        character: Option<&str>,
        page: &PageRequest,
    ) -> Result<Page<ExampleRow>> {
        let rows = page.rows()?;
        let after = page.after(|cursor| {
            let (case, step) = cursor.split_once('/').filter(|_| !cursor.contains('\0'))?;
            Some([case.parse::<Id>().ok()?.to_string(), step.to_owned()])
        })?;
        let key = || Expr::tuple([Expr::col("case_id"), Expr::col("step")]);
        let order = [("case_id", Order::Desc), ("step", Order::Desc)];
        let mut listed = Query::select();
        listed
            .columns(["case_id", "step"])
            .from(CASE_EXAMPLES.name)
            .cond_where(self.readable(actor, character));
        listed.and_where(Expr::col("live").eq(1_i64));
        listed.and_where(self.sources_allow(actor, (CASE_EXAMPLES.name, "case_id")));
        listed.and_where_option(after.map(|after| key().lt(Expr::tuple(after.map(Expr::val)))));
        listed.order_by_columns(order.clone()).limit(rows as u64 + 1);
        let mut query = Query::select();
        query.columns(["id", "version", "state", "seal", "step"]).from_subquery(listed, "listed");
        query.inner_join(CASES.name, Expr::col("id").equals("case_id")).order_by_columns(order);
        let cursor =
            |row: &countersign_store::Row| [0, 4].map(|at| row.text(at).unwrap_or_default()).join("/");
        let Page { items: found, next } = Page::cut(self.store.fetch(&query).await?, rows, cursor);

        let mut examples = Vec::new();
        for row in &found {
            let step = StepKey::from(row.text(4)?.to_owned());
            let Some(mut case) = self.state_in(actor, row).await? else { continue };
            examples.extend(case.learning.examples.remove(&step).map(|example| (case, step, example)));
        }
        let wanted = examples.iter().flat_map(|(case, _, example)| {
            case.title.into_iter().chain([example.added.content]).map(|digest| (case.id, digest))
        });
        let (contents, directory) = (self.contents_of(wanted.collect()).await?, actor.directory());
        let items = examples.into_iter().filter_map(|(case, step, Example { skill, added, .. })| {
            let title = case.title.and_then(|title| contents.get(&title)?.value().as_str());
            Some(ExampleRow {
                case: case.id,
                case_title: title.map_or_else(|| title_of(case.id, None), str::to_owned),
                character_name: directory.character_name(&case.slug),
                expect: Value::clone(contents.get(&added.content)?.value()),
                added: Act { by: directory.name_of(added.by), at: added.at },
                step,
                skill,
            })
        });
        Ok(Page { items: items.collect(), next })
    }

    /// The index rows of a skill's examples: each case once, the oldest first.
    pub(crate) async fn cases_with_examples(&self, slug: &str, skill: &str) -> Result<Vec<Id>> {
        let mut query = Query::select();
        query.distinct().column("case_id").from(CASE_EXAMPLES.name).order_by("case_id", Order::Asc);
        query.and_where(Expr::col("slug").eq(slug)).and_where(Expr::col("skill").eq(skill));
        let rows = self.store.fetch(query.and_where(Expr::col("live").eq(1_i64))).await?;
        rows.iter().map(|row| Ok(row.parse(0)?)).collect()
    }

    /// Examples can earn a pass, so each is read from its case's sealed state.
    pub(crate) async fn case_examples(&self, slug: &str, skill: &str) -> Result<Vec<CaseExample>> {
        let mut found = Vec::new();
        for id in self.cases_with_examples(slug, skill).await? {
            let case = self.load_case(id).await?.unlock(&self.policy.engine());
            for (step, example) in &case.state.learning.examples {
                if case.state.slug == slug && example.skill == skill {
                    found.push(CaseExample {
                        case: id,
                        step: step.clone(),
                        labelled: Labelled {
                            inputs: case.read(example.given)?,
                            expect: case.read(example.added.content)?,
                        },
                        known: case.personal_details()?,
                    });
                }
            }
        }
        Ok(found)
    }
}

impl Draft<'_> {
    fn index_example(&mut self, step: &StepKey, skill: &str, live: bool) {
        let state = &self.state;
        let (case, slug, opened_by) =
            (Cell::text(state.id), state.slug.as_str().into(), Cell::text(state.opened_by));
        self.batch.put(
            &CASE_EXAMPLES,
            [case, step.as_str().into(), slug, opened_by, skill.into(), i64::from(live).into()],
        );
    }
}

impl Case {
    /// With the fields that people's decisions vouch for.
    fn decided_answer(&self, step: &StepKey) -> Result<(Answer<'_>, Map<String, Value>)> {
        let undecided =
            || Error::Stale("Only a step of a case that people have decided can be an example.".to_owned());
        if !matches!(self.step(step)?.kind, countersign_packages::StepKind::Model(_)) {
            return Err(Error::NotFound("model step"));
        }
        let answer = self.answer_of(step.clone())?.ok_or_else(undecided)?;
        let answered_at = self.state.run.get(step).and_then(|run| run.ended_at);
        let decided = self.state.actions.values().filter(|action| action.decided_at() > answered_at);
        let decided: Vec<_> = decided.collect();
        if decided.is_empty() && self.state.outcome().is_none() {
            return Err(undecided());
        }
        let mut expect = checkable(answer.skill, answer.output);
        for action in decided {
            let edits = self.edits_of(action)?;
            if (edits.is_empty() && action.state != ActionState::Rejected)
                || self.answers_behind(&action.step)?.iter().all(|behind| behind.step != *step)
            {
                continue;
            }
            let corrected = answer.corrected_by(&edits);
            // People objected, and it is not known to which field.
            if corrected.is_empty() || action.state == ActionState::Rejected {
                return Ok((answer, Map::new()));
            }
            for replaced in corrected {
                expect.get_mut(&replaced.field).into_iter().for_each(|value| *value = replaced.new.clone());
            }
        }
        Ok((answer, expect))
    }

    fn expectations(&self, answer: &Answer<'_>) -> Result<Schema> {
        let prepared = answer.skill.prepare(self.given(&answer.step)?);
        let mut schema = prepared.map_err(|error| Error::Stale(error.to_string()))?.output.json().clone();
        make_optional(&mut schema);
        Schema::compile(schema).map_err(|error| Error::Internal(error.to_string()))
    }
}

fn make_optional(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|keyword, _| keyword != "required" && keyword != "default");
    schema.get_mut("items").into_iter().for_each(make_optional);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(Map::values_mut).for_each(make_optional);
}

/// The fields of an answer that any right one shares: not its citations, and not its prose.
pub(super) fn checkable(skill: &Skill, output: &Value) -> Map<String, Value> {
    let cited = skill.checks.iter().flat_map(|check| match check {
        Check::Quote { field, paragraph, .. } => [Some(field), paragraph.as_ref()],
        Check::Paragraph { field, .. } => [Some(field), None],
        Check::Numbers { .. } | Check::Process { .. } | Check::Invariant { .. } => [None, None],
    });
    match exact("", output, &cited.flatten().collect::<Vec<_>>()) {
        Some(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

fn exact(path: &str, value: &Value, cited: &[&String]) -> Option<Value> {
    let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    match value {
        _ if cited.iter().any(|field| *field == path) => None,
        Value::String(text) if text.chars().nth(LONGEST_EXACT_TEXT).is_some() => None,
        Value::Array(items) => items.iter().map(|item| exact(&below("*"), item, cited)).collect(),
        Value::Object(fields) => {
            let kept = fields
                .iter()
                .filter_map(|(name, field)| Some((name.clone(), exact(&below(name), field, cited)?)));
            Some(Map::from_iter(kept)).filter(|kept| !kept.is_empty()).map(Value::Object)
        }
        _ => Some(value.clone()),
    }
}
