//! What the connectors that speak HTTP share: one attempt, and what its end proves.

mod answer;
pub mod chat;
mod failure;
mod json;
mod oauth;
mod paging;
mod service;
mod signed;
#[cfg(any(test, feature = "test-support"))]
pub mod stand_in;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use failure::{Ending, Failure, SetupError, delivery};
pub use json::Json;
pub use oauth::{Grant, OAuth};
pub use paging::{Page, collect_pages};
pub use secrecy::{ExposeSecret, SecretString};
pub use service::{Service, authorization, parse_url, quote, typed};
pub use signed::{Download, Signed};
