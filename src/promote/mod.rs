//! The gate, and the copy by digest.
