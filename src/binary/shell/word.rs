//! One word of a shell command, with its quotes and escapes taken out.

use std::iter::Peekable;
use std::str::Chars;

/// Outside quotes, each of these ends a word.
const DELIMITERS: &str = " \t\n;&|()<>";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Word {
    Text(String),
    /// `"$@"`.
    Arguments,
    /// It holds an expansion, after this much plain text.
    Open(String),
}

/// Syntax that is beyond this reader.
pub struct Unsupported;

impl Word {
    /// Reads up to the next delimiter. `None` where there was no word after all, as in a line's
    /// continuation.
    pub(super) fn read(chars: &mut Peekable<Chars>) -> Result<Option<Self>, Unsupported> {
        let mut word = PartialWord::default();
        while let Some(c) = chars.next_if(|c| word.includes(*c)) {
            word.push(c, chars)?;
        }
        word.finish()
    }

    /// The `NAME` of `NAME=value`.
    pub(super) fn assigned_name(&self) -> Option<&str> {
        let (Self::Text(text) | Self::Open(text)) = self else {
            return None;
        };
        let (name, _) = text.split_once('=')?;
        let is_name_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_name = !name.is_empty() && name.chars().all(is_name_char);
        is_name.then_some(name)
    }
}

#[derive(Default)]
struct PartialWord {
    text: String,
    /// Where in `text` the first variable, wildcard or tilde is.
    first_expansion: Option<usize>,
    open_quote: Option<char>,
    /// Quotes make a word even of nothing.
    has_quotes: bool,
}

impl PartialWord {
    fn includes(&self, c: char) -> bool {
        self.open_quote.is_some() || !DELIMITERS.contains(c)
    }

    fn push(&mut self, c: char, rest: &mut Peekable<Chars>) -> Result<(), Unsupported> {
        match (self.open_quote, c) {
            (Some(quote), _) if c == quote => self.open_quote = None,
            (Some('\''), _) => self.text.push(c),
            (None, '\'' | '"') => {
                self.open_quote = Some(c);
                self.has_quotes = true;
            }
            (_, '`' | '\r') => return Err(Unsupported),
            (_, '$') if rest.peek() == Some(&'(') => return Err(Unsupported),
            (_, '\\') => match rest.next() {
                Some('\n') | None => {}
                Some(escaped) => self.text.push(escaped),
            },
            (_, '$') | (None, '*' | '?' | '~') => {
                self.first_expansion.get_or_insert(self.text.len());
                self.text.push(c);
            }
            _ => self.text.push(c),
        }
        Ok(())
    }

    fn finish(self) -> Result<Option<Word>, Unsupported> {
        if self.open_quote.is_some() {
            return Err(Unsupported);
        }
        Ok(match self.first_expansion {
            Some(_) if matches!(self.text.as_str(), "$@" | "${@}" | "$*") => Some(Word::Arguments),
            Some(place) => Some(Word::Open(self.text[..place].to_owned())),
            None if self.text.is_empty() && !self.has_quotes => None,
            None => Some(Word::Text(self.text)),
        })
    }
}
