//! Seeded property tests of the parsers and the layer model.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::binary::{Allowance, Content};
use crate::fuzzing::Target;
use crate::limits::Limits;
use crate::oci::Reference;
use crate::rootfs::{Layer, Rootfs};
use crate::stop::Stop;
use crate::text::inert;

const PROGRAM: &[u8] = include_bytes!("../examples/programs/amd64");
const TEXTS: [(Target, &str); 7] = [
    (Target::Yaml, include_str!("../policies/dns-api.yaml")),
    (
        Target::Yaml,
        include_str!("../policies/scenarios/dns-api.yaml"),
    ),
    (
        Target::Yaml,
        include_str!("../tests/stand-in/chart/crds/all.yaml"),
    ),
    (
        Target::Script,
        include_str!("../examples/incident/Dockerfile"),
    ),
    (
        Target::Script,
        "set -e\ncd '/a b' && A=\"$B\" exec \"$@\" 2>&1 # é\n",
    ),
    (
        Target::Image,
        r#"{"config": {"User": "app", "Cmd": ["env", "-S", "start a"]}}
==> etc/passwd <==
app:x:7:7::/:/bin/sh
==> bin/start <==
#!/bin/sh -e
"#,
    ),
    (
        Target::Words,
        "1.2.3-rc.1+4\n>=1.2 <2\noci://example.com/app:{version}\n</a>; rel=next",
    ),
];
/// Some match the grammar of references, and many come close.
const NEAR_REFERENCE: &str = concat!(
    "([a-c1.:-]{1,6}/)?",
    "[a-c]{1,2}([a1/._-]{0,3}[ab])?",
    "(:[aB1._-]{0,3})?",
    "(@sha256:a{63,64})?",
);

#[derive(Debug, Clone)]
struct File {
    path: String,
    /// Tells one write of a path from another.
    mode: u32,
    content: &'static [u8],
}

/// An empty file or a whiteout, with so few names to choose from that layers often meet.
fn file_or_whiteout() -> impl Strategy<Value = File> {
    // The plain names come twice, to be as likely as the whiteouts.
    const NAMES: [&str; 8] = [
        "x",
        "y",
        "x",
        "y",
        ".wh.x",
        ".wh.a",
        ".wh.b",
        ".wh..wh..opq",
    ];
    let folders = vec(select(&["a/", "b/"]), 0..3);
    let mode = 0..0o777u32;
    (folders, select(&NAMES), mode).prop_map(|(folders, name, mode)| File {
        path: folders.concat() + name,
        mode,
        content: b"",
    })
}

fn tar(files: &[File]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for file in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(file.mode);
        header.set_size(file.content.len() as u64);
        builder
            .append_data(&mut header, &file.path, file.content)
            .unwrap();
    }
    builder.into_inner().unwrap()
}

/// A program, and a path so long that it needs a GNU long name.
fn sample_layer() -> Vec<u8> {
    let program = File {
        path: "manager".into(),
        mode: 0o755,
        content: PROGRAM,
    };
    let deep_file = File {
        path: "a/".repeat(80) + "b",
        mode: 0,
        content: b"",
    };
    tar(&[program, deep_file])
}

/// Each file's path and mode, once `Rootfs` has stacked the layers.
fn stacked(layers: &[Vec<File>]) -> BTreeMap<String, u32> {
    let limits = Limits::default();
    let read = |files: &Vec<File>| {
        let layer = Layer::read(&mut tar(files).as_slice(), &limits, &Stop::never());
        Arc::new(layer.unwrap())
    };
    let layers: Vec<Arc<Layer>> = layers.iter().map(read).collect();
    let rootfs = Rootfs::new(&layers, &limits).unwrap();
    let mut modes = BTreeMap::new();
    rootfs.each_file(|path, inode| {
        modes.insert(path.to_owned(), inode.mode);
    });
    modes
}

/// The same by the OCI rules, on a flat list of files: whiteouts act on what is below, and then the
/// layer's files are added. As in runtimes, a whiteout of one name also takes those before it.
fn modelled(layers: &[Vec<File>]) -> BTreeMap<String, u32> {
    let mut modes: BTreeMap<String, u32> = BTreeMap::new();
    for layer in layers {
        for hidden in layer.iter().filter_map(hidden_prefix) {
            modes.retain(|path, _| !path.starts_with(&hidden));
        }
        for file in layer.iter().filter(|file| !file.path.ends_with(".wh..opq")) {
            match hidden_prefix(file) {
                Some(hidden) => modes.retain(|path, _| !path.starts_with(&hidden)),
                None => drop(modes.insert(format!("/{}", file.path), file.mode)),
            }
        }
    }
    modes
}

/// For a whiteout, how the paths that it hides start.
fn hidden_prefix(file: &File) -> Option<String> {
    match file.path.split_once(".wh.")? {
        (folder, ".wh..opq") => Some(format!("/{folder}")),
        (folder, name) => Some(format!("/{folder}{name}")),
    }
}

/// Changes that fit bytes of any length.
#[derive(Debug, Clone)]
struct Damage {
    /// A place, and the byte to put there.
    overwrites: Vec<(Index, u8)>,
    cut_at: Option<Index>,
}

impl Damage {
    fn applied_to(&self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        for (place, byte) in &self.overwrites {
            *place.get_mut(&mut bytes) = *byte;
        }
        if let Some(place) = self.cut_at {
            bytes.truncate(place.index(bytes.len()));
        }
        bytes
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    let byte = prop_oneof![any::<u8>(), Just(0xff), Just(0)];
    let overwrites = vec((any::<Index>(), byte), 0..12);
    let cut_at = proptest::option::weighted(0.2, any::<Index>());
    (overwrites, cut_at).prop_map(|(overwrites, cut_at)| Damage { overwrites, cut_at })
}

/// All that is learnt of a file, as text that can be compared.
fn read_in_chunks(bytes: &[u8], chunk_size: usize) -> String {
    let mut file = BufReader::with_capacity(chunk_size, bytes);
    let mut allowance = Allowance::of_layer(&Limits::default());
    let content = Content::read(&mut file, "", bytes.len() as u64, &mut allowance);
    format!("{content:?}")
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn layers_stack_as_in_a_runtime(layers in vec(vec(file_or_whiteout(), 0..8), 1..5)) {
        prop_assert_eq!(stacked(&layers), modelled(&layers));
    }

    #[test]
    fn a_file_reads_the_same_however_it_arrives(damage in damage(), chunk_size in 1..700usize) {
        // The padding takes the file past its head, which is read in one piece.
        let padded = [PROGRAM, &[7; 20_000]].concat();
        let bytes = damage.applied_to(&padded);
        let all_at_once = 1 << 20;
        prop_assert_eq!(read_in_chunks(&bytes, chunk_size), read_in_chunks(&bytes, all_at_once));
    }

    #[test]
    fn no_damage_makes_a_parser_panic(damage in damage(), (target, text) in select(&TEXTS)) {
        Target::File.run(&damage.applied_to(PROGRAM));
        Target::Archive.run(&damage.applied_to(&sample_layer()));
        target.run(&damage.applied_to(text.as_bytes()));
    }

    #[test]
    fn references_parse_as_oci_client_parses_them(text in NEAR_REFERENCE) {
        let ours = text.parse::<Reference>().map(|reference| reference.to_string());
        let theirs = text.parse::<oci_client::Reference>().map(|reference| reference.whole());
        prop_assert_eq!(ours.ok(), theirs.ok());
    }

    #[test]
    fn inert_text_is_one_line_without_control_characters(text in "(?s).*") {
        prop_assert!(!inert(&text).contains(char::is_control));
    }
}
