//! What people decide about proposed actions. Only this module can make a [`Permit`].

mod action;
mod decide;
mod permit;
mod propose;
mod view;

pub use action::{Action, ActionState, Proposal};
pub use decide::{Decision, Verdict};
pub use permit::{Clearance, Permit};
pub use view::{ActionView, ApprovalRow, ApprovalView, VoteView};
