//! Why a process cannot get at a file, put into words.

use super::problem::{Problem, Trouble};
use crate::rootfs::{Found, Inode, Miss, Permission, Viewer};
use crate::text::list;

/// `subject` is what the message calls the file at `path`. `None` where the image cannot tell.
pub fn explain_miss(viewer: &Viewer, path: &str, subject: &str, miss: Miss) -> Option<Problem> {
    let detail = match miss {
        Miss::Supplied => return None,
        Miss::Denied(folder) => return Some(closed_folder(viewer, path, subject, &folder)),
        Miss::Absent {
            path: end,
            link: Some(link),
        } => format!(": the link {link} leads to {end}, which is not there"),
        Miss::Absent { link: None, .. } => String::new(),
        Miss::NotAFolder(file) => format!(": {file} is not a folder"),
        Miss::Loop => ": its symbolic links run in a loop".into(),
    };
    let message = format!("{subject} does not exist{detail}");
    let remedy = "Copy it into the image, or correct the path.";
    Some(Problem::new(Trouble::Command, path, message, remedy))
}

fn closed_folder(viewer: &Viewer, path: &str, subject: &str, folder: &Found) -> Problem {
    let message = format!(
        "{subject} cannot be reached: uid {} may not enter {}",
        viewer.uid, folder.path
    );
    let remedy = format!("Run `chmod a+x {}`.", folder.path);
    let problem = Problem::new(Trouble::Permission, path, message, remedy);
    let problem = with_modes(problem, viewer, &folder.inode);
    if folder.inode.is_implied {
        // Its mode depends on the runtime.
        problem.suspected()
    } else {
        problem
    }
}

/// The problem, if `inode` is a regular file whose mode denies the viewer `permission`.
pub fn refusal(
    viewer: &Viewer,
    permission: Permission,
    path: &str,
    inode: &Inode,
) -> Option<Problem> {
    if !inode.is_file() || viewer.may(permission, inode) {
        return None;
    }
    let verb = match permission {
        Permission::Read => "read",
        Permission::Execute => "executed",
    };
    let message = format!("{path} cannot be {verb} by uid {}", viewer.uid);
    let remedy = "Give it mode 0755, as `COPY --chmod=0755` does.";
    let problem = Problem::new(Trouble::Permission, path, message, remedy);
    Some(with_modes(problem, viewer, inode))
}

fn with_modes(problem: Problem, viewer: &Viewer, inode: &Inode) -> Problem {
    let groups = list(&viewer.groups);
    let expected = format!("access for uid {}, groups {groups}", viewer.uid);
    let found = format!("mode {:04o}, owner {}:{}", inode.mode, inode.uid, inode.gid);
    problem.contrast(expected, found).in_layer(inode.layer)
}
