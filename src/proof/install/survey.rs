//! Before the first write to a user's cluster: is anything in the way?

use serde_json::Value;

use super::helm::HelmInstall;
use crate::check_id::CheckId;
use crate::fault::{Result, present};
use crate::policy::Route;
use crate::proof::cluster::{Handle, Part, Place, Session, would_replace};
use crate::proof::halt::Halt;

pub struct Survey<'r, 'c> {
    pub session: &'r mut Session<'c>,
    /// The user's objects that the proof would write.
    taken: Vec<Handle>,
}

impl<'r, 'c> Survey<'r, 'c> {
    pub fn new(session: &'r mut Session<'c>) -> Self {
        Self {
            session,
            taken: Vec::new(),
        }
    }

    pub async fn manifests(
        &mut self,
        manifests: &[Value],
        namespace: &str,
        part: Part,
    ) -> Result<()> {
        for manifest in manifests {
            // Nothing is there of a kind that is not served yet.
            let collection = self.session.api.collection_of(manifest, namespace).await;
            let Some(collection) = present(collection)? else {
                continue;
            };
            if let Place::Taken(users) = self.session.place(manifest, &collection, part).await? {
                self.take(users);
            }
        }
        Ok(())
    }

    /// helm adopts an object that an earlier release kept, and deletes one that has a hook's name.
    pub async fn chart(&mut self, install: &HelmInstall<'_>, route: Route) -> Result<(), Halt> {
        let is_free = install.require_free_name(self.session).await;
        is_free.map_err(|fault| Halt::from(fault).during(CheckId::ProofInstall))?;
        let option = (route == Route::Upgrade).then_some("--is-upgrade");
        let manifests = install.preview(option, self.session).await?;
        Ok(self
            .manifests(&manifests, install.namespace, Part::Release)
            .await?)
    }

    fn take(&mut self, users: Handle) {
        if self.taken.iter().all(|known| known.uid != users.uid) {
            self.taken.push(users);
        }
    }

    pub fn conclude(self) -> Result<()> {
        if self.taken.is_empty() || self.session.cluster.may_be_overwritten {
            return Ok(());
        }
        Err(would_replace(&self.taken))
    }
}
