//! Cases: their stored state, how it changes, and how people see it.
//!
//! A change loads a case into a [`Draft`], alters it without any I/O, and commits the new state,
//! its ledger entries and its queued work as one batch.

mod change;
mod control;
mod draft;
mod files;
mod filter;
mod index;
mod list;
mod many;
mod open;
mod scan;
mod state;
mod stored;
mod teamwork;
mod tombstone;
mod view;

pub use change::{Desk, Desks};
pub use control::{MOST_MESSAGES, Message};
pub use draft::Draft;
pub use files::{MOST_FILE_BYTES, MOST_FILES, MOST_UPLOAD_BYTES, Upload};
pub use filter::{Assignee, CaseFilter, CaseOrder};
pub use list::{CaseRow, PLACE, title_of, with_title};
pub use many::MOST_CASES_PER_UPLOAD;
pub use open::{Beginning, MOST_INPUT_BYTES, NewCase};
pub use state::{CaseState, CaseStatus, ItemId, Serial};
pub use stored::{Case, aside, put_content, workflow_of};
pub use teamwork::{Colleague, CommentView, Teamwork};
pub use view::{CaseView, MessageView, ModelWork, StepView};
