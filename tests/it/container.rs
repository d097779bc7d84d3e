//! Proofs of an image with nothing to install, in real Docker.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;

use crate::support::*;

const PROVE: &str = "prove HOST/app:1.4.0 --settle 1s";

/// Its label tells what this test has left in Docker from what others have there.
struct Bench {
    project: Project,
    mark: String,
}

fn bench() -> Bench {
    Bench {
        project: new_project(),
        mark: fastrand::u64(..).to_string(),
    }
}

impl Bench {
    fn image(&self, version: &str, args: &[&str]) -> Image {
        servant(version).label("mark", &self.mark).set("Cmd", args)
    }

    fn push(&self, tag: &str, image: Image) -> &Self {
        self.project.push(&format!("app:{tag}"), &[image]);
        self
    }

    /// Docker lists images of one age in any order.
    fn in_docker(&self, command: &str) -> String {
        let list = format!(
            "docker {command} --all --quiet --filter label=mark={}",
            self.mark
        );
        self.project.sandbox.tool(&list).lines().sorted().join(" ")
    }

    /// Also sees that the run leaves nothing.
    #[track_caller]
    fn run(&self, arguments: &str) -> Ran {
        let ran = self.project.run(arguments);
        assert_eq!(self.in_docker("ps") + &self.in_docker("images"), "");
        assert!(self.project.sandbox.leftovers().is_empty());
        ran
    }
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn a_program_that_dies_is_rejected_only_where_the_previous_one_works() {
    let bench = bench();
    let reading = |version| bench.image(version, &["read", "/settings"]);
    bench.push(VERSION, reading(VERSION)).run(PROVE).doubts(
        "proof.container",
        &["no previous release", "/settings", "--env"],
    );
    bench
        .push("1.3.0", reading("1.3.0"))
        .run(PROVE)
        .doubts("proof.container", &["nor does that of 1.3.0", "/settings"]);
    bench
        .push("1.3.0", reading("1.3.0").with(&[file("settings", "")]))
        .run(PROVE)
        .fails(
            "proof.container",
            &["1.3.0 exits with 0", "/settings: No such file"],
        );
    bench.run(&format!("{PROVE} --arg serve")).clean().has(
        "passed",
        "proof.container",
        &["stays up for"],
    );
    bench
        .run(&format!("{PROVE} --arg eat --limit container-memory=16MiB"))
        .doubts("proof.container", &["container-memory"]);

    let forging = format!("relproof {PROVE} --previous none --arg read --arg ::error::a");
    let text = bench
        .project
        .sandbox
        .attempt(&bench.project.fill(&forging))
        .stdout;
    assert!(
        text.contains("it exits with 1\n            | \\::error::a: No such file"),
        "{text}"
    );

    let leaked = bench.run(&format!(
        "{PROVE} --previous none --arg leak --arg KEY --env KEY=hunter2"
    ));
    assert!(
        !leaked
            .doubts("proof.container", &["it is (hidden)"])
            .stdout
            .contains("hunter2")
    );
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn what_was_never_started_does_not_pass() {
    let bench = bench();
    bench.push(VERSION, bench.image(VERSION, &["exit", "0"]));
    bench.project.push("helper:1.4.0", &[servant(VERSION)]);
    let with_companion = bench.run(&format!("{PROVE} --with HOST/helper:1.4.0"));
    let gap = bench.project.fill("running HOST/helper");
    assert!(with_companion.clean().not_verified().contains(&gap));

    let sandbox = &bench.project.sandbox;
    let docker = sandbox.tool("sh -c 'command -v docker'");
    let refusing = format!(
        "test $1 != start || {{ echo denied >&2; exit 1; }}; PATH=${{PATH#*:}} exec {docker} \"$@\""
    );
    sandbox.script("bin/docker", &refusing);
    bench
        .run(PROVE)
        .doubts("proof.container", &["docker start: denied"]);
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn a_health_check_must_turn_healthy() {
    let bench = bench();
    let checked = |version, status: &str, interval: u64| {
        let check = json!({"Test": ["CMD", "/manager", "exit", status], "Interval": interval, "Retries": 2});
        bench.image(version, &[]).set("Healthcheck", check)
    };
    let (second, hour) = (1_000_000_000, 3_600_000_000_000);
    bench.push("1.3.0", checked("1.3.0", "0", hour));
    bench
        .push(VERSION, checked(VERSION, "0", hour))
        .run(&format!("{PROVE} --timeout 1m"))
        .clean();
    bench
        .push(VERSION, checked(VERSION, "1", second))
        .run(PROVE)
        .fails("proof.container", &["does not turn healthy", "last words"]);
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn commands_must_succeed_and_their_evidence_counts() {
    let bench = bench();
    let commands = "[{args: [--version], prints: 'version {version}'}, args: [need, MODE]]";
    bench.project.policy(&format!(
        "proofs: {{require: [{{}}], container: {{args: [exit, 0], env: {{MODE: a}}}}, commands: {commands}}}"
    ));
    let prove = "prove HOST/app:rc --as HOST/app:1.4.0 --output json=proof.json";
    let promote = "promote HOST/app:rc --to HOST/app:1.4.0 --evidence proof.json";

    bench.push(
        "rc",
        bench.image("1.4.0-dev", &[]).label(VERSION_LABEL, VERSION),
    );
    bench
        .run(prove)
        .fails("proof.commands", &["--version", "1.4.0-dev"]);
    bench
        .run(promote)
        .fails("promote.evidence", &["commands failed"]);

    bench.push("rc", bench.image(VERSION, &[]));
    bench.run(&format!("{prove} --env MODE=b")).clean();
    bench.run(promote).doubts("promote.evidence", &["--env"]);
    bench.run(prove).clean();
    bench
        .run(promote)
        .clean()
        .has("passed", "promote.evidence", &["commands"]);

    let commands = "[{entrypoint: /absent}, {args: [exit, 3]}, {args: [serve], within: 1s}]";
    bench
        .project
        .policy(&format!("proofs: {{commands: {commands}}}"));
    bench
        .run("prove HOST/app:1.4.0 --settle 0s")
        .fails("proof.commands", &["/absent", "cannot start"])
        .fails("proof.commands", &["exits with 3", "last words"])
        .fails("proof.commands", &["does not end within 1s"]);
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn the_users_own_copy_of_the_image_stays_with_or_without_a_tag() {
    let bench = bench();
    let (sandbox, image) = (&bench.project.sandbox, bench.image(VERSION, &["exit", "0"]));
    let name = format!("example.com/copy-{}:1", bench.mark);
    let load = |image: &Image| {
        sandbox
            .write("copy.tar", docker_archive(image, &name))
            .tool("docker load --input copy.tar")
    };
    bench.push(VERSION, image.clone());
    // The second takes the tag from the first.
    for loaded in [image.clone(), image.label("other", "build")] {
        load(&loaded);
        let before = bench.in_docker("images");
        bench.project.run(PROVE).clean();
        assert_eq!(bench.in_docker("images"), before);
    }
    sandbox.tool(&format!("docker rmi {}", bench.in_docker("images")));
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn an_untagged_copy_is_also_looked_for_as_the_containerd_store_knows_it() {
    let bench = bench();
    let (sandbox, image) = (&bench.project.sandbox, bench.image(VERSION, &["exit", "0"]));
    let manifest = digest(&Repository::default().manifest(&image));
    bench.push(VERSION, image);
    let docker = sandbox.tool("sh -c 'command -v docker'");
    let log = sandbox.path("calls").display().to_string();
    let holding_it = format!(
        r#"echo "$@" >>{log}
        case "$*" in "image inspect "*{manifest}) echo 0; exit ;; create*) exit 1 ;; esac
        PATH=${{PATH#*:}} exec {docker} "$@""#
    );
    sandbox.script("bin/docker", &holding_it);
    bench.project.run(PROVE).exits(2);
    let calls = sandbox.read("calls");
    let created = calls.lines().find(|call| call.starts_with("create"));
    assert!(
        created.unwrap().contains(&manifest) && !calls.contains("load"),
        "{calls}"
    );
}

#[test]
#[ignore = "needs Docker and a C compiler"]
fn the_container_is_sealed_and_goes_however_relproof_is_stopped() {
    let bench = bench();
    bench.push(VERSION, bench.image(VERSION, &[]));
    let sandbox = &bench.project.sandbox;
    let wait_until = |holds: &dyn Fn() -> bool| {
        let mut looks = (0..300).inspect(|_| std::thread::sleep(Duration::from_millis(200)));
        assert!(looks.any(|_| holds()));
    };
    for signal in ["TERM", "KILL"] {
        let mut command = sandbox.command(
            &bench
                .project
                .fill("relproof prove HOST/app:1.4.0 --settle 5m"),
        );
        let mut relproof = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut progress = BufReader::new(relproof.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("running the container")));
        wait_until(&|| !bench.in_docker("ps").is_empty());
        let format = "{{.HostConfig.NetworkMode}} {{len .Mounts}} {{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}";
        let settings = sandbox.tool(&format!(
            "docker inspect --format '{format}' {}",
            bench.in_docker("ps")
        ));
        assert_eq!(settings, "none 0 2147483648 2000");

        sandbox.tool(&format!("kill -{signal} {}", relproof.id()));
        relproof.wait().unwrap();
        wait_until(&|| sandbox.leftovers().is_empty());
        assert_eq!(bench.in_docker("ps") + &bench.in_docker("images"), "");
    }
}
