//! Small helpers for the words in messages, many of which come from strangers.

use std::borrow::Cow;
use std::fmt::Display;

use regex_lite::Regex;
use wildmatch::WildMatch;

/// The runner of GitHub Actions obeys `##[command]` anywhere in a line.
const INLINE_COMMAND: &str = "##[";
/// Starts a run of private-use characters that has one for each byte.
const FIRST_PRIVATE_CHARACTER: u32 = 0x10_FE00;
/// Below this Jaro-Winkler similarity, one word is no likely misspelling of another.
const LEAST_SIMILARITY: f64 = 0.7;

/// UTF-8 with or without a byte order mark, or UTF-16 with one, as Windows PowerShell writes.
/// Every line ending becomes `\n`.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return None;
    }
    // A file that was converted from one encoding to another may have two marks.
    let text = text.trim_start_matches('\u{feff}');
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Whether a terminal or a parser would act on the character, rather than show it.
pub fn is_active(c: char) -> bool {
    let is_direction_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let is_direction_override = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_line_separator = matches!(c, '\u{2028}' | '\u{2029}');
    let is_not_text = matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    c.is_control() || is_direction_mark || is_direction_override || is_line_separator || is_not_text
}

/// Spells out control and direction characters, so that the text is one line and does nothing to
/// a terminal.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) && !text.contains(INLINE_COMMAND) {
        return Cow::Borrowed(text);
    }
    let mut spelt = String::new();
    for c in text.chars() {
        if is_active(c) {
            spelt.extend(c.escape_default());
        } else {
            spelt.push(c);
        }
    }
    Cow::Owned(spelt.replace(INLINE_COMMAND, r"##\["))
}

/// As [`inert`], for text that starts a line, where GitHub Actions also obeys `::command`.
pub fn inert_line(text: &str) -> String {
    let line = inert(text);
    if line.trim_start().starts_with("::") {
        line.replacen("::", r"\::", 1)
    } else {
        line.into_owned()
    }
}

/// As [`inert_line`], for text of several lines.
pub fn inert_lines(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| inert_line(&line.replace('\t', "    ")))
        .collect();
    lines.join("\n")
}

/// An HTTP or HTTPS address with no login to disguise its host, and nothing that needs escaping.
pub fn is_plain_web_address(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:/?=&%+#,".contains(c);
    let is_web = text.starts_with("https://") || text.starts_with("http://");
    is_web && text.chars().all(is_plain) && !text.contains("::")
}

pub const CUT_MARK: char = '…';

/// Cuts off what is too long, and marks the cut.
pub fn clip(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}{CUT_MARK}", &text[..end]),
        None => text.to_owned(),
    }
}

/// As [`clip`], but it keeps the end.
pub fn tail(text: &str, most_chars: usize) -> String {
    match text.char_indices().rev().nth(most_chars) {
        Some((place, dropped)) => format!("{CUT_MARK}{}", &text[place + dropped.len_utf8()..]),
        None => text.to_owned(),
    }
}

/// Names from an archive are bytes. Those that are not UTF-8 map to private-use characters, so
/// that none collide.
pub fn from_name_bytes(bytes: &[u8]) -> String {
    let private_character = |byte: &u8| char::from_u32(FIRST_PRIVATE_CHARACTER + u32::from(*byte));
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().iter().filter_map(private_character));
    }
    name
}

/// How many bytes a name had, before [`from_name_bytes`] made text of it.
pub fn name_length(name: &str) -> usize {
    let stands_for_a_byte = FIRST_PRIVATE_CHARACTER..=FIRST_PRIVATE_CHARACTER + u32::from(u8::MAX);
    let length = |character: char| {
        if stands_for_a_byte.contains(&character.into()) {
            1
        } else {
            character.len_utf8()
        }
    };
    name.chars().map(length).sum()
}

/// For a pattern that is written in the source.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Such as "a, b, c".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// As [`list`], with those past the first few only counted.
pub fn list_some<T: Display>(items: &[T], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", list(first), rest.len()),
        _ => list(items),
    }
}

/// Such as "12.3 MB".
pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// Such as "1 tag" or "2 tags".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// The known word that `word` was most likely meant to be.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes the product of the two lengths, and nobody types more than this.
    const LONGEST_WORD: usize = 320;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let similarity = |other: &str| strsim::jaro_winkler(&word, &other.to_lowercase());
    known
        .into_iter()
        .filter(|other| similarity(other) > LEAST_SIMILARITY)
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
}

/// Matches a pattern in which `*` stands for any run of characters and `?` for one.
pub fn glob(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

/// Of several patterns that match, the one with the highest of this wins.
pub fn specificity(pattern: &str) -> usize {
    pattern.replace('*', "").len()
}

/// Drops the user, password and query from every URL in the text: each can hold a secret.
pub fn without_url_secrets(text: &str) -> String {
    let words: Vec<String> = text.split(' ').map(word_without_url_secrets).collect();
    words.join(" ")
}

fn word_without_url_secrets(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else {
        return word.to_owned();
    };
    let without_user = match rest.rsplit_once('@') {
        // After a slash, an `@` is part of the path, as it is before a digest.
        Some((user, place)) if !user.contains('/') => place,
        _ => rest,
    };
    let without_query = without_user.split('?').next().unwrap_or_default();
    format!("{scheme}://{without_query}")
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
    fn text_is_decoded_by_its_byte_order_mark() {
        let encodings: [&[u8]; 4] = [
            b"\xc3\xa9\r",
            b"\xef\xbb\xbf\xc3\xa9\r\n",
            b"\xff\xfe\xe9\0\r\0\n\0",
            b"\xfe\xff\0\xe9\0\n",
        ];
        for bytes in encodings {
            assert_eq!(decode(bytes).as_deref(), Some("é\n"), "{bytes:?}");
        }
        assert_eq!(decode(b"caf\xe9"), None);
    }

    #[test]
    fn names_that_are_not_utf8_stay_distinct() {
        assert_ne!(from_name_bytes(b"a\xfe"), from_name_bytes(b"a\xff"));
        assert_eq!(from_name_bytes("é".as_bytes()), "é");
        assert_eq!(name_length(&from_name_bytes(b"a\xc3\xa9\xff")), 4);
    }

    #[test]
    fn a_glob_is_anchored_and_otherwise_literal() {
        assert!(glob("v1.*", "v1.2") && glob("sha-?", "sha-a"));
        assert!(!glob("v1.*", "v1x2") && !glob("1.*", "v1.2"));
        assert!(glob("*", "") && glob("a*b", "a/\nb") && glob("[é]?", "[é]é"));
        assert!(!glob("?", "") && !glob("*a?", "ba") && !glob("*ab", "aba"));
    }

    #[test]
    fn urls_lose_their_secrets() {
        let text = "cannot reach https://me:pw@host/a?sig=s or oci://host/b@sha256:1";
        assert_eq!(
            without_url_secrets(text),
            "cannot reach https://host/a or oci://host/b@sha256:1"
        );
    }

    #[test]
    fn no_word_is_near_one_that_is_too_long_to_have_been_typed() {
        for (length, is_compared) in [(253, true), (1000, false)] {
            let known = "a".repeat(length);
            let meant = nearest(&format!("{known}b"), [known.as_str()]);
            assert_eq!(meant.is_some(), is_compared);
        }
    }
}
