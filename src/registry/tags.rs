//! Looking at a tag, and writing one, without ever taking a failed look for a free tag.

use super::not_found::{NotFound, NotFoundBody, Reply};
use super::repository::{Repository, Sent};
use crate::fault::{Fault, Result};
use crate::net::Failure;
use crate::oci::{Digest, Document};

impl Repository {
    /// `None` only on the registry's own word. Every fault is unknown, and names the tag.
    pub async fn look_up(&self, tag: &str) -> Result<Option<Document>> {
        self.document_or_absence(tag)
            .await
            .map_err(|fault| self.failed_look_up(tag, fault))
    }

    fn failed_look_up(&self, tag: &str, fault: Fault) -> Fault {
        let reference = self.name.tagged(tag);
        fault.blameless().about(format!("looking up {reference}"))
    }

    async fn document_or_absence(&self, tag: &str) -> Result<Option<Document>> {
        let not_found = match self.tagged_or_not_found(tag).await? {
            Reply::Found(document) => return Ok(Some(document)),
            Reply::NotFound(not_found) => not_found,
        };
        match not_found.body {
            NotFoundBody::SaysAbsent => {}
            NotFoundBody::Empty | NotFoundBody::HintsAbsent | NotFoundBody::Forbidden => {
                self.confirm_unlisted(tag, &not_found).await?
            }
            NotFoundBody::WebPage | NotFoundBody::Other => return Err(not_found.inconclusive()),
        }
        Ok(None)
    }

    /// Some registries send a 404 with no body or with a code of their own, and so do some proxies.
    /// Only a registry can list the tags.
    async fn confirm_unlisted(&self, tag: &str, not_found: &NotFound) -> Result<()> {
        let reason = match self.tag_list().await {
            Ok(Reply::Found(list)) if list.tags.contains(tag) => "the tag list has it".to_owned(),
            Ok(Reply::Found(list)) if list.is_well_formed => return Ok(()),
            Ok(Reply::Found(_)) => "the tag list is malformed".to_owned(),
            Ok(Reply::NotFound(list)) if list.is_word_of_registry() => return Ok(()),
            Ok(Reply::NotFound(_)) => "the tag list was not found either".to_owned(),
            Err(fault) => format!("the tag list could not be read: {}", fault.message),
        };
        let mut fault = not_found.inconclusive();
        fault.message = format!("{}; {reason}", fault.message);
        Err(fault)
    }

    pub async fn digest_of(&self, tag: &str) -> Result<Option<Digest>> {
        let announced = self.digest_by_head(tag).await;
        if let Some(digest) = announced.map_err(|fault| self.failed_look_up(tag, fault))? {
            return Ok(Some(digest));
        }
        // The answer to a HEAD has no body, so even a 404 shows nothing until it is asked by GET.
        Ok(self.look_up(tag).await?.map(|document| document.digest))
    }

    /// The protocol has no conditional write, so a push between the look and the write can still
    /// be lost. Looking before every attempt keeps that gap to one round trip.
    pub async fn write_tag(
        &self,
        tag: &str,
        document: &Document,
        expected: Option<&Digest>,
    ) -> Result<()> {
        let write = async {
            if expected.is_none() && self.http().forbids_absent(&self.host.name) {
                self.confirm_readable(document).await?;
            }
            let attempt = || self.try_write_tag(tag, document, expected);
            match self.host.with_retries(attempt).await? {
                TagWrite::Needless => Ok(()),
                TagWrite::Accepted => self.read_back(tag, document).await,
            }
        };
        let outcome: Result<()> = write.await;
        outcome.map_err(|fault| fault.blameless().about(self.name.tagged(tag)))
    }

    /// To a login that may write and not read, every tag would look absent by its 403.
    async fn confirm_readable(&self, document: &Document) -> Result<()> {
        self.write_document(document).await?;
        match self.manifest(&document.digest).await {
            Ok(_) => Ok(()),
            Err(fault) => Err(fault
                .about("what was just written cannot be read, so a 403 shows no absence")
                .remedy("Use a login that may both read and write this repository.")),
        }
    }

    async fn try_write_tag(
        &self,
        tag: &str,
        document: &Document,
        expected: Option<&Digest>,
    ) -> Result<TagWrite, Failure> {
        let request = self.put_request(tag, document);
        let mut logins = 0;
        loop {
            let current = self.document_or_absence(tag).await?;
            if holds(current.as_ref(), document) {
                return Ok(TagWrite::Needless);
            }
            let current = current.map(|current| current.digest);
            if current.as_ref() != expected {
                return Err(changed(current.as_ref()).into());
            }
            // Logging in takes time too, so the write that follows it gets a look of its own.
            match self.send_once(&request, logins).await? {
                Sent::LoggedIn => logins += 1,
                Sent::Answered(response) => {
                    self.expect_success(response).await?;
                    return Ok(TagWrite::Accepted);
                }
            }
        }
    }

    async fn read_back(&self, tag: &str, document: &Document) -> Result<()> {
        let current = self.document_or_absence(tag).await?;
        if holds(current.as_ref(), document) {
            return Ok(());
        }
        let found = current.map_or("absent".to_owned(), |current| current.digest.to_string());
        Err(Fault::unknown(format!(
            "it reads back as {found}, not {}",
            document.digest
        )))
    }
}

enum TagWrite {
    /// The tag was seen to hold the document.
    Needless,
    /// The registry says that it does now.
    Accepted,
}

/// Bytes are compared, since the registry may name them by another hash algorithm.
fn holds(current: Option<&Document>, document: &Document) -> bool {
    current.is_some_and(|current| current.bytes == document.bytes)
}

fn changed(current: Option<&Digest>) -> Fault {
    let current = current.map_or("nothing".to_owned(), Digest::to_string);
    Fault::unknown(format!(
        "the tag changed since it was checked, and now holds {current}"
    ))
    .remedy("Find out who else writes this tag, and run again.")
}
