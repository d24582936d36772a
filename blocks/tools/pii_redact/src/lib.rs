//! Replaces personal data with placeholders, and puts it back.
