//! For those who write packages.

mod scenario;

pub use scenario::Suite;
