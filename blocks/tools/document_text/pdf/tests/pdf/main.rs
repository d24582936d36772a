#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod hidden;
mod reading;
mod refusals;
mod sample;
