//! Leaving the cluster, and saying how that went.

use tokio::time::Instant;

use super::cluster::{self, Cluster, Session};
use super::record::Proof;
use super::settings::Venue;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::Result;
use crate::report::Judgement;

/// Takes what the proof made out of a user's cluster. relproof's own is removed whole instead.
pub async fn end_session(session: Session<'_>, proof: &mut Proof) {
    if session.cluster.is_own {
        return;
    }
    proof.record.changed_objects = Vec::from_iter(session.ledger.changed.clone());
    let _shown = session
        .context
        .progress
        .step("removing what the proof created");
    let undone = cluster::undo(session).await;
    add_result(
        undone,
        "what relproof created in the cluster is gone",
        proof,
    );
}

pub async fn leave(cluster: &Cluster, venue: &Venue, context: &Context, proof: &mut Proof) {
    let is_wanted = matches!(venue, Venue::Kind { keep: true, .. });
    let came_up = cluster.kubeconfig().exists();
    if is_wanted && came_up {
        keep(cluster, context, proof);
    } else {
        remove(cluster, context, proof).await;
    }
}

fn keep(cluster: &Cluster, context: &Context, proof: &mut Proof) {
    let name = &cluster.name;
    let kubeconfig = cluster.kubeconfig().display().to_string();
    let message = format!("the cluster was kept; remove it with `relproof clean {name}`");
    context.progress.note(&format!(
        "{message}. To get in: export KUBECONFIG={kubeconfig}"
    ));
    proof.record.cluster.kubeconfig = Some(kubeconfig);
    proof.add(CheckId::ProofCleanup, Judgement::skipped(message));
}

async fn remove(cluster: &Cluster, context: &Context, proof: &mut Proof) {
    let began = Instant::now();
    let _shown = cluster
        .is_own
        .then(|| context.progress.step("removing the cluster"));
    let removed = cluster::kind::remove(cluster).await;
    let removed = removed.map_err(|fault| cluster.lease.name_folder_in(fault));
    proof.record.cluster.removed = cluster.is_own && removed.is_ok();
    proof.time("removal", began);
    if cluster.is_own || removed.is_err() {
        let message = format!(
            "the cluster {} and its kubeconfig were removed",
            cluster.name
        );
        add_result(removed, &message, proof);
    }
}

pub fn add_result(outcome: Result<()>, success: &str, proof: &mut Proof) {
    proof.record.cleaned_up = outcome.is_ok();
    let judgement = match outcome {
        Ok(()) => Judgement::passed(success),
        Err(fault) => Judgement::unread(&fault),
    };
    proof.add(CheckId::ProofCleanup, judgement);
}
