//! The shell on one way through a script.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{Command, Status};
use super::value::{Knowledge, Value, bound, from_argv, weight};

/// A folder that is known only at run time. It lies in a mount, so no lookup in it is decided.
pub const UNKNOWN_FOLDER: &str = "/proc/self/cwd";
/// The runtime or the shell sets these, to values that the image does not tell.
const SUPPLIED: &str = "\
    BASH BASHPID BASH_REMATCH BASH_VERSINFO BASH_VERSION GROUPS HOME HOSTNAME HOSTTYPE \
    KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT LINENO MACHTYPE OLDPWD OPTARG OSTYPE \
    PIPESTATUS PPID RANDOM REPLY SECONDS SHELL SHLVL TERM _";

pub type Environment = BTreeMap<String, Option<String>>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Variable {
    /// None if it is unset, and several in an array.
    pub values: Rc<Vec<Value>>,
    pub is_exported: bool,
}

/// What the shell does next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Onward,
    /// Out of this many loops.
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

/// The place of a program in the walk's list of those that were run.
pub type RunId = usize;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State {
    /// `$0`
    pub name: Value,
    pub args: Rc<Vec<Value>>,
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// What the local variables of the present function hide.
    pub hidden: Rc<BTreeMap<String, Variable>>,
    pub functions: Rc<BTreeMap<String, Rc<Command>>>,
    /// A real path, or empty for the root.
    pub folder: Rc<str>,
    /// `None` if it may be either.
    pub status: Option<Status>,
    pub flow: Flow,
    /// What has been printed inside `$( … )`. `None` where output goes elsewhere.
    pub printed: Option<Value>,
    /// What the script is there to run, if it ends now. Several, if each was tried and is missing.
    pub runs: Vec<RunId>,
    /// After `set -a`.
    pub exports_all: bool,
    /// Code that could not be read may have set any variable.
    pub has_unseen_variables: bool,
}

impl State {
    pub fn new(name: Value, args: &[Option<String>], env: &Environment, folder: &str) -> Self {
        let variable = |value: &Option<String>| Variable {
            values: Rc::new(vec![Value::of(value.as_deref())]),
            is_exported: true,
        };
        let variables = env
            .iter()
            .map(|(name, value)| (name.clone(), variable(value)));
        let mut state = Self {
            name: name.clone(),
            args: Rc::new(from_argv(args)),
            variables: Rc::new(variables.collect()),
            hidden: Rc::default(),
            functions: Rc::default(),
            folder: folder.into(),
            status: Some(Status::Success),
            flow: Flow::Onward,
            printed: None,
            runs: Vec::new(),
            exports_all: false,
            has_unseen_variables: false,
        };
        state.set("BASH_SOURCE", vec![name]);
        state.set("OPTIND", vec![Value::known("1")]);
        state
    }

    #[must_use]
    pub fn with_status(mut self, status: Option<Status>) -> Self {
        self.status = status;
        self
    }

    /// Empty if it is unset.
    pub fn get(&self, name: &str) -> Vec<Value> {
        if name == "PWD" {
            return vec![self.working_folder()];
        }
        let variable = self.variables.get(name);
        if let Some(variable) = variable.filter(|variable| !variable.values.is_empty()) {
            return variable.values.to_vec();
        }
        if self.has_unseen_variables || SUPPLIED.split(' ').any(|supplied| supplied == name) {
            return vec![Value::unknown_words()];
        }
        Vec::new()
    }

    /// As `"$NAME"` gives it.
    pub fn first(&self, name: &str) -> Value {
        match self.get(name).first() {
            Some(value) => Value::joined(std::slice::from_ref(value), ""),
            None => Value::unset(),
        }
    }

    pub fn working_folder(&self) -> Value {
        match &*self.folder {
            "" => Value::known("/"),
            folder if folder.starts_with(UNKNOWN_FOLDER) => Value::unknown(),
            folder => Value::known(folder),
        }
    }

    pub fn variable_mut(&mut self, name: &str) -> &mut Variable {
        let variables = Rc::make_mut(&mut self.variables);
        variables.entry(name.to_owned()).or_default()
    }

    pub fn set(&mut self, name: &str, mut values: Vec<Value>) {
        bound(&mut values);
        let exports_all = self.exports_all;
        let variable = self.variable_mut(name);
        variable.values = Rc::new(values);
        variable.is_exported |= exports_all;
    }

    pub fn forget(&mut self, name: &str) {
        self.set(name, vec![Value::unknown_words()]);
    }

    /// Its present value comes back when the function returns.
    pub fn make_local(&mut self, name: &str) {
        let outer = self.variables.get(name).cloned().unwrap_or_default();
        let hidden = Rc::make_mut(&mut self.hidden);
        hidden.entry(name.to_owned()).or_insert(outer);
    }

    /// Brings back what local variables hid. `outer` is what the caller's own hide.
    pub fn leave_scope(&mut self, outer: &Rc<BTreeMap<String, Variable>>) {
        let hidden = std::mem::replace(&mut self.hidden, outer.clone());
        for (name, variable) in hidden.iter() {
            if *variable == Variable::default() {
                Rc::make_mut(&mut self.variables).remove(name);
            } else {
                *self.variable_mut(name) = variable.clone();
            }
        }
    }

    pub fn print(&mut self, value: &Value) {
        if let Some(printed) = &mut self.printed {
            printed.push(value);
        }
    }

    /// What a program that it starts is given.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::new();
        for (name, variable) in self.variables.iter() {
            let Some(value) = variable.values.first().filter(|_| variable.is_exported) else {
                continue;
            };
            if value.knowledge != Knowledge::Assumed || value.is_empty() == Some(false) {
                environment.insert(name.clone(), value.certain().map(str::to_owned));
            }
        }
        environment
    }

    /// Whether only variables and output tell the two apart.
    pub fn is_like(&self, other: &Self) -> bool {
        self.flow == other.flow
            && self.status == other.status
            && self.runs == other.runs
            && self.folder == other.folder
            && self.args == other.args
            && self.functions == other.functions
    }

    /// Forgets whatever `other` has differently, and so stands for both.
    pub fn blur(&mut self, other: &Self) {
        let own = self.variables.clone();
        for (name, variable) in own.iter().chain(other.variables.iter()) {
            if own.get(name) != other.variables.get(name) {
                self.forget(name);
                self.variable_mut(name).is_exported |= variable.is_exported;
            }
        }
        if self.args != other.args {
            let pairs = self.args.iter().zip(other.args.iter());
            let shared = pairs.take_while(|(own, other)| own == other);
            let shared = shared.map(|(own, _)| own.clone());
            self.args = Rc::new(shared.chain([Value::unknown_words()]).collect());
        }
        if self.printed != other.printed {
            self.printed = Some(Value::unknown());
        }
        self.has_unseen_variables |= other.has_unseen_variables;
    }

    /// What it costs to copy or compare it, in steps.
    pub fn weight(&self) -> usize {
        const ENTRIES_IN_A_STEP: usize = 16;
        let variables = self.variables.iter();
        let variables: usize = variables
            .map(|(name, variable)| name.len() / 64 + 1 + weight(&variable.values))
            .sum();
        1 + (variables + self.functions.len() + weight(&self.args)) / ENTRIES_IN_A_STEP
    }
}
