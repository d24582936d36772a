//! For those who write packages.

mod pattern;
mod scenario;
mod schemas;

pub use pattern::{LABELS, Label, Pattern};
pub use scenario::Suite;
pub use schemas::{EDITOR_SETTINGS, editor_files};
