//! What a program that a script runs may do to files, going by its name and its arguments.

use super::files::Lookup;
use super::state::State;
use super::utilities::only_reads;
use super::value::Value;
use super::walk::Walk;
use crate::paths::file_name;
use crate::start::changes::Change;
use crate::start::interpreters::Interpreter;
use crate::start::names::is_listed;

/// With one of `INSTALLING_VERBS`, they put files anywhere.
const INSTALLERS: &str = "\
    apk apt apt-get aptitude bun bundle cargo composer conda dnf dotnet dpkg gem git go make mamba \
    microdnf micromamba npm pacman pip pip3 pipenv pipx pnpm poetry python python3 rpm tdnf \
    update-alternatives uv yarn yum zypper";
const INSTALLING_VERBS: &str = "\
    --install --set -S -Sy -Syu -U -Uvh -i -ivh add build checkout ci clone install publish pull \
    reinstall sync upgrade venv";
/// They write below the working folder.
const BUILDERS: &str = "\
    7z ant babel cmake cpio esbuild gradle gradlew javac make mvn mvnw nest next npm npx pnpm tsc \
    unzip vite webpack yarn";
/// They may replace any file that they are told of.
const REWRITERS: &str = "cc dd dos2unix g++ gcc patch patchelf tee touch truncate";
/// They put a file in place of the same name with an extension.
const DECOMPRESSORS: &str = "bunzip2 bzip2 gunzip gzip unxz unzstd xz zstd";
const ACCOUNT_TOOLS: &str = "addgroup adduser groupadd groupmod useradd usermod";

impl Walk<'_> {
    pub fn note_effects(&mut self, name: &str, args: &[Value], state: &State) {
        let mut effects = Effects {
            walk: self,
            state,
            args,
        };
        effects.of(name);
    }
}

struct Effects<'a, 'b> {
    walk: &'a mut Walk<'b>,
    state: &'a State,
    args: &'a [Value],
}

impl Effects<'_, '_> {
    fn of(&mut self, name: &str) {
        let operands = self.operands();
        let is_verb = |word: &Value| is_listed(INSTALLING_VERBS, word.start());
        match name {
            _ if only_reads(name) => {}
            _ if is_listed(INSTALLERS, name) && self.args.iter().any(is_verb) => {
                self.walk.changes.add(Change::Anything);
            }
            "cp" | "install" | "ln" | "mv" | "rsync" => self.copy(name),
            "chmod" | "chown" | "chgrp" | "setfacl" | "setcap" => {
                for path in operands.iter().skip(1) {
                    // An unknown path may be any.
                    let place = self.walk.place_of(path, self.state);
                    if place.is_some() || path.text().is_none() {
                        let place = place.unwrap_or_default();
                        self.walk.changes.add(Change::Modes(place));
                    }
                }
            }
            "mkdir" | "mkfifo" | "rm" | "rmdir" => self.note_all(&operands, Change::Tidied),
            "sed" if self.has_option('i', "--in-place") => {
                self.note_all(&operands, Change::Written)
            }
            "sed" => {}
            "tar" => self.tar(),
            "curl" | "wget" => self.download(name),
            "ldconfig" => self.write(&Value::known("/etc/ld.so.cache")),
            "run-parts" | "xargs" => self.walk.changes.add(Change::Unseen),
            _ if is_listed(ACCOUNT_TOOLS, name) => {
                self.write(&Value::known("/etc/passwd"));
                self.write(&Value::known("/etc/group"));
            }
            _ if is_listed(DECOMPRESSORS, name) => {
                for path in &operands {
                    let stem = path.text().and_then(|path| path.rsplit_once('.'));
                    self.write(&Value::of(stem.map(|(stem, _)| stem)));
                }
            }
            _ if is_listed(REWRITERS, name) => self.note_all(&self.named(), Change::Written),
            _ if is_listed(BUILDERS, name) => {
                self.write(
                    &self
                        .value_of('d', "--prefix")
                        .unwrap_or_else(|| Value::known(".")),
                );
                self.note_all(&self.named(), Change::Named);
            }
            _ => {
                // An interpreter does not make the file that it runs.
                let named = self.named();
                let skipped = usize::from(Interpreter::named(name).is_some()).min(named.len());
                self.note_all(&named[skipped..], Change::Named);
            }
        }
    }

    fn operands(&self) -> Vec<Value> {
        let is_operand = |word: &&Value| !word.start().starts_with('-');
        self.args.iter().filter(is_operand).cloned().collect()
    }

    /// Each word that may be a path, also after `--option=`.
    fn named(&self) -> Vec<Value> {
        let path_in = |word: &Value| match word.start().split_once('=') {
            Some((_, path)) => Some(word.with_text(path)),
            None => (!word.start().starts_with('-')).then(|| word.clone()),
        };
        self.args.iter().filter_map(path_in).collect()
    }

    fn has_option(&self, letter: char, long: &str) -> bool {
        self.args.iter().map(Value::start).any(|word| {
            word.starts_with(long) || short_options(word).is_some_and(|all| all.contains(letter))
        })
    }

    /// Of an option that takes one, in any of its spellings.
    fn value_of(&self, letter: char, long: &str) -> Option<Value> {
        self.args.iter().enumerate().find_map(|(place, word)| {
            let attached = match short_options(word.start()) {
                Some(letters) => letters.split_once(letter)?.1,
                None if word.start() == long => "",
                None => word.start().strip_prefix(long)?.strip_prefix('=')?,
            };
            if attached.is_empty() && word.text().is_some() {
                self.args.get(place + 1).cloned()
            } else {
                Some(word.with_text(attached))
            }
        })
    }

    /// The root is left out: a program that is told of it is not there to fill it.
    fn note_all(&mut self, paths: &[Value], change: fn(String) -> Change) {
        for path in paths {
            let place = self.walk.place_of(path, self.state);
            if let Some(place) = place.filter(|place| !place.is_empty()) {
                self.walk.changes.add(change(place));
            }
        }
    }

    fn write(&mut self, path: &Value) {
        match self.walk.place_of(path, self.state) {
            Some(place) => self.walk.changes.add(Change::Written(place)),
            None if path.is_empty() == Some(true) => {}
            None => self.walk.changes.add(Change::Unseen),
        }
    }

    fn copy(&mut self, name: &str) {
        let mut sources = self.operands();
        if name == "install" && self.has_option('d', "--directory") {
            return self.note_all(&sources, Change::Modes);
        }
        let target = match self.value_of('t', "--target-directory") {
            Some(folder) if name != "rsync" => folder,
            _ if name == "ln" && sources.len() == 1 => Value::known("."),
            _ => sources.pop().unwrap_or_else(Value::unset),
        };
        let is_into_folder = !self.has_option('T', "--no-target-directory")
            && !self.has_option('n', "--no-dereference")
            && target.text().is_some_and(|target| {
                let found = self.walk.find(target, self.state);
                matches!(found, Lookup::Found(file) if file.inode.is_folder())
            });
        if !is_into_folder {
            return self.write(&target);
        }
        for source in &sources {
            let name = source.text().map_or("", file_name);
            self.write(&target.with_text(&format!("{}/{name}", target.start())));
        }
    }

    fn tar(&mut self) {
        let first = self.args.first().map_or("", Value::start);
        let extracts = self.has_option('x', "--extract")
            || (!first.starts_with('-') && first.contains('x'))
            || !self.args.iter().all(Value::is_one_word);
        if extracts {
            let folder = self.value_of('C', "--directory");
            self.write(&folder.unwrap_or_else(|| Value::known(".")));
        }
    }

    fn download(&mut self, name: &str) {
        let (file, keeps_name) = if name == "curl" {
            (
                self.value_of('o', "--output"),
                self.has_option('O', "--remote-name"),
            )
        } else {
            (
                self.value_of('O', "--output-document"),
                !self.has_option('-', "--spider"),
            )
        };
        if let Some(file) = file {
            return self.write(&file);
        }
        if !keeps_name {
            return;
        }
        let folder = self.value_of('P', "--directory-prefix");
        let folder = folder.as_ref().map_or(".", Value::start);
        for address in self.operands() {
            let name = address.certain().map_or("", file_name);
            if !name.is_empty() || address.certain().is_none() {
                self.write(&Value::known(&format!("{folder}/{name}")));
            }
        }
    }
}

/// The letters of a word such as `-xzf`.
fn short_options(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|rest| !rest.starts_with('-'))
}
