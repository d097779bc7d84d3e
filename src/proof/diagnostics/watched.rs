//! Which of the objects in the log a timeline is about. No I/O.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::proof::cluster::object::kind;
use crate::proof::health::ReleasePods;
use crate::proof::scenario::Scenario;
use crate::proof::scenario::format::Selector;

#[derive(Clone, Copy)]
pub struct Watched<'a> {
    pub selectors: &'a BTreeMap<String, Selector>,
    pub pods: &'a ReleasePods,
}

/// Why an object is of interest, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Selected,
    Workload,
    Pod,
}

impl<'a> Watched<'a> {
    pub fn of(scenario: &'a Scenario, pods: &'a ReleasePods) -> Self {
        Self {
            selectors: &scenario.definition.objects,
            pods,
        }
    }

    pub fn interest_in(self, object: &Value) -> Option<Interest> {
        if self.is_selected(object) {
            Some(Interest::Selected)
        } else if self.is_release_pod(object) {
            Some(Interest::Pod)
        } else {
            let is_workload = self.pods.workloads.iter().any(|it| it.is(object));
            is_workload.then_some(Interest::Workload)
        }
    }

    pub fn is_selected(self, object: &Value) -> bool {
        let mut selectors = self.selectors.values();
        selectors.any(|selector| selector.kind == kind(object) && selector.picks(object))
    }

    pub fn is_release_pod(self, object: &Value) -> bool {
        kind(object) == "Pod" && self.pods.includes(object)
    }
}
