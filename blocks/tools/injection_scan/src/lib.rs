//! Scores text for attempts to instruct a model.
