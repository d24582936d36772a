use countersign_blocks::Risk;
use countersign_types::Schema;
use indexmap::IndexMap;
use semver::VersionReq;
use serde_json::Value;

use super::node::{Node, all, optional};
use crate::{
    Autonomy, Character, Groups, Privacy, RiskLimits, SettingsSchema, diagnostic::suggest, expr::Language,
};

const KEYS: [&str; 12] = [
    "slug",
    "name",
    "version",
    "description",
    "title",
    "deadline",
    "blocks",
    "risk",
    "groups",
    "privacy",
    "input",
    "channels",
];

/// The parts that a workflow is checked against. Each is `None` if it has errors of its own.
#[derive(Default)]
pub(super) struct Declared {
    pub blocks: Option<IndexMap<String, VersionReq>>,
    pub risk: Option<RiskLimits>,
    pub input: Option<Schema>,
}

pub(super) fn read(
    root: Node<'_>,
    language: &Language,
    settings: Option<&SettingsSchema>,
    declared: &mut Declared,
) -> Option<Character> {
    let root = root.with_keys(&KEYS)?;
    if let Some(node) = root.get("channels") {
        node.warn("`channels` is not used", "A channel names its `character` in the connector's settings.");
    }
    let slug = root.need("slug").and_then(|node| node.name("-_"));
    let name = root.need("name").and_then(|node| node.text());
    let version = root.need("version").and_then(|node| node.version());
    let description = root.need("description").and_then(|node| node.text());
    let groups = root.need("groups").and_then(groups);
    let privacy = optional(root.get("privacy"), privacy);
    *declared = Declared {
        blocks: optional(root.get("blocks"), pins).map(Option::unwrap_or_default),
        risk: root.need("risk").and_then(risk),
        input: root.need("input").and_then(|node| node.object_schema()),
    };
    let title = optional(root.get("title"), |node| {
        node.text()?;
        node.template(language, &|node, path| match (path.split_first(), &declared.input) {
            (Some((name, [field, ..])), _) if name == "case" && field == "files" => {}
            (Some((name, _)), _) if name != "input" => {
                node.error(format!("a title cannot use `{name}`"), suggest(name, ["input", "case.files"]));
            }
            (Some((name, fields)), Some(input)) => node.check_fields(name, input.json(), fields),
            _ => {}
        })
    });
    let deadline = optional(root.get("deadline"), |node| {
        node.duration(language, &|node, path| {
            let Some((name, fields)) = path.split_first() else { return };
            let schema = match name.as_str() {
                "input" => declared.input.as_ref(),
                "settings" => settings.map(|settings| &settings.schema),
                _ => node
                    .refuse(format!("a deadline cannot use `{name}`"), suggest(name, ["input", "settings"])),
            };
            schema.inspect(|schema| node.check_fields(name, schema.json(), fields));
        })
    });
    Some(Character {
        slug: slug?.to_owned(),
        name: name?.to_owned(),
        version: version?,
        description: description?.trim().to_owned(),
        blocks: declared.blocks.clone()?,
        risk: declared.risk?,
        groups: groups?,
        privacy: privacy?.unwrap_or_default(),
        input: declared.input.clone()?,
        title: title?,
        deadline: deadline?,
    })
}

fn pins(node: Node<'_>) -> Option<IndexMap<String, VersionReq>> {
    all(node.fields()?.into_iter().map(|(name, pin)| {
        // Unquoted, `1.10` has already become the number 1.1.
        let wanted = match pin.value {
            Value::String(text) => text.parse().ok(),
            Value::Number(major) if major.is_u64() => major.to_string().parse().ok(),
            _ => None,
        };
        let wanted = wanted
            .or_else(|| pin.refuse("this is not a version to pin", r#"Write it in quotes: "1" or "1.2"."#));
        Some((name.to_owned(), wanted?))
    }))
}

fn risk(node: Node<'_>) -> Option<RiskLimits> {
    let node = node.with_keys(&["highest", "autonomy"])?;
    let highest = node.need("highest").and_then(|node| node.choice("risk", &Risk::ALL, Risk::as_str));
    let autonomy =
        node.need("autonomy").and_then(|node| node.choice("autonomy", &Autonomy::ALL, Autonomy::as_str));
    Some(RiskLimits { highest: highest?, autonomy: autonomy? })
}

fn privacy(node: Node<'_>) -> Option<Privacy> {
    let node = node.with_keys(&["retention_days", "local_models_only"])?;
    let days = optional(node.get("retention_days"), |node| {
        let days = node.value.as_u64().and_then(|days| u32::try_from(days).ok());
        days.filter(|&days| days <= Privacy::MOST_DAYS).or_else(|| {
            let advice = format!("Give a whole number up to {}, or 0 to keep cases.", Privacy::MOST_DAYS);
            node.refuse("this is not a number of days", advice)
        })
    });
    let local = optional(node.get("local_models_only"), |node| node.flag());
    Some(Privacy { retention_days: days?.unwrap_or(0), local_models_only: local?.unwrap_or(false) })
}

fn groups(node: Node<'_>) -> Option<Groups> {
    let node = node.with_keys(&["staff", "approvers"])?;
    let [staff, approvers] = ["staff", "approvers"].map(|key| {
        let node = node.need(key)?;
        match node.name("-_")? {
            name @ ("admins" | "auditors") => node.refuse(
                format!("`{name}` is a role of the platform, which gives no right to work on cases"),
                "Name a group of the package's own, and add people to it.",
            ),
            name => Some(name.to_owned()),
        }
    });
    Some(Groups { staff: staff?, approvers: approvers? })
}
