//! The chain of `execve` calls from a container's command to its program.
//!
//! Each step takes a `Call`, and gives the next one. `execve` finds and judges the file, and then
//! `program` goes on from an ELF file, `interpreter` from a `#!` line, and `shell` from a script.

mod call;
mod execve;
mod interpreter;
mod locate;
mod program;
mod shell;
mod wrappers;

use super::chain::Chain;
use super::launch::Launch;
use super::process::Process;
use crate::oci::Platform;
use crate::rootfs::Rootfs;
use call::End;

impl Launch {
    pub fn follow(&self, rootfs: &Rootfs, platform: &Platform) -> Chain {
        let mut process = Process::new(self, rootfs, platform);
        // With an unknown user the rest is still worth checking, as root.
        if let Err(problem) = process.become_user(&self.identity) {
            process.report(*problem);
        }
        match execve::run_command(&mut process) {
            Ok(()) => {}
            Err(End::Problem(problem)) => process.report(*problem),
            Err(End::Lost(why)) => process.chain.lost = Some(why),
        }
        process.chain
    }
}
