//! Running a scenario's steps in order, and carrying out its actions.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::api::{Handle, items};
use super::matching::View;
use super::scenario::format::{Apply, Command, Step, Time};
use super::scenario::{self, Act};
use super::{Halt, Session, halt};
use crate::fault::{Blame, Fault, Result};
use crate::report::{Judgement, Outcome, StepRecord};
use crate::tools::Run;

pub struct Runner<'a> {
    pub session: &'a Session<'a>,
    /// Where in the log an `eventually` starts to look: at the last action, or at the last thing that one found.
    pub cursor: Cell<usize>,
    pub last_action: Cell<usize>,
    pub remembered: RefCell<HashMap<&'a str, Vec<String>>>,
    pub records: RefCell<Vec<StepRecord>>,
    /// Whether the step that ended the run was an assertion. `None` until one does.
    pub ended_at_assertion: Cell<Option<bool>>,
}

impl<'a> Runner<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        let (cursor, last_action, remembered, records, ended_at_assertion) = Default::default();
        Self {
            session,
            cursor,
            last_action,
            remembered,
            records,
            ended_at_assertion,
        }
    }

    pub async fn run(&self) -> Result<(), Halt> {
        let definition = &self.session.scenario.definition;
        for name in definition.objects.keys() {
            match self.view(name).await {
                Ok(view) => drop(self.events(&view).await),
                // A step may yet apply its CRD. If not, the step that uses it says so.
                Err(fault) if fault.blame == Blame::Missing => {}
                Err(fault) => return Err(fault.into()),
            }
        }
        self.begin_action();
        self.run_all(&definition.steps).await
    }

    pub fn run_all<'s>(&'s self, steps: &'a [Step]) -> LocalBoxFuture<'s, Result<(), Halt>> {
        async move {
            for (step, act) in steps.iter().filter_map(|step| Some((step, step.act()?.1))) {
                let (name, began, place) =
                    (step.title(), Instant::now(), self.records.borrow().len());
                let _shown = self.session.context.progress.step(&name);
                // It stays skipped if something around it ends the run first.
                self.records.borrow_mut().push(StepRecord {
                    name: name.clone(),
                    outcome: Outcome::Skipped,
                    seconds: 0.0,
                });
                let mut outcome = if act.is_assertion() && !matches!(act, Act::Run(_)) {
                    self.assert(act).await
                } else {
                    self.act(act).await
                };
                let record = &mut self.records.borrow_mut()[place];
                (record.outcome, record.seconds) = (Outcome::Passed, super::seconds(began));
                match &mut outcome {
                    Err(_) if self.ended_at_assertion.get().is_some() => {
                        record.outcome = Outcome::Skipped
                    }
                    Err(Halt {
                        judgement: finding, ..
                    }) => {
                        (record.outcome, finding.message) = (
                            finding.outcome,
                            format!("step {}, {name}: {}", place + 1, finding.message),
                        );
                        self.ended_at_assertion.set(Some(act.is_assertion()));
                    }
                    Ok(()) => {}
                }
                outcome?;
            }
            Ok(())
        }
        .boxed_local()
    }

    /// A view at the start of the log.
    pub async fn view(&self, name: &str) -> Result<View<'a>> {
        let (scenario, kubernetes) = (self.session.scenario, self.session.kubernetes);
        let selector = scenario
            .definition
            .objects
            .get(name)
            .ok_or_else(|| Fault::unknown(format!("there is no object {name}")))?;
        let namespace = selector
            .namespace
            .as_deref()
            .unwrap_or(scenario.namespace());
        let collection = kubernetes
            .collection(&selector.api_version, &selector.kind, Some(namespace))
            .await?;
        Ok(View::new(
            selector,
            self.session.watches.start(collection).await?,
        ))
    }

    /// The stream of Events about a view's objects. Those about objects with no namespace go to `default`.
    pub async fn events(&self, view: &View<'_>) -> Result<usize> {
        let namespace = self
            .session
            .watches
            .collection(view.stream)
            .namespace
            .unwrap_or_else(|| "default".into());
        self.session
            .watches
            .start(
                self.session
                    .kubernetes
                    .collection("v1", "Event", Some(&namespace))
                    .await?,
            )
            .await
    }

    pub fn within(&self, stated: Option<&Time>) -> Duration {
        scenario::time(
            stated.or(self.session.scenario.definition.within.as_ref()),
            Duration::from_secs(30),
        )
    }

    fn begin_action(&self) {
        self.last_action
            .set(self.session.watches.log().changes.len());
        self.cursor.set(self.last_action.get());
    }

    /// What a name selects, once it selects anything.
    async fn targets(&self, name: &str, within: Option<&Time>) -> Result<Vec<Handle>, Halt> {
        let (watches, mut view, within) = (
            self.session.watches,
            self.view(name).await.map_err(Fault::blameless)?,
            self.within(within),
        );
        watches.catch_up(&[view.stream]).await?;
        let found = watches.until(Some(Instant::now() + within), |log| {
            view.skip(&log.changes);
            (!view.objects.is_empty()).then_some(())
        });
        if found.await?.is_none() {
            return halt(Judgement::failed(format!(
                "{name} did not exist within {}",
                humantime::format_duration(within)
            )));
        }
        Ok(view
            .objects
            .values()
            .map(|object| watches.collection(view.stream).handle(object))
            .collect())
    }

    async fn act(&self, act: Act<'a>) -> Result<(), Halt> {
        if let Act::Remember(it) = act {
            let uids = self
                .targets(&it.object, it.within.as_ref())
                .await?
                .into_iter()
                .map(|handle| handle.uid)
                .collect();
            self.remembered.borrow_mut().insert(&it.object, uids);
            return Ok(());
        }
        let targets = match (act, act.objects()) {
            (Act::Apply(_), _) | (_, []) => Vec::new(),
            (_, [name, ..]) => self.targets(name, None).await?,
        };
        self.begin_action();
        match act {
            Act::Apply(it) => {
                self.session
                    .kubernetes
                    .apply(&self.manifests(it)?, self.session.scenario.namespace())
                    .await?
            }
            Act::Run(it) => self.command(it).await?,
            _ => {}
        }
        for target in &targets {
            match act {
                Act::Patch(it) => target.patch(&it.with.clone().into(), false).await?,
                Act::Status(it) => {
                    target
                        .patch(
                            &json!({"status": with_whole_conditions(it.with.clone().into())}),
                            true,
                        )
                        .await?
                }
                Act::AddFinalizer(it) => {
                    self.session
                        .kubernetes
                        .finalizers
                        .borrow_mut()
                        .push((target.clone(), it.name.clone()));
                    target.set_finalizer(&it.name, true).await?;
                }
                Act::RemoveFinalizer(it) => {
                    if !target.get().await?.is_some_and(|object| {
                        items(&object["metadata"]["finalizers"])
                            .any(|name| name == it.name.as_str())
                    }) {
                        return halt(Judgement::failed(format!(
                            "{} does not have the finalizer {}",
                            it.object, it.name
                        )));
                    }
                    target.set_finalizer(&it.name, false).await?;
                }
                _ => target.delete().await?,
            }
        }
        match act {
            Act::Delete(it) if it.wait != Some(false) => {
                self.await_deletion(&it.object, &targets).await
            }
            _ => Ok(()),
        }
    }

    async fn await_deletion(&self, name: &str, targets: &[Handle]) -> Result<(), Halt> {
        let mut view = self.view(name).await?;
        let gone = self
            .session
            .watches
            .until(Some(Instant::now() + self.within(None)), |log| {
                view.skip(&log.changes);
                targets
                    .iter()
                    .all(|target| !view.objects.contains_key(&target.uid))
                    .then_some(())
            });
        if gone.await?.is_some() {
            return Ok(());
        }
        let finalizers = crate::text::list(
            view.objects
                .values()
                .flat_map(|object| items(&object["metadata"]["finalizers"])),
        );
        halt(
            Judgement::failed(format!("{name} was not deleted in time"))
                .contrast("it is gone", format!("it is held by {finalizers}")),
        )
    }

    fn manifests(&self, apply: &Apply) -> Result<Vec<Value>> {
        let selector = apply
            .object
            .as_ref()
            .and_then(|name| self.session.scenario.definition.objects.get(name));
        let Some(selector) = selector else {
            return apply
                .file
                .as_deref()
                .map_or(Ok(apply.manifests.clone()), scenario::manifests);
        };
        let mut metadata = json!({"name": selector.name, "labels": selector.labels});
        selector
            .namespace
            .iter()
            .for_each(|namespace| metadata["namespace"] = namespace.as_str().into());
        let own = [
            ("apiVersion", selector.api_version.as_str().into()),
            ("kind", selector.kind.as_str().into()),
            ("metadata", metadata),
        ];
        let mut object: Map<String, Value> = own
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect();
        scenario::overlay(&mut object, apply.with.clone());
        Ok(vec![object.into()])
    }

    async fn command(&self, command: &Command) -> Result<(), Halt> {
        let folder =
            std::path::absolute(self.session.scenario.folder.join(".")).map_err(Fault::scratch)?;
        let Some((name, args)) = command.command.split_first() else {
            return Ok(());
        };
        let program = if name.contains('/') {
            folder.join(name)
        } else {
            name.into()
        };
        let run = Run::new(program.as_os_str(), "Install it, or correct the step.")
            .args(args)
            .in_folder(&folder);
        let run = self.session.cluster.connect(run).timeout(scenario::time(
            command.within.as_ref(),
            Duration::from_secs(600),
        ));
        match run.finish(&self.session.context.stop).await? {
            finished if finished.succeeded() => Ok(()),
            finished => halt(
                Judgement::failed(format!("{name} failed"))
                    .contrast("exit status 0", finished.complaint()),
            ),
        }
    }
}

/// Fills in what the API insists on in a condition and a reader does not care about.
fn with_whole_conditions(mut value: Value) -> Value {
    for condition in value
        .get_mut("conditions")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|condition| condition.is_object())
    {
        if let Some(status) = condition["status"].as_bool() {
            condition["status"] = if status { "True" } else { "False" }.into();
        }
        let defaults = [
            ("reason", condition["type"].clone()),
            ("message", json!("")),
            (
                "lastTransitionTime",
                json!(format!("{:.0}", jiff::Timestamp::now())),
            ),
        ];
        for (key, default) in defaults
            .into_iter()
            .filter(|(key, _)| condition[*key].is_null())
            .collect::<Vec<_>>()
        {
            condition[key] = default;
        }
    }
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| (key, with_whole_conditions(field)))
            .collect(),
        Value::Array(items) => items.into_iter().map(with_whole_conditions).collect(),
        other => other,
    }
}
