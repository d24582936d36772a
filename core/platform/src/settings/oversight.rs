//! The settings that every character has: who oversees it, and how closely.

use std::time::Duration;

use countersign_packages::{Autonomy, Control, Outline, Package, Privacy};
use countersign_types::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Oversight {
    /// Whether new cases may be opened.
    pub enabled: bool,
    pub autonomy: Autonomy,
    /// Of the actions that run by themselves, how many people look at afterwards.
    pub spot_check_percent: u32,
    /// Autonomy falls when they object to more than this.
    pub objection_percent: u32,
    pub staff: String,
    pub approvers: String,
    /// For a very small team. It never applies to `critical` actions.
    pub makers_may_approve: bool,
    /// Each of these is off at 0.
    pub remind_after_hours: u32,
    pub escalate_after_hours: u32,
    pub expire_after_hours: u32,
    /// Ends the first reply to someone who wrote in.
    pub ai_notice: String,
    /// A closed case is erased this long after its last change. Off at 0.
    pub retention_days: u32,
    pub local_models_only: bool,
}

impl Oversight {
    /// The package's defaults with what admins stored, within the package's ceiling.
    pub fn of(character: &Outline, configured: bool, stored: Option<&Map<String, Value>>) -> Result<Self> {
        let defaults = Self {
            enabled: configured,
            autonomy: Autonomy::Solo,
            spot_check_percent: 5,
            objection_percent: 10,
            staff: character.groups.staff.clone(),
            approvers: character.groups.approvers.clone(),
            makers_may_approve: false,
            remind_after_hours: 24,
            escalate_after_hours: 72,
            expire_after_hours: 0,
            ai_notice: "AI helps us to handle requests such as yours. People make the decisions.".to_owned(),
            retention_days: character.privacy.retention_days,
            local_models_only: character.privacy.local_models_only,
        };
        let chosen: Self = serde_json::from_value(super::overlay(serde_json::to_value(defaults)?, stored))?;
        let local_models_only = chosen.local_models_only || character.privacy.local_models_only;
        Ok(Self { autonomy: chosen.autonomy.min(character.risk.autonomy), local_models_only, ..chosen })
    }

    pub fn schema(package: &Package) -> Result<Schema> {
        Schema::compile(Self::outline(package)).map_err(|error| Error::Internal(error.to_string()))
    }

    pub(super) fn outline(package: &Package) -> Value {
        let modes: Vec<_> =
            Autonomy::ALL.into_iter().filter(|&mode| mode <= package.character.risk.autonomy).collect();
        let group = |title| {
            let reserved = json!({ "enum": ["admins", "auditors"] });
            json!({ "title": title, "type": "string", "pattern": "^[a-z0-9_-]+$", "maxLength": 64, "not": reserved })
        };
        let hours = |title| json!({ "title": title, "description": "0 means never.", "type": "integer", "minimum": 0, "maximum": 8760 });
        let modes_mean = "In paired, every action waits. In solo, low-risk ones run by themselves, and in autopilot medium-risk ones too.";
        let makers_mean = "Lets the person who opened a case approve its high-risk actions. Each such approval is marked in the ledger.";
        let retention_means = "A closed case is erased for good this many days after its last change, unless it is under legal hold. 0 means never.";
        let local_means = "A step whose model is not marked local goes to a local fallback, or to a person.";
        let percent = |title, means| json!({ "title": title, "description": means, "type": "integer", "minimum": 0, "maximum": 100 });
        let properties = json!({
            "enabled": { "title": "Takes new cases", "type": "boolean" },
            "autonomy": { "title": "Autonomy", "description": modes_mean, "type": "string", "enum": modes },
            "spot_check_percent": percent("Percent to spot-check", "Approvers look at this share of the actions that ran by themselves."),
            "objection_percent": percent("Percent of objections allowed", "Above this share of the last 20 spot checks, autonomy falls by itself."),
            "staff": group("Staff group"),
            "approvers": group("Approver group"),
            "makers_may_approve": { "title": "Makers may approve", "description": makers_mean, "type": "boolean" },
            "remind_after_hours": hours("Hours before a reminder"),
            "escalate_after_hours": hours("Hours before escalation"),
            "ai_notice": { "title": "Notice in the first reply", "type": "string", "minLength": 10, "maxLength": 500 },
            "expire_after_hours": hours("Hours before an approval expires"),
            "retention_days": { "title": "Days to keep closed cases", "description": retention_means, "type": "integer", "minimum": 0, "maximum": Privacy::MOST_DAYS },
            "local_models_only": { "title": "Local models only", "description": local_means, "type": "boolean" },
        });
        let required: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
        json!({ "type": "object", "additionalProperties": false, "required": required, "properties": properties })
    }

    /// The stricter direction of a setting that [`Oversight::loosenings`] watches.
    pub fn control(name: &str) -> Option<Control> {
        match name {
            "autonomy" | "expire_after_hours" | "objection_percent" => Some(Control::Lower),
            "staff" | "approvers" => Some(Control::None),
            "makers_may_approve" => Some(Control::False),
            "retention_days" | "spot_check_percent" => Some(Control::Higher),
            "local_models_only" => Some(Control::True),
            _ => None,
        }
    }

    pub fn loosenings(&self, after: &Self) -> Vec<String> {
        let changes = [
            (
                after.autonomy > self.autonomy,
                format!("Autonomy rises from {} to {}.", self.autonomy, after.autonomy),
            ),
            (
                after.spot_check_percent < self.spot_check_percent,
                "Fewer actions are spot-checked.".to_owned(),
            ),
            (
                after.objection_percent > self.objection_percent,
                "It takes more objections to lower autonomy.".to_owned(),
            ),
            (after.staff != self.staff, format!("The staff group becomes {}.", after.staff)),
            (after.approvers != self.approvers, format!("The approver group becomes {}.", after.approvers)),
            (
                after.makers_may_approve && !self.makers_may_approve,
                "Makers may approve high-risk actions.".to_owned(),
            ),
            (
                never_is_longest(after.expire_after_hours) > never_is_longest(self.expire_after_hours),
                "Approvals stay valid for longer.".to_owned(),
            ),
            (
                never_is_longest(after.retention_days) < never_is_longest(self.retention_days),
                format!(
                    "Closed cases are erased {} days after their last change, old ones at once.",
                    after.retention_days
                ),
            ),
            (self.local_models_only && !after.local_models_only, "Cases may go to hosted models.".to_owned()),
        ];
        changes.into_iter().filter_map(|(loosens, sentence)| loosens.then_some(sentence)).collect()
    }
}

pub fn hours(count: u32) -> Option<Duration> {
    (count > 0).then(|| Duration::from_secs(u64::from(count) * 3600))
}

/// For comparing periods in which 0 means never.
pub(super) fn never_is_longest(period: u32) -> u32 {
    period.wrapping_sub(1)
}
