//! Checks numbers, amounts, dates and sums against their source.
