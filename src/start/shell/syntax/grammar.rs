//! From text to a tree, by recursive descent. Commands hold words, and words hold commands.

use std::rc::Rc;

use super::cursor::{Cursor, DELIMITERS, HereDocument, Parsed, Unreadable, is_name, is_name_char};
use super::tree::{
    Arm, Assigned, Assignment, Command, Extent, Fallback, Operation, Output, Parameter, Part,
    Quoting, Side, Simple, Status, Word,
};

/// Each of these ends the list of commands before it.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Their arguments may be assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];
/// Parameters whose name is one of these characters.
const SPECIAL_NAMES: &str = "@*#?-$!";

/// A shell runs each line as it reads it, so what comes before a mistake still counts.
pub fn parse(script: &str) -> Command {
    let mut cursor = Cursor::new(script, 0);
    let mut commands = Vec::new();
    if cursor.list_into(&mut commands).is_err() || !cursor.rest.is_empty() {
        commands.push(Command::Unreadable);
    }
    Command::Sequence(commands)
}

/// Lists and pipelines.
impl Cursor<'_> {
    fn list(&mut self) -> Parsed<Command> {
        let mut commands = Vec::new();
        self.list_into(&mut commands)?;
        Ok(Command::Sequence(commands))
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<Command> {
        let list = self.list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn list_in_parentheses(&mut self) -> Parsed<Command> {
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
    fn command(&mut self) -> Parsed<Command> {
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

/// Compound commands.
impl Cursor<'_> {
    fn compound(&mut self) -> Parsed<Option<Command>> {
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
    fn function(&mut self, name: &Word) -> Parsed<Command> {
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

/// Simple commands.
impl Cursor<'_> {
    fn simple(&mut self, outputs: &mut Vec<Output>) -> Parsed<Command> {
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
    fn redirections(&mut self, outputs: &mut Vec<Output>) -> Parsed<()> {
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

    fn is_at_pipe(&self) -> bool {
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

/// Words.
impl Cursor<'_> {
    /// With the blanks around it.
    fn word(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        let mut word = if self.is_at_pipe() {
            self.take_char()?;
            let body = self.nested(Self::list_in_parentheses)?;
            Word(vec![(Part::Pipe(body), Quoting::Quoted)])
        } else {
            self.parts_until(DELIMITERS, Quoting::Bare)?
        };
        if word.0.is_empty() {
            return Err(Unreadable);
        }
        if has_brace_expansion(&word) {
            word = Word(vec![(Part::Unknown, Quoting::Bare)]);
        }
        self.skip_blanks();
        Ok(word)
    }

    /// Up to the first of `ends` that is neither quoted nor inside an expansion.
    fn parts_until(&mut self, ends: &str, quoting: Quoting) -> Parsed<Word> {
        let mut word = Word::default();
        if quoting == Quoting::Bare && self.eat("~") {
            let home = match self.take_while(is_name_char) {
                "" => Part::Parameter(Box::new(Parameter::named("HOME"))),
                _ => Part::Unknown,
            };
            word.0.push((home, Quoting::Quoted));
        }
        while self.peek().is_some_and(|c| !ends.contains(c)) {
            match self.take_char()? {
                "\\" => self.escape(&mut word, quoting)?,
                "'" if quoting == Quoting::Bare => {
                    word.push_text(self.take_while(|c| c != '\''), Quoting::Quoted);
                    self.expect("'")?;
                }
                "\"" => {
                    let inside = self.parts_until("\"", Quoting::Quoted)?;
                    self.expect("\"")?;
                    if inside.0.is_empty() {
                        word.push_text("", Quoting::Quoted);
                    }
                    word.0.extend(inside.0);
                }
                "$" if quoting == Quoting::Bare && self.eat("'") => {
                    word.0.push((self.escaped_string()?, Quoting::Quoted));
                }
                "$" => {
                    let part = self.nested(|cursor| cursor.expansion(quoting))?;
                    word.0.push((part, quoting));
                }
                "`" => word.0.push((self.nested(Self::backquoted)?, quoting)),
                text => word.push_text(text, quoting),
            }
        }
        Ok(word)
    }

    /// From after the backslash.
    fn escape(&mut self, word: &mut Word, quoting: Quoting) -> Parsed<()> {
        let escaped = self.take_char()?;
        if escaped == "\n" {
            return Ok(());
        }
        if quoting == Quoting::Quoted && !"$`\"\\".contains(escaped) {
            word.push_text("\\", Quoting::Quoted);
        }
        word.push_text(escaped, Quoting::Quoted);
        Ok(())
    }

    /// From after `$'`.
    fn escaped_string(&mut self) -> Parsed<Part> {
        let mut text = String::new();
        let mut is_known = true;
        while !self.eat("'") {
            let is_escaped = self.eat("\\");
            match (is_escaped, self.take_char()?) {
                (true, "n") => text.push('\n'),
                (true, "t") => text.push('\t'),
                (false, plain) | (true, plain @ ("\\" | "'" | "\"")) => text.push_str(plain),
                (true, _) => is_known = false,
            }
        }
        Ok(if is_known {
            Part::Text(text)
        } else {
            Part::Unknown
        })
    }

    /// From after the opening backquote.
    fn backquoted(&mut self) -> Parsed<Part> {
        let mut text = String::new();
        while !self.eat("`") {
            if self.eat("\\") && !matches!(self.peek(), Some('$' | '`' | '\\')) {
                text.push('\\');
            }
            text.push_str(self.take_char()?);
        }
        let mut inner = Cursor::new(&text, self.depth);
        let body = inner.list()?;
        if !inner.rest.is_empty() {
            return Err(Unreadable);
        }
        Ok(Part::Printed(body))
    }

    /// From after the dollar sign.
    fn expansion(&mut self, quoting: Quoting) -> Parsed<Part> {
        if let Some(expression) = self.take_arithmetic() {
            return Ok(Part::Arithmetic(expression.to_owned()));
        }
        let parameter = match self.peek() {
            Some('(') => return Ok(Part::Printed(self.list_in_parentheses()?)),
            Some('{') => self.braced_parameter(quoting)?,
            Some(c) if c.is_ascii_digit() || SPECIAL_NAMES.contains(c) => {
                Parameter::named(self.take_char()?)
            }
            Some(c) if is_name_char(c) => Parameter::named(self.take_while(is_name_char)),
            _ => return Ok(Part::Text("$".into())),
        };
        Ok(Part::Parameter(Box::new(parameter)))
    }

    fn braced_parameter(&mut self, quoting: Quoting) -> Parsed<Parameter> {
        self.expect("{")?;
        let is_length = !self.rest.starts_with("#}") && self.eat("#");
        let is_indirect = !self.rest.starts_with("!}") && self.eat("!");
        let name = match self.peek() {
            Some(c) if SPECIAL_NAMES.contains(c) => self.take_char()?,
            _ => self.take_while(is_name_char),
        };
        let mut index = None;
        if self.eat("[") {
            let start = self.rest;
            self.parts_until("]", Quoting::Bare)?;
            index = Some(start[..start.len() - self.rest.len()].to_owned());
            self.expect("]")?;
        }
        let operation = match self.peek() {
            Some('}') if is_length => Operation::Length,
            Some('}') => Operation::Value,
            _ => self.operation(quoting)?,
        };
        self.expect("}")?;
        Ok(Parameter {
            name: name.to_owned(),
            index,
            is_indirect,
            operation,
        })
    }

    fn operation(&mut self, quoting: Quoting) -> Parsed<Operation> {
        const FALLBACKS: [(&str, Fallback); 4] = [
            ("-", Fallback::Use),
            ("=", Fallback::Assign),
            ("?", Fallback::Refuse),
            ("+", Fallback::Omit),
        ];
        const TRIMS: [(&str, Side, Extent); 4] = [
            ("##", Side::Start, Extent::Longest),
            ("#", Side::Start, Extent::Shortest),
            ("%%", Side::End, Extent::Longest),
            ("%", Side::End, Extent::Shortest),
        ];

        let has_colon = self.eat(":");
        if let Some((_, fallback)) = FALLBACKS.into_iter().find(|(sign, _)| self.eat(sign)) {
            return Ok(Operation::IfUnset {
                fallback,
                or_empty: has_colon,
                word: self.parts_until("}", quoting)?,
            });
        }
        let trim = TRIMS.into_iter().find(|(sign, ..)| self.eat(sign));
        // Quotes around the whole expansion do not reach into a pattern.
        let word = self.parts_until("}", Quoting::Bare)?;
        Ok(match trim {
            Some((_, side, extent)) => Operation::Trim(side, extent, word),
            None if has_colon => Operation::Slice(word),
            None => Operation::Unknown,
        })
    }
}

/// `{a,b}` or `{1..3}`
fn has_brace_expansion(word: &Word) -> bool {
    let mut bare = String::new();
    for part in &word.0 {
        if let (Part::Text(text), Quoting::Bare) = part {
            bare.push_str(text);
        }
    }
    let inside = bare
        .split_once('{')
        .and_then(|(_, rest)| rest.rsplit_once('}'));
    inside.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}
