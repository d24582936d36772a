//! Lessons as the readers of their cases see them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use countersign_harness::{Screening, Trace};
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde::Deserialize;
use serde_json::Value;

use super::{Cause, Deed, LessonState, promoted::Words};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    cases::{CaseState, Serial, title_of},
    tables::CASES,
};

#[derive(Debug, Clone)]
pub struct LessonView {
    /// Holds the id of its source case.
    pub id: ItemId,
    pub case_title: String,
    pub character: String,
    pub character_name: String,
    pub skill: String,
    pub state: LessonState,
    pub cause: Cause,
    /// The proposal that was corrected, if one was.
    pub action: Option<ItemId>,
    /// As it was last promoted, or else as it was proposed.
    pub text: String,
    /// The candidate, and what screening it found.
    pub candidate: Screening,
    pub proposed: Act,
    pub promoted: Option<Act>,
    /// While it is promoted.
    pub review_at: Option<Timestamp>,
    /// With the reason.
    pub archived: Option<(Act, String)>,
    /// In a list: how many other candidates say the same, and are not shown.
    pub repeats: usize,
    /// Whether a change to the skill's lessons sends its steps to people until an eval has passed.
    pub needs_pass: bool,
    pub can_teach: bool,
}

#[derive(Debug, Clone)]
pub struct Act {
    pub by: String,
    pub at: Timestamp,
}

/// A lesson that was in a prompt.
#[derive(Debug, Clone)]
pub struct LessonUsed {
    pub id: ItemId,
    /// In the words of that time. Absent if its case is erased, or is not this reader's to see.
    pub text: Option<String>,
}

impl Platform {
    pub async fn lesson(&self, actor: &Actor, id: ItemId) -> Result<LessonView> {
        let case = self.read_case(actor, id.case).await.map_err(|error| match error {
            Error::NotFound(_) => Error::NotFound("lesson"),
            other => other,
        })?;
        self.view_lesson(actor, &case.state, id.serial, |digest| Ok(Arc::clone(case.contents.get(digest)?)))
    }

    pub(super) fn view_lesson(
        &self,
        actor: &Actor,
        case: &CaseState,
        number: Serial,
        content: impl Fn(Digest) -> Result<Arc<Value>>,
    ) -> Result<LessonView> {
        let (lesson, directory) = (case.lesson(number)?, actor.directory());
        let act = |deed: Deed| Act { by: directory.name_of(deed.by), at: deed.at };
        let text = |digest| Ok::<_, Error>(String::deserialize(&*content(digest)?)?);
        let candidate = Screening::deserialize(&*content(lesson.proposed.content)?)?;
        let today = directory.characters.get(&case.slug).map(|installed| &*installed.package);
        Ok(LessonView {
            id: case.item(number),
            case_title: case.title.map(text).transpose()?.unwrap_or_else(|| title_of(case.id, None)),
            character: case.slug.clone(),
            character_name: directory.character_name(&case.slug),
            skill: lesson.skill.clone(),
            state: lesson.state(),
            cause: lesson.cause,
            action: lesson.action.map(|serial| case.item(serial)),
            text: match lesson.promoted {
                Some((deed, _)) => Words::deserialize(&*content(deed.content)?)?.text,
                None => candidate.masked.clone(),
            },
            candidate,
            proposed: act(lesson.proposed),
            promoted: lesson.promoted.map(|(deed, _)| act(deed)),
            review_at: lesson.promoted.filter(|_| lesson.archived.is_none()).map(|(_, due)| due),
            archived: lesson
                .archived
                .map(|deed| text(deed.content).map(|reason| (act(deed), reason)))
                .transpose()?,
            repeats: 0,
            needs_pass: today
                .into_iter()
                .flat_map(crate::models::model_steps)
                .any(|(_, skill)| skill.name == lesson.skill && skill.pass_mark.is_some()),
            can_teach: self.policy.may_teach(actor, case.facts()).is_ok(),
        })
    }

    /// Looks up the lessons that each step's last run names. It makes no query if none does.
    pub(crate) async fn add_lessons_used(&self, actor: &Actor, work: &mut [crate::ModelWork]) -> Result<()> {
        let named = |trace: Option<&Trace>| -> Vec<(ItemId, Digest)> {
            let lessons = trace.into_iter().flat_map(|trace| &trace.lessons);
            lessons.filter_map(|lesson| Some((lesson.id.parse().ok()?, lesson.wording))).collect()
        };
        let all = work.iter().flat_map(|work| named(work.traces.last()));
        let all: HashMap<Digest, Id> = all.map(|(id, wording)| (wording, id.case)).collect();
        if all.is_empty() {
            return Ok(());
        }
        let mut sources = Query::select();
        sources.column("id").from(CASES.name).cond_where(self.readable(actor, None));
        sources.and_where(self.sources_allow(actor, (CASES.name, "id")));
        sources.and_where(Expr::col("id").is_in(all.values().map(Id::to_string)));
        let readable = self.store.fetch(&sources).await?;
        let readable = readable.iter().map(|row| row.parse(0)).collect::<Result<HashSet<Id>, _>>()?;
        let wanted = all.into_iter().filter(|(_, case)| readable.contains(case));
        let found = self.contents_of(wanted.map(|(wording, case)| (case, wording)).collect()).await?;
        for work in work.iter_mut().filter(|work| work.by_hand.is_none()) {
            for (id, wording) in named(work.traces.last()) {
                let words =
                    found.get(&wording).map(|content| Words::deserialize(&**content.value())).transpose()?;
                work.lessons.push(LessonUsed { id, text: words.map(|words| words.text) });
            }
        }
        Ok(())
    }
}
