//! Past a limit, relproof refuses and names the limit, within a cap on its memory.

use crate::support::*;

/// The cap is on the heap and the threads' stacks.
fn capped(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.attempt(&format!(
        "sh -c 'ulimit -d 131072; exec \"$0\" \"$@\"' {RELPROOF} {arguments} --format json"
    ))
}

fn verify_capped(repository: &Repository, options: &str) -> Ran {
    let sandbox = sandbox();
    repository.write(&sandbox.path("image"));
    capped(&sandbox, &format!("verify oci:image:{VERSION} {options}"))
}

/// `check` is unknown because of `limit`, and says how to raise it.
#[track_caller]
fn stops_at(ran: &Ran, check: &str, limit: &str) {
    let cause = format!("over the {limit} limit of");
    let remedy = format!("raise it with --limit {limit}=");
    ran.doubts(check, &[&cause, &remedy]);
}

/// A header that announces `size` bytes, and then that many zeros, in a small blob.
fn bomb(kind: tar::EntryType, name: &str, start: &[u8], size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_entry_type(kind);
    header.set_mode(0o755);
    header.set_size(size);
    header.set_cksum();
    [
        gzip(&[header.as_bytes(), start].concat()),
        gzip(&vec![0; 1 << 20]).repeat((size >> 20).min(300) as usize + 1),
    ]
    .concat()
}

fn of_blob(blob: Vec<u8>) -> Repository {
    release(&[image(
        "amd64",
        &[Layer {
            blob,
            tar: Vec::new(),
        }],
    )])
}

#[test]
fn what_announces_itself_as_too_large_is_refused_unread() {
    for (kind, limit) in [
        (tar::EntryType::GNULongName, "name-length"),
        (tar::EntryType::XHeader, "pax-size"),
        (tar::EntryType::Regular, "unpacked-size"),
    ] {
        let ran = verify_capped(&of_blob(bomb(kind, "a", b"", 1 << 40)), "");
        stops_at(&ran, "index.blobs", limit);
    }
    let sandbox = sandbox();
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    let chart = bomb(tar::EntryType::Regular, "app/Chart.yaml", b"", 300 << 20);
    sandbox.write("app.tgz", chart);
    let ran = capped(&sandbox, "verify oci:image --chart app.tgz");
    stops_at(&ran, "chart.published", "chart-size");

    let server = registry(Repository::default(), |_, _| {
        reply(200, vec![b' '; 200 << 20])
    });
    let ran = capped(&sandbox, &format!("verify {}/app:1", server.host));
    stops_at(&ran, "index.read", "manifest-size");
}

#[test]
fn a_program_larger_than_the_memory_cap_is_read() {
    let ran = verify_capped(
        &of_blob(bomb(
            tar::EntryType::Regular,
            "manager",
            &elf("arm64"),
            300 << 20,
        )),
        "",
    );
    ran.fails("binary.architecture", &["AArch64"]);
}

#[test]
fn nested_indexes_that_multiply_are_refused() {
    let nest = |depth: usize, width: usize| {
        let mut repository = Repository::default();
        let bottom = repository.manifest(&sound("amd64"));
        (0..depth).fold(bottom, |entry, _| {
            repository.index(VERSION, &vec![entry; width])
        });
        repository
    };
    stops_at(
        &verify_capped(&nest(20, 1), ""),
        "index.read",
        "index-depth",
    );
    verify_capped(&nest(20, 1), "--limit index-depth=20").clean();
    stops_at(
        &verify_capped(&nest(7, 100), ""),
        "index.read",
        "index-width",
    );
}

#[test]
fn each_other_limit_on_an_image_is_named_and_can_be_set() {
    let repository = release(&[sound("amd64")
        .label("a", &"x".repeat(2000))
        .with(&[file("a/b/c/d/e/f", "")])]);
    verify_capped(&repository, "").clean();
    for (limit, max, check) in [
        ("config-size", "1KiB", "index.blobs"),
        ("entries", "4", "index.unpack"),
        ("layers", "1", "index.blobs"),
        ("unpacked-size", "1KiB", "index.blobs"),
        ("name-length", "5", "index.blobs"),
        ("manifest-size", "100", "index.read"),
    ] {
        let ran = verify_capped(&repository, &format!("--limit {limit}={max}"));
        stops_at(&ran, check, limit);
    }
}

fn under_policy(rules: &str) -> Ran {
    capped(
        sandbox().policy("example.com/app", rules),
        "verify oci:image",
    )
}

#[test]
fn a_policy_that_is_too_long_or_too_deep_is_refused() {
    let long = under_policy(&"#\n".repeat(1 << 20));
    stops_at(
        long.refuses(&["relproof.yaml"]),
        "command.input",
        "policy-size",
    );
    let nested = "[".repeat(200) + &"]".repeat(200);
    let deep = under_policy(&format!("proofs: {{values: {{inline: {{a: {nested}}}}}}}"));
    stops_at(
        deep.refuses(&["relproof.yaml:3"]),
        "command.input",
        "policy-depth",
    );
}

#[test]
fn a_policy_whose_aliases_multiply_is_refused_for_that() {
    let mut rules = "proofs:\n  values:\n    inline:\n      l0: &l0 x\n".to_owned();
    for level in 1..12 {
        let aliases = vec![format!("*l{}", level - 1); 9].join(", ");
        rules += &format!("      l{level}: &l{level} [{aliases}]\n");
    }
    let words = ["relproof.yaml:12", "its aliases expand to too many values"];
    under_policy(&rules).doubts("command.input", &words);
}

#[test]
fn evidence_and_values_that_are_too_long_are_refused_by_name() {
    let sandbox = sandbox();
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    sandbox
        .policy("example.com/app", "")
        .write("app.tgz", chart_of("example.com/app").archive())
        .write("long", " ".repeat(2000));
    for (command, check) in [
        (
            "promote oci:image --to example.com/app:1 --previous none --evidence",
            "command.input",
        ),
        (
            "verify oci:image --chart app.tgz --values",
            "workload.render",
        ),
    ] {
        let ran = capped(&sandbox, &format!("{command} long --limit file-size=1KiB"));
        stops_at(&ran, check, "file-size");
        ran.doubts(check, &["long is over"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_or_a_closed_pipe_is_a_clear_error_and_never_a_pass() {
    let sandbox = sandbox();
    sandbox
        .verify(&release(&[sound("amd64")]), "--output json=/dev/full")
        .refuses(&["cannot write /dev/full", "No space left"]);
    sandbox
        .run("verify oci:image --output json=absent/report.json")
        .refuses(&["cannot write absent/report.json"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Ran::of(
        sandbox
            .command("relproof verify oci:image")
            .stdout(writer)
            .output()
            .unwrap(),
    )
    .refuses(&["cannot write to standard output"]);
    let without_scratch = sandbox.setting("TMPDIR", "/nowhere");
    without_scratch
        .write("a.tgz", gzip(&docker_archive(&sound("amd64"), "a:1")))
        .run("verify docker-archive:a.tgz")
        .doubts("index.read", &["TMPDIR"]);
}

#[test]
fn many_layers_are_read_within_a_cap_on_address_space() {
    for size in [1, 300_000] {
        let mut image = sound("amd64");
        for place in 0..100 {
            image = image.with(&[file(&format!("data/{place}"), noise(size))]);
        }
        let server = registry(release(&[image]), |_, answer| answer);
        let capped = "sh -c 'ulimit -v 1000000; exec \"$0\" \"$@\"'";
        let verify = format!("verify {}/app:{VERSION} --format json", server.host);
        // glibc gives each thread an arena of its own, up to eight for each core.
        let as_on_a_large_machine = sandbox().setting("MALLOC_ARENA_MAX", "512");
        as_on_a_large_machine
            .attempt(&format!("{capped} {RELPROOF} {verify}"))
            .clean();
    }
}

#[test]
fn a_layer_that_platforms_share_is_held_once() {
    let files: Vec<Entry> = (0..60_000)
        .map(|place| file(&format!("data/{place}"), ""))
        .collect();
    let shared = layer(&files);
    let on_shared = |machine: &(&'static str, _, _, _)| {
        let mut image = sound(machine.0);
        image.layers.push(shared.clone());
        image
    };
    let images: Vec<Image> = MACHINES[..13].iter().map(on_shared).collect();
    verify_capped(&release(&images), "").clean();
}

#[test]
fn a_small_layer_that_implies_a_million_folders_is_refused() {
    let deep = |place: usize| file(&format!("{place}/{}x", "a/".repeat(2000)), "");
    let with_deep_files = |number: usize| {
        let files: Vec<Entry> = (0..number).map(deep).collect();
        verify_capped(&release(&[sound("amd64").with(&files)]), "")
    };
    with_deep_files(2).clean();
    stops_at(&with_deep_files(500), "index.blobs", "entries");
}
