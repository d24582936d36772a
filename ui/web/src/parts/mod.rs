//! What several pages show.

pub mod action;
pub mod claim;
pub mod entry;
pub mod evidence;
pub mod forecast;
pub mod grants;
pub mod once;
pub mod provenance;
pub mod trace;
pub mod translation;
pub mod words;
pub mod workflow;
