//! What a tag points to.

use super::clone::LocalClone;
use super::origin::Origin;
use super::ref_name::check_ref_name;
use super::source::{Git, no_origin};
use crate::fault::{Fault, Result};
use crate::release::GitTag;
use crate::version::Commit;

/// A tag as one repository has it.
struct Tag {
    /// What its ref points to, which is the commit itself if the tag is lightweight.
    object: Commit,
    commit: Commit,
}

impl Git {
    /// The fault is missing if the tag is certainly not published.
    pub async fn tag(&self, name: &str) -> Result<GitTag> {
        check_ref_name(name)?;
        let name = format!("refs/tags/{name}");
        match (&self.clone, &self.origin) {
            (Some(clone), Some(origin)) => in_clone_of(origin, clone, &name).await,
            (Some(clone), None) => in_lone_clone(clone, &name).await,
            (None, Some(origin)) => match remote_tag(origin, &name).await? {
                Some(tag) => Ok(tag.into_fact()),
                None => Err(not_at_origin()),
            },
            (None, None) => Err(no_origin()),
        }
    }
}

/// Origin decides. The clone's own tag only stands in while origin cannot be asked.
async fn in_clone_of(origin: &Origin, clone: &LocalClone, name: &str) -> Result<GitTag> {
    let remote = remote_tag(origin, name).await;
    if let Ok(Some(tag)) = remote {
        return Ok(tag.into_fact());
    }
    match (remote, local_tag(clone, name).await?) {
        (Ok(_), None) => Err(not_at_origin()),
        (Ok(_), Some(_)) => Err(Fault::missing("it exists only in the clone")
            .remedy(format!("Push it with `git push origin {name}`."))),
        (Err(fault), None) => Err(fault),
        (Err(fault), Some(tag)) => {
            // actions/checkout turns the tag that it fetches into a lightweight one, and may
            // leave no token to ask origin with.
            let came_from_origin = !tag.is_annotated() && clone.is_checkout_of_tag().await?;
            let mut fact = tag.into_fact_of_unknown_kind(fault.clone());
            if !came_from_origin {
                fact.unconfirmed = Some(fault);
            }
            Ok(fact)
        }
    }
}

/// A shallow clone may lack a tag, or have a lightweight copy of an annotated one.
async fn in_lone_clone(clone: &LocalClone, name: &str) -> Result<GitTag> {
    match local_tag(clone, name).await? {
        Some(tag) if tag.is_annotated() || !clone.is_shallow => Ok(tag.into_fact()),
        Some(tag) => Ok(tag.into_fact_of_unknown_kind(no_origin())),
        None if clone.is_shallow => Err(no_origin()),
        None => Err(Fault::missing("the repository has no such tag")),
    }
}

async fn local_tag(clone: &LocalClone, name: &str) -> Result<Option<Tag>> {
    let repository = &clone.repository;
    if !repository.has_ref(name).await? {
        return Ok(None);
    }
    let Some(object) = repository.resolve(name).await? else {
        return Ok(None);
    };
    let commit = repository.resolve(&format!("{name}^{{commit}}")).await?;
    Ok(commit.map(|commit| Tag { object, commit }))
}

async fn remote_tag(origin: &Origin, name: &str) -> Result<Option<Tag>> {
    let Some(object) = origin.look_up(name).await? else {
        return Ok(None);
    };
    // An annotated tag is listed a second time, with its commit.
    let peeled = origin.look_up(&format!("{name}^{{}}")).await?;
    let commit = peeled.unwrap_or_else(|| object.clone());
    Ok(Some(Tag { object, commit }))
}

fn not_at_origin() -> Fault {
    Fault::missing("the remote has no such tag")
}

impl Tag {
    fn is_annotated(&self) -> bool {
        self.object != self.commit
    }

    fn into_fact(self) -> GitTag {
        GitTag {
            object: Ok(self.is_annotated().then_some(self.object)),
            commit: self.commit,
            unconfirmed: None,
        }
    }

    fn into_fact_of_unknown_kind(self, why: Fault) -> GitTag {
        GitTag {
            object: Err(why),
            ..self.into_fact()
        }
    }
}
