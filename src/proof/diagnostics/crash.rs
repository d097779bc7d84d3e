//! The last words of a container that crashed, put into the result about it. No I/O.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::collect::PREVIOUS_RUN;
use crate::proof::halt::Halt;
use crate::text::clip;

const LINES_SHOWN: usize = 10;
const LONGEST_LINE: usize = 200;
/// The kubelet gives this as the log of a container that has been removed.
const NO_LOG: &str = "unable to retrieve container logs";

/// `logs` have been censored, which must come before a line is cut.
pub fn quote_crash(halt: &mut Halt, logs: &BTreeMap<String, String>) {
    let Some(name) = &halt.crash_log else {
        return;
    };
    // Once it has been restarted, the run that crashed is the previous one.
    let runs = [format!("{name}{PREVIOUS_RUN}"), name.clone()];
    let mut read = runs.iter().filter_map(|run| logs.get(run));
    let Some(log) = read.find(|log| !log.starts_with(NO_LOG)) else {
        return;
    };
    let lines = log.lines().filter(|line| !line.trim().is_empty());
    let found = halt.judgement.found.get_or_insert_default();
    for line in lines.tail(LINES_SHOWN) {
        *found += &format!("\n{}", clip(line, LONGEST_LINE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Judgement;

    fn found(logs: &[(&str, &str)]) -> String {
        let failure = Judgement::failed("it ended").contrast("no restart", "exit status 1");
        let mut halt = Halt::from(failure).with_crash_log(Some("pod.app".into()));
        let logs = logs.iter().map(|&(name, log)| (name.into(), log.into()));
        quote_crash(&mut halt, &logs.collect());
        halt.judgement.found.unwrap()
    }

    #[test]
    fn the_run_that_crashed_is_quoted() {
        let present = ("pod.app", "starting\n");
        let other = ("pod.sidecar", "fine");
        assert_eq!(found(&[other]), "exit status 1");
        assert_eq!(found(&[present, other]), "exit status 1\nstarting");
        let previous = ("pod.app.previous", "starting\n\npanic\n");
        assert_eq!(
            found(&[present, previous]),
            "exit status 1\nstarting\npanic"
        );
        let removed = ("pod.app.previous", NO_LOG);
        assert_eq!(found(&[present, removed]), "exit status 1\nstarting");
    }

    #[test]
    fn only_the_start_of_the_last_lines_is_quoted() {
        let log = (1..=50).map(|number| format!("{number:<999}")).join("\n");
        let found = found(&[("pod.app", &log)]);
        let lines: Vec<&str> = found.lines().skip(1).collect();
        assert_eq!(lines.len(), LINES_SHOWN);
        assert_eq!(lines[LINES_SHOWN - 1], format!("{:<LONGEST_LINE$}…", 50));
    }
}
