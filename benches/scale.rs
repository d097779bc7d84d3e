//! How time and memory grow with bytes, files, platforms, images, latency, tags and a previous
//! release. Run with `cargo bench`; needs GNU time.

#[expect(
    dead_code,
    unused_imports,
    reason = "the tests' fixtures, of which this uses a few"
)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use support::*;

const MB: usize = 1 << 20;
const RUNS: usize = 5;

/// Prints the median time and the highest peak of memory.
fn measure(name: &str, arguments: &str, sandbox: &Sandbox) {
    let run = |_| {
        let began = Instant::now();
        sandbox.tool(&format!(
            "time --format %M --output peak {RELPROOF} {arguments} --quiet"
        ));
        (
            began.elapsed(),
            sandbox
                .read("peak")
                .trim()
                .parse::<usize>()
                .expect("a number of kilobytes"),
        )
    };
    let mut runs: Vec<(Duration, usize)> = (0..RUNS).map(run).collect();
    runs.sort();
    let peak = runs
        .iter()
        .map(|(_, kilobytes)| kilobytes >> 10)
        .max()
        .unwrap_or(0);
    println!(
        "| {name} | {:.2} s | {peak} MB |",
        runs[RUNS / 2].0.as_secs_f64()
    );
}

fn verify_on_disk(name: &str, images: &[Image]) {
    let sandbox = sandbox();
    release(images).write(&sandbox.path("image"));
    measure(name, "verify oci:image", &sandbox);
}

fn with_files(image: Image, number: usize) -> Image {
    let owner = image.platform["architecture"].to_string();
    image.with(
        &(0..number)
            .map(|place| file(&format!("data/{}/{place}", place / 100), &owner))
            .collect::<Vec<_>>(),
    )
}

/// There are too few architectures, so the platforms are variants of one.
fn verify_platforms_that_share_files(number: usize) {
    let base = with_files(sound("amd64"), 100_000);
    let mut repository = Repository::default();
    let manifest_of = |place: usize| {
        let mut image = base.clone().with(&[file("own", place.to_string())]);
        image.platform["variant"] = format!("v{place}").into();
        image.config["variant"] = format!("v{place}").into();
        repository.manifest(&image)
    };
    let manifests: Vec<Value> = (1..=number).map(manifest_of).collect();
    repository.index(VERSION, &manifests);
    let sandbox = sandbox();
    repository.write(&sandbox.path("image"));
    let name = format!("{number} platforms that share 100000 files");
    measure(&name, "verify oci:image", &sandbox);
}

/// The program is real code, which inflates as slowly as a controller does.
fn verify_one_large_layer() {
    let code = std::fs::read(RELPROOF).expect("relproof has been built");
    let mut program = elf("amd64");
    while program.len() < 200 * MB {
        program.extend(&code);
    }
    program.truncate(200 * MB);
    let sandbox = sandbox();
    release(&[holding("amd64", program)]).write(&sandbox.path("image"));
    let name = "one platform with 200 MB of code";
    measure(name, "verify oci:image", &sandbox);
}

/// Each image has two platforms, a base that all share, and files of its own.
fn verify_several_images(number: usize, own_files: usize, delay: Duration) {
    let names: Vec<String> = (0..number).map(|place| format!("image-{place}")).collect();
    let images_of = |name: &String| {
        let own: Vec<Entry> = (0..own_files)
            .map(|place| file(&format!("{name}/{}/{place}", place / 100), name))
            .collect();
        release(&["amd64", "arm64"].map(|architecture| sound(architecture).with(&own)))
    };
    let repositories: Vec<(&str, Repository)> = names
        .iter()
        .map(|name| (&*name.clone().leak(), images_of(name)))
        .collect();
    let server = serve(move |request| {
        std::thread::sleep(delay);
        guard(request, "token", distribute(&repositories, request))
    });
    let references: Vec<String> = names
        .iter()
        .map(|name| format!("{}/{name}:{VERSION}", server.host))
        .collect();
    let images = if number == 1 {
        "1 image".into()
    } else {
        format!("{number} images")
    };
    let name = if delay.is_zero() {
        format!("{images} of {own_files} files")
    } else {
        format!("{images}, {} ms a request", delay.as_millis())
    };
    measure(
        &name,
        &format!("verify {}", references.join(" --with ")),
        &sandbox(),
    );
}

/// Each of the other entries is about 1.4 KB.
fn verify_with_a_large_index(megabytes: usize) {
    let chart = chart_of("example.com/app");
    let answer = classic_repository(std::slice::from_ref(&chart), &|_| {});
    let mut index = format!(
        "apiVersion: v1\nentries:\n  app:\n  - {{name: app, version: {VERSION}, appVersion: {VERSION}, \
         urls: [app-{VERSION}.tgz]}}\n  other:\n"
    );
    let details: String = (0..30)
        .map(|place| format!("    field{place}: some text of about the usual length\n"))
        .collect();
    while index.len() < megabytes * MB {
        index += &format!("  - version: 1.0.{}\n{details}", index.len());
    }
    let server = serve(move |request| match request.path.as_str() {
        "/charts/index.yaml" => reply(200, &index),
        _ => answer(request),
    });
    let sandbox = sandbox();
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    sandbox.policy("example.com/app", "checks: {workload.*: off}");
    let arguments = format!(
        "verify oci:image --as example.com/app:{VERSION} --previous none --chart app \
         --chart-repo http://{}/charts",
        server.host
    );
    measure(
        &format!("a chart in an index.yaml of {megabytes} MB"),
        &arguments,
        &sandbox,
    );
}

/// Each release has two platforms, a base that both share, and a program of its own.
fn verify_beside_the_previous_release() {
    let mut history = Repository::default();
    for version in ["1.3.0", VERSION] {
        let controller = |architecture| {
            let program = [elf(architecture), noise(50 * MB), version.into()].concat();
            with_files(holding(architecture, program), 1_000).label(VERSION_LABEL, version)
        };
        history.publish(version, &["amd64", "arm64"].map(controller));
    }
    let server = registry(history, |_, answer| answer);
    let verify = format!("verify {}/app:{VERSION}", server.host);
    let alone = format!("{verify} --previous none");
    measure("a controller of 50 MB, alone", &alone, &sandbox());
    measure("the same, beside its previous release", &verify, &sandbox());
}

fn main() {
    println!("| Workload | Time | Memory |\n|---|---|---|");
    for size in [50, 500] {
        verify_on_disk(
            &format!("one program of {size} MB"),
            &[holding("amd64", [elf("amd64"), noise(size * MB)].concat())],
        );
    }
    verify_one_large_layer();
    for number in [20_000, 200_000] {
        verify_on_disk(
            &format!("{number} files"),
            &[with_files(sound("amd64"), number)],
        );
    }
    let platforms = |number: usize| MACHINES[..number].iter().map(|machine| sound(machine.0));
    verify_on_disk(
        "10 platforms of 20000 files",
        &platforms(10)
            .map(|image| with_files(image, 20_000))
            .collect::<Vec<_>>(),
    );

    for number in [7, 30] {
        verify_platforms_that_share_files(number);
    }
    let markers = (0..40_000).flat_map(|place| {
        [
            file(&format!("data/{place}"), ""),
            file("data/.wh..wh..opq", ""),
        ]
    });
    let opaque = sound("amd64").with(&markers.collect::<Vec<_>>());
    verify_on_disk("40000 files and as many opaque markers", &[opaque]);

    let mut charts = Repository::default();
    charts.push_chart(VERSION, &chart_of("example.com/app"));
    let repositories = [
        ("app", release(&platforms(7).collect::<Vec<_>>())),
        ("charts/app", charts),
    ];
    let far = serve(move |request| {
        std::thread::sleep(Duration::from_millis(50));
        guard(request, "token", distribute(&repositories, request))
    });
    let (host, unrendered) = (&far.host, sandbox());
    unrendered.policy(&format!("{host}/app"), "checks: {workload.*: off}");
    let arguments = format!("verify {host}/app:{VERSION} --chart oci://{host}/charts/app");
    measure(
        "7 platforms and a chart, 50 ms a request",
        &arguments,
        &unrendered,
    );

    for (own_files, delay) in [(1, Duration::from_millis(50)), (20_000, Duration::ZERO)] {
        for number in [1, 10] {
            verify_several_images(number, own_files, delay);
        }
    }
    verify_with_a_large_index(40);
    verify_beside_the_previous_release();

    let bases = platforms(2)
        .map(|image| with_files(image, 5_000))
        .collect::<Vec<_>>();
    for tags in [20, 200] {
        let mut history = Repository::default();
        for version in (0..tags).map(|minor| format!("1.{minor}.0")) {
            let own = (0..500)
                .map(|place| file(&format!("app/{place}"), &version))
                .collect::<Vec<_>>();
            history.publish(
                &version,
                &bases
                    .iter()
                    .map(|base| base.clone().with(&own).label(VERSION_LABEL, &version))
                    .collect::<Vec<_>>(),
            );
        }
        let server = registry(history, |_, answer| answer);
        measure(
            &format!("audit of {tags} tags on one base"),
            &format!("audit {}/app", server.host),
            &sandbox(),
        );
    }
}
