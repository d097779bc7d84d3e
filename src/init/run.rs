//! Reads all that a draft is made from.

use std::collections::BTreeMap;
use std::path::Path;

use super::described::Described;
use super::draft::policy;
use super::project::Project;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::Source;
use crate::policy::Policy;
use crate::spec::{Options, Purpose, Spec};
use crate::verify::{Verified, check_files, verify};

/// `folder` is where the policy will be, which its paths start from.
pub async fn draft(
    source: &Source,
    mut options: Options,
    folder: &Path,
    context: &Context,
) -> Result<String> {
    options.purpose = Purpose::Describe;
    // The values may be for a chart that is yet to be found.
    let without_values = Options {
        values: BTreeMap::new(),
        ..options.clone()
    };
    let given = Spec::under(Policy::default(), source, without_values)?;
    let Some(name) = given.images[0].name() else {
        return Err(
            Fault::unknown(format!("{source} has no name")).remedy("Give it one with --as.")
        );
    };
    let project = Project::find(&given, &name, context).await;
    if let Some(project) = &project {
        project.add_to(&mut options);
    }
    let spec = Spec::under(Policy::default(), source, options)?;
    check_files(&spec)?;
    let verified = verify(&spec, context).await;
    context.stop.check()?;
    require_images(&verified)?;
    if given.first_target().has_package()
        && let Some(fault) = verified.first_target().release.packages.faults().next()
    {
        return Err(fault.clone());
    }
    Ok(policy(&Described {
        name,
        verified: &verified,
        project: project.as_ref(),
        folder,
    }))
}

/// Whatever the checks make of the release, the draft needs every platform and label.
fn require_images(verified: &Verified) -> Result<()> {
    for read in verified.images() {
        let about = |fault: Fault| fault.about(&read.spec.source);
        read.image.root.clone().map_err(about)?;
        for platform in &read.image.platforms {
            platform.config.clone().map_err(about)?;
        }
    }
    Ok(())
}
