//! Finds quotes, numbers and dates in the text that they claim to come from.
