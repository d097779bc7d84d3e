//! One proof from start to end: a cluster, the image in it, the trial, and the cluster gone again.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;

use super::api::{Kubernetes, call, text};
use super::cluster::{self, Cluster};
use super::health::{self, Health};
use super::input::Input;
use super::load::Archive;
use super::scenario::{self, Scenario};
use super::steps::Runner;
use super::trial::Trial;
use super::watch::Watches;
use super::{Halt, Session, diagnostics, halt, seconds};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{Platform, Reference};
use crate::release::{Package, PlatformImage};
use crate::report::{Finding, Judgement, Outcome, ProofRecord, Verdict};
use crate::text::list;

const SETTLE: Duration = Duration::from_secs(10);

pub enum Venue {
    Kind {
        node_image: Option<String>,
        keep: bool,
    },
    Existing {
        kubeconfig: PathBuf,
        context: Option<String>,
        install: bool,
    },
}

pub struct Settings {
    pub venue: Venue,
    pub settle: Option<Duration>,
    pub artifacts: PathBuf,
}

#[derive(Default)]
pub struct Proof {
    pub results: Vec<Finding>,
    pub record: ProofRecord,
    pub failed_at_assertion: bool,
}

impl Input<'_> {
    fn image_for(&self, node: &Platform) -> Result<&PlatformImage, Halt> {
        let image = self
            .images
            .iter()
            .filter(|image| node.runs(&image.platform))
            .max_by_key(|image| image.platform.level());
        let why = match image {
            Some(image)
                if !self.unsound.contains(&image.platform.to_string())
                    && image.readable_contents().is_some() =>
            {
                return Ok(image);
            }
            Some(image) => format!("the {} image is not sound", image.platform),
            None if self.images.is_empty() => "no image was read".into(),
            None => format!("the release has no image for the node's platform, {node}"),
        };
        halt(Judgement::unknown(format!("the proof did not run: {why}")))
    }

    /// Only names that are known to mean this digest, so that a chart which names another is not rescued.
    fn names(&self, image: &PlatformImage) -> Vec<Reference> {
        let digests = || self.digest.iter().chain([&image.entry.digest]);
        let resolved = self
            .named_images
            .iter()
            .filter(|(_, named)| digests().any(|digest| digest == *named));
        let pinned = self
            .own_names
            .iter()
            .flat_map(|name| digests().map(|digest| name.at(digest)));
        let names = self
            .aliases
            .iter()
            .chain(resolved.map(|(reference, _)| reference))
            .cloned()
            .chain(pinned);
        names
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn doubts(&self, scenario: &Scenario, is_own_cluster: bool) -> Vec<String> {
        let install = &scenario.definition.install;
        let chart = self
            .chart
            .and_then(|chart| chart.as_ref().ok())
            .map(|chart| &chart.bundle)
            .filter(|_| install.overlay.is_none());
        let package = chart
            .or(self.bundle.and_then(|bundle| bundle.as_ref().ok()))
            .filter(|_| install.manifests.is_empty());
        let doubts = [
            (
                self.is_local_build,
                "the image is a local build, not the published bytes",
            ),
            (
                package.is_some_and(|bundle| matches!(bundle.package, Package::Folder(_))),
                "it was installed from a folder",
            ),
            (!is_own_cluster, "the cluster is not relproof's own"),
        ];
        doubts
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, doubt)| doubt.to_owned())
            .collect()
    }
}

/// `input` may still be being verified: the cluster starts meanwhile.
pub async fn prove<'a>(
    scenario: &Scenario,
    input: impl Future<Output = Input<'a>>,
    settings: &Settings,
    context: &Context,
) -> Proof {
    let (began, mut proof) = (Instant::now(), Proof::default());
    proof.record = ProofRecord {
        scenario: scenario.definition.name.clone(),
        scenario_digest: scenario.digest.to_string(),
        values_digest: scenario.values_digest().to_string(),
        ..ProofRecord::default()
    };
    let reserved = async {
        match &settings.venue {
            Venue::Kind { .. } => Ok((
                Some(cluster::node_platform(&context.stop).await?),
                Cluster::reserve()?,
            )),
            Venue::Existing {
                kubeconfig,
                context,
                ..
            } => Ok((None, Cluster::existing(kubeconfig, context.as_deref())?)),
        }
    };
    let outcome = match reserved.await as Result<_> {
        Err(fault) => Err(fault.into()),
        Ok((node, cluster)) => {
            let mut attempt = Attempt {
                scenario,
                settings,
                context,
                cluster: &cluster,
                proof: &mut proof,
                began,
            };
            let outcome = attempt.run(node, input).await;
            attempt.leave().await;
            outcome
        }
    };
    if let Err(Halt { judgement, check }) = outcome {
        proof
            .results
            .push(judgement.by(check.unwrap_or(CheckId::ProofCluster)));
    }
    for finding in &mut proof.results {
        finding.platform =
            proof.record.platform.clone().filter(|_| {
                !matches!(finding.check, CheckId::ProofCluster | CheckId::ProofCleanup)
            });
    }
    proof
        .results
        .sort_by_key(|finding| finding.check == CheckId::ProofCleanup);
    proof.record.verdict = Verdict::of(&proof.results);
    proof.record.timing.insert("total".into(), seconds(began));
    if proof.record.platform.is_none() {
        proof
            .record
            .not_authoritative_because
            .push("it did not run".into());
    }
    proof.record.authoritative = proof.record.not_authoritative_because.is_empty();
    proof
}

struct Attempt<'a> {
    scenario: &'a Scenario,
    settings: &'a Settings,
    context: &'a Context,
    cluster: &'a Cluster,
    proof: &'a mut Proof,
    began: Instant,
}

impl Attempt<'_> {
    async fn run<'c>(
        &mut self,
        node: Option<Platform>,
        input: impl Future<Output = Input<'c>>,
    ) -> Result<(), Halt> {
        let (cluster, stop, watches) = (self.cluster, &self.context.stop, Watches::default());
        (
            self.proof.record.cluster.name,
            self.proof.record.cluster.own,
        ) = (cluster.name.clone(), cluster.is_own);
        let prepare = async {
            let input = input.await;
            if let Some(Err(fault)) = input
                .chart
                .filter(|_| self.scenario.definition.install.manifests.is_empty())
            {
                return Err(fault.clone().blameless().into());
            }
            let (Some(node), Some(store)) = (&node, &input.store) else {
                return input
                    .digest
                    .clone()
                    .map(|_| (input, None))
                    .map_err(|fault| fault.blameless().into());
            };
            let image = input.image_for(node)?;
            let archive = Archive::write(
                store,
                &*image.manifest.clone()?,
                &image.platform,
                &input.names(image),
            )
            .await
            .map_err(Fault::blameless)?;
            Ok::<_, Halt>((input, Some(archive)))
        };
        let (kubernetes, (input, archive)) =
            tokio::try_join!(async { Ok(self.start().await?) }, prepare)?;
        self.proof
            .record
            .timing
            .insert("cluster".into(), seconds(self.began));
        let load = async {
            let Some(archive) = &archive else {
                return Ok(());
            };
            let (began, _shown) = (
                Instant::now(),
                self.context
                    .progress
                    .step("loading the image into the node"),
            );
            cluster.load(&archive.path(), stop).await?;
            self.proof
                .record
                .timing
                .insert("load".into(), seconds(began));
            Ok(())
        };
        let (node, ()) = tokio::try_join!(
            stop.guard(node_platform(&kubernetes, &watches, cluster.is_own)),
            load
        )?;
        self.proof
            .record
            .timing
            .insert("node ready".into(), seconds(self.began));
        let image = input.image_for(&node)?;

        let is_installing = !matches!(self.settings.venue, Venue::Existing { install: false, .. });
        let scope = (!cluster.is_own).then(|| self.scenario.release_namespace());
        let pods = stop
            .guard(async {
                watches
                    .start(kubernetes.collection("v1", "Pod", scope).await?)
                    .await
            })
            .await?;
        // A user's cluster may have nodes of several platforms.
        let images = input
            .images
            .iter()
            .filter(|other| !cluster.is_own || other.entry == image.entry);
        let identities = input.digest.iter().chain(
            images.flat_map(|image| [&image.entry.digest].into_iter().chain(image.image_id())),
        );
        let names = input.names(image);
        let health = Health {
            pods,
            own_names: names.iter().map(|name| name.name.clone()).collect(),
            loaded_as: if cluster.is_own { names } else { Vec::new() },
            identities: identities
                .chain(archive.as_ref().map(|archive| &archive.index))
                .cloned()
                .collect(),
            workloads: Default::default(),
            is_installing,
        };
        drop(archive);
        let version = call(kubernetes.client.apiserver_version())
            .await
            .ok()
            .map(|info| info.git_version);
        self.record(&input, image, version);
        self.try_release(&input, image, &kubernetes, &watches, &health)
            .await
    }

    async fn start(&self) -> Result<Kubernetes> {
        if let Venue::Kind { node_image, .. } = &self.settings.venue {
            let _shown = self
                .context
                .progress
                .step(&format!("creating the cluster {}", self.cluster.name));
            self.cluster
                .create(node_image.as_deref(), &self.context.stop)
                .await?;
        }
        Kubernetes::connect(&self.cluster.kubeconfig(), self.cluster.is_own).await
    }

    fn record(&mut self, input: &Input<'_>, image: &PlatformImage, version: Option<String>) {
        let record = &mut self.proof.record;
        let others = input
            .images
            .iter()
            .filter(|other| other.platform != image.platform);
        record.platform = Some(image.platform.to_string());
        record.only_inspected = others.map(|other| other.platform.to_string()).collect();
        (record.manifest, record.image_id) = (
            Some(image.entry.digest.to_string()),
            image.image_id().map(ToString::to_string),
        );
        record.not_authoritative_because = input.doubts(self.scenario, self.cluster.is_own);
        if self.scenario.definition.install.settle.is_none()
            && self.settings.settle.is_some_and(|time| time < SETTLE)
        {
            record
                .not_authoritative_because
                .push("--settle cut the settling time short".into());
        }
        let message = format!("{} runs Kubernetes {}", self.cluster.name, list(&version));
        record.cluster.kubernetes_version = version;
        self.proof
            .results
            .push(Judgement::passed(message).by(CheckId::ProofCluster));
    }

    async fn try_release(
        &mut self,
        input: &Input<'_>,
        image: &PlatformImage,
        kubernetes: &Kubernetes,
        watches: &Watches,
        health: &Health,
    ) -> Result<(), Halt> {
        let (context, scenario, cluster, began) =
            (self.context, self.scenario, self.cluster, self.began);
        let (installed_mark, helm_releases, passed, timing) = Default::default();
        let session = Session {
            context,
            scenario,
            cluster,
            kubernetes,
            watches,
            began,
            installed_mark,
            helm_releases,
        };
        let runner = Runner::new(&session);
        let stated = scenario
            .definition
            .install
            .settle
            .as_ref()
            .map(|time| scenario::time(Some(time), Duration::ZERO));
        let trial = Trial {
            session: &session,
            health,
            runner: &runner,
            input,
            platform: &image.platform,
            settle: stated.max(self.settings.settle).unwrap_or(SETTLE),
            passed,
            timing,
            check: CheckId::ProofCluster.into(),
        };
        let mut outcome = trial.run().await;
        let proof = &mut *self.proof;
        proof.results.extend(trial.passed.take());
        proof.record.timing.extend(trial.timing.take());
        proof.record.steps = runner.records.take();
        if let Err(Halt {
            judgement: finding, ..
        }) = &mut outcome
        {
            proof.failed_at_assertion =
                finding.outcome == Outcome::Failed && runner.ended_at_assertion.get() == Some(true);
            let _shown = context.progress.step("collecting logs and events");
            if let Ok((mut found, censor)) =
                tokio::time::timeout(Duration::from_secs(15), session.diagnose(Some(health))).await
            {
                censor.clean_finding(finding);
                let saved = diagnostics::save(
                    &mut found,
                    &self
                        .settings
                        .artifacts
                        .join(cluster.name.replace(|c: char| !c.is_alphanumeric(), "-")),
                );
                saved
                    .err()
                    .iter()
                    .for_each(|fault| context.progress.note(&fault.message));
                proof.record.diagnostics = Some(found);
            }
        }
        if !cluster.is_own {
            let _shown = context.progress.step("removing what the proof created");
            proof.results.push(cleanup(
                session.undo().await.into_iter().next().map_or(Ok(()), Err),
                "what relproof created in the cluster is gone".into(),
            ));
        }
        outcome
    }

    async fn leave(&mut self) {
        let (cluster, began) = (self.cluster, Instant::now());
        let record = &mut self.proof.record;
        if matches!(self.settings.venue, Venue::Kind { keep: true, .. })
            && cluster.kubeconfig().exists()
        {
            record.cluster.kubeconfig = Some(cluster.kubeconfig().display().to_string());
            let message = format!(
                "the cluster was kept; remove it with `relproof clean {}`",
                cluster.name
            );
            self.context.progress.note(&format!(
                "{message}. To get in: export KUBECONFIG={}",
                cluster.kubeconfig().display()
            ));
            return self
                .proof
                .results
                .push(Judgement::skipped(message).by(CheckId::ProofCleanup));
        }
        let _shown = cluster
            .is_own
            .then(|| self.context.progress.step("removing the cluster"));
        let removed = cluster.remove().await;
        record.cluster.removed = cluster.is_own && removed.is_ok();
        record.timing.insert("removal".into(), seconds(began));
        if cluster.is_own || removed.is_err() {
            self.proof.results.push(cleanup(
                removed,
                format!(
                    "the cluster {} and its kubeconfig were removed",
                    cluster.name
                ),
            ));
        }
    }
}

fn cleanup(outcome: Result<()>, message: String) -> Finding {
    outcome
        .map_or_else(
            |fault| Judgement::unread(&fault),
            |()| Judgement::passed(message),
        )
        .by(CheckId::ProofCleanup)
}

/// The platform of the first node that is ready.
async fn node_platform(
    kubernetes: &Kubernetes,
    watches: &Watches,
    is_new: bool,
) -> Result<Platform> {
    let nodes = watches
        .start(kubernetes.collection("v1", "Node", None).await?)
        .await?;
    let ready = watches.until(
        Some(Instant::now() + Duration::from_secs(if is_new { 180 } else { 5 })),
        |log| {
            let node = log
                .current(nodes)
                .into_iter()
                .find(|node| health::is_ready(&node.object))?;
            let system = &node.object["status"]["nodeInfo"];
            Some(Platform::new(
                text(&system["operatingSystem"]),
                text(&system["architecture"]),
                "",
            ))
        },
    );
    ready.await?.ok_or_else(|| {
        Fault::unknown("the cluster has no node that is ready")
            .remedy("Check that `kind create cluster --wait 3m` works here.")
    })
}
