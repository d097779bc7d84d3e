//! What a policy requires of CI and of signatures, as plain data for `forge` and `tools`.

use super::format;
use super::rules::Template;
use crate::fault::Result;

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

impl RequiredRun {
    pub fn filled_in(run: &format::Run, template: Template) -> Result<Self> {
        let name = match &run.workflow {
            Some(workflow) => RunName::Workflow(workflow.clone()),
            None => RunName::Check(run.check.clone().unwrap_or_default()),
        };
        let git_ref = run.git_ref.as_deref().map(|name| template.fill(name));
        Ok(Self {
            name,
            event: run.event.clone(),
            git_ref: git_ref.transpose()?,
        })
    }
}

impl Signer {
    pub fn filled_in(signer: &format::Signer, template: Template) -> Result<Self> {
        let credential = match &signer.key {
            Some(key) => Credential::Key(key.clone()),
            None => Credential::Keyless {
                identity: template.fill(signer.identity.as_deref().unwrap_or_default())?,
                issuer: signer.issuer.clone().unwrap_or_default(),
            },
        };
        Ok(Self {
            credential,
            uses_transparency_log: signer.transparency_log != Some(false),
        })
    }
}
