//! The set-up steps: what the release needs before it is installed.

use serde_json::{Value, json};

use super::helm::{HelmInstall, Readiness};
use super::survey::Survey;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::{self, OpenImage};
use crate::net::Request;
use crate::oci::{Digest, Platform, Reference};
use crate::policy::Route;
use crate::proof::archive::Archive;
use crate::proof::cluster::{Part, Session, kind};
use crate::proof::halt::Halt;
use crate::proof::scenario::format::{Download, OtherChart, OtherImage, TlsSecret};
use crate::proof::scenario::{InstallValues, Scenario, SetupAction, manifests};
use crate::release::Chart;
use crate::text::without_url_secrets;

const LARGEST_DOWNLOAD: u64 = 64 << 20;

/// A step that fails is never the release's fault.
pub async fn set_up(scenario: &Scenario, node: &Platform, session: &mut Session<'_>) -> Result<()> {
    session
        .ensure_namespace(scenario.release_namespace())
        .await?;
    session.ensure_namespace(scenario.namespace()).await?;
    for (label, action) in steps(scenario) {
        let _shown = session.context.progress.step(&label);
        let done = perform(action, scenario, node, session).await;
        done.map_err(|fault| fault.blameless().about(label))?;
    }
    Ok(())
}

pub async fn survey_set_up(scenario: &Scenario, survey: &mut Survey<'_, '_>) -> Result<(), Halt> {
    let context = survey.session.context;
    for (label, action) in steps(scenario) {
        let blameless = |fault: Fault| fault.blameless().about(&label);
        if let SetupAction::Chart(other) = action {
            let needed = NeededChart::read(other, context).await.map_err(blameless)?;
            survey
                .chart(&needed.install(scenario), Route::FirstInstallation)
                .await?;
        }
        let manifests = manifests_of(action, context).await.map_err(blameless)?;
        survey
            .manifests(&manifests, scenario.release_namespace(), Part::SetUp)
            .await?;
    }
    Ok(())
}

fn steps(scenario: &Scenario) -> impl Iterator<Item = (String, SetupAction<'_>)> {
    let numbered = (1..).zip(&scenario.definition.setup);
    numbered.filter_map(|(number, step)| Some((format!("set-up step {number}"), step.action()?)))
}

async fn perform(
    action: SetupAction<'_>,
    scenario: &Scenario,
    node: &Platform,
    session: &mut Session<'_>,
) -> Result<()> {
    match action {
        SetupAction::File(_) | SetupAction::Download(_) | SetupAction::TlsSecret(_) => {
            let manifests = manifests_of(action, session.context).await?;
            session
                .apply(&manifests, scenario.release_namespace(), Part::SetUp)
                .await
        }
        SetupAction::Chart(other) => {
            let needed = NeededChart::read(other, session.context).await?;
            let install = needed.install(scenario);
            session.ensure_namespace(install.namespace).await?;
            install.run(session).await?;
            Ok(())
        }
        SetupAction::Image(image) => load_image(image, node, session).await,
        SetupAction::Namespace(name) => session.ensure_namespace(name).await,
    }
}

/// Those that it applies, if any.
async fn manifests_of(action: SetupAction<'_>, context: &Context) -> Result<Vec<Value>> {
    match action {
        SetupAction::File(path) => manifests::read(path, &context.limits),
        SetupAction::Download(download) => fetch(download, context).await,
        SetupAction::TlsSecret(secret) => Ok(vec![self_signed(secret)?]),
        SetupAction::Chart(_) | SetupAction::Image(_) | SetupAction::Namespace(_) => Ok(Vec::new()),
    }
}

async fn fetch(download: &Download, context: &Context) -> Result<Vec<Value>> {
    let url = &download.url.0;
    let shown = without_url_secrets(url.as_str());
    let request = Request::get(url.clone());
    let http = &context.network.http;
    let reply = http.fetch(url, &request, None, LARGEST_DOWNLOAD).await?;
    if !reply.status.is_success() {
        return Err(Fault::unknown(format!("{shown} answered {}", reply.status)));
    }
    let digest = Digest::of(&reply.body);
    if digest.hex() != download.sha256 {
        let message = format!(
            "{shown} has the SHA-256 {}, not the pinned one",
            digest.hex()
        );
        return Err(Fault::unknown(message).remedy("Review the file, and pin it again."));
    }
    manifests::parse(&String::from_utf8_lossy(&reply.body))
}

/// Another chart, which has been read with its values.
struct NeededChart<'a> {
    step: &'a OtherChart,
    chart: Chart,
    values: InstallValues,
}

impl<'a> NeededChart<'a> {
    async fn read(step: &'a OtherChart, context: &Context) -> Result<Self> {
        let address = step.reference.parse().map_err(Fault::unknown)?;
        Ok(Self {
            step,
            chart: gather::chart(&address, context).await?,
            values: InstallValues::read([&step.values], &context.limits)?,
        })
    }

    fn install(&'a self, scenario: &'a Scenario) -> HelmInstall<'a> {
        let namespace = self.step.namespace.as_deref();
        HelmInstall {
            chart: &self.chart,
            name: self.step.name.as_deref(),
            namespace: namespace.unwrap_or(scenario.release_namespace()),
            values: &self.values,
            ready_within: scenario.ready_within(),
            readiness: Readiness::AwaitedByHelm,
        }
    }
}

async fn load_image(other: &OtherImage, node: &Platform, session: &Session<'_>) -> Result<()> {
    // A cluster that is not relproof's pulls its images by itself.
    if !session.cluster.is_own {
        return Ok(());
    }
    let source = &other.reference.0;
    let opened = OpenImage::open(source, session.context).await;
    let OpenImage { reader, root, tree } = opened.map_err(|fault| fault.about(source))?;
    let names = names_in_pods(other, &root.digest)?;

    for leaf in tree.leaves.iter().filter(|leaf| leaf.is_image()) {
        if node.runs(&gather::platform(&reader, leaf).await?) {
            let manifest = leaf.manifest.clone()?;
            let archive = Archive::for_node(&reader.store, &manifest, node, &names).await?;
            return kind::load(session.cluster, &archive.path(), &session.context.stop).await;
        }
    }
    Err(Fault::unknown(format!("{source} has no image for {node}")))
}

/// By its tag, if it has one, and by its digest.
fn names_in_pods(other: &OtherImage, digest: &Digest) -> Result<Vec<Reference>> {
    let source = &other.reference.0;
    let reference = match &other.name {
        Some(stated) => stated.0.clone(),
        None => Reference {
            name: source
                .name()
                .ok_or_else(|| Fault::unknown("it has no name"))?,
            tag: source.tag(),
            digest: None,
        },
    };
    let mut names = Vec::new();
    if let Some(tag) = &reference.tag {
        names.push(reference.name.tagged(tag));
    }
    names.push(reference.name.at(digest));
    Ok(names)
}

fn self_signed(secret: &TlsSecret) -> Result<Value> {
    let made = rcgen::generate_simple_self_signed(secret.hosts.clone())
        .map_err(|error| Fault::unknown(format!("cannot make a certificate: {error}")))?;
    let mut metadata = json!({"name": secret.name});
    if let Some(namespace) = &secret.namespace {
        metadata["namespace"] = namespace.as_str().into();
    }
    Ok(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata,
        "type": "kubernetes.io/tls",
        "stringData": {
            "tls.crt": made.cert.pem(),
            "ca.crt": made.cert.pem(),
            "tls.key": made.signing_key.serialize_pem(),
        },
    }))
}
