//! A file for each command: wiring, progress and exit status.

mod audit;
mod checks;
mod init;
mod options;
mod output;
mod promote;
mod prove;
mod schema;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::fault::{Fault, Result};

const EXIT_STATUS: &str = "\
Exit status:
  0  accepted: nothing failed and nothing is unknown
  1  rejected: a check failed
  2  incomplete: something could not be checked, or the command line or policy is wrong";

/// Verifies a published container release before anyone depends on it.
#[derive(Parser)]
#[command(name = "relproof", version, max_term_width = 100, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[expect(
    clippy::large_enum_variant,
    reason = "there is one value, for the whole run"
)]
enum Command {
    Verify(verify::Verify),
    Prove(prove::Prove),
    Promote(promote::Promote),
    Audit(audit::Audit),
    Checks(checks::Checks),
    Init(init::Init),
    Clean(prove::Clean),
    Schema(schema::Schema),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  relproof completions bash >~/.local/share/bash-completion/completions/relproof"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the command line of this process, and gives its exit status.
pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    // kube builds its TLS settings from the process-wide provider. An error means that one is there already.
    let _ = crate::net::crypto().install_default();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build();
    let status = runtime
        .map_err(|error| Fault::unknown(format!("cannot start: {error}")))
        .and_then(|runtime| {
            let status = runtime.block_on(command.run());
            // A credential helper that never answers must not hold up the exit.
            runtime.shutdown_background();
            status
        });
    ExitCode::from(status.unwrap_or_else(|fault| output::complain(&fault)))
}

impl Command {
    async fn run(self) -> Result<u8> {
        match self {
            Self::Verify(command) => command.run().await,
            Self::Prove(command) => command.run().await,
            Self::Promote(command) => command.run().await,
            Self::Audit(command) => command.run().await,
            Self::Checks(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Init(command) => command.run().await,
            Self::Clean(command) => command.run().await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "relproof", &mut script);
                output::print(&String::from_utf8_lossy(&script)).map(|()| 0)
            }
        }
    }
}
