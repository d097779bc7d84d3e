//! A proof that the policy demands.

use crate::fault::Result;
use crate::limits::Limits;
use crate::oci::Platform;
use crate::policy::{ImageCommand, Placeholders, Proofs, Route};
use crate::proof::container::{COMMANDS, commands_digest};
use crate::proof::scenario::{Overrides, Scenario};
use crate::report::ProofRecord;

pub struct Requirement {
    subject: Subject,
    /// Any one will do if there are none.
    pub(super) platforms: Vec<Platform>,
}

enum Subject {
    /// As it and its values are on disk now.
    Scenario(Box<Scenario>, Route),
    Commands(Vec<ImageCommand>),
}

impl Requirement {
    pub fn load_all(proofs: &Proofs, limits: &Limits) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for proof in &proofs.required {
            let file = proof.scenario.as_deref();
            let scenario = Scenario::load(file, &proofs.values, &Overrides::default(), limits)?;
            all.push(Self {
                subject: Subject::Scenario(scenario.into(), proof.route),
                platforms: proof.platforms.clone(),
            });
        }
        if !proofs.commands.is_empty() {
            all.push(Self {
                subject: Subject::Commands(proofs.commands.clone()),
                platforms: Vec::new(),
            });
        }
        Ok(all)
    }

    pub fn scenario(&self) -> Option<&Scenario> {
        match &self.subject {
            Subject::Scenario(scenario, _) => Some(scenario),
            Subject::Commands(_) => None,
        }
    }

    pub(super) fn title(&self) -> String {
        match &self.subject {
            Subject::Scenario(it, Route::FirstInstallation) => format!("`{}`", it.definition.name),
            Subject::Scenario(it, Route::Upgrade) => {
                format!("`{}` as an upgrade", it.definition.name)
            }
            Subject::Commands(_) => format!("`{COMMANDS}`"),
        }
    }

    /// How the proof differs from this one, if it does.
    pub(super) fn difference(
        &self,
        proof: &ProofRecord,
        placeholders: Placeholders,
    ) -> Option<&'static str> {
        let (scenario, route) = match &self.subject {
            Subject::Scenario(scenario, route) => (scenario, *route),
            Subject::Commands(commands) => {
                let digest = commands_digest(commands, placeholders);
                let is_same =
                    digest.is_ok_and(|digest| digest.to_string() == proof.scenario_digest);
                return (!is_same).then_some("it did not run them for this version");
            }
        };
        if proof.scenario_digest != scenario.digest.to_string() {
            return Some("it ran another scenario, or other files");
        }
        if proof.values_digest != scenario.values_digest().to_string() {
            return Some("it was installed with other values");
        }
        match (route, &proof.upgraded_from) {
            (Route::Upgrade, None) => Some("it covers no upgrade"),
            (Route::FirstInstallation, Some(_)) => {
                Some("it covers an upgrade, and no first installation")
            }
            _ => None,
        }
    }
}
