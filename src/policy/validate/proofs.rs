//! The policy's `proofs`.

use std::time::Duration;

use super::validator::{Validator, each, unwrapped};
use crate::fault::Result;
use crate::policy::format;
use crate::policy::launch::{ImageCommand, Launch, Variable};
use crate::policy::valid::{Proofs, RequiredProof, Route};

const DEFAULT_COMMAND_WITHIN: Duration = Duration::from_secs(60);
const MOST_COMMANDS: usize = 100;

impl Validator<'_> {
    pub fn proofs(&self, raw: format::Proofs) -> Result<Proofs> {
        let required = raw.require.into_iter().map(|proof| RequiredProof {
            scenario: proof.scenario.map(|path| self.file.folder().join(path)),
            platforms: unwrapped(proof.platforms),
            route: Route::upgrade_if(proof.upgrade),
        });
        let variable = |(name, value): (&String, &String)| {
            Variable::new(name, value).map_err(|why| self.file.error_on("env", &why))
        };
        let env: Vec<Variable> = raw
            .container
            .env
            .iter()
            .map(variable)
            .collect::<Result<_>>()?;
        if raw.commands.len() > MOST_COMMANDS {
            let message = format!("there may be at most {MOST_COMMANDS} commands");
            return Err(self.file.error_on("commands", &message));
        }
        Ok(Proofs {
            commands: each(raw.commands, |command| self.command(command, &env))?,
            launch: Launch {
                entrypoint: None,
                args: raw.container.args,
                env,
            },
            required: required.collect(),
            values: self.values(raw.values),
            signer: raw.signer.map(|signer| self.signer(signer)).transpose()?,
        })
    }

    fn command(&self, raw: format::Command, env: &[Variable]) -> Result<ImageCommand> {
        if raw
            .prints
            .as_ref()
            .is_some_and(|text| text.trim().is_empty())
        {
            return Err(self
                .file
                .error_on("prints", "give some text, or leave `prints` out"));
        }
        Ok(ImageCommand {
            launch: Launch {
                entrypoint: raw.entrypoint,
                args: raw.args,
                env: env.to_vec(),
            },
            prints: raw.prints.map(|text| self.template(text)).transpose()?,
            within: raw
                .within
                .map_or(DEFAULT_COMMAND_WITHIN, |time| time.0.into()),
        })
    }
}
