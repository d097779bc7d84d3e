//! Files that cannot run, such as a failed download leaves where a program should be.

use std::ops::Range;

/// How each starts, after any white space, and what it is.
const KNOWN_STARTS: [(&[u8], &str); 13] = [
    (b"\x1f\x8b", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xfd7zXZ", "an xz archive"),
    (b"BZh", "a bzip2 archive"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive"),
    (b"!<arch>\n", "an ar archive"),
    (
        b"\xef\xbb\xbf#!",
        "a script with a byte order mark before its #!",
    ),
    (b"version https://git-lfs", "a Git LFS pointer"),
    (b"<", "an HTML or XML page"),
    (b"{\"", "a JSON document"),
    (b"Not Found", "an error page"),
    (b"404", "an error page"),
    (b"403", "an error page"),
];
pub const EMPTY: &str = "empty";
const TAR_MAGIC_FIELD: Range<usize> = 257..262;

/// What the file is, or `None` if it may be text that a shell would run.
pub fn recognise(head: &[u8]) -> Option<&'static str> {
    let trimmed = head.trim_ascii_start();
    for &(start, what) in &KNOWN_STARTS {
        if trimmed.starts_with(start) {
            return Some(what);
        }
    }
    if head.is_empty() {
        Some(EMPTY)
    } else if head.get(TAR_MAGIC_FIELD) == Some(b"ustar") {
        Some("a tar archive")
    } else if has_nul_in_first_line(head) {
        Some("data")
    } else {
        None
    }
}

fn has_nul_in_first_line(head: &[u8]) -> bool {
    memchr::memchr2(b'\n', 0, head).is_some_and(|place| head[place] == 0)
}
