//! People look at a sample of the actions that ran by themselves. Their objections lower autonomy.

use countersign_blocks::Risk;
use countersign_packages::Autonomy;
use countersign_store::{
    Cell,
    Column::{Int, Text},
    OnConflict, Table,
};
use countersign_types::{Digest, Entropy, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    ActionState, Actor, Chosen, Error, InboxFilter, ItemId, NoticeKind, Page, PageRequest, Platform, Result,
    SettingsEdit,
    approvals::{Action, MOST_COMMENT_CHARACTERS, Proposal},
    cases::{Case, CaseState, Draft},
    inbox::{Kind, Listed, Listing},
    policy::{ADMINS, CaseFacts, ENGINE},
};

/// The rate of objections is that of the latest checks.
const LATEST: u64 = 20;
/// One objection may be a slip.
const FEWEST_OBJECTIONS: usize = 2;

static SPOT_CHECKS: Table = Table {
    name: "spot_checks",
    columns: &[Text("id"), Text("slug"), Text("risk"), Int("settings"), Int("checked_at"), Int("objected")],
    key_columns: 1,
    on_conflict: OnConflict::Keep,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SpotCheck {
    /// The version under which the action was proposed.
    settings: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) verdict: Option<Finding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Finding {
    by: Id,
    pub objection: Option<Digest>,
}

#[derive(Debug, Clone)]
pub enum SpotCheckView {
    Open { may_check: bool },
    Checked { by: String, objection: Option<String> },
}

#[derive(Debug, Clone)]
pub struct SpotCheckRow {
    pub id: ItemId,
    pub title: String,
    pub case_title: String,
    pub character_name: String,
    pub proposed_at: Timestamp,
}

impl Action {
    pub fn spot_check_listing(&self) -> Option<Listing> {
        let is_open = self.spot_check.as_ref()?.verdict.is_none();
        (is_open && self.is_waived() && self.state == ActionState::Confirmed).then(|| {
            Listing::new(Kind::SpotCheck, &self.step, self.risk.as_str(), self.digest, &self.waiting)
        })
    }
}

impl Draft<'_> {
    /// By chance, so that nothing in a case can tell whether it will be looked at.
    pub fn draw_spot_check(&self) -> Option<SpotCheck> {
        let today = self.today()?;
        let is_drawn =
            u32::from_le_bytes(Entropy::random().bytes()) % 100 < today.oversight.spot_check_percent;
        is_drawn.then_some(SpotCheck { settings: today.settings_version, verdict: None })
    }
}

impl Platform {
    pub fn checks_any_character(&self, actor: &Actor) -> bool {
        let mut characters = actor.directory().characters.listings();
        characters.any(|today| actor.person().groups.contains(&today.oversight.approvers))
    }

    /// Those that wait for someone who approves what the actor does, oldest first.
    pub async fn spot_checks(
        &self,
        actor: &Actor,
        filter: &InboxFilter,
        page: &PageRequest,
    ) -> Result<Page<SpotCheckRow>> {
        let approves = |case: CaseFacts<'_>| self.policy.may_teach(actor, case).is_ok();
        let mine = InboxFilter { mine: true, ..filter.clone() };
        let Page { items, next } = self.listed(actor, Kind::SpotCheck, &mine, page, approves).await?;
        let row = |listed: Listed| {
            Ok(SpotCheckRow {
                id: listed.id,
                title: self
                    .action_title(&Proposal::deserialize(&*listed.content)?.operation, &listed.step_title),
                character_name: actor.directory().character_name(&listed.slug),
                case_title: listed.case_title,
                proposed_at: listed.created_at,
            })
        };
        Ok(Page { items: items.into_iter().map(row).collect::<Result<_>>()?, next })
    }

    pub(crate) fn view_spot_check(
        &self,
        actor: &Actor,
        case: &Case,
        id: ItemId,
    ) -> Result<Option<SpotCheckView>> {
        let action = case.state.action(id.serial)?;
        Ok(match action.spot_check.as_ref().and_then(|check| check.verdict.as_ref()) {
            Some(Finding { by, objection }) => Some(SpotCheckView::Checked {
                by: actor.directory().name_of(*by),
                objection: objection.map(|words| case.read(words)).transpose()?,
            }),
            None => action.spot_check_listing().map(|_| SpotCheckView::Open {
                may_check: self.may_decide(actor, &case.state, id.serial).is_ok(),
            }),
        })
    }

    /// Returns the mode that the character fell to, if this made it fall.
    pub async fn spot_check(
        &self,
        actor: &Actor,
        id: ItemId,
        objection: Option<&str>,
    ) -> Result<Option<Autonomy>> {
        let objection = objection.map(str::trim);
        if objection.is_some_and(|words| !(1..=MOST_COMMENT_CHARACTERS).contains(&words.chars().count())) {
            let why = format!("must say what was wrong, in up to {MOST_COMMENT_CHARACTERS} characters");
            return Err(Error::invalid("objection", why));
        }
        let authorize = |actor: &Actor, state: &CaseState| self.may_decide(actor, state, id.serial);
        let recorded = self.change_case(actor, id.case, authorize, |draft, actor, _| {
            let action = draft.state.action(id.serial)?;
            let (slug, risk) = (draft.state.slug.clone(), action.risk);
            let is_open = action.spot_check_listing().is_some();
            // Until the action has run, nobody can tell whether it was drawn.
            let check = action.spot_check.as_ref().filter(|check| is_open || check.verdict.is_some());
            let settings = check.ok_or(Error::NotFound("spot check"))?.settings;
            if is_open {
                let objection = objection.map(|words| draft.put_text(words));
                let verdict = Some(Finding { by: actor.id(), objection });
                draft.state.action_mut(id.serial)?.spot_check = Some(SpotCheck { settings, verdict });
                let facts = json!({ "action": id.serial, "objected": objection.is_some() });
                draft.log_act("action.checked", facts, objection);
                let (at, objected) = (draft.now.micros().into(), i64::from(objection.is_some()).into());
                let row = [
                    Cell::text(id),
                    slug.as_str().into(),
                    risk.as_str().into(),
                    (settings as i64).into(),
                    at,
                    objected,
                ];
                draft.batch.put(&SPOT_CHECKS, row);
            }
            Ok((is_open, slug, risk))
        });
        let (was_open, slug, risk) = recorded.await?;
        // Also for a repeated request, since a crash may have come between the two commits.
        let fallen = self.lower_if_objected_to(id.case, &slug, risk).await?;
        if was_open { Ok(fallen) } else { Err(Error::Stale("This was already checked.".to_owned())) }
    }

    /// Only checks of actions since the mode was last set count, so raising it again is a fresh start.
    async fn lower_if_objected_to(&self, case: Id, slug: &str, risk: Risk) -> Result<Option<Autonomy>> {
        let directory = self.directory().await?;
        let since = directory.settings.get(slug).map_or(0, |settings| settings.autonomy_set_in());
        let mut latest = Query::select();
        latest.column("objected").from(SPOT_CHECKS.name).order_by("checked_at", Order::Desc).limit(LATEST);
        latest.and_where(Expr::col("slug").eq(slug).and(Expr::col("risk").eq(risk.as_str())));
        let latest = self.store.fetch(latest.and_where(Expr::col("settings").gte(since as i64))).await?;
        let objections = latest.iter().filter(|row| row.int(0).is_ok_and(|objected| objected != 0)).count();
        let allowed = directory.require_character(slug)?.oversight.objection_percent as usize;
        if objections < FEWEST_OBJECTIONS || objections * 100 <= allowed * latest.len() {
            return Ok(None);
        }
        let lower =
            Autonomy::ALL.into_iter().filter(|mode| !mode.covers(risk)).max().unwrap_or(Autonomy::Paired);
        let changes = Chosen {
            oversight: [("autonomy".to_owned(), json!(lower))].into_iter().collect(),
            ..Chosen::default()
        };
        let edit = SettingsEdit::on_the_latest(slug, changes);
        self.amend(ENGINE, |directory, amendment| {
            let oversight = &directory.require_character(slug)?.oversight;
            if oversight.autonomy <= lower {
                return Ok(None);
            }
            edit.check(directory)?.apply(amendment)?;
            let facts =
                json!({ "character": slug, "to": lower, "objections": objections, "checks": latest.len() });
            amendment.log("autonomy.lowered", None, facts);
            let about = format!("{slug}/{}", amendment.now.micros());
            for person in directory.members(ADMINS).chain(directory.members(&oversight.approvers)) {
                let kind = NoticeKind::AutonomyLowered.as_str();
                self.put_notice(
                    &mut amendment.batch,
                    directory,
                    (person.id, kind, &about),
                    case,
                    amendment.now,
                );
            }
            Ok(Some(lower))
        })
        .await
    }
}
