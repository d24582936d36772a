//! The six steps around every model call.
