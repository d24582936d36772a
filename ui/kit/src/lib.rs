//! The design system that every screen is built from.
//!
//! Components take text, which is escaped, or [`maud::Markup`]. None takes a string of HTML.

mod admin;
mod assets;
mod chart;
mod control;
mod diff;
mod document;
mod examples;
mod feedback;
mod filters;
mod form;
pub mod gallery;
mod graph;
mod layout;
mod list;
mod process;
mod qr;
mod shape;
mod text;
mod triage;
mod value;
mod workplace;

pub use admin::{checkbox, named_button, shown_once, subnavigation};
pub use assets::{Asset, CONTENT_SECURITY_POLICY};
pub use chart::{Chart, Stat, bars, number, stats};
pub use control::{Field, Weight, button, hidden, link_button};
pub use diff::diff;
pub use document::{Mail, document};
pub use feedback::{Problem, Tone, banner, empty_state, error_summary, receipt, tag};
pub use filters::{chips, inline_controls, search_form};
pub use form::{Form, Posted};
pub use graph::{Node, graph};
pub use layout::{
    Account, IdentityBar, NavItem, Page, action_bar, card, columns, disclosure, scrolling, section, tile,
};
pub use list::{Event, Step, Summary, Table, pager, steps, timeline};
pub use process::process;
pub use qr::qr_code;
pub use text::{code, count, file_size, humanize, message, prose, text, time, verbatim};
pub use triage::{TickRow, link_grid, shortcut, view_switch};
pub use value::{Highlighter, field_title, highlighted_value, value};
pub use workplace::{BoardCard, BoardLane, Grid, board, progress, side_by_side};
