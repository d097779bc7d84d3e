//! A CronJob shows nothing until its time comes, so one Job is started from it.

use serde_json::{Value, json};

use super::workload::{Workload, idleness};
use crate::fault::Result;
use crate::proof::cluster::object::{self, uid};
use crate::proof::cluster::{Part, Session};

/// With the ending, a Job's name still fits in a label.
const LONGEST_STEM: usize = 48;

/// Gives the Jobs. A suspended CronJob gets none.
pub async fn start_cron_jobs(
    workloads: &[Workload],
    session: &mut Session<'_>,
) -> Result<Vec<Workload>> {
    let mut started = Vec::new();
    for Workload {
        manifest,
        namespace,
    } in workloads
    {
        if object::kind(manifest) != "CronJob" {
            continue;
        }
        let cron_jobs = session.api.collection_of(manifest, namespace).await?;
        let stored = cron_jobs.get(object::name(manifest)).await?;
        if let Some(cron_job) = stored.filter(|stored| idleness(stored).is_none()) {
            let job = vec![job_from(&cron_job)];
            session.apply(&job, namespace, Part::Scenario).await?;
            started.extend(Workload::among(job, namespace));
        }
    }
    Ok(started)
}

fn job_from(cron_job: &Value) -> Value {
    let name = object::name(cron_job);
    let stem: String = name.chars().take(LONGEST_STEM).collect();
    let stem = stem.trim_end_matches('.');
    let template = &cron_job["spec"]["jobTemplate"];
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": format!("{stem}-relproof-{:04x}", fastrand::u16(..)),
            "labels": template["metadata"]["labels"],
            "annotations": template["metadata"]["annotations"],
            "ownerReferences": [
                {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": uid(cron_job)},
            ],
        },
        "spec": template["spec"],
    })
}
