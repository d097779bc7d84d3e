//! The commands that a shell carries out itself.

use std::rc::Rc;

use super::condition::status_of;
use super::files::{Lookup, Search};
use super::simple::push_frame;
use super::state::{Flow, State, UNKNOWN_FOLDER};
use super::syntax::{self, Assignment, Status, is_name};
use super::value::{Value, skip, weight};
use super::walk::{Guards, Walk};
use crate::start::changes::Change;

/// They change nothing that is modelled, and may fail.
const INERT: [&str; 15] = [
    "alias", "bg", "disown", "enable", "fg", "jobs", "kill", "shopt", "times", "trap", "ulimit",
    "umask", "unalias", "wait", "caller",
];
/// Those that `built_in_or_program` has a case for.
const MODELLED: &str = "\
    . : [ break builtin cd command continue declare echo eval exec exit export false getopts hash \
    let local mapfile popd printf pushd pwd read readarray readonly return set shift source test \
    true type typeset unset";
const SUCCESS: Option<Status> = Some(Status::Success);
const FAILURE: Option<Status> = Some(Status::Failure);

impl Walk<'_> {
    /// `argv` is not empty.
    pub fn built_in_or_program(&mut self, argv: &[Value], mut state: State) -> Vec<State> {
        let name = argv[0].text().unwrap_or_default();
        let args = &argv[1..];
        let status = match name {
            "exec" => return self.exec(args, state),
            "." | "source" => return self.source(args, state),
            "eval" => return self.eval(args, state),
            "command" | "builtin" => return self.command_built_in(args, state),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                return vec![self.declare(name, args, &[], state)];
            }
            ":" | "true" => SUCCESS,
            "false" => FAILURE,
            "test" | "[" => {
                self.is_plain = false;
                let closing_brackets = usize::from(name == "[");
                self.test(&args[..args.len().saturating_sub(closing_brackets)], &state)
            }
            "exit" => self.exit(args, &mut state),
            "return" => {
                state.flow = Flow::Return;
                given_status(args, &state)
            }
            "break" | "continue" => leave_loop(name, args, &mut state),
            "set" => self.set(args, &mut state),
            "shift" => self.shift(args, &mut state),
            "unset" => unset(args, &mut state),
            "cd" | "pushd" | "popd" => self.change_folder(args, &mut state),
            "type" | "hash" => self.tell_of_command(operands(args), &mut state),
            "echo" | "printf" | "pwd" => print(name, args, &mut state),
            "getopts" => get_option(args, &mut state),
            "read" | "mapfile" | "readarray" => forget_named(args, &mut state),
            "let" => {
                self.arithmetic(Value::joined(args, " ").start(), &mut state);
                None
            }
            _ if INERT.contains(&name) => {
                state.print(&Value::unknown());
                None
            }
            _ => return self.program(argv, state),
        };
        vec![state.with_status(status)]
    }

    fn exec(&mut self, args: &[Value], state: State) -> Vec<State> {
        let mut argv = args;
        while let Some(option) = argv.first().and_then(Value::certain) {
            argv = match option {
                "--" | "-l" => &argv[1..],
                "-a" => argv.get(2..).unwrap_or_default(),
                "-c" => return vec![self.replace_shell(&[Value::unknown()], state)],
                _ => break,
            };
        }
        if argv.is_empty() {
            return vec![state.with_status(SUCCESS)];
        }
        vec![self.replace_shell(argv, state)]
    }

    fn exit(&mut self, args: &[Value], state: &mut State) -> Option<Status> {
        let status = given_status(args, state);
        if status == FAILURE && self.subshells == 0 {
            if self.guards == Guards::Passed {
                return SUCCESS;
            }
            self.was_refused = true;
        }
        state.flow = Flow::Exit;
        status
    }

    fn set(&mut self, args: &[Value], state: &mut State) -> Option<Status> {
        let mut rest = args;
        while let Some((word, mut after)) = rest.split_first() {
            let option = word.text().unwrap_or_default();
            if option == "--" || !option.starts_with(['-', '+']) {
                self.is_plain = false;
                state.args = Rc::new(if option == "--" { after } else { rest }.to_vec());
                break;
            }
            let mut is_about_exports = option.contains('a');
            if option.ends_with('o')
                && let Some((setting, later)) = after.split_first()
            {
                is_about_exports |= setting.text() == Some("allexport");
                after = later;
            }
            if is_about_exports {
                state.exports_all = option.starts_with('-');
            }
            rest = after;
        }
        SUCCESS
    }

    fn shift(&mut self, args: &[Value], state: &mut State) -> Option<Status> {
        self.is_plain = false;
        let Some(count) = count_in(args) else {
            state.args = Rc::new(vec![Value::unknown_words()]);
            return None;
        };
        if count > state.args.len() && state.args.iter().all(Value::is_one_word) {
            return FAILURE;
        }
        state.args = Rc::new(skip(&state.args, count));
        SUCCESS
    }

    /// A folder that the image lacks is entered all the same, so that what is missing gets named.
    fn change_folder(&mut self, args: &[Value], state: &mut State) -> Option<Status> {
        let path = operands(args).first().and_then(Value::certain);
        let real_path = path.and_then(|path| self.real_path(path, state));
        let is_there = path.is_some_and(|path| matches!(self.find(path, state), Lookup::Found(_)));
        self.is_plain &= is_there;
        state.folder = real_path.as_deref().unwrap_or(UNKNOWN_FOLDER).into();
        SUCCESS
    }

    /// `export`, `local` and their like. `args` are the options, and the words that only turn out
    /// to be assignments once they are expanded.
    pub fn declare(
        &mut self,
        command: &str,
        args: &[Value],
        assignments: &[Assignment],
        mut state: State,
    ) -> State {
        let names = operands(args);
        let options = Value::joined(&args[..args.len() - names.len()], "");
        let has_option = |letter: char| options.start().contains(letter);
        let is_in_function = state.variables.contains_key("FUNCNAME");
        let is_local =
            is_in_function && !matches!(command, "export" | "readonly") && !has_option('g');
        let is_exported = command == "export" || has_option('x');
        let declare = |name: &str, state: &mut State| {
            if is_local {
                state.make_local(name);
            }
            state.variable_mut(name).is_exported |= is_exported;
        };
        for word in names {
            match word.start().split_once('=') {
                Some((name, text)) => {
                    declare(name, &mut state);
                    state.set(name, vec![word.with_text(text)]);
                }
                None if word.text().is_some() => declare(word.start(), &mut state),
                // As in `export $(cat .env)`.
                None => self.lose_track_of_variables(&mut state),
            }
        }
        for assignment in assignments {
            declare(&assignment.name, &mut state);
            self.assign(assignment, &mut state);
            // A reference to another variable, a table, or a number that is yet to be worked out.
            if "nAi".chars().any(has_option) {
                state.forget(&assignment.name);
            }
        }
        state.with_status(SUCCESS)
    }

    fn command_built_in(&mut self, args: &[Value], mut state: State) -> Vec<State> {
        let argv = operands(args);
        let options = &args[..args.len() - argv.len()];
        if options
            .iter()
            .any(|option| option.start().contains(['v', 'V']))
        {
            let status = self.tell_of_command(argv, &mut state);
            return vec![state.with_status(status)];
        }
        if argv.is_empty() {
            return vec![state.with_status(SUCCESS)];
        }
        self.deeper(1, |walk| walk.built_in_or_program(argv, state))
    }

    /// `command -v NAME` and `which NAME`
    pub fn tell_of_command(&mut self, names: &[Value], state: &mut State) -> Option<Status> {
        let description = match names {
            [name] if name.text().is_some() => self.describe_command(name.start(), state),
            _ => Value::unknown(),
        };
        state.print(&description);
        description.is_empty().map(|is_empty| status_of(!is_empty))
    }

    /// What `command -v` prints. Empty if there is no such command.
    pub fn describe_command(&mut self, name: &str, state: &State) -> Value {
        let is_built_in = INERT.contains(&name) || MODELLED.split(' ').any(|known| known == name);
        if is_built_in || state.functions.contains_key(name) {
            return Value::known(name);
        }
        match self.search(name, state) {
            Search::Found { path, .. } => Value::known(&path),
            Search::Absent => Value::unset(),
            Search::Undecided => Value::unknown(),
        }
    }

    fn source(&mut self, args: &[Value], mut state: State) -> Vec<State> {
        self.is_plain = false;
        let Some((path, own_args)) = args.split_first() else {
            return vec![state.with_status(FAILURE)];
        };
        let Some(script) = self.read_script(path, &state) else {
            return self.unseen_code(state);
        };
        let outer_args = state.args.clone();
        if !own_args.is_empty() {
            state.args = Rc::new(own_args.to_vec());
        }
        let outer_hidden = std::mem::take(&mut state.hidden);
        push_frame(&mut state, "FUNCNAME", Value::known("source"));
        push_frame(&mut state, "BASH_SOURCE", path.clone());
        let mut ends = self.run(&script, state);
        for end in &mut ends {
            // What the file declares outlives it.
            Rc::make_mut(&mut end.hidden)
                .retain(|name, _| name == "FUNCNAME" || name == "BASH_SOURCE");
            end.leave_scope(&outer_hidden);
            if !own_args.is_empty() {
                end.args = outer_args.clone();
            }
            if end.flow == Flow::Return {
                end.flow = Flow::Onward;
            }
        }
        ends
    }

    fn eval(&mut self, args: &[Value], state: State) -> Vec<State> {
        self.is_plain = false;
        self.spend(weight(args));
        match Value::joined(args, " ").text() {
            Some(text) if self.spend(text.len()) => self.run(&syntax::parse(text), state),
            _ => self.unseen_code(state),
        }
    }

    /// The shell reads commands that are not at hand. They may do anything, and run anything.
    pub fn unseen_code(&mut self, mut state: State) -> Vec<State> {
        self.lose_track_of_variables(&mut state);
        self.program(&[Value::unknown()], state)
    }

    /// A subshell's variables end with it, so there only files are in doubt.
    fn lose_track_of_variables(&mut self, state: &mut State) {
        state.has_unseen_variables = true;
        self.changes.add(match self.subshells {
            0 => Change::Anything,
            _ => Change::Unseen,
        });
    }
}

/// The words after the options.
fn operands(args: &[Value]) -> &[Value] {
    let is_option = |word: &&Value| word.start().starts_with('-');
    &args[args.iter().take_while(is_option).count()..]
}

/// The number after `shift` or `break`.
fn count_in(args: &[Value]) -> Option<usize> {
    match args.first() {
        Some(count) => count.text()?.parse().ok(),
        None => Some(1),
    }
}

/// The status after `exit` or `return`.
fn given_status(args: &[Value], state: &State) -> Option<Status> {
    match args.first() {
        Some(number) => number.text().map(|number| status_of(number == "0")),
        None => state.status,
    }
}

fn leave_loop(command: &str, args: &[Value], state: &mut State) -> Option<Status> {
    let loops = count_in(args).unwrap_or(1);
    state.flow = match command {
        "break" => Flow::Break(loops),
        _ => Flow::Continue(loops),
    };
    SUCCESS
}

fn unset(args: &[Value], state: &mut State) -> Option<Status> {
    let is_about_functions = args.first().and_then(Value::text) == Some("-f");
    for name in operands(args).iter().filter_map(Value::text) {
        if is_about_functions {
            Rc::make_mut(&mut state.functions).remove(name);
        } else if let Some((array, _)) = name.split_once('[') {
            state.forget(array);
        } else {
            Rc::make_mut(&mut state.variables).remove(name);
        }
    }
    SUCCESS
}

fn print(command: &str, args: &[Value], state: &mut State) -> Option<Status> {
    let first = args.first().and_then(Value::text).unwrap_or_default();
    let line =
        |words: &[Value]| Value::joined(&[Value::joined(words, " "), Value::known("\n")], "");
    let printed = match (command, first, args) {
        ("pwd", ..) => line(&[state.working_folder()]),
        ("echo", "-n", [_, words @ ..]) | ("printf", "%s", [_, words @ ..]) if words.len() == 1 => {
            words[0].clone()
        }
        ("echo", ..) if !first.starts_with('-') => line(args),
        ("printf", "%s\\n", [_, word]) => line(std::slice::from_ref(word)),
        ("printf", "-v", [_, name, ..]) => {
            state.forget(name.start());
            Value::known("")
        }
        _ => Value::unknown(),
    };
    state.print(&printed);
    SUCCESS
}

/// Only the absence of options is decided.
fn get_option(args: &[Value], state: &mut State) -> Option<Status> {
    let first = state.args.first().map_or(Some(""), Value::text);
    if args.len() == 2 && first.is_some_and(|first| !first.starts_with('-')) {
        state.set(args[1].start(), vec![Value::known("?")]);
        return FAILURE;
    }
    state.forget("OPTIND");
    forget_named(args, state)
}

fn forget_named(args: &[Value], state: &mut State) -> Option<Status> {
    for name in args
        .iter()
        .filter_map(Value::text)
        .filter(|name| is_name(name))
    {
        state.forget(name);
    }
    None
}
