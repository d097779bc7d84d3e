//! The set-up steps, and the installation of the release itself.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::text;
use super::input::Input;
use super::load::Archive;
use super::scenario::format::{Download, OtherChart, OtherImage, TlsSecret};
use super::{Session, health, scenario};
use crate::fault::{Blame, Fault, Result};
use crate::gather::{self, Reader, Tree};
use crate::net::Request;
use crate::oci::{Digest, Platform};
use crate::policy::format::Values;
use crate::release::Chart;
use crate::stop::Stop;
use crate::text::without_url_secrets;
use crate::tools::{Helm, kustomize};
use crate::yaml;

/// What helm says when the cluster, or what is missing from the set-up, is the trouble.
const NOT_THE_CHART: [&str; 8] = [
    "no matches for kind",
    "cluster unreachable",
    "connection refused",
    "execution error at",
    "cannot re-use a name",
    "cannot reuse a name",
    "cannot be imported",
    "is forbidden",
];

impl Session<'_> {
    pub async fn set_up(&self, platform: &Platform) -> Result<()> {
        let namespace = self.scenario.release_namespace();
        self.kubernetes.ensure_namespace(namespace).await?;
        self.kubernetes
            .ensure_namespace(self.scenario.namespace())
            .await?;
        for (place, step) in self.scenario.definition.setup.iter().enumerate() {
            let _shown = self
                .context
                .progress
                .step(&format!("set-up step {}", place + 1));
            let done = async {
                match (
                    &step.file,
                    &step.download,
                    &step.chart,
                    &step.image,
                    &step.tls_secret,
                    &step.namespace,
                ) {
                    (Some(file), ..) => {
                        self.kubernetes
                            .apply(&scenario::manifests(file)?, namespace)
                            .await
                    }
                    (_, Some(download), ..) => {
                        self.kubernetes
                            .apply(&self.download(download).await?, namespace)
                            .await
                    }
                    (_, _, Some(chart), ..) => self.other_chart(chart).await,
                    (.., Some(image), _, _) => self.other_image(image, platform).await,
                    (.., Some(secret), _) => {
                        self.kubernetes
                            .apply(
                                &[tls_secret(secret)?],
                                secret.namespace.as_deref().unwrap_or(namespace),
                            )
                            .await
                    }
                    (.., name) => {
                        self.kubernetes
                            .ensure_namespace(name.as_deref().unwrap_or(namespace))
                            .await
                    }
                }
            };
            done.await.map_err(|fault| {
                fault
                    .blameless()
                    .about(format!("set-up step {}", place + 1))
            })?;
        }
        Ok(())
    }

    async fn download(&self, download: &Download) -> Result<Vec<Value>> {
        let (url, shown) = (
            &download.url.0,
            without_url_secrets(download.url.0.as_str()),
        );
        let fetched = self
            .context
            .network
            .http
            .fetch(url, &Request::get(url.clone()), None, 64 << 20)
            .await?;
        match Digest::of(&fetched.body) {
            _ if !fetched.status.is_success() => Err(Fault::unknown(format!(
                "{shown} answered {}",
                fetched.status
            ))),
            found if found.hex() != download.sha256 => Err(Fault::unknown(format!(
                "{shown} has the SHA-256 {}, not the pinned one",
                found.hex()
            ))
            .remedy("Review the file, and pin it again.")),
            _ => scenario::parse_manifests(&String::from_utf8_lossy(&fetched.body)),
        }
    }

    async fn other_chart(&self, other: &OtherChart) -> Result<()> {
        let chart = gather::chart(
            other.reference.parse().map_err(Fault::unknown)?,
            self.context,
        )
        .await?;
        let namespace = other
            .namespace
            .as_deref()
            .unwrap_or(self.scenario.release_namespace());
        self.kubernetes.ensure_namespace(namespace).await?;
        self.helm_install(
            &chart,
            other.name.as_deref(),
            namespace,
            &other.values,
            true,
        )
        .await
        .map(drop)
    }

    async fn other_image(&self, other: &OtherImage, platform: &Platform) -> Result<()> {
        // A cluster that is not relproof's pulls its images by itself.
        if !self.cluster.is_own {
            return Ok(());
        }
        let source = &other.reference.0;
        let (reader, root) = Reader::open(source, self.context)
            .await
            .map_err(|fault| fault.about(source))?;
        let named = source.name().map(|name| crate::oci::Reference {
            name,
            tag: source.tag(),
            digest: None,
        });
        let name = other
            .name
            .as_ref()
            .map(|name| name.0.clone())
            .or(named)
            .ok_or_else(|| Fault::unknown("it has no name"))?;
        for leaf in Tree::read(&reader, &root)
            .await
            .leaves
            .iter()
            .filter(|leaf| leaf.is_image())
        {
            if platform.runs(&gather::platform(&reader, leaf).await?) {
                let names: Vec<_> = name
                    .tag
                    .iter()
                    .map(|tag| name.name.tagged(tag))
                    .chain([name.name.at(&root.digest)])
                    .collect();
                let archive =
                    Archive::write(&reader.store, &*leaf.manifest.clone()?, platform, &names)
                        .await?;
                return self.cluster.load(&archive.path(), &self.context.stop).await;
            }
        }
        Err(Fault::unknown(format!(
            "{source} has no image for {platform}"
        )))
    }

    /// Gives the objects that were installed.
    pub async fn install(&self, input: &Input<'_>) -> Result<Vec<Value>> {
        let (install, namespace) = (
            &self.scenario.definition.install,
            self.scenario.release_namespace(),
        );
        let objects = match (input.chart, input.bundle) {
            _ if !install.manifests.is_empty() => install
                .manifests
                .iter()
                .map(|path| scenario::manifests(path))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            (Some(Ok(chart)), _) if install.overlay.is_none() => {
                return self
                    .helm_install(
                        chart,
                        install.name.as_deref(),
                        namespace,
                        &self.scenario.values,
                        false,
                    )
                    .await;
            }
            (_, Some(Ok(bundle))) => {
                let overlay = install.overlay.as_deref().unwrap_or(&input.overlay);
                scenario::parse_manifests(
                    &kustomize(
                        &bundle.package,
                        overlay,
                        &self.context.limits,
                        &self.context.stop,
                    )
                    .await?,
                )?
            }
            _ => return Err(Fault::unknown("there is no chart or bundle to install")),
        };
        // The API server's word that an object is invalid is a word on the release.
        let blame = |fault: Fault| match fault.blame {
            _ if ["answered 400", "answered 422"]
                .iter()
                .any(|status| fault.message.contains(status)) =>
            {
                Fault::broken(fault.message)
            }
            Blame::Missing => fault.blameless(),
            _ => fault,
        };
        self.kubernetes
            .apply(&objects, namespace)
            .await
            .map(|()| objects)
            .map_err(blame)
    }

    async fn helm_install(
        &self,
        chart: &Chart,
        name: Option<&str>,
        namespace: &str,
        values: &Values,
        wait: bool,
    ) -> Result<Vec<Value>> {
        let (helm, stop) = (Helm::new()?, &self.context.stop);
        let (path, name) = (
            helm.chart(&chart.bundle.package)?,
            name.unwrap_or(&chart.metadata.name),
        );
        let run = |args: &[&str]| {
            self.cluster
                .connect(helm.run(args).arg(format!("--namespace={namespace}")))
        };
        // helm never removes a chart's CRDs, so in a user's cluster the new ones are made here, and recorded.
        if !self.cluster.is_own {
            if run(&["status"])
                .args(["--", name])
                .finish(stop)
                .await?
                .succeeded()
            {
                return Err(Fault::unknown(format!(
                    "the cluster already has a Helm release {name}"
                ))
                .remedy("Leave out --install to check that one."));
            }
            let mut new = Vec::new();
            for crd in yaml::objects(&helm.run(["show", "crds"]).arg(&path).output(stop).await?)
                .map_err(Fault::unknown)?
            {
                if self
                    .kubernetes
                    .collection_of(&crd, namespace)
                    .await?
                    .get(text(&crd["metadata"]["name"]))
                    .await?
                    .is_none()
                {
                    new.push(crd);
                }
            }
            self.kubernetes.apply(&new, namespace).await?;
            self.helm_releases
                .borrow_mut()
                .push((name.to_owned(), namespace.to_owned()));
        }
        let time = self.ready_within();
        let install = run(&["install", &format!("--timeout={}s", time.as_secs().max(1))])
            .args(wait.then_some("--wait"));
        let install = install
            .args((!self.cluster.is_own).then_some("--skip-crds"))
            .args(helm.values([values], &self.context.limits)?)
            .args(["--", name])
            .arg(path);
        let finished = install
            .timeout(time * 2 + Duration::from_secs(60))
            .finish(stop)
            .await?;
        match finished.complaint() {
            _ if finished.succeeded() => {
                let manifests = run(&["get", "manifest"])
                    .args(["--", name])
                    .output(stop)
                    .await?;
                let objects = yaml::objects(&manifests).map_err(Fault::unknown)?;
                // `helm uninstall --wait` can return while a workload is still stopping, so these are waited for too.
                for workload in objects
                    .iter()
                    .filter(|object| !self.cluster.is_own && health::is_workload(object))
                {
                    let collection = self.kubernetes.collection_of(workload, namespace).await?;
                    let stored = collection.get(text(&workload["metadata"]["name"])).await?;
                    self.kubernetes
                        .created
                        .borrow_mut()
                        .extend(stored.map(|stored| collection.handle(&stored)));
                }
                Ok(objects)
            }
            said if NOT_THE_CHART.iter().any(|words| said.contains(words)) => {
                Err(Fault::unknown(said)
                    .remedy("Give the scenario the set-up and the values that the chart needs."))
            }
            said => Err(Fault::broken(said)),
        }
    }

    /// In a user's cluster: the scenario's objects go while the controller is still there to finalize them.
    pub async fn undo(&self) -> Vec<Fault> {
        let mark = self
            .installed_mark
            .get()
            .unwrap_or_else(|| self.kubernetes.created.borrow().len());
        let mut faults = self.kubernetes.undo_since(mark).await;
        for (name, namespace) in self.helm_releases.take().into_iter().rev() {
            let uninstall = async {
                let helm = Helm::new()?;
                let run = helm.run([
                    "uninstall",
                    "--ignore-not-found",
                    "--wait",
                    "--cascade=foreground",
                    &format!("--namespace={namespace}"),
                    "--",
                    &name,
                ]);
                self.cluster.connect(run).output(&Stop::never()).await
            };
            faults.extend(uninstall.await.err());
        }
        faults.extend(self.kubernetes.undo_since(0).await);
        faults
    }
}

fn tls_secret(secret: &TlsSecret) -> Result<Value> {
    let made = rcgen::generate_simple_self_signed(secret.hosts.clone())
        .map_err(|error| Fault::unknown(format!("cannot make a certificate: {error}")))?;
    Ok(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": secret.name},
        "type": "kubernetes.io/tls",
        "stringData": {"tls.crt": made.cert.pem(), "ca.crt": made.cert.pem(), "tls.key": made.signing_key.serialize_pem()},
    }))
}
