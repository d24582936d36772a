//! Scenarios against the real binary, on SQLite, or on PostgreSQL if `TEST_POSTGRES_URL` is set.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, reason = "tests")]

mod access;
mod approvals;
mod authors;
mod backups;
mod chats;
mod commands;
mod contract;
mod crashes;
mod demo;
#[cfg(unix)]
mod deployment;
mod erasure;
mod forgery;
mod gateway;
mod harness;
#[cfg(target_os = "linux")]
mod limits;
mod llama;
mod manual;
mod models;
#[cfg(unix)]
mod operation;
mod outside;
mod payables;
mod providers;
mod requests;
mod roles;
mod support;
