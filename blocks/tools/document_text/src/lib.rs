//! Reads the text that a person would see in a file.
