//! The habits of hosted registries, on servers that imitate them.

mod reading;
mod writing;
