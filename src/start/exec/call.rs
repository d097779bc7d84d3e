//! One call of `execve`, and what may come of it.

use crate::rootfs::Found;
use crate::start::problem::Problem;
use crate::start::shell::Run;

pub struct Call {
    pub argv: Vec<Option<String>>,
    pub caller: Caller,
}

/// Who makes the call, which decides how a name is looked up and what becomes of a script with no
/// `#!`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Runtime,
    /// A shell or `execvp`, which both hand plain text to `/bin/sh`.
    Program,
    /// The kernel, for a `#!` line: it searches no PATH.
    Kernel {
        interpreter_lines: usize,
    },
}

impl Caller {
    /// How many `#!` lines in a row led to the call.
    pub fn interpreter_lines(self) -> usize {
        match self {
            Self::Kernel { interpreter_lines } => interpreter_lines,
            Self::Runtime | Self::Program => 0,
        }
    }
}

/// The file that a call names.
pub struct Executable {
    /// As it was named, once looked up on PATH.
    pub path: String,
    pub file: Found,
}

impl Executable {
    pub fn layer(&self) -> usize {
        self.file.inode.layer
    }
}

/// What comes of a call.
pub type Step = Result<Onward, End>;

pub enum Onward {
    /// The chain has reached its program.
    Arrived,
    Call(Call),
    /// A script ends by running one of these.
    OneOf(Vec<Run>),
}

/// Why a chain stops short of its program.
pub enum End {
    Problem(Box<Problem>),
    /// What a script seems to run is not there. With other arguments it may run something else.
    Absent(Box<Problem>),
    /// It goes on in a way that cannot be told from the image, for this reason.
    Lost(String),
}

impl From<Problem> for End {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}
