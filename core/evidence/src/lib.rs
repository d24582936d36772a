//! Finds quotes, numbers and dates in the text that they claim to come from.

mod cite;
mod figure;
mod given;
mod quote;

pub use cite::{Citations, Claim, Named, Place, Sources};
pub use figure::{
    Amount, Conventions, DateOrder, DecimalMark, Figures, Finding, Spot, Status, Unreadable, amounts_in,
    check_figures, currencies_in, read_amount, read_date, spots_in,
};
pub use given::Given;
pub use quote::{Miss, Source};
