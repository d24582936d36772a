//! `guides/`, `corpus/` and `evals/`, at the top of a package or in a skill's folder.

use countersign_types::Digest;

use super::{
    checks::check,
    document::{Document, Report},
    node::{Node, optional},
};
use crate::{Files, Rule, Skill, diagnostic::suggest};

const GUIDES: &str = "guides/";
const CORPUS: &str = "corpus/";
const EVALS: &str = "evals/";

pub(super) struct Library<'a> {
    files: &'a Files,
    report: &'a Report,
    /// Those at the top, which name their skills.
    guides: Vec<Document<'a>>,
}

impl<'a> Library<'a> {
    pub fn read(files: &'a Files, report: &'a Report) -> Self {
        Self { files, report, guides: guides_in("", files, report) }
    }

    /// A guide or an eval for a misspelt skill would silently not apply.
    pub fn check_all_is_used(&self, skills: &[&str]) {
        for node in self.guides.iter().filter_map(|guide| guide.root().need("skills")?.items()).flatten() {
            if let Some(name) = node.text().filter(|name| !skills.contains(name)) {
                node.error(format!("there is no skill `{name}`"), suggest(name, skills));
            }
        }
        let names = || skills.iter().map(|skill| format!("{EVALS}{skill}.jsonl"));
        for (file, _) in under(self.files, EVALS).filter(|(file, _)| !names().any(|name| name == **file)) {
            self.report.error(file, (1, 1), "these examples are for no skill", suggest(file, names()));
        }
    }

    pub fn equip(&self, skill: &mut Skill, folder: &str, root: &Node<'_>) {
        let folder = format!("{folder}/");
        let names_it = |guide: &&Document<'_>| {
            guide
                .value
                .get("skills")
                .and_then(|names| names.as_array())
                .is_some_and(|names| names.iter().any(|name| *name == *skill.name))
        };
        let (own, named) = (
            guides_in(&folder, self.files, self.report),
            Vec::from_iter(self.guides.iter().filter(names_it)),
        );
        self.add_corpus(skill, &folder, root);
        let own = own.iter().map(|guide| (guide, folder.as_str(), &["rules", "corpus"][..]));
        for (guide, folder, keys) in
            own.chain(named.into_iter().map(|guide| (guide, "", &["skills", "rules", "corpus"][..])))
        {
            let Some(root) = guide.root().with_keys(keys) else { continue };
            skill.digest = Digest::of(&[&skill.digest.0, root.value.to_string().as_bytes()]);
            self.add_corpus(skill, folder, &root);
            for node in root.need("rules").and_then(|rules| rules.items()).into_iter().flatten() {
                let rule = self.rule(node, skill, folder);
                skill.rules.extend(rule);
            }
        }
        skill.rules.sort_by_key(|rule| !rule.iron);

        // A package's labels are those of its own settings, so they replace the skill's.
        let (top, inside) = (format!("{EVALS}{}.jsonl", skill.name), format!("{folder}{EVALS}"));
        let files = self
            .files
            .get_key_value(&top)
            .map_or_else(|| under(self.files, &inside).collect(), |file| vec![file]);
        for (file, text) in files {
            match skill.read_examples(text) {
                Ok(examples) => skill.evals.extend(examples),
                Err((line, why)) => self.report.error(
                    file,
                    (line, 1),
                    why,
                    r#"Write one {"inputs": {...}, "expect": {...}} on each line."#,
                ),
            }
        }
    }

    fn rule(&self, node: Node<'_>, skill: &Skill, folder: &str) -> Option<Rule> {
        let node = node.with_keys(&["id", "kind", "rule", "check", "why"])?;
        let id = node.need("id").and_then(|id| id.name("-_"));
        if let Some(id) = id.filter(|id| skill.rules.iter().any(|rule| rule.id == *id)) {
            node.nearest("/id")
                .error(format!("`{}` already has a rule `{id}`", skill.name), "Rename one of them.");
        }
        let name = |iron| if iron { "iron" } else { "golden" };
        let iron = node.need("kind").and_then(|kind| kind.choice("kind of rule", &[true, false], name));
        let text = node.need("rule").and_then(|text| text.text());
        let why = node.need("why").and_then(|why| self.corpus(&why, folder));
        let given = if iron == Some(true) { Some(node.need("check")?) } else { node.get("check") };
        let check = optional(given, |node| check(node, &skill.inputs, &skill.outline, text));
        Some(Rule {
            id: id?.to_owned(),
            iron: iron?,
            text: text?.trim().to_owned(),
            check: check?,
            why: why?.0.clone(),
        })
    }

    fn add_corpus(&self, skill: &mut Skill, folder: &str, owner: &Node<'_>) {
        let asked = owner.get("corpus").and_then(|list| list.items()).unwrap_or_default();
        for (path, text) in asked.iter().filter_map(|node| self.corpus(node, folder)) {
            skill.digest = Digest::of(&[&skill.digest.0, text.as_bytes()]);
            skill.corpus.insert(path.clone(), text.clone());
        }
    }

    /// In the folder's own `corpus/`, or else the package's.
    fn corpus(&self, node: &Node<'_>, folder: &str) -> Option<(&'a String, &'a String)> {
        let name = node.text()?.trim_start_matches(CORPUS);
        let places = [format!("{folder}{CORPUS}"), CORPUS.to_owned()];
        places.iter().find_map(|place| self.files.get_key_value(&format!("{place}{name}"))).or_else(|| {
            let known =
                self.files.keys().filter_map(|file| places.iter().find_map(|place| file.strip_prefix(place)));
            node.refuse(format!("`{CORPUS}` has no file `{name}`"), suggest(name, known))
        })
    }
}

/// Notes for people may lie among the files.
fn under<'a>(files: &'a Files, folder: &str) -> impl Iterator<Item = (&'a String, &'a String)> {
    files.iter().filter(move |(file, _)| file.strip_prefix(folder).is_some_and(|name| name != "README.md"))
}

fn guides_in<'a>(folder: &str, files: &'a Files, report: &'a Report) -> Vec<Document<'a>> {
    let read = |(file, text): (&'a String, &String)| {
        if !file.ends_with(".yaml") {
            report.error(
                file,
                (1, 1),
                "this guide would not apply",
                "A guide is a `.yaml` file. Prose goes in `corpus/`.",
            );
            return None;
        }
        Document::yaml(file, text, report)
    };
    under(files, &format!("{folder}{GUIDES}")).filter_map(read).collect()
}
