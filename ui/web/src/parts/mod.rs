//! What several pages show.

pub mod action;
pub mod entry;
pub mod evidence;
pub mod trace;
pub mod words;
