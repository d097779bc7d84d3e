//! `relproof clean`.

use clap::Args;

use super::examples::help_ending_in;
use super::output::print;
use crate::fault::Result;
use crate::proof;
use crate::stop::Stop;

const EXAMPLES: &str = "\
Examples:
  relproof clean
  relproof clean relproof-3f9a61c07d2e";

/// Remove the clusters and containers that killed or kept proofs left behind
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Clean {
    /// Only these [default: all of this user's whose run has ended]
    #[arg(value_name = "CLUSTER")]
    names: Vec<String>,
}

impl Clean {
    pub async fn run(self) -> Result<u8> {
        let mut lines = proof::clean(&self.names, &Stop::never()).await?;
        if lines.is_empty() {
            lines.push("nothing to remove".into());
        }
        print(&(lines.join("\n") + "\n"))?;
        Ok(0)
    }
}
