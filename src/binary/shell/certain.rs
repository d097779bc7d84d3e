//! The hand-off of a script in which nothing that comes first can change the outcome.

use super::commands::{Command, Commands};
use super::handoff::Handoff;
use super::names::is_built_in;
use super::word::Word;

/// What one command means for those that follow it.
enum Effect<'a> {
    Harmless,
    ChangesFolder(&'a str),
    /// The shell replaces itself with this command.
    Execs(&'a [Word]),
    /// The shell runs this program, which may do anything, and then goes on.
    Runs(&'a [Word]),
    Unknown,
}

pub fn handoff(script: &str) -> Option<Handoff> {
    let commands = Commands::parse(script);
    let mut folders = Vec::new();
    for (place, command) in commands.list.iter().enumerate() {
        let is_last = place + 1 == commands.list.len();
        match effect(command) {
            Effect::Execs(words) => return Some(certain(words, folders)),
            Effect::Runs(words) if is_last && commands.is_whole => {
                return Some(certain(words, folders));
            }
            Effect::Runs(_) | Effect::Unknown => return None,
            // The file that it writes may be the one that is run later.
            _ if command.writes_file => return None,
            Effect::ChangesFolder(folder) => folders.push(folder.to_owned()),
            Effect::Harmless => {}
        }
    }
    None
}

fn certain(words: &[Word], folders: Vec<String>) -> Handoff {
    Handoff {
        words: words.to_vec(),
        folders,
        is_certain: true,
    }
}

fn effect(command: &Command) -> Effect<'_> {
    let is_assignment = |word: &&Word| word.assigned_name().is_some();
    let assignment_count = command.words.iter().take_while(is_assignment).count();
    let (assignments, words) = command.words.split_at(assignment_count);
    if !assignments.iter().all(is_harmless_assignment) {
        return Effect::Unknown;
    }
    match words {
        [] => Effect::Harmless,
        [Word::Text(name), arguments @ ..] if is_built_in(name) => built_in_effect(name, arguments),
        [Word::Text(_) | Word::Arguments, ..] => Effect::Runs(words),
        [Word::Open(_), ..] => Effect::Unknown,
    }
}

fn built_in_effect<'a>(name: &str, arguments: &'a [Word]) -> Effect<'a> {
    match (name, arguments) {
        ("exec", [program, ..]) if !is_option(program) => Effect::Execs(arguments),
        ("cd", [Word::Text(folder)]) => Effect::ChangesFolder(folder),
        ("set", _) if arguments.iter().all(is_shell_setting) => Effect::Harmless,
        ("export", _) if arguments.iter().all(is_harmless_assignment) => Effect::Harmless,
        ("echo" | "printf" | "umask" | "ulimit" | "true" | ":", _) => Effect::Harmless,
        _ => Effect::Unknown,
    }
}

fn is_option(word: &Word) -> bool {
    matches!(word, Word::Text(text) if text.starts_with(['-', '+']) && text != "--")
}

/// An argument of `set` that leaves `"$@"` as it is.
fn is_shell_setting(word: &Word) -> bool {
    const NAMES: [&str; 4] = ["pipefail", "errexit", "nounset", "xtrace"];
    is_option(word) || matches!(word, Word::Text(text) if NAMES.contains(&text.as_str()))
}

/// It changes neither how words are split, nor how a program or its libraries are found.
fn is_harmless_assignment(word: &Word) -> bool {
    word.assigned_name()
        .is_some_and(|name| name != "PATH" && name != "IFS" && !name.starts_with("LD_"))
}
