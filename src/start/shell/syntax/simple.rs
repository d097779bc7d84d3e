//! Reading simple commands, with their assignments and redirections.

use super::cursor::{Cursor, DELIMITERS, HereDocument, Parsed, Unreadable, is_name, is_name_char};
use super::tree::{Assigned, Assignment, Command, Output, Part, Quoting, Simple, Word};

/// Their arguments may be assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

impl Cursor<'_> {
    pub(super) fn simple(&mut self, outputs: &mut Vec<Output>) -> Parsed<Command> {
        let length_before = self.rest.len();
        let mut simple = Simple::default();
        loop {
            self.redirections(outputs)?;
            match (self.peek(), &simple.words[..]) {
                (Some('('), [name]) => return self.function(name),
                (None | Some('\n' | ';' | '&' | '|' | ')'), _) => break,
                _ => {}
            }
            let takes_assignments = simple
                .words
                .first()
                .is_none_or(|name| name.as_bare().is_some_and(|name| DECLARERS.contains(&name)));
            if takes_assignments && let Some(assignment) = self.assignment()? {
                simple.assignments.push(assignment);
            } else {
                simple.words.push(self.word()?);
            }
        }
        if self.rest.len() == length_before {
            return Err(Unreadable);
        }
        Ok(Command::Simple(simple))
    }

    /// `None`, without moving, if none comes next.
    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.rest;
        let name = self.take_while(is_name_char);
        let is_element = self.eat("[");
        if is_element {
            self.take_while(|c| !"] \t\n;&|".contains(c));
            self.eat("]");
        }
        let appends = self.eat("+");
        if !is_name(name) || !self.eat("=") {
            self.rest = start;
            return Ok(None);
        }
        let value = if self.eat("(") {
            Assigned::Array(self.array()?)
        } else if is_element {
            Assigned::Element(self.parts_until(DELIMITERS, Quoting::Bare)?)
        } else {
            Assigned::Word(self.parts_until(DELIMITERS, Quoting::Bare)?)
        };
        Ok(Some(Assignment {
            name: name.to_owned(),
            value,
            appends,
        }))
    }

    fn array(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(words);
            }
            words.push(self.word()?);
        }
    }

    /// Reads all that come next, and the blanks around them.
    pub(super) fn redirections(&mut self, outputs: &mut Vec<Output>) -> Parsed<()> {
        // The longer ones come before those that they start with.
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];

        loop {
            self.skip_blanks();
            let start = self.rest;
            let descriptor = self.take_while(|c| c.is_ascii_digit());
            let is_word = self.is_at_pipe();
            let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
            let Some(operator) = operator.filter(|_| !is_word) else {
                self.rest = start;
                return Ok(());
            };
            let target = self.word()?;
            if matches!(operator, "<<" | "<<-") {
                self.here_documents.push(HereDocument {
                    end: literal_text(&target)?,
                    is_indented: operator == "<<-",
                });
            } else if !operator.starts_with('<') {
                outputs.push(Output {
                    is_standard_output: matches!(descriptor, "" | "1"),
                    file: (operator != ">&").then_some(target),
                });
            }
        }
    }

    pub(super) fn is_at_pipe(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }
}

fn literal_text(word: &Word) -> Parsed<String> {
    let text_of = |(part, _): &(Part, Quoting)| match part {
        Part::Text(text) => Ok(text.clone()),
        _ => Err(Unreadable),
    };
    word.0.iter().map(text_of).collect()
}
