//! For those who write packages.

mod pattern;
mod scenario;

pub use pattern::{LABELS, Label, Pattern};
pub use scenario::Suite;
