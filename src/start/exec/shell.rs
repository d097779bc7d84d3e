//! From a shell and its script to the call that the script ends with.

use super::call::{Call, Caller, End, Executable, Step, Words};
use super::locate::{locate, missing};
use crate::binary::Content;
use crate::binary::shell::{self, Handoff, Word};
use crate::rootfs::{Found, Permission};
use crate::start::access::refusal;
use crate::start::paths::file_name;
use crate::start::process::Process;

/// Some builds of BusyBox's shell run these with no file for them.
const APPLETS: &str =
    "awk cat cp crond date env find grep httpd ls mkdir nc ps rm sed sh sleep tail touch wget";

pub struct Shell<'a> {
    /// The name of its real file, such as `bash` for a `/bin/sh` that links there.
    name: &'a str,
    /// What `"$@"` stands for.
    args: &'a Words,
}

impl<'a> Shell<'a> {
    pub fn new(program: &'a Executable, args: &'a Words) -> Self {
        Self {
            name: file_name(&program.file.path),
            args,
        }
    }

    /// As for `sh -c TEXT`.
    pub fn run_text(&self, process: &mut Process, text: &str) -> Step {
        let subject = "the shell command";
        let handoff = shell::handoff(text).ok_or_else(|| cannot_tell(subject))?;
        self.hand_off(process, &handoff, subject)
    }

    /// As for `sh PATH`.
    pub fn run_file(&self, process: &mut Process, path: &str) -> Step {
        let script = self.find_script(process, path)?;
        if let Some(problem) = refusal(&process.viewer, Permission::Read, path, &script.inode) {
            return Err(problem.into());
        }
        let handoff = handoff_of(&script).ok_or_else(|| cannot_tell(path))?;
        self.hand_off(process, handoff, path)
    }

    fn find_script(&self, process: &Process, path: &str) -> Result<Found, End> {
        match process.find(path) {
            Ok(script) => Ok(script),
            // bash also looks for a script on PATH.
            Err(_) if self.name == "bash" && !path.contains('/') => {
                Ok(locate(process, path, Caller::Program)?.file)
            }
            Err(miss) => Err(missing(process, path, miss)),
        }
    }

    /// `subject` is what messages call the script.
    fn hand_off(&self, process: &mut Process, handoff: &Handoff, subject: &str) -> Step {
        if !handoff.is_certain {
            process.is_certain = false;
        }
        for folder in &handoff.folders {
            // The dot asks for a folder that the user may enter.
            let Ok(entered) = process.find(&format!("{folder}/.")) else {
                return Err(cannot_tell(subject));
            };
            process.viewer.folder = entered.path.trim_end_matches('/').to_owned();
        }
        let argv = self.expand(&handoff.words);
        if let Some(Some(name)) = argv.first()
            && self.may_run_by_itself(name)
            && locate(process, name, Caller::Program).is_err()
        {
            return Ok(None);
        }
        Ok(Some(Call {
            argv,
            caller: Caller::Program,
        }))
    }

    fn expand(&self, words: &[Word]) -> Vec<Option<String>> {
        let mut argv = Vec::new();
        for word in words {
            match word {
                Word::Text(text) => argv.push(Some(text.clone())),
                Word::Arguments => argv.extend_from_slice(self.args),
                Word::Open(_) => argv.push(None),
            }
        }
        argv
    }

    fn may_run_by_itself(&self, name: &str) -> bool {
        let is_applet = self.name == "busybox" && APPLETS.split(' ').any(|applet| applet == name);
        is_applet || shell::is_built_in(name)
    }
}

fn handoff_of(file: &Found) -> Option<&Handoff> {
    match file.inode.content()?.as_ref() {
        Content::Script(script) => script.handoff.as_ref(),
        _ => None,
    }
}

fn cannot_tell(subject: &str) -> End {
    End::Lost(format!(
        "what {subject} goes on to run cannot be told without running it"
    ))
}
