//! Assertions over time. Each judges every state in the log, so one that lasts a millisecond counts.

use std::time::Duration;

use humantime::format_duration;
use tokio::time::{Instant, sleep};

use super::api::title;
use super::matching::{View, differences};
use super::scenario::format::{Expectation, Stillness, Wait};
use super::scenario::{self, Act};
use super::steps::Runner;
use super::watch::{Log, Verb};
use super::{Halt, halt};
use crate::fault::Fault;
use crate::report::Judgement;
use crate::text::{count, list};

fn selects_nothing(name: &str) -> Judgement {
    Judgement::unknown(format!(
        "{name} selects nothing, so there was nothing to assert this of"
    ))
    .remedy("Check its name, namespace and labels, or first wait for it with `eventually`.")
}

impl<'a> Runner<'a> {
    pub async fn assert(&self, act: Act<'a>) -> Result<(), Halt> {
        let mut views = Vec::new();
        for name in act.objects() {
            views.push(self.view(name).await.map_err(Fault::blameless)?);
        }
        let events = match act {
            Act::Eventually(it) | Act::Never(it) | Act::Exactly(it) if it.event.is_some() => {
                Some(self.events(&views[0]).await?)
            }
            _ => None,
        };
        let streams: Vec<usize> = views.iter().map(|view| view.stream).chain(events).collect();
        // What earlier steps wrote must be in the log before anything is read from it.
        self.session.watches.catch_up(&streams).await?;
        let view = views[0].clone();
        match (act, events) {
            (Act::Eventually(it), Some(events)) => {
                self.eventually_event(it, view, events, &streams).await
            }
            (Act::Eventually(it), None) => self.eventually(it, view, &streams).await,
            (Act::Never(it) | Act::Exactly(it), Some(events)) => {
                self.count_events(act, it, view, events, &streams).await
            }
            (Act::Always(it) | Act::Never(it), _) => self.hold_state(act, it, view, &streams).await,
            (Act::Unchanged(it), _) => self.unchanged(act, it, views, &streams).await,
            (Act::Quiet(it), _) => self.quiet(it, views, &streams).await,
            (Act::Recreated(it), _) => self.recreated(it, view, &streams).await,
            (Act::Gone(it), _) => self.gone(it, view, &streams).await,
            _ => Err(Fault::unknown("this step is not an assertion").into()),
        }
    }

    /// Whether `holds` came true in time. A "no" stands only once the log has caught up.
    async fn comes_true(
        &self,
        within: Duration,
        streams: &[usize],
        mut holds: impl FnMut(&Log) -> bool,
    ) -> Result<bool, Halt> {
        let watches = self.session.watches;
        if watches
            .until(Some(Instant::now() + within), |log| {
                holds(log).then_some(())
            })
            .await?
            .is_some()
        {
            return Ok(true);
        }
        watches.catch_up(streams).await?;
        Ok(holds(&watches.log()))
    }

    /// Runs the assertion's steps and waits out its time, ending at the first violation.
    async fn throughout(
        &self,
        act: Act<'a>,
        streams: &[usize],
        mut violation: impl FnMut(&Log) -> Option<Judgement>,
    ) -> Result<(), Halt> {
        let (watches, (steps, time)) = (self.session.watches, act.span().unwrap_or_default());
        let span = async {
            self.run_all(steps).await?;
            sleep(scenario::time(time, Duration::ZERO)).await;
            Ok::<_, Halt>(watches.catch_up(streams).await?)
        };
        let found = tokio::select! {
            biased;
            found = watches.until(None, &mut violation) => Some(found?),
            done = span => done.map(|()| None)?,
        };
        found
            .unwrap_or_else(|| violation(&watches.log()))
            .map_or(Ok(()), halt)
    }

    async fn eventually(
        &self,
        it: &Expectation,
        mut view: View<'_>,
        streams: &[usize],
    ) -> Result<(), Halt> {
        let (within, cursor) = (self.within(it.within.as_ref()), self.cursor.get());
        view.skip(&self.session.watches.log().changes[..cursor]);
        let mut found_at = cursor;
        // A state from before the cursor counts only if it is still the current one.
        let holds = |log: &Log| {
            while view.step(&log.changes).is_some() {
                if it.holds_for_all(&view) {
                    found_at = view.position;
                    return true;
                }
            }
            it.holds_for_all(&view)
        };
        if self.comes_true(within, streams, holds).await? {
            self.cursor.set(found_at);
            return Ok(());
        }
        let finding = Judgement::failed(format!(
            "{} was not as expected within {}",
            it.object,
            format_duration(within)
        ));
        halt(finding.contrast(it.describe(&view.selector.kind), it.observe(&view)))
    }

    async fn eventually_event(
        &self,
        it: &Expectation,
        mut view: View<'_>,
        events: usize,
        streams: &[usize],
    ) -> Result<(), Halt> {
        let (within, start) = (self.within(it.within.as_ref()), self.last_action.get());
        let holds = |log: &Log| {
            view.skip(&log.changes);
            it.event
                .iter()
                .any(|event| event.occurrences(&log.changes, events, start, &view) > 0)
        };
        if self.comes_true(within, streams, holds).await? {
            return Ok(());
        }
        halt(
            Judgement::failed(format!(
                "{} had no such event within {}",
                it.object,
                format_duration(within)
            ))
            .contrast(it.describe(""), "none"),
        )
    }

    async fn count_events(
        &self,
        act: Act<'a>,
        it: &Expectation,
        mut view: View<'_>,
        events: usize,
        streams: &[usize],
    ) -> Result<(), Halt> {
        let (start, wanted, mut seen) = (
            self.session.watches.log().changes.len(),
            it.times.unwrap_or(0),
            0,
        );
        let wrong = |seen: u64| {
            let times = |number: u64| count(number as usize, "time");
            Judgement::failed(format!(
                "{} had {} {}",
                it.object,
                it.describe(""),
                times(seen)
            ))
            .contrast(times(wanted), times(seen))
        };
        let too_many = |log: &Log| {
            view.skip(&log.changes);
            seen = it
                .event
                .iter()
                .map(|event| event.occurrences(&log.changes, events, start, &view))
                .sum();
            (seen > wanted).then(|| wrong(seen))
        };
        self.throughout(act, streams, too_many).await?;
        match () {
            () if view.known.is_empty() => halt(selects_nothing(&it.object)),
            () if seen < wanted => halt(wrong(seen)),
            () => Ok(()),
        }
    }

    async fn hold_state(
        &self,
        act: Act<'a>,
        it: &Expectation,
        mut view: View<'_>,
        streams: &[usize],
    ) -> Result<(), Halt> {
        let is_never = matches!(act, Act::Never(_));
        view.skip(&self.session.watches.log().changes);
        let mut has_selected = false;
        let violation = |log: &Log| loop {
            has_selected |= !view.objects.is_empty();
            if if is_never {
                it.holds_for_any(&view)
            } else {
                !it.holds_for_all(&view)
            } {
                let (message, word) = if is_never {
                    ("was in a state that it must never be in", "never")
                } else {
                    ("was not as it must always be", "always")
                };
                let expected = format!("{word}: {}", it.describe(&view.selector.kind));
                return Some(
                    Judgement::failed(format!("{} {message}", it.object))
                        .contrast(expected, it.observe(&view)),
                );
            }
            view.step(&log.changes)?;
        };
        self.throughout(act, streams, violation).await?;
        if is_never && !has_selected {
            halt(selects_nothing(&it.object))
        } else {
            Ok(())
        }
    }

    /// Moves the views to the end of the log, where each has to select something.
    fn settle_views(&self, it: &Stillness, views: &mut [View]) -> Result<(), Halt> {
        views
            .iter_mut()
            .for_each(|view| view.skip(&self.session.watches.log().changes));
        views
            .iter()
            .zip(&it.objects)
            .find(|(view, _)| view.objects.is_empty())
            .map_or(Ok(()), |(_, name)| halt(selects_nothing(name)))
    }

    async fn unchanged(
        &self,
        act: Act<'a>,
        it: &Stillness,
        mut views: Vec<View<'_>>,
        streams: &[usize],
    ) -> Result<(), Halt> {
        self.settle_views(it, &mut views)?;
        let violation = |log: &Log| {
            views.iter_mut().find_map(|view| {
                let before = view.objects.clone();
                let change = view.step(&log.changes)?;
                let found = match (change.verb, before.get(change.uid())) {
                    (Verb::Deleted, _) => "it was deleted".into(),
                    (_, None) => "it appeared".into(),
                    (_, Some(before)) => Some(list(differences(before, &change.object)))
                        .filter(|text| !text.is_empty())
                        .unwrap_or_else(|| "a new resourceVersion".into()),
                };
                Some(
                    Judgement::failed(format!("{} was written", title(&change.object)))
                        .contrast("no write at all", found),
                )
            })
        };
        self.throughout(act, streams, violation).await
    }

    async fn quiet(
        &self,
        it: &Stillness,
        mut views: Vec<View<'_>>,
        streams: &[usize],
    ) -> Result<(), Halt> {
        self.settle_views(it, &mut views)?;
        let (stillness, within) = (
            scenario::time(it.time.as_ref(), Duration::ZERO),
            self.within(None),
        );
        let (end, mut writes) = (Instant::now() + within, 0);
        while self
            .comes_true(stillness, streams, |log| {
                views
                    .iter_mut()
                    .any(|view| view.step(&log.changes).is_some())
            })
            .await?
        {
            writes += 1;
            if Instant::now() > end {
                let finding = Judgement::failed(format!("{} never went quiet", list(&it.objects)));
                return halt(finding.contrast(
                    format!("no write for {}", format_duration(stillness)),
                    format!("{} in {}", count(writes, "write"), format_duration(within)),
                ));
            }
        }
        Ok(())
    }

    async fn recreated(
        &self,
        it: &Wait,
        mut view: View<'_>,
        streams: &[usize],
    ) -> Result<(), Halt> {
        let (within, old) = (
            self.within(it.within.as_ref()),
            self.remembered
                .borrow()
                .get(it.object.as_str())
                .cloned()
                .unwrap_or_default(),
        );
        let holds = |log: &Log| {
            view.skip(&log.changes);
            !view.objects.is_empty()
                && view.objects.iter().all(|(uid, object)| {
                    !old.contains(uid) && object["metadata"]["deletionTimestamp"].is_null()
                })
        };
        if self.comes_true(within, streams, holds).await? {
            return Ok(());
        }
        let found = if view.objects.is_empty() {
            "no such object".into()
        } else {
            format!("the UID {}", list(view.objects.keys()))
        };
        let finding = Judgement::failed(format!(
            "{} was not recreated within {}",
            it.object,
            format_duration(within)
        ));
        halt(finding.contrast(format!("a UID other than {}", list(old)), found))
    }

    async fn gone(&self, it: &Wait, mut view: View<'_>, streams: &[usize]) -> Result<(), Halt> {
        let within = self.within(it.within.as_ref());
        let holds = |log: &Log| {
            view.skip(&log.changes);
            view.objects.is_empty()
        };
        match self.comes_true(within, streams, holds).await? {
            true if view.known.is_empty() => halt(selects_nothing(&it.object)),
            true => Ok(()),
            false => {
                let finding = Judgement::failed(format!(
                    "{} was still there after {}",
                    it.object,
                    format_duration(within)
                ));
                halt(finding.contrast(
                    "no such object",
                    list(view.objects.values().map(|object| title(object))),
                ))
            }
        }
    }
}
