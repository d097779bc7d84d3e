//! Ending what relproof has started, however relproof itself ends.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// All that is in it is killed when this is dropped. Ctrl-C does not reach it, so that relproof
/// can end its children in order.
pub struct ProcessGroup {
    leader: Option<Pid>,
    /// Kills the group after SIGKILL, which leaves relproof no time to. `None` with no `/bin/sh`.
    _watchdog: Option<Child>,
}

impl ProcessGroup {
    /// Starts the command in a new group.
    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Self)> {
        let watchdog = watchdog("read _; kill -s KILL 0").env_clear().spawn().ok();
        let mut group = Self {
            leader: watchdog.as_ref().and_then(pid_of),
            _watchdog: watchdog,
        };
        let child = command.process_group(Pid::as_raw(group.leader)).spawn()?;
        group.leader = group.leader.or(pid_of(&child));
        Ok((child, group))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            // An error means that the group is already empty.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Runs relproof with some arguments if this process dies before it is dropped.
pub struct LastWill {
    _watchdog: Option<Child>,
}

impl LastWill {
    pub fn new(arguments: &[&str]) -> Self {
        // The pause lets this process's locks go.
        let mut watchdog = watchdog(r#"read _; sleep 2; exec "$0" "$@""#);
        let started = std::env::current_exe()
            .and_then(|relproof| watchdog.arg(relproof).args(arguments).spawn());
        Self {
            _watchdog: started.ok(),
        }
    }
}

/// Its input is a pipe that only relproof holds, so a `read` in the script ends when relproof does.
fn watchdog(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", script])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .kill_on_drop(true);
    command
}

fn pid_of(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
