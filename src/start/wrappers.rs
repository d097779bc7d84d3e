//! Programs whose job is to start another, and how each reads its arguments.

use crate::binary::shell::is_shell;

type Words = [Option<String>];

#[derive(Debug, PartialEq, Eq)]
pub enum Next<'a> {
    /// It is the program itself, not a wrapper.
    Nothing,
    /// It starts something, and its arguments do not say what for certain.
    Unclear,
    Exec {
        argv: Vec<Option<String>>,
        env: Vec<(String, String)>,
        user: Option<&'a str>,
    },
    /// `sh -c TEXT`, with the words that become `"$@"`.
    ShellText(&'a str, &'a Words),
    ShellFile(&'a str, &'a Words),
}

fn exec(argv: &Words) -> Next<'_> {
    if argv.is_empty() {
        Next::Nothing
    } else {
        Next::Exec {
            argv: argv.to_vec(),
            env: Vec::new(),
            user: None,
        }
    }
}

pub fn next<'a>(name: &str, args: &'a Words) -> Next<'a> {
    let init = |flags: &[&str], valued: &[&str]| {
        after_options(args, flags, valued).map_or(Next::Unclear, exec)
    };
    match (name, args) {
        ("busybox", [Some(applet), rest @ ..]) => next(applet, rest),
        ("env", _) => env(args).unwrap_or(Next::Unclear),
        ("dumb-init", _) => init(
            &["-c", "--single-child", "-v", "--verbose"],
            &["-r", "--rewrite"],
        ),
        ("catatonit", _) => init(&["-g"], &[]),
        ("nohup", _) => init(&[], &[]),
        ("nice", _) => init(&[], &["-n"]),
        ("gosu" | "su-exec", [Some(user), argv @ ..])
            if !user.starts_with('-') && !argv.is_empty() =>
        {
            Next::Exec {
                argv: argv.to_vec(),
                env: Vec::new(),
                user: Some(user),
            }
        }
        ("gosu" | "su-exec", _) => Next::Unclear,
        _ if name == "tini" || name == "docker-init" || name.starts_with("tini-") => init(
            &["-s", "-g", "-w", "-v", "-vv", "-vvv", "-sg", "-gs"],
            &["-p", "-e"],
        ),
        _ if is_shell(name) => shell(args).unwrap_or(Next::Unclear),
        _ => Next::Nothing,
    }
}

fn after_options<'a>(mut args: &'a Words, flags: &[&str], valued: &[&str]) -> Option<&'a Words> {
    loop {
        args = match args.first().map(Option::as_deref) {
            Some(Some("--")) => return Some(&args[1..]),
            Some(Some(flag)) if flags.contains(&flag) => &args[1..],
            Some(Some(option)) if valued.contains(&option) => args.get(2..)?,
            Some(Some(word)) if word.starts_with('-') => return None,
            _ => return Some(args),
        };
    }
}

fn env(args: &Words) -> Option<Next<'_>> {
    // `#!/usr/bin/env -S a b` reaches env as one word.
    let split = match args
        .first()
        .and_then(|word| word.as_deref()?.strip_prefix("-S"))
    {
        Some(text) if text.contains(['$', '\\', '"', '\'']) => return None,
        Some("") => return None,
        Some(text) => text
            .split_whitespace()
            .map(|word| Some(word.to_owned()))
            .chain(args[1..].iter().cloned())
            .collect(),
        None => args.to_vec(),
    };
    let words = after_options(&split, &[], &[])?;
    let assignments = words
        .iter()
        .map_while(|word| word.as_deref()?.split_once('='));
    let env: Vec<(String, String)> = assignments
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    let argv = words[env.len()..].to_vec();
    Some(if argv.is_empty() {
        Next::Nothing
    } else {
        Next::Exec {
            argv,
            env,
            user: None,
        }
    })
}

fn shell(mut args: &Words) -> Option<Next<'_>> {
    let mut reads_text = false;
    while let Some((word, rest)) = args.split_first() {
        let word = word.as_deref()?;
        args = match word.strip_prefix('-') {
            Some("" | "-") => rest,
            // A login or interactive shell first reads files that may change anything.
            Some(letters) if !letters.chars().all(|letter| "ceuxvoE".contains(letter)) => {
                return None;
            }
            Some(letters) => {
                reads_text |= letters.contains('c');
                rest.get(usize::from(letters.contains('o'))..)?
            }
            None if reads_text => {
                return Some(Next::ShellText(word, rest.get(1..).unwrap_or_default()));
            }
            None => return Some(Next::ShellFile(word, rest)),
        };
    }
    Some(Next::Nothing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Option<String>> {
        line.split('|').map(|word| Some(word.to_owned())).collect()
    }

    #[test]
    fn options_are_passed_over_to_find_the_command() {
        for (name, line) in [
            ("tini", "-g|-p|SIGTERM|--|app|-x"),
            ("dumb-init", "-r|15:2|app|-x"),
            ("env", "-S app -x"),
        ] {
            assert_eq!(next(name, &words(line)), exec(&words("app|-x")), "{name}");
        }
        assert_eq!(
            next("bash", &words("-eo|pipefail|-c|run|zero|one")),
            Next::ShellText("run", &words("one"))
        );
        assert_eq!(
            next("busybox", &words("sh|-e|/start|a")),
            Next::ShellFile("/start", &words("a"))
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
