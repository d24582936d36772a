//! What the connectors that speak HTTP share: one attempt, and what its end proves.

mod answer;
mod failure;
mod paging;
mod service;
#[cfg(any(test, feature = "test-support"))]
pub mod stand_in;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use failure::{Ending, Failure, SetupError, delivery};
pub use paging::{Page, collect_pages};
pub use secrecy::{ExposeSecret, SecretString};
pub use service::{Service, authorization, parse_url, typed};
