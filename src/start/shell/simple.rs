//! A simple command: its assignments, and then a function, a built-in or a program.

use std::rc::Rc;

use super::state::{Flow, State};
use super::syntax::{Assigned, Assignment, Command, Part, Quoting, Simple, Status, Word};
use super::value::{Value, bound};
use super::walk::Walk;

impl Walk<'_> {
    pub fn simple(&mut self, simple: &Simple, mut state: State) -> Vec<State> {
        self.is_plain &= self.runs.is_empty();
        let Simple { assignments, words } = simple;
        let first_word = words.first().and_then(Word::as_bare);
        if let Some(name @ ("export" | "local" | "declare" | "typeset" | "readonly")) = first_word {
            let args = self.expand_words(&words[1..], &mut state);
            return vec![self.declare(name, &args, assignments, state)];
        }
        let argv = self.command_words(words, &mut state);
        if argv.is_empty() {
            return vec![self.assign_all(assignments, state)];
        }
        if assignments.is_empty() {
            return self.command(&argv, state);
        }
        // These assignments hold for this one command.
        let outer = std::mem::take(&mut state.hidden);
        for assignment in assignments {
            state.make_local(&assignment.name);
            self.assign(assignment, &mut state);
            state.variable_mut(&assignment.name).is_exported = true;
        }
        let mut ends = self.command(&argv, state);
        for end in &mut ends {
            end.leave_scope(&outer);
        }
        ends
    }

    /// An unset variable before the command's name may be an optional wrapper, as in `$SUDO app`,
    /// or the program itself, as in `$APP serve`. It is the program if what follows is none.
    fn command_words(&mut self, words: &[Word], state: &mut State) -> Vec<Value> {
        let is_exec = words.first().and_then(Word::as_bare) == Some("exec");
        let (exec, words) = words.split_at(usize::from(is_exec));
        let (name, args) = words.split_at(words.len().min(1));
        let mut argv = self.expand_words(name, state);
        let has_variable = name.iter().any(has_variable);
        self.is_plain &= !has_variable;
        let is_name_omitted = argv.is_empty() && has_variable;
        argv.extend(self.expand_words(args, state));
        if is_name_omitted && !self.starts_with_command(&argv, state) {
            argv.insert(0, Value::unset());
        }
        argv.splice(..0, exec.iter().map(|_| Value::known("exec")));
        bound(&mut argv);
        argv
    }

    fn starts_with_command(&mut self, argv: &[Value], state: &State) -> bool {
        let name = argv.first().and_then(Value::text);
        name.is_some_and(|name| self.describe_command(name, state).is_empty() == Some(false))
    }

    fn command(&mut self, argv: &[Value], state: State) -> Vec<State> {
        let name = argv[0].text().unwrap_or_default();
        match state.functions.get(name).cloned() {
            Some(body) => self.call(name, &body, &argv[1..], state),
            None => self.built_in_or_program(argv, state),
        }
    }

    fn call(&mut self, name: &str, body: &Command, args: &[Value], mut state: State) -> Vec<State> {
        let outer_args = std::mem::replace(&mut state.args, Rc::new(args.to_vec()));
        let outer_hidden = std::mem::take(&mut state.hidden);
        push_frame(&mut state, "FUNCNAME", Value::known(name));
        let mut ends = self.run(body, state);
        for end in &mut ends {
            end.args = outer_args.clone();
            end.leave_scope(&outer_hidden);
            if end.flow != Flow::Exit {
                end.flow = Flow::Onward;
            }
        }
        ends
    }

    /// The status is that of the last command in them, if they have one.
    fn assign_all(&mut self, assignments: &[Assignment], mut state: State) -> State {
        for assignment in assignments {
            self.assign(assignment, &mut state);
        }
        if !assignments.iter().any(runs_command) {
            state.status = Some(Status::Success);
        }
        state
    }

    pub fn assign(&mut self, assignment: &Assignment, state: &mut State) {
        let name = &assignment.name;
        self.is_plain &= name != "PATH";
        let values = match &assignment.value {
            Assigned::Word(word) if assignment.appends => {
                let more = self.expand_whole(word, state);
                vec![Value::joined(
                    &[Value::joined(&state.get(name), ""), more],
                    "",
                )]
            }
            Assigned::Word(word) => vec![self.expand_whole(word, state)],
            Assigned::Array(words) if assignment.appends => {
                [state.get(name), self.expand_words(words, state)].concat()
            }
            Assigned::Array(words) => self.expand_words(words, state),
            Assigned::Element(word) => {
                self.expand_whole(word, state);
                vec![Value::unknown_words()]
            }
        };
        self.spend(state.variables.len() / 16);
        state.set(name, values);
    }
}

/// Puts `value` at the front of one of bash's call stacks, until the scope is left.
pub fn push_frame(state: &mut State, stack: &str, value: Value) {
    let outer = state.variables.get(stack);
    let mut frames = outer.map_or_else(Vec::new, |outer| outer.values.to_vec());
    frames.insert(0, value);
    state.make_local(stack);
    state.set(stack, frames);
}

/// Other than the script's arguments.
fn has_variable(word: &Word) -> bool {
    let is_variable = |(part, _): &(Part, Quoting)| match part {
        Part::Parameter(parameter) => !matches!(parameter.name.as_str(), "@" | "*"),
        _ => false,
    };
    word.0.iter().any(is_variable)
}

fn runs_command(assignment: &Assignment) -> bool {
    let words = match &assignment.value {
        Assigned::Word(word) | Assigned::Element(word) => std::slice::from_ref(word),
        Assigned::Array(words) => words,
    };
    let mut parts = words.iter().flat_map(|word| &word.0);
    parts.any(|(part, _)| matches!(part, Part::Printed(_)))
}
