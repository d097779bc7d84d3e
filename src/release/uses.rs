//! Each place at which the rendered manifests name an image.

use super::packages::{PackageKind, Packages, Rendering};
use crate::kubernetes::{Container, MentionKind, Workloads};
use crate::oci::Reference;
use crate::text::clip;
use crate::version::{is_edge_word, is_floating_word};

/// A chart chooses the names of its objects.
const LONGEST_PLACE: usize = 200;

pub struct Use<'a> {
    pub reference: Reference,
    /// Such as "container main of Deployment/app in the chart".
    pub place: String,
    pub package: PackageKind,
    pub user: User<'a>,
    /// Only `helm test` comes to it.
    pub is_test: bool,
}

#[derive(Clone, Copy)]
pub enum User<'a> {
    Container(&'a Container),
    Mention(MentionKind),
}

impl<'a> Use<'a> {
    pub fn container(&self) -> Option<&'a Container> {
        match self.user {
            User::Container(container) => Some(container),
            User::Mention(_) => None,
        }
    }

    pub fn is_argument(&self) -> bool {
        matches!(self.user, User::Mention(MentionKind::Argument))
    }

    /// Whether it goes by a word such as `latest` or `edge` alone.
    pub fn has_moving_tag(&self) -> bool {
        let tag = self
            .reference
            .tag
            .as_deref()
            .filter(|_| self.reference.digest.is_none());
        tag.is_some_and(|tag| is_floating_word(tag) || is_edge_word(tag))
    }

    /// What its place does with the image.
    pub fn verb(&self) -> &'static str {
        if self.is_argument() { "names" } else { "runs" }
    }

    /// Such as "container main of Deployment/app in the chart runs example.com/app:1".
    pub fn describe(&self) -> String {
        format!("{} {} {}", self.place, self.verb(), self.reference)
    }
}

impl Packages {
    /// The most binding first: containers, then mentions, and those in tests last.
    pub fn uses(&self) -> Vec<Use<'_>> {
        let mut uses: Vec<Use> = self
            .rendered()
            .flat_map(|(rendering, objects)| uses_in(rendering, &objects.workloads))
            .collect();
        uses.sort_by_key(|used| (used.is_test, used.is_argument(), used.container().is_none()));
        uses
    }
}

fn uses_in<'a>(rendering: &Rendering, workloads: &'a Workloads) -> Vec<Use<'a>> {
    let at = |place: &str| format!("{} in {}", clip(place, LONGEST_PLACE), rendering.name);
    let of_containers = workloads.containers.iter().filter_map(|container| {
        Some(Use {
            reference: container.reference()?,
            place: at(&container.place),
            package: rendering.kind,
            user: User::Container(container),
            is_test: container.is_test,
        })
    });
    let of_mentions = workloads.mentions.iter().map(|mention| Use {
        reference: mention.image.clone(),
        place: at(&mention.place),
        package: rendering.kind,
        user: User::Mention(mention.kind),
        is_test: mention.is_in_test,
    });
    of_containers.chain(of_mentions).collect()
}
