//! What the format has and this version does not do. Whatever bears on safety is an error.

use countersign_blocks::Risk;

use super::{document::Report, node::Node};
use crate::{Files, Severity};

pub(super) const STEP_KINDS: [&str; 3] = ["wait", "each", "repeat"];
const HIGHEST_RISK: Risk = Risk::Medium;
const FOLDERS: [&str; 5] = ["records/", "guides/", "corpus/", "ui/", "evals/"];

pub(super) fn step_kind<T>(node: &Node<'_>, kind: &str) -> Option<T> {
    let advice = "Use `set`, `tool`, `model`, `action`, `task` and `end` steps.";
    node.key_error(format!("this version cannot run `{kind}` steps"), advice);
    None
}

pub(super) fn risk(node: &Node<'_>, risk: Risk) {
    if risk > HIGHEST_RISK {
        let message = format!("this version cannot enforce the approvals that the risk `{risk}` needs");
        node.error(message, format!("It runs actions up to `{HIGHEST_RISK}`."));
    }
}

pub(super) fn channels(node: &Node<'_>) {
    node.warn("this version has no channels", "Cases are opened on the web and through the API.");
}

pub(super) fn folders(files: &Files, report: &Report) {
    for folder in FOLDERS {
        if let Some(file) = files.keys().find(|file| file.starts_with(folder)) {
            let message = format!("this version does not use `{folder}`");
            report.add(Severity::Warning, file, (1, 1), message, "The package runs without these files.");
        }
    }
}
