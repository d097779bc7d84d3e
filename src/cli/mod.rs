//! The command line: a file a command.

pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
