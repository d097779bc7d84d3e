//! What a file is: ELF, script, Go build stamp.
