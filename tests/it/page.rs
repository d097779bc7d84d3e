//! `--format html`.

use regex_lite::Regex;

use crate::support::*;

const STRANGER: &str = "\"><img src=x><script>document.title='a script ran'</script>";

fn of_version(version: &str) -> [Image; 2] {
    ["amd64", "arm64"].map(|architecture| sound(architecture).label(VERSION_LABEL, version))
}

/// Writes a page of each command, named after it.
fn pages() -> Sandbox {
    let (registry, sandbox) = (writable(), sandbox().setting("PATH", "/nowhere"));
    let name = format!("{}/app", registry.host);
    let earlier = of_version("1.3.0").map(|image| image.command(&["/manager", "--old"]));
    let long_label = format!("{STRANGER}{}", "w".repeat(200));
    let storage = &registry.storage;
    storage.push("app", "1.3.0", &release(&earlier));
    storage.push("app", VERSION, &incident());
    storage.push("app", "1.5.0", &release(&of_version(&long_label)));
    sandbox.write("pod.yaml", pod_of(&format!("{name}:1.3.0")));
    for (page, arguments, status) in [
        ("verify", format!("verify {name}:{VERSION}"), 1),
        ("stranger", format!("verify {name}:1.5.0"), 0),
        (
            "prove",
            format!("prove {name}:1.3.0 --manifests pod.yaml"),
            2,
        ),
        (
            "promote",
            format!("promote {name}:1.3.0 --to {name}-copy:1.3.0"),
            0,
        ),
        ("audit", format!("audit {name}"), 1),
        (
            "unusable",
            "verify oci:absent --policy absent.yaml".into(),
            2,
        ),
    ] {
        let ran = sandbox.attempt(&format!("relproof {arguments} --format html"));
        sandbox.write(&format!("{page}.html"), &ran.exits(status).stdout);
    }
    sandbox
}

/// The words of a page's body, with single spaces between them.
fn words(sandbox: &Sandbox, page: &str) -> String {
    let html = sandbox.read(&format!("{page}.html"));
    let body = html.split_once("<body>").unwrap().1;
    let body = body.replace("<wbr>", "");
    let text = Regex::new("<[^>]*>").unwrap().replace_all(&body, " ");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn every_command_writes_a_page_that_says_what_it_found() {
    let sandbox = pages();
    for (page, wanted) in [
        ("verify", "relproof verify rejected"),
        ("verify", "as a whole linux/amd64 linux/arm64"),
        (
            "verify",
            "failed binary.architecture on linux/arm64 /manager is x86-64",
        ),
        ("verify", "labels version 1.4.0"),
        ("verify", "What changed since 1.3.0 entrypoint"),
        ("verify", "--revision"),
        ("verify", "run relproof prove on each"),
        ("prove", "docker is not on PATH"),
        ("prove", "linux/arm64 mend what the findings say"),
        ("prove", "not authoritative: it did not run"),
        ("promote", "/app-copy:1.3.0: created"),
        ("audit", "Tag verdict binary.architecture labels.version"),
        ("audit", "1.3.0 accepted passed passed"),
        ("audit", "1.4.0 rejected failed linux/arm64 passed"),
        (
            "audit",
            "binary.architecture linux/arm64 1.3.0 1.4.0 1.4.0 1.5.0",
        ),
        ("unusable", "unknown command.input"),
    ] {
        let words = words(&sandbox, page);
        assert!(words.contains(wanted), "no {wanted:?} in {words}");
    }
    for page in ["stranger.html", "audit.html"].map(|name| sandbox.read(name)) {
        assert!(page.contains("a script ran"));
        assert!(!page.contains("<script") && !page.contains("<img"));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn each_page_is_legible_in_light_and_dark_and_on_a_narrow_screen() {
    let mut sandbox = pages();
    sandbox.env.clear();
    for (page, selector, words) in [
        ("verify.html", "#images td.failed", "binary.architecture"),
        ("stranger.html", ".found", STRANGER),
        ("prove.html", "h1", "incomplete"),
        ("promote.html", "dd", "created"),
        ("audit.html", "#versions td.failed", "linux/arm64"),
    ] {
        assert_shows(&sandbox, page, selector, words);
    }
}
