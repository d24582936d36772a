//! Packages to start from. Their own files hold CEL and Jinja, so the blanks in them are plain words:
//! `@slug@` is replaced, and a line that begins with `@if critical@` is kept only under that control.

use anyhow::{Context, Result};
use countersign_blocks::Risk;
use countersign_packages::{Autonomy, Files};
use include_dir::{Dir, include_dir};

/// A folder for each pattern, beside the files that all of them get.
static PATTERNS: Dir = include_dir!("$CARGO_MANIFEST_DIR/patterns");

pub struct Pattern(&'static Dir<'static>);

pub struct Label {
    pub name: &'static str,
    pub controls: &'static str,
    /// The least risk of any action.
    risk: Risk,
    autonomy: Autonomy,
    masks: bool,
    /// Whether closed cases are erased after a time.
    expires: bool,
    local: bool,
}

pub static LABELS: [Label; 5] = [
    Label {
        name: "gdpr",
        controls: "Personal data is masked for every model, no action runs without a person, and closed cases are erased after 730 days.",
        risk: Risk::Medium,
        autonomy: Autonomy::Paired,
        masks: true,
        expires: true,
        local: false,
    },
    Label {
        name: "retention",
        controls: "Closed cases are erased after 730 days, unless they are under legal hold. Admins can change the period.",
        risk: Risk::Read,
        autonomy: Autonomy::Solo,
        masks: false,
        expires: true,
        local: false,
    },
    Label {
        name: "local-models",
        controls: "No case goes to a model that is not marked local, whatever admins set up.",
        risk: Risk::Read,
        autonomy: Autonomy::Solo,
        masks: false,
        expires: false,
        local: true,
    },
    Label {
        name: "maker-checker",
        controls: "Whoever opened a case, or typed or edited what it proposes, cannot approve that.",
        risk: Risk::High,
        autonomy: Autonomy::Solo,
        masks: false,
        expires: false,
        local: false,
    },
    Label {
        name: "two-approvers",
        controls: "As maker-checker, and each action needs two approvers who have just signed in.",
        risk: Risk::Critical,
        autonomy: Autonomy::Solo,
        masks: false,
        expires: false,
        local: false,
    },
];

impl Label {
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || LABELS.each_ref().map(|label| label.name).join(", ");
        let found = LABELS.iter().find(|label| label.name.eq_ignore_ascii_case(name.trim()));
        found.with_context(|| format!("there is no label `{name}`. Choose from {}", names()))
    }
}

impl Pattern {
    pub fn all() -> impl Iterator<Item = Self> {
        PATTERNS.dirs().map(Self)
    }

    pub fn names() -> String {
        Vec::from_iter(Self::all().map(|pattern| pattern.name())).join(", ")
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::all().find(|pattern| pattern.name().eq_ignore_ascii_case(name.trim()));
        found.with_context(|| format!("there is no pattern `{name}`. Choose from {}", Self::names()))
    }

    pub fn name(&self) -> &'static str {
        self.0.path().to_str().unwrap_or_default()
    }

    pub fn description(&self) -> &'static str {
        self.stated("description: ").unwrap_or_default()
    }

    fn stated(&self, key: &str) -> Option<&'static str> {
        let character = self.0.get_file(self.0.path().join("character.yaml"))?.contents_utf8()?;
        character.lines().find_map(|line| line.strip_prefix(key))
    }

    /// Every file of the package, its scenarios included.
    pub fn fill(&self, name: &str, labels: &[&Label]) -> Files {
        let name = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()))
            .join(" ");
        let mut letters = name.chars();
        let title = String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
        let least = self.stated("@least risk@").and_then(Risk::parse).unwrap_or(Risk::Medium);
        let risk = labels.iter().map(|label| label.risk).fold(least, Risk::max);
        let autonomy = labels.iter().map(|label| label.autonomy).fold(Autonomy::Solo, Autonomy::min);
        let controls = labels.iter().map(|label| format!("- `{}`: {}", label.name, label.controls));
        let blanks = [
            ("@slug@", name.to_lowercase().replace(' ', "-")),
            ("@name@", title),
            ("@risk@", risk.to_string()),
            ("@autonomy@", autonomy.to_string()),
            ("@controls@", Vec::from_iter(controls).join("\n")),
        ];
        let conditions = [
            ("@least risk@", false),
            ("@if labels@", !labels.is_empty()),
            ("@if masked@", labels.iter().any(|label| label.masks)),
            ("@if private@", labels.iter().any(|label| label.expires || label.local)),
            ("@if expires@", labels.iter().any(|label| label.expires)),
            ("@if local@", labels.iter().any(|label| label.local)),
            ("@if high@", risk >= Risk::High),
            ("@if critical@", risk == Risk::Critical),
        ];
        let line = |line: &str| {
            let marked = conditions.iter().find_map(|(mark, holds)| Some((line.strip_prefix(mark)?, *holds)));
            let (line, is_kept) = marked.unwrap_or((line, true));
            is_kept.then(|| {
                blanks.iter().fold(format!("{line}\n"), |line, (blank, value)| line.replace(blank, value))
            })
        };

        let (mut files, mut folders) = (Vec::from_iter(PATTERNS.files()), vec![self.0]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            files.extend(folder.files());
        }
        let filled = files.into_iter().filter_map(|file| {
            let path = file.path().strip_prefix(self.0.path()).unwrap_or(file.path()).to_str()?;
            Some((path.replace('\\', "/"), file.contents_utf8()?.lines().filter_map(line).collect()))
        });
        filled.collect()
    }
}
