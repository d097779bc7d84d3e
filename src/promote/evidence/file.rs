//! The report of a `prove` run, read and authenticated.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::memo::Memo;
use crate::policy::Signer;
use crate::report::{PolicyRecord, ProofRecord, SCHEMA, Subject};
use crate::tools::{cosign, scratch_folder};
use crate::{files, text};

pub struct Evidence {
    pub(super) path: PathBuf,
    bytes: Vec<u8>,
    pub(super) report: Proved,
    /// Every target asks, and most name the same signer.
    signed_by: Memo<Signer, Result<()>>,
}

/// The parts of a report that count. Its results are passed over, so a later version's checks do
/// no harm.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Proved {
    schema: String,
    pub subject: Subject,
    pub policy: PolicyRecord,
    pub proofs: Vec<ProofRecord>,
}

/// Where the signature of the report at `path` is looked for.
pub fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("sigstore.json")
}

impl Evidence {
    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let bytes = files::read(path, Limit::FileSize, limits)?;
        let parsed =
            text::decode(&bytes).and_then(|text| serde_json::from_str::<Proved>(&text).ok());
        let Some(report) = parsed.filter(|report| report.schema == SCHEMA) else {
            return Err(
                Fault::unknown(format!("{} is not a {SCHEMA} report", path.display()))
                    .remedy("Write it with `relproof prove --output json=FILE`."),
            );
        };
        Ok(Self {
            path: path.to_owned(),
            bytes,
            report,
            signed_by: Memo::default(),
        })
    }

    pub async fn authenticate(&self, signer: Result<Signer>, context: &Context) -> Result<()> {
        let path = self.path.display();
        let bundle = signature_path(&self.path);
        let verify = async {
            if !bundle.is_file() {
                let bundle = bundle.display();
                return Err(
                    Fault::broken(format!("there is no {bundle}")).remedy(format!(
                        "Sign it with `cosign sign-blob --bundle {bundle} {path}`."
                    )),
                );
            }
            let signer = signer?;
            let check = self.check_signature(&bundle, &signer, context);
            self.signed_by.get(signer.clone(), check).await
        };
        verify
            .await
            .map_err(|fault| fault.about(format!("the signature of {path}")))
    }

    /// Checks the bytes that were parsed, and not the file, which may have changed since.
    async fn check_signature(
        &self,
        bundle: &Path,
        signer: &Signer,
        context: &Context,
    ) -> Result<()> {
        let folder = scratch_folder()?;
        let copy = folder.path().join("report.json");
        std::fs::write(&copy, &self.bytes).map_err(Fault::scratch)?;
        cosign::verify_file(&copy, bundle, signer, context).await
    }
}
