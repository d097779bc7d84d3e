//! From `user[:group]` to ids, as runc reads the image's `/etc/passwd` and `/etc/group`.

use super::problem::{Problem, Trouble};
use crate::binary::Content;
use crate::rootfs::{Rootfs, Viewer};
use crate::text::clip;

const LONGEST_QUOTED_NAME: usize = 100;

/// Who a process is to be.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    /// A name or a number. Empty for root.
    pub user: String,
    /// Likewise. Without one, the user's own in `/etc/passwd`, or else 0.
    pub group: Option<String>,
    /// Whether it also gets the groups that list the user in `/etc/group`.
    pub joins_listed_groups: bool,
    pub more_groups: Vec<u32>,
}

pub struct Ids {
    pub uid: u32,
    /// The primary one comes first.
    pub groups: Vec<u32>,
}

impl Identity {
    /// From `user[:group]`. Docker adds a user's other groups only if that names no group.
    pub(super) fn of_user(text: &str) -> Self {
        let (user, group) = text.split_once(':').unwrap_or((text, ""));
        Self {
            user: user.to_owned(),
            group: (!group.is_empty()).then(|| group.to_owned()),
            joins_listed_groups: group.is_empty(),
            more_groups: Vec::new(),
        }
    }

    pub(super) fn resolve(&self, rootfs: &Rootfs) -> Result<Ids, Box<Problem>> {
        let user_database = Database::read(rootfs, "/etc/passwd", "user");
        let group_database = Database::read(rootfs, "/etc/group", "group");
        let wanted_user = if self.user.is_empty() {
            "0"
        } else {
            &self.user
        };
        let user = user_database.find(wanted_user)?;
        let primary_group = match &self.group {
            Some(group) => group_database.find(group)?.id,
            None => user.row.and_then(Row::primary_group).unwrap_or(0),
        };

        let mut groups = vec![primary_group];
        if self.joins_listed_groups
            && let Some(row) = user.row
        {
            groups.extend(group_database.groups_of(row.name()));
        }
        groups.extend(&self.more_groups);
        Ok(Ids {
            uid: user.id,
            groups,
        })
    }
}

/// `/etc/passwd` or `/etc/group`.
struct Database {
    path: &'static str,
    /// What messages call the thing that a row describes.
    noun: &'static str,
    /// `None` if the file is there and was not kept.
    rows: Option<Vec<Row>>,
}

/// A user or a group.
struct Account<'a> {
    id: u32,
    row: Option<&'a Row>,
}

impl Database {
    fn read(rootfs: &Rootfs, path: &'static str, noun: &'static str) -> Self {
        let file = rootfs.find(path, &Viewer::root()).ok();
        let content = file.as_ref().and_then(|file| file.inode.content());
        let rows = match content.map(AsRef::as_ref) {
            Some(Content::Kept(bytes)) => {
                let text = String::from_utf8_lossy(bytes);
                Some(text.lines().map(Row::parse).collect())
            }
            Some(Content::Source(_) | Content::Text) => None,
            _ => Some(Vec::new()),
        };
        Self { path, noun, rows }
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().flatten()
    }

    /// A number need not be listed. A name must be.
    fn find(&self, wanted: &str) -> Result<Account<'_>, Box<Problem>> {
        if let Ok(id) = wanted.parse() {
            let row = self.rows().find(|row| row.id() == Some(id));
            return Ok(Account { id, row });
        }
        let row = self.rows().find(|row| row.name() == wanted);
        match row.and_then(Row::id) {
            Some(id) => Ok(Account { id, row }),
            None => Err(self.not_found(wanted).into()),
        }
    }

    fn groups_of(&self, user: &str) -> impl Iterator<Item = u32> {
        self.rows()
            .filter(move |group| group.has_member(user))
            .filter_map(Row::id)
    }

    fn not_found(&self, name: &str) -> Problem {
        let Self { path, noun, .. } = self;
        let name = clip(name, LONGEST_QUOTED_NAME);
        let remedy = format!("Give the {noun} as a number, or add it to {path}.");
        if self.rows.is_none() {
            let message =
                format!("the {noun} {name} could not be looked up, as {path} was not kept");
            return Problem::new(Trouble::User, path, message, remedy).unread();
        }
        let message =
            format!("the {noun} {name} is not in {path}, so the runtime refuses to start it");
        Problem::new(Trouble::User, path, message, remedy)
    }
}

/// `NAME:PASSWORD:UID:GID:…` for a user, and `NAME:PASSWORD:GID:MEMBERS` for a group.
struct Row {
    /// Never empty.
    fields: Vec<String>,
}

impl Row {
    const NAME: usize = 0;
    const ID: usize = 2;
    const PRIMARY_GROUP: usize = 3;
    const MEMBERS: usize = 3;

    fn parse(line: &str) -> Self {
        Self {
            fields: line.trim().split(':').map(str::to_owned).collect(),
        }
    }

    fn name(&self) -> &str {
        &self.fields[Self::NAME]
    }

    fn id(&self) -> Option<u32> {
        self.fields.get(Self::ID)?.parse().ok()
    }

    fn primary_group(&self) -> Option<u32> {
        self.fields.get(Self::PRIMARY_GROUP)?.parse().ok()
    }

    fn has_member(&self, user: &str) -> bool {
        let members = self.fields.get(Self::MEMBERS);
        members.is_some_and(|members| members.split(',').any(|member| member == user))
    }
}
