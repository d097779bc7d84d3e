//! Each parser that reads a stranger's bytes, as a function that must neither panic nor hang.
//!
//! Compiled only for the property tests and for `cargo fuzz`.

use std::path::Path;
use std::sync::Arc;

use crate::binary::{Allowance, Content, Machine};
use crate::limits::{Limit, Limits};
use crate::oci::{Digest, Document, ImageConfig, Platform, Process, Source};
use crate::policy::Policy;
use crate::release::{Dockerfile, Provenance};
use crate::rootfs::{Layer, Rootfs};
use crate::spec::{Options, Spec};
use crate::start::{Launch, programs_run_by, strays};
use crate::stop::Stop;
use crate::version::{Range, Version, fit};
use crate::{chart, checks, yaml};

/// An ELF file, a script or any other.
pub fn file(bytes: &[u8]) {
    let mut allowance = Allowance::of_layer(&Limits::default());
    let _ = Content::read(&mut &*bytes, "file", bytes.len() as u64, &mut allowance)
        .map(|content| content.describe());
}

/// A layer, stacked on itself and started.
pub fn layer(bytes: &[u8]) {
    let limits = Limits::default()
        .with(Limit::UnpackedSize, 8 << 20)
        .with(Limit::Entries, 20_000);
    let layer = Layer::read(&mut &*bytes, &limits, &Stop::never()).map(Arc::new);
    let Ok(rootfs) = layer.and_then(|layer| Rootfs::new(&[layer.clone(), layer], &limits)) else {
        return;
    };
    for user in ["", "app:app"] {
        let process = Process {
            entrypoint: vec!["/manager".into(), "a".into()],
            user: user.into(),
            working_dir: "/a".into(),
            ..Process::default()
        };
        Launch::of_image(&process).follow(&rootfs, &Platform::new("linux", "amd64", ""));
    }
    let _ = Machine::of("arm64")
        .map(|machine| strays(&rootfs, machine, &Launch::of_image(&Process::default())));
}

/// Every format that is text.
pub fn text(bytes: &[u8]) {
    let _ = Document::parse(Digest::of(bytes), bytes.to_vec().into());
    let _ = ImageConfig::parse(bytes);
    let _ = Provenance::parse(bytes);
    let _ = chart::Metadata::parse(bytes);
    let _ = chart::Index::parse(bytes);
    policy(bytes);

    let text = String::from_utf8_lossy(bytes).into_owned();
    programs_run_by(&text, &["a", "-b"]);
    let _ = text.parse::<Source>();
    let _ = text.parse::<Platform>().map(|platform| platform.level());
    let _ = crate::kubernetes::Objects::parse(&text);
    versions(&text);
    let dockerfile = Dockerfile {
        name: String::new(),
        text,
    };
    checks::cause::find(&dockerfile, &Platform::new("linux", "arm64", ""));
}

fn policy(bytes: &[u8]) {
    let file = yaml::File::new(Path::new("policy"), bytes, &Limits::default());
    if let Ok(policy) = file.and_then(|file| Policy::parse(&file)) {
        let _ = Spec::under(
            policy,
            &Source::Daemon("app:1.0.0".into()),
            Options::default(),
        );
    }
}

/// The first word as a version, and the rest as a tag and as a range.
fn versions(text: &str) {
    let (first, rest) = text.split_once(' ').unwrap_or((text, text));
    if let Some(version) = Version::parse(first) {
        fit(rest, &version);
        let _ = rest.parse::<Range>().map(|range| range.contains(&version));
    }
}
