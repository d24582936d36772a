//! Checks that each claim's quote or paragraph exists.
