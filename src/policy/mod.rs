//! What the user asserts.
