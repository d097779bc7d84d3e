//! What runc, the kernel and the loader would do with a command and a user. No I/O.
