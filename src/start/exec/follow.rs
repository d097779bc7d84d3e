//! From call to call, and down each way that a script may take.

use super::call::{Call, Caller, End, Onward};
use super::execve::execve;
use crate::start::chain::Chain;
use crate::start::problem::{Certainty, Problem};
use crate::start::process::Process;
use crate::start::shell::Run;

/// What it costs to follow one ending of a script, with the libraries of its programs.
const STEPS_IN_AN_ENDING: usize = 50_000;

/// Makes the runtime's call, and each call that follows from it.
pub fn follow(mut process: Process) -> Chain {
    // With an unknown user the rest is still worth checking, as root.
    let identity = process.launch.identity.clone();
    if let Err(problem) = process.become_user(&identity) {
        process.report(*problem);
    }
    process.take_runtime_capabilities();
    let call = Call {
        argv: process.launch.argv.clone(),
        caller: Caller::Runtime,
    };
    let entered = process.enter_working_folder().map_err(End::Problem);
    let end = entered.and_then(|()| make_calls(&mut process, call));
    if let Some(problem) = note_end(&mut process, end) {
        process.chain.lost = Some("what its script runs is not in the image".into());
        process.report(problem);
    }
    process.chain
}

fn make_calls(process: &mut Process, mut call: Call) -> Result<(), End> {
    loop {
        match execve(process, &call)? {
            Onward::Arrived => return Ok(()),
            Onward::Call(next) => call = next,
            Onward::OneOf(endings) => return follow_each(process, endings),
        }
    }
}

/// Puts in the chain how it ended. An absent program is given back, to be weighed against others.
fn note_end(process: &mut Process, end: Result<(), End>) -> Option<Problem> {
    match end {
        Ok(()) => {}
        Err(End::Problem(problem)) => process.report(*problem),
        Err(End::Lost(why)) => process.chain.lost = Some(why),
        Err(End::Absent(problem)) => return Some(*problem),
    }
    None
}

/// A program that is absent counts only if all are. One that is broken fails only if all those
/// that are there are broken.
fn follow_each(process: &mut Process, endings: Vec<Run>) -> Result<(), End> {
    let mut present = Vec::new();
    let mut absent = Vec::new();
    for run in endings {
        if !process.budget.spend(STEPS_IN_AN_ENDING) {
            return Err(End::Lost("its scripts may end in too many ways".into()));
        }
        let mut way = process.clone();
        let call = prepare(&mut way, run);
        let end = make_calls(&mut way, call);
        match note_end(&mut way, end) {
            Some(problem) => absent.push((way.chain, problem)),
            None => present.push(way.chain),
        }
    }
    if present.is_empty()
        && let Some((chain, problem)) = absent.into_iter().next()
    {
        process.chain.absorb(chain);
        return Err(End::Absent(Box::new(problem)));
    }
    let are_all_broken = present.iter().all(is_broken);
    for mut chain in present {
        if !are_all_broken {
            let certain = chain
                .problems
                .iter_mut()
                .filter(|problem| is_certain(problem));
            certain.for_each(|problem| problem.certainty = Certainty::Suspected);
        }
        process.chain.absorb(chain);
    }
    Ok(())
}

/// Leaves the process as the script does, with none of the problems that were met before.
fn prepare(process: &mut Process, run: Run) -> Call {
    let was_set = |name: &str| run.env.get(name) != process.launch.env.get(name);
    process.is_path_changed |= was_set("PATH");
    process.is_search_changed |= was_set("LD_LIBRARY_PATH") || was_set("LD_PRELOAD");
    process.launch.env = run.env;
    process.viewer.folder = run.folder;
    process.chain.changes = run.changes;
    process.chain.problems.clear();
    Call {
        argv: run.argv,
        caller: Caller::Program,
    }
}

fn is_broken(chain: &Chain) -> bool {
    chain.problems.iter().any(is_certain)
}

fn is_certain(problem: &Problem) -> bool {
    problem.certainty == Certainty::Certain
}
