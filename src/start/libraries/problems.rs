//! What the problems with libraries have in common.

use crate::start::problem::{Problem, Trouble};

/// Beyond this many, more would tell the reader nothing new.
pub const MOST_PROBLEMS: usize = 20;

pub fn library_problem(path: &str, message: String, remedy: &str) -> Problem {
    Problem::new(Trouble::Libraries, path, message, remedy)
}

pub fn unreadable(path: &str) -> Problem {
    let message = format!(
        "the dynamic section of {path} could not be read in one pass, so its libraries are \
         unchecked"
    );
    let remedy = "Check it with `ldd`, and set `start.libraries: off` in the policy.";
    library_problem(path, message, remedy).unread()
}

/// `what` reads as the end of a sentence: "{path} {what}".
pub fn cut_short(path: &str, what: &str) -> Problem {
    let message = format!("{path} {what}, so some of its libraries are unchecked");
    let remedy = "Check it with `ldd`, and set `start.libraries: off` in the policy.";
    library_problem(path, message, remedy).unread()
}

pub fn too_many_problems(path: &str) -> Problem {
    cut_short(path, &format!("has {MOST_PROBLEMS} or more problems"))
}
