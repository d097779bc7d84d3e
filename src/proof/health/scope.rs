//! Which pods can be a release's at all. No I/O.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::Value;

use super::container::container_specs;
use crate::oci::Reference;
use crate::proof::cluster::object::{text, uid};
use crate::proof::cluster::{Change, Log, Stream, Verb};

#[derive(Clone)]
pub enum Scope {
    /// Nothing is installed, so any that runs.
    Running,
    /// None, since it is not installed. The set-up may run an earlier release.
    Absent,
    Installed(Arrival),
}

/// How a release came into the cluster, perhaps in another's place.
#[derive(Clone, Default)]
pub struct Arrival {
    /// The position in the log at which that began.
    pub since: usize,
    /// The images that only the other release has. Its workloads may yet start pods of them.
    pub outgoing_images: Vec<Reference>,
    pub survivors: Option<Survivors>,
}

/// The other release's pods that were still there once this one had rolled out, and are now its own.
#[derive(Clone)]
pub struct Survivors {
    pub uids: HashSet<String>,
    pub adopted_at: Timestamp,
}

/// A pod at one moment.
pub struct PodState<'a> {
    pub pod: &'a Value,
    /// The same pod when it came to count, if it was there before.
    pub at_start: Option<&'a Value>,
}

impl Scope {
    /// Every state that counts, in order.
    pub(super) fn states<'a>(&self, stream: Stream, log: &'a Log) -> Vec<PodState<'a>> {
        let (starts, outsiders) = match self {
            Self::Absent => return Vec::new(),
            Self::Running => {
                let listed = log
                    .of_stream(stream)
                    .filter(|change| change.verb == Verb::Listed);
                (
                    listed.map(|change| (change.uid(), change)).collect(),
                    HashSet::new(),
                )
            }
            Self::Installed(arrival) => {
                let mut outsiders = arrival.outgoing_pods(stream, log);
                outsiders.retain(|uid| arrival.adoption_of(uid).is_none());
                (log.states_at(arrival.since, stream), outsiders)
            }
        };
        let state = |change: &'a Change| {
            let start = starts.get(change.uid());
            let is_early = start.is_some_and(|start| change.at < start.at);
            (!is_early && !outsiders.contains(change.uid())).then(|| PodState {
                pod: &change.object,
                at_start: start.map(|start| &*start.object),
            })
        };
        log.of_stream(stream).filter_map(state).collect()
    }
}

impl Arrival {
    /// The UIDs of those that were there before, or that run the other release.
    pub(super) fn outgoing_pods<'a>(&self, stream: Stream, log: &'a Log) -> HashSet<&'a str> {
        let mut uids: HashSet<&str> = log.states_at(self.since, stream).into_keys().collect();
        let is_outgoing = |spec: &Value| {
            let image = text(&spec["image"]).parse();
            image.is_ok_and(|image| self.outgoing_images.contains(&image))
        };
        let added = log
            .of_stream(stream)
            .filter(|change| change.verb == Verb::Added);
        let pods = added.map(|change| &*change.object);
        uids.extend(
            pods.filter(|pod| container_specs(pod).any(is_outgoing))
                .map(uid),
        );
        uids
    }

    pub(super) fn adoption_of(&self, uid: &str) -> Option<Timestamp> {
        let survivors = self.survivors.as_ref()?;
        survivors.uids.contains(uid).then_some(survivors.adopted_at)
    }
}
