//! `relproof schema`, which also writes the files in schemas/.

use clap::{Args, ValueEnum};
use schemars::schema_for;

use super::examples::help_ending_in;
use super::output::print;
use crate::fault::Result;
use crate::report::{self, render};
use crate::{policy, proof};

const EXAMPLE: &str = "\
Example:
  relproof schema policy >policy.schema.json";

/// Print the JSON Schema of a file format
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLE))]
pub struct Schema {
    format: FileFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum FileFormat {
    Policy,
    Scenario,
    Report,
    Audit,
}

impl Schema {
    pub fn run(self) -> Result<u8> {
        let schema = match self.format {
            FileFormat::Policy => schema_for!(policy::format::Policy),
            FileFormat::Scenario => schema_for!(proof::scenario::format::Definition),
            FileFormat::Report => schema_for!(report::Report),
            FileFormat::Audit => schema_for!(report::AuditReport),
        };
        print(&render::json(&schema)).map(|()| 0)
    }
}
