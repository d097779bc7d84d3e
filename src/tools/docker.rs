//! Whether Docker works here, and what it runs.

use std::time::Duration;

use super::programs::DOCKER;
use crate::fault::Result;
use crate::oci::Platform;
use crate::stop::Stop;

const ANSWERS_WITHIN: Duration = Duration::from_secs(20);

pub async fn docker_platform(stop: &Stop) -> Result<Platform> {
    let architecture = DOCKER
        .run(["version", "--format", "{{.Server.Arch}}"])
        .timeout(ANSWERS_WITHIN)
        .output(stop)
        .await
        .map_err(|fault| match fault.remedy {
            Some(_) => fault,
            None => fault.remedy("Start the Docker daemon, and check that this user may use it."),
        })?;
    Ok(Platform::new("linux", architecture.trim(), ""))
}
