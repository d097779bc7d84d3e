//! Dynamic programs from this machine's real compiler, with its real loader and C library.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod search;

use crate::support::*;

const USER: &str = "int greet(void); int main(void) { return greet(); }";
const LIBRARY: &str = "libgreet.so.1";

struct Workshop(Sandbox, &'static str);

impl Workshop {
    fn library(&self, version: &str, options: &str) -> Vec<u8> {
        self.0.write("versions", format!("{version} {{ greet; }};"));
        self.0.compile(
            self.1,
            LIBRARY,
            "int greet(void) { return 0; }",
            &format!(
                "-shared -fPIC \
                 -Wl,-soname,{LIBRARY},--version-script,versions,--no-as-needed {options}"
            ),
        )
    }

    /// Linked with the library that was built last.
    fn user(&self, options: &str) -> Vec<u8> {
        self.0.compile(
            self.1,
            "user",
            USER,
            &format!("{LIBRARY} -Wl,-rpath-link,. {options}"),
        )
    }

    fn on_glibc(&self, entries: &[Entry]) -> Image {
        self.0.compile("cc", "plain", "int main(void) {}", "");
        image(
            NATIVE,
            &[layer(&libraries_of(self.0.path("plain").to_str().unwrap()))],
        )
        .with(entries)
    }

    fn check(&self, entries: &[Entry]) -> Ran {
        verify(&[self.on_glibc(entries)], "")
    }

    /// The folder of the C library, which the loader always searches.
    fn default_folder(&self) -> String {
        let libc = libraries_of(RELPROOF)
            .into_iter()
            .find(|entry| entry.path.ends_with("libc.so.6"))
            .unwrap();
        libc.path.trim_end_matches("/libc.so.6").to_owned()
    }
}

#[test]
fn the_loader_each_library_and_each_version_must_be_there() {
    let shop = Workshop(sandbox(), "cc");
    let (old, new, user) = (
        shop.library("GREET_1", ""),
        shop.library("GREET_2", ""),
        file("manager", shop.user("")),
    );
    let with = |library: &[u8]| {
        shop.check(&[
            user.clone(),
            file(&format!("{}/{LIBRARY}", shop.default_folder()), library),
        ])
    };
    with(&new)
        .clean()
        .has("passed", "start.libraries", &["3 shared objects"]);
    with(&old).fails("start.libraries", &["GREET_2 not found", "up to GREET_1"]);
    with(&elf(FOREIGN)).fails("start.libraries", &[LIBRARY, "will not find", "is an ELF"]);
    with(&new[..new.len() / 2]).fails("start.libraries", &["cut short"]);
    shop.check(&[
        user.clone(),
        file(&format!("usr/local/lib/{LIBRARY}"), &new),
    ])
    .fails("start.libraries", &[LIBRARY]);
    verify(&[image(NATIVE, &[layer(&[user])])], "")
        .fails("start.libraries", &["the loader", "does not exist"]);
    shop.check(&[file("manager", new)])
        .fails("start.command", &["shared library"]);
}

#[test]
fn rpath_is_inherited_and_runpath_is_not() {
    let shop = Workshop(sandbox(), "cc");
    let inner = shop
        .0
        .compile("cc", "libinner.so", "int inner;", "-shared -fPIC");
    let libraries = [
        file(
            &format!("app/lib/{LIBRARY}"),
            shop.library("V", "-L. -linner"),
        ),
        file("app/lib/libinner.so", inner),
        symlink("manager", "app/bin/run"),
    ];
    let with = |tags: &str| {
        shop.on_glibc(&libraries).with(&[file(
            "app/bin/run",
            shop.user(&format!("'-Wl,-rpath,$ORIGIN/../lib,--{tags}-new-dtags'")),
        )])
    };
    verify(&[with("disable")], "").clean();
    verify(&[with("enable")], "").fails("start.libraries", &["libinner.so"]);
    verify(
        &[with("enable").set("Env", ["LD_LIBRARY_PATH=/nowhere:/app/lib"])],
        "",
    )
    .clean();
}

#[test]
fn the_loaders_cache_finds_a_library_in_a_folder_of_its_own() {
    let shop = Workshop(sandbox(), "cc");
    let (path, entries) = (
        format!("opt/{LIBRARY}"),
        [
            file(&format!("opt/{LIBRARY}"), shop.library("V", "")),
            file("manager", shop.user("")),
        ],
    );
    let strings = format!("/{path}\0");
    let header = [&b"glibc-ld.so.cache1.1"[..], &1u32.to_ne_bytes(), &[0; 24]].concat();
    let entry: Vec<u8> = [0x303u32, 72 + 5, 72, 0, 0, 0]
        .iter()
        .flat_map(|word| word.to_ne_bytes())
        .collect();
    shop.check(&entries).fails("start.libraries", &[LIBRARY]);
    verify(
        &[shop.on_glibc(&entries).with(&[file(
            "etc/ld.so.cache",
            [header, entry, strings.into()].concat(),
        )])],
        "",
    )
    .clean();
}

#[test]
#[ignore = "needs musl-gcc"]
fn musl_searches_its_own_way() {
    let shop = Workshop(sandbox(), "musl-gcc");
    let (old, _, user) = (
        shop.library("GREET_1", ""),
        shop.library("GREET_2", ""),
        shop.user(""),
    );
    let name = format!("ld-musl-{}", std::env::consts::ARCH);
    let base = image(
        NATIVE,
        &[layer(&[
            file(
                &format!("lib/{name}.so.1"),
                std::fs::read(format!("/lib/{name}.so.1")).unwrap(),
            ),
            file("manager", user),
        ])],
    );
    let (local, path_file) = (
        file(&format!("usr/local/lib/{LIBRARY}"), old),
        file(&format!("etc/{name}.path"), "/lib\n/opt\n"),
    );
    // It knows /usr/local/lib, is its own libc, and ignores symbol versions.
    verify(&[base.clone().with(std::slice::from_ref(&local))], "").clean();
    verify(
        &[base.clone().with(&[local.clone(), path_file.clone()])],
        "",
    )
    .fails("start.libraries", &["/lib, /opt"]);
    verify(
        &[base.with(&[local, path_file, symlink("opt", "usr/local/lib")])],
        "",
    )
    .clean();
}

#[test]
fn behind_a_script_a_missing_library_fails_unless_the_script_may_supply_it() {
    let shop = Workshop(sandbox(), "cc");
    let library = file(&format!("opt/{LIBRARY}"), shop.library("GREET_1", ""));
    let files = [
        library,
        file("server", shop.user("")),
        file("bin/sh", elf(NATIVE)),
    ];
    let after = |preparation: &str| {
        let script = format!("#!/bin/sh\n{preparation}\nexec /server\n");
        shop.check(&[&files[..], &[file("manager", script)]].concat())
    };
    after("mkdir -p /data").fails("start.libraries", &[LIBRARY]);
    after("export PATH=/opt/bin:$PATH").fails("start.libraries", &[LIBRARY]);
    after("export LD_LIBRARY_PATH=/opt:$LD_LIBRARY_PATH").clean();
    after("export LD_LIBRARY_PATH=/other").warns("start.libraries", &[LIBRARY]);
    for preparation in [
        "ldconfig /opt",
        &format!("cp /opt/* {}", shop.default_folder()),
    ] {
        assert!(
            after(preparation)
                .clean()
                .not_verified()
                .contains("start chain")
        );
    }
}

#[test]
fn a_search_that_is_cut_short_is_unknown() {
    let shop = Workshop(sandbox(), "cc");
    let library = file(&format!("opt/{LIBRARY}"), shop.library("GREET_1", ""));
    let image = shop.on_glibc(&[library, file("manager", shop.user(""))]);
    let with = |variables: &[String]| verify(&[image.clone().set("Env", variables)], "");
    let path_after = |others: usize| format!("LD_LIBRARY_PATH={}/opt", "/none:".repeat(others));
    with(&[path_after(255)]).clean();
    with(&[path_after(256)]).doubts("start.libraries", &["too many places"]);
    let preloads = format!("LD_PRELOAD={}", "none.so ".repeat(65));
    with(&[path_after(0), preloads]).doubts("start.libraries", &["more than 64 preloads"]);
}

#[test]
fn libraries_past_the_most_that_are_followed_are_unknown() {
    let shop = Workshop(sandbox(), "cc");
    let name = |number: usize| format!("lib{number:05}.so");
    let build =
        |output: &str, source: &str, options: &str| shop.0.compile("cc", output, source, options);
    let last = build(
        "lib99999.so",
        "int unused;",
        "-shared -Wl,-soname,lib99999.so",
    );
    let link = build(
        "link.so",
        "int unused;",
        "-shared -Wl,--no-as-needed lib99999.so",
    );
    let program = build(
        "user",
        "int main(void) {}",
        "-Wl,--no-as-needed lib99999.so",
    );
    let needing = |bytes: &[u8], number: usize| {
        let place = memchr::memmem::find(bytes, b"lib99999.so").unwrap();
        let mut bytes = bytes.to_vec();
        bytes[place..][..name(number).len()].copy_from_slice(name(number).as_bytes());
        bytes
    };
    let folder = shop.default_folder();
    // Each needs the next.
    let row_of = |length: usize| {
        let path = |number| format!("{folder}/{}", name(number));
        let mut files = vec![
            file("manager", needing(&program, 0)),
            file(&path(length), &last),
        ];
        files.extend((0..length).map(|number| file(&path(number), needing(&link, number + 1))));
        shop.check(&files)
    };
    row_of(10).clean();
    row_of(2000).doubts("start.libraries", &["more than 2000 files"]);
}
