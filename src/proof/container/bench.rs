//! Docker, made ready for one proof and left as it was found.

use std::slice;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::docker::{self, Image, State};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::Platform;
use crate::policy::{Launch, Variable};
use crate::proof::cleanup::add_result;
use crate::proof::diagnostics::Censor;
use crate::proof::halt::Halt;
use crate::proof::image::{self, NodeImage};
use crate::proof::input::{Input, LOCAL_BUILD};
use crate::proof::lease::Lease;
use crate::proof::record::Proof;
use crate::proof::settings::Settings;
use crate::text::{clip, tail};
use crate::tools::{LastWill, docker_platform};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_ENDING: usize = 400;
const LONGEST_OUTPUT: usize = 1500;

pub struct Bench<'a> {
    pub context: &'a Context,
    platform: Platform,
    lease: Lease,
    /// From the command line, where they may be secrets.
    variables: &'a [Variable],
    /// A container is no child, and would outlive a killed relproof.
    _will: LastWill,
}

/// One run of a container.
pub struct Ran<T> {
    pub ending: T,
    pub output: String,
    /// Until its ending was seen.
    pub time: Duration,
}

impl<'a> Bench<'a> {
    /// Completes a proof with `work` on the release's main image, and cleans up however that ends.
    pub async fn prove(
        mut proof: Proof,
        check: CheckId,
        input: &Input<'_>,
        settings: &'a Settings,
        context: &'a Context,
        work: impl AsyncFnOnce(&Bench, &NodeImage, &mut Proof) -> Result<(), Halt>,
    ) -> Proof {
        let began = Instant::now();
        proof.record.in_container = true;
        let doubts = &mut proof.record.not_authoritative_because;
        doubts.extend(input.is_local_build.then(|| LOCAL_BUILD.into()));
        doubts.extend((!settings.env.is_empty()).then(|| "it was given --env".into()));
        let run = async {
            let bench = Self::open(&settings.env, context).await?;
            let outcome = async {
                let image = bench.choose(input)?;
                proof.ran(slice::from_ref(&image));
                work(&bench, &image, &mut proof).await
            };
            let outcome = outcome.await;
            bench.close(&mut proof).await;
            outcome
        };
        let outcome = run.await;
        proof.finish(outcome.map_err(|halt| halt.during(check)));
        proof.time("total", began);
        proof
    }

    async fn open(variables: &'a [Variable], context: &'a Context) -> Result<Self> {
        let platform = docker_platform(&context.stop).await?;
        let lease = Lease::take()?;
        Ok(Self {
            context,
            platform,
            _will: LastWill::new(&["clean", &lease.name]),
            lease,
            variables,
        })
    }

    /// The main image, for this machine.
    pub fn choose<'i>(&self, input: &Input<'i>) -> Result<NodeImage<'i>> {
        input.images[0].digest.clone().map_err(Fault::blameless)?;
        Ok(image::for_node(input, &self.platform)?.swap_remove(0))
    }

    pub async fn load(&self, image: &NodeImage<'_>) -> Result<Image> {
        let _shown = self.context.progress.step("loading the image into Docker");
        let loaded = Image::load(image, &self.lease, &self.context.stop).await;
        loaded.map_err(Fault::blameless)
    }

    /// Runs it until `ending` gives one, for its state and the time since it started.
    pub async fn run<T>(
        &self,
        image: &Image,
        launch: &Launch,
        mut ending: impl FnMut(State, Duration) -> Option<T>,
    ) -> Result<Ran<T>> {
        let stop = &self.context.stop;
        let mut launch = launch.clone();
        launch.env.extend_from_slice(self.variables);
        let container = image.start(&launch, &self.lease, self.context).await?;
        let began = Instant::now();
        loop {
            let elapsed = began.elapsed();
            let state = container.state(stop).await?;
            let is_running = state.running;
            if let Some(ending) = ending(state, elapsed) {
                if is_running {
                    container.kill(stop).await?;
                }
                let output = container.output(stop).await?;
                return Ok(Ran {
                    ending,
                    output,
                    time: elapsed,
                });
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// How a run ended and the end of its output, as a report may show them.
    pub fn show(&self, ending: &str, output: &str) -> String {
        let values = self
            .variables
            .iter()
            .map(|variable| variable.value.as_bytes().to_vec());
        let censor = Censor::of_values(values);
        let ending = clip(&censor.clean(ending), LONGEST_ENDING);
        let output = censor.clean(output.trim());
        let shown = format!("{ending}\n{}", tail(&output, LONGEST_OUTPUT));
        shown.trim().to_owned()
    }

    async fn close(self, proof: &mut Proof) {
        let remedy = format!("Run `relproof clean {}`.", self.lease.name);
        let removed = docker::remove_all(&self.lease).await;
        let removed = removed.and_then(|()| self.lease.remove_folder());
        let success = "the containers and the images that were loaded are gone";
        add_result(
            removed.map_err(|fault| self.lease.name_folder_in(fault).remedy(remedy)),
            success,
            proof,
        );
    }
}
