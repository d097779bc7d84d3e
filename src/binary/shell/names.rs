//! The names of shells, and of what they run by themselves.

/// Words that a shell handles itself, so that no file has to exist for them.
const BUILT_IN: &str = "\
    . : [ [[ ! { } alias bg break builtin case cd command continue coproc declare do done echo \
    elif else enable esac eval exec exit export false fg fi for function getopts hash if jobs \
    kill let local mapfile popd printf pushd pwd read readonly return select set shift shopt \
    source test then time times trap true type typeset ulimit umask unalias unset until wait while";

pub fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "dash" | "ash" | "ksh" | "mksh")
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.split_whitespace().any(|built_in| built_in == name)
}
