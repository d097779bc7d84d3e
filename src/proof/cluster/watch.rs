//! Watches that append to one log. They leave no gaps, or else they say so.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::time::Duration;

use futures::StreamExt;
use kube::api::{DynamicObject, WatchEvent, WatchParams};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};

use super::collection::{Collection, Listing};
use super::log::{Change, Log, Stream, Verb};
use super::request::POLL_INTERVAL;
use crate::fault::{Fault, Result};

/// How long a watch may stay broken, or lag behind, before the result is unknown.
const LONGEST_LAPSE: Duration = Duration::from_secs(20);
/// A resumed watch first replays what it missed, which takes no longer than this.
const REPLAY_TIME: Duration = Duration::from_millis(300);
const MOST_CHANGES: usize = 200_000;
const HTTP_GONE: u16 = 410;

/// What the watches' tasks write, and everything else reads.
#[derive(Default)]
struct State {
    log: Log,
    /// For each stream that is connected, when it will have replayed what it missed.
    trusted_from: HashMap<Stream, Instant>,
    /// Once set, a state may have gone unseen.
    gap: Option<Fault>,
}

impl State {
    fn has_reached(&self, stream: Stream, listing: &Listing) -> bool {
        let trusted_from = self.trusted_from.get(&stream);
        let is_trusted = trusted_from.is_some_and(|from| *from <= Instant::now());
        let version = &listing.resource_version;
        is_trusted && self.log.has_reached(stream, &listing.objects, version)
    }
}

/// Reads the log as it grows. A clone can wait on it while the watches are lent to other work.
#[derive(Clone, Default)]
pub struct LiveLog(watch::Sender<State>);

/// The log as it stands. It holds up the watches, so it must not be kept across an `await`.
pub struct LogGuard<'a>(watch::Ref<'a, State>);

impl Deref for LogGuard<'_> {
    type Target = Log;

    fn deref(&self) -> &Log {
        &self.0.log
    }
}

impl LiveLog {
    /// Asks `find` now and whenever the log changes, until it gives something. A gap is a fault.
    pub async fn wait_for<T>(&self, mut find: impl FnMut(&Log) -> Option<T>) -> Result<T> {
        self.wait_for_state(|state| find(&state.log)).await
    }

    async fn wait_for_state<T>(&self, mut find: impl FnMut(&State) -> Option<T>) -> Result<T> {
        let mut updates = self.0.subscribe();
        loop {
            {
                let state = updates.borrow_and_update();
                if let Some(gap) = &state.gap {
                    return Err(gap.clone());
                }
                if let Some(found) = find(&state) {
                    return Ok(found);
                }
            }
            // `self` holds a sender, so the channel stays open.
            let _ = updates.changed().await;
        }
    }

    fn update(&self, edit: impl FnOnce(&mut State)) {
        self.0.send_modify(edit);
    }
}

#[derive(Default)]
pub struct Watches {
    live: LiveLog,
    /// A stream is a place in this list.
    collections: Vec<Collection>,
    tasks: JoinSet<()>,
    /// The task of each stream that has not been ended.
    running: HashMap<Stream, AbortHandle>,
}

impl Watches {
    pub fn log(&self) -> LogGuard<'_> {
        LogGuard(self.live.0.borrow())
    }

    pub fn live_log(&self) -> LiveLog {
        self.live.clone()
    }

    pub fn collection(&self, stream: Stream) -> &Collection {
        &self.collections[stream.0]
    }

    /// Begins to watch a collection, unless that is under way.
    pub async fn start(&mut self, collection: Collection) -> Result<Stream> {
        if let Some(stream) = self.find(|other| other.is_same_as(&collection)) {
            return Ok(stream);
        }
        let listing = collection.list().await.map_err(Fault::blameless)?;

        let stream = Stream(self.collections.len());
        self.collections.push(collection.clone());
        let objects = listing.objects.into_iter();
        let listed = objects.map(|object| Change::now(stream, Verb::Listed, object));
        self.live.update(|state| state.log.changes.extend(listed));

        let watcher = Watcher {
            collection,
            stream,
            live: self.live.clone(),
            resource_version: listing.resource_version,
            last_contact: Instant::now(),
        };
        self.running.insert(stream, self.tasks.spawn(watcher.run()));
        Ok(stream)
    }

    /// As `start`, but a watch on all namespaces will do.
    pub async fn cover(&mut self, collection: Collection) -> Result<Stream> {
        let is_wider =
            |other: &Collection| other.resource == collection.resource && other.namespace.is_none();
        match self.find(is_wider) {
            Some(stream) => Ok(stream),
            None => self.start(collection).await,
        }
    }

    fn find(&self, is_wanted: impl Fn(&Collection) -> bool) -> Option<Stream> {
        let mut streams = self.running.keys().copied();
        streams.find(|stream| is_wanted(self.collection(*stream)))
    }

    /// The API server drops a kind's history when its CRD is replaced, which would be a gap. So
    /// these watches end before that, and a later step starts new ones.
    pub fn end_those_on_custom_kinds(&mut self) {
        let is_custom = |collection: &Collection| collection.resource.group.contains('.');
        while let Some(task) = self.find(is_custom).and_then(|it| self.running.remove(&it)) {
            task.abort();
        }
    }

    /// Whether `holds` came true of the log in time.
    pub async fn wait_until(
        &self,
        within: Duration,
        mut holds: impl FnMut(&Log) -> bool,
    ) -> Result<bool> {
        let found = self.find_within(within, |log| holds(log).then_some(()));
        Ok(found.await?.is_some())
    }

    /// What `find` first gives, or `None` when the time is up.
    pub async fn find_within<T>(
        &self,
        within: Duration,
        find: impl FnMut(&Log) -> Option<T>,
    ) -> Result<Option<T>> {
        let found = timeout(within, self.live.wait_for(find)).await;
        found.ok().transpose()
    }

    /// Returns once the log holds all that the API server had stored in these streams when it was
    /// called.
    pub async fn catch_up(&self, streams: &[Stream]) -> Result<()> {
        let catch_up = async |stream: &Stream| {
            let reached = timeout(LONGEST_LAPSE, self.reach_a_listing(*stream)).await;
            reached.unwrap_or_else(|_| Err(Gap::Lagging.fault(self.collection(*stream))))
        };
        // Objects of one kind and namespace share a stream.
        let distinct: HashSet<&Stream> = streams.iter().collect();
        futures::future::try_join_all(distinct.into_iter().map(catch_up)).await?;
        Ok(())
    }

    async fn reach_a_listing(&self, stream: Stream) -> Result<()> {
        loop {
            let Ok(listing) = self.collection(stream).list().await else {
                sleep(POLL_INTERVAL).await;
                continue;
            };
            let has_reached = |state: &State| state.has_reached(stream, &listing).then_some(());
            if let Ok(reached) = timeout(REPLAY_TIME, self.live.wait_for_state(has_reached)).await {
                return reached;
            }
        }
    }
}

/// Why a change may have gone unseen.
#[derive(Clone, Copy)]
enum Gap {
    Lagging,
    Expired,
    TooManyChanges,
    Disconnected,
}

impl Gap {
    fn fault(self, collection: &Collection) -> Fault {
        let why = match self {
            Self::Lagging => "it does not keep up with the API server",
            Self::Expired => "the API server no longer has that far back",
            Self::TooManyChanges => "there are too many changes to keep",
            Self::Disconnected => "it broke, and could not be resumed",
        };
        let kind = &collection.resource.kind;
        Fault::unknown(format!(
            "the watch on {kind} may have missed a change: {why}"
        ))
        .remedy("This says nothing about the release. Run it again.")
    }
}

/// The task that feeds one stream. It resumes from the last version seen, since listing again would
/// hide the states in between.
struct Watcher {
    collection: Collection,
    stream: Stream,
    live: LiveLog,
    resource_version: String,
    last_contact: Instant,
}

impl Watcher {
    async fn run(mut self) {
        let gap = self.follow_until_gap().await.fault(&self.collection);
        self.live.update(|state| {
            state.gap.get_or_insert(gap);
        });
    }

    async fn follow_until_gap(&mut self) -> Gap {
        let mut replay_time = Duration::ZERO;
        loop {
            let ended = match self.follow_one_connection(replay_time).await {
                Err(Gap::Expired) if self.is_of_events() => self.list_again().await,
                ended => ended,
            };
            if let Err(gap) = ended {
                return gap;
            }
            self.live.update(|state| {
                state.trusted_from.remove(&self.stream);
            });
            if self.last_contact.elapsed() > LONGEST_LAPSE {
                return Gap::Disconnected;
            }
            replay_time = REPLAY_TIME;
            sleep(POLL_INTERVAL).await;
        }
    }

    fn is_of_events(&self) -> bool {
        let resource = &self.collection.resource;
        resource.group.is_empty() && resource.kind == "Event"
    }

    /// Events have no bookmarks, so a quiet watch on them expires after about ten minutes. Their
    /// counts only grow, so the states in between tell nothing that the last does not.
    async fn list_again(&mut self) -> Result<(), Gap> {
        let listing = self.collection.list().await.map_err(|_| Gap::Expired)?;
        self.live
            .update(|state| state.log.bring_up_to(self.stream, listing.objects));
        self.resource_version = listing.resource_version;
        self.last_contact = Instant::now();
        Ok(())
    }

    /// Returns when the connection ends or cannot be made. That alone is no gap.
    async fn follow_one_connection(&mut self, replay_time: Duration) -> Result<(), Gap> {
        let parameters = WatchParams::default();
        let request = self
            .collection
            .api
            .watch(&parameters, &self.resource_version);
        let Ok(Ok(events)) = timeout(LONGEST_LAPSE, request).await else {
            return Ok(());
        };
        let opened = Instant::now();
        self.live.update(|state| {
            state.trusted_from.insert(self.stream, opened + replay_time);
        });

        let mut events = std::pin::pin!(events);
        while let Some(Ok(event)) = events.next().await {
            match event {
                WatchEvent::Added(object) => self.append(Verb::Added, object)?,
                WatchEvent::Modified(object) => self.append(Verb::Modified, object)?,
                WatchEvent::Deleted(object) => self.append(Verb::Deleted, object)?,
                WatchEvent::Bookmark(bookmark) => {
                    self.resource_version = bookmark.metadata.resource_version;
                }
                WatchEvent::Error(status) if status.code == HTTP_GONE => return Err(Gap::Expired),
                WatchEvent::Error(_) => break,
            }
        }
        // A connection that ended at once may not have replayed anything.
        if opened.elapsed() > REPLAY_TIME {
            self.last_contact = Instant::now();
        }
        Ok(())
    }

    fn append(&mut self, verb: Verb, object: DynamicObject) -> Result<(), Gap> {
        let change = Change::now(self.stream, verb, self.collection.to_json(object));
        self.resource_version = change.resource_version().to_owned();
        self.last_contact = change.at;
        self.live.update(|state| state.log.changes.push(change));
        if self.live.0.borrow().log.end() > MOST_CHANGES {
            return Err(Gap::TooManyChanges);
        }
        Ok(())
    }
}
