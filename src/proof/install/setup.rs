//! The set-up steps: what the release needs before it is installed.

use serde_json::{Value, json};

use super::helm::{HelmInstall, Readiness};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::{self, OpenImage};
use crate::net::Request;
use crate::oci::{Digest, Platform, Reference};
use crate::proof::cluster::{Archive, Session, kind};
use crate::proof::scenario::format::{Download, OtherChart, OtherImage, TlsSecret};
use crate::proof::scenario::{InstallValues, Scenario, SetupAction, manifests};
use crate::text::without_url_secrets;

const LARGEST_DOWNLOAD: u64 = 64 << 20;

/// A step that fails is never the release's fault.
pub async fn set_up(scenario: &Scenario, node: &Platform, session: &mut Session<'_>) -> Result<()> {
    session
        .ensure_namespace(scenario.release_namespace())
        .await?;
    session.ensure_namespace(scenario.namespace()).await?;
    for (number, step) in (1..).zip(&scenario.definition.setup) {
        let label = format!("set-up step {number}");
        let _shown = session.context.progress.step(&label);
        if let Some(action) = step.action() {
            let done = perform(action, scenario, node, session).await;
            done.map_err(|fault| fault.blameless().about(label))?;
        }
    }
    Ok(())
}

async fn perform(
    action: SetupAction<'_>,
    scenario: &Scenario,
    node: &Platform,
    session: &mut Session<'_>,
) -> Result<()> {
    let namespace = scenario.release_namespace();
    match action {
        SetupAction::File(path) => {
            let manifests = manifests::read(path, &session.context.limits)?;
            session.apply(&manifests, namespace).await
        }
        SetupAction::Download(download) => {
            let manifests = fetch(download, session.context).await?;
            session.apply(&manifests, namespace).await
        }
        SetupAction::Chart(chart) => install_chart(chart, scenario, session).await,
        SetupAction::Image(image) => load_image(image, node, session).await,
        SetupAction::TlsSecret(secret) => {
            let namespace = secret.namespace.as_deref().unwrap_or(namespace);
            session.apply(&[self_signed(secret)?], namespace).await
        }
        SetupAction::Namespace(name) => session.ensure_namespace(name).await,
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

async fn install_chart(
    other: &OtherChart,
    scenario: &Scenario,
    session: &mut Session<'_>,
) -> Result<()> {
    let address = other.reference.parse().map_err(Fault::unknown)?;
    let chart = gather::chart(&address, session.context).await?;
    let namespace = other.namespace.as_deref();
    let namespace = namespace.unwrap_or(scenario.release_namespace());
    session.ensure_namespace(namespace).await?;
    let install = HelmInstall {
        chart: &chart,
        name: other.name.as_deref(),
        namespace,
        values: &InstallValues::read([&other.values], &session.context.limits)?,
        ready_within: scenario.ready_within(),
        readiness: Readiness::AwaitedByHelm,
    };
    install.run(session).await?;
    Ok(())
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
            let archive = Archive::write(&reader.store, &manifest, node, &names).await?;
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
    Ok(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": secret.name},
        "type": "kubernetes.io/tls",
        "stringData": {
            "tls.crt": made.cert.pem(),
            "ca.crt": made.cert.pem(),
            "tls.key": made.signing_key.serialize_pem(),
        },
    }))
}
