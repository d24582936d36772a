//! What people decide about proposed actions. Only this module can make a [`Permit`].

mod action;
mod caution;
mod decide;
mod delegation;
mod edit;
mod list;
mod panel;
mod permit;
mod propose;
mod revise;
mod risk;
mod unstaffed;
mod view;

pub use action::{Action, ActionState, Proposal};
pub use caution::{Because, Caution};
pub use decide::{Decision, MOST_COMMENT_CHARACTERS, Manner, Verdict, channel};
pub use delegation::{Delegation, DelegationView, NewDelegation};
pub use list::ApprovalRow;
pub use panel::{Barred, approvals_needed};
pub use permit::{Clearance, Permit};
pub use view::{ActionView, ApprovalView, VoteView};
