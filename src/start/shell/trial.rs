//! A script by itself, for tests and the fuzzer.

use super::{Invocation, walk};
use crate::limits::Limits;
use crate::oci::{self, Platform};
use crate::rootfs::Rootfs;
use crate::start::launch::Launch;
use crate::start::process::Process;

/// The words of each program that it may end by running, in an image that has no files. `None` if
/// it cannot be followed.
pub fn programs_run_by(text: &str, args: &[&str]) -> Option<Vec<Vec<Option<String>>>> {
    let rootfs = Rootfs::new(&[], &Limits::default()).ok()?;
    let launch = Launch::of_image(&oci::Process::default());
    let platform = Platform::new("linux", "amd64", "");
    let args: Vec<_> = args.iter().map(|word| Some((*word).to_owned())).collect();
    let invocation = Invocation {
        text,
        name: Some("start"),
        args: &args,
        shell: "bash",
    };
    let walked = walk(&Process::new(&launch, &rootfs, &platform), &invocation).ok()?;
    Some(walked.endings.into_iter().map(|run| run.argv).collect())
}
