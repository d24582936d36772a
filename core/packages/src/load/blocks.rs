//! Resolves the blocks and skills that a package names.

use std::{collections::BTreeMap, sync::Arc};

use countersign_blocks::Operation;
use indexmap::IndexMap;
use semver::VersionReq;

use super::{
    document::{Document, Report},
    library::Library,
    node::Node,
    skill,
};
use crate::{Environment, Files, OperationRef, Skill, diagnostic::suggest};

/// Holds the copies of shared skills. No author's file is here, because dot files are never read.
pub(super) const SHARED: &str = ".shared/";
const OWN: &str = "skills/";
pub(super) const SKILL_FILE: &str = "/skill.yaml";

pub(super) struct Blocks<'a> {
    env: &'a Environment,
    /// `None` if they have errors of their own.
    pins: Option<&'a IndexMap<String, VersionReq>>,
    /// By the name that a step uses; `None` for a skill with errors.
    skills: BTreeMap<String, Option<Arc<Skill>>>,
}

impl<'a> Blocks<'a> {
    pub fn read(
        files: &Files,
        env: &'a Environment,
        pins: Option<&'a IndexMap<String, VersionReq>>,
        report: &Report,
    ) -> Self {
        let library = Library::read(files, report);
        let skills = files.iter().filter_map(|(file, text)| {
            let folder = file.strip_suffix(SKILL_FILE)?;
            let own = || folder.starts_with(OWN).then(|| format!("./{folder}"));
            let name = folder.strip_prefix(SHARED).map(str::to_owned).or_else(own)?;
            let skill = Document::yaml(file, text, report)
                .and_then(|skill| skill::read(skill.root(), folder, &library));
            Some((name, skill.map(Arc::new)))
        });
        let skills: BTreeMap<_, _> = skills.collect();
        if let Some(names) =
            skills.values().map(|skill| Some(skill.as_ref()?.name.as_str())).collect::<Option<Vec<_>>>()
        {
            library.check_all_is_used(&names);
        }
        Self { env, pins, skills }
    }

    /// `list` is `blocks:` in `character.yaml`.
    pub fn check_pins(&self, list: &Node<'_>) {
        for (name, wanted) in self.pins.into_iter().flatten() {
            let Some(pin) = list.get(name) else { continue };
            let version = match (self.skills.get(name), self.env.catalog.get(name)) {
                (Some(Some(skill)), _) => &skill.version,
                (Some(None), _) => continue,
                (None, Some(manifest)) => &manifest.version,
                (None, None) => {
                    let known = self.env.catalog.keys().map(String::as_str).chain(self.shared_skills());
                    pin.key_error(format!("this installation has no block `{name}`"), suggest(name, known));
                    continue;
                }
            };
            if !wanted.matches(version) {
                let advice = format!(
                    "Check that the package works with it, then pin \"{}.{}\".",
                    version.major, version.minor
                );
                pin.error(
                    format!("`{name}` is pinned to {wanted}, but its version here is {version}"),
                    advice,
                );
            }
        }
    }

    pub fn operation(&self, node: &Node<'_>) -> Option<(OperationRef, &'a Operation)> {
        let text = node.text()?;
        let Some((block, name)) = text.split_once('.') else {
            return node.refuse(
                format!("`{text}` names no operation"),
                "Write `block.operation`, like `webhook.post`.",
            );
        };
        let Some(manifest) = self.env.catalog.get(block) else {
            return node.refuse(
                format!("this installation has no block `{block}`"),
                suggest(block, self.env.catalog.keys()),
            );
        };
        if self.is_unpinned(block) {
            unpinned(node, block, manifest.version.major);
        }
        let operation = manifest.operations.get(name).or_else(|| {
            node.refuse(
                format!("`{block}` has no operation `{name}`"),
                suggest(name, manifest.operations.keys()),
            )
        })?;
        Some((OperationRef { block: block.to_owned(), operation: name.to_owned() }, operation))
    }

    pub fn skill(&self, node: &Node<'_>) -> Option<Arc<Skill>> {
        let name = node.text()?.trim_end_matches('/');
        match self.skills.get(name) {
            Some(skill) => return skill.clone(),
            None if self.is_unpinned(name) && self.shared_skills().any(|shared| shared == name) => {
                unpinned(node, name, 1)
            }
            None => {
                let own = format!("./{OWN}{name}");
                let meant = if self.skills.contains_key(&own) { &own } else { name };
                let own = self.skills.keys().map(String::as_str).filter(|known| known.starts_with("./"));
                node.error(
                    format!("there is no skill `{name}`"),
                    suggest(meant, own.chain(self.shared_skills())),
                );
            }
        }
        None
    }

    fn is_unpinned(&self, name: &str) -> bool {
        self.pins.is_some_and(|pins| !pins.contains_key(name))
    }

    fn shared_skills(&self) -> impl Iterator<Item = &str> {
        self.env.shared_skills.keys().filter_map(|file| file.strip_suffix(SKILL_FILE))
    }
}

fn unpinned(node: &Node<'_>, name: &str, major: u64) {
    node.error(
        format!("`{name}` is not pinned"),
        format!("Add `{name}: \"{major}\"` to `blocks:` in character.yaml."),
    );
}
