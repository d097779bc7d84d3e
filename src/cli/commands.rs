//! The command line as a whole.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::examples::help_ending_in;
use super::{audit, checks, clean, init, output, promote, prove, schema, verify};
use crate::fault::Result;

const EXIT_STATUS: &str = "\
Exit status:
  0  accepted: nothing failed and nothing is unknown
  1  rejected: a check failed
  2  incomplete: something could not be checked, or the command line or policy is wrong";

const COMPLETIONS_EXAMPLE: &str = "\
Example:
  relproof completions bash >~/.local/share/bash-completion/completions/relproof";

/// Verifies a published container release before anyone depends on it.
#[derive(Parser)]
#[command(name = "relproof", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub(super) struct Cli {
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
    Clean(clean::Clean),
    Schema(schema::Schema),
    /// Print a shell's completion script
    #[command(help_template = help_ending_in(COMPLETIONS_EXAMPLE))]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the command line of this process, and gives its exit status.
pub fn run() -> ExitCode {
    let status = Cli::parse().command.run_to_end();
    ExitCode::from(status.unwrap_or_else(|fault| output::complain(&fault)))
}

impl Command {
    fn run_to_end(self) -> Result<u8> {
        // kube takes its TLS settings from the process-wide provider. An error means that there is
        // one already.
        let _ = crate::net::crypto().install_default();
        let runtime = crate::threads::runtime()?;
        let status = runtime.block_on(self.run());
        // Work that was abandoned must not hold up the exit.
        runtime.shutdown_background();
        status
    }

    /// The futures are boxed, since a debug build keeps several copies of each on the stack.
    async fn run(self) -> Result<u8> {
        match self {
            Self::Verify(command) => Box::pin(command.run()).await,
            Self::Prove(command) => Box::pin(command.run()).await,
            Self::Promote(command) => Box::pin(command.run()).await,
            Self::Audit(command) => Box::pin(command.run()).await,
            Self::Init(command) => Box::pin(command.run()).await,
            Self::Clean(command) => command.run().await,
            Self::Checks(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "relproof", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(0)
}
