//! What a person sees and does while the gateway is held after a restore.

use countersign_packages::{Package, StepKind};
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde_json::json;

use super::{Restore, Standing, doubt::outlasts_a_restore};
use crate::{
    ActionState, Actor, CaseStatus, Error, Operator, Page, PageRequest, Platform, Result,
    authority::{Directory, Grant},
    cases::{CaseState, workflow_of},
    policy::COMMAND_LINE,
    tables::CASES,
};

/// It shows no content, since admins may not read cases.
#[derive(Debug, Clone)]
pub struct Recovery {
    /// Changes when another node shows that more was lost.
    pub id: Id,
    pub noticed_at: Timestamp,
    /// About when the lost time begins.
    pub last_change: Option<Timestamp>,
    /// How many entries the database was found with.
    pub found: u64,
    /// How many the lost history had, if a witness file says so.
    pub reached: Option<u64>,
    /// The open ones, oldest first.
    pub cases: Page<CaseInDoubt>,
}

#[derive(Debug, Clone)]
pub struct CaseInDoubt {
    pub id: Id,
    pub character: String,
    pub opened_at: Timestamp,
    /// Whether someone has found that nothing was sent for it.
    pub cleared: bool,
    pub suspects: Vec<Suspect>,
}

/// An action that may have been sent in the lost time.
#[derive(Debug, Clone)]
pub struct Suspect {
    pub step: String,
    pub operation: String,
    /// `None` if it was not yet proposed.
    pub state: Option<ActionState>,
    /// What the idempotency key that the service saw begins with.
    pub key: String,
}

fn suspects(state: &CaseState, package: &Package) -> Vec<Suspect> {
    use ActionState::*;
    let unsettled = state.actions.iter().filter(|(_, action)| {
        matches!(action.state, Pending | Approved | Sending | Unknown | Failed)
            && outlasts_a_restore(&action.operation)
    });
    let proposed = unsettled.map(|(&serial, action)| Suspect {
        step: action.step.to_string(),
        operation: action.operation.to_string(),
        state: Some(action.state),
        key: state.item(serial).to_string(),
    });
    // A step inside a loop has no run under its own id, so it is listed for as long as the case is open.
    let ahead = workflow_of(package, state).all_steps().filter_map(|step| match &step.kind {
        StepKind::Action(spec)
            if outlasts_a_restore(&spec.operation) && state.run.get(&step.id.clone().into()).is_none() =>
        {
            Some(Suspect {
                step: step.id.clone(),
                operation: spec.operation.to_string(),
                state: None,
                key: state.id.to_string(),
            })
        }
        _ => None,
    });
    proposed.chain(ahead).collect()
}

/// `seen` keeps a page from deciding about a restore that it did not show.
fn under_review(directory: &Directory, seen: Option<Id>) -> Result<&Restore> {
    match directory.restore_under_review() {
        None => Err(Error::Stale("No restore is waiting to be gone through.".to_owned())),
        Some(restore) if seen.is_some_and(|seen| seen != restore.id) => {
            Err(Error::Stale("A node has shown that more was lost. Go through the cases again.".to_owned()))
        }
        Some(restore) => Ok(restore),
    }
}

impl Platform {
    /// For the notice on an admin's pages.
    pub fn is_held_after_restore(&self, actor: &Actor) -> bool {
        self.is_admin(actor) && actor.directory().is_held_after_restore()
    }

    /// `None` unless the gateway is held after a restore.
    pub async fn recovery(&self, actor: &Actor, page: &PageRequest) -> Result<Option<Recovery>> {
        self.policy.may_administer(actor)?;
        self.view_recovery(actor.directory(), page).await
    }

    /// Says for each case whether nothing was sent for it in the lost time, or whether that is in doubt.
    pub async fn clear_after_restore(&self, actor: &Actor, restore: Id, cases: &[(Id, bool)]) -> Result<()> {
        self.clear_as(self.policy.may_administer(actor)?.by(), Some(restore), cases).await
    }

    /// Repeats the erasures, records the gap and lets the gateway go on.
    pub async fn release_after_restore(&self, actor: &Actor, restore: Id) -> Result<()> {
        self.release_as(self.policy.may_administer(actor)?.by(), Some(restore)).await?;
        let platform = self.clone();
        self.queue.until_stopped(async move {
            if let Err(error) = platform.question_open_cases().await {
                tracing::warn!(%error, "some actions in doubt will go to people only when their case next moves");
            }
        });
        Ok(())
    }

    async fn view_recovery(&self, directory: &Directory, page: &PageRequest) -> Result<Option<Recovery>> {
        let Some(restore) = directory.restore_under_review() else {
            if directory.went_back {
                directory.require_intact()?;
                return Err(Error::Stale(
                    "The restore has only just been noticed. Try again in a moment.".to_owned(),
                ));
            }
            return Ok(None);
        };
        let Page { items: states, next } = self.open_cases(page).await?;
        let mut items = Vec::new();
        for state in states {
            items.push(CaseInDoubt {
                id: state.id,
                character: directory.character_name(&state.slug),
                opened_at: state.opened_at,
                cleared: !state.is_in_doubt(restore),
                suspects: suspects(&state, &*self.package(state.package).await?),
            });
        }
        let Restore { id, noticed_at, last_change, ref loss, .. } = *restore;
        let (found, reached) = (loss.found, loss.reached());
        Ok(Some(Recovery { id, noticed_at, last_change, found, reached, cases: Page { items, next } }))
    }

    /// Leaves out a case that fails its seal, which can send nothing.
    async fn open_cases(&self, page: &PageRequest) -> Result<Page<CaseState>> {
        let (rows, after) = (page.rows()?, page.after(|cursor| cursor.parse::<Id>().ok())?);
        let mut query = Query::select();
        query
            .columns(["id", "version", "state", "seal"])
            .from(CASES.name)
            .and_where(
                Expr::col("status")
                    .is_not_in([CaseStatus::Done, CaseStatus::Cancelled].map(CaseStatus::as_str)),
            )
            .and_where(Expr::col("id").gt(after.map(|id| id.to_string()).unwrap_or_default()))
            .order_by("id", Order::Asc)
            .limit(rows as u64 + 1);
        let found = self.store.fetch(&query).await?;
        let Page { items: found, next } =
            Page::cut(found, rows, |row| row.text(0).unwrap_or_default().to_owned());
        let mut items = Vec::new();
        for row in found {
            items.extend(self.unseal_state(row.parse(0)?, row.int(1)?, row.text(2)?, row.bytes(3)?).ok());
        }
        Ok(Page { items, next })
    }

    async fn clear_as(&self, by: &str, seen: Option<Id>, cases: &[(Id, bool)]) -> Result<()> {
        under_review(&*self.directory().await?, seen)?;
        for &(case, cleared) in cases {
            self.continue_case(&self.desks.of(case), |draft| {
                let restore = under_review(draft.directory, seen)?;
                if cleared && draft.state.is_in_older_doubt(restore) {
                    return Err(Error::Stale(format!(
                        "The case {case} is still in doubt from an earlier restore, so it cannot be ticked."
                    )));
                } else if draft.state.is_in_doubt(restore) == cleared {
                    draft.state.after_restore = Some(Standing::new(restore, cleared));
                    draft.log_for(by, "case.checked_after_restore", json!({ "nothing_sent": cleared }));
                }
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    async fn release_as(&self, by: &str, seen: Option<Id>) -> Result<()> {
        self.notice_restore(&mut None).await?;
        self.amend(by, |directory, amendment| {
            let restore = under_review(directory, seen)?;
            self.ledger.record(&mut amendment.batch, &[restore.loss.entry(amendment.now, by)]);
            amendment.log("restore.released", None, json!({ "restore": restore.id }));
            amendment.put(Grant::Restore(Restore { released_at: Some(amendment.now), ..restore.clone() }));
            Ok(())
        })
        .await?;
        Ok(self.ledger.seal().await.map(drop)?)
    }

    /// Any change would do it. This spares approvers an action that is then put in doubt.
    async fn question_open_cases(&self) -> Result<()> {
        let mut page = PageRequest { limit: Some(usize::MAX), cursor: None };
        loop {
            let Page { items, next } = self.open_cases(&page).await?;
            for state in items {
                match self.continue_case(&self.desks.of(state.id), |_| Ok(())).await {
                    Err(error @ Error::Store(_)) => return Err(error),
                    Err(error) => {
                        tracing::warn!(case = %state.id, %error, "a case cannot go on after the restore")
                    }
                    Ok(()) => {}
                }
            }
            let Some(next) = next else { return Ok(()) };
            page.cursor = Some(next);
        }
    }
}

impl Operator {
    pub async fn recovery(&self, page: &PageRequest) -> Result<Option<Recovery>> {
        self.0.view_recovery(&*self.0.directory().await?, page).await
    }

    pub async fn clear_after_restore(&self, cases: &[(Id, bool)]) -> Result<()> {
        self.0.clear_as(COMMAND_LINE, None, cases).await
    }

    pub async fn release_after_restore(&self) -> Result<()> {
        self.0.release_as(COMMAND_LINE, None).await?;
        self.0.question_open_cases().await
    }
}
