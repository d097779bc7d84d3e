//! Seeded property tests of the parsers and the layer model.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::binary::Content;
use crate::fuzzing;
use crate::limits::Limits;
use crate::rootfs::{Layer, Rootfs};
use crate::stop::Stop;

const PROGRAM: &[u8] = include_bytes!("../examples/programs/amd64");
const TEXTS: [&str; 3] = [
    include_str!("../policies/dns-api.yaml"),
    include_str!("../examples/incident/Dockerfile"),
    "set -e\ncd '/a b' && A=\"$B\" exec \"$@\" 2>&1 # é\n",
];

/// The mode tells one write of a path from another.
fn tar(files: &[(String, u32, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, mode, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(*mode);
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, path, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

fn mutated(bytes: &[u8], edits: &[(Index, u8)], cut: Option<Index>) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    edits
        .iter()
        .for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
    bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
    bytes
}

fn edits() -> impl Strategy<Value = (Vec<(Index, u8)>, Option<Index>)> {
    (
        vec(
            (
                any::<Index>(),
                prop_oneof![any::<u8>(), Just(0xff), Just(0)],
            ),
            0..12,
        ),
        proptest::option::weighted(0.2, any::<Index>()),
    )
}

/// The OCI rules, on a flat list of files: whiteouts act on what is below, and then the layer's files are added.
fn model(layers: &[Vec<(String, u32)>]) -> BTreeMap<String, u32> {
    let mut files = BTreeMap::new();
    for layer in layers {
        for (folder, name) in layer.iter().filter_map(|(path, _)| path.split_once(".wh.")) {
            let hidden = format!("/{folder}{}", name.replace(".wh..opq", ""));
            files.retain(|path: &String, _| !path.starts_with(&hidden));
        }
        files.extend(
            layer
                .iter()
                .filter(|(path, _)| !path.contains(".wh."))
                .map(|(path, mode)| (format!("/{path}"), *mode)),
        );
    }
    files
}

fn entry() -> impl Strategy<Value = (String, u32)> {
    let names = select(&[
        "x",
        "y",
        "x",
        "y",
        ".wh.x",
        ".wh.a",
        ".wh.b",
        ".wh..wh..opq",
    ]);
    (vec(select(&["a/", "b/"]), 0..3), names, 0..0o777u32)
        .prop_map(|(folders, name, mode)| (folders.concat() + name, mode))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn layers_stack_as_the_specification_says(layers in vec(vec(entry(), 0..8), 1..5)) {
        let read = |entries: &Vec<(String, u32)>| {
            let bytes = tar(&entries.iter().map(|(path, mode)| (path.clone(), *mode, &b""[..])).collect::<Vec<_>>());
            Arc::new(Layer::read(&mut &bytes[..], &Limits::default(), &Stop::never()).unwrap())
        };
        let mut files = BTreeMap::new();
        Rootfs::new(&layers.iter().map(read).collect::<Vec<_>>(), &Limits::default()).unwrap().each_file(|path, inode| _ = files.insert(path.to_owned(), inode.mode));
        prop_assert_eq!(files, model(&layers));
    }

    #[test]
    fn a_file_reads_the_same_however_it_arrives((edits, cut) in edits(), chunk in 1..700usize) {
        let bytes = mutated(&[PROGRAM, &[7; 20_000]].concat(), &edits, cut);
        let read = |chunk| format!("{:?}", Content::read(&mut BufReader::with_capacity(chunk, &bytes[..]), "", bytes.len() as u64, &mut 0));
        prop_assert_eq!(read(chunk), read(1 << 20));
    }

    #[test]
    fn no_damage_makes_a_parser_panic((edits, cut) in edits(), text in select(&TEXTS)) {
        fuzzing::file(&mutated(PROGRAM, &edits, cut));
        fuzzing::layer(&mutated(&tar(&[("manager".into(), 0o755, PROGRAM), ("a/".repeat(80) + "b", 0, b"")]), &edits, cut));
        fuzzing::text(&mutated(text.as_bytes(), &edits, cut));
    }

    #[test]
    fn references_parse_as_oci_client_parses_them(text in "([a-c1.:-]{1,6}/)?[a-c]{1,2}([a1/._-]{0,3}[ab])?(:[aB1._-]{0,3})?(@sha256:a{63,64})?") {
        let theirs = text.parse::<oci_client::Reference>().ok().map(|reference| reference.whole());
        prop_assert_eq!(text.parse::<crate::oci::Reference>().ok().map(|reference| reference.to_string()), theirs);
    }

    #[test]
    fn inert_text_is_one_line_without_control_characters(text in "(?s).*") {
        prop_assert!(!crate::text::inert(&text).contains(char::is_control));
    }
}
