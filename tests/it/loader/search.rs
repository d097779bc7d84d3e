//! The corners of each loader's search: how it reads a list, its secure mode, and its cache.

use super::{LIBRARY, Workshop};
use crate::support::*;

/// The program is `/manager`, linked with these options, and its library is in `/app/lib`.
fn on_glibc(options: &str, adjust: impl Fn(Entry) -> Entry) -> Image {
    let shop = Workshop(sandbox(), "cc");
    let library = file(&format!("app/lib/{LIBRARY}"), shop.library("V", ""));
    shop.on_glibc(&[library, adjust(file("manager", shop.user(options)))])
}

#[track_caller]
fn finds(image: Image) {
    verify(&[image], "")
        .clean()
        .has("passed", "start.libraries", &["3 shared objects"]);
}

#[track_caller]
fn misses(image: Image) {
    verify(&[image], "").fails("start.libraries", &[LIBRARY]);
}

fn searching(image: Image, list: &str) -> Image {
    image.set("Env", [format!("LD_LIBRARY_PATH={list}")])
}

#[test]
fn glibc_knows_three_names_and_a_semicolon_only_in_the_variable() {
    let plain = on_glibc("", |program| program);
    finds(searching(plain.clone(), "/x;/app/lib"));
    misses(searching(plain.clone(), "/x:$LD_LIBRARY_PATH"));
    let by_node = verify(&[searching(plain, "/app/$PLATFORM")], "");
    assert!(by_node.clean().not_verified().contains("start chain"));
    misses(on_glibc("'-Wl,-rpath,/x;/app/lib'", |program| program));
    misses(on_glibc("'-Wl,-rpath,$$ORIGIN/app/lib'", |program| program));
}

#[test]
fn a_program_that_gains_privileges_loses_its_origin_and_the_variable() {
    let permitted_only: Vec<u8> = [0x0200_0000u32, 1 << 10, 0, 0, 0]
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    let capable = on_glibc("'-Wl,-rpath,$ORIGIN/app/lib'", |program| {
        program.pax("SCHILY.xattr.security.capability", &permitted_only)
    });
    finds(capable.clone().set("User", "0"));
    misses(capable);

    let set_id = searching(
        on_glibc("", |program| program.mode(0o6755).owner(7, 7)),
        "/app/lib",
    );
    finds(set_id.clone().set("User", "7:7"));
    misses(set_id.clone().set("User", "7:8"));
    misses(set_id.set("User", "0:7"));
}

/// It lists each of these paths for the library.
fn cache(path: &str, listed: &[&str]) -> Entry {
    let mut bytes = [
        &b"glibc-ld.so.cache1.1"[..],
        &(listed.len() as u32).to_ne_bytes(),
        &[0; 24],
    ]
    .concat();
    let name_at = 48 + 24 * listed.len();
    let mut strings = format!("{LIBRARY}\0");
    for folder in listed {
        let entry = [0x303, name_at, name_at + strings.len(), 0, 0, 0];
        bytes.extend(entry.iter().flat_map(|word| (*word as u32).to_ne_bytes()));
        strings.push_str(&format!("{folder}/{LIBRARY}\0"));
    }
    file(path, [bytes, strings.into()].concat())
}

#[test]
fn the_cache_gives_one_path_and_is_where_the_loader_says() {
    let plain = on_glibc("", |program| program);
    let cached = |listed: &[&str]| plain.clone().with(&[cache("etc/ld.so.cache", listed)]);
    misses(cached(&["/removed", "/app/lib"]));
    let foreign = file(&format!("other/{LIBRARY}"), elf(FOREIGN));
    verify(&[cached(&["/other", "/app/lib"]).with(&[foreign])], "").has(
        "passed",
        "start.libraries",
        &["3 shared objects"],
    );

    // Nix's loader has a path in its store there.
    let mut libraries = libraries_of(RELPROOF).into_iter();
    let mut moved = libraries
        .find(|entry| entry.path.contains("/ld-linux"))
        .unwrap();
    let places: Vec<usize> = memchr::memmem::find_iter(&moved.data, b"/etc/ld.so.cache").collect();
    for place in places {
        moved.data[place..][..4].copy_from_slice(b"/nix");
    }
    misses(cached(&["/app/lib"]).with(std::slice::from_ref(&moved)));
    finds(plain.with(&[moved, cache("nix/ld.so.cache", &["/app/lib"])]));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_build_for_a_later_cpu_neither_stands_in_for_the_baseline_nor_spoils_it() {
    let shop = Workshop(sandbox(), "cc");
    let folder = "app/lib/glibc-hwcaps/x86-64-v3";
    let later = file(
        &format!("{folder}/{LIBRARY}"),
        shop.library("V", "-march=x86-64-v3 -mneeded"),
    );
    let listed = cache("etc/ld.so.cache", &[&format!("/{folder}"), "/app/lib"]);
    finds(on_glibc("", |program| program).with(&[later.clone(), listed]));
    let only_later = shop.on_glibc(&[later, file("manager", shop.user(""))]);
    misses(searching(only_later, "/app/lib"));
}

#[test]
fn a_library_with_no_versions_at_all_warns() {
    let bare = sandbox().compile(
        "cc",
        LIBRARY,
        "int greet(void) { return 0; }",
        "-shared -fPIC -nostdlib",
    );
    let image = on_glibc("-Wl,-rpath,/app/lib", |program| program)
        .with(&[file(&format!("app/lib/{LIBRARY}"), bare)]);
    verify(&[image], "").warns("start.libraries", &["no symbol versions"]);
}

#[test]
#[ignore = "needs musl-gcc"]
fn musl_reads_lists_and_names_more_narrowly() {
    let shop = Workshop(sandbox(), "musl-gcc");
    let loader = format!("lib/ld-musl-{}.so.1", std::env::consts::ARCH);
    let files = [
        file(&loader, std::fs::read(format!("/{loader}")).unwrap()),
        file(&format!("app/lib/{LIBRARY}"), shop.library("V", "")),
    ];
    let linked = |options: &str| holding(NATIVE, shop.user(options)).with(&files);
    verify(&[linked("'-Wl,-rpath,$ORIGIN/app/lib'")], "").clean();
    misses(linked("'-Wl,-rpath,/app/lib:/x/$LIB'"));
    misses(searching(linked(""), "$ORIGIN/app/lib"));
    misses(searching(linked(""), "/x:").set("WorkingDir", "/app/lib"));
    misses(linked("").set("Env", [format!("LD_PRELOAD=/app/lib/{LIBRARY}")]));
}
