//! What an image is made of.

use std::hint::black_box;
use std::sync::Arc;

use memchr::memmem;

use crate::binary::{Allowance, Content, Machine};
use crate::limits::{Limit, Limits};
use crate::oci::{Digest, Document, ImageConfig, Platform, Process};
use crate::registry::Token;
use crate::release::{Dockerfile, Provenance, Statements};
use crate::rootfs::{Layer, Rootfs};
use crate::start::{Launch, chains, paths_in_cache, programs_run_by, strays};
use crate::stop::Stop;
use crate::{archive, chart, checks};

const TAR_BLOCK_SIZE: usize = 512;
/// What `tail -v` prints around each file's name.
const BEFORE_NAME: &[u8] = b"\n==> ";
const AFTER_NAME: &[u8] = b" <==\n";

/// Low enough that no input takes long only because it unpacks to much.
fn limits() -> Limits {
    Limits::default()
        .with(Limit::UnpackedSize, 8 << 20)
        .with(Limit::ChartSize, 8 << 20)
        .with(Limit::Entries, 20_000)
}

pub fn file(bytes: &[u8]) {
    let mut allowance = Allowance::of_layer(&limits());
    let content = Content::read(&mut &*bytes, "file", bytes.len() as u64, &mut allowance);
    black_box(content.map(|content| content.describe())).ok();
    let machine = Machine::of("amd64").expect("amd64 is known");
    black_box(paths_in_cache(bytes, "libc.so.6", machine).count());
}

pub fn archive(bytes: &[u8]) {
    let bytes = with_right_checksums(bytes);
    let files = archive::files(&bytes, &limits(), chart::Source::is_wanted);
    let mut source = chart::Source::default();
    for (path, content) in files.into_iter().flatten() {
        source.add(&path, content);
    }
    start(&bytes, &usual_process());
}

fn usual_process() -> Process {
    Process {
        entrypoint: vec!["/manager".into(), "a".into()],
        user: "app:app".into(),
        working_dir: "/a".into(),
        ..Process::default()
    }
}

/// Otherwise nearly every change to a header would be refused before it is decoded.
fn with_right_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for block in bytes.as_chunks_mut::<TAR_BLOCK_SIZE>().0 {
        let mut header = tar::Header::from_byte_slice(block).clone();
        if header.as_ustar().is_some() || header.as_gnu().is_some() {
            header.set_cksum();
            *block = *header.as_bytes();
        }
    }
    bytes
}

/// The layer is stacked on itself, so that its whiteouts have something to hide.
fn start(layer: &[u8], process: &Process) {
    let layer = Layer::read(&mut &*layer, &limits(), &Stop::never()).map(Arc::new);
    let Ok(rootfs) = layer.and_then(|layer| Rootfs::new(&[layer.clone(), layer], &limits())) else {
        return;
    };
    let platform = Platform::new("linux", "amd64", "");
    black_box(chains(process, &[], &rootfs, &platform));
    let other_machine = Machine::of("arm64").expect("arm64 is known");
    black_box(strays(&rootfs, other_machine, &Launch::of_image(process)));
}

pub fn script(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    black_box(programs_run_by(&text, &["a", "-b"]));
    let dockerfile = Dockerfile {
        name: String::new(),
        text,
    };
    let platform = Platform::new("linux", "arm64", "");
    black_box(checks::cause::find(&dockerfile, &platform));
}

pub fn image(bytes: &[u8]) {
    let (json, files) = split_once(bytes, BEFORE_NAME);
    black_box(Document::parse(Digest::of(json), json.to_vec().into())).ok();
    black_box(Provenance::parse(json)).ok();
    black_box(Token::parse(json));
    let mut process = usual_process();
    if let Ok(config) = ImageConfig::parse(json) {
        process = config.process.clone();
        black_box(Statements::of(&[Ok(Arc::new(config))], &[]));
    }
    start(&layer_of(files), &process);
}

fn layer_of(mut files: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    while !files.is_empty() {
        let (file, rest) = split_once(files, BEFORE_NAME);
        let (name, content) = split_once(file, AFTER_NAME);
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        if header.set_path(&*String::from_utf8_lossy(name)).is_ok() {
            header.set_cksum();
            builder.append(&header, content).expect("it is in memory");
        }
        files = rest;
    }
    builder.into_inner().expect("it is in memory")
}

/// Without the separator, all is in the first part.
fn split_once<'a>(bytes: &'a [u8], separator: &[u8]) -> (&'a [u8], &'a [u8]) {
    match memmem::find(bytes, separator) {
        Some(place) => (&bytes[..place], &bytes[place + separator.len()..]),
        None => (bytes, &[]),
    }
}
