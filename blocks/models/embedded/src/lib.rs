//! A small model that runs inside the process.
