//! `internal.take_turn`: of a character's cases that ask for one name, only one at a time gets it.
//!
//! Each holder commits the next numbered mark of that name, so no two can follow the same one.
//! A turn ends when its case closes, and nothing has to give it back.

use countersign_types::Id;
use serde_json::{Value, json};

use crate::{Platform, Result, cases::Draft, key::Purpose, marks::put_mark};

fn mark(name: &str, number: u32) -> String {
    format!("turn/{name}/{number}")
}

impl Platform {
    pub(crate) async fn ask_for_turn(&self, case: Id, name: &str) -> Result<Value> {
        let desk = self.desks.of(case);
        let slug = self.continue_case(&desk, |draft| Ok(draft.state.slug.clone())).await?;
        let name =
            hex::encode(self.key.seal(Purpose::RequestKey, &[b"turn", slug.as_bytes(), name.as_bytes()]));
        let (mut number, mut last) = (0, None);
        while let Some(holder) = self.case_of_mark(&mark(&name, number)).await? {
            (number, last) = (number + 1, Some(holder));
        }
        let holder = match last {
            Some(holder) if self.load_case(holder).await?.state().status().is_open() => holder,
            _ => {
                let take = |draft: &mut Draft<'_>| {
                    draft.take_turn(name.clone(), number);
                    draft.log("case.turn_taken", json!({ "after": last }), []);
                    Ok(case)
                };
                self.continue_case(&desk, take).await?
            }
        };
        Ok(json!({ "mine": holder == case, "holder": holder.short() }))
    }
}

impl Draft<'_> {
    fn take_turn(&mut self, name: String, number: u32) {
        let case = self.state.id;
        put_mark(&mut self.batch, &mark(&name, number), Some(case));
        self.state.turns.insert(name, number);
    }

    /// The marks that another case has if it has had one of this one's turns since.
    pub(crate) fn next_turns(&self) -> Vec<String> {
        self.state.turns.iter().map(|(name, number)| mark(name, number + 1)).collect()
    }

    /// For a case that is reopened. It conflicts if one of [`Self::next_turns`] is taken.
    pub(crate) fn take_turns_again(&mut self) {
        for (name, number) in self.state.turns.clone() {
            self.take_turn(name, number + 1);
        }
    }
}
