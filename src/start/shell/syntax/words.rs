//! Reading words, with their quotes and expansions.

use super::cursor::{Cursor, DELIMITERS, Parsed, Unreadable, is_name_char};
use super::tree::{Extent, Fallback, Operation, Parameter, Part, Quoting, Side, Word};

/// Parameters whose name is one of these characters.
const SPECIAL_NAMES: &str = "@*#?-$!";

impl Cursor<'_> {
    /// With the blanks around it.
    pub(super) fn word(&mut self) -> Parsed<Word> {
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
    pub(super) fn parts_until(&mut self, ends: &str, quoting: Quoting) -> Parsed<Word> {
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
