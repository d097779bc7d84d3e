//! Tests that each example in the help can be pasted into a shell.

use clap::{CommandFactory, Parser};

use super::commands::Cli;

const WIDTHS: [usize; 5] = [20, 40, 60, 80, 200];
const LONGEST_LINE: usize = 80;

/// All that follows the heading of the examples, in a terminal of this width.
fn examples(command: &str, option: &str, width: usize) -> String {
    let asked = Cli::command()
        .term_width(width)
        .try_get_matches_from(["relproof", command, option]);
    let help = asked.unwrap_err().to_string();
    let (_, from_heading) = help.split_once("\nExample").expect(command);
    from_heading.split_once('\n').unwrap().1.to_owned()
}

/// The words of each command that a shell would run, without where its output goes.
fn pasted(examples: &str) -> Vec<Vec<String>> {
    let joined = examples.replace("\\\n", "");
    let words = |line: &str| shlex::split(line.split(" >").next().unwrap()).expect(line);
    joined.lines().map(words).collect()
}

#[test]
fn each_example_is_one_whole_command_at_any_width() {
    for command in Cli::command().get_subcommands() {
        let name = command.get_name();
        let unwrapped = examples(name, "--help", usize::MAX);
        for (width, option) in itertools::iproduct!(WIDTHS, ["-h", "--help"]) {
            let shown = examples(name, option, width);
            for words in pasted(&shown) {
                assert!(
                    words.starts_with(&["relproof".into(), name.into()]),
                    "{words:?}"
                );
                Cli::try_parse_from(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
            }
            assert_eq!(shown, unwrapped, "at {width} columns");
        }
        for line in unwrapped.lines() {
            assert!(line.len() <= LONGEST_LINE, "{line}");
        }
    }
}

#[test]
fn no_example_promotes_even_if_only_its_start_is_pasted() {
    let commands = pasted(&examples("promote", "--help", LONGEST_LINE));
    assert!(!commands.is_empty());
    for words in commands {
        assert_eq!(words[..3], ["relproof", "promote", "--dry-run"]);
    }
}
