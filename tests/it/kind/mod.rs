//! Proofs in real Kind clusters, against the stand-in controller. Run at most two at a time.

mod api_server;
mod defects;
mod existing;
mod life_cycle;
mod shared;
mod whole_run;

use crate::support::*;

const NAME: &str = "example.com/stand-in";

/// The stand-in as `cargo test` built it, with the libraries that it needs.
fn stand_in_files() -> Vec<Entry> {
    let path = std::path::Path::new(RELPROOF)
        .with_file_name("examples")
        .join("stand-in");
    let program = std::fs::read(&path).expect("this test needs `cargo build --example stand-in`");
    [
        libraries_of(path.to_str().unwrap()),
        vec![file("manager", program)],
    ]
    .concat()
}

fn stand_in() -> Image {
    static LAYER: std::sync::LazyLock<Layer> =
        std::sync::LazyLock::new(|| layer(&stand_in_files()));
    image(NATIVE, std::slice::from_ref(&LAYER))
}

fn assert_gone(sandbox: &Sandbox, cluster: &str) {
    assert_eq!(
        sandbox.tool(&format!("docker ps --all --quiet --filter name={cluster}")),
        ""
    );
    assert_eq!(sandbox.leftovers(), Vec::<std::path::PathBuf>::new());
    assert!(!sandbox.path(".kube/config").exists());
}
