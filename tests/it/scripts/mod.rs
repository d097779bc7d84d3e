//! The program behind a script, the file behind an interpreter, and the health check.

mod image_config;
mod interpreters;
mod lost;
mod shell;

use crate::support::*;

const ACCOUNTS: &str = "root:x:0:0::/:\napp:x:1000:1000::/:\n";
const PASS_ON: &str = "case $1 in -*) set -- server \"$@\";; esac\nexec \"$@\"";

fn good(path: &str) -> Entry {
    file(path, elf("amd64"))
}

/// It is there, and cannot start.
fn broken(path: &str) -> Entry {
    file(path, "<html>")
}

fn text(path: &str, content: &str) -> Entry {
    file(path, content).mode(0o644)
}

fn script(path: &str, body: &str) -> Entry {
    file(path, format!("#!/bin/bash\n{body}\n"))
}

/// Its programs are all stand-ins, and it runs as root.
fn base(command: &[&str], entries: &[Entry]) -> Image {
    let names = "bash sh env gosu setpriv su node python3 ruby java dotnet php perl";
    let mut tools: Vec<Entry> = names
        .split(' ')
        .map(|name| good(&format!("bin/{name}")))
        .collect();
    tools.push(text("etc/passwd", ACCOUNTS));
    tools.push(text("etc/group", "app:x:1000:\n"));
    image("amd64", &[layer(&tools)])
        .with(entries)
        .command(command)
        .set("User", "")
}

fn scripted(body: &str, cmd: &[&str], entries: &[Entry]) -> Image {
    base(&["/start"], entries)
        .with(&[script("start", body)])
        .set("Cmd", cmd)
}

fn behind(body: &str, cmd: &[&str], entries: &[Entry]) -> Ran {
    verify(&[scripted(body, cmd, entries)], "")
}

/// Clean, and followed to its end.
#[track_caller]
fn reaches(ran: &Ran, program: &str) {
    ran.clean().has("passed", "start.command", &[program]);
    assert!(
        !ran.not_verified().contains("start chain"),
        "{}",
        ran.stdout
    );
}

/// Clean, and said not to be followed to its end.
#[track_caller]
fn is_lost(ran: &Ran) {
    assert!(
        ran.clean()
            .not_verified()
            .contains("the end of the start chain"),
        "{}",
        ran.stdout
    );
}
