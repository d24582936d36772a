//! The platform in one process, with a clock that tests move and a service that they script.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, reason = "tests")]

mod administration;
mod admins;
mod autonomy;
mod chat;
mod clients;
mod conversations;
mod earned;
mod erasure;
mod gateway;
mod intake;
mod lessons;
mod lists;
mod quorum;
mod random;
mod records;
mod rehearsal;
mod releases;
mod restores;
mod revising;
mod rig;
mod sign_in;
mod sign_on;
mod sources;
mod steps;
mod translation;
mod upgrades;
mod waiting;
