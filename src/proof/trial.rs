//! The part of a proof that happens inside a cluster: set-up, installation, readiness, scenario and settling.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::api::title;
use super::health::{self, Health};
use super::input::Input;
use super::steps::Runner;
use super::{Halt, Session, halt, seconds};
use crate::check_id::CheckId;
use crate::oci::Platform;
use crate::report::{Finding, Judgement};
use crate::text::{count, list};

pub struct Trial<'a> {
    pub session: &'a Session<'a>,
    pub health: &'a Health,
    pub runner: &'a Runner<'a>,
    pub input: &'a Input<'a>,
    pub platform: &'a Platform,
    pub settle: Duration,
    pub passed: RefCell<Vec<Finding>>,
    pub timing: RefCell<BTreeMap<String, f64>>,
    /// The check that is under way, which gets the blame if the run is cut off.
    pub check: Cell<CheckId>,
}

impl Trial<'_> {
    /// The pods are watched all the while, so that a crash ends the run at once.
    pub async fn run(&self) -> Result<(), Halt> {
        let watches = self.session.watches;
        let outcome = tokio::select! {
            biased;
            reason = self.session.context.stop.stopped() => Err(reason.into()),
            trouble = watches.until(None, |log| self.health.trouble(log)) => {
                trouble.map_err(Halt::from).and_then(|trouble| halt(trouble.unwrap_or_else(|| Judgement::unknown("the run went on too long").into())))
            }
            done = self.phases() => done,
        };
        outcome.map_err(|halt| Halt {
            check: halt.check.or(Some(self.check.get())),
            ..halt
        })
    }

    async fn phase<T>(
        &self,
        check: CheckId,
        label: &str,
        work: impl Future<Output = Result<T, Halt>>,
    ) -> Result<T, Halt> {
        self.check.set(check);
        let (began, _shown) = (Instant::now(), self.session.context.progress.step(label));
        let outcome = work.await;
        self.timing
            .borrow_mut()
            .insert(label.to_owned(), seconds(began));
        outcome
    }

    fn pass(&self, check: CheckId, message: String) {
        self.passed
            .borrow_mut()
            .push(Judgement::passed(message).by(check));
    }

    async fn phases(&self) -> Result<(), Halt> {
        let (session, health) = (self.session, self.health);
        if health.is_installing {
            self.phase(CheckId::ProofCluster, "set-up", async {
                Ok(session.set_up(self.platform).await?)
            })
            .await?;
            let objects = self
                .phase(CheckId::ProofInstall, "install", async {
                    Ok(session.install(self.input).await?)
                })
                .await?;
            session
                .installed_mark
                .set(Some(session.kubernetes.created.borrow().len()));
            self.pass(
                CheckId::ProofInstall,
                format!("installed {}", count(objects.len(), "object")),
            );

            let workloads = objects.into_iter().filter(health::is_workload);
            let namespace = |object: &Value| {
                object["metadata"]["namespace"]
                    .as_str()
                    .unwrap_or(session.scenario.release_namespace())
                    .to_owned()
            };
            health.workloads.replace(
                workloads
                    .map(|object| (object.clone(), namespace(&object)))
                    .collect(),
            );
        } else {
            session.installed_mark.set(Some(0));
        }
        self.phase(
            CheckId::ProofReady,
            "roll-out",
            self.await_ready(session.ready_within()),
        )
        .await?;
        let ready_at = Instant::now();
        if health
            .verified_containers(&session.watches.log())
            .is_empty()
        {
            let pods = list(
                health
                    .current_pods(&session.watches.log())
                    .into_iter()
                    .map(title),
            );
            let finding = Judgement::failed("no container runs the verified image").contrast(
                list(health.identities.first()),
                if pods.is_empty() { "no pods" } else { &pods },
            );
            return halt(
                finding
                    .remedy("Have the manifests name this image, or give the name that they use with --as.")
                    .halts(CheckId::ProofImage),
            );
        }
        if !session.scenario.definition.steps.is_empty() {
            self.phase(CheckId::ProofScenario, "scenario", self.runner.run())
                .await?;
            self.pass(
                CheckId::ProofScenario,
                format!(
                    "{}: all {} held",
                    session.scenario.definition.name,
                    count(self.runner.records.borrow().len(), "step")
                ),
            );
        }
        let settle = async {
            sleep_until(ready_at + self.settle).await;
            Ok(session.watches.catch_up(&[health.pods]).await?)
        };
        self.phase(CheckId::ProofRestarts, "settling", settle)
            .await?;
        let trouble = health.trouble(&session.watches.log());
        trouble.map_or(Ok(()), halt)?;
        self.check.set(CheckId::ProofReady);
        let ready = self.await_ready(Duration::from_secs(30)).await?;
        self.pass(CheckId::ProofReady, format!("{ready} became ready"));
        self.pass(
            CheckId::ProofImage,
            format!(
                "the verified image runs in {}",
                list(health.verified_containers(&session.watches.log()))
            ),
        );
        self.pass(
            CheckId::ProofRestarts,
            format!(
                "no container restarted, up to {:.0} s after it was ready",
                seconds(ready_at)
            ),
        );
        Ok(())
    }

    /// Gives the names of what is ready.
    async fn await_ready(&self, within: Duration) -> Result<String, Halt> {
        let (session, health) = (self.session, self.health);
        let mut watched = Vec::new();
        for (workload, namespace) in health.workloads.clone().into_inner() {
            watched.push((
                session
                    .watches
                    .start(
                        session
                            .kubernetes
                            .collection_of(&workload, &namespace)
                            .await?,
                    )
                    .await?,
                title(&workload),
            ));
        }
        let streams: Vec<usize> = watched
            .iter()
            .map(|(stream, _)| *stream)
            .chain([health.pods])
            .collect();
        let (mut all, mut waiting) = (Vec::new(), Vec::new());
        let outcome = session.watches.until(Some(Instant::now() + within), |log| {
            let find = |(stream, name): &(usize, String)| {
                log.current(*stream)
                    .into_iter()
                    .map(|change| &*change.object)
                    .find(|object| title(object) == *name)
            };
            // With nothing installed, the pods that run the image are all that is known of the release.
            let objects: Vec<&Value> = if health.is_installing {
                watched.iter().filter_map(find).collect()
            } else {
                health.current_pods(log)
            };
            all = objects.iter().map(|object| title(object)).collect();
            waiting = objects
                .iter()
                .filter(|object| !health::is_ready(object))
                .map(|object| title(object))
                .collect();
            // A Job may be cleaned away once it has finished. Any other workload has to be there.
            let absent = watched
                .iter()
                .filter(|(_, name)| !all.contains(name) && !name.starts_with("Job/"));
            waiting.extend(absent.map(|(_, name)| name.clone()));
            (waiting.is_empty() || objects.into_iter().any(health::has_failed)).then_some(())
        });
        outcome.await?;
        session.watches.catch_up(&streams).await?;
        let trouble = health.trouble(&session.watches.log());
        trouble.map_or(Ok(()), halt)?;
        if waiting.is_empty() {
            return Ok(list(all));
        }
        let excuses = health.excuses(&session.watches.log());
        let message = format!(
            "{} did not become ready within {}",
            list(waiting),
            humantime::format_duration(within)
        );
        // A node that is too small or too slow is no fault of the release.
        let finding = if excuses.contains("Insufficient") || excuses.contains("ImagePull") {
            Judgement::unknown(message)
        } else {
            Judgement::failed(message)
        };
        halt(
            finding
                .contrast(
                    "ready",
                    if excuses.is_empty() {
                        "no pods"
                    } else {
                        &excuses
                    },
                )
                .remedy("Read the events and the logs."),
        )
    }
}
