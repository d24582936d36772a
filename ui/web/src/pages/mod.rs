pub mod account;
pub mod approval;
pub mod case;
pub mod cases;
pub mod inbox;
pub mod ledger;
pub mod new_case;
pub mod task;
