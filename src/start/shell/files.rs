//! The image's files, as a script sees them after what it may have changed.

use super::pattern::Pattern;
use super::state::{State, UNKNOWN_FOLDER};
use super::value::{Value, bound};
use super::walk::Walk;
use crate::rootfs::{Found, Miss, Permission, Viewer};
use crate::start::changes::Change;

/// What it costs to look a path up, beside what its length adds.
const STEPS_IN_A_LOOKUP: usize = 50;
/// The runtime puts these in every container.
const RUNTIME_FILES: [&str; 4] = [
    "/.dockerenv",
    "/etc/hosts",
    "/etc/hostname",
    "/etc/resolv.conf",
];

pub enum Lookup {
    Found(Found),
    Absent,
    Undecided,
}

/// The result of a search for a command.
pub enum Search {
    Found { path: String, file: Found },
    Absent,
    Undecided,
}

impl Walk<'_> {
    /// With its links resolved, whether or not it exists. Empty for the root.
    pub fn real_path(&mut self, path: &str, state: &State) -> Option<String> {
        let absolute = if path.starts_with('/') {
            path.to_owned()
        } else if state.folder.starts_with(UNKNOWN_FOLDER) {
            return None;
        } else {
            format!("{}/{path}", state.folder)
        };
        let names = absolute.matches('/').count();
        if !self.spend(STEPS_IN_A_LOOKUP + absolute.len() * names / 16) {
            return None;
        }
        self.process.rootfs.real_path(&absolute).ok()
    }

    /// The real path that a word names, or else the folder that its known start names.
    pub fn place_of(&mut self, word: &Value, state: &State) -> Option<String> {
        let path = match word.text() {
            Some(path) => path,
            None => word.start().rsplit_once('/')?.0,
        };
        if path.is_empty() {
            return None;
        }
        self.real_path(path, state)
    }

    /// As the image has it, unless a mount covers it or the script may have made it.
    pub fn find(&mut self, path: &str, state: &State) -> Lookup {
        if !self.spend(STEPS_IN_A_LOOKUP + path.len()) {
            return Lookup::Undecided;
        }
        let viewer = Viewer {
            folder: state.folder.to_string(),
            ..self.process.viewer.clone()
        };
        match self.process.rootfs.find(path, &viewer) {
            Ok(file) => Lookup::Found(file),
            Err(Miss::Supplied | Miss::Denied(_)) => Lookup::Undecided,
            Err(_) if self.changes.includes(&Change::Anything) => Lookup::Undecided,
            Err(_) if self.changes.is_empty() => Lookup::Absent,
            Err(_) => match self.real_path(path, state) {
                Some(real_path) if self.changes.may_make(&real_path) => Lookup::Undecided,
                _ => Lookup::Absent,
            },
        }
    }

    /// By its path, or on PATH.
    pub fn search(&mut self, name: &str, state: &State) -> Search {
        let path_variable = state.first("PATH");
        let paths: Vec<String> = if name.contains('/') {
            vec![name.to_owned()]
        } else if let Some(folders) = path_variable.text() {
            if !self.spend(folders.len() * name.len() / 256) {
                return Search::Undecided;
            }
            let folders = folders.split(':').map(|folder| match folder {
                "" => ".",
                _ => folder.trim_end_matches('/'),
            });
            folders.map(|folder| format!("{folder}/{name}")).collect()
        } else {
            return Search::Undecided;
        };
        let mut otherwise = Search::Absent;
        for path in paths {
            match self.find(&path, state) {
                Lookup::Found(file) if file.inode.is_file() => return Search::Found { path, file },
                Lookup::Found(_) | Lookup::Absent => {}
                Lookup::Undecided => otherwise = Search::Undecided,
            }
        }
        otherwise
    }

    /// `operator` is one such as `-f`.
    pub fn test_file(&mut self, operator: &str, path: &Value, state: &State) -> Option<bool> {
        let path = path.text()?;
        if path.is_empty() {
            return Some(false);
        }
        let real_path = self.real_path(path, state);
        let may_differ = |real_path: &str| {
            RUNTIME_FILES.contains(&real_path) || self.changes.may_touch(real_path)
        };
        if real_path.as_deref().is_some_and(may_differ) {
            return None;
        }
        let file = match self.find(path, state) {
            Lookup::Found(file) => file,
            // A link may lead nowhere.
            Lookup::Absent => return (!matches!(operator, "-L" | "-h")).then_some(false),
            Lookup::Undecided => return None,
        };
        let may = |permission| {
            let has_own_modes = !self.changes.may_open_up(&file.path);
            has_own_modes.then(|| self.process.viewer.may(permission, &file.inode))
        };
        match operator {
            "-e" | "-a" => Some(true),
            "-f" => Some(file.inode.is_file()),
            "-d" => Some(file.inode.is_folder()),
            "-s" => Some(file.inode.content().and_then(|content| content.text()) != Some("")),
            "-x" => may(Permission::Execute),
            "-r" => may(Permission::Read),
            _ => None,
        }
    }

    /// The paths that match, or `word` itself if there are none.
    pub fn glob(&mut self, word: &Value, pattern: &Pattern, state: &State) -> Vec<Value> {
        let Some(paths) = self.matching_paths(pattern, state) else {
            let start = word.start().split(['*', '?', '[']).next();
            let mut unknown = word.with_text(start.unwrap_or_default());
            unknown.push(&Value::unknown_words());
            return vec![unknown];
        };
        if paths.is_empty() {
            return vec![word.clone()];
        }
        let mut words = paths.iter().map(|path| word.with_text(path)).collect();
        bound(&mut words);
        words
    }

    fn matching_paths(&mut self, pattern: &Pattern, state: &State) -> Option<Vec<String>> {
        // Each is empty, or ends with a slash.
        let mut folders = vec![String::new()];
        for part in pattern.split_at_slashes() {
            let literal = part.literal();
            let mut deeper = Vec::new();
            for folder in &folders {
                self.spend(1 + folder.len() / 64).then_some(())?;
                let names = match &literal {
                    Some(name) => vec![name.clone()],
                    None => self.matching_names(folder, &part, state)?,
                };
                deeper.extend(names.iter().map(|name| format!("{folder}{name}/")));
            }
            folders = deeper;
        }
        let mut paths = Vec::new();
        for mut path in folders {
            path.pop();
            match self.find(&path, state) {
                Lookup::Found(_) => paths.push(path),
                Lookup::Absent => {}
                Lookup::Undecided => return None,
            }
        }
        Some(paths)
    }

    fn matching_names(
        &mut self,
        folder: &str,
        pattern: &Pattern,
        state: &State,
    ) -> Option<Vec<String>> {
        let mut matching = Vec::new();
        for name in self.names_in(&format!("{folder}."), state)? {
            self.spend(pattern.weight(&name)).then_some(())?;
            if pattern.matches_file(&name)? {
                matching.push(name);
            }
        }
        Some(matching)
    }

    /// `None` if the folder may hold other names than it does in the image.
    pub fn names_in(&mut self, folder: &str, state: &State) -> Option<Vec<String>> {
        let real_path = self.real_path(folder, state);
        if real_path.is_some_and(|real_path| self.changes.may_touch(&real_path)) {
            return None;
        }
        let folder = match self.find(folder, state) {
            Lookup::Found(folder) => folder,
            Lookup::Absent => return Some(Vec::new()),
            Lookup::Undecided => return None,
        };
        let names = self.process.rootfs.names_in(&folder.path);
        let names = self.spend(names.len()).then_some(names)?;
        Some(names.into_iter().map(str::to_owned).collect())
    }
}
