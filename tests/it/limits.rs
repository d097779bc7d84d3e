//! Past a limit, relproof refuses and names the limit, within a cap on its memory.

use crate::support::*;

/// The cap is on the heap and the threads' stacks.
fn capped(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.attempt(&format!(
        "sh -c 'ulimit -d 131072; exec \"$0\" \"$@\"' {RELPROOF} {arguments} --format json"
    ))
}

fn check(repository: &Repository, options: &str) -> Ran {
    let sandbox = sandbox();
    repository.write(&sandbox.path("image"));
    capped(&sandbox, &format!("verify oci:image:{VERSION} {options}"))
}

#[track_caller]
fn names(ran: &Ran, limit: &str) {
    assert!(
        ran.exits(2)
            .stdout
            .contains(&format!("raise it with --limit {limit}=")),
        "{}",
        ran.summary()
    );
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
        names(&check(&of_blob(bomb(kind, "a", b"", 1 << 40)), ""), limit);
    }
    let sandbox = sandbox();
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    names(
        &capped(
            sandbox.write(
                "app.tgz",
                bomb(tar::EntryType::Regular, "app/Chart.yaml", b"", 300 << 20),
            ),
            "verify oci:image --chart app.tgz",
        ),
        "chart-size",
    );
    let server = registry(Repository::default(), |_, _| {
        reply(200, vec![b' '; 200 << 20])
    });
    names(
        &capped(&sandbox, &format!("verify {}/app:1", server.host)),
        "manifest-size",
    );
}

#[test]
fn a_program_larger_than_the_memory_cap_is_read() {
    let ran = check(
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
    names(&check(&nest(20, 1), ""), "index-depth");
    check(&nest(20, 1), "--limit index-depth=20").clean();
    names(&check(&nest(7, 100), ""), "index-width");
}

#[test]
fn each_other_limit_is_named_and_can_be_raised() {
    let repository = release(&[sound("amd64")
        .label("a", &"x".repeat(2000))
        .with(&[file("a/b/c/d/e/f", "")])]);
    for limit in [
        "config-size=1KiB",
        "entries=4",
        "layers=1",
        "unpacked-size=1KiB",
        "name-length=5",
        "manifest-size=100",
    ] {
        names(
            &check(&repository, &format!("--limit {limit}")),
            limit.split('=').next().unwrap(),
        );
    }
    let sandbox = sandbox();
    names(
        &capped(
            sandbox.policy("example.com/app", &"#\n".repeat(1 << 20)),
            "verify oci:image",
        ),
        "policy-size",
    );
    names(
        &capped(
            sandbox.policy(
                "example.com/app",
                &format!(
                    "proofs: {{values: {{inline: {{a: {}{}}}}}}}",
                    "[".repeat(200),
                    "]".repeat(200)
                ),
            ),
            "verify oci:image",
        ),
        "policy-depth",
    );
    let laughs: String = (1..12)
        .map(|level| {
            format!(
                "      l{level}: &l{level} [{}]\n",
                vec![format!("*l{}", level - 1); 9].join(", ")
            )
        })
        .collect();
    capped(
        sandbox.policy(
            "example.com/app",
            &format!("proofs:\n  values:\n    inline:\n      l0: &l0 x\n{laughs}"),
        ),
        "verify oci:image",
    )
    .refuses(&["relproof.yaml"]);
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
