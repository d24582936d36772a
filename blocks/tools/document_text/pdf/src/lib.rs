//! Reads the visible text of a PDF, in reading order.
