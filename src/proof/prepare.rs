//! Getting to a running cluster that holds the image, with the slow steps side by side.

use std::time::Duration;

use futures::future::try_join_all;
use itertools::iproduct;
use serde_json::Value;
use tokio::time::Instant;

use super::archive::Archive;
use super::cluster::object::{items, text};
use super::cluster::{Cluster, Log, Session, kind};
use super::halt::Halt;
use super::health::{ReleasePods, Scope, VerifiedImage, is_ready};
use super::image::{self, NodeImage};
use super::input::{Input, Inputs, Named};
use super::lease::Lease;
use super::record::Proof;
use super::scenario::Scenario;
use super::settings::Venue;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{Platform, Reference};
use crate::report::Judgement;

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
    pub release: Loaded<'i>,
    pub previous: Option<Named<Loaded<'i>>>,
    /// Of whichever release is being judged.
    pub pods: ReleasePods,
}

/// A release that the node can run.
pub struct Loaded<'i> {
    pub input: Input<'i>,
    /// The main image first.
    pub images: Vec<NodeImage<'i>>,
    /// How to tell each of them in a pod.
    pub in_pods: Vec<VerifiedImage>,
}

impl Loaded<'_> {
    /// Those of its names that the other release does not share.
    pub fn names_apart_from(&self, other: &Self) -> Vec<Reference> {
        let names = self.images.iter().flat_map(|image| &image.names);
        let is_shared = |name: &&Reference| other.images.iter().any(|it| it.names.contains(name));
        names.filter(|name| !is_shared(name)).cloned().collect()
    }
}

/// A release whose images are ready to be loaded.
struct Packed<'i> {
    input: Input<'i>,
    archives: Vec<Archive>,
}

impl<'a> Reservation<'a> {
    pub async fn new(venue: &'a Venue, context: &'a Context) -> Result<Self> {
        let mut load_for = None;
        let cluster = match venue {
            Venue::Kind { .. } => {
                load_for = Some(kind::node_platform(&context.stop).await?);
                Cluster::own(Lease::take()?)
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
        inputs: impl Future<Output = Inputs<'i>>,
        proof: &mut Proof,
        began: Instant,
    ) -> Result<Prepared<'_, 'i>, Halt> {
        let stop = &self.context.stop;
        let read_and_pack = async { self.pack_both(inputs.await, scenario).await };
        let start = async { Ok(self.start().await?) };
        let (mut session, (release, previous)) = tokio::try_join!(start, read_and_pack)?;
        proof.time("cluster", began);

        let of_previous = previous.iter().flat_map(|it| &it.release.archives);
        let archives: Vec<&Archive> = of_previous.chain(&release.archives).collect();
        let (node, ()) = tokio::try_join!(
            stop.guard(wait_for_node(&mut session)),
            self.load(&archives, proof)
        )?;
        proof.time("node ready", began);

        let release = self.on_node(release, &node)?;
        let previous = match previous {
            Some(Named {
                name,
                release: packed,
            }) => {
                let loaded = self
                    .on_node(packed, &node)
                    .and_then(|it| distinct(it, &release));
                let release = loaded.map_err(|fault| Halt::from(fault).of_previous(&name))?;
                Some(Named { name, release })
            }
            None => None,
        };
        let namespace = (!self.cluster.is_own).then(|| scenario.release_namespace());
        let pods = ReleasePods {
            stream: stop.guard(session.watch("v1", "Pod", namespace)).await?,
            images: release.in_pods.clone(),
            workloads: Vec::new(),
            accounts: Vec::new(),
            scope: if self.venue.is_installing() {
                Scope::Absent
            } else {
                Scope::Running
            },
        };
        Ok(Prepared {
            session,
            release,
            previous,
            pods,
        })
    }

    fn on_node<'i>(
        &self,
        Packed { input, archives }: Packed<'i>,
        node: &Platform,
    ) -> Result<Loaded<'i>> {
        let images = image::for_node(&input, node)?;
        let in_pods = |(place, image): (usize, &NodeImage)| {
            image.as_seen_in_pods(archives.get(place), &self.cluster)
        };
        Ok(Loaded {
            in_pods: images.iter().enumerate().map(in_pods).collect(),
            images,
            input,
        })
    }

    async fn pack_both<'i>(
        &self,
        inputs: Inputs<'i>,
        scenario: &Scenario,
    ) -> Result<(Packed<'i>, Option<Named<Packed<'i>>>), Halt> {
        let release = self.pack(inputs.release, scenario).await?;
        let Some(previous) = inputs.previous else {
            return Ok((release, None));
        };
        let Named {
            name,
            release: input,
        } = previous.map_err(|fault| Halt::of(CheckId::ProofUpgrade, Judgement::unread(&fault)))?;
        let packed = self.pack(input, scenario).await;
        let packed = packed.map_err(|fault| Halt::from(fault).of_previous(&name))?;
        Ok((
            release,
            Some(Named {
                name,
                release: packed,
            }),
        ))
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
    async fn pack<'i>(&self, input: Input<'i>, scenario: &Scenario) -> Result<Packed<'i>> {
        if let Some(Err(fault)) = input.chart
            && scenario.definition.install.manifests.is_empty()
            && !input.prefers_manifests
        {
            return Err(fault.clone().blameless());
        }
        for image in input.images.iter().filter(|image| !image.is_optional) {
            image.digest.clone().map_err(Fault::blameless)?;
        }
        let images = match &self.load_for {
            Some(node) => image::for_node(&input, node)?,
            None => Vec::new(),
        };
        let archives = try_join_all(images.iter().map(NodeImage::pack)).await?;
        Ok(Packed { input, archives })
    }

    /// One by one, since containerd locks a layer that two of them share.
    async fn load(&self, archives: &[&Archive], proof: &mut Proof) -> Result<()> {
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

/// A node knows one image by each name.
fn distinct<'i>(previous: Loaded<'i>, release: &Loaded) -> Result<Loaded<'i>> {
    for (old, new) in iproduct!(&previous.images, &release.images) {
        let shared = old.names.iter().find(|name| new.names.contains(name));
        if let Some(name) = shared.filter(|_| old.image.entry.digest != new.image.entry.digest) {
            return Err(
                Fault::unknown(format!("it and this release are both called {name}"))
                    .remedy("Give this one a version of its own, in the chart and with --as."),
            );
        }
    }
    Ok(previous)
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
        let ready = log.current(nodes).into_iter().find(|node| takes_pods(node));
        ready.map(platform_of)
    };
    let platform = session.watches.find_within(within, ready_platform).await?;
    platform.ok_or_else(|| {
        Fault::unknown("the cluster has no node that is ready")
            .remedy("Check that `kind create cluster --wait 3m` works here.")
    })
}

/// The taint goes a moment after the node is ready, and until then a DaemonSet wants no pod.
fn takes_pods(node: &Value) -> bool {
    let mut taints = items(&node["spec"]["taints"]);
    is_ready(node) && taints.all(|taint| taint["key"] != "node.kubernetes.io/not-ready")
}

fn platform_of(node: &Value) -> Platform {
    let system = &node["status"]["nodeInfo"];
    Platform::new(
        text(&system["operatingSystem"]),
        text(&system["architecture"]),
        "",
    )
}
