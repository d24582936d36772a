use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// One thing wrong with a package, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Relative to the package's folder.
    pub file: String,
    /// From 1, as is `column`.
    pub line: usize,
    pub column: usize,
    pub severity: Severity,
    pub message: String,
    pub advice: String,
}

/// In the order of their files and lines.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostic {
    /// An error about a file as a whole.
    pub(crate) fn about(file: &str, message: impl Into<String>, advice: impl Into<String>) -> Self {
        let (message, advice) = (message.into(), advice.into());
        Self { file: file.to_owned(), line: 1, column: 1, severity: Severity::Error, message, advice }
    }
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, severity, message, advice } = self;
        let severity = if *severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{file}:{line}:{column}: {severity}: {message}\n  {advice}")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

/// Advice for a name that is none of `known`: the likely typo, or else the choices.
pub(crate) fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 16;
    let known: Vec<S> = known.into_iter().collect();
    let known = known.iter().map(S::as_ref);
    let name = name.to_lowercase();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&name, &other.to_lowercase());
    let nearest = known.clone().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        None => "There are none to choose from here.".to_owned(),
        Some((likeness, other)) if likeness >= 0.6 => format!("Did you mean `{other}`?"),
        Some(_) => {
            let more = if known.len() > MOST_LISTED { " and others" } else { "" };
            let listed: Vec<_> = known.take(MOST_LISTED).map(|other| format!("`{other}`")).collect();
            format!("Choose from {}{more}.", listed.join(", "))
        }
    }
}
