//! What a shell script goes on to run, as far as that can be told without running it.

use std::iter::Peekable;
use std::str::Chars;

/// Words that a shell handles itself, so that no file has to exist for them.
const BUILT_IN: &str = ". : [ [[ ! { } alias bg break builtin case cd command continue coproc declare do done echo \
    elif else enable esac eval exec exit export false fg fi for function getopts hash if jobs kill let local mapfile \
    popd printf pushd pwd read readonly return select set shift shopt source test then time times trap true type \
    typeset ulimit umask unalias unset until wait while";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Word {
    Text(String),
    /// `"$@"`.
    Arguments,
    /// It holds an expansion, after this much plain text.
    Open(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handoff {
    pub words: Vec<Word>,
    /// Where the script changes to first, in order.
    pub folders: Vec<String>,
    /// Nothing that comes before can create, replace or skip the command.
    pub is_certain: bool,
}

pub fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "dash" | "ash" | "ksh" | "mksh")
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.split_whitespace().any(|built_in| built_in == name)
}

pub fn handoff(script: &str) -> Option<Handoff> {
    certain(script).or_else(|| likely(script))
}

fn certain(script: &str) -> Option<Handoff> {
    let (commands, is_whole) = commands(script);
    let mut folders = Vec::new();
    for (place, command) in commands.iter().enumerate() {
        let assignments = command
            .words
            .iter()
            .take_while(|word| assigned_name(word).is_some())
            .count();
        let (assignments, words) = command.words.split_at(assignments);
        let name = match words.first() {
            _ if !assignments.iter().all(is_harmless_assignment) => return None,
            None if command.writes => return None,
            None => continue,
            Some(Word::Text(name)) => name.as_str(),
            Some(Word::Arguments) => "",
            Some(Word::Open(_)) => return None,
        };
        let is_option = |word: &Word| matches!(word, Word::Text(text) if text.starts_with(['-', '+']) && text != "--");
        let is_setting = |word: &Word| {
            is_option(word)
                || matches!(word, Word::Text(text) if ["pipefail", "errexit", "nounset", "xtrace"].contains(&text.as_str()))
        };
        let handoff = |words: &[Word]| {
            Some(Handoff {
                words: words.to_vec(),
                folders: folders.clone(),
                is_certain: true,
            })
        };
        match (name, &words[1..]) {
            ("exec", rest @ [first, ..]) if !is_option(first) => return handoff(rest),
            _ if command.writes && place + 1 < commands.len() => return None,
            ("set", rest) if rest.iter().all(is_setting) => {}
            ("export", rest) if rest.iter().all(is_harmless_assignment) => {}
            ("echo" | "printf" | "umask" | "ulimit" | "true" | ":", _) => {}
            ("cd", [Word::Text(folder)]) => folders.push(folder.clone()),
            _ if is_built_in(name) => return None,
            _ if is_whole && place + 1 == commands.len() => return handoff(words),
            _ => return None,
        }
    }
    None
}

/// The `exec` that ends a script which does other things first.
fn likely(script: &str) -> Option<Handoff> {
    let script = script.replace("\\\n", " ");
    let code: Vec<&str> = script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#') && !line.trim().is_empty())
        .collect();
    let mentions = |wanted: &[&str]| {
        let mut words = code
            .iter()
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.any(|word| wanted.contains(&word))
    };
    if mentions(&[
        "uname", "arch", "dpkg", "HOSTTYPE", "ln", "cp", "mv", "install", "curl", "wget", "tar",
    ]) {
        // It may choose or put in place the right program for the machine.
        return None;
    }
    let (place, line) = code
        .iter()
        .enumerate()
        .rfind(|(_, line)| line.contains("exec "))?;
    let start = line.rfind("exec ")?;
    let mut handoff = certain(&line[start..])?;
    let is_last_word =
        place + 1 == code.len() && (start == 0 || line[..start].trim_end().ends_with([';', '&']));
    let holds = match handoff.words.first()? {
        Word::Arguments => {
            !mentions(&["shift", "PATH", "cd"]) && !code.iter().any(|line| line.contains("set --"))
        }
        Word::Text(name) => is_last_word && (name.starts_with('/') || !mentions(&["PATH", "cd"])),
        Word::Open(_) => false,
    };
    handoff.is_certain = false;
    holds.then_some(handoff)
}

fn assigned_name(word: &Word) -> Option<&str> {
    let (Word::Text(text) | Word::Open(text)) = word else {
        return None;
    };
    let (name, _) = text.split_once('=')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .then_some(name)
}

fn is_harmless_assignment(word: &Word) -> bool {
    assigned_name(word)
        .is_some_and(|name| name != "PATH" && name != "IFS" && !name.starts_with("LD_"))
}

#[derive(Default)]
struct Command {
    words: Vec<Word>,
    /// It sends output to a file.
    writes: bool,
}

/// The simple commands at the start of a script, and whether they are all of it.
fn commands(script: &str) -> (Vec<Command>, bool) {
    let (mut done, mut current, mut chars) =
        (Vec::new(), Command::default(), script.chars().peekable());
    loop {
        match chars.peek().copied() {
            Some(' ' | '\t') => drop(chars.next()),
            Some('#') => while chars.next_if(|c| *c != '\n').is_some() {},
            Some('<' | '>') => {
                let is_output = chars.next() == Some('>');
                chars.next_if_eq(&'>');
                let is_descriptor = chars.next_if_eq(&'&').is_some();
                while chars.next_if_eq(&' ').is_some() {}
                let Some(Some(target)) = word(&mut chars) else {
                    return (done, false);
                };
                current.writes |= is_output
                    && !is_descriptor
                    && !matches!(target, Word::Text(path) if path.starts_with("/dev/"));
            }
            end @ (None | Some('\n' | ';' | '&')) => {
                if chars.next() == Some('&') && chars.next() != Some('&') {
                    return (done, false);
                }
                if !current.words.is_empty() || current.writes {
                    done.push(std::mem::take(&mut current));
                }
                if end.is_none() {
                    return (done, true);
                }
            }
            Some('|' | '(' | ')') => return (done, false),
            Some(_) => match word(&mut chars) {
                None => return (done, false),
                // The 2 of `2>&1` is no argument.
                Some(Some(Word::Text(number)))
                    if number.len() == 1 && matches!(chars.peek(), Some('<' | '>')) => {}
                Some(word) => current.words.extend(word),
            },
        }
    }
}

/// `None` for syntax that is beyond this reader, and `Some(None)` where there was no word after all.
fn word(chars: &mut Peekable<Chars>) -> Option<Option<Word>> {
    let (mut text, mut plain_length, mut quote, mut was_quoted) =
        (String::new(), None, None, false);
    while let Some(c) = chars.next_if(|c| quote.is_some() || !" \t\n;&|()<>".contains(*c)) {
        match (quote, c) {
            (Some(open), c) if c == open => quote = None,
            (Some('\''), c) => text.push(c),
            (None, '\'' | '"') => (quote, was_quoted) = (Some(c), true),
            (_, '`' | '\r') => return None,
            (_, '$') if chars.peek() == Some(&'(') => return None,
            (_, '\\') => text.extend(chars.next().filter(|escaped| *escaped != '\n')),
            (_, '$') | (None, '*' | '?' | '~') => {
                plain_length.get_or_insert(text.len());
                text.push(c);
            }
            _ => text.push(c),
        }
    }
    Some(match plain_length {
        _ if quote.is_some() => return None,
        Some(_) if ["$@", "${@}", "$*"].contains(&text.as_str()) => Some(Word::Arguments),
        Some(length) => Some(Word::Open(text[..length].to_owned())),
        None => (was_quoted || !text.is_empty()).then_some(Word::Text(text)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(script: &str) -> Option<String> {
        let handoff = handoff(script)?;
        let words = handoff.words.iter().map(|word| match word {
            Word::Text(text) => text.as_str(),
            Word::Arguments => "@",
            Word::Open(_) => "?",
        });
        let certainty = if handoff.is_certain {
            "certain"
        } else {
            "likely"
        };
        Some(format!(
            "{certainty} {}",
            handoff
                .folders
                .iter()
                .map(String::as_str)
                .chain(words)
                .collect::<Vec<_>>()
                .join("|")
        ))
    }

    #[test]
    fn a_plain_script_is_followed_with_certainty() {
        for (script, expected) in [
            ("exec /app --port $PORT", "certain /app|--port|?"),
            ("/app 'a b' \\\n c 2>&1", "certain /app|a b|c"),
            ("cd /srv && A=1 exec ./run >log", "certain /srv|./run"),
            (
                "#!/bin/sh\nset -euo pipefail\necho \"hi $USER\" >&2\nexport A=$B\nexec \"$@\"\n",
                "certain @",
            ),
        ] {
            assert_eq!(summary(script).as_deref(), Some(expected), "{script}");
        }
    }

    #[test]
    fn after_anything_that_could_change_the_outcome_it_is_only_likely() {
        for (script, expected) in [
            ("migrate && exec /app", "likely /app"),
            ("mkdir /x\nexec /app \\\n  --flag", "likely /app|--flag"),
            ("echo x >/app\nexec /app", "likely /app"),
            ("export LD_LIBRARY_PATH=/x\nexec \"$@\"", "likely @"),
            ("if [ -f a ]; then\n  exec \"$@\"\nfi\n", "likely @"),
        ] {
            assert_eq!(summary(script).as_deref(), Some(expected), "{script}");
        }
    }

    #[test]
    fn what_depends_on_the_run_is_not_followed() {
        for script in [
            "echo done",
            "$APP serve",
            "a | b",
            "/app &",
            "[ -x /a ] || /b",
            "shift\nexec \"$@\"",
            "PATH=/opt:$PATH\nexec app",
            "case $(uname -m) in\nx86_64) exec /a;;\n*) exec /b;;\nesac",
            "if test a; then\n  exec /a\nelse\n  exec /b\nfi",
            "exec 'unclosed",
        ] {
            assert_eq!(summary(script), None, "{script}");
        }
    }
}
