//! The examples at the end of a command's help.

/// A template for clap, which wraps all help but the template's own text. A line break that it
/// added would cut a pasted command short, and the part before the break would run.
pub fn help_ending_in(examples: &str) -> String {
    let usual = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}{after-help}";
    format!("{usual}\n\n{examples}")
}
