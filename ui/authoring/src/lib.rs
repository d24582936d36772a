//! For those who write packages.

mod pattern;
mod scenario;
mod schemas;

pub use pattern::{LABELS, Label, Pattern};
pub use scenario::{Suite, demo};
pub use schemas::{EDITOR_SETTINGS, editor_files};
