//! The design system that every screen is built from.
