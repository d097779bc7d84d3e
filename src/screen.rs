//! Where text is shown, and wrapping it to fit there.

use std::io::IsTerminal;
use std::os::fd::AsFd;

use terminal_size::{Width, terminal_size_of};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::UnicodeWidthStr;

use crate::text::inert_line;

/// For a terminal that does not tell its size.
const USUAL_COLUMNS: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    /// A pipe, a file or a CI log. Nothing is wrapped or shortened, so that it can be searched.
    Stream,
    Terminal {
        columns: usize,
    },
}

impl Screen {
    pub fn of(stream: impl AsFd + IsTerminal) -> Self {
        if !stream.is_terminal() {
            return Self::Stream;
        }
        let size = terminal_size_of(stream);
        let columns = size.map_or(USUAL_COLUMNS, |(Width(width), _)| width.into());
        Self::Terminal { columns }
    }

    pub fn columns(self) -> usize {
        match self {
            Self::Stream => usize::MAX,
            Self::Terminal { columns } => columns,
        }
    }

    /// Breaks one inert line so that each piece fits after `indent` columns. It breaks only at
    /// spaces, so a word that is too long is a piece by itself. Each piece is safe to start a line.
    pub fn wrap(self, line: &str, indent: usize) -> Vec<String> {
        let room = self.columns().saturating_sub(indent);
        if line.width() <= room {
            return vec![inert_line(line)];
        }
        let options = Options::new(room)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let pieces = textwrap::wrap(line, options);
        pieces.iter().map(|piece| inert_line(piece)).collect()
    }

    /// Wraps each line of inert prose. What is broken off a line is indented as that line is.
    pub fn fill(self, text: &str) -> String {
        let mut lines = Vec::new();
        for line in text.split('\n') {
            let words = line.trim_start_matches(' ');
            let indent = &line[..line.len() - words.len()];
            let pieces = self.wrap(words, indent.len());
            lines.extend(pieces.iter().map(|piece| format!("{indent}{piece}")));
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn wrapping_keeps_every_word_whole_and_lets_only_a_lone_word_overflow(
            words in prop::collection::vec("[a-z程/:.-]{1,30}", 0..30),
            columns in 0..100usize,
        ) {
            let pieces = Screen::Terminal { columns }.wrap(&words.join(" "), 0);
            let rejoined = pieces.join(" ").replace('\\', "");
            prop_assert_eq!(rejoined.split_whitespace().collect::<Vec<_>>(), words);
            for piece in pieces {
                let own_width = piece.trim_start_matches('\\').width();
                prop_assert!(own_width <= columns || !piece.contains(' '));
            }
        }
    }

    #[test]
    fn a_break_never_puts_a_workflow_command_at_the_start_of_a_line() {
        let filled = Screen::Terminal { columns: 14 }.fill("  the label is ::error::x");
        assert_eq!(filled, "  the label is\n  \\::error::x");
    }
}
