//! What a policy requires of CI and of signatures, as plain data for `forge` and `tools`.

use super::template::{Placeholders, Template};
use crate::fault::Result;

/// The event of a run in a merge queue.
pub const QUEUE_EVENT: &str = "merge_group";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RunName {
    /// A workflow's name or file name.
    Workflow(String),
    /// The name of a check run or of a commit status.
    Check(String),
}

/// Something that must have succeeded on GitHub.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RequiredRun<Ref = String> {
    pub name: RunName,
    /// The event that started it, such as `push`.
    pub event: Option<String>,
    /// The branch or tag that it ran for.
    pub git_ref: Option<Ref>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signer<Identity = String> {
    pub credential: Credential<Identity>,
    pub uses_transparency_log: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Credential<Identity> {
    /// A public key file, or a KMS URI that cosign knows.
    Key(String),
    /// In the identity, `*` stands for anything.
    Keyless { identity: Identity, issuer: String },
}

impl RequiredRun<Template> {
    pub fn fill(&self, values: Placeholders) -> Result<RequiredRun> {
        let git_ref = self.git_ref.as_ref().map(|name| name.fill(values));
        Ok(RequiredRun {
            name: self.name.clone(),
            event: self.event.clone(),
            git_ref: git_ref.transpose()?,
        })
    }
}

impl Signer<Template> {
    pub fn fill(&self, values: Placeholders) -> Result<Signer> {
        let credential = match &self.credential {
            Credential::Key(key) => Credential::Key(key.clone()),
            Credential::Keyless { identity, issuer } => Credential::Keyless {
                identity: identity.fill(values)?,
                issuer: issuer.clone(),
            },
        };
        Ok(Signer {
            credential,
            uses_transparency_log: self.uses_transparency_log,
        })
    }
}
