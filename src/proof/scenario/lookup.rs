//! From the name that a step gives its objects to a selection that is being watched.

use std::time::Duration;

use humantime::format_duration;

use super::events::EventCounter;
use super::format::{Event, Expectation, Selector};
use super::load::Scenario;
use super::selection::{Selection, streams_of};
use super::vacuity::{Claim, Seen, Shape, doubt_of_states};
use crate::fault::{Blame, Fault, Result, present};
use crate::proof::cluster::{Collection, Handle, Log, Session, Stream};
use crate::proof::halt::Halt;
use crate::report::Judgement;

/// Every selection that it gives is at the start of the log, and the log has caught up with what
/// earlier steps wrote.
pub struct Lookup<'a, 'r, 'c> {
    pub scenario: &'a Scenario,
    pub session: &'r mut Session<'c>,
}

impl<'a> Lookup<'a, '_, '_> {
    /// Watches all that the scenario may refer to, so that the log has it from the first step.
    pub async fn watch_everything(&mut self) -> Result<()> {
        for name in self.scenario.definition.objects.keys() {
            match self.watch(name).await {
                Ok(selection) => {
                    // The Events may be only for the timeline. A step that needs them asks again.
                    let _ = self.watch_events(&selection).await;
                }
                // A step may yet apply its CRD. If not, the step that uses it says so.
                Err(fault) if fault.blame == Blame::Missing => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(())
    }

    /// Notes what is there of the kinds that the steps act on, to tell it later from the proof's own.
    pub async fn record_the_users_objects(&mut self) -> Result<()> {
        for selector in self.scenario.definition.objects.values() {
            if let Some(collection) = present(self.collection(selector).await)? {
                for stored in collection.list().await?.objects {
                    self.session.ledger.record_as_the_users(&stored);
                }
            }
        }
        Ok(())
    }

    /// What a command has written to a user's cluster shows only in the watches.
    pub async fn record_writes_since(&mut self, position: usize) -> Result<()> {
        if self.session.cluster.is_own {
            return Ok(());
        }
        for name in self.scenario.definition.objects.keys() {
            let Some(mut selection) = present(self.watch(name).await)? else {
                continue;
            };
            let Session {
                watches, ledger, ..
            } = &mut *self.session;
            watches.catch_up(&[selection.stream]).await?;
            let (log, collection) = (watches.log(), watches.collection(selection.stream));
            selection.move_to(position, &log);
            while let Some(write) = selection.next_write(&log) {
                ledger.record_write(&collection.handle(&write.change.object));
            }
        }
        Ok(())
    }

    pub async fn selection(&mut self, name: &'a str) -> Result<Selection<'a>> {
        let selection = self.watch(name).await.map_err(Fault::blameless)?;
        self.session.watches.catch_up(&[selection.stream]).await?;
        Ok(selection)
    }

    pub async fn selections(&mut self, names: &'a [String]) -> Result<Vec<Selection<'a>>> {
        let mut selections = Vec::new();
        for name in names {
            selections.push(self.watch(name).await.map_err(Fault::blameless)?);
        }
        self.session
            .watches
            .catch_up(&streams_of(&selections))
            .await?;
        Ok(selections)
    }

    pub async fn events(&mut self, name: &'a str, wanted: &'a Event) -> Result<EventCounter<'a>> {
        let selection = self.watch(name).await.map_err(Fault::blameless)?;
        let stream = self.watch_events(&selection).await?;
        let events = EventCounter::new(wanted, selection, stream);
        self.session.watches.catch_up(&events.streams()).await?;
        Ok(events)
    }

    /// What a name selects, once it selects anything.
    pub async fn targets(&mut self, name: &'a str, within: Duration) -> Result<Vec<Handle>, Halt> {
        let mut selection = self.selection(name).await?;
        let watches = &self.session.watches;
        let exists = |log: &Log| {
            selection.move_to_end(log);
            !selection.is_empty()
        };
        if !watches.wait_until(within, exists).await? {
            let message = format!("{name} did not exist within {}", format_duration(within));
            return Err(Judgement::failed(message).into());
        }
        let collection = watches.collection(selection.stream);
        Ok(selection
            .objects()
            .map(|object| collection.handle(object))
            .collect())
    }

    /// The result in place of a pass, if an assertion on a state could not have failed.
    pub async fn doubt(
        &mut self,
        expectation: &'a Expectation,
        claim: Claim,
    ) -> Result<Option<Judgement>> {
        let Selection {
            selector, stream, ..
        } = self.watch(&expectation.object).await?;
        let Session { api, watches, .. } = &*self.session;
        let schemas = api.schemas(&selector.api_version).await;
        let mut absent_namespace = None;
        if let (Some(0), Some(namespace)) =
            (expectation.count, &watches.collection(stream).namespace)
        {
            let namespaces = api.collection("v1", "Namespace", None).await?;
            // Whoever may not read a namespace has been given one that exists.
            let is_absent = namespaces
                .get(namespace)
                .await
                .is_ok_and(|stored| stored.is_none());
            absent_namespace = is_absent.then_some(namespace.as_str());
        }
        let log = watches.log();
        let seen = Seen {
            selector,
            shape: Shape::of_kind(&schemas, &selector.api_version, &selector.kind),
            states: log
                .of_stream(stream)
                .map(|change| &*change.object)
                .collect(),
            absent_namespace,
        };
        Ok(doubt_of_states(expectation, claim, &seen))
    }

    /// The one way to a selection that does not wait for the log to catch up.
    pub async fn watch(&mut self, name: &'a str) -> Result<Selection<'a>> {
        let selector = self.scenario.selector(name)?;
        let collection = self.collection(selector).await?;
        let stream = self.session.watches.start(collection).await?;
        Ok(Selection::new(name, selector, stream))
    }

    async fn collection(&self, selector: &Selector) -> Result<Collection> {
        let namespace = selector.namespace.as_deref();
        let namespace = namespace.unwrap_or(self.scenario.namespace());
        let api = &self.session.api;
        api.collection(&selector.api_version, &selector.kind, Some(namespace))
            .await
    }

    /// Events about objects with no namespace go to `default` or to `kube-system`, so all are watched.
    async fn watch_events(&mut self, selection: &Selection<'_>) -> Result<Stream> {
        let collection = self.session.watches.collection(selection.stream);
        let namespace = collection.namespace.clone();
        self.session
            .watch("v1", "Event", namespace.as_deref())
            .await
    }
}
