//! From a shell and its script to the calls that the script may end with.

use super::call::{Caller, End, Executable, Onward, Step};
use super::locate::{locate, missing};
use crate::binary::Content;
use crate::limits::Limit;
use crate::paths::{clip_path, file_name};
use crate::rootfs::{Found, Permission};
use crate::start::access::refusal;
use crate::start::launch::Words;
use crate::start::process::Process;
use crate::start::shell::{self, Invocation};

const READ_BASH_ENV: &str = r#"if [ -f "$BASH_ENV" ]; then . "$BASH_ENV"; fi"#;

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

    /// As for `sh -c TEXT NAME`.
    pub fn run_text(&self, process: &mut Process, text: &str, name: Option<&str>) -> Step {
        self.walk(process, text, name, "the shell command")
    }

    /// As for `sh PATH`.
    pub fn run_file(&self, process: &mut Process, path: &str) -> Step {
        let script = self.find_script(process, path)?;
        if let Some(problem) = refusal(&process.viewer, Permission::Read, path, &script.inode) {
            return Err(problem.into());
        }
        let subject = clip_path(path);
        let content = script.inode.content().map(AsRef::as_ref);
        match (content.and_then(Content::text), content) {
            (Some(text), _) => self.walk(process, text, Some(path), &subject),
            (None, Some(Content::Script(script))) if script.is_for_a_shell() => {
                let why = format!("it is past the {} limit", Limit::ScriptSize);
                Err(cannot_tell(&subject, &why))
            }
            (None, _) => Err(cannot_tell(&subject, "its text was not kept")),
        }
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
    fn walk(&self, process: &mut Process, text: &str, name: Option<&str>, subject: &str) -> Step {
        let reads_file_first = self.name == "bash" && process.launch.env.contains_key("BASH_ENV");
        let text = if reads_file_first {
            &format!("{READ_BASH_ENV}\n{text}")
        } else {
            text
        };
        let invocation = Invocation {
            text,
            name,
            args: self.args,
            shell: self.name,
        };
        let walked = shell::walk(process, &invocation).map_err(|why| cannot_tell(subject, why))?;
        process.is_command_inferred |= !walked.is_plain;
        process.chain.changes = walked.changes;
        Ok(Onward::OneOf(walked.endings))
    }
}

fn cannot_tell(subject: &str, why: &str) -> End {
    End::Lost(format!(
        "what {subject} goes on to run cannot be told: {why}"
    ))
}
