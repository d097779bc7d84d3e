//! Reading a script as lists and pipelines of commands.

use super::cursor::{Cursor, Parsed};
use super::tree::{Command, Status};

/// Each of these ends the list of commands before it.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// A shell runs each line as it reads it, so what comes before a mistake still counts.
pub fn parse(script: &str) -> Command {
    let mut cursor = Cursor::new(script, 0);
    let mut commands = Vec::new();
    if cursor.list_into(&mut commands).is_err() || !cursor.rest.is_empty() {
        commands.push(Command::Unreadable);
    }
    Command::Sequence(commands)
}

impl Cursor<'_> {
    pub(super) fn list(&mut self) -> Parsed<Command> {
        let mut commands = Vec::new();
        self.list_into(&mut commands)?;
        Ok(Command::Sequence(commands))
    }

    pub(super) fn list_until(&mut self, keyword: &str) -> Parsed<Command> {
        let list = self.list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    pub(super) fn list_in_parentheses(&mut self) -> Parsed<Command> {
        self.expect("(")?;
        let list = self.list()?;
        self.expect(")")?;
        Ok(list)
    }

    fn list_into(&mut self, commands: &mut Vec<Command>) -> Parsed<()> {
        loop {
            self.skip_lines();
            let is_closed = CLOSERS.iter().any(|closer| self.is_at(closer));
            if is_closed || matches!(self.peek(), None | Some(')' | ';')) {
                return Ok(());
            }
            let mut command = self.and_or()?;
            if self.eat("&") {
                command = Command::Background(Box::new(command));
            } else if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
            commands.push(command);
        }
    }

    fn and_or(&mut self) -> Parsed<Command> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let after = if self.eat("&&") {
                Status::Success
            } else if self.eat("||") {
                Status::Failure
            } else if rest.is_empty() {
                return Ok(first);
            } else {
                return Ok(Command::AndOr(Box::new(first), rest));
            };
            self.skip_lines();
            rest.push((after, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Command> {
        let is_negated = self.eat_keyword("!");
        self.eat_keyword("time");
        let mut members = vec![self.nested(Self::command)?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            members.push(self.nested(Self::command)?);
        }
        let pipeline = match members.len() {
            1 => members.remove(0),
            _ => Command::Pipeline(members),
        };
        Ok(if is_negated {
            Command::Not(Box::new(pipeline))
        } else {
            pipeline
        })
    }

    /// With its redirections, and the blanks after it.
    pub(super) fn command(&mut self) -> Parsed<Command> {
        let mut outputs = Vec::new();
        let command = match self.compound()? {
            Some(compound) => compound,
            None => self.simple(&mut outputs)?,
        };
        self.redirections(&mut outputs)?;
        Ok(if outputs.is_empty() {
            command
        } else {
            Command::Redirected(Box::new(command), outputs)
        })
    }
}
