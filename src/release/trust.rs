//! What came of checking signatures, and of pulling with no credentials.

use crate::fault::Result;
use crate::oci::Platform;

#[derive(Debug, Clone, Default)]
pub struct Trust {
    pub signatures: Vec<Attempt>,
    pub anonymous_pulls: Vec<Attempt>,
}

/// Something that was tried on one part of the release.
#[derive(Debug, Clone)]
pub struct Attempt {
    /// Such as "the chart".
    pub subject: String,
    pub image: Option<String>,
    pub platform: Option<Platform>,
    pub outcome: Result<()>,
}
