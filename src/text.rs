//! Small helpers for the words in messages, many of which come from strangers.

use std::borrow::Cow;
use std::fmt::Display;

/// Spells out control and direction characters, so that the text is one line and does nothing to a terminal.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    // The runner of GitHub Actions obeys `##[command]` anywhere in a line.
    if !text.contains(is_active) && !text.contains("##[") {
        return Cow::Borrowed(text);
    }
    let spelt = |c: char| {
        if is_active(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    Cow::Owned(
        text.chars()
            .map(spelt)
            .collect::<String>()
            .replace("##[", "##\\["),
    )
}

/// As `inert`, for text of several lines. No line is left to start a workflow command.
pub fn inert_lines(text: &str) -> String {
    let line = |line: &str| {
        let line = inert(&line.replace('\t', "    ")).into_owned();
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line
        }
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub fn clip(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Names from an archive are bytes. Those that are not UTF-8 map to private-use characters, so that none collide.
pub fn from_name_bytes(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(
            chunk
                .invalid()
                .iter()
                .filter_map(|byte| char::from_u32(0x10_FE00 + u32::from(*byte))),
        );
    }
    name
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The known word that `word` was most likely meant to be.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|candidate| {
        (
            strsim::jaro_winkler(&word, &candidate.to_lowercase()),
            candidate,
        )
    });
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Matches a pattern in which `*` stands for any run of characters and `?` for one.
pub fn glob(pattern: &str, text: &str) -> bool {
    let expression = regex_lite::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".");
    regex_lite::Regex::new(&format!("(?s)^{expression}$"))
        .is_ok_and(|expression| expression.is_match(text))
}

/// Drops the user, password and query from every URL in the text: each can hold a secret.
pub fn without_url_secrets(text: &str) -> String {
    let scrub = |word: &str| {
        let Some((scheme, rest)) = word.split_once("://") else {
            return word.to_owned();
        };
        let rest = rest
            .rsplit_once('@')
            .filter(|(user, _)| !user.contains('/'))
            .map_or(rest, |(_, place)| place);
        format!("{scheme}://{}", rest.split('?').next().unwrap_or_default())
    };
    text.split(' ').map(scrub).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_spelt_out() {
        assert_eq!(
            inert("a\x1b[2J\n\u{202e}é##[error]"),
            r"a\u{1b}[2J\n\u{202e}é##\[error]"
        );
        assert_eq!(
            inert_lines("one\n  ::error::two\r\n"),
            "one\n  \\::error::two"
        );
    }

    #[test]
    fn names_that_are_not_utf8_stay_distinct() {
        assert_ne!(from_name_bytes(b"a\xfe"), from_name_bytes(b"a\xff"));
        assert_eq!(from_name_bytes("é".as_bytes()), "é");
    }

    #[test]
    fn a_glob_is_anchored_and_otherwise_literal() {
        assert!(glob("v1.*", "v1.2") && glob("sha-?", "sha-a"));
        assert!(!glob("v1.*", "v1x2") && !glob("1.*", "v1.2"));
    }

    #[test]
    fn urls_lose_their_secrets() {
        let text = "cannot reach https://me:pw@host/a?sig=s or oci://host/b@sha256:1";
        assert_eq!(
            without_url_secrets(text),
            "cannot reach https://host/a or oci://host/b@sha256:1"
        );
    }
}
