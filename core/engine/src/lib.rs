//! The workflow engine, as a pure function.
