//! The patterns of `case`, of `${NAME#…}` and of file names.

use std::ops::RangeInclusive;

use super::syntax::{Extent, Quoting, Side};

/// The product of a pattern's length and a text's, beyond which they are not compared.
const MOST_COMPARISONS: usize = 1 << 16;

#[derive(Debug, Clone, Default)]
pub struct Pattern {
    items: Vec<Item>,
    /// It has a class such as `[[:digit:]]`, or is too long.
    is_unknown: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Item {
    Literal(char),
    AnyOne,
    AnyRun,
    Set {
        ranges: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

impl Item {
    fn admits(&self, c: char) -> bool {
        match self {
            Self::Literal(own) => *own == c,
            Self::AnyOne | Self::AnyRun => true,
            Self::Set { ranges, is_negated } => {
                ranges.iter().any(|range| range.contains(&c)) != *is_negated
            }
        }
    }
}

impl Pattern {
    const LONGEST_SET: usize = 64;
    const MOST_ITEMS: usize = 1024;

    pub fn push(&mut self, text: &str, quoting: Quoting) {
        let mut rest = text;
        while let Some(c) = rest.chars().next() {
            if self.items.len() >= Self::MOST_ITEMS {
                self.is_unknown = true;
                return;
            }
            rest = &rest[c.len_utf8()..];
            let item = match (quoting, c) {
                (Quoting::Bare, '*') => Item::AnyRun,
                (Quoting::Bare, '?') => Item::AnyOne,
                (Quoting::Bare, '[') => self.take_set(&mut rest).unwrap_or(Item::Literal(c)),
                _ => Item::Literal(c),
            };
            self.items.push(item);
        }
    }

    /// From after the opening bracket.
    fn take_set(&mut self, rest: &mut &str) -> Option<Item> {
        let negated = rest.strip_prefix(['!', '^']);
        let body = negated.unwrap_or(rest);
        // A bracket that comes first is a member.
        let mut later = body.char_indices().take(Self::LONGEST_SET).skip(1);
        let Some((end, _)) = later.find(|(_, c)| *c == ']') else {
            // It may be closed after a quoted part.
            self.is_unknown = true;
            return None;
        };
        self.is_unknown |= body[..end].contains("[:");
        let members: Vec<char> = body[..end].chars().collect();
        *rest = &body[end + 1..];

        let mut ranges = Vec::new();
        let mut members = &members[..];
        while let [first, '-', last, more @ ..] | [first @ last, more @ ..] = members {
            ranges.push(*first..=*last);
            members = more;
        }
        let is_negated = negated.is_some();
        Some(Item::Set { ranges, is_negated })
    }

    /// Its text, if it has no wildcard.
    pub fn literal(&self) -> Option<String> {
        let char_of = |item: &Item| match item {
            Item::Literal(c) => Some(*c),
            _ => None,
        };
        self.items.iter().map(char_of).collect()
    }

    /// One for each name in a path.
    pub fn split_at_slashes(&self) -> Vec<Self> {
        let parts = self.items.split(|item| *item == Item::Literal('/'));
        let pattern_of = |items: &[Item]| Self {
            items: items.to_vec(),
            is_unknown: self.is_unknown,
        };
        parts.map(pattern_of).collect()
    }

    /// A wildcard does not stand for the dot that hides a file.
    pub fn matches_file(&self, name: &str) -> Option<bool> {
        if name.starts_with('.') && self.items.first() != Some(&Item::Literal('.')) {
            return Some(false);
        }
        self.matches(name)
    }

    /// `None` if that cannot be told.
    pub fn matches(&self, text: &str) -> Option<bool> {
        let lengths = self.matching_lengths(text, Side::Start)?;
        Some(lengths.last() == Some(&text.len()))
    }

    /// What is left of `text` without the part that matches.
    pub fn trim<'a>(&self, text: &'a str, side: Side, extent: Extent) -> Option<&'a str> {
        let lengths = self.matching_lengths(text, side)?;
        let length = match extent {
            Extent::Shortest => lengths.first(),
            Extent::Longest => lengths.last(),
        };
        let length = length.copied().unwrap_or(0);
        Some(match side {
            Side::Start => &text[length..],
            Side::End => &text[..text.len() - length],
        })
    }

    /// What it costs to compare it with `text`, in steps.
    pub fn weight(&self, text: &str) -> usize {
        const COMPARISONS_IN_A_STEP: usize = 32;
        1 + self.comparisons(text).min(MOST_COMPARISONS) / COMPARISONS_IN_A_STEP
    }

    fn comparisons(&self, text: &str) -> usize {
        (self.items.len() + 1) * (text.len() + 1)
    }

    /// The length in bytes of each part at that side of `text` that matches, shortest first.
    fn matching_lengths(&self, text: &str, side: Side) -> Option<Vec<usize>> {
        if self.is_unknown || self.comparisons(text) > MOST_COMPARISONS {
            return None;
        }
        let mut items: Vec<&Item> = self.items.iter().collect();
        let mut chars: Vec<char> = text.chars().collect();
        if side == Side::End {
            items.reverse();
            chars.reverse();
        }
        // Whether the items so far match that many characters.
        let mut matched = vec![false; chars.len() + 1];
        matched[0] = true;
        for item in items {
            let is_run = *item == Item::AnyRun;
            let mut next = vec![is_run && matched[0]];
            for (place, c) in chars.iter().enumerate() {
                next.push(if is_run {
                    next[place] || matched[place + 1]
                } else {
                    matched[place] && item.admits(*c)
                });
            }
            matched = next;
        }
        let mut lengths = Vec::new();
        let mut length = 0;
        for (place, is_match) in matched.into_iter().enumerate() {
            if is_match {
                lengths.push(length);
            }
            length += chars.get(place).map_or(0, |c| c.len_utf8());
        }
        Some(lengths)
    }
}
