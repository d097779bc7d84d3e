//! The facts about one release, as plain data.
