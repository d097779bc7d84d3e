//! What helm would write to a user's cluster, by its own dry run against that cluster.
//!
//! The survey renders a chart offline, and so misses what depends on a look-up or on the revision.

use serde::Deserialize;

use crate::fault::{Fault, Result, present};
use crate::mismatch::explain_json;
use crate::proof::cluster::{HelmRelease, Part, Place, Session, is_hook, object, would_replace};
use crate::yaml;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rehearsed {
    manifest: String,
    hooks: Vec<Rehearsed>,
}

/// `printed` is the dry run's JSON. If nothing is in the way, the release is recorded as the run's.
pub async fn require_room(
    printed: &str,
    release: HelmRelease,
    session: &mut Session<'_>,
) -> Result<()> {
    let unreadable = |why: String| Fault::unknown(why).about("helm's dry run");
    let rehearsed: Rehearsed =
        serde_json::from_str(printed).map_err(|error| unreadable(explain_json(&error)))?;
    let mut taken = Vec::new();
    for part in rehearsed.hooks.iter().chain([&rehearsed]) {
        for manifest in yaml::objects(&part.manifest).map_err(unreadable)? {
            let collection = session
                .api
                .collection_of(&manifest, &release.namespace)
                .await;
            let name = object::name(&manifest);
            // A hook may be of a kind that an earlier hook defines, or have its name generated.
            let Some(collection) = present(collection)?.filter(|_| !name.is_empty()) else {
                continue;
            };
            match session.place(&manifest, &collection, Part::Release).await? {
                // helm deletes or adopts even one that is already as the chart has it.
                Place::Taken(users) | Place::Provided(users) => taken.push(users),
                Place::Free if is_hook(&manifest) => session.ledger.record_hook(collection, name),
                Place::Free | Place::Own => {}
            }
        }
    }
    if !taken.is_empty() && !session.cluster.may_be_overwritten {
        return Err(would_replace(&taken));
    }
    session
        .ledger
        .changed
        .extend(taken.iter().map(ToString::to_string));
    session.ledger.record_helm_release(release);
    Ok(())
}
