//! One child process: no shell, no terminal, bounded output, and never outliving the wait for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::text::{clip, without_url_secrets};

const MOST_OUTPUT: u64 = 64 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// What a child needs in order to find its own tools, the Docker daemon and the network. None of it opens a cloud.
const HARMLESS_VARIABLES: [&str; 10] = [
    "PATH",
    "TMPDIR",
    "LANG",
    "USER",
    "XDG_RUNTIME_DIR",
    "SSL_CERT_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "TZ",
];

#[derive(Debug, Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// What to tell a user who does not have it.
    pub remedy: &'static str,
}

impl Program {
    pub fn run<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Run {
        Run::new(self.name.as_ref(), self.remedy).args(args)
    }
}

pub struct Run {
    command: Command,
    name: String,
    remedy: &'static str,
    timeout: Duration,
}

#[derive(Debug)]
pub struct Finished {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// The end of what it said, on one line.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        };
        let lines: Vec<&str> = said
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        match (&lines[lines.len().saturating_sub(6)..], self.code) {
            ([], Some(code)) => format!("exit status {code}"),
            ([], None) => "killed by a signal".into(),
            (last, _) => clip(&without_url_secrets(&last.join(" ")), 900),
        }
    }
}

impl Run {
    pub fn new(program: &OsStr, remedy: &'static str) -> Self {
        let mut command = Command::new(program);
        // In a group of its own, Ctrl-C reaches relproof alone, which then ends its children in order.
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .kill_on_drop(true);
        Self {
            command,
            name: program.to_string_lossy().into_owned(),
            remedy,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    #[must_use]
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    #[must_use]
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    #[must_use]
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    #[must_use]
    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Gives the child a home of its own, and of the user's variables only the harmless ones and those in `also`.
    #[must_use]
    pub fn isolated(mut self, home: &Path, also: &[&str]) -> Self {
        let is_kept = |name: &OsStr| {
            let name = name.to_string_lossy().to_uppercase();
            let matches =
                |kept: &&str| name == *kept || kept.ends_with('_') && name.starts_with(kept);
            HARMLESS_VARIABLES.iter().chain(also).any(matches)
        };
        self.command
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| is_kept(name)))
            .env("HOME", home);
        self
    }

    /// Undoes `isolated`.
    #[must_use]
    pub fn inheriting(mut self) -> Self {
        self.command.envs(std::env::vars_os());
        self
    }

    #[must_use]
    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    #[must_use]
    pub fn writing(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Waits for the child, whatever its exit status.
    pub async fn finish(mut self, stop: &Stop) -> Result<Finished> {
        stop.check()?;
        let name = &self.name;
        let mut child = self.command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Fault::unknown(format!("{name} is not on PATH")).remedy(self.remedy)
            }
            _ => Fault::unknown(format!("cannot run {name}: {error}")).remedy(self.remedy),
        })?;
        let group = Group(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
        let (stdout, stderr) = (capture(child.stdout.take()), capture(child.stderr.take()));
        let status = async {
            let status = child.wait().await;
            // What it left running would hold the pipes open.
            drop(group);
            status
        };
        let waited = tokio::time::timeout(self.timeout, async {
            tokio::try_join!(status, stdout, stderr)
        });
        let (status, stdout, stderr) = stop
            .guard(async {
                let late = format!(
                    "{name} did not finish in {}",
                    humantime::format_duration(self.timeout)
                );
                waited
                    .await
                    .map_err(|_| Fault::unknown(late))?
                    .map_err(|error| Fault::unknown(format!("{name}: {error}")))
            })
            .await?;
        Ok(Finished {
            code: status.code(),
            stdout,
            stderr,
        })
    }

    /// The child's standard output, if it succeeds.
    pub async fn output(self, stop: &Stop) -> Result<String> {
        let name = self.name.clone();
        let finished = self.finish(stop).await?;
        if finished.succeeded() {
            Ok(finished.stdout)
        } else {
            Err(Fault::unknown(finished.complaint()).about(name))
        }
    }
}

/// Kills the child's whole process group when the wait ends or is abandoned.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // An error means that the group is already empty.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

async fn capture(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(MOST_OUTPUT + 1).read_to_end(&mut bytes).await? as u64 > MOST_OUTPUT
    {
        return Err(io::Error::other("it printed more than 64 MiB"));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SH: Program = Program {
        name: "sh",
        remedy: "",
    };

    #[tokio::test]
    async fn a_missing_program_names_its_remedy() {
        let absent = Program {
            name: "relproof-no-such-program",
            remedy: "Install it.",
        };
        let fault = absent.run(["x"]).output(&Stop::never()).await.unwrap_err();
        assert_eq!(
            fault.to_string(),
            "relproof-no-such-program is not on PATH\nInstall it."
        );
    }

    #[tokio::test]
    async fn a_child_that_hangs_is_given_up_on() {
        let run = SH
            .run(["-c", "sleep 600"])
            .timeout(Duration::from_millis(50));
        assert_eq!(
            run.output(&Stop::never()).await.unwrap_err().message,
            "sh did not finish in 50ms"
        );
    }

    #[tokio::test]
    async fn what_a_child_leaves_running_does_not_hold_the_wait() {
        assert_eq!(
            SH.run(["-c", "sleep 600 & echo done"])
                .output(&Stop::never())
                .await
                .unwrap(),
            "done\n"
        );
    }

    #[tokio::test]
    async fn an_isolated_child_sees_none_of_the_users_variables() {
        let run = SH
            .run(["-c", "echo $HOME $CARGO_PKG_NAME"])
            .isolated(Path::new("/elsewhere"), &[]);
        assert_eq!(run.output(&Stop::never()).await.unwrap(), "/elsewhere\n");
    }
}
