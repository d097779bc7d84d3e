//! Splits a script into simple commands, as far as it consists of nothing else.

use std::iter::Peekable;
use std::str::Chars;

use super::word::{Unsupported, Word};

#[derive(Default)]
pub struct Command {
    /// Without its redirections.
    pub words: Vec<Word>,
    /// It sends output to a file.
    pub writes_file: bool,
}

/// The simple commands at the start of a script.
pub struct Commands {
    pub list: Vec<Command>,
    /// They are all of the script.
    pub is_whole: bool,
}

impl Commands {
    pub fn parse(script: &str) -> Self {
        let mut parser = Parser {
            chars: script.chars().peekable(),
            finished: Vec::new(),
            current: Command::default(),
        };
        let is_whole = parser.read_all().is_ok();
        Self {
            list: parser.finished,
            is_whole,
        }
    }
}

struct Parser<'a> {
    chars: Peekable<Chars<'a>>,
    finished: Vec<Command>,
    current: Command,
}

impl Parser<'_> {
    fn read_all(&mut self) -> Result<(), Unsupported> {
        while let Some(next) = self.chars.peek() {
            match next {
                ' ' | '\t' => self.skip_while(|c| c == ' ' || c == '\t'),
                '#' => self.skip_while(|c| c != '\n'),
                '<' | '>' => self.read_redirection()?,
                '\n' | ';' | '&' => self.read_separator()?,
                '|' | '(' | ')' => return Err(Unsupported),
                _ => self.read_word()?,
            }
        }
        self.finish_command();
        Ok(())
    }

    fn read_word(&mut self) -> Result<(), Unsupported> {
        let Some(word) = Word::read(&mut self.chars)? else {
            return Ok(());
        };
        // The 2 of `2>&1` is no argument.
        let is_descriptor = matches!(&word, Word::Text(text) if text.len() == 1)
            && matches!(self.chars.peek(), Some('<' | '>'));
        if !is_descriptor {
            self.current.words.push(word);
        }
        Ok(())
    }

    fn read_redirection(&mut self) -> Result<(), Unsupported> {
        let is_output = self.chars.next() == Some('>');
        // Appending with `>>` is writing too.
        self.chars.next_if_eq(&'>');
        let is_to_descriptor = self.chars.next_if_eq(&'&').is_some();
        self.skip_while(|c| c == ' ');
        let target = Word::read(&mut self.chars)?.ok_or(Unsupported)?;
        let is_to_device = matches!(target, Word::Text(path) if path.starts_with("/dev/"));
        if is_output && !is_to_descriptor && !is_to_device {
            self.current.writes_file = true;
        }
        Ok(())
    }

    /// A newline, `;` or `&&`. A single `&` sends the command to the background.
    fn read_separator(&mut self) -> Result<(), Unsupported> {
        if self.chars.next() == Some('&') {
            self.chars.next_if_eq(&'&').ok_or(Unsupported)?;
        }
        self.finish_command();
        Ok(())
    }

    fn finish_command(&mut self) {
        if !self.current.words.is_empty() || self.current.writes_file {
            self.finished.push(std::mem::take(&mut self.current));
        }
    }

    fn skip_while(&mut self, is_skipped: impl Fn(char) -> bool) {
        while self.chars.next_if(|c| is_skipped(*c)).is_some() {}
    }
}
