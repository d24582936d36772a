//! JSON Schemas of a package's files, for editors. They go in dot folders, which the loader skips.

use anyhow::Result;
use countersign_packages::Files;
use serde_json::{Map, Value, json};

pub const EDITOR_SETTINGS: &str = ".vscode/settings.json";

/// Each schema, and the settings that tell VS Code which files it is for.
pub fn editor_files() -> Result<Files> {
    let schemas: Map<String, Value> = serde_saphyr::from_str(include_str!("schemas.yaml"))?;
    let yaml = [
        ("character", "character.yaml"),
        ("workflow", "workflow.yaml"),
        ("skill", "skills/*/skill.yaml"),
        ("guide", "guides/*.yaml"),
        ("migration", "records/migrations/*.yaml"),
        ("scenario", "tests/*.yaml"),
    ];
    let settings = json!({
        "yaml.schemas": Value::from_iter(yaml.map(|(name, files)| (format!("./.schemas/{name}.json"), files))),
        "json.schemas": [
            { "url": "./.schemas/screens.json", "fileMatch": ["ui/manifest.json"] },
            { "url": "https://json-schema.org/draft/2020-12/schema", "fileMatch": ["*.schema.json"] },
        ],
    });
    let files = schemas.into_iter().map(|(name, schema)| (format!(".schemas/{name}.json"), schema));
    let files = files.chain([(EDITOR_SETTINGS.to_owned(), settings)]);
    Ok(files.map(|(path, value)| (path, format!("{value:#}\n"))).collect())
}

#[cfg(test)]
mod tests {
    use countersign_types::Schema;

    use super::*;
    use crate::{LABELS, Pattern};

    fn faults(path: &str, text: &str) -> Option<Vec<String>> {
        let kinds = [
            ("tests/", "scenario"),
            ("guides/", "guide"),
            ("migrations/", "migration"),
            ("character.yaml", "character"),
            ("workflow.yaml", "workflow"),
            ("skill.yaml", "skill"),
            ("manifest.json", "screens"),
        ];
        let (_, kind) = kinds.into_iter().find(|(part, _)| path.contains(part))?;
        let schema =
            serde_json::from_str(&editor_files().unwrap()[&format!(".schemas/{kind}.json")]).unwrap();
        let checked = Schema::compile(schema).unwrap().check(&serde_saphyr::from_str(text).unwrap());
        Some(checked.err().into_iter().map(|errors| errors.to_string()).collect())
    }

    #[test]
    fn the_patterns_and_the_manual_fit_the_schemas() {
        let mut files =
            Vec::from_iter(Pattern::all().flat_map(|pattern| pattern.fill("a", &LABELS.each_ref())));
        let pages = [include_str!("../../../docs/packages.md"), include_str!("../../../docs/screens.md")];
        for block in pages.iter().flat_map(|page| page.split("```").skip(1).step_by(2)) {
            if let Some(("yaml" | "json", text)) = block.split_once('\n') {
                files.push((text.lines().next().unwrap().to_owned(), text.to_owned()));
            }
        }
        let checked =
            Vec::from_iter(files.iter().filter_map(|(path, text)| Some((path, faults(path, text)?))));
        assert!(checked.len() >= 26 && checked.iter().all(|(_, faults)| faults.is_empty()), "{checked:?}");

        let nested =
            "steps: [{ id: a, repeat: { until: x, max: 1, steps: [{ id: b, trigger_rule: any }] } }]";
        assert!(faults("workflow.yaml", nested).unwrap().concat().contains("trigger_rule"));
    }
}
