//! The objects that a selector picks, followed along the log. No I/O.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::format::Selector;
use crate::proof::cluster::{Change, Log, Stream, Verb};
use crate::report::Judgement;

impl Selector {
    /// By name and labels. The kind and the namespace are for the watch to choose.
    pub fn picks(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        let has_name = |name: &String| metadata["name"] == name.as_str();
        let has_label =
            |(key, value): (&String, &String)| metadata["labels"][key] == value.as_str();
        self.name.as_ref().is_none_or(has_name) && self.labels.iter().all(has_label)
    }
}

/// What a selector picks at one position in the log. It only moves forward.
pub struct Selection<'a> {
    /// What the scenario calls it.
    pub name: &'a str,
    pub selector: &'a Selector,
    pub stream: Stream,
    position: usize,
    /// By UID.
    objects: BTreeMap<String, Arc<Value>>,
    strayed: BTreeMap<String, Arc<Value>>,
    uids_ever_picked: HashSet<String>,
}

/// A change that touched a selection.
pub struct Write<'l> {
    pub change: &'l Change,
    /// The object's last state, if it was in the selection.
    pub before: Option<Arc<Value>>,
}

impl<'a> Selection<'a> {
    /// At the start of the log.
    pub fn new(name: &'a str, selector: &'a Selector, stream: Stream) -> Self {
        Self {
            name,
            selector,
            stream,
            position: 0,
            objects: BTreeMap::new(),
            strayed: BTreeMap::new(),
            uids_ever_picked: HashSet::new(),
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn objects(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.objects.values().map(Arc::as_ref)
    }

    /// Those that it once picked, and that still exist with other labels.
    pub fn strayed(&self) -> impl Iterator<Item = &Value> {
        self.strayed.values().map(Arc::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn contains(&self, uid: &str) -> bool {
        self.objects.contains_key(uid)
    }

    pub fn has_ever_picked(&self, uid: &str) -> bool {
        self.uids_ever_picked.contains(uid)
    }

    pub fn was_always_empty(&self) -> bool {
        self.uids_ever_picked.is_empty()
    }

    /// The result of an assertion that held only for want of objects.
    pub fn selects_nothing(&self) -> Judgement {
        let name = self.name;
        Judgement::unknown(format!(
            "{name} selects nothing, so there was nothing to assert this of"
        ))
        .remedy("Check its name, namespace and labels, or first wait for it with `eventually`.")
    }

    /// Moves past the next change that touches the selection, or else to the end of the log.
    pub fn next_write<'l>(&mut self, log: &'l Log) -> Option<Write<'l>> {
        while let Some(change) = log.changes.get(self.position) {
            if let Some(write) = self.pass(change) {
                return Some(write);
            }
        }
        None
    }

    pub fn move_to(&mut self, position: usize, log: &Log) {
        for change in log.changes.iter().take(position).skip(self.position) {
            self.pass(change);
        }
    }

    pub fn move_to_end(&mut self, log: &Log) {
        self.move_to(log.end(), log);
    }

    /// Moves past the change at the present position.
    fn pass<'l>(&mut self, change: &'l Change) -> Option<Write<'l>> {
        self.position += 1;
        if change.stream != self.stream {
            return None;
        }
        let uid = change.uid();
        let before = self.objects.remove(uid);
        let is_picked = change.verb != Verb::Deleted && self.selector.picks(&change.object);
        if is_picked {
            self.objects.insert(uid.to_owned(), change.object.clone());
            self.uids_ever_picked.insert(uid.to_owned());
        }
        self.strayed.remove(uid);
        if !is_picked && change.verb != Verb::Deleted && self.has_ever_picked(uid) {
            self.strayed.insert(uid.to_owned(), change.object.clone());
        }
        let is_touched = is_picked || before.is_some();
        is_touched.then_some(Write { change, before })
    }
}

pub fn streams_of(selections: &[Selection]) -> Vec<Stream> {
    selections
        .iter()
        .map(|selection| selection.stream)
        .collect()
}

/// Moves the selections to the end of the log, where each has to select something.
pub fn start_from_now(selections: &mut [Selection], log: &Log) -> Result<(), Box<Judgement>> {
    for selection in selections {
        selection.move_to_end(log);
        if selection.is_empty() {
            return Err(selection.selects_nothing().into());
        }
    }
    Ok(())
}

/// Moves one of the selections past its next write.
pub fn next_write_to_any<'l>(selections: &mut [Selection], log: &'l Log) -> Option<Write<'l>> {
    selections
        .iter_mut()
        .find_map(|selection| selection.next_write(log))
}

#[cfg(test)]
impl Selection<'static> {
    /// The ConfigMaps named `map`, in the fixtures' stream of objects.
    pub fn of_map() -> Self {
        use crate::proof::fixtures::{OBJECTS, parse};
        static SELECTOR: std::sync::LazyLock<Selector> =
            std::sync::LazyLock::new(|| parse("{apiVersion: v1, kind: ConfigMap, name: map}"));
        Self::new("map", &SELECTOR, OBJECTS)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::{EVENTS, OBJECTS, log_of, map, parse};

    #[test]
    fn an_object_that_loses_its_label_leaves_the_selection() {
        let labelled = |app: &str| json!({"metadata": {"uid": "1", "labels": {"app": app}}});
        let log = log_of([
            (Verb::Added, labelled("web")),
            (Verb::Modified, labelled("other")),
        ]);
        let selector = parse("{apiVersion: v1, kind: Pod, labels: {app: web}}");
        let mut selection = Selection::new("web", &selector, OBJECTS);
        selection.move_to(1, &log);
        assert!(selection.contains("1"));
        assert!(selection.next_write(&log).is_some());
        assert!(selection.is_empty() && selection.has_ever_picked("1"));
    }

    #[test]
    fn other_names_and_other_streams_do_not_touch_it() {
        let mut log = log_of([(
            Verb::Added,
            json!({"metadata": {"uid": "1", "name": "other"}}),
        )]);
        log.changes
            .push(Change::now(EVENTS, Verb::Added, map("2", "a")));
        let mut selection = Selection::of_map();
        assert!(selection.next_write(&log).is_none());
        assert!(selection.was_always_empty());
    }
}
