//! Carries out a plan: all the content first, and only then the tags.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};
use futures::{StreamExt, TryStreamExt};

use super::content::{Content, Contents};
use super::copy::Transfer;
use super::gate::PlannedTag;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::pull_anonymously;
use crate::oci::{Digest, Name};
use crate::report::{Finding, Judgement, PromotionRecord, TagRecord};
use crate::store::{Access, Store};
use crate::text::{count, list};

const REPOSITORIES_AT_ONCE: usize = 16;

pub struct Writer<'a> {
    pub plan: &'a [PlannedTag],
    /// What each digest of the plan is, and where it is read from.
    pub contents: &'a Contents,
    pub must_be_public: bool,
    pub context: &'a Context,
}

impl Writer<'_> {
    /// `record` is kept up to date, so that it tells how far a promotion got that was cut off.
    pub async fn carry_out(&self, record: &mut PromotionRecord) -> Finding {
        let outcome = self.context.stop.guard(self.copy_and_tag(record)).await;
        // Whatever went wrong, the release was sound a moment ago.
        outcome.unwrap_or_else(|fault| {
            Judgement::unread(&fault)
                .remedy(
                    "No tag points to incomplete content. Run the same command again to finish.",
                )
                .by(CheckId::PromoteCopy)
        })
    }

    async fn copy_and_tag(&self, record: &mut PromotionRecord) -> Result<Finding> {
        self.copy(record).await?;
        if let Some(private) = self.private_copy().await {
            return Ok(private.by(CheckId::TrustPublic));
        }
        // The copy took time, in which someone else may have pushed.
        try_join_all(
            self.plan
                .iter()
                .map(|planned| self.confirm_unmoved(planned)),
        )
        .await?;
        self.write_all(&mut record.tags).await?;
        let tags = count(record.tags.len(), "tag");
        let sent = count(record.blobs_sent, "blob");
        let message = format!(
            "{tags} read back, with {sent} sent and {} reused",
            record.blobs_reused
        );
        Ok(Judgement::passed(message).by(CheckId::PromoteCopy))
    }

    fn store(&self, name: &Name) -> Store {
        Store::registry(name, Access::Push, self.context)
    }

    fn content(&self, name: &Name, digest: &Digest) -> Result<&Content> {
        self.contents
            .get(&name.at(digest))
            .ok_or_else(|| Fault::unknown(format!("{digest} was not verified")))
    }

    /// Each digest, and each repository that it goes to.
    fn deliveries(&self) -> BTreeSet<(&Name, &Digest)> {
        self.plan
            .iter()
            .map(|planned| (&planned.reference.name, &planned.digest))
            .collect()
    }

    /// Reads all that has to go along before anything is written.
    async fn copy(&self, record: &mut PromotionRecord) -> Result<()> {
        let prepare = async |(name, digest)| {
            let content = self.content(name, digest)?;
            Ok::<_, Fault>((
                name,
                Transfer::prepare(content, &self.store(name), self.context).await?,
            ))
        };
        let transfers = try_join_all(self.deliveries().into_iter().map(prepare)).await?;
        let send = async |(name, transfer): &(&Name, Transfer)| {
            let _shown = self.context.progress.step(&format!("copying to {name}"));
            let sent = transfer.send(&self.store(name), self.context).await;
            sent.map_err(|fault| fault.about(name))
        };
        let mut sendings = futures::stream::iter(&transfers)
            .map(send)
            .buffer_unordered(REPOSITORIES_AT_ONCE);
        while let Some(counts) = sendings.try_next().await? {
            record.blobs_sent += counts.sent;
            record.blobs_reused += counts.reused;
        }
        Ok(())
    }

    async fn private_copy(&self) -> Option<Judgement> {
        if !self.must_be_public {
            return None;
        }
        for (name, digest) in self.deliveries() {
            if let Err(fault) = pull_anonymously(name, digest, self.context).await {
                let fault = fault.about(format!("{name} is not public, so no tag was written"));
                return Some(
                    Judgement::of_fault(&fault)
                        .remedy("Make the package public, and run this again."),
                );
            }
        }
        None
    }

    async fn confirm_unmoved(&self, planned: &PlannedTag) -> Result<()> {
        let reference = &planned.reference;
        let found = self.store(&reference.name).look_up(planned.tag()).await?;
        let now = found.map(|document| document.digest);
        if now == planned.previous || now.as_ref() == Some(&planned.digest) {
            return Ok(());
        }
        let now = if now.is_some() {
            list(now)
        } else {
            "nothing".into()
        };
        Err(Fault::unknown(format!(
            "{reference} changed during the copy, and now holds {now}"
        )))
    }

    /// The tags of a stage go side by side, and no stage begins until the one before it is whole.
    async fn write_all(&self, records: &mut [TagRecord]) -> Result<()> {
        let mut tags: Vec<_> = self.plan.iter().zip(records).collect();
        for stage in tags.chunk_by_mut(|(a, _), (b, _)| a.stage == b.stage) {
            let writes = stage.iter_mut().map(async |(planned, record)| {
                self.write(planned).await?;
                record.done = true;
                Ok(())
            });
            join_all(writes).await.into_iter().collect::<Result<()>>()?;
        }
        Ok(())
    }

    async fn write(&self, planned: &PlannedTag) -> Result<()> {
        let root = &self.content(&planned.reference.name, &planned.digest)?.root;
        self.store(&planned.reference.name)
            .write_tag(planned.tag(), root, planned.previous.as_ref())
            .await
    }
}
