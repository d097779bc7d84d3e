//! Every stored state of the watched kinds, in one log with no gaps.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::api::{WatchEvent, WatchParams};
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::api::{Collection, POLL, text};
use crate::fault::{Fault, Result};

/// How long a watch may stay broken, or lag behind, before the result is unknown.
const PATIENCE: Duration = Duration::from_secs(20);
/// A resumed watch first replays what it missed, which takes no longer than this.
const REPLAY: Duration = Duration::from_millis(300);
const MOST_CHANGES: usize = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// It was there when the watch began.
    Listed,
    Added,
    Modified,
    Deleted,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub at: Instant,
    pub stream: usize,
    pub verb: Verb,
    pub object: Arc<Value>,
}

impl Change {
    pub fn uid(&self) -> &str {
        text(&self.object["metadata"]["uid"])
    }

    fn version(&self) -> &str {
        text(&self.object["metadata"]["resourceVersion"])
    }
}

#[derive(Default)]
pub struct Log {
    pub changes: Vec<Change>,
    /// For each stream that is not connected or has just resumed, when it can be trusted again.
    lapses: HashMap<usize, Option<Instant>>,
    /// Once set, a state may have gone unseen.
    gap: Option<Fault>,
}

impl Log {
    /// The objects of a stream that now exist.
    pub fn current(&self, stream: usize) -> Vec<&Change> {
        let mut seen = HashSet::new();
        let latest = self
            .changes
            .iter()
            .rev()
            .filter(|change| change.stream == stream && seen.insert(change.uid()));
        latest
            .filter(|change| change.verb != Verb::Deleted)
            .collect()
    }

    fn has_reached(&self, stream: usize, listed: &[Value], list_version: &str) -> bool {
        let changes = self.changes.iter().filter(|change| change.stream == stream);
        let seen: HashSet<(&str, &str)> = changes
            .map(|change| (change.uid(), change.version()))
            .collect();
        let key = |object: &'_ Value| {
            (
                text(&object["metadata"]["uid"]).to_owned(),
                text(&object["metadata"]["resourceVersion"]).to_owned(),
            )
        };
        let listed: HashMap<String, String> = listed.iter().map(key).collect();
        let is_newer = |change: &Change| matches!((change.version().parse::<u64>(), list_version.parse()), (Ok(own), Ok(list)) if own > list);
        self.lapses
            .get(&stream)
            .is_none_or(|trusted| trusted.is_some_and(|from| from <= Instant::now()))
            && listed
                .iter()
                .all(|(uid, version)| seen.contains(&(uid, version)))
            && self
                .current(stream)
                .into_iter()
                .all(|change| listed.contains_key(change.uid()) || is_newer(change))
    }
}

#[derive(Default)]
pub struct Watches {
    log: watch::Sender<Log>,
    streams: RefCell<Vec<Collection>>,
    tasks: RefCell<JoinSet<()>>,
}

impl Watches {
    pub fn log(&self) -> watch::Ref<'_, Log> {
        self.log.borrow()
    }

    pub fn collection(&self, stream: usize) -> Collection {
        self.streams.borrow()[stream].clone()
    }

    /// Begins to watch a collection, unless that is under way, and gives its stream.
    pub async fn start(&self, collection: Collection) -> Result<usize> {
        let is_same = |other: &Collection| {
            other.resource == collection.resource && other.namespace == collection.namespace
        };
        if let Some(stream) = self.streams.borrow().iter().position(is_same) {
            return Ok(stream);
        }
        let (objects, version) = collection.list().await.map_err(Fault::blameless)?;
        let stream = self.streams.borrow().len();
        self.streams.borrow_mut().push(collection.clone());
        let listed = objects.into_iter().map(|object| Change {
            at: Instant::now(),
            stream,
            verb: Verb::Listed,
            object: object.into(),
        });
        self.log.send_modify(|log| {
            log.changes.extend(listed);
            log.lapses.insert(stream, None);
        });
        self.tasks
            .borrow_mut()
            .spawn(follow(collection, version, stream, self.log.clone()));
        Ok(stream)
    }

    /// Waits for `found` to give something. `None` when the time is up.
    pub async fn until<T>(
        &self,
        end: Option<Instant>,
        mut found: impl FnMut(&Log) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut updates = self.log.subscribe();
        loop {
            let outcome = {
                let log = updates.borrow_and_update();
                log.gap.clone().map(Err).or_else(|| found(&log).map(Ok))
            };
            if let Some(outcome) = outcome {
                return outcome.map(Some);
            }
            let end = end.unwrap_or_else(|| Instant::now() + PATIENCE * 1000);
            if Instant::now() >= end || timeout_at(end, updates.changed()).await.is_err() {
                return Ok(None);
            }
        }
    }

    /// Returns once the log holds all that the API server had stored in these streams when it was called.
    pub async fn catch_up(&self, streams: &[usize]) -> Result<()> {
        let catch_up = async |stream: &usize| {
            let collection = self.collection(*stream);
            let attempts = async {
                loop {
                    match collection.list().await {
                        Ok((listed, version)) => {
                            let reached = |log: &Log| {
                                log.has_reached(*stream, &listed, &version).then_some(())
                            };
                            if self
                                .until(Some(Instant::now() + REPLAY), reached)
                                .await?
                                .is_some()
                            {
                                return Ok(());
                            }
                        }
                        Err(_) => sleep(POLL).await,
                    }
                }
            };
            timeout(PATIENCE, attempts).await.unwrap_or_else(|_| {
                Err(gap(&collection, "it does not keep up with the API server"))
            })
        };
        futures::future::try_join_all(streams.iter().map(catch_up))
            .await
            .map(drop)
    }
}

fn gap(collection: &Collection, why: &str) -> Fault {
    Fault::unknown(format!(
        "the watch on {} may have missed a change: {why}",
        collection.resource.kind
    ))
    .remedy("This says nothing about the release. Run it again.")
}

/// Resumes from the last version seen. It never lists again, which would hide the states in between.
async fn follow(
    collection: Collection,
    mut version: String,
    stream: usize,
    log: watch::Sender<Log>,
) {
    let (mut last_contact, mut replay) = (Instant::now(), Duration::ZERO);
    let why = 'watching: loop {
        if let Ok(Ok(events)) = timeout(
            PATIENCE,
            collection.api.watch(&WatchParams::default(), &version),
        )
        .await
        {
            log.send_modify(|log| _ = log.lapses.insert(stream, Some(Instant::now() + replay)));
            let (mut events, opened) = (std::pin::pin!(events), Instant::now());
            while let Some(Ok(event)) = events.next().await {
                let (verb, object) = match event {
                    WatchEvent::Added(object) => (Verb::Added, object),
                    WatchEvent::Modified(object) => (Verb::Modified, object),
                    WatchEvent::Deleted(object) => (Verb::Deleted, object),
                    WatchEvent::Bookmark(bookmark) => {
                        version = bookmark.metadata.resource_version;
                        continue;
                    }
                    WatchEvent::Error(status) if status.code == 410 => {
                        break 'watching "the API server no longer has that far back";
                    }
                    WatchEvent::Error(_) => break,
                };
                let change = Change {
                    at: Instant::now(),
                    stream,
                    verb,
                    object: collection.value(object).into(),
                };
                (version, last_contact) = (change.version().to_owned(), change.at);
                log.send_modify(|log| log.changes.push(change));
                if log.borrow().changes.len() > MOST_CHANGES {
                    break 'watching "there are too many changes to keep";
                }
            }
            if opened.elapsed() > REPLAY {
                last_contact = Instant::now();
            }
        }
        log.send_modify(|log| _ = log.lapses.insert(stream, None));
        if last_contact.elapsed() > PATIENCE {
            break "it broke, and could not be resumed";
        }
        replay = REPLAY;
        sleep(POLL).await;
    };
    log.send_modify(|log| _ = log.gap.get_or_insert(gap(&collection, why)));
}
