//! Real programs: a registry, and this machine's C compiler and C library.

use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use super::{
    Chart, Entry, INDEX, Image, MANIFEST, Repository, Request, Response, Sandbox, Server,
    VERSION_LABEL, file, forward, holding, reply, sandbox, serve,
};

/// This machine's architecture, as OCI spells it, and another.
pub const NATIVE: &str = if cfg!(target_arch = "aarch64") {
    "arm64"
} else {
    "amd64"
};
pub const FOREIGN: &str = if cfg!(target_arch = "aarch64") {
    "amd64"
} else {
    "arm64"
};

/// Has cosign sign without asking any service.
pub const OFFLINE: &str = "--yes --use-signing-config=false --tlog-upload=false";

/// Debian's `docker-registry`, on loopback until dropped.
pub struct Registry {
    pub host: String,
    pub home: Sandbox,
    process: Child,
}

impl Registry {
    pub fn start() -> Self {
        Self::start_with(sandbox(), |_| {})
    }

    pub fn start_with(home: Sandbox, adjust: impl Fn(&mut Value)) -> Self {
        let host = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let mut config = json!({"version": "0.1", "http": {"addr": host}, "storage": {"filesystem": {"rootdirectory": home.path("store")}}});
        adjust(&mut config);
        let mut command = home
            .write("config.yaml", config.to_string())
            .command("docker-registry serve config.yaml");
        let mut process = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("this test needs docker-registry");
        while std::net::TcpStream::connect(&host).is_err() {
            assert!(
                process.try_wait().unwrap().is_none(),
                "docker-registry ended"
            );
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Self {
            host,
            home,
            process,
        }
    }

    /// Pushes the repository's only tag as `name`, with crane, and gives the whole reference.
    pub fn push(&self, repository: &Repository, name: &str) -> String {
        let _ = std::fs::remove_dir_all(self.home.path("layout"));
        repository.write(&self.home.path("layout"));
        self.home
            .tool(&format!("crane push layout {}/{name}", self.host));
        format!("{}/{name}", self.host)
    }

    pub fn push_chart(&self, chart: &Chart, path: &str, options: &str) -> String {
        self.home.write("chart.tgz", chart.archive()).tool(&format!(
            "helm push chart.tgz oci://{}/{path} {options}",
            self.host
        ));
        format!(
            "oci://{}/{path}/app:{}",
            self.host,
            chart.metadata["version"].as_str().unwrap()
        )
    }

    /// Whether the tag or digest is there. If it is, it must be `digest`.
    #[track_caller]
    pub fn holds(&self, name: &str, reference: &str, digest: &str) -> bool {
        let accept = format!("{INDEX}, {MANIFEST}");
        let request = Request {
            method: "HEAD".into(),
            path: format!("/v2/{name}/manifests/{reference}"),
            headers: [("accept".into(), accept)].into(),
            ..Request::default()
        };
        let answer = forward(&request, &self.host);
        let held = answer
            .headers
            .iter()
            .find(|(name, _)| name == "docker-content-digest");
        assert!(
            held.is_none_or(|(_, held)| held == digest),
            "{name}:{reference} holds {held:?}"
        );
        held.is_some()
    }

    pub fn digest(&self, name: &str) -> Option<String> {
        Some(
            self.home
                .attempt(&format!("crane digest {}/{name}", self.host)),
        )
        .filter(|ran| ran.status == 0)
        .map(|ran| ran.stdout.trim().into())
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The loader and the libraries that a program on this machine needs, each at the path that it is
/// found by.
pub fn libraries_of(path: &str) -> Vec<Entry> {
    let listed = sandbox().tool(&format!("ldd {path}"));
    listed
        .split_whitespace()
        .filter(|word| word.starts_with('/'))
        .map(|path| file(&path[1..], std::fs::read(path).unwrap()))
        .collect()
}

impl Sandbox {
    /// Compiles C to `name`, and gives the result.
    pub fn compile(&self, compiler: &str, name: &str, source: &str, options: &str) -> Vec<u8> {
        self.write("source.c", source)
            .tool(&format!("{compiler} -s -o {name} source.c {options}"));
        std::fs::read(self.path(name)).unwrap()
    }
}

/// An image of `servant.c`, which says that it has this version.
pub fn servant(version: &str) -> Image {
    let options = format!("-static '-DVERSION=\"{version}\"'");
    let program = sandbox().compile("cc", "servant", include_str!("servant.c"), &options);
    holding(NATIVE, program).label(VERSION_LABEL, version)
}

/// Passes on as many requests as `budget` holds. The registry acts on the last of them, and its
/// answer is lost.
pub fn cutting_proxy(to: &Registry, budget: Arc<AtomicUsize>) -> Server {
    let upstream = to.host.clone();
    serve(
        move |request| match budget.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(2..) => forward(request, &upstream),
            Ok(_) => Response {
                status: 0,
                ..forward(request, &upstream)
            },
            Err(_) => reply(0, ""),
        },
    )
}
