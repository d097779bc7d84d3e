//! Programs and libraries for another machine anywhere in an image, less those that belong there.

use std::collections::HashSet;

use super::{Launch, file_name, parent};
use crate::binary::{Content, ElfKind, Machine};
use crate::rootfs::{Inode, Rootfs, Viewer};

const TEST_FOLDERS: &str =
    "test tests testdata test-data test_data testsuite fixture fixtures __tests__ __fixtures__";
/// These hold code for a device, a boot loader or an emulated machine.
const DEVICE_FOLDERS: &str =
    "firmware u-boot grub qemu opensbi seabios slof sysroot sys-root lib32 libx32 libo32";
const MACHINE_WORDS: &str = "amd64 x8664 x64 x86 x32 386 i386 i486 i586 i686 ia32 arm64 aarch64 arm arm32 armhf armel \
    armeabi armv5 armv6 armv6l armv7 armv7l armv7a armv8 ppc ppc64 ppc64le ppc64el powerpc powerpc64 powerpc64le s390 \
    s390x riscv32 riscv64 riscv64gc loong64 loongarch64 mips mipsel mipsle mips64 mips64el mips64le sparc sparc64 \
    sparcv9 universal";
/// Words that stand beside a machine's in the names of prebuilt files, and vary with it.
const SYSTEM_WORDS: &str = "linux linuxmusl darwin macos macosx mac osx win win32 windows android freebsd openbsd netbsd \
    sunos solaris alpine unknown pc apple gnu glibc musl eabi eabihf gnueabi gnueabihf musleabi musleabihf v5 v6 v7 v7a \
    v8 v8a 32 64 so dylib dll exe";

#[derive(Debug, Clone)]
pub struct Stray {
    pub path: String,
    /// What it is built for.
    pub machine: String,
    pub layer: usize,
    /// Or named in the command.
    pub is_on_path: bool,
    /// Many nodes of the platform run it all the same, as amd64 ones run i386 programs.
    pub often_runs: bool,
}

fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

pub fn strays(rootfs: &Rootfs, native: Machine, launch: &Launch) -> Vec<Stray> {
    let on_path = programs_at_hand(rootfs, launch);
    let (mut strays, mut natives) = (Vec::new(), Vec::new());
    rootfs.each_file(
        |path, inode| match inode.content().and_then(|content| content.elf()) {
            Some(elf) if elf.machine == native && elf.other_system.is_none() => {
                natives.push(path.to_owned())
            }
            _ => strays.extend(stray(path, inode, native, on_path.contains(path))),
        },
    );
    if !strays.is_empty() {
        let siblings: HashSet<String> = natives
            .iter()
            .flat_map(|path| sibling_keys(path, false))
            .collect();
        strays.retain(|stray| {
            !sibling_keys(&stray.path, stray.is_on_path).any(|key| siblings.contains(&key))
        });
    }
    strays
}

/// The real paths of the programs that are on PATH, or that a word of the command names.
fn programs_at_hand(rootfs: &Rootfs, launch: &Launch) -> HashSet<String> {
    let folders: HashSet<&str> = launch
        .path()
        .unwrap_or_default()
        .split(':')
        .filter(|folder| folder.starts_with('/'))
        .take(256)
        .collect();
    let paths = folders.into_iter().flat_map(|folder| {
        rootfs
            .names_in(folder)
            .into_iter()
            .map(move |name| format!("{folder}/{name}"))
    });
    let words = launch
        .argv
        .iter()
        .flatten()
        .flat_map(|word| word.split([' ', ';', '&', '\n']))
        .filter(|word| word.starts_with('/'));
    let found = paths
        .chain(words.take(256).map(str::to_owned))
        .filter_map(|path| rootfs.find(&path, &Viewer::root()).ok());
    found
        .filter(|found| found.inode.mode & 0o111 != 0)
        .map(|found| found.path)
        .collect()
}

fn stray(path: &str, inode: &Inode, native: Machine, is_on_path: bool) -> Option<Stray> {
    let name = file_name(path);
    let (machine, often_runs, is_on_path) = match &**inode.content()? {
        Content::Elf(elf) if elf.kind != ElfKind::Other && elf.machine.architecture().is_some() => {
            let machine = elf.other_system.map_or_else(
                || elf.machine.to_string(),
                |os| format!("{os} {}", elf.machine),
            );
            (
                machine,
                native.often_runs(elf.machine),
                is_on_path && elf.kind == ElfKind::Program,
            )
        }
        // What `npm install` or `pip install` leaves when run on a laptop. Other systems' files go by other names.
        Content::Alien(what) if !what.contains("WebAssembly") && name != "fsevents.node" => {
            let is_module = name.ends_with(".node") || name.ends_with(".so");
            let is_command = is_on_path && !name.ends_with(".exe") && !name.ends_with(".dll");
            let machine = what
                .trim_start_matches("a ")
                .trim_end_matches(" program")
                .to_owned();
            (is_module || is_command).then_some((machine, false, is_command))?
        }
        _ => return None,
    };
    let belongs = if is_on_path {
        is_emulator_for(name, native)
    } else {
        often_runs || is_in_a_home_for_such(path)
    };
    (!belongs).then(|| Stray {
        path: path.to_owned(),
        machine,
        layer: inode.layer,
        is_on_path,
        often_runs,
    })
}

/// Images that were built under emulation often keep the build host's emulator of their own machine.
fn is_emulator_for(name: &str, native: Machine) -> bool {
    let emulated = name
        .strip_prefix("qemu-")
        .map(|rest| rest.trim_end_matches("-static"));
    emulated.is_some_and(|emulated| {
        Some(emulated) == native.architecture() || native.triplet().starts_with(emulated)
    })
}

fn is_in_a_home_for_such(path: &str) -> bool {
    let folders: Vec<&str> = parent(path).split('/').collect();
    let is_triplet = |name: &str| {
        let parts: Vec<&str> = name.split('-').collect();
        let is_system = |part: &&str| ["linux", "none", "elf", "eabi", "w64"].contains(part);
        (2..=4).contains(&parts.len())
            && parts[1..].iter().any(is_system)
            && !is_among(SYSTEM_WORDS, parts[0])
            && parts[1..].iter().all(|part| !is_among(MACHINE_WORDS, part))
    };
    let is_toolchain = folders.iter().enumerate().any(|(place, name)| {
        let before = place.checked_sub(1).map_or("", |place| folders[place]);
        let after = folders.get(place + 1).copied().unwrap_or_default();
        is_triplet(name)
            && (is_among("usr lib lib64 libexec gcc gcc-cross rustlib", before)
                || is_among("lib lib64 libc", after))
    });
    let is_runtime_of_clang = folders.windows(2).any(|pair| pair == ["lib", "clang"]);
    is_toolchain
        || is_runtime_of_clang
        || path.starts_with("/boot/")
        || folders
            .iter()
            .any(|name| is_among(TEST_FOLDERS, name) || is_among(DEVICE_FOLDERS, name))
}

/// Two files that share a key are builds of one thing for different machines.
fn sibling_keys(path: &str, is_on_path: bool) -> impl Iterator<Item = String> {
    let lower = path
        .to_lowercase()
        .replace("x86_64", "x8664")
        .replace("x86-64", "x8664");
    let words = || lower.split(|c: char| !c.is_ascii_alphanumeric());
    let is_varying = |word: &&str| is_among(MACHINE_WORDS, word) || is_among(SYSTEM_WORDS, word);
    let stem = words()
        .filter(|word| !word.is_empty() && !is_varying(word))
        .collect::<Vec<_>>()
        .join("/");
    // A Node package loads whichever of its addons fits, whatever they are called.
    let package = path
        .rfind("/node_modules/")
        .filter(|_| path.ends_with(".node") && !is_on_path)
        .map(|start| {
            let (above, inside) = path.split_at(start + "/node_modules/".len());
            let depth = if inside.starts_with('@') { 2 } else { 1 };
            format!(
                "addon {above}{}",
                inside.split('/').take(depth).collect::<Vec<_>>().join("/")
            )
        });
    [stem].into_iter().chain(package)
}
