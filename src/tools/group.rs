//! A process group that ends with the wait for it, and with relproof however that ends.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// Its input is a pipe that only relproof holds, so the read ends when relproof does.
const WATCHDOG: &str = "read _; kill -s KILL 0";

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
        let watchdog = start_watchdog().ok();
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

fn start_watchdog() -> std::io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", WATCHDOG])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

fn pid_of(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
