//! Getting to a running cluster that holds the image, with the slow steps side by side.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::cluster::object::text;
use super::cluster::{Archive, Cluster, Log, Session, kind};
use super::health::{ReleasePods, is_ready};
use super::image;
use super::input::Input;
use super::record::Proof;
use super::scenario::Scenario;
use super::settings::Venue;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::Platform;
use crate::release::PlatformImage;

const NEW_NODE_READY_WITHIN: Duration = Duration::from_secs(180);
const EXISTING_NODE_READY_WITHIN: Duration = Duration::from_secs(5);

/// A cluster that has been chosen. It may not exist yet, and has to be left however the proof ends.
pub struct Reservation<'a> {
    pub cluster: Cluster,
    /// The platform that Kind's node will have. A user's cluster pulls its images by itself.
    load_for: Option<Platform>,
    venue: &'a Venue,
    context: &'a Context,
}

/// All that the phases need.
pub struct Prepared<'a, 'i> {
    pub session: Session<'a>,
    pub input: Input<'i>,
    /// The image that runs on the node.
    pub image: &'i PlatformImage,
    pub pods: ReleasePods,
}

impl<'a> Reservation<'a> {
    pub async fn new(venue: &'a Venue, context: &'a Context) -> Result<Self> {
        let mut load_for = None;
        let cluster = match venue {
            Venue::Kind { .. } => {
                load_for = Some(kind::node_platform(&context.stop).await?);
                Cluster::reserve()?
            }
            Venue::Existing {
                kubeconfig,
                context,
                ..
            } => Cluster::existing(kubeconfig, context.as_deref())?,
        };
        Ok(Self {
            cluster,
            load_for,
            venue,
            context,
        })
    }

    /// The proof's timing is counted from `began`.
    pub async fn prepare<'i>(
        &self,
        scenario: &Scenario,
        input: impl Future<Output = Input<'i>>,
        proof: &mut Proof,
        began: Instant,
    ) -> Result<Prepared<'_, 'i>> {
        let stop = &self.context.stop;
        let read_and_pack = async {
            let input = input.await;
            let archive = self.pack(&input, scenario).await?;
            Ok((input, archive))
        };
        let (mut session, (input, archive)) = tokio::try_join!(self.start(), read_and_pack)?;
        proof.time("cluster", began);

        let (node, ()) = tokio::try_join!(
            stop.guard(wait_for_node(&mut session)),
            self.load(archive.as_ref(), proof)
        )?;
        proof.time("node ready", began);

        let image = image::for_node(&input, &node)?;
        let namespace = if self.cluster.is_own {
            None
        } else {
            Some(scenario.release_namespace())
        };
        let pods = ReleasePods {
            stream: stop.guard(session.watch("v1", "Pod", namespace)).await?,
            image: image::as_seen_in_pods(&input, image, archive.as_ref(), &self.cluster),
            workloads: Vec::new(),
            is_installing: self.venue.is_installing(),
        };
        Ok(Prepared {
            session,
            input,
            image,
            pods,
        })
    }

    async fn start(&self) -> Result<Session<'_>> {
        if let Venue::Kind { node_image, .. } = self.venue {
            let label = format!("creating the cluster {}", self.cluster.name);
            let _shown = self.context.progress.step(&label);
            kind::create(&self.cluster, node_image.as_deref(), &self.context.stop).await?;
        }
        Session::open(&self.cluster, self.context).await
    }

    /// The archive to load, if there is a node to load it into. It fails early on a release that
    /// cannot be run, so that nobody waits for the cluster.
    async fn pack(&self, input: &Input<'_>, scenario: &Scenario) -> Result<Option<Archive>> {
        if let Some(Err(fault)) = input.chart
            && scenario.definition.install.manifests.is_empty()
            && !input.prefers_manifests
        {
            return Err(fault.clone().blameless());
        }
        let (Some(node), Some(store)) = (&self.load_for, &input.store) else {
            return match &input.digest {
                Ok(_) => Ok(None),
                Err(fault) => Err(fault.clone().blameless()),
            };
        };
        let image = image::for_node(input, node)?;
        let manifest = image.manifest.clone()?;
        let names = image::names(input, image);
        let archive = Archive::write(store, &manifest, &image.platform, &names).await;
        archive.map(Some).map_err(Fault::blameless)
    }

    async fn load(&self, archive: Option<&Archive>, proof: &mut Proof) -> Result<()> {
        let Some(archive) = archive else {
            return Ok(());
        };
        let began = Instant::now();
        let _shown = self
            .context
            .progress
            .step("loading the image into the node");
        kind::load(&self.cluster, &archive.path(), &self.context.stop).await?;
        proof.time("load", began);
        Ok(())
    }
}

/// The platform of the first node that is ready.
async fn wait_for_node(session: &mut Session<'_>) -> Result<Platform> {
    let within = if session.cluster.is_own {
        NEW_NODE_READY_WITHIN
    } else {
        EXISTING_NODE_READY_WITHIN
    };
    let nodes = session.watch("v1", "Node", None).await?;
    let ready_platform = |log: &Log| {
        let ready = log.current(nodes).into_iter().find(|node| is_ready(node));
        ready.map(platform_of)
    };
    let platform = session.watches.find_within(within, ready_platform).await?;
    platform.ok_or_else(|| {
        Fault::unknown("the cluster has no node that is ready")
            .remedy("Check that `kind create cluster --wait 3m` works here.")
    })
}

fn platform_of(node: &Value) -> Platform {
    let system = &node["status"]["nodeInfo"];
    Platform::new(
        text(&system["operatingSystem"]),
        text(&system["architecture"]),
        "",
    )
}
