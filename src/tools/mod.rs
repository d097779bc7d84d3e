//! Other programs as child processes, with deadlines.
