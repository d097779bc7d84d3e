//! A Kind cluster of relproof's own with a private kubeconfig, or a cluster that the user named.

use std::fs::File;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::config::Kubeconfig;

use crate::fault::{Fault, Result};
use crate::oci::Platform;
use crate::stop::Stop;
use crate::tools::{DOCKER, KIND, Run};

const PREFIX: &str = "relproof-";
const SUFFIX_LENGTH: usize = 12;

/// Its folder holds the kubeconfig, and a lock that shows `relproof clean` whether the run is still alive.
pub struct Cluster {
    pub name: String,
    pub is_own: bool,
    folder: PathBuf,
    _lock: Option<File>,
}

fn is_own_name(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|suffix| {
        suffix.len() == SUFFIX_LENGTH && suffix.bytes().all(|b| b.is_ascii_hexdigit())
    })
}

/// The platform that a Kind node would have here. It also shows, before anything is begun, that both tools work.
pub async fn node_platform(stop: &Stop) -> Result<Platform> {
    let architecture = DOCKER
        .run(["version", "--format", "{{.Server.Arch}}"])
        .timeout(Duration::from_secs(20))
        .output(stop)
        .await;
    let remedy = |fault: Fault| Fault {
        remedy: fault.remedy.or(Some(
            "Start the Docker daemon, and check that this user may use it.".into(),
        )),
        ..fault
    };
    let platform = Platform::new("linux", architecture.map_err(remedy)?.trim(), "");
    KIND.run(["version"]).output(stop).await.map(|_| platform)
}

impl Cluster {
    /// Takes a name and a folder. Nothing exists in Docker until `create`.
    pub fn reserve() -> Result<Self> {
        let name = format!("{PREFIX}{:0SUFFIX_LENGTH$x}", fastrand::u64(..1 << 48));
        let folder =
            std::path::absolute(std::env::temp_dir().join(&name)).map_err(Fault::scratch)?;
        std::fs::DirBuilder::new()
            .mode(0o700)
            .create(&folder)
            .map_err(Fault::scratch)?;
        let lock = File::create(folder.join("lock"))
            .and_then(|lock| lock.lock().map(|()| lock))
            .map_err(Fault::scratch)?;
        Ok(Self {
            name,
            is_own: true,
            folder,
            _lock: Some(lock),
        })
    }

    /// Makes a private copy of the kubeconfig that holds the one context, so that no child can reach another.
    pub fn existing(kubeconfig: &Path, context: Option<&str>) -> Result<Self> {
        // The parser's own message may quote a token.
        let unreadable = |_| {
            Fault::unknown(format!(
                "{} is not a readable kubeconfig",
                kubeconfig.display()
            ))
        };
        let mut config =
            Kubeconfig::read_from(std::path::absolute(kubeconfig).map_err(Fault::scratch)?)
                .map_err(unreadable)?;
        let name = context
            .map(str::to_owned)
            .or(config.current_context.take())
            .unwrap_or_default();
        config.contexts.retain(|named| named.name == name);
        let chosen = config
            .contexts
            .first()
            .and_then(|named| named.context.clone());
        let chosen = chosen.ok_or_else(|| {
            Fault::unknown(format!("{} has no context `{name}`", kubeconfig.display()))
                .remedy("Name one with --context.")
        })?;
        config.clusters.retain(|named| named.name == chosen.cluster);
        config
            .auth_infos
            .retain(|named| Some(&named.name) == chosen.user.as_ref());
        config.current_context = Some(name.clone());
        let cluster = Self {
            name,
            is_own: false,
            ..Self::reserve()?
        };
        std::fs::write(
            cluster.kubeconfig(),
            serde_json::to_vec(&config).unwrap_or_default(),
        )
        .map_err(Fault::scratch)?;
        Ok(cluster)
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// A user's cluster may need the user's environment to log in. relproof's own gets none of it.
    pub fn connect(&self, run: Run) -> Run {
        let run = if self.is_own {
            run.isolated(&self.folder, &[])
        } else {
            run.inheriting()
        };
        run.env("KUBECONFIG", self.kubeconfig())
    }

    fn kind(&self, args: [&str; 2]) -> Run {
        let docker_config = std::env::var_os("DOCKER_CONFIG")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".docker")));
        let run = KIND
            .run(args)
            .args(["--name", &self.name])
            .isolated(&self.folder, &["DOCKER_", "SSH_AUTH_SOCK"]);
        let run = run
            .env("KUBECONFIG", self.kubeconfig())
            .env("KIND_EXPERIMENTAL_PROVIDER", "docker");
        run.env("DOCKER_CONFIG", docker_config.unwrap_or_default())
            .timeout(Duration::from_secs(600))
    }

    pub async fn create(&self, node_image: Option<&str>, stop: &Stop) -> Result<()> {
        let finished = self
            .kind(["create", "cluster"])
            .args(node_image.map(|image| format!("--image={image}")))
            .finish(stop)
            .await?;
        if finished.succeeded() {
            return Ok(());
        }
        let errors: Vec<&str> = finished
            .stderr
            .lines()
            .skip_while(|line| !line.starts_with("ERROR"))
            .filter(|line| !line.trim().is_empty())
            .take(2)
            .collect();
        let said = if errors.is_empty() {
            finished.complaint()
        } else {
            crate::text::clip(&errors.join(" "), 700)
        };
        Err(Fault::unknown(format!("the cluster did not come up: {said}"))
            .remedy("Check that `kind create cluster` works here, and that the machine is not overloaded. To use another node image, give --node-image."))
    }

    pub async fn load(&self, archive: &Path, stop: &Stop) -> Result<()> {
        self.kind(["load", "image-archive"])
            .arg(archive)
            .output(stop)
            .await
            .map(drop)
    }

    /// Runs to its end whatever signal or deadline has come.
    pub async fn remove(&self) -> Result<()> {
        if self.is_own {
            self.remove_nodes()
                .await
                .map_err(|fault| fault.remedy(format!("Run `relproof clean {}`.", self.name)))?;
        }
        self.remove_folder()
    }

    pub fn remove_folder(&self) -> Result<()> {
        match std::fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Fault::unknown(
                format!("cannot remove {}: {error}", self.folder.display()),
            )),
            _ => Ok(()),
        }
    }

    /// The daemon may still be making a node whose `docker run` was interrupted, so it is asked until there is none.
    async fn remove_nodes(&self) -> Result<()> {
        let (stop, filter) = (
            Stop::never(),
            format!("label=io.x-k8s.kind.cluster={}", self.name),
        );
        for pause in [0, 1, 1, 2, 4] {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let deleted = self
                .kind(["delete", "cluster"])
                .finish(&stop)
                .await?
                .succeeded();
            let is_settled = pause > 0 || self.kubeconfig().exists();
            if DOCKER
                .run(["ps", "--all", "--quiet", "--filter", &filter])
                .output(&stop)
                .await?
                .is_empty()
                && deleted
                && is_settled
            {
                return Ok(());
            }
        }
        Err(Fault::unknown(format!(
            "the cluster {} could not be removed",
            self.name
        )))
    }
}

/// Removes what killed and kept runs left, and says what became of each. A cluster counts as relproof's only if its
/// folder is here too, or the user names it.
pub async fn clean(named: &[String], stop: &Stop) -> Result<Vec<String>> {
    if let Some(name) = named.iter().find(|name| !is_own_name(name)) {
        return Err(Fault::unknown(format!(
            "{name} is not a name that relproof gives a cluster"
        ))
        .remedy("Remove it with `kind delete cluster`."));
    }
    let clusters = KIND
        .run(["get", "clusters"])
        .env("KIND_EXPERIMENTAL_PROVIDER", "docker")
        .output(stop)
        .await?;
    let folders = std::fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let all: std::collections::BTreeSet<String> = clusters
        .lines()
        .map(str::to_owned)
        .chain(folders)
        .filter(|name| is_own_name(name))
        .collect();
    let mut said = Vec::new();
    for name in all
        .into_iter()
        .filter(|name| named.is_empty() || named.contains(name))
    {
        let folder = std::env::temp_dir().join(&name);
        let lock = File::open(folder.join("lock")).ok();
        said.push(match lock.as_ref().map(File::try_lock) {
            Some(Err(_)) => format!("left {name}: its run is still going"),
            None if named.is_empty() => {
                format!("left {name}: it may be another user's, so name it to remove it")
            }
            _ => Cluster {
                name: name.clone(),
                is_own: true,
                folder,
                _lock: lock,
            }
            .remove()
            .await
            .map(|()| format!("removed {name}"))?,
        });
    }
    Ok(said)
}
