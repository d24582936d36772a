//! What the connectors that speak HTTP share: one attempt, and what its end proves.

mod answer;
pub mod chat;
mod failure;
mod json;
mod paging;
mod service;
#[cfg(any(test, feature = "test-support"))]
pub mod stand_in;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use failure::{Ending, Failure, SetupError, delivery};
pub use json::Json;
pub use paging::{Page, collect_pages};
pub use secrecy::{ExposeSecret, SecretString};
pub use service::{Service, authorization, parse_url, typed};
