//! The stamp that Go's linker leaves in a program, as `go version -m` prints it.

use std::collections::BTreeMap;

use crate::text::clip;

/// How the stamp starts.
pub const MARKER: &[u8] = b"\xff Go buildinf:";
/// The marker is followed by a byte for the size of a pointer, and then one of flags.
const FLAGS_AT: usize = MARKER.len() + 1;
const STRINGS_ARE_INLINE: u8 = 2;
const HEADER_LENGTH: usize = 32;
/// The build information lies between two sentinels of this length.
const SENTINEL_LENGTH: usize = 16;

const LONGEST_VALUE: usize = 100;
const LONGEST_MODULE_PATH: usize = 300;
const KEPT_SETTINGS: [&str; 7] = [
    "GOOS",
    "GOARCH",
    "GOARM",
    "GOAMD64",
    "GOARM64",
    "vcs.revision",
    "vcs.modified",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GoBuild {
    pub toolchain: String,
    pub module: Option<String>,
    settings: BTreeMap<&'static str, String>,
}

impl GoBuild {
    /// `None` for stamps from before Go 1.18, which hold no build settings.
    pub(super) fn parse(stamp: &[u8]) -> Option<Self> {
        if stamp.get(FLAGS_AT)? & STRINGS_ARE_INLINE == 0 {
            return None;
        }
        let mut strings = stamp.get(HEADER_LENGTH..)?;
        let toolchain = String::from_utf8_lossy(take_string(&mut strings)?);
        let information = take_string(&mut strings).and_then(between_sentinels);
        let information = String::from_utf8_lossy(information.unwrap_or_default());
        Some(Self {
            toolchain: clip(&toolchain, LONGEST_VALUE),
            module: information.lines().find_map(module_path),
            settings: information.lines().filter_map(kept_setting).collect(),
        })
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }
}

fn between_sentinels(bytes: &[u8]) -> Option<&[u8]> {
    let end = bytes.len().checked_sub(SENTINEL_LENGTH)?;
    bytes.get(SENTINEL_LENGTH..end)
}

/// From a line `mod PATH VERSION SUM`, with tabs between the words.
fn module_path(line: &str) -> Option<String> {
    let path = line.strip_prefix("mod\t")?.split('\t').next()?;
    Some(clip(path, LONGEST_MODULE_PATH))
}

/// The name and the value from a line `build NAME=VALUE`.
fn kept_setting(line: &str) -> Option<(&'static str, String)> {
    let (name, value) = line.strip_prefix("build\t")?.split_once('=')?;
    let name = KEPT_SETTINGS.into_iter().find(|kept| *kept == name)?;
    Some((name, clip(value, LONGEST_VALUE)))
}

/// Takes a string off `bytes`, where it follows its length.
fn take_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_varint(bytes)?;
    bytes.split_off(..length)
}

/// Takes a number off `bytes`, where it is written seven bits to a byte, the lowest first.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    const MOST_BYTES: usize = 4;
    const HAS_MORE: u8 = 0x80;

    let mut number = 0;
    for place in 0..MOST_BYTES {
        let byte = bytes.split_off_first()?;
        number |= usize::from(byte & !HAS_MORE) << (7 * place);
        if byte & HAS_MORE == 0 {
            return Some(number);
        }
    }
    None
}
