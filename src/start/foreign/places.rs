//! The folders in which files for other machines belong.

use super::words::{MACHINE_WORDS, SYSTEM_WORDS, WordList};
use crate::paths::parent;

const TEST_FOLDERS: WordList = WordList(
    "test tests testdata test-data test_data testsuite fixture fixtures __tests__ __fixtures__",
);
/// These hold code for a device, a boot loader or an emulated machine.
const DEVICE_FOLDERS: WordList =
    WordList("firmware u-boot grub qemu opensbi seabios slof sysroot sys-root lib32 libx32 libo32");

/// A toolchain keeps the folder that is named for its target in one of these.
const ABOVE_TARGET: WordList = WordList("usr lib lib64 libexec gcc gcc-cross rustlib");
/// Or that folder holds one of these.
const BELOW_TARGET: WordList = WordList("lib lib64 libc");
/// A target's name holds one of these, after its machine.
const TARGET_SYSTEMS: WordList = WordList("linux none elf eabi w64");

pub fn is_meant_for_other_machines(path: &str) -> bool {
    let folders: Vec<&str> = parent(path).split('/').collect();
    let is_in_clang_runtime = folders.windows(2).any(|pair| pair == ["lib", "clang"]);
    is_in_toolchain(&folders)
        || is_in_clang_runtime
        || path.starts_with("/boot/")
        || folders.iter().any(|name| TEST_FOLDERS.contains(name))
        || folders.iter().any(|name| DEVICE_FOLDERS.contains(name))
}

/// A cross toolchain's folder, or a multiarch one.
fn is_in_toolchain(folders: &[&str]) -> bool {
    folders.windows(2).any(|pair| {
        let outer = pair[0];
        let inner = pair[1];
        (ABOVE_TARGET.contains(outer) && is_target_triplet(inner))
            || (BELOW_TARGET.contains(inner) && is_target_triplet(outer))
    })
}

/// As `aarch64-linux-gnu` is, with its machine first. `linux-arm64` and `tool-linux-arm64` are not.
fn is_target_triplet(name: &str) -> bool {
    const MOST_PARTS_AFTER_MACHINE: usize = 3;

    let Some((machine, rest)) = name.split_once('-') else {
        return false;
    };
    let rest: Vec<&str> = rest.split('-').collect();
    rest.len() <= MOST_PARTS_AFTER_MACHINE
        && rest.iter().any(|part| TARGET_SYSTEMS.contains(part))
        && !rest.iter().any(|part| MACHINE_WORDS.contains(part))
        && !SYSTEM_WORDS.contains(machine)
}
