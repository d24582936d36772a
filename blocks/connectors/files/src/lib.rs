//! Writes mail to an outbox folder.
