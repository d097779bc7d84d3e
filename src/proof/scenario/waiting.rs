//! Giving an assertion the log as it grows, and its time. The judging is not done here.

use std::time::Duration;

use humantime::format_duration;
use tokio::time::Instant;

use super::goals::Goal;
use super::selection::{Selection, next_write_to_any, start_from_now, streams_of};
use crate::fault::Result;
use crate::proof::cluster::{Log, Stream, Watches};
use crate::proof::halt::{Halt, halt_if_any};
use crate::report::Judgement;
use crate::text::{count, list};

pub async fn reach(goal: &mut impl Goal, within: Duration, watches: &Watches) -> Result<(), Halt> {
    let streams = goal.streams();
    if comes_true(watches, &streams, within, |log| goal.is_reached(log)).await? {
        halt_if_any(goal.doubt())
    } else {
        Err(goal.missed(within).into())
    }
}

/// `quiet`: waits for `quiet_time` to go by with no write to any of the selections.
pub async fn until_quiet(
    mut selections: Vec<Selection<'_>>,
    quiet_time: Duration,
    within: Duration,
    watches: &Watches,
) -> Result<(), Halt> {
    start_from_now(&mut selections, &watches.log())?;
    let streams = streams_of(&selections);
    let deadline = Instant::now() + within;
    let mut writes = 0;
    loop {
        let is_written = |log: &Log| next_write_to_any(&mut selections, log).is_some();
        if !comes_true(watches, &streams, quiet_time, is_written).await? {
            return Ok(());
        }
        writes += 1;
        if Instant::now() > deadline {
            break;
        }
    }
    let names = list(selections.iter().map(|selection| selection.name));
    let expected = format!("no write for {}", format_duration(quiet_time));
    let found = format!("{} in {}", count(writes, "write"), format_duration(within));
    let failure = Judgement::failed(format!("{names} never went quiet"));
    Err(failure.contrast(expected, found).into())
}

/// Whether `holds` came true in time. A "no" stands only once the log has caught up.
async fn comes_true(
    watches: &Watches,
    streams: &[Stream],
    within: Duration,
    mut holds: impl FnMut(&Log) -> bool,
) -> Result<bool> {
    if watches.wait_until(within, &mut holds).await? {
        return Ok(true);
    }
    watches.catch_up(streams).await?;
    Ok(holds(&watches.log()))
}
