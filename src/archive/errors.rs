//! Why an archive could not be read, and whether the archive is to blame.

use std::io;

use crate::fault::Fault;

/// Recovers a fault that travelled inside an I/O error. Any other error is the operating system's,
/// or a decoder's word on the bytes.
pub fn fault(error: io::Error) -> Fault {
    let error = match error.downcast::<Fault>() {
        Ok(fault) => return fault,
        Err(error) => error,
    };
    if error.raw_os_error().is_some() {
        Fault::unknown(format!("cannot read it: {error}"))
    } else if error.kind() == io::ErrorKind::UnexpectedEof {
        Fault::broken("it is cut short")
    } else if is_zstd_window_too_large(&error) {
        Fault::unknown(format!("cannot unpack it: {error}"))
    } else {
        Fault::broken(format!("it cannot be unpacked: {error}"))
    }
}

/// The zstd crate keeps only the text of the library's error code.
fn is_zstd_window_too_large(error: &io::Error) -> bool {
    error.to_string().contains("too much memory")
}

pub fn malformed(what: &str) -> Fault {
    Fault::broken(format!("it is not a valid tar archive: {what}"))
}

pub fn bad_sparse_map() -> Fault {
    malformed("a bad sparse map")
}
