//! The chains that one image is held to.

use super::budget::Budget;
use super::chain::{Chain, Purpose};
use super::changes::Changes;
use super::exec::{find_command, follow};
use super::launch::Launch;
use super::problem::{Problem, Trouble};
use super::process::Process;
use crate::oci::{self, Platform};
use crate::paths::{clip_path, file_name};
use crate::rootfs::Rootfs;

/// Of a command, that are tried for a program to suggest.
const MOST_WORDS_TRIED: usize = 32;

impl Launch {
    pub fn follow(&self, rootfs: &Rootfs, platform: &Platform) -> Chain {
        follow(Process::new(self, rootfs, platform))
    }
}

/// That of its command first, then its health check's, and then one for each of `executables`.
pub fn chains(
    config: &oci::Process,
    executables: &[String],
    rootfs: &Rootfs,
    platform: &Platform,
) -> Vec<Chain> {
    let at_start = Process::new(&Launch::of_image(config), rootfs, platform);
    let chain_of = |purpose, words: &[String], changes: &Changes| {
        let mut process = at_start.clone();
        process.budget = Budget::default();
        process.launch.argv = words.iter().cloned().map(Some).collect();
        process.chain.purpose = purpose;
        process.chain.changes = changes.clone();
        let mut chain = follow(process);
        if chain.lost.is_some() {
            chain.likely_program = likely_program(&at_start, words, &chain);
        }
        chain
    };
    let unchanged = Changes::default();

    let words = [&config.entrypoint[..], &config.cmd].concat();
    let mut command = chain_of(Purpose::Command, &words, &unchanged);
    command
        .problems
        .extend(repeated_entrypoint(&at_start, config));
    // It runs beside the command, and so finds whatever that has set up.
    let health = config.health_command().map(|words| {
        let mut health = chain_of(Purpose::HealthCheck, &words, &command.changes);
        health
            .problems
            .retain(|problem| !command.problems.contains(problem));
        for problem in &mut health.problems {
            problem.message = format!("the health check: {}", problem.message);
        }
        health.lost = health.lost.map(|why| format!("the health check: {why}"));
        health
    });
    let named = executables
        .chunks(1)
        .map(|path| chain_of(Purpose::Executable, path, &unchanged));
    std::iter::once(command)
        .chain(health)
        .chain(named)
        .collect()
}

/// An argument may be a whole script, as after `sh -c`, so each is split into words.
fn likely_program(process: &Process, command: &[String], chain: &Chain) -> Option<String> {
    let words = command.iter().flat_map(|word| word.split_whitespace());
    let programs = words
        .take(MOST_WORDS_TRIED)
        .filter_map(|word| find_command(process, word));
    let mut unchecked = programs.filter(|program| {
        let inode = &program.file.inode;
        inode.is_file() && inode.has_execute_bit() && !chain.has_link(&program.path)
    });
    unchecked.next().map(|program| program.path)
}

/// Cmd is added to the entrypoint, so the program gets its own name for an argument.
fn repeated_entrypoint(process: &Process, config: &oci::Process) -> Option<Problem> {
    let (program, args) = config.entrypoint.split_first()?;
    let (repeated, repeated_args) = config.cmd.split_first()?;
    let real_path = |name: &str| find_command(process, name).map(|found| found.file.path);
    let is_same_file =
        file_name(program) == file_name(repeated) && real_path(program) == real_path(repeated);
    if !is_same_file || !repeated_args.starts_with(args) {
        return None;
    }
    let message = format!(
        "Cmd repeats the entrypoint, so {} is given {} as an argument",
        clip_path(program),
        clip_path(repeated)
    );
    let remedy = "Leave only the arguments in CMD.";
    Some(Problem::new(Trouble::Command, program, message, remedy).suspected())
}
