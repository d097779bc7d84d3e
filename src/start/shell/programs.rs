//! A program that a script runs: whether it is there, what it prints, and what it may change.

use super::files::{Lookup, Search};
use super::state::{Flow, RunId, State};
use super::syntax::{self, Command, Status};
use super::utilities::{is_applet, is_utility, only_reads};
use super::value::{Value, as_argv, from_argv, weight};
use super::walk::{BYTES_PARSED_IN_A_STEP, Role, Run, Walk};
use crate::paths::{file_name, parent};
use crate::rootfs::Found;
use crate::start::changes::Change;
use crate::start::wrappers::{self, Next};

impl Walk<'_> {
    /// `argv` is not empty. A utility is taken to do its work even where the image lacks it.
    pub fn program(&mut self, argv: &[Value], mut state: State) -> Vec<State> {
        let name = file_name(argv[0].text().unwrap_or_default());
        let role = if is_utility(name) {
            Role::Utility
        } else {
            Role::Program
        };
        let id = self.note_run(argv, role, &state);
        self.remember(id, &mut state);
        self.note_changes(argv, &state);
        let status = if name == "which" {
            self.tell_of_command(&argv[1..], &mut state)
        } else if let Some(line) = self.line_printed_by(name, &argv[1..], &state) {
            state.print(&line);
            Some(Status::Success)
        } else {
            state.print(&Value::unknown());
            let is_missing = self.runs[id].is_missing && role == Role::Program;
            is_missing.then_some(Status::Failure)
        };
        vec![state.with_status(status)]
    }

    /// `exec`
    pub fn replace_shell(&mut self, argv: &[Value], mut state: State) -> State {
        state.runs = vec![self.note_run(argv, Role::Program, &state)];
        if self.subshells > 0 {
            self.note_changes(argv, &state);
        }
        state.print(&Value::unknown());
        state.flow = Flow::Exit;
        state.with_status(None)
    }

    fn note_run(&mut self, argv: &[Value], role: Role, state: &State) -> RunId {
        let name = argv[0].certain();
        let is_absent = name.is_some_and(|name| matches!(self.search(name, state), Search::Absent));
        let may_be_applet = is_absent && self.shell == "busybox" && name.is_some_and(is_applet);
        let run = Run {
            argv: if may_be_applet {
                Vec::new()
            } else {
                as_argv(argv)
            },
            env: state.environment(),
            folder: state.folder.to_string(),
            changes: self.changes.clone(),
            role,
            is_missing: is_absent && !may_be_applet,
        };
        self.spend(weight(argv) + 4 * state.weight() + self.runs.len() / 4);
        let is_same = |other: &Run| {
            (&other.argv, &other.folder, other.role) == (&run.argv, &run.folder, role)
                && other.env == run.env
        };
        match self.runs.iter().position(is_same) {
            Some(id) => {
                self.runs[id] = run;
                id
            }
            None => {
                self.runs.push(run);
                self.runs.len() - 1
            }
        }
    }

    /// Makes it what the script is there to run, unless an earlier one is more likely that.
    fn remember(&self, id: RunId, state: &mut State) {
        /// Of missing programs that were tried one after another.
        const MOST_TRIED: usize = 3;

        let new = &self.runs[id];
        let Some(old) = state.runs.last().map(|id| &self.runs[*id]) else {
            return state.runs.push(id);
        };
        let both_are_missing = old.is_missing && new.is_missing && old.role == new.role;
        if both_are_missing {
            if state.runs.len() < MOST_TRIED && !state.runs.contains(&id) {
                state.runs.push(id);
            }
        } else if new.is_program() || (!old.is_program() && !old.is_missing) {
            state.runs = vec![id];
        }
    }

    /// For the few whose output the image decides.
    fn line_printed_by(&mut self, name: &str, args: &[Value], state: &State) -> Option<Value> {
        if name == "mktemp" {
            let mut path = Value::known("/tmp/tmp.XXXXXXXXXX/");
            path.push(&Value::unknown());
            return Some(path);
        }
        let mut words = Vec::new();
        for word in args {
            words.push(word.certain()?);
        }
        words.retain(|word| *word != "--");
        let architecture = self.process.platform.architecture.as_str();
        let line = match (name, &words[..], architecture) {
            ("id", ["-u"], _) => self.process.viewer.uid.to_string(),
            ("whoami", [], _) | ("id", ["-un"], _) if self.process.viewer.uid == 0 => "root".into(),
            ("uname", ["-m"], "amd64") | ("arch", [], "amd64") => "x86_64".into(),
            ("uname", ["-m"], "arm64") | ("arch", [], "arm64") => "aarch64".into(),
            ("uname", [] | ["-s"], _) => "Linux".into(),
            ("basename", [path], _) => file_name(path.trim_end_matches('/')).into(),
            ("dirname", [path], _) => match parent(path.trim_end_matches('/')) {
                "" if path.starts_with('/') => "/".into(),
                "" => ".".into(),
                folder => folder.into(),
            },
            ("readlink", ["-f" | "-e" | "-m", path], _) | ("realpath", [path], _) => {
                let real_path = self.real_path(path, state)?;
                if real_path.is_empty() {
                    "/".into()
                } else {
                    real_path
                }
            }
            _ => return None,
        };
        Some(Value::known(&format!("{line}\n")))
    }

    /// It looks through wrappers, and walks the scripts that are at hand.
    fn note_changes(&mut self, argv: &[Value], state: &State) {
        self.deeper(weight(argv), |walk| {
            if let Some((name, args)) = argv.split_first() {
                walk.note_changes_by(name, args, state);
            }
            Vec::<()>::new()
        });
    }

    fn note_changes_by(&mut self, program: &Value, args: &[Value], state: &State) {
        let Some(path) = program.text() else {
            return self.changes.add(Change::Unseen);
        };
        let name = file_name(path);
        if name == "find" {
            return self.note_changes_by_find(args, state);
        }
        if name == "xargs" && args.iter().all(|word| word.text().is_some()) {
            let command = args.iter().find(|word| !word.start().starts_with('-'));
            if command.is_none_or(|command| only_reads(command.start())) {
                return;
            }
        }
        match wrappers::next(name, &as_argv(args)) {
            Next::Exec(command) => self.note_changes(&from_argv(&command.argv), state),
            Next::ShellText { text, name, args } => {
                if self.spend(text.len()) {
                    self.walk_child(&syntax::parse(text), Value::of(name), args, state);
                }
            }
            Next::ShellFile { path, args } => {
                let path = Value::known(path);
                match self.read_script(&path, state) {
                    Some(script) => self.walk_child(&script, path, args, state),
                    None => self.changes.add(Change::Anything),
                }
            }
            Next::ShellInput => self.changes.add(Change::Anything),
            Next::Unclear => self.changes.add(Change::Unseen),
            Next::Nothing | Next::NoCommand => self.note_changes_by_file(path, args, state),
        }
    }

    fn note_changes_by_file(&mut self, path: &str, args: &[Value], state: &State) {
        let name = file_name(path);
        self.note_effects(name, args, state);
        if is_utility(name) {
            return;
        }
        match self.search(path, state) {
            Search::Found { file, .. } if !is_for_a_shell(&file) => {}
            Search::Found { path, file } => match self.parse_file(&file) {
                Some(script) => {
                    self.walk_child(&script, Value::known(&path), &as_argv(args), state)
                }
                None => self.changes.add(Change::Unseen),
            },
            // It comes from a mount, or was made on the way.
            Search::Undecided => self.changes.add(Change::Unseen),
            Search::Absent => {}
        }
    }

    /// `find FOLDER… -exec COMMAND {} +` does to the folders what the command does to a file.
    fn note_changes_by_find(&mut self, args: &[Value], state: &State) {
        let is_exec = |word: &Value| matches!(word.text(), Some("-exec" | "-execdir"));
        let is_folder = |word: &&Value| !word.start().starts_with(['-', '!', '(']);
        let after_options = args.iter().skip_while(|word| !is_folder(word));
        let folders: Vec<Value> = after_options.take_while(is_folder).cloned().collect();
        for command in args.split(is_exec).skip(1) {
            let mut argv = Vec::new();
            for word in command {
                match word.text() {
                    Some(";" | "+") => break,
                    Some("{}") => argv.extend(folders.iter().map(below)),
                    _ => argv.push(word.clone()),
                }
            }
            self.note_changes(&argv, state);
        }
    }

    fn walk_child(
        &mut self,
        script: &Command,
        name: Value,
        args: &[Option<String>],
        parent: &State,
    ) {
        let mut child = State::new(name, args, &parent.environment(), &parent.folder);
        child.has_unseen_variables = parent.has_unseen_variables;
        self.subshell(script, &child);
    }

    /// `None` unless the image holds the text that a shell would read.
    pub fn read_script(&mut self, path: &Value, state: &State) -> Option<Command> {
        let path = path.certain()?;
        let file = match (self.search(path, state), self.find(path, state)) {
            (Search::Found { file, .. }, _) | (_, Lookup::Found(file)) => file,
            _ => return None,
        };
        self.parse_file(&file)
    }

    fn parse_file(&mut self, file: &Found) -> Option<Command> {
        let text = file.inode.content()?.text()?;
        let is_as_shipped = !self.changes.may_replace(&file.path);
        (is_as_shipped && self.spend(text.len() / BYTES_PARSED_IN_A_STEP))
            .then(|| syntax::parse(text))
    }
}

fn is_for_a_shell(file: &Found) -> bool {
    file.inode
        .content()
        .is_some_and(|content| content.is_for_a_shell())
}

/// Some file below a folder.
fn below(folder: &Value) -> Value {
    Value::joined(&[folder.clone(), Value::unknown()], "/")
}
