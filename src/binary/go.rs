//! The stamp that Go's linker leaves in a program, as `go version -m` prints it.

use std::collections::BTreeMap;

use crate::text::clip;

pub const MARKER: &[u8] = b"\xff Go buildinf:";
const HEADER: usize = 32;
const STRINGS_ARE_INLINE: u8 = 2;
const WANTED: [&str; 7] = [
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
        stamp
            .get(MARKER.len() + 1)
            .filter(|flags| *flags & STRINGS_ARE_INLINE != 0)?;
        let (toolchain, rest) = string(stamp.get(HEADER..)?)?;
        // The text lies between two 16-byte sentinels.
        let text = string(rest)
            .and_then(|(text, _)| text.get(16..text.len().checked_sub(16)?))
            .unwrap_or_default();
        let text = String::from_utf8_lossy(text);
        let values =
            |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key));
        let settings = values("build\t").filter_map(|setting| {
            let (name, value) = setting.split_once('=')?;
            Some((
                *WANTED.iter().find(|wanted| **wanted == name)?,
                clip(value, 100),
            ))
        });
        Some(Self {
            toolchain: clip(&String::from_utf8_lossy(toolchain), 100),
            module: values("mod\t")
                .find_map(|line| line.split('\t').next())
                .map(|path| clip(path, 300)),
            settings: settings.collect(),
        })
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }
}

/// A string after its length as a varint, and what follows it.
fn string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let last = bytes.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    let length = bytes[..=last]
        .iter()
        .rev()
        .fold(0, |length, byte| length << 7 | usize::from(byte & 0x7f));
    bytes[last + 1..].split_at_checked(length)
}
