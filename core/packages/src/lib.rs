//! Loads and checks character packages.
