//! The built-in block for actions that stay inside Countersign.

use countersign_blocks::Route;
use countersign_store::StoreError;
use countersign_types::Id;
use serde_json::{Value, json};

use crate::{
    Error, NoticeKind, Platform, Result, approvals::Permit, cases::Beginning, marks::put_mark,
    policy::Principal,
};

pub const BLOCK: &str = "internal";
pub const MANIFEST: &str = include_str!("internal.yaml");
/// Two characters that open cases in each other must come to an end.
const MOST_GENERATIONS: u8 = 5;

pub fn route() -> Route {
    Route { provider: "Countersign".to_owned(), account: "this installation".to_owned(), idempotent: true }
}

impl Platform {
    /// The action's key commits with its effect, so a repeat has none.
    pub(crate) async fn act_inside(&self, case: Id, permit: Permit) -> Result<Value> {
        let (proposal, desk) = (permit.proposal(), self.desks.of(case));
        let (mark, text) = (format!("action/{}", proposal.key), |name| {
            proposal.payload.get(name).and_then(Value::as_str).unwrap_or_default()
        });
        if proposal.operation.operation == "take_turn" {
            return self.ask_for_turn(case, text("name")).await;
        }
        if let Some(earlier) = self.case_of_mark(&mark).await? {
            return Ok(json!({ "case": earlier }));
        }
        if proposal.operation.operation == "open_case" {
            let parent = self.continue_case(&desk, |draft| Ok(draft.state.clone())).await?;
            let input = proposal.payload.get("input").cloned().unwrap_or_default();
            return Ok(json!({ "case": self.open_child(&parent, text("character"), input, &mark).await? }));
        }
        self.continue_case(&desk, |draft| {
            put_mark(&mut draft.batch, &mark, Some(case));
            if proposal.operation.operation == "assign" {
                return draft.assign_to(Some(text("to")), Id::NOBODY).map(|()| json!({ "case": case }));
            }
            if proposal.operation.operation == "set_deadline" {
                let within = countersign_packages::parse_duration(&json!(text("within")));
                let due_at =
                    draft.state.opened_at + within.ok_or_else(|| Error::invalid("within", "is too long"))?;
                draft.set_deadline(due_at);
                return Ok(json!({ "case": case }));
            }
            let reads = |person| {
                self.policy.could_read(Principal::on_the_web(draft.directory, person), draft.state.facts())
            };
            let people: Vec<_> = draft
                .directory
                .members(text("group"))
                .filter(|person| reads(person))
                .map(|person| person.id)
                .collect();
            if people.is_empty() {
                return Err(Error::invalid("group", "has nobody who may read this case"));
            }
            draft.log("case.people_told", json!({ "people": people }), []);
            draft.notify(people, NoticeKind::Told);
            Ok(json!({ "case": case }))
        })
        .await
    }

    async fn open_child(
        &self,
        parent: &crate::cases::CaseState,
        slug: &str,
        input: Value,
        mark: &str,
    ) -> Result<Id> {
        let directory = self.directory().await?;
        let installed = directory
            .characters
            .get(slug)
            .filter(|installed| installed.on)
            .ok_or_else(|| Error::invalid("character", "is not on"))?;
        installed
            .package
            .character
            .input
            .check(&input)
            .map_err(|errors| Error::Invalid(errors.under("input")))?;
        let generation = parent.parent.map_or(1, |(_, generation)| generation + 1);
        if generation > MOST_GENERATIONS {
            return Err(Error::TooLarge(format!("Cases may open each other only {MOST_GENERATIONS} deep.")));
        }
        let beginning = Beginning { slug, opened_by: parent.opened_by, input, ..Beginning::default() };
        let proof = self.policy.engine();
        let opened = self.begin_case(&directory, &proof, beginning, |draft| {
            let id = draft.state.id;
            draft.state.parent = Some((parent.id, generation));
            draft.inherit_doubt(parent);
            draft.state.makers.extend(parent.everyone_who_typed());
            draft.restrict(parent.restrictions.iter().cloned());
            put_mark(&mut draft.batch, mark, Some(id));
            self.note_copy(&mut draft.batch, &parent.id.to_string(), id);
            draft.advance(countersign_engine::Event::Opened)
        });
        match opened.await {
            Err(Error::Store(StoreError::Conflict)) => {
                self.case_of_mark(mark).await?.ok_or(StoreError::Conflict.into())
            }
            opened => opened,
        }
    }
}
