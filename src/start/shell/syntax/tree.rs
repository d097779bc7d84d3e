//! A parsed script. What has no bearing on which program it runs is left out.

use std::rc::Rc;

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Simple(Simple),
    Sequence(Vec<Command>),
    /// `a && b || c`. Each of the rest runs after the status that stands beside it.
    AndOr(Box<Command>, Vec<(Status, Command)>),
    Not(Box<Command>),
    Pipeline(Vec<Command>),
    Background(Box<Command>),
    Subshell(Box<Command>),
    Redirected(Box<Command>, Vec<Output>),
    If {
        /// Each condition, with what follows its `then`.
        branches: Vec<(Command, Command)>,
        otherwise: Box<Command>,
    },
    Case(Word, Vec<Arm>),
    While {
        condition: Box<Command>,
        body: Box<Command>,
    },
    For {
        name: String,
        /// `None` for the script's arguments.
        words: Option<Vec<Word>>,
        body: Box<Command>,
    },
    /// `[[ … ]]`, whose operators are words too.
    Test(Vec<Word>),
    /// `(( … ))`
    Arithmetic(String),
    Function(String, Rc<Command>),
    /// The rest of a script, from a line that does not parse.
    Unreadable,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Simple {
    /// Those before the command's name, or else those after `export` and its like.
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub value: Assigned,
    /// It is written `+=`.
    pub appends: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Assigned {
    Word(Word),
    Array(Vec<Word>),
    /// `NAME[INDEX]=WORD`
    Element(Word),
}

/// A redirection of output.
#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    pub is_standard_output: bool,
    /// `None` for another descriptor.
    pub file: Option<Word>,
}

/// One choice of a `case`.
#[derive(Debug, PartialEq, Eq)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: Command,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Word(pub Vec<(Part, Quoting)>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Quoted,
    Bare,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Parameter(Box<Parameter>),
    /// `$( … )`
    Printed(Command),
    /// `<( … )`
    Pipe(Command),
    /// `$(( … ))`
    Arithmetic(String),
    /// An expansion that is not modelled, such as `{a,b}`.
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    /// What stands in the brackets of `${NAME[…]}`.
    pub index: Option<String>,
    /// `${!NAME}`
    pub is_indirect: bool,
    pub operation: Operation,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Operation {
    Value,
    /// `${#NAME}`
    Length,
    /// `${NAME:-WORD}` and its like.
    IfUnset {
        fallback: Fallback,
        /// With the colon, an empty value counts as unset.
        or_empty: bool,
        word: Word,
    },
    /// `${NAME#PATTERN}` and its like.
    Trim(Side, Extent, Word),
    /// `${NAME:OFFSET:LENGTH}`, from the offset on.
    Slice(Word),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    /// `-`
    Use,
    /// `=`
    Assign,
    /// `?`
    Refuse,
    /// `+`, which gives the word only if the parameter is set.
    Omit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Start,
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Shortest,
    Longest,
}

impl Word {
    pub fn bare(text: &str) -> Self {
        Self(vec![(Part::Text(text.to_owned()), Quoting::Bare)])
    }

    /// Its text, if it has neither quotes nor expansions.
    pub fn as_bare(&self) -> Option<&str> {
        match &self.0[..] {
            [(Part::Text(text), Quoting::Bare)] => Some(text),
            _ => None,
        }
    }

    pub(super) fn push_text(&mut self, more: &str, quoting: Quoting) {
        match self.0.last_mut() {
            Some((Part::Text(text), last)) if *last == quoting => text.push_str(more),
            _ => self.0.push((Part::Text(more.to_owned()), quoting)),
        }
    }
}

impl Parameter {
    pub(super) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            index: None,
            is_indirect: false,
            operation: Operation::Value,
        }
    }
}
