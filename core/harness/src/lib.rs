//! The six steps around every model call: assemble, scan, call, validate, repair or abstain, trace.

mod prompt;
mod run;
mod scan;
mod trace;
mod validate;
mod wrap;

pub use run::{Job, Report, Verdict, run};
pub use trace::{Attempt, CheckResult, Trace};
pub use validate::{Checked, Evidence, check_by_hand, evidence};
