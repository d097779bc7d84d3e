//! What a person sees in a terminal, and what stays whole in a pipe.

use std::fs::File;
use std::io::Read;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::*;

const NAME: &str = "registry.example.com/platform-team/app";

/// Standard output and error together, from a pseudo-terminal of this width.
fn in_terminal(columns: u16, sandbox: &Sandbox, arguments: &str) -> String {
    let near = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&near, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&near).unwrap();
    pty::unlockpt(&near).unwrap();
    let name = pty::ptsname(&near, Vec::new()).unwrap();
    let far = File::options()
        .write(true)
        .open(name.to_str().unwrap())
        .unwrap();
    let size = Winsize {
        ws_row: 24,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    tcsetwinsize(&far, size).unwrap();
    let mut child = sandbox
        .command(&format!("relproof {arguments}"))
        .env("NO_COLOR", "1")
        .stderr(far.try_clone().unwrap())
        .stdout(far)
        .spawn()
        .unwrap();
    let mut shown = Vec::new();
    // Linux tells of the other end's closing with an error.
    let _ = File::from(near).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace('\r', "")
}

fn on_disk(repository: &Repository) -> Sandbox {
    let sandbox = sandbox().setting("PATH", "/nowhere");
    repository.write(&sandbox.path("image"));
    sandbox.write("app.tgz", chart_of(NAME).archive());
    sandbox
}

fn verify_with(options: &str) -> String {
    format!("verify oci:image -q --as {NAME}:{VERSION} --previous none {options}")
}

#[test]
fn a_passing_release_is_read_back_on_one_screen() {
    let sandbox = on_disk(&release(&["amd64", "arm64"].map(sound)));
    let rules = "platforms: [linux/arm64]\nchecks: {workload.*: off}\nchart: {reference: app.tgz}";
    sandbox.policy(NAME, rules);
    let shown = in_terminal(80, &sandbox, &verify_with(&format!("--revision {COMMIT}")));
    assert!(shown.lines().count() < 24, "{shown}");
    insta::assert_snapshot!("accepted", shown);
}

#[test]
fn everything_fits_eighty_columns_and_no_word_is_lost_or_broken() {
    let mut images: Vec<Image> = MACHINES.iter().map(|machine| sound(machine.0)).collect();
    images[1] = holding("arm64", elf("amd64"));
    let sandbox = on_disk(&release(&images));
    sandbox.write("bad.yaml", "schema: relproof.policy/v1\nplatfroms: []");
    for arguments in [
        verify_with("--chart app.tgz --verbose"),
        verify_with("--policy bad.yaml"),
        "checks".into(),
        "checks start".into(),
    ] {
        let shown = in_terminal(80, &sandbox, &arguments);
        let widest = shown.lines().map(|line| line.chars().count()).max();
        assert!(widest <= Some(80), "{shown}");
        let piped = sandbox.attempt(&format!("relproof {arguments}"));
        let words: Vec<&str> = shown.split_whitespace().collect();
        for word in (piped.stdout + &piped.stderr).split_whitespace() {
            assert!(words.contains(&word), "{word} is not in\n{shown}");
        }
    }
}

#[test]
fn commits_that_differ_only_at_the_end_are_shown_whole() {
    let sandbox = on_disk(&release(&[sound("amd64")]));
    let mistyped = format!("{}0", &COMMIT[..39]);
    let shown = in_terminal(
        80,
        &sandbox,
        &verify_with(&format!("--revision {mistyped}")),
    );
    assert!(
        shown.contains(COMMIT) && shown.contains(&mistyped),
        "{shown}"
    );
}

#[test]
fn verbose_lists_every_result() {
    let sandbox = on_disk(&incident());
    let options = verify_with("--verbose --output json=out.json");
    let text = sandbox.attempt(&format!("relproof {options}")).stdout;
    let report: Value = serde_json::from_str(&sandbox.read("out.json")).unwrap();
    for result in report["results"].as_array().unwrap() {
        let words = ["outcome", "check", "message"].map(|key| result[key].as_str().unwrap());
        let is_listed = |line: &str| words.iter().all(|word| line.contains(word));
        assert!(text.lines().any(is_listed), "{result} is not in\n{text}");
    }
}

#[test]
fn the_option_that_a_gap_names_closes_it() {
    let sandbox = on_disk(&release(&[sound("amd64")]));
    let gaps = |options: &str| sandbox.run(&verify_with(options)).report["gaps"].clone();
    let open = gaps("");
    for (what, option, value) in [
        ("required platforms", "--require-platform", "linux/amd64"),
        ("the merge commit", "--revision", COMMIT),
        ("a chart", "--chart", "app.tgz"),
    ] {
        let mut all = open.as_array().unwrap().iter();
        let gap = all.find(|gap| gap["what"] == what).unwrap();
        assert!(gap["remedy"].as_str().unwrap().contains(option), "{gap}");
        let left = gaps(&format!("{option} {value}")).to_string();
        assert!(!left.contains(what), "{left}");
    }
}

#[test]
fn a_promotion_that_writes_nothing_ends_by_saying_so() {
    let registry = writable();
    let sandbox = on_disk(&release(&[sound("amd64")]));
    let last_line = |tag: &str, options: &str| {
        let target = format!("{}/app:{tag}", registry.host);
        let ran = sandbox.attempt(&format!(
            "relproof promote oci:image --to {target} {options}"
        ));
        ran.stdout.lines().last().unwrap().to_owned()
    };
    assert!(last_line("9.9.9", "").ends_with(" No tag was written."));
    assert!(last_line(VERSION, "--dry-run").ends_with(" nothing was written."));
    assert!(last_line(VERSION, "").ends_with(" passed."));
}
