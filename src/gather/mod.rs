//! Fills in a release, reading each layer once.
