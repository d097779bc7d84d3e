//! From `user[:group]` to ids, as runc reads the image's `/etc/passwd` and `/etc/group`.

use super::{Problem, Trouble};
use crate::binary::Content;
use crate::rootfs::{Rootfs, Viewer};
use crate::text::clip;

/// The image's user, and what a pod's security context lays over it.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub user: String,
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    pub more_groups: Vec<u32>,
}

struct Database {
    path: &'static str,
    /// `None` if the file is there and was not kept.
    rows: Option<Vec<Vec<String>>>,
}

impl Database {
    fn read(rootfs: &Rootfs, path: &'static str) -> Self {
        let content = rootfs
            .find(path, &Viewer::root())
            .ok()
            .and_then(|found| found.inode.content().cloned());
        let rows = match content.as_deref() {
            Some(Content::Kept(bytes)) => Some(String::from_utf8_lossy(bytes).into_owned()),
            Some(Content::Text) => None,
            _ => Some(String::new()),
        };
        let fields = |line: &str| line.trim().split(':').map(str::to_owned).collect();
        Self {
            path,
            rows: rows.map(|text| text.lines().map(fields).collect()),
        }
    }

    fn rows(&self) -> impl Iterator<Item = &Vec<String>> {
        self.rows.iter().flatten()
    }

    /// A number need not be listed. A name must be.
    fn find(&self, wanted: &str, noun: &str) -> Result<(u32, Option<&Vec<String>>), Box<Problem>> {
        let number = wanted.parse().ok();
        let row = self.rows().find(|row| {
            if number.is_some() {
                id(row, 2) == number
            } else {
                row[0] == wanted
            }
        });
        number
            .or_else(|| id(row?, 2))
            .map(|found| (found, row))
            .ok_or_else(|| {
                let (name, path) = (clip(wanted, 100), self.path);
                let remedy = format!("Give the {noun} as a number, or add it to {path}.");
                let problem = |message: String| Problem::new(Trouble::User, path, message, remedy);
                Box::new(match self.rows {
                    Some(_) => problem(format!(
                        "the {noun} {name} is not in {path}, so the runtime refuses to start it"
                    )),
                    None => problem(format!(
                        "the {noun} {name} could not be looked up, as {path} was not kept"
                    ))
                    .unread(),
                })
            })
    }
}

fn id(row: &[String], column: usize) -> Option<u32> {
    row.get(column)?.parse().ok()
}

impl Identity {
    /// The user's id, and its groups with the primary one first.
    pub(super) fn resolve(&self, rootfs: &Rootfs) -> Result<(u32, Vec<u32>), Box<Problem>> {
        let (user, group) = match (self.uid, self.user.split_once(':')) {
            (Some(uid), _) => (uid.to_string(), ""),
            (None, Some((user, group))) => (user.to_owned(), group),
            (None, None) => (self.user.clone(), ""),
        };
        let (users, groups) = (
            Database::read(rootfs, "/etc/passwd"),
            Database::read(rootfs, "/etc/group"),
        );
        let (uid, row) = users.find(if user.is_empty() { "0" } else { &user }, "user")?;
        let primary = match (self.gid, group) {
            (Some(gid), _) => gid,
            (None, "") => row.and_then(|row| id(row, 3)).unwrap_or(0),
            (None, group) => groups.find(group, "group")?.0,
        };
        // Docker adds a user's other groups only if the image names no group.
        let name = row.map(|row| row[0].as_str()).filter(|_| group.is_empty());
        let is_member = |row: &&Vec<String>| {
            row.get(3)
                .is_some_and(|members| members.split(',').any(|member| Some(member) == name))
        };
        let others = groups.rows().filter(is_member).filter_map(|row| id(row, 2));
        Ok((
            uid,
            [primary]
                .into_iter()
                .chain(others)
                .chain(self.more_groups.iter().copied())
                .collect(),
        ))
    }
}
