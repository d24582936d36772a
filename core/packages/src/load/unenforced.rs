//! What the format has and this version does not do. None of it bears on safety.

use super::{document::Report, node::Node};
use crate::{Files, Severity};

const FOLDERS: [&str; 1] = ["ui/"];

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
