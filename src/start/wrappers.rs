//! Programs whose job is to start another, and how each reads its arguments.

use super::launch::Words;
use crate::binary::is_shell;

/// What a program starts.
#[derive(Debug, PartialEq, Eq)]
pub enum Next<'a> {
    /// It is the program itself, not a wrapper.
    Nothing,
    /// It is a wrapper, and was given no command.
    NoCommand,
    /// It starts something, and its arguments do not say what for certain.
    Unclear,
    Exec(Command),
    /// `sh -c TEXT`, with the words that become `$0` and `"$@"`.
    ShellText {
        text: &'a str,
        name: Option<&'a str>,
        args: &'a Words,
    },
    /// `sh PATH`, likewise.
    ShellFile {
        path: &'a str,
        args: &'a Words,
    },
    /// A shell that reads its commands from standard input.
    ShellInput,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub argv: Vec<Option<String>>,
    /// The name and value of each variable that the wrapper sets.
    pub env: Vec<(String, String)>,
    /// The `user[:group]` that the wrapper changes to.
    pub user: Option<String>,
}

/// The options of a wrapper that are known to leave its command as it is.
struct Options {
    flags: &'static [&'static str],
    /// Each of these takes the next word too.
    with_value: &'static [&'static str],
}

const NO_OPTIONS: Options = Options {
    flags: &[],
    with_value: &[],
};
const TINI: Options = Options {
    flags: &["-s", "-g", "-w", "-v", "-vv", "-vvv", "-sg", "-gs"],
    with_value: &["-p", "-e"],
};
const DUMB_INIT: Options = Options {
    flags: &["-c", "--single-child", "-v", "--verbose"],
    with_value: &["-r", "--rewrite"],
};
const CATATONIT: Options = Options {
    flags: &["-g"],
    with_value: &[],
};
const NICE: Options = Options {
    flags: &[],
    with_value: &["-n"],
};

const NUMACTL: Options = Options {
    flags: &["--interleave=all", "--localalloc", "-l"],
    with_value: &["--interleave", "-i"],
};

/// `name` is the program's file name, and `args` are the words after it.
pub fn next<'a>(name: &str, args: &'a Words) -> Next<'a> {
    match name {
        "busybox" => busybox(args),
        "env" => env(args),
        "gosu" | "su-exec" => user_switch(args),
        "tini" | "docker-init" => plain_wrapper(args, &TINI),
        "dumb-init" => plain_wrapper(args, &DUMB_INIT),
        "catatonit" => plain_wrapper(args, &CATATONIT),
        "nice" => plain_wrapper(args, &NICE),
        "nohup" | "setsid" => plain_wrapper(args, &NO_OPTIONS),
        "numactl" => plain_wrapper(args, &NUMACTL),
        "setpriv" => setpriv(args),
        "chpst" | "chroot" | "runuser" | "s6-setuidgid" | "setuidgid" | "stdbuf" | "su"
        | "sudo" | "timeout" => Next::Unclear,
        _ if name.starts_with("tini-") => plain_wrapper(args, &TINI),
        _ if is_shell(name) => shell(args),
        _ => Next::Nothing,
    }
}

/// `busybox APPLET ARGS…`
fn busybox(args: &Words) -> Next<'_> {
    match args {
        [Some(applet), args @ ..] => next(applet, args),
        _ => Next::Nothing,
    }
}

/// `WRAPPER [OPTIONS] COMMAND…`
fn plain_wrapper<'a>(args: &'a Words, options: &Options) -> Next<'a> {
    match after_options(args, options) {
        Some(argv) => exec(argv, Vec::new()),
        None => Next::Unclear,
    }
}

/// `gosu USER COMMAND…`
fn user_switch(args: &Words) -> Next<'_> {
    match args {
        [Some(user), argv @ ..] if !user.starts_with('-') && !argv.is_empty() => {
            Next::Exec(Command {
                argv: argv.to_vec(),
                user: Some(user.clone()),
                ..Command::default()
            })
        }
        _ => Next::Unclear,
    }
}

/// `setpriv [--reuid USER] [--regid GROUP] [OPTIONS] COMMAND…`
fn setpriv(mut args: &Words) -> Next<'_> {
    const FLAGS: [&str; 5] = [
        "--clear-groups",
        "--init-groups",
        "--keep-groups",
        "--nnp",
        "--no-new-privs",
    ];

    let (mut user, mut group) = (None, None);
    while let [Some(word), rest @ ..] = args
        && word.starts_with('-')
    {
        args = rest;
        let (option, value) = match (word.split_once('='), rest) {
            _ if word == "--" => break,
            _ if FLAGS.contains(&word.as_str()) => continue,
            (Some(pair), _) => pair,
            (None, [Some(value), rest @ ..]) => {
                args = rest;
                (word.as_str(), value.as_str())
            }
            (None, _) => return Next::Unclear,
        };
        match option {
            "--reuid" => user = Some(value),
            "--regid" => group = Some(value),
            "--inh-caps" | "--bounding-set" => {}
            _ => return Next::Unclear,
        }
    }
    let user = user.map(|user| match group {
        Some(group) => format!("{user}:{group}"),
        None => user.to_owned(),
    });
    Next::Exec(Command {
        argv: args.to_vec(),
        user,
        ..Command::default()
    })
}

/// `env [NAME=VALUE]… COMMAND…`
fn env(args: &Words) -> Next<'static> {
    let Some(args) = split_env_string(args) else {
        return Next::Unclear;
    };
    let Some(words) = after_options(&args, &NO_OPTIONS) else {
        return Next::Unclear;
    };
    let variables: Vec<(String, String)> = words
        .iter()
        .map_while(|word| word.as_deref()?.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    exec(&words[variables.len()..], variables)
}

/// `#!/usr/bin/env -S a b` reaches env as one word, which it splits. `None` if that takes more than
/// cutting it at white space.
fn split_env_string(args: &Words) -> Option<Vec<Option<String>>> {
    let [Some(first), rest @ ..] = args else {
        return Some(args.to_vec());
    };
    let Some(text) = first.strip_prefix("-S") else {
        return Some(args.to_vec());
    };
    if text.is_empty() || text.contains(['$', '\\', '"', '\'']) {
        return None;
    }
    let words = text.split_whitespace().map(|word| Some(word.to_owned()));
    Some(words.chain(rest.iter().cloned()).collect())
}

/// `sh [OPTIONS] PATH ARGS…`, or `sh [OPTIONS] -c TEXT [NAME ARGS…]`
fn shell(args: &Words) -> Next<'_> {
    // Others are not followed: a login or interactive shell first reads files that may change
    // anything.
    const KNOWN_LETTERS: &str = "ceuxvoE";

    let mut reads_text = false;
    let mut words = args.iter();
    while let Some(word) = words.next() {
        let Some(word) = word else {
            return Next::Unclear;
        };
        let Some(letters) = word.strip_prefix('-') else {
            return if reads_text {
                Next::ShellText {
                    text: word,
                    name: words.next().and_then(Option::as_deref),
                    args: words.as_slice(),
                }
            } else {
                Next::ShellFile {
                    path: word,
                    args: words.as_slice(),
                }
            };
        };
        if word == "--" {
            continue;
        }
        if !letters.chars().all(|letter| KNOWN_LETTERS.contains(letter)) {
            return Next::Unclear;
        }
        if letters.contains('c') {
            reads_text = true;
        }
        if letters.contains('o') {
            let setting = words.next();
            if setting.is_none() {
                return Next::Unclear;
            }
        }
    }
    Next::ShellInput
}

/// The words after the options. `None` at an option that is not known, or lacks its value.
fn after_options<'a>(mut args: &'a Words, options: &Options) -> Option<&'a Words> {
    while let [Some(word), rest @ ..] = args {
        let word = word.as_str();
        if word == "--" {
            return Some(rest);
        } else if options.flags.contains(&word) {
            args = rest;
        } else if options.with_value.contains(&word) {
            args = rest.get(1..)?;
        } else if word.starts_with('-') {
            return None;
        } else {
            break;
        }
    }
    Some(args)
}

fn exec(argv: &Words, env: Vec<(String, String)>) -> Next<'static> {
    if argv.is_empty() {
        return Next::NoCommand;
    }
    Next::Exec(Command {
        argv: argv.to_vec(),
        env,
        user: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Option<String>> {
        line.split('|').map(|word| Some(word.to_owned())).collect()
    }

    #[test]
    fn options_are_passed_over_to_find_the_command() {
        let expected = exec(&words("app|-x"), Vec::new());
        for (name, line) in [
            ("tini", "-g|-p|SIGTERM|--|app|-x"),
            ("dumb-init", "-r|15:2|app|-x"),
            ("env", "-S app -x"),
        ] {
            assert_eq!(next(name, &words(line)), expected, "{name}");
        }
        assert_eq!(
            next("bash", &words("-eo|pipefail|-c|run|zero|one")),
            Next::ShellText {
                text: "run",
                name: Some("zero"),
                args: &words("one")
            }
        );
        assert_eq!(
            next("busybox", &words("sh|-e|/start|a")),
            Next::ShellFile {
                path: "/start",
                args: &words("a")
            }
        );
    }

    #[test]
    fn an_unknown_option_ends_the_chain() {
        for (name, line) in [
            ("tini", "--version"),
            ("env", "-i|app"),
            ("bash", "-lc|app"),
        ] {
            assert_eq!(next(name, &words(line)), Next::Unclear, "{name}");
        }
    }
}
