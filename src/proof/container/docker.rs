//! Images and containers in Docker. Each bears its lease's name, by which it is removed.

use std::time::Duration;

use serde::Deserialize;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::mismatch::explain_json;
use crate::policy::Launch;
use crate::proof::archive::PRIVATE_REPOSITORY;
use crate::proof::image::NodeImage;
use crate::proof::lease::Lease;
use crate::stop::Stop;
use crate::tools::{DOCKER, Run};

const LABEL: &str = "relproof.lease";
const LOADS_WITHIN: Duration = Duration::from_secs(1800);
const ISOLATION: [&str; 6] = [
    "--pull=never",
    "--network=none",
    // With no network, a program could not look up its own name.
    "--hostname=relproof",
    "--add-host=relproof:127.0.0.1",
    "--log-driver=json-file",
    "--log-opt=max-size=32m",
];
/// Docker would first ask after the image's own interval, which is 30 s by default.
const EAGER_HEALTH_CHECK: [&str; 2] = ["--health-interval=500ms", "--health-start-period=1ms"];

/// An image that Docker holds.
pub struct Image {
    reference: String,
    /// How long its health check may fail, if it has one.
    pub health_patience: Option<Duration>,
}

pub struct Container {
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct State {
    pub running: bool,
    pub exit_code: i64,
    /// Why it could not be started.
    pub error: String,
    #[serde(rename = "OOMKilled")]
    pub is_out_of_memory: bool,
    pub health: Option<Health>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Health {
    pub status: String,
    pub log: Option<Vec<HealthProbe>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct HealthProbe {
    pub exit_code: i64,
    pub output: String,
}

impl Image {
    pub async fn load(image: &NodeImage<'_>, lease: &Lease, stop: &Stop) -> Result<Self> {
        let process = &image.image.config.as_ref().map_err(Clone::clone)?.process;
        let health_patience = process
            .health_command()
            .map(|_| process.healthcheck.patience());
        // Docker knows an image by its config's digest, or in the containerd store by its manifest's.
        let ids = image
            .image
            .image_id()
            .into_iter()
            .chain([&image.image.entry.digest]);
        for id in ids.map(ToString::to_string) {
            if is_held_without_tag(&id, stop).await? {
                return Ok(Self {
                    reference: id,
                    health_patience,
                });
            }
        }
        let reference = format!(
            "{PRIVATE_REPOSITORY}:{}.{}",
            lease.name,
            image.image.entry.digest.hex()
        );
        let archive = image.pack_as(reference.clone()).await?;
        let load = DOCKER
            .run(["load", "--quiet", "--input"])
            .arg(archive.path());
        to_its_end(load.timeout(LOADS_WITHIN), stop).await?;
        Ok(Self {
            reference,
            health_patience,
        })
    }

    /// That it could not be started is in its state.
    pub async fn start(
        &self,
        launch: &Launch,
        lease: &Lease,
        context: &Context,
    ) -> Result<Container> {
        let lines = launch
            .env
            .iter()
            .map(|variable| format!("{}={}\n", variable.name, variable.value));
        // In a file, so that no value shows in the list of processes.
        let variables = lease.write("variables", lines.collect::<String>())?;
        let memory = context.limits.get(Limit::ContainerMemory);
        let processes = context.limits.get(Limit::ContainerProcesses);
        let create = DOCKER
            .run(["create", &format!("--label={LABEL}={}", lease.name)])
            .args(ISOLATION)
            .args([
                format!("--memory={memory}"),
                format!("--memory-swap={memory}"),
                format!("--pids-limit={processes}"),
            ])
            .args(self.health_patience.iter().flat_map(|_| EAGER_HEALTH_CHECK))
            .args(
                launch
                    .entrypoint
                    .iter()
                    .map(|program| format!("--entrypoint={program}")),
            )
            .arg("--env-file")
            .arg(variables)
            .args(["--", &self.reference])
            .args(&launch.args);
        let id = to_its_end(create, &context.stop).await?.trim().to_owned();
        let started = DOCKER.run(["start", &id]).finish(&context.stop).await?;
        let container = Container { id };
        // One that was never tried has the state of one that exited with 0.
        if !started.succeeded() && container.state(&context.stop).await?.error.is_empty() {
            return Err(Fault::unknown(started.complaint()).about("docker start"));
        }
        Ok(container)
    }
}

/// Such an image is the user's, and would go with the last tag that is taken off it.
async fn is_held_without_tag(id: &str, stop: &Stop) -> Result<bool> {
    let inspect = DOCKER.run(["image", "inspect", "--format={{len .RepoTags}}", id]);
    Ok(inspect.finish(stop).await?.stdout.trim() == "0")
}

/// The daemon would go on with an interrupted request, and make what the clean-up has missed.
async fn to_its_end(run: Run, stop: &Stop) -> Result<String> {
    stop.check()?;
    run.output(&Stop::never()).await
}

impl Container {
    pub async fn state(&self, stop: &Stop) -> Result<State> {
        let inspect = DOCKER.run(["container", "inspect", "--format={{json .State}}", &self.id]);
        serde_json::from_str(&inspect.output(stop).await?)
            .map_err(|error| Fault::unknown(explain_json(&error)).about("docker inspect"))
    }

    /// Its standard output, and then its standard error.
    pub async fn output(&self, stop: &Stop) -> Result<String> {
        let logs = DOCKER.run(["logs", &self.id]).finish(stop).await?;
        if !logs.succeeded() {
            return Err(Fault::unknown(logs.complaint()).about("docker logs"));
        }
        Ok(format!("{}\n{}", logs.stdout.trim_end(), logs.stderr))
    }

    pub async fn kill(&self, stop: &Stop) -> Result<()> {
        // It may have ended by itself.
        DOCKER.run(["kill", &self.id]).finish(stop).await?;
        Ok(())
    }
}

/// The names of those that have a container or an image.
pub async fn leases(stop: &Stop) -> Result<Vec<String>> {
    let (filter, format) = (
        format!("--filter=label={LABEL}"),
        format!("--format={{{{.Label \"{LABEL}\"}}}}"),
    );
    let of_containers = DOCKER
        .run(["ps", "--all", &filter, &format])
        .output(stop)
        .await?;
    let tags = private_tags(stop).await?;
    let of_images = tags.iter().filter_map(|tag| tag.split('.').next());
    Ok(of_containers
        .lines()
        .chain(of_images)
        .map(str::to_owned)
        .collect())
}

async fn private_tags(stop: &Stop) -> Result<Vec<String>> {
    let list = DOCKER.run(["images", "--format={{.Tag}}", PRIVATE_REPOSITORY]);
    Ok(list
        .output(stop)
        .await?
        .lines()
        .map(str::to_owned)
        .collect())
}

/// It runs to its end whatever signal or deadline has come.
pub async fn remove_all(lease: &Lease) -> Result<()> {
    let stop = Stop::never();
    let filter = format!("--filter=label={LABEL}={}", lease.name);
    let containers = DOCKER
        .run(["ps", "--all", "--quiet", &filter])
        .output(&stop)
        .await?;
    if !containers.is_empty() {
        let remove = DOCKER
            .run(["rm", "--force", "--volumes"])
            .args(containers.lines());
        remove.output(&stop).await?;
    }
    for tag in private_tags(&stop)
        .await?
        .iter()
        .filter(|tag| tag.starts_with(&lease.name))
    {
        let remove = DOCKER.run(["rmi", "--no-prune", &format!("{PRIVATE_REPOSITORY}:{tag}")]);
        remove.output(&stop).await?;
    }
    Ok(())
}
