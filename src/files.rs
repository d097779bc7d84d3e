//! Reading a file that the user named, within a limit.

use std::io::{self, Read};
use std::path::Path;

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::text;

/// Any fault is unknown, and names the file with the cause or the limit.
pub fn read(path: &Path, limit: Limit, limits: &Limits) -> Result<Vec<u8>> {
    // A pipe has no size to ask for, so one byte too many is what shows that the file goes on.
    let bytes = read_at_most(path, limits.get(limit).saturating_add(1))
        .map_err(|error| Fault::unknown(error.to_string()))?;
    limits.enforce(limit, bytes.len() as u64, &path.display().to_string())?;
    Ok(bytes)
}

/// As [`read`], in any encoding that [`text::decode`] knows.
pub fn read_text(path: &Path, limit: Limit, limits: &Limits) -> Result<String> {
    decode(path, &read(path, limit, limits)?)
}

/// For a caller that needs both the bytes of a file and its text.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    text::decode(bytes).ok_or_else(|| {
        Fault::unknown(format!("{} is not UTF-8", path.display())).remedy("Save it as UTF-8.")
    })
}

fn read_at_most(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = fs_err::File::open(path)?;
    file.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Blame;

    fn fault_of(path: &Path) -> Fault {
        let limits = Limits::default().with(Limit::FileSize, 4);
        read_text(path, Limit::FileSize, &limits).unwrap_err()
    }

    #[test]
    fn a_file_may_fill_its_limit_and_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "12345").unwrap();
        let exact = Limits::default().with(Limit::FileSize, 5);
        assert_eq!(
            read(file.path(), Limit::FileSize, &exact).unwrap(),
            b"12345"
        );
        assert_eq!(
            fault_of(file.path()).message,
            format!(
                "{} is over the file-size limit of 4; raise it with --limit file-size=8",
                file.path().display()
            )
        );
    }

    #[test]
    fn a_file_without_end_is_cut_off() {
        let message = fault_of(Path::new("/dev/zero")).message;
        assert!(message.starts_with("/dev/zero is over the file-size limit"));
    }

    #[test]
    fn a_fault_names_the_file_and_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let latin1 = folder.path().join("latin1");
        std::fs::write(&latin1, b"caf\xe9").unwrap();
        for (path, cause) in [
            (folder.path().join("absent"), "No such file"),
            (folder.path().to_owned(), "Is a directory"),
            (latin1, "not UTF-8"),
        ] {
            let fault = fault_of(&path);
            assert_eq!(fault.blame, Blame::Unknown);
            assert!(fault.message.contains(path.to_str().unwrap()), "{fault}");
            assert!(fault.message.contains(cause), "{fault}");
        }
    }
}
