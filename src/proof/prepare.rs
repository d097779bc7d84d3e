//! Getting to a running cluster that holds the image, with the slow steps side by side.

use std::time::Duration;

use futures::future::try_join_all;
use serde_json::Value;
use tokio::time::Instant;

use super::cluster::object::text;
use super::cluster::{Archive, Cluster, Log, Session, kind};
use super::health::{ReleasePods, Scope, is_ready};
use super::image::{self, NodeImage};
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
    /// The main image, as it runs on the node.
    pub image: &'i PlatformImage,
    /// In the order that `pods` has them.
    pub companions: Vec<NodeImage<'i>>,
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
                overwrite,
                ..
            } => {
                let mut cluster = Cluster::existing(kubeconfig, context.as_deref())?;
                cluster.may_be_overwritten = *overwrite;
                cluster
            }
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
            let archives = self.pack(&input, scenario).await?;
            Ok((input, archives))
        };
        let (mut session, (input, archives)) = tokio::try_join!(self.start(), read_and_pack)?;
        proof.time("cluster", began);

        let (node, ()) = tokio::try_join!(
            stop.guard(wait_for_node(&mut session)),
            self.load(&archives, proof)
        )?;
        proof.time("node ready", began);

        let images = image::for_node(&input, &node)?;
        let in_pods = |(place, image): (usize, &NodeImage)| {
            image.as_seen_in_pods(archives.get(place), &self.cluster)
        };
        let namespace = if self.cluster.is_own {
            None
        } else {
            Some(scenario.release_namespace())
        };
        let pods = ReleasePods {
            stream: stop.guard(session.watch("v1", "Pod", namespace)).await?,
            images: images.iter().enumerate().map(in_pods).collect(),
            workloads: Vec::new(),
            accounts: Vec::new(),
            scope: if self.venue.is_installing() {
                Scope::Awaited
            } else {
                Scope::Running
            },
        };
        Ok(Prepared {
            session,
            input,
            image: images[0].image,
            companions: images.into_iter().skip(1).collect(),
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

    /// An archive for each image, if there is a node to load them into. It fails early on a release that
    /// cannot be run, so that nobody waits for the cluster.
    async fn pack(&self, input: &Input<'_>, scenario: &Scenario) -> Result<Vec<Archive>> {
        if let Some(Err(fault)) = input.chart
            && scenario.definition.install.manifests.is_empty()
            && !input.prefers_manifests
        {
            return Err(fault.clone().blameless());
        }
        for image in input.images.iter().filter(|image| !image.is_optional) {
            image.digest.clone().map_err(Fault::blameless)?;
        }
        let Some(node) = &self.load_for else {
            return Ok(Vec::new());
        };
        try_join_all(image::for_node(input, node)?.iter().map(NodeImage::pack)).await
    }

    /// One by one, since containerd locks a layer that two of them share.
    async fn load(&self, archives: &[Archive], proof: &mut Proof) -> Result<()> {
        if archives.is_empty() {
            return Ok(());
        }
        let began = Instant::now();
        let _shown = self
            .context
            .progress
            .step("loading the image into the node");
        for archive in archives {
            kind::load(&self.cluster, &archive.path(), &self.context.stop).await?;
        }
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
