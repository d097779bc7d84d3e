//! What git and GitHub say about a commit.
