//! The steps that do something to the cluster.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::format::{Apply, Command, Finalizer, MergePatch, Selector, duration};
use super::load::Scenario;
use super::manifests;
use super::matching::condition_status;
use super::selection::Selection;
use super::values::merge_into;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::proof::cluster::object::finalizers;
use crate::proof::cluster::{Handle, Log, Part, Session, Watches};
use crate::proof::halt::Halt;
use crate::report::Judgement;
use crate::text::list;
use crate::tools::Run;

const DEFAULT_COMMAND_WITHIN: Duration = Duration::from_secs(600);

pub async fn apply(
    apply: &Apply,
    scenario: &Scenario,
    session: &mut Session<'_>,
) -> Result<(), Halt> {
    let manifests = manifests_of(apply, scenario, &session.context.limits)?;
    Ok(session
        .apply(&manifests, scenario.namespace(), Part::Scenario)
        .await?)
}

/// All that the scenario's steps apply.
pub fn applied_by(scenario: &Scenario, limits: &Limits) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for apply in scenario
        .every_step()
        .into_iter()
        .flat_map(|step| &step.apply)
    {
        all.extend(manifests_of(apply, scenario, limits)?);
    }
    Ok(all)
}

fn manifests_of(apply: &Apply, scenario: &Scenario, limits: &Limits) -> Result<Vec<Value>> {
    if let Some(name) = &apply.object {
        Ok(vec![manifest_of(scenario.selector(name)?, &apply.with)])
    } else if let Some(file) = &apply.file {
        manifests::read(file, limits)
    } else {
        Ok(apply.manifests.clone())
    }
}

/// An object that the selector picks, with these fields besides.
fn manifest_of(selector: &Selector, fields: &Map<String, Value>) -> Value {
    let mut metadata = json!({"name": selector.name, "labels": selector.labels});
    if let Some(namespace) = &selector.namespace {
        metadata["namespace"] = namespace.as_str().into();
    }
    let mut manifest = Map::new();
    manifest.insert("apiVersion".into(), selector.api_version.as_str().into());
    manifest.insert("kind".into(), selector.kind.as_str().into());
    manifest.insert("metadata".into(), metadata);
    merge_into(&mut manifest, fields.clone());
    manifest.into()
}

pub async fn patch(patch: &MergePatch, targets: &[Handle]) -> Result<(), Halt> {
    let fields = patch.with.clone().into();
    for target in targets {
        target.patch(&fields).await?;
    }
    Ok(())
}

pub async fn patch_status(patch: &MergePatch, targets: &[Handle]) -> Result<(), Halt> {
    let mut status = patch.with.clone().into();
    complete_conditions(&mut status);
    for target in targets {
        target.patch_status(&status).await?;
    }
    Ok(())
}

/// Completes the items of every list named `conditions`, at any depth.
fn complete_conditions(value: &mut Value) {
    if let Some(Value::Array(conditions)) = value.get_mut("conditions") {
        for condition in conditions.iter_mut().filter(|item| item.is_object()) {
            complete_condition(condition);
        }
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(complete_conditions),
        Value::Array(items) => items.iter_mut().for_each(complete_conditions),
        _ => {}
    }
}

/// Fills in what the API insists on and a reader does not care about.
fn complete_condition(condition: &mut Value) {
    if let Some(status) = condition["status"].as_bool() {
        condition["status"] = condition_status(status).into();
    }
    let now = format!("{:.0}", jiff::Timestamp::now());
    let defaults = [
        ("reason", condition["type"].clone()),
        ("message", "".into()),
        ("lastTransitionTime", now.into()),
    ];
    for (key, default) in defaults {
        if condition[key].is_null() {
            condition[key] = default;
        }
    }
}

pub async fn add_finalizer(
    finalizer: &Finalizer,
    targets: &[Handle],
    session: &mut Session<'_>,
) -> Result<(), Halt> {
    for target in targets {
        let stored = target.get().await?.unwrap_or_default();
        // One that was there is not relproof's to take off again.
        if finalizers(&stored).any(|held| *held == finalizer.name) {
            continue;
        }
        // Recorded first, since a request that is cut off may still have had its effect.
        session.ledger.record_finalizer(target, &finalizer.name);
        target.add_finalizer(&finalizer.name).await?;
    }
    Ok(())
}

pub async fn remove_finalizer(finalizer: &Finalizer, targets: &[Handle]) -> Result<(), Halt> {
    let Finalizer { object, name } = finalizer;
    for target in targets {
        let stored = target.get().await?.unwrap_or_default();
        if !finalizers(&stored).any(|held| held == name) {
            let message = format!("{object} does not have the finalizer {name}");
            return Err(Judgement::failed(message).into());
        }
        target.remove_finalizer(name).await?;
    }
    Ok(())
}

pub async fn delete(targets: &[Handle]) -> Result<(), Halt> {
    for target in targets {
        target.delete().await?;
    }
    Ok(())
}

/// Waits for these very objects to leave the selection. Others may take their place.
pub async fn wait_for_deletion(
    targets: &[Handle],
    mut selection: Selection<'_>,
    within: Duration,
    watches: &Watches,
) -> Result<(), Halt> {
    let are_gone = |log: &Log| {
        selection.move_to_end(log);
        !targets.iter().any(|target| selection.contains(&target.uid))
    };
    if watches.wait_until(within, are_gone).await? {
        return Ok(());
    }
    let holders = list(selection.objects().flat_map(finalizers));
    let failure = Judgement::failed(format!("{} was not deleted in time", selection.name));
    Err(failure
        .contrast("it is gone", format!("it is held by {holders}"))
        .into())
}

pub async fn run(
    command: &Command,
    scenario: &Scenario,
    session: &Session<'_>,
) -> Result<(), Halt> {
    let Some((name, arguments)) = command.command.split_first() else {
        return Ok(());
    };
    // The scenario's folder may be the empty path, which cannot be made absolute.
    let folder = std::path::absolute(scenario.folder.join(".")).map_err(Fault::scratch)?;
    let program = if name.contains('/') {
        folder.join(name)
    } else {
        name.into()
    };
    let within = command.within.as_ref();
    let run = Run::new(program.as_os_str(), "Install it, or correct the step.")
        .args(arguments)
        .in_folder(&folder)
        .timeout(within.map_or(DEFAULT_COMMAND_WITHIN, duration));
    let finished = session
        .cluster
        .connect(run)
        .finish(&session.context.stop)
        .await?;
    if finished.succeeded() {
        return Ok(());
    }
    let failure = Judgement::failed(format!("{name} failed"));
    Err(failure
        .contrast("exit status 0", finished.complaint())
        .into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::fixtures::parse;

    #[test]
    fn an_applied_object_is_one_that_its_selector_picks() {
        let selector = parse("{apiVersion: v1, kind: Pod, namespace: b, name: a, labels: {c: d}}");
        let manifest = manifest_of(&selector, &parse("{metadata: {labels: {e: f}}, spec: {}}"));
        let metadata = json!({"name": "a", "namespace": "b", "labels": {"c": "d", "e": "f"}});
        assert_eq!(
            manifest,
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {}})
        );
    }

    #[test]
    fn a_nested_condition_is_completed_and_keeps_what_it_states() {
        let mut status = parse("parents: [conditions: [{type: Ready, status: true, message: up}]]");
        complete_conditions(&mut status);
        let condition = &status["parents"][0]["conditions"][0];
        assert_eq!(condition["status"], "True");
        assert_eq!(condition["reason"], "Ready");
        assert_eq!(condition["message"], "up");
        assert!(condition["lastTransitionTime"].is_string());
    }
}
