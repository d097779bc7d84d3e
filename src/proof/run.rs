//! One proof from start to end: a cluster, the image in it, the phases, and the cluster gone again.

use std::env;
use std::time::Duration;

use futures::FutureExt;
use tokio::time::{Instant, timeout};

use super::cluster::Session;
use super::diagnostics::{Censor, Chronicler, Watched};
use super::halt::Halt;
use super::input::{Inputs, LOCAL_BUILD};
use super::install::Method;
use super::phase;
use super::prepare::{Prepared, Reservation};
use super::record::Proof;
use super::runner::run_stages;
use super::scenario::Scenario;
use super::settings::Settings;
use super::timing::milliseconds_between;
use super::{cleanup, diagnostics, given};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::policy::Route;
use crate::report::{Timeline, UpgradedFrom};
use crate::text::list;

const DIAGNOSTICS_WITHIN: Duration = Duration::from_secs(15);

/// `inputs` may still be being verified: the cluster starts meanwhile.
pub async fn prove<'a>(
    scenario: &Scenario,
    inputs: impl Future<Output = Inputs<'a>>,
    settings: &Settings,
    context: &Context,
) -> Proof {
    let mut prover = Prover {
        scenario,
        settings,
        context,
        began: Instant::now(),
        proof: Proof::begin(scenario),
    };
    // Both futures are large and deeply nested. Unboxed, a debug build copies them onto the stack
    // at every call, and the compiler reaches its depth limit in laying them out.
    let inputs = inputs.boxed_local();
    let outcome = prover.run(inputs).boxed_local().await;
    let mut proof = prover.proof;
    proof.finish(outcome);
    proof.time("total", prover.began);
    proof
}

struct Prover<'a> {
    scenario: &'a Scenario,
    settings: &'a Settings,
    context: &'a Context,
    began: Instant,
    proof: Proof,
}

impl Prover<'_> {
    async fn run<'i>(&mut self, inputs: impl Future<Output = Inputs<'i>>) -> Result<(), Halt> {
        let venue = &self.settings.venue;
        let reservation = Reservation::new(venue, self.context).await?;
        let cluster = &reservation.cluster;
        self.proof.record.cluster.name = cluster.name.clone();
        self.proof.record.cluster.own = cluster.is_own;

        let outcome = self.run_in(&reservation, inputs).await;
        cleanup::leave(cluster, venue, self.context, &mut self.proof).await;
        outcome
    }

    async fn run_in<'i>(
        &mut self,
        reservation: &Reservation<'_>,
        inputs: impl Future<Output = Inputs<'i>>,
    ) -> Result<(), Halt> {
        let mut prepared = reservation
            .prepare(self.scenario, inputs, &mut self.proof, self.began)
            .await?;
        self.record_cluster(&prepared).await;
        self.proof.ran(&prepared.release.images);
        self.proof.record.upgraded_from = prepared.previous.as_ref().map(|previous| UpgradedFrom {
            release: previous.name.clone(),
            digest: list(&previous.release.images[0].whole.digest),
        });
        self.proof.record.not_authoritative_because = self.doubts(&prepared);

        let route = Route::upgrade_if(prepared.previous.is_some());
        let stages = phase::plan(self.scenario, route, self.settings);
        let mut outcome = run_stages(&stages, self.scenario, &mut prepared, &mut self.proof).await;
        self.record_given(&prepared.session);
        self.proof.record.steps = self.proof.steps.step_records();
        let censor = match &mut outcome {
            Ok(()) => {
                let reading = diagnostics::censor(self.scenario, &prepared.pods, &prepared.session);
                timeout(DIAGNOSTICS_WITHIN, reading).await.ok()
            }
            Err(halt) => self.diagnose(halt, &prepared).await,
        };
        self.record_timeline(censor.as_ref(), &prepared);
        cleanup::end_session(prepared.session, &mut self.proof).await;
        outcome
    }

    async fn record_cluster(&mut self, prepared: &Prepared<'_, '_>) {
        let session = &prepared.session;
        let version = session.api.version().await.ok();
        let message = format!(
            "{} runs Kubernetes {}",
            session.cluster.name,
            list(&version)
        );
        self.proof.pass(CheckId::ProofCluster, message);
        self.proof.record.cluster.kubernetes_version = version;
    }

    /// What a user's cluster holds is not known.
    fn record_given(&mut self, session: &Session) {
        if session.cluster.is_own {
            let proxies = given::PROXY_VARIABLES.map(|name| env::var(name).unwrap_or_default());
            let secrets = &session.ledger.given_secrets;
            self.proof.record.given = Some(given::to_cluster(self.scenario, secrets, &proxies));
        }
    }

    /// The reasons why a pass would not be evidence about the published release.
    fn doubts(&self, prepared: &Prepared) -> Vec<String> {
        let mut doubts = Vec::new();
        if prepared.release.input.is_local_build {
            doubts.push(LOCAL_BUILD);
        }
        let method = Method::choose(&prepared.release.input, self.scenario);
        if method.is_ok_and(|method| method.is_from_folder()) {
            doubts.push("it was installed from a folder");
        }
        let input = &prepared.release.input;
        if input.prefers_manifests && (input.chart.is_some() || input.bundle.is_some()) {
            doubts.push("it installed --manifests, and not the chart or bundle");
        }
        if !prepared.session.cluster.is_own {
            doubts.push("the cluster is not relproof's own");
        }
        doubts.extend(phase::short_settling(self.scenario, self.settings));
        doubts.into_iter().map(str::to_owned).collect()
    }

    /// Without a censor, nothing is told of the objects, whose words may hold a Secret's data.
    fn record_timeline(&mut self, censor: Option<&Censor>, prepared: &Prepared) {
        let began = self.began;
        let log = prepared.session.watches.log();
        let mut timeline = Timeline {
            end_ms: milliseconds_between(began, Instant::now()),
            phases: self.proof.phases.activities(began),
            steps: self.proof.steps.activities(began),
            ..Timeline::default()
        };
        if let Some(censor) = censor {
            let chronicler = Chronicler {
                watched: Watched::of(self.scenario, &prepared.pods),
                censor,
                began,
            };
            chronicler.fill(&mut timeline, &log);
        }
        self.proof.record.timeline = Some(timeline);
    }

    /// Saves what the cluster looked like, and takes any Secret's data out of the result. Gives the
    /// censor that did so, unless the cluster was too slow.
    async fn diagnose(&mut self, halt: &mut Halt, prepared: &Prepared<'_, '_>) -> Option<Censor> {
        let Prepared { session, pods, .. } = prepared;
        let progress = &self.context.progress;
        let _shown = progress.step("collecting logs and events");
        let collecting = diagnostics::collect(self.scenario, pods, session, self.began);
        let Ok(mut collected) = timeout(DIAGNOSTICS_WITHIN, collecting).await else {
            // It may quote a log, and the Secrets to blank in it are not known.
            halt.judgement.found = None;
            return None;
        };
        collected.censor.clean_judgement(&mut halt.judgement);
        diagnostics::quote_crash(halt, &collected.diagnostics.logs);

        let cluster_name = &session.cluster.name;
        let folder_name = cluster_name.replace(|c: char| !c.is_alphanumeric(), "-");
        let folder = self.settings.artifacts.join(folder_name);
        if let Err(fault) = diagnostics::save(&mut collected.diagnostics, &folder) {
            progress.note(&fault.message);
        }
        diagnostics::shorten(&mut collected.diagnostics);
        self.proof.record.diagnostics = Some(collected.diagnostics);
        Some(collected.censor)
    }
}
