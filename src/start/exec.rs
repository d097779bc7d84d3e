//! The chain of `execve` calls from a container's command to its program.

use std::sync::Arc;

use super::wrappers::{self, Next};
use super::{Chain, Identity, Launch, Link, Problem, Trouble, cpu, file_name, libraries};
use crate::binary::shell::{self, Handoff, Word};
use crate::binary::{Content, Elf, ElfKind, Machine, Script};
use crate::oci::Platform;
use crate::rootfs::{Found, Kind, Miss, Permission, Rootfs, Viewer};
use crate::text::{clip, list};

const RUNTIME_MOUNTS: [&str; 3] = ["/proc", "/dev", "/sys"];
/// The kernel follows this many `#!` lines in one call.
const MOST_INTERPRETERS: usize = 5;
const MOST_LINKS: usize = 24;
/// Some builds of BusyBox's shell run these with no file for them.
const APPLETS: &str =
    "awk cat cp crond date env find grep httpd ls mkdir nc ps rm sed sh sleep tail touch wget";

/// Who makes the call, which decides how a name is looked up and what becomes of a script with no `#!`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    Runtime,
    /// A shell or `execvp`, which both hand plain text to `/bin/sh`.
    Program,
    /// The kernel, for a `#!` line: it searches no PATH.
    Kernel,
}

enum End {
    Problem(Box<Problem>),
    Lost(String),
}

impl From<Problem> for End {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}

pub(super) struct Process<'a> {
    pub rootfs: &'a Rootfs,
    pub platform: &'a Platform,
    pub launch: Launch,
    pub viewer: Viewer,
    pub chain: Chain,
    /// False once a script has done something that might change what follows.
    is_certain: bool,
}

pub fn follow(launch: &Launch, rootfs: &Rootfs, platform: &Platform) -> Chain {
    let mounts = RUNTIME_MOUNTS
        .into_iter()
        .chain(launch.mounts.iter().map(String::as_str));
    let viewer = Viewer {
        mounts: mounts
            .filter_map(|mount| rootfs.real_path(mount).ok())
            .collect(),
        ..Viewer::root()
    };
    let mut process = Process {
        rootfs,
        platform,
        launch: launch.clone(),
        viewer,
        chain: Chain::default(),
        is_certain: true,
    };
    // With an unknown user the rest is still worth checking, as root.
    if let Err(problem) = process.become_user(&launch.identity) {
        process.report(*problem);
    }
    match process
        .enter_working_folder()
        .and_then(|()| process.exec(&launch.argv, Caller::Runtime, 0))
    {
        Err(End::Problem(problem)) => process.report(*problem),
        Err(End::Lost(why)) => process.chain.lost = Some(why),
        Ok(()) => {}
    }
    process.chain
}

impl Process<'_> {
    /// Behind a script that may do anything, only a file of the wrong machine is beyond doubt.
    pub(super) fn report(&mut self, problem: Problem) {
        if !self.is_certain
            && !matches!(
                problem.trouble,
                Trouble::Architecture | Trouble::CpuLevel | Trouble::PageSize
            )
        {
            self.chain.lost.get_or_insert(format!(
                "{} may be set up by the script before it",
                problem.path
            ));
        } else if !self.chain.problems.contains(&problem) {
            self.chain.problems.push(problem);
        }
    }

    fn become_user(&mut self, identity: &Identity) -> Result<(), Box<Problem>> {
        (self.viewer.uid, self.viewer.groups) = identity.resolve(self.rootfs)?;
        let may_override = self
            .launch
            .capabilities
            .is_none_or(super::Capabilities::overrides_modes);
        self.viewer.overrides_modes = self.viewer.uid == 0 && may_override;
        Ok(())
    }

    fn enter_working_folder(&mut self) -> Result<(), End> {
        let folder = self.launch.folder.clone();
        let is_file = |path: &String| {
            let as_root = Viewer {
                mounts: self.viewer.mounts.clone(),
                ..Viewer::root()
            };
            self.rootfs
                .find(&format!("{path}/"), &as_root)
                .is_err_and(|miss| matches!(miss, Miss::NotAFolder(_)))
        };
        self.viewer.folder = self
            .rootfs
            .real_path(&folder)
            .ok()
            .filter(|path| !is_file(path))
            .ok_or_else(|| {
                let message = format!("the working folder {} is not a folder", clip(&folder, 300));
                Problem::new(
                    Trouble::Command,
                    &folder,
                    message,
                    "Set WORKDIR to a folder.",
                )
            })?;
        Ok(())
    }

    fn exec(&mut self, argv: &[Option<String>], caller: Caller, depth: usize) -> Result<(), End> {
        let Some((name, args)) = argv.split_first() else {
            return Ok(());
        };
        let name = name
            .as_deref()
            .ok_or_else(|| End::Lost("the next command is known only at run time".into()))?;
        if self.chain.links.len() >= MOST_LINKS {
            return Err(End::Lost(
                "the commands start each other without end".into(),
            ));
        }
        let (path, found) = self.locate(name, caller)?;
        let content = self.push_link(&path, &found);
        let not_a_program = |what: String| {
            let remedy = "Check the step that puts it there: a failed download or copy often leaves such a file.";
            let problem = Problem::new(
                Trouble::Command,
                &path,
                format!("{path} is {what}, not a program"),
                remedy,
            );
            End::from(
                problem
                    .contrast("an ELF program, or a script with #!", what)
                    .in_layer(found.inode.layer),
            )
        };
        if let Some(problem) = self.wrong_machine(&path, &content) {
            return Err(problem.in_layer(found.inode.layer).into());
        }
        if let Some(problem) = self.refusal(&path, &found, Permission::Execute) {
            self.report(problem);
        }
        match &*content {
            Content::Elf(elf) if elf.kind != ElfKind::Program => Err(not_a_program(elf.describe())),
            Content::Elf(elf) => match elf.damage {
                Some(damage) => Err(not_a_program(format!("an ELF file {damage}"))),
                None => self.run(&path, &found, elf, args),
            },
            Content::Script(script) => self.interpret(&path, &found, script, args, depth),
            Content::Text | Content::Kept(_) if caller == Caller::Program => Err(End::Lost(
                format!("{path} has no #! line, and is left to a shell"),
            )),
            other => Err(not_a_program(other.describe())),
        }
    }

    fn push_link(&mut self, path: &str, found: &Found) -> Arc<Content> {
        let content = found
            .inode
            .content()
            .cloned()
            .unwrap_or_else(|| Arc::new(Content::Inert("not a regular file")));
        let (path, real_path) = (path.to_owned(), found.path.clone());
        self.chain.links.push(Link {
            path,
            real_path,
            content: content.clone(),
            is_wrapper: false,
        });
        content
    }

    fn wrong_machine(&self, path: &str, content: &Content) -> Option<Problem> {
        let (platform, expected) = (self.platform, Machine::of(&self.platform.architecture));
        let found = match content {
            Content::Alien(what) => what.clone(),
            Content::Elf(elf) if elf.other_system.is_some() => elf.describe(),
            Content::Elf(elf) if Some(elf.machine) != expected => elf.machine.to_string(),
            _ => return None,
        };
        let message = format!("{path} is {found}, but the image is labelled {platform}");
        let problem = Problem::new(
            Trouble::Architecture,
            path,
            message,
            format!("Build {path} for {platform}."),
        );
        Some(match expected {
            Some(machine) => {
                problem.contrast(format!("an ELF {machine} program"), content.describe())
            }
            None => Problem {
                message: format!(
                    "{path} is {found}, and {platform} is no platform that relproof knows"
                ),
                ..problem
            }
            .unread(),
        })
    }

    fn run(
        &mut self,
        path: &str,
        found: &Found,
        elf: &Elf,
        args: &[Option<String>],
    ) -> Result<(), End> {
        let lacking = self
            .launch
            .capabilities
            .map(|set| set.lacking(found.inode.capabilities))
            .unwrap_or_default();
        if !lacking.is_empty() {
            let names = list(lacking.iter().map(|name| format!("CAP_{name}")));
            let message = format!(
                "{path} has the file capability {names}, which the container lacks, so the kernel refuses it"
            );
            let remedy = format!(
                "Add {} to securityContext.capabilities.add, or build without setcap.",
                list(lacking)
            );
            self.report(
                Problem::new(Trouble::Permission, path, message, remedy)
                    .in_layer(found.inode.layer),
            );
        }
        for problem in cpu::problems(path, elf, self.platform, true) {
            self.report(problem.in_layer(found.inode.layer));
        }
        libraries::load(self, path, found, elf);
        // A multi-call program goes by the name that it was called by, and any other by its own.
        let next = match wrappers::next(file_name(path), args) {
            Next::Nothing if file_name(&found.path) != "busybox" => {
                wrappers::next(file_name(&found.path), args)
            }
            next => next,
        };
        if let Some(link) = self.chain.links.last_mut() {
            link.is_wrapper = next != Next::Nothing;
        }
        match next {
            Next::Nothing => Ok(()),
            Next::Unclear => Err(End::Lost(format!(
                "what {path} starts cannot be told from its arguments"
            ))),
            Next::Exec { argv, env, user } => {
                self.launch
                    .env
                    .extend(env.into_iter().map(|(name, value)| (name, Some(value))));
                if let Some(user) = user {
                    self.become_user(&Identity {
                        user: user.to_owned(),
                        ..Identity::default()
                    })
                    .map_err(End::Problem)?;
                }
                self.exec(&argv, Caller::Program, 0)
            }
            Next::ShellText(text, args) => self.hand_off(
                shell::handoff(text).as_ref(),
                args,
                "the shell command",
                found,
            ),
            Next::ShellFile(script, args) => self.read_script(script, args, found),
        }
    }

    fn interpret(
        &mut self,
        path: &str,
        found: &Found,
        script: &Script,
        args: &[Option<String>],
        depth: usize,
    ) -> Result<(), End> {
        let problem = |message: String, remedy| {
            Problem::new(Trouble::Command, path, message, remedy).in_layer(found.inode.layer)
        };
        // Perl alone passes over a carriage return among its options.
        let option = script
            .argument
            .as_deref()
            .filter(|_| !file_name(&script.interpreter).starts_with("perl"));
        if script.interpreter.ends_with('\r')
            || option.is_some_and(|option| option.ends_with('\r') && !option.starts_with("-S"))
        {
            let message = format!(
                "{path} has Windows line ends (CRLF), so its #! line names something that does not exist"
            );
            return Err(problem(
                message,
                "Save it with LF line ends, and set `eol=lf` for it in .gitattributes.",
            )
            .into());
        }
        if depth >= MOST_INTERPRETERS {
            let message = format!("{path} is one #! line more than the kernel follows");
            return Err(problem(message, "Name a real program on the #! line.").into());
        }
        if let Some(problem) = self.refusal(path, found, Permission::Read) {
            self.report(problem);
        }
        let start = [Some(&script.interpreter), script.argument.as_ref()]
            .into_iter()
            .flatten()
            .map(String::as_str);
        let argv: Vec<_> = start
            .chain([path])
            .map(|word| Some(word.to_owned()))
            .chain(args.iter().cloned())
            .collect();
        self.exec(&argv, Caller::Kernel, depth + 1)
    }

    fn read_script(
        &mut self,
        path: &str,
        args: &[Option<String>],
        shell: &Found,
    ) -> Result<(), End> {
        let found = match self.rootfs.find(path, &self.viewer) {
            // bash also looks for a script on PATH.
            Err(_) if !path.contains('/') && file_name(&shell.path) == "bash" => {
                self.locate(path, Caller::Program)?.1
            }
            found => found.map_err(|miss| self.missed(path, miss))?,
        };
        if let Some(problem) = self.refusal(path, &found, Permission::Read) {
            return Err(problem.into());
        }
        let handoff = match found.inode.content().map(AsRef::as_ref) {
            Some(Content::Script(script)) => script.handoff.as_ref(),
            _ => None,
        };
        self.hand_off(handoff, args, path, shell)
    }

    fn hand_off(
        &mut self,
        handoff: Option<&Handoff>,
        args: &[Option<String>],
        script: &str,
        shell: &Found,
    ) -> Result<(), End> {
        let lost = || {
            End::Lost(format!(
                "what {script} goes on to run cannot be told without running it"
            ))
        };
        let handoff = handoff.ok_or_else(lost)?;
        self.is_certain &= handoff.is_certain;
        for folder in &handoff.folders {
            let found = self
                .rootfs
                .find(&format!("{folder}/."), &self.viewer)
                .map_err(|_| lost())?;
            self.viewer.folder = found.path.trim_end_matches('/').to_owned();
        }
        let expand = |word: &Word| match word {
            Word::Text(text) => vec![Some(text.clone())],
            Word::Arguments => args.to_vec(),
            Word::Open(_) => vec![None],
        };
        let argv: Vec<Option<String>> = handoff.words.iter().flat_map(expand).collect();
        if let Some(Some(name)) = argv.first() {
            let is_applet = file_name(&shell.path) == "busybox"
                && APPLETS.split(' ').any(|applet| applet == name);
            if (is_applet || shell::is_built_in(name))
                && self.locate(name, Caller::Program).is_err()
            {
                return Ok(());
            }
        }
        self.exec(&argv, Caller::Program, 0)
    }

    fn locate(&self, name: &str, caller: Caller) -> Result<(String, Found), End> {
        if name.contains('/') || caller == Caller::Kernel {
            let found = self
                .rootfs
                .find(name, &self.viewer)
                .map_err(|miss| self.missed(name, miss))?;
            return Ok((name.to_owned(), found));
        }
        let folders = self
            .launch
            .path()
            .ok_or_else(|| End::Lost("PATH is known only at run time".into()))?;
        let (mut unusable, mut may_be_supplied) = (None, false);
        for folder in folders.split(':') {
            let path = format!(
                "{}/{name}",
                if folder.is_empty() {
                    "."
                } else {
                    folder.trim_end_matches('/')
                }
            );
            match self.rootfs.find(&path, &self.viewer) {
                Ok(found) if found.inode.content().is_none() => {}
                Ok(found) if !self.viewer.may(Permission::Execute, &found.inode) => {
                    _ = unusable.get_or_insert(Ok((path, found)))
                }
                Ok(_) if caller == Caller::Runtime && !path.starts_with('/') => {
                    let message = format!(
                        "{name} is found only through a relative folder on PATH, which runc refuses"
                    );
                    return Err(Problem::new(
                        Trouble::Command,
                        &path,
                        message,
                        "Name it by its absolute path.",
                    )
                    .into());
                }
                Ok(found) => return Ok((path, found)),
                Err(Miss::Supplied) => may_be_supplied = true,
                Err(miss @ Miss::Denied(_)) if self.rootfs.find(&path, &Viewer::root()).is_ok() => {
                    unusable.get_or_insert(Err(self.missed(&path, miss)));
                }
                Err(_) => {}
            }
        }
        if may_be_supplied {
            return Err(self.missed(name, Miss::Supplied));
        }
        unusable.unwrap_or_else(|| {
            let message = format!(
                "{}{} is not on PATH ({})",
                clip(name, 300),
                self.named_by(),
                clip(folders, 300)
            );
            let remedy = if name.contains(' ') {
                "Give the command and each of its arguments as a word of its own."
            } else {
                "Install it in the image, or correct the command or PATH."
            };
            Err(Problem::new(Trouble::Command, name, message, remedy).into())
        })
    }

    /// Says whose interpreter or child a missing file is.
    fn named_by(&self) -> String {
        let caller = self
            .chain
            .links
            .iter()
            .rev()
            .find(|link| matches!(*link.content, Content::Script(_)));
        caller
            .or(self.chain.links.last())
            .map(|link| format!(", which {} starts,", link.path))
            .unwrap_or_default()
    }

    fn missed(&self, path: &str, miss: Miss) -> End {
        match self.explain(
            path,
            &format!("{}{}", clip(path, 300), self.named_by()),
            miss,
        ) {
            Some(problem) => problem.into(),
            None => End::Lost(format!("{path} may come from a volume")),
        }
    }

    /// `None` where the image cannot tell.
    pub(super) fn explain(&self, path: &str, subject: &str, miss: Miss) -> Option<Problem> {
        let why = match miss {
            Miss::Supplied => return None,
            Miss::Denied(folder) => {
                let message = format!(
                    "{subject} cannot be reached: uid {} may not enter {}",
                    self.viewer.uid, folder.path
                );
                let problem = Problem::new(
                    Trouble::Permission,
                    path,
                    message,
                    format!("Run `chmod a+x {}`.", folder.path),
                );
                return Some(
                    self.with_modes(problem, &folder)
                        .certain_if(!folder.inode.is_implied),
                );
            }
            Miss::Absent {
                path: end,
                link: Some(link),
            } => {
                format!(": the link {link} leads to {end}, which is not there")
            }
            Miss::Absent { .. } => String::new(),
            Miss::NotAFolder(file) => format!(": {file} is not a folder"),
            Miss::Loop => ": its symbolic links run in a loop".into(),
        };
        let remedy = "Copy it into the image, or correct the path.";
        Some(Problem::new(
            Trouble::Command,
            path,
            format!("{subject} does not exist{why}"),
            remedy,
        ))
    }

    pub(super) fn refusal(
        &self,
        path: &str,
        found: &Found,
        permission: Permission,
    ) -> Option<Problem> {
        if !matches!(found.inode.kind, Kind::File(_)) || self.viewer.may(permission, &found.inode) {
            return None;
        }
        let verb = if matches!(permission, Permission::Read) {
            "read"
        } else {
            "executed"
        };
        let message = format!("{path} cannot be {verb} by uid {}", self.viewer.uid);
        let problem = Problem::new(
            Trouble::Permission,
            path,
            message,
            "Give it mode 0755, as `COPY --chmod=0755` does.",
        );
        Some(self.with_modes(problem, found))
    }

    fn with_modes(&self, problem: Problem, found: &Found) -> Problem {
        let inode = &found.inode;
        let expected = format!(
            "access for uid {}, groups {}",
            self.viewer.uid,
            list(&self.viewer.groups)
        );
        problem
            .contrast(
                expected,
                format!("mode {:04o}, owner {}:{}", inode.mode, inode.uid, inode.gid),
            )
            .in_layer(inode.layer)
    }
}
