//! One walk through a script: what all ways through it share, and the bounds on them.

use super::state::{Environment, State};
use crate::start::changes::Changes;
use crate::start::process::Process;

/// Ways that are walked side by side. Beyond this many, those that are alike become one.
const MOST_EXACT_WAYS: usize = 8;
const MOST_WAYS: usize = 64;
/// Of commands inside each other, through functions, `eval` and other scripts.
const DEEPEST_WALK: usize = 100;

pub const BYTES_PARSED_IN_A_STEP: usize = 2;
pub const TOO_MANY_STEPS: &str = "it takes too many steps";

/// A program that the script runs.
#[derive(Debug, Clone)]
pub struct Run {
    pub argv: Vec<Option<String>>,
    pub env: Environment,
    pub folder: String,
    /// What may have been changed before it.
    pub changes: Changes,
    pub(super) role: Role,
    pub(super) is_missing: bool,
}

/// From less to more likely to be what a script is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Such as `mkdir` or `sleep`.
    Utility,
    Program,
}

impl Run {
    pub(super) fn is_program(&self) -> bool {
        self.role == Role::Program
    }
}

/// What becomes of an `exit` with an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guards {
    Obeyed,
    /// The script goes on, as though it had been given what it asked for.
    Passed,
}

pub struct Walk<'a> {
    pub process: &'a Process<'a>,
    /// The name of the shell's real file.
    pub shell: &'a str,
    pub guards: Guards,
    /// Some way ended in an `exit` with an error.
    pub was_refused: bool,
    pub is_plain: bool,
    pub has_met_unreadable: bool,
    /// By any way so far.
    pub changes: Changes,
    pub runs: Vec<Run>,
    /// How many shells stand between the present one and the script's own.
    pub subshells: usize,
    pub given_up: Option<&'static str>,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub fn new(process: &'a Process<'a>, shell: &'a str, guards: Guards) -> Self {
        Self {
            process,
            shell,
            guards,
            was_refused: false,
            is_plain: true,
            has_met_unreadable: false,
            changes: process.chain.changes.clone(),
            runs: Vec::new(),
            subshells: 0,
            given_up: None,
            depth: 0,
        }
    }

    /// Whether the walk may go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        if !self.process.budget.spend(steps) {
            self.given_up.get_or_insert(TOO_MANY_STEPS);
        }
        self.given_up.is_none()
    }

    /// Gives nothing once the walk is given up.
    pub fn deeper<T>(&mut self, steps: usize, walk: impl FnOnce(&mut Self) -> Vec<T>) -> Vec<T> {
        if self.depth >= DEEPEST_WALK {
            self.given_up.get_or_insert("its commands nest too deeply");
        }
        if !self.spend(steps) {
            return Vec::new();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// Fewer states that stand for the same ways.
    pub fn merge(&mut self, states: Vec<State>) -> Vec<State> {
        if states.len() <= 1 {
            return states;
        }
        let blurs = states.len() > MOST_EXACT_WAYS;
        let mut merged: Vec<State> = Vec::new();
        for state in states {
            if merged.len() > MOST_WAYS {
                self.given_up.get_or_insert("it has too many branches");
            }
            if !self.spend(state.weight() + merged.len()) {
                return Vec::new();
            }
            if merged.contains(&state) {
                continue;
            }
            match merged
                .iter_mut()
                .find(|other| blurs && other.is_like(&state))
            {
                Some(other) => other.blur(&state),
                None => merged.push(state),
            }
        }
        merged
    }

    /// Whether the last program that it tried is not there.
    pub fn lacks_program(&self, state: &State) -> bool {
        state.runs.iter().any(|id| self.runs[*id].is_missing)
    }
}
