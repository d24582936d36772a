//! Lays out graphs, and checks process maps.

mod check;
mod layout;
mod process;
#[cfg(test)]
mod tests;
mod tokens;

pub use check::Fault;
pub use layout::{Arrow, Layout, Place, Rect, Route, Shape, Size};
pub use process::{Edge, Kind, MOST_EDGES, MOST_NODES, Node, Picture, Process};
