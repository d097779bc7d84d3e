//! Random stacks of layers, links, modes and users, on which relproof must agree with `docker run`.
//!
//! `RELPROOF_SEEDS=FIRST..END` chooses the stacks.

use fastrand::Rng;

use crate::support::*;

const FOLDERS: [&str; 4] = ["a", "b", "a/c", "b/c"];
const NAMES: [&str; 2] = ["run", "alt"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn path(rng: &mut Rng) -> String {
    format!("{}/{}", pick(rng, &FOLDERS), pick(rng, &NAMES))
}

/// Folders are always listed before what is in them, and no name is both written and whited out:
/// runtimes differ on the rest.
fn random_layer(rng: &mut Rng, is_first: bool) -> Layer {
    let mut entries: Vec<Entry> = Vec::new();
    let owned = |rng: &mut Rng, entry: Entry| {
        let mode = if rng.u8(..4) == 0 {
            pick(rng, &[0o700, 0o750, 0o711, 0o644, 0o705, 0o070])
        } else {
            0o755
        };
        entry
            .mode(mode)
            .owner(pick(rng, &[0, 0, 1000]), pick(rng, &[0, 50, 1000]))
    };
    for name in FOLDERS {
        let (parent, last) = name
            .rsplit_once('/')
            .map_or((None, name), |(parent, last)| (Some(parent), last));
        if parent.is_some_and(|parent| {
            !entries
                .iter()
                .any(|entry| entry.path == parent && entry.kind.is_dir())
        }) {
            continue;
        }
        match rng.u8(..if is_first { 11 } else { 20 }) {
            0 => entries.push(symlink(name, pick(rng, &["/a", "../b", "c", "/b/c", "."]))),
            11 => entries.push(file(
                &format!(
                    "{}.wh.{last}",
                    parent
                        .map(|parent| format!("{parent}/"))
                        .unwrap_or_default()
                ),
                "",
            )),
            12.. => {}
            _ => {
                entries.push(owned(rng, folder(name)));
                entries.extend(
                    (!is_first && rng.u8(..6) == 0)
                        .then(|| file(&format!("{name}/.wh..wh..opq"), "")),
                );
                for last in NAMES {
                    let (here, earlier) = (
                        format!("{name}/{last}"),
                        entries
                            .iter()
                            .rfind(|entry| entry.kind.is_file() && !entry.path.contains(".wh."))
                            .cloned(),
                    );
                    let entry = match (rng.u8(..if is_first { 14 } else { 22 }), earlier) {
                        (0..2, _) => symlink(
                            &here,
                            &format!("{}{}", pick(rng, &["/", "../", "../../"]), path(rng)),
                        ),
                        (2, _) => file(&here, format!("#!/{}\n", path(rng))),
                        (3, _) => file(&here, pick(rng, &["", "plain text\n"])),
                        (4, Some(earlier)) => hard_link(&here, &earlier.path),
                        (14, _) => file(&format!("{name}/.wh.{last}"), ""),
                        (15.., _) => continue,
                        _ => file(&here, elf(NATIVE)),
                    };
                    // The stand-in for an interpreter does not read its script, as a real one has
                    // to.
                    let is_script = entry.data.starts_with(b"#!") || entry.kind.is_hard_link();
                    let entry = owned(rng, entry);
                    entries.push(if is_script {
                        Entry {
                            mode: entry.mode | 0o444,
                            ..entry
                        }
                    } else {
                        entry
                    });
                }
            }
        }
    }
    layer(&entries)
}

fn random_image(seed: u64) -> Image {
    let rng = &mut Rng::with_seed(seed);
    let accounts = layer(&[
        folder("etc"),
        file("etc/passwd", "root:x:0:0::/:\napp:x:1000:1000::/:\n"),
        file("etc/group", "app:x:1000:\nops:x:50:app\n"),
    ]);
    let layers: Vec<Layer> = (0..rng.usize(1..4))
        .map(|place| random_layer(rng, place == 0))
        .chain([accounts])
        .collect();
    let command = match rng.u8(..4) {
        0 => pick(rng, &NAMES).to_owned(),
        1 => format!("./{}", path(rng)),
        _ => format!("/{}", path(rng)),
    };
    let user = pick(
        rng,
        &[
            "", "root", "app", "app", "1000", "1000:50", "app:app", "7", "7:ops", "ghost",
        ],
    );
    image(NATIVE, &layers)
        .command(&[&command])
        .set("User", user)
        .set("Env", [format!("PATH=/{}", pick(rng, &FOLDERS))])
}

#[test]
#[ignore = "needs Docker"]
fn will_start_agrees_with_docker_run() {
    let std::ops::Range { start: first, end } = seeds(0..40);
    let (sandbox, name, mut started, mut disagreements) = (
        sandbox(),
        format!("relproof-stack-{}:1", std::process::id()),
        0,
        Vec::new(),
    );
    for seed in first..end {
        let ran = sandbox
            .write("image.tar", docker_archive(&random_image(seed), &name))
            .run("verify docker-archive:image.tar");
        sandbox.tool("docker load --input image.tar");
        let docker = sandbox.attempt(&format!("docker run --rm --network none {name}"));
        sandbox.tool(&format!("docker rmi {name}"));
        started += u64::from(docker.stdout == "started\n");
        if ran.status != i32::from(docker.stdout != "started\n") {
            disagreements.push(format!(
                "seed {seed}: docker said {}{}relproof gave {}",
                docker.stdout,
                docker.stderr,
                ran.summary()
            ));
        }
    }
    eprintln!("{started} of {} stacks start", end - first);
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(
        started > 0 && started < end - first,
        "the stacks must include both kinds"
    );
}
