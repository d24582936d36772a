//! The six steps around every model call: assemble, scan, call, validate, repair or abstain, trace.

mod cite;
mod conversation;
mod documents;
mod lessons;
mod mask;
mod paths;
mod prompt;
mod run;
mod scan;
mod split;
mod tokens;
mod trace;
mod validate;
mod wrap;

pub use cite::Evidence;
pub use documents::{hidden_in, visible};
pub use lessons::{Lesson, LessonRef, Screening, fitting_lessons, fitting_rules, screen};
pub use mask::{masks, personal_details};
pub use prompt::opening_tokens;
pub use run::{Job, Report, Verdict, run};
pub use tokens::estimate_tokens;
pub use trace::{Attempt, CheckResult, Trace};
pub use validate::{Checked, check_by_hand, evidence, warnings};
