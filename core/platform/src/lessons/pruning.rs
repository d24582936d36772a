//! Suggests lessons and rules to prune. It reads recent cases when asked, so they keep no tally.

use std::collections::{BTreeMap, HashMap};

use countersign_harness::{fitting_lessons, fitting_rules};
use countersign_packages::{Skill, StepKind};
use countersign_types::Timestamp;
use sea_query::{Expr, ExprTrait, Order, Query};

use super::{Promoted, review::DAY};
use crate::{
    Actor, ItemId, Platform, Result, cases::workflow_of, models::model_steps, policy::CaseFacts,
    tables::CASES,
};

const CASES_READ: u64 = 500;
/// Fewer say too little.
const FEWEST_DECIDED: usize = 10;
const OFTEN_PERCENT: usize = 30;
const IDLE_DAYS: u32 = 90;

/// Why a lesson or a rule may not be worth its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// Today's package has no step with its skill.
    SkillIsGone,
    /// It is in no prompt, because the budget is spent on others.
    DoesNotFit,
    /// Its skill has not run in this many days.
    Idle(u32),
    /// People corrected the skill's answers with the lesson in force, or approved against the rule.
    Overridden { times: usize, of: usize },
}

#[derive(Debug, Clone, Default)]
pub struct Pruning {
    pub lessons: HashMap<ItemId, Doubt>,
    pub rules: Vec<RuleAdvice>,
}

#[derive(Debug, Clone)]
pub struct RuleAdvice {
    pub character_name: String,
    pub skill: String,
    pub id: String,
    pub text: String,
    pub doubt: Doubt,
}

/// One case in which a skill ran.
struct Use {
    at: Timestamp,
    decided: bool,
    corrected: bool,
    overruled: Vec<String>,
}

impl Platform {
    /// Judges by each character's latest cases that the actor may read.
    pub async fn pruning(&self, actor: &Actor, character: Option<&str>) -> Result<Pruning> {
        let (directory, now, mut pruning) = (actor.directory(), self.now(), Pruning::default());
        for view in
            self.characters(actor).iter().filter(|view| character.is_none_or(|slug| slug == view.slug))
        {
            let (slug, package) = (&*view.slug, &directory.require_character(&view.slug)?.package);
            let skills: BTreeMap<_, _> =
                model_steps(package).map(|(_, skill)| (&skill.name, skill)).collect();
            let taught = directory.lessons.get(slug);
            if taught.is_none() && skills.values().all(|skill| skill.rules.is_empty()) {
                continue;
            }
            let (uses, earliest) = self.uses(actor, slug).await?;
            let uses_of = |skill: &Skill| uses.get(&skill.name).map_or(&[][..], Vec::as_slice);
            // Only cases that reach back far enough can show that nothing happened.
            let idle = |skill: &Skill, since: Timestamp| {
                let last = uses_of(skill).iter().map(|used| used.at).chain([since, earliest]).max()?;
                (now.since(last) >= DAY * IDLE_DAYS).then_some(Doubt::Idle(IDLE_DAYS))
            };

            for (name, lessons) in taught.into_iter().flatten() {
                let doubts: Vec<(&Promoted, _)> = match skills.get(name) {
                    None => lessons.iter().map(|lesson| (&**lesson, Some(Doubt::SkillIsGone))).collect(),
                    Some(skill) => fitting_lessons(skill, lessons.iter().map(|lesson| &**lesson))
                        .map(|(lesson, fits)| {
                            let since = uses_of(skill).iter().filter(|used| used.at >= lesson.since());
                            let doubt =
                                (!fits).then_some(Doubt::DoesNotFit).or_else(|| idle(skill, lesson.since()));
                            (lesson, doubt.or_else(|| overridden(since, |used| used.corrected)))
                        })
                        .collect(),
                };
                pruning.lessons.extend(doubts.into_iter().filter_map(|(lesson, doubt)| {
                    self.policy.may_read(actor, CaseFacts::of(slug, lesson.opened_by())).ok()?;
                    Some((lesson.id(), doubt?))
                }));
            }
            for skill in skills.values() {
                pruning.rules.extend(fitting_rules(skill).filter_map(|(rule, fits)| {
                    // A rule with a check does its work outside the prompt too.
                    let doubt = (!fits && rule.check.is_none()).then_some(Doubt::DoesNotFit);
                    let doubt = doubt.or_else(|| idle(skill, earliest)).or_else(|| {
                        overridden(uses_of(skill).iter(), |used| used.overruled.contains(&rule.id))
                    })?;
                    let (skill, id, text) = (skill.name.clone(), rule.id.clone(), rule.text.clone());
                    Some(RuleAdvice { character_name: view.name.clone(), skill, id, text, doubt })
                }));
            }
        }
        Ok(pruning)
    }

    /// By skill, and when the earliest of the cases read was opened.
    async fn uses(&self, actor: &Actor, slug: &str) -> Result<(HashMap<String, Vec<Use>>, Timestamp)> {
        let mut latest = Query::select();
        latest.column("id").from(CASES.name).cond_where(self.readable(actor, Some(slug)));
        latest.order_by("id", Order::Desc).limit(CASES_READ);
        let mut query = Query::select();
        query.columns(["id", "version", "state", "seal"]).from(CASES.name);
        let rows = self.store.fetch(query.and_where(Expr::col("id").in_subquery(latest))).await?;

        let (mut uses, mut earliest) = (HashMap::<_, Vec<_>>::new(), self.now());
        for row in &rows {
            let Some(case) = self.state_in(actor, row).await? else { continue };
            earliest = earliest.min(case.opened_at);
            let package = self.package(case.package).await?;
            let mut ran = BTreeMap::new();
            for (key, _) in &case.traces {
                let step = countersign_engine::step(workflow_of(&package, &case), key);
                if let (Some(StepKind::Model(skill)), Some(run)) =
                    (step.map(|step| &step.kind), case.run.get(key))
                {
                    ran.insert(&skill.name, run.started_at);
                }
            }
            let (decided, learning) =
                (case.actions.values().any(|action| action.decided_at().is_some()), &case.learning);
            for (skill, at) in ran {
                let corrected = learning.lessons.values().any(|lesson| lesson.skill == *skill);
                let overruled = learning.overruled.iter().filter(|(of, _)| of == skill);
                let overruled = overruled.map(|(_, rule)| rule.clone()).collect();
                uses.entry(skill.clone()).or_default().push(Use {
                    at,
                    decided: decided || corrected,
                    corrected,
                    overruled,
                });
            }
        }
        Ok((uses, earliest))
    }
}

fn overridden<'u>(uses: impl Iterator<Item = &'u Use>, against: impl Fn(&Use) -> bool) -> Option<Doubt> {
    let decided = uses.filter(|used| used.decided);
    let (times, of) = decided.fold((0, 0), |(times, of), used| (times + usize::from(against(used)), of + 1));
    (of >= FEWEST_DECIDED && times * 100 >= of * OFTEN_PERCENT).then_some(Doubt::Overridden { times, of })
}
