//! The manifests whose subject is a digest. A registry without the referrers API lists them in an
//! index, which its clients keep under a tag that is named for the digest.

use super::not_found::Reply;
use super::repository::Repository;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document};

pub struct Referrers {
    pub entries: Vec<Descriptor>,
    /// The API was denied, as it is by some registries that lack it. One that has it may hold more.
    pub denial: Option<Fault>,
}

impl Repository {
    pub async fn referrers(&self, subject: &Digest) -> Result<Referrers> {
        let (entries, denial) = match self.referrer_list(subject).await? {
            Reply::Found(entries) => (entries, None),
            Reply::NotFound(not_found) => {
                let index = self.look_up(&subject.as_tag()).await?;
                (entries_of(index.as_ref()), not_found.denial())
            }
        };
        Ok(Referrers { entries, denial })
    }

    /// Where the registry does not list referrers itself, adds these to the index under the tag.
    pub async fn add_referrers(&self, subject: &Digest, referrers: &[Descriptor]) -> Result<()> {
        if referrers.is_empty() || matches!(self.referrer_list(subject).await?, Reply::Found(_)) {
            return Ok(());
        }
        let tag = subject.as_tag();
        let existing = self.look_up(&tag).await?;
        let mut entries = entries_of(existing.as_ref());
        let count_before = entries.len();
        for referrer in referrers {
            if !entries.iter().any(|entry| entry.digest == referrer.digest) {
                entries.push(referrer.clone());
            }
        }
        if entries.len() == count_before {
            return Ok(());
        }
        let index = Document::index_of(&entries).map_err(Fault::unknown)?;
        let expected = existing.as_ref().map(|existing| &existing.digest);
        self.write_tag(&tag, &index, expected).await
    }
}

fn entries_of(index: Option<&Document>) -> Vec<Descriptor> {
    index.map_or_else(Vec::new, |index| index.children().to_vec())
}
