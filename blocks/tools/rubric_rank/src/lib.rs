//! Scores and ranks findings against a rubric.
