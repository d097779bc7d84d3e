//! What the cluster looked like when a proof did not pass, with no Secret's data in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, LogParams};
use serde_json::Value;

use super::Session;
use super::api::{call, items, text, title};
use super::health::Health;
use super::matching::differences;
use super::watch::Verb;
use crate::fault::{Fault, Result};
use crate::report::{Diagnostics, Judgement};
use crate::text::{clip, inert_lines};

const LINES_IN_A_REPORT: usize = 60;
const LINES_OF_A_LOG: i64 = 2000;
/// Anything shorter would blank out ordinary words.
const SHORTEST_SECRET: usize = 4;

/// Takes the values of Secrets out of text, since a controller may log one.
pub struct Censor(Vec<String>);

impl Censor {
    fn new<'a>(secrets: impl Iterator<Item = &'a Value>) -> Self {
        let mut values = BTreeSet::new();
        for secret in secrets.filter(|secret| {
            secret["type"] != "helm.sh/release.v1"
                && secret["type"] != "bootstrap.kubernetes.io/token"
        }) {
            let entries = |key: &'static str| {
                secret[key]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(_, value)| text(value))
            };
            let decoded = entries("data").filter_map(|encoded| STANDARD.decode(encoded).ok());
            for bytes in decoded.chain(entries("stringData").map(Into::into)) {
                let plain = String::from_utf8_lossy(&bytes);
                values.extend(
                    plain
                        .lines()
                        .map(|line| line.trim().to_owned())
                        .chain([STANDARD.encode(&bytes)]),
                );
            }
        }
        let mut values: Vec<String> = values
            .into_iter()
            .filter(|value| value.len() >= SHORTEST_SECRET)
            .collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    fn clean(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, value| {
            text.replace(value, "(hidden)")
        })
    }

    pub fn clean_finding(&self, finding: &mut Judgement) {
        for text in [&mut finding.expected, &mut finding.found]
            .into_iter()
            .flatten()
            .chain([&mut finding.message])
        {
            *text = self.clean(text);
        }
    }
}

impl Session<'_> {
    fn namespaces(&self, health: Option<&Health>) -> BTreeSet<String> {
        let selected = self
            .scenario
            .definition
            .objects
            .values()
            .filter_map(|selector| selector.namespace.clone());
        let installed = health
            .iter()
            .flat_map(|health| health.workloads.borrow().clone())
            .map(|(_, namespace)| namespace)
            .collect::<Vec<_>>();
        selected
            .chain(installed)
            .chain(
                [self.scenario.namespace(), self.scenario.release_namespace()].map(str::to_owned),
            )
            .collect()
    }

    /// Whatever cannot be listed is left out: this is only ever a help.
    async fn list_all(&self, kind: &str, health: Option<&Health>) -> Vec<Value> {
        let list = async |namespace: String| {
            Ok::<_, Fault>(
                self.kubernetes
                    .collection("v1", kind, Some(&namespace))
                    .await?
                    .list()
                    .await?
                    .0,
            )
        };
        futures::future::join_all(self.namespaces(health).into_iter().map(list))
            .await
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }

    pub async fn diagnose(&self, health: Option<&Health>) -> (Diagnostics, Censor) {
        let (stored, mut events, logs) = tokio::join!(
            self.list_all("Secret", health),
            self.list_all("Event", health),
            self.logs(health)
        );
        let (log, applied) = (self.watches.log(), self.kubernetes.secrets.borrow());
        let watched = log
            .changes
            .iter()
            .map(|change| &*change.object)
            .filter(|object| object["kind"] == "Secret");
        let censor = Censor::new(stored.iter().chain(applied.iter()).chain(watched));
        drop(log);
        let time = |event: &Value| {
            event["lastTimestamp"]
                .as_str()
                .unwrap_or(text(&event["metadata"]["creationTimestamp"]))
                .to_owned()
        };
        events.sort_by_key(time);
        let diagnostics = Diagnostics {
            folder: None,
            timeline: self.timeline(health, &censor),
            events: events
                .iter()
                .map(|event| format!("{} {}", time(event), describe_event(event, &censor)))
                .collect(),
            logs: logs
                .into_iter()
                .map(|(name, log)| (name, censor.clean(&log)))
                .collect(),
        };
        (diagnostics, censor)
    }

    fn timeline(&self, health: Option<&Health>, censor: &Censor) -> Vec<String> {
        let (log, selectors) = (self.watches.log(), &self.scenario.definition.objects);
        let (mut last, mut lines): (HashMap<&str, &Value>, Vec<String>) = Default::default();
        let mut seen = BTreeSet::new();
        for change in log.changes.iter().filter(|change| {
            seen.insert((
                change.uid(),
                text(&change.object["metadata"]["resourceVersion"]),
            ))
        }) {
            let (object, kind) = (&*change.object, text(&change.object["kind"]));
            let is_selected = selectors
                .values()
                .any(|selector| selector.kind == kind && selector.picks(object));
            let is_pod = kind == "Pod" && health.is_some_and(|health| health.is_of_release(object));
            let line = match last.insert(change.uid(), object) {
                _ if kind == "Event"
                    && change.verb != Verb::Listed
                    && last.contains_key(text(&object["involvedObject"]["uid"])) =>
                {
                    describe_event(object, censor)
                }
                _ if !is_selected && !is_pod => {
                    last.remove(change.uid());
                    continue;
                }
                _ if change.verb == Verb::Deleted => format!("{} deleted", title(object)),
                _ if !is_selected => format!("{} {}", title(object), describe_pod(object)),
                Some(before) => format!(
                    "{} {}",
                    title(object),
                    differences(before, object).join("; ")
                ),
                None => format!(
                    "{} {}, UID {}",
                    title(object),
                    if change.verb == Verb::Listed {
                        "is there"
                    } else {
                        "created"
                    },
                    change.uid()
                ),
            };
            if !lines
                .last()
                .is_some_and(|previous| is_pod && previous.ends_with(&line))
            {
                lines.push(format!(
                    "{:8.3}s {}",
                    (change.at - self.began).as_secs_f64(),
                    clip(&censor.clean(&line), 400)
                ));
            }
        }
        lines
    }

    async fn logs(&self, health: Option<&Health>) -> BTreeMap<String, String> {
        let pods: Vec<Value> = health
            .iter()
            .flat_map(|health| {
                health
                    .current_pods(&self.watches.log())
                    .into_iter()
                    .cloned()
                    .collect::<Vec<_>>()
            })
            .take(20)
            .collect();
        let mut logs = BTreeMap::new();
        for pod in &pods {
            let (api, name) = (
                Api::<Pod>::namespaced(
                    self.kubernetes.client.clone(),
                    text(&pod["metadata"]["namespace"]),
                ),
                text(&pod["metadata"]["name"]),
            );
            for container in items(&pod["spec"]["initContainers"])
                .chain(items(&pod["spec"]["containers"]))
                .map(|container| text(&container["name"]))
            {
                for previous in [false, true] {
                    let parameters = LogParams {
                        container: Some(container.into()),
                        previous,
                        tail_lines: Some(LINES_OF_A_LOG),
                        limit_bytes: Some(4 << 20),
                        ..LogParams::default()
                    };
                    if let Ok(log) = call(api.logs(name, &parameters)).await {
                        logs.insert(
                            format!(
                                "{name}.{container}{}",
                                if previous { ".previous" } else { "" }
                            ),
                            log,
                        );
                    }
                }
            }
        }
        logs
    }
}

fn describe_event(event: &Value, censor: &Censor) -> String {
    let about = &event["involvedObject"];
    let times = event["count"]
        .as_u64()
        .filter(|count| *count > 1)
        .map(|count| format!(" ({count} times)"))
        .unwrap_or_default();
    let message = clip(&censor.clean(text(&event["message"])), 400);
    format!(
        "{}/{} event {} {}{times}: {message}",
        text(&about["kind"]),
        text(&about["name"]),
        text(&event["type"]),
        text(&event["reason"])
    )
}

fn describe_pod(pod: &Value) -> String {
    let states = items(&pod["status"]["containerStatuses"]).map(|status| {
        let (state, details) = status["state"]
            .as_object()
            .and_then(|state| state.iter().next())
            .map_or(("", &Value::Null), |(state, details)| (state, details));
        format!(
            "; {} {state} {}",
            text(&status["name"]),
            text(&details["reason"])
        )
        .trim_end()
        .to_owned()
    });
    format!(
        "{}{}",
        if super::health::is_ready(pod) {
            "Ready"
        } else {
            text(&pod["status"]["phase"])
        },
        states.collect::<String>()
    )
}

/// Writes it all to files, and then cuts it down to what a report can hold.
pub fn save(diagnostics: &mut Diagnostics, folder: &Path) -> Result<()> {
    let own = [
        ("timeline.txt".to_owned(), diagnostics.timeline.join("\n")),
        ("events.txt".to_owned(), diagnostics.events.join("\n")),
    ];
    let mut files = own.into_iter().chain(
        diagnostics
            .logs
            .iter()
            .map(|(name, log)| (format!("{}.log", name.replace('/', "_")), log.clone())),
    );
    let saved = std::fs::create_dir_all(folder).and_then(|()| {
        files.try_for_each(|(name, text)| {
            std::fs::write(folder.join(name), inert_lines(&text) + "\n")
        })
    });
    let keep_end = |lines: &mut Vec<String>| {
        drop(lines.drain(..lines.len().saturating_sub(LINES_IN_A_REPORT)))
    };
    keep_end(&mut diagnostics.timeline);
    keep_end(&mut diagnostics.events);
    for log in diagnostics.logs.values_mut() {
        let mut lines = log.lines().map(|line| clip(line, 400)).collect();
        keep_end(&mut lines);
        *log = lines.join("\n");
    }
    diagnostics.folder = saved.is_ok().then(|| folder.display().to_string());
    saved.map_err(|error| Fault::unknown(format!("cannot write to {}: {error}", folder.display())))
}
