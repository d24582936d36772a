//! The workspace and the inbox.
