//! What a shell script goes on to run, as far as that can be told without running it.

mod certain;
mod commands;
mod handoff;
mod likely;
mod names;
mod word;

pub use handoff::Handoff;
pub use names::{is_built_in, is_shell};
pub use word::Word;

pub fn handoff(script: &str) -> Option<Handoff> {
    certain::handoff(script).or_else(|| likely::handoff(script))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The certainty, then the folders and the words with `|` between them.
    fn summary(script: &str) -> Option<String> {
        let handoff = handoff(script)?;
        let certainty = if handoff.is_certain {
            "certain"
        } else {
            "likely"
        };
        let mut parts: Vec<&str> = handoff.folders.iter().map(String::as_str).collect();
        parts.extend(handoff.words.iter().map(|word| match word {
            Word::Text(text) => text.as_str(),
            Word::Arguments => "@",
            Word::Open(_) => "?",
        }));
        Some(format!("{certainty} {}", parts.join("|")))
    }

    #[test]
    fn a_plain_script_is_followed_with_certainty() {
        for (script, expected) in [
            ("exec /app --port $PORT", "certain /app|--port|?"),
            ("/app 'a b' \\\n c 2>&1", "certain /app|a b|c"),
            ("cd /srv && A=1 exec ./run >log", "certain /srv|./run"),
            (
                "#!/bin/sh\nset -euo pipefail\necho \"hi $USER\" >&2\nexport A=$B\nexec \"$@\"\n",
                "certain @",
            ),
        ] {
            assert_eq!(summary(script).as_deref(), Some(expected), "{script}");
        }
    }

    #[test]
    fn after_anything_that_could_change_the_outcome_it_is_only_likely() {
        for (script, expected) in [
            ("migrate && exec /app", "likely /app"),
            ("mkdir /x\nexec /app \\\n  --flag", "likely /app|--flag"),
            ("echo x >/app\nexec /app", "likely /app"),
            ("export LD_LIBRARY_PATH=/x\nexec \"$@\"", "likely @"),
            ("if [ -f a ]; then\n  exec \"$@\"\nfi\n", "likely @"),
        ] {
            assert_eq!(summary(script).as_deref(), Some(expected), "{script}");
        }
    }

    #[test]
    fn what_depends_on_the_run_is_not_followed() {
        for script in [
            "echo done",
            "$APP serve",
            "a | b",
            "/app &",
            "[ -x /a ] || /b",
            "shift\nexec \"$@\"",
            "PATH=/opt:$PATH\nexec app",
            "case $(uname -m) in\nx86_64) exec /a;;\n*) exec /b;;\nesac",
            "if test a; then\n  exec /a\nelse\n  exec /b\nfi",
            "exec 'unclosed",
        ] {
            assert_eq!(summary(script), None, "{script}");
        }
    }
}
