//! Errors in the log of a container that is ready, but cannot do its work. No I/O.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::text::regex;

/// What client-go and controller-runtime say while they cannot watch a kind. A controller gives up
/// on that after minutes, long after a proof has ended.
static CANNOT_WATCH: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i)no matches for (kind|/?[a-z])|could not find the requested resource\
         |if kind is a CRD|(failed|unable) to (watch|list) \\*?(v[0-9]|unstructured|[a-z.]*/v[0-9])\
         |caches? to (sync|be synced).*(timed out|deadline)|(failed to wait|timed out waiting) for .*caches?\
         |unable to retrieve the complete list of server APIs",
    )
});
static HARMLESS_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^I[0-9]{4} |\b(INFO|INF|DEBUG|DBG)\b|(?i:level"?[=:] ?"?(info|debug))"#)
});
/// Times, counts and ids, which differ between repeats of one error.
static VARYING: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9a-f-]{8,}|[0-9]+"));

/// The first such error to come twice.
pub fn repeated_error(log: &str) -> Option<&str> {
    let mut counts = HashMap::new();
    let is_error = |line: &&str| CANNOT_WATCH.is_match(line) && !HARMLESS_LEVEL.is_match(line);
    log.lines().filter(is_error).find(|line| {
        let count = counts.entry(VARYING.replace_all(line, "")).or_insert(0);
        *count += 1;
        *count > 1
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn twice(line: &str) -> String {
        format!(
            "{}\nother\n{}\n",
            line.replace('#', "1"),
            line.replace('#', "2")
        )
    }

    #[test]
    fn an_error_of_a_watch_counts_once_it_is_repeated() {
        for line in [
            r#"2026-01-01T00:00:0#Z ERROR source.Kind {"error": "no matches for kind \"HTTPRoute\""}"#,
            "E0101 00:00:0#.000 1 reflector.go:158] Failed to watch *v1.Pod: pods is forbidden",
            "level=error attempt=# the server could not find the requested resource",
        ] {
            let log = twice(line);
            assert_eq!(repeated_error(&log), Some(line.replace('#', "2").as_str()));
            assert_eq!(repeated_error(line), None);
        }
    }

    #[test]
    fn a_look_for_optional_kinds_and_other_errors_do_not() {
        for log in [
            twice(r#"{"level":"info","ts":#,"msg":"skipping: no matches for kind Route"}"#),
            twice("I0101 00:00:0#.000 1 main.go:1] no matches for kind Route"),
            twice("ERROR # the object has been modified"),
            "no matches for kind Route\nno matches for kind Certificate".into(),
        ] {
            assert_eq!(repeated_error(&log), None, "{log}");
        }
    }
}
