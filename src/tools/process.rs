//! One child process: no shell, no terminal, bounded output, and never outliving the wait for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use super::group::ProcessGroup;
use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::text::{clip, without_url_secrets};

const MOST_OUTPUT_MIB: u64 = 64;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const COMPLAINT_LINES: usize = 6;
const LONGEST_COMPLAINT: usize = 900;

/// What a child needs in order to find its own tools, the Docker daemon and the network. None of
/// it opens a cloud. A name that ends in `_` is a prefix.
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

/// A child that has yet to be started.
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
        if lines.is_empty() {
            return match self.code {
                Some(code) => format!("exit status {code}"),
                None => "killed by a signal".into(),
            };
        }
        let last_lines = lines[lines.len().saturating_sub(COMPLAINT_LINES)..].join(" ");
        clip(&without_url_secrets(&last_lines), LONGEST_COMPLAINT)
    }
}

impl Run {
    /// `remedy` is what to tell a user who does not have the program.
    pub fn new(program: &OsStr, remedy: &'static str) -> Self {
        let mut command = Command::new(program);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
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

    /// Gives the child a home of its own, and of the user's variables only the harmless ones and
    /// those in `also`.
    #[must_use]
    pub fn isolated(mut self, home: &Path, also: &[&str]) -> Self {
        let is_kept = |name: &OsStr| {
            let name = name.to_string_lossy().to_uppercase();
            let mut patterns = HARMLESS_VARIABLES.iter().chain(also);
            patterns.any(|pattern| is_variable(&name, pattern))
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

    /// Sends its standard output to a file, with no bound.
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
        let (child, group) = self.spawn()?;
        // Boxed, since this large future would otherwise be part of every caller's, on the stack.
        stop.guard(Box::pin(self.wait(child, group))).await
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

    fn spawn(&mut self) -> Result<(Child, ProcessGroup)> {
        let name = &self.name;
        ProcessGroup::spawn(&mut self.command).map_err(|error| {
            let message = match error.kind() {
                io::ErrorKind::NotFound => format!("{name} is not on PATH"),
                _ => format!("cannot run {name}: {error}"),
            };
            Fault::unknown(message).remedy(self.remedy)
        })
    }

    async fn wait(&self, child: Child, group: ProcessGroup) -> Result<Finished> {
        match tokio::time::timeout(self.timeout, collect(child, group)).await {
            Ok(Ok(finished)) => Ok(finished),
            Ok(Err(error)) => Err(Fault::unknown(error.to_string()).about(&self.name)),
            Err(_) => {
                let timeout = humantime::format_duration(self.timeout);
                let message = format!("{} did not finish in {timeout}", self.name);
                Err(Fault::unknown(message))
            }
        }
    }
}

/// Makes a path absolute, which also keeps it from being read as an option.
pub fn path_argument(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .map_err(|error| Fault::unknown(error.to_string()).about(path.display()))
}

fn is_variable(name: &str, pattern: &str) -> bool {
    if pattern.ends_with('_') {
        name.starts_with(pattern)
    } else {
        name == pattern
    }
}

/// Reads both pipes while the child runs, so that it never blocks on a full one.
async fn collect(mut child: Child, group: ProcessGroup) -> io::Result<Finished> {
    let stdout = capture(child.stdout.take());
    let stderr = capture(child.stderr.take());
    let status = async {
        let status = child.wait().await;
        // What it left running would hold the pipes open.
        drop(group);
        status
    };
    let (status, stdout, stderr) = tokio::try_join!(status, stdout, stderr)?;
    Ok(Finished {
        code: status.code(),
        stdout,
        stderr,
    })
}

async fn capture(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let Some(pipe) = pipe else {
        return Ok(String::new());
    };
    let most_bytes = MOST_OUTPUT_MIB << 20;
    let mut bytes = Vec::new();
    pipe.take(most_bytes + 1).read_to_end(&mut bytes).await?;
    if bytes.len() as u64 > most_bytes {
        let message = format!("it printed more than {MOST_OUTPUT_MIB} MiB");
        return Err(io::Error::other(message));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Run {
        Run::new("sh".as_ref(), "").args(["-c", script])
    }

    #[tokio::test]
    async fn a_missing_program_names_its_remedy() {
        let absent = Run::new("relproof-no-such-program".as_ref(), "Install it.");
        let fault = absent.output(&Stop::never()).await.unwrap_err();
        assert_eq!(
            fault.to_string(),
            "relproof-no-such-program is not on PATH\nInstall it."
        );
    }

    #[tokio::test]
    async fn a_child_that_hangs_is_given_up_on() {
        let run = shell("sleep 600").timeout(Duration::from_millis(50));
        assert_eq!(
            run.output(&Stop::never()).await.unwrap_err().message,
            "sh did not finish in 50ms"
        );
    }

    #[tokio::test]
    async fn what_a_child_leaves_running_does_not_hold_the_wait() {
        assert_eq!(
            shell("sleep 600 & echo done")
                .output(&Stop::never())
                .await
                .unwrap(),
            "done\n"
        );
    }

    #[tokio::test]
    async fn an_isolated_child_sees_none_of_the_users_variables() {
        let run = shell("echo $HOME $CARGO_PKG_NAME").isolated(Path::new("/elsewhere"), &[]);
        assert_eq!(run.output(&Stop::never()).await.unwrap(), "/elsewhere\n");
    }
}
