//! Before the first write to a user's cluster: is anything in the way?

use serde_json::Value;

use super::helm::HelmInstall;
use crate::check_id::CheckId;
use crate::fault::{Result, present};
use crate::proof::cluster::{Handle, Part, Place, Session, is_hook, object, would_replace};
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
            match self.session.place(manifest, &collection, part).await? {
                Place::Taken(users) => self.take(users),
                Place::Free if is_hook(manifest) => {
                    self.session
                        .ledger
                        .record_hook(collection, object::name(manifest));
                }
                Place::Free | Place::Own | Place::Provided => {}
            }
        }
        Ok(())
    }

    /// helm adopts an object that an earlier release kept, and deletes one that has a hook's name.
    pub async fn chart(&mut self, install: &HelmInstall<'_>) -> Result<(), Halt> {
        let is_free = install.require_free_name(self.session).await;
        is_free.map_err(|fault| Halt::from(fault).during(CheckId::ProofInstall))?;
        let manifests = install.preview(self.session).await?;
        let surveyed = self.taken.len();
        self.manifests(&manifests, install.namespace, Part::Release)
            .await?;
        if self.session.cluster.may_be_overwritten {
            let titles = self.taken[surveyed..].iter().map(Handle::to_string);
            self.session.ledger.changed.extend(titles);
        }
        Ok(())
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
