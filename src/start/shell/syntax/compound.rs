//! Reading compound commands: groups, branches, loops, tests and functions.

use std::rc::Rc;

use super::cursor::{Cursor, Parsed, Unreadable, is_name_char};
use super::tree::{Arm, Command, Part, Quoting, Word};

impl Cursor<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Command>> {
        self.skip_blanks();
        let command = if let Some(expression) = self.take_arithmetic() {
            Ok(Command::Arithmetic(expression.to_owned()))
        } else if self.peek() == Some('(') {
            let body = self.list_in_parentheses()?;
            Ok(Command::Subshell(Box::new(body)))
        } else if self.eat_keyword("{") {
            self.list_until("}")
        } else if self.eat_keyword("if") {
            self.if_clause()
        } else if self.eat_keyword("case") {
            self.case_clause()
        } else if self.eat_keyword("while") {
            let condition = self.list()?;
            self.while_body(condition)
        } else if self.eat_keyword("until") {
            let condition = self.list()?;
            self.while_body(Command::Not(Box::new(condition)))
        } else if self.eat_keyword("for") {
            self.for_clause()
        } else if self.eat_keyword("[[") {
            self.test_clause()
        } else if self.eat_keyword("function") {
            let name = self.word()?;
            self.function(&name)
        } else {
            return Ok(None);
        };
        command.map(Some)
    }

    fn if_clause(&mut self) -> Parsed<Command> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        self.eat_keyword("else");
        Ok(Command::If {
            branches,
            otherwise: Box::new(self.list_until("fi")?),
        })
    }

    /// An arm that falls through to the next is beyond this parser.
    fn case_clause(&mut self) -> Parsed<Command> {
        let subject = self.word()?;
        self.skip_lines();
        self.expect_keyword("in")?;
        self.skip_lines();
        let mut arms = Vec::new();
        while !self.eat_keyword("esac") {
            self.eat("(");
            let mut patterns = vec![self.word()?];
            while self.eat("|") {
                patterns.push(self.word()?);
            }
            self.expect(")")?;
            let body = self.list()?;
            arms.push(Arm { patterns, body });
            self.eat(";;");
            self.skip_lines();
        }
        Ok(Command::Case(subject, arms))
    }

    fn while_body(&mut self, condition: Command) -> Parsed<Command> {
        Ok(Command::While {
            condition: Box::new(condition),
            body: Box::new(self.loop_body()?),
        })
    }

    fn for_clause(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        if let Some(expression) = self.take_arithmetic() {
            return self.while_body(Command::Arithmetic(expression.to_owned()));
        }
        let name = self.take_while(is_name_char).to_owned();
        self.skip_lines();
        let mut words = None;
        if self.eat_keyword("in") {
            let words = words.insert(Vec::new());
            self.skip_blanks();
            while !matches!(self.peek(), Some(';' | '\n')) {
                words.push(self.word()?);
            }
        }
        let body = Box::new(self.loop_body()?);
        Ok(Command::For { name, words, body })
    }

    fn loop_body(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn test_clause(&mut self) -> Parsed<Command> {
        const OPERATORS: [&str; 6] = ["&&", "||", "(", ")", "<", ">"];

        let mut words: Vec<Word> = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                return Ok(Command::Test(words));
            }
            if words.last().and_then(Word::as_bare) == Some("=~") {
                words.push(self.regular_expression()?);
            } else if let Some(operator) = OPERATORS.iter().find(|operator| self.eat(operator)) {
                words.push(Word::bare(operator));
            } else {
                words.push(self.word()?);
            }
        }
    }

    /// It may hold parentheses and bars, and blanks between its parentheses.
    fn regular_expression(&mut self) -> Parsed<Word> {
        let mut open = 0_usize;
        loop {
            self.parts_until(" \t\n()", Quoting::Bare)?;
            if open == 0 && self.peek() != Some('(') {
                return Ok(Word(vec![(Part::Unknown, Quoting::Quoted)]));
            }
            match self.take_char()? {
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
        }
    }

    /// From after its name.
    pub(super) fn function(&mut self, name: &Word) -> Parsed<Command> {
        let name = name.as_bare().ok_or(Unreadable)?.to_owned();
        if self.eat("(") {
            self.skip_blanks();
            self.expect(")")?;
        }
        self.skip_lines();
        let body = self.nested(Self::command)?;
        Ok(Command::Function(name, Rc::new(body)))
    }
}
