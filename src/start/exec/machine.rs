//! Whether a file is a program for the platform's machine.

use crate::binary::{Content, Machine};
use crate::oci::Platform;
use crate::start::problem::{Problem, Trouble};

pub fn wrong_machine(path: &str, content: &Content, platform: &Platform) -> Option<Problem> {
    let expected = Machine::of(&platform.architecture);
    let found = match content {
        Content::Alien(_) => content.describe(),
        Content::Elf(elf) if elf.other_system.is_some() => content.describe(),
        Content::Elf(elf) if Some(elf.machine) != expected => elf.machine.to_string(),
        _ => return None,
    };
    let remedy = format!("Build {path} for {platform}.");
    let Some(expected) = expected else {
        let message =
            format!("{path} is {found}, and {platform} is no platform that relproof knows");
        return Some(Problem::new(Trouble::Architecture, path, message, remedy).unread());
    };
    let message = format!("{path} is {found}, but the image is labelled {platform}");
    let problem = Problem::new(Trouble::Architecture, path, message, remedy);
    Some(problem.contrast(format!("an ELF {expected} program"), content.describe()))
}
