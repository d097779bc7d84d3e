//! Picks the reader for a source.

use super::contents::Opened;
use super::files::Files;
use super::{docker, layout};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::Source;

/// The user named the source, so whatever keeps it from opening is no verdict on the release.
pub async fn open(source: &Source, context: &Context) -> Result<Opened> {
    let limits = context.limits;
    let opened = if let Source::Daemon(name) = source {
        let saved = docker::save(name, context).await?;
        let read = move || docker::read(Files::archive(saved, &limits)?, None, &limits);
        context.stop.guard_blocking(read).await
    } else {
        let source = source.clone();
        let read = move || read_from_disk(&source, &limits);
        context.stop.guard_blocking(read).await
    };
    opened.map_err(Fault::blameless)
}

fn read_from_disk(source: &Source, limits: &Limits) -> Result<Opened> {
    match source {
        Source::Layout { path, tag } => layout::read(Files::folder(path)?, tag.as_deref(), limits),
        Source::OciArchive { path, tag } => {
            layout::read(Files::archive_at(path, limits)?, tag.as_deref(), limits)
        }
        Source::DockerArchive { path, tag } => {
            docker::read(Files::archive_at(path, limits)?, tag.as_deref(), limits)
        }
        Source::Registry(_) | Source::Daemon(_) => Err(Fault::unknown("it is not on this machine")),
    }
}
