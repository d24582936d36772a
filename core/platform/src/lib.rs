//! Identity, policy, cases, approvals, the gateway and the queue.
//!
//! [`Platform`] is the whole interface: the web, the API and the command line all call it.

mod alarms;
mod approvals;
mod audit;
mod authority;
mod cases;
mod characters;
mod clock;
mod error;
mod gateway;
mod identity;
mod inbox;
mod key;
mod page;
mod platform;
mod policy;
mod queue;
mod settings;
mod steps;
mod tables;
mod tasks;

pub use alarms::Alarm;
pub use approvals::{ActionState, ActionView, ApprovalRow, ApprovalView, Decision, Verdict, VoteView};
pub use audit::{EntryView, LedgerView};
pub use cases::{
    CaseFilter, CaseRow, CaseStatus, CaseView, ItemId, MOST_FILE_BYTES, MOST_FILES, MOST_INPUT_BYTES,
    MOST_UPLOAD_BYTES, ModelWork, NewCase, StepView, Upload,
};
pub use characters::{CharacterView, PackageSource, SetAside};
pub use clock::Clock;
pub use countersign_blocks::{Attachment, FileRef, Operation, Risk, Route};
pub use countersign_engine::{StepKey, StepStatus};
pub use countersign_harness::{Evidence, Trace};
pub use countersign_packages::Origin;
pub use error::{Error, Result};
pub use identity::{Actor, PersonView, Scope, Secret};
pub use inbox::InboxFilter;
pub use page::{Page, PageRequest};
pub use platform::{Blocks, Operator, Platform, Setup};
pub use tasks::{Resolution, TaskKind, TaskRow, TaskView};
