//! The tamper-evident record and its verification.
