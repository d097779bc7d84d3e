//! Whether one file that is not for the image's machine is out of place.

use std::collections::HashSet;

use super::places::is_meant_for_other_machines;
use crate::binary::{Alien, AlienFormat, Content, Elf, ElfKind, Machine};
use crate::paths::file_name;
use crate::rootfs::Inode;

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

impl Stray {
    /// `commands` are the real paths of the files that are on PATH, or named in the command.
    pub(super) fn of(
        path: &str,
        inode: &Inode,
        native: Machine,
        commands: &HashSet<String>,
    ) -> Option<Self> {
        let file = File {
            path,
            layer: inode.layer,
            commands,
        };
        let stray = match inode.content()?.as_ref() {
            Content::Elf(elf) => file.as_elf(elf, native)?,
            Content::Alien(alien) => file.as_alien(*alien)?,
            _ => return None,
        };
        if stray.is_excused(native) {
            return None;
        }
        Some(stray)
    }

    fn is_excused(&self, native: Machine) -> bool {
        if self.is_on_path {
            is_emulator_for(file_name(&self.path), native)
        } else {
            self.often_runs || is_meant_for_other_machines(&self.path)
        }
    }
}

/// A file that may turn out to be a stray.
struct File<'a> {
    path: &'a str,
    layer: usize,
    commands: &'a HashSet<String>,
}

impl File<'_> {
    /// `None` for what no Linux machine would load.
    fn as_elf(&self, elf: &Elf, native: Machine) -> Option<Stray> {
        if elf.kind == ElfKind::Other || elf.machine.architecture().is_none() {
            return None;
        }
        let machine = match elf.other_system {
            Some(system) => format!("{system} {}", elf.machine),
            None => elf.machine.to_string(),
        };
        Some(Stray {
            path: self.path.to_owned(),
            machine,
            layer: self.layer,
            is_on_path: elf.kind == ElfKind::Program && self.commands.contains(self.path),
            often_runs: native.often_runs(elf.machine),
        })
    }

    /// Only what `npm install` or `pip install` leaves when run on a laptop. Files that are meant
    /// for other systems go by other names.
    fn as_alien(&self, alien: Alien) -> Option<Stray> {
        let name = file_name(self.path);
        if alien.format == AlienFormat::WebAssembly || name == "fsevents.node" {
            return None;
        }
        let is_module = name.ends_with(".node") || name.ends_with(".so");
        let is_for_windows = name.ends_with(".exe") || name.ends_with(".dll");
        let is_command = !is_for_windows && self.commands.contains(self.path);
        if !is_module && !is_command {
            return None;
        }
        Some(Stray {
            path: self.path.to_owned(),
            machine: alien.to_string(),
            layer: self.layer,
            is_on_path: is_command,
            often_runs: false,
        })
    }
}

/// Images that were built under emulation often keep the build host's emulator of their own
/// machine.
fn is_emulator_for(name: &str, native: Machine) -> bool {
    let Some(emulated) = name.strip_prefix("qemu-") else {
        return false;
    };
    let emulated = emulated.trim_end_matches("-static");
    native.architecture() == Some(emulated) || native.triplet().starts_with(emulated)
}
