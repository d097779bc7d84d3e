//! Each parser that relproof has of its own, in a target that must neither panic nor hang.
//!
//! Compiled only for the property tests and for `fuzz/run`.

mod contents;
mod documents;
mod words;

/// A kind of input, and all the parsers that read it.
#[derive(Debug, Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Target {
    /// An ELF file, with its notes and Go's build information, an `ld.so.cache`, or the start of
    /// any other.
    File,
    /// A layer or a packed chart.
    Archive,
    /// A shell script or a Dockerfile.
    Script,
    /// A registry's JSON. A config may be followed by the files that it is started with, as
    /// `tail -v -n +1` prints them.
    Image,
    /// A policy, a scenario, rendered objects, values, a `Chart.yaml` or an `index.yaml`.
    Yaml,
    /// A line for each reference, version, range, template, option or HTTP header.
    Words,
}

impl Target {
    pub fn run(self, bytes: &[u8]) {
        match self {
            Self::File => contents::file(bytes),
            Self::Archive => contents::archive(bytes),
            Self::Script => contents::script(bytes),
            Self::Image => contents::image(bytes),
            Self::Yaml => documents::yaml(bytes),
            Self::Words => words::lines(bytes),
        }
    }
}
