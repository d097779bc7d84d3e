//! Compound commands. Each takes one state, and gives one for each way in which it may end.

use std::rc::Rc;

use super::state::{Flow, RunId, State};
use super::syntax::{Arm, Command, Output, Status, Word};
use super::value::Value;
use super::walk::Walk;
use crate::start::changes::Change;

/// A loop that goes on for longer is taken to end with whatever it changes unknown.
const MOST_ROUNDS: usize = 300;
/// The same, counted from the first round in which it may have ended.
const MOST_UNDECIDED_ROUNDS: usize = 2;

/// States, by how a condition came out in them.
#[derive(Default)]
struct Split {
    succeeded: Vec<State>,
    failed: Vec<State>,
    /// They left the command, as by `exit`.
    gone: Vec<State>,
}

/// States, by what a loop does with them after its body.
#[derive(Default)]
struct Round {
    again: Vec<State>,
    done: Vec<State>,
}

impl Walk<'_> {
    pub fn run(&mut self, command: &Command, state: State) -> Vec<State> {
        if state.flow != Flow::Onward {
            return vec![state];
        }
        self.is_plain &= is_plain(command);
        let states = self.deeper(state.weight(), |walk| walk.dispatch(command, state));
        self.merge(states)
    }

    pub fn run_each(&mut self, command: &Command, states: Vec<State>) -> Vec<State> {
        let states = states.into_iter();
        let ends = states.flat_map(|state| self.run(command, state)).collect();
        self.merge(ends)
    }

    fn dispatch(&mut self, command: &Command, mut state: State) -> Vec<State> {
        match command {
            Command::Simple(simple) => self.simple(simple, state),
            Command::Sequence(commands) => self.sequence(commands, state),
            Command::AndOr(first, rest) => self.and_or(first, rest, state),
            Command::Not(command) => self.run(command, state).into_iter().map(negate).collect(),
            Command::Pipeline(members) => self.pipeline(members, state),
            Command::Background(command) => {
                let ends = self.subshell(command, &state).into_iter();
                ends.map(succeed).collect()
            }
            Command::Subshell(command) => self.subshell(command, &state),
            Command::Redirected(command, outputs) => self.redirected(command, outputs, state),
            Command::If {
                branches,
                otherwise,
            } => self.if_clause(branches, otherwise, state),
            Command::Case(subject, arms) => self.case_clause(subject, arms, state),
            Command::While { condition, body } => self.while_loop(condition, body, state),
            Command::For { name, words, body } => {
                self.for_loop(name, words.as_deref(), body, state)
            }
            Command::Test(words) => {
                let status = self.extended_test(words, &mut state);
                vec![state.with_status(status)]
            }
            Command::Arithmetic(expression) => {
                self.arithmetic(expression, &mut state);
                vec![state.with_status(None)]
            }
            Command::Function(name, body) => {
                Rc::make_mut(&mut state.functions).insert(name.clone(), body.clone());
                vec![succeed(state)]
            }
            Command::Unreadable => {
                self.has_met_unreadable = true;
                self.unseen_code(state)
            }
        }
    }

    fn sequence(&mut self, commands: &[Command], state: State) -> Vec<State> {
        if commands.is_empty() {
            return vec![succeed(state)];
        }
        let mut states = vec![state];
        for command in commands {
            if states.iter().all(|state| state.flow != Flow::Onward) {
                break;
            }
            states = self.run_each(command, states);
        }
        states
    }

    /// A program that was only asked a question, and said no, is not what the script is for. So
    /// the states that failed go back to `runs_before`.
    fn split(&self, states: Vec<State>, runs_before: &[RunId]) -> Split {
        let mut split = Split::default();
        for mut state in states {
            if state.flow != Flow::Onward {
                split.gone.push(state);
                continue;
            }
            if state.status != Some(Status::Failure) {
                split.succeeded.push(succeed(state.clone()));
            }
            if state.status != Some(Status::Success) {
                if !self.lacks_program(&state) {
                    state.runs = runs_before.to_vec();
                }
                split.failed.push(state.with_status(Some(Status::Failure)));
            }
        }
        split
    }

    fn decide(&mut self, condition: &Command, states: Vec<State>) -> Split {
        let mut all = Split::default();
        for state in states {
            let runs_before = state.runs.clone();
            let ends = self.run(condition, state);
            let split = self.split(ends, &runs_before);
            all.succeeded.extend(split.succeeded);
            all.failed.extend(split.failed);
            all.gone.extend(split.gone);
        }
        all.failed = self.merge(all.failed);
        all
    }

    fn and_or(&mut self, first: &Command, rest: &[(Status, Command)], state: State) -> Vec<State> {
        let runs_before = state.runs.clone();
        let mut states = self.run(first, state);
        for (after, command) in rest {
            self.is_plain &= *after == Status::Success && self.runs.is_empty();
            let split = self.split(states, &runs_before);
            let (running, skipping) = match after {
                Status::Success => (split.succeeded, split.failed),
                Status::Failure => (split.failed, split.succeeded),
            };
            let ends = [self.run_each(command, running), skipping, split.gone].concat();
            states = self.merge(ends);
        }
        states
    }

    fn if_clause(
        &mut self,
        branches: &[(Command, Command)],
        otherwise: &Command,
        state: State,
    ) -> Vec<State> {
        let mut ends = Vec::new();
        let mut undecided = vec![state];
        for (condition, body) in branches {
            let split = self.decide(condition, undecided);
            ends.extend(self.run_each(body, split.succeeded));
            ends.extend(split.gone);
            undecided = split.failed;
            if undecided.is_empty() {
                break;
            }
        }
        ends.extend(self.run_each(otherwise, undecided));
        ends
    }

    fn case_clause(&mut self, subject: &Word, arms: &[Arm], mut state: State) -> Vec<State> {
        let subject = self.expand_whole(subject, &mut state);
        let mut ends = Vec::new();
        for arm in arms {
            let patterns = arm.patterns.iter();
            let answers: Vec<Option<bool>> = patterns
                .map(|pattern| self.matches(pattern, &subject, &mut state))
                .collect();
            if answers.iter().any(|answer| *answer != Some(false)) {
                ends.extend(self.run(&arm.body, state.clone()));
            }
            if answers.contains(&Some(true)) {
                return ends;
            }
        }
        ends.push(succeed(state));
        ends
    }

    /// A loop that nothing in the image ends, such as one that waits for a file, is taken to end.
    fn while_loop(&mut self, condition: &Command, body: &Command, state: State) -> Vec<State> {
        let mut ends = Vec::new();
        let mut current = vec![state];
        let mut previous = Vec::new();
        let mut undecided_rounds = 0;
        for _ in 0..MOST_ROUNDS {
            let split = self.decide(condition, current.clone());
            ends.extend(split.failed.into_iter().map(succeed).chain(split.gone));
            let round = self.round(body, split.succeeded);
            ends.extend(round.done);
            previous = std::mem::replace(&mut current, round.again);
            undecided_rounds += usize::from(!ends.is_empty());
            let has_settled = current.iter().all(|state| previous.contains(state));
            if has_settled || undecided_rounds > MOST_UNDECIDED_ROUNDS {
                break;
            }
        }
        for mut state in current {
            if !previous.contains(&state) {
                previous.iter().for_each(|earlier| state.blur(earlier));
            }
            ends.push(succeed(state));
        }
        ends
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &Command,
        mut state: State,
    ) -> Vec<State> {
        let values = match words {
            Some(words) => self.expand_words(words, &mut state),
            None => state.args.to_vec(),
        };
        let mut ends = Vec::new();
        let mut current = vec![succeed(state)];
        for value in values {
            // Unknown words may be none at all.
            let skipping = if value.is_one_word() {
                Vec::new()
            } else {
                current.clone()
            };
            let word = Value::joined(&[value], "");
            for state in &mut current {
                state.set(name, vec![word.clone()]);
            }
            let round = self.round(body, current);
            ends.extend(round.done);
            current = self.merge([round.again, skipping].concat());
        }
        ends.extend(current);
        ends
    }

    fn round(&mut self, body: &Command, states: Vec<State>) -> Round {
        let mut round = Round::default();
        for mut state in self.run_each(body, states) {
            let goes_again = matches!(state.flow, Flow::Onward | Flow::Continue(..=1));
            state.flow = match state.flow {
                Flow::Break(..=1) | Flow::Continue(..=1) => Flow::Onward,
                Flow::Break(loops) => Flow::Break(loops - 1),
                Flow::Continue(loops) => Flow::Continue(loops - 1),
                other => other,
            };
            if goes_again {
                round.again.push(state);
            } else {
                round.done.push(state);
            }
        }
        round
    }

    /// Of what it does, only its status, its output and what it runs reach the shell outside.
    pub fn subshell(&mut self, command: &Command, outer: &State) -> Vec<State> {
        self.subshells += 1;
        let ends = self.run(command, outer.clone());
        self.subshells -= 1;
        let seen_from_outside = |end: State| State {
            status: end.status,
            printed: end.printed,
            runs: end.runs,
            ..outer.clone()
        };
        ends.into_iter().map(seen_from_outside).collect()
    }

    /// It is there for its first program, unless a later one is missing.
    fn pipeline(&mut self, members: &[Command], mut state: State) -> Vec<State> {
        let printed = state.printed.take();
        let runs_before = state.runs.clone();
        for member in members {
            let ends = self.subshell(member, &state);
            let has_program = state.runs != runs_before
                && state.runs.iter().any(|id| self.runs[*id].is_program());
            let lacking = ends.iter().find(|end| self.lacks_program(end));
            if let Some(end) = lacking.or(ends.last().filter(|_| !has_program)) {
                state.runs.clone_from(&end.runs);
            }
        }
        state.printed = printed;
        state.print(&Value::unknown());
        vec![state.with_status(None)]
    }

    fn redirected(
        &mut self,
        command: &Command,
        outputs: &[Output],
        mut state: State,
    ) -> Vec<State> {
        let mut writes_file = false;
        for file in outputs.iter().filter_map(|output| output.file.as_ref()) {
            let path = self.expand_whole(file, &mut state);
            if path.start().starts_with("/dev/") {
                continue;
            }
            writes_file = true;
            if let Some(place) = self.place_of(&path, &state) {
                self.changes.add(Change::Written(place));
            }
        }
        let is_diverted = outputs.iter().any(|output| output.is_standard_output);
        let printed = state.printed.take_if(|_| is_diverted);
        let mut ends = self.run(command, state);
        self.is_plain &= !writes_file || !self.runs.is_empty();
        if is_diverted {
            for end in &mut ends {
                end.printed.clone_from(&printed);
            }
        }
        ends
    }
}

fn is_plain(command: &Command) -> bool {
    matches!(
        command,
        Command::Simple(_) | Command::Sequence(_) | Command::AndOr(..) | Command::Redirected(..)
    )
}

fn succeed(state: State) -> State {
    state.with_status(Some(Status::Success))
}

fn negate(state: State) -> State {
    match (state.flow, state.status) {
        (Flow::Onward, Some(Status::Success)) => state.with_status(Some(Status::Failure)),
        (Flow::Onward, Some(Status::Failure)) => succeed(state),
        _ => state,
    }
}
