//! Gathers the facts that a spec asks for, and has them judged.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use itertools::izip;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::verified::Verified;
use crate::checks;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gather::{self, Gatherer, OpenImage, Shared};
use crate::limits::Limit;
use crate::oci::Digest;
use crate::release::{Image, Packages, Previous, Release, Statements, Trust, deployed_images};
use crate::report::Judgement;
use crate::spec::{ImageSpec, Spec, Target};
use crate::stop::Stop;
use crate::threads::blocking;

const TIME_TO_JUDGE_ONCE_STOPPED: Duration = Duration::from_secs(2);

/// In the order of the spec's images.
type Opened = Arc<[Result<OpenImage>]>;

/// A file that the user named and that is not there is a slip, which no check should be blamed for.
pub fn check_files(spec: &Spec) -> Result<()> {
    match spec.required_files().find(|file| !file.is_file()) {
        Some(file) => Err(Fault::unknown(format!("{} is not a file", file.display()))),
        None => Ok(()),
    }
}

pub async fn verify(spec: &Spec, context: &Context) -> Verified {
    verify_sharing(spec, None, &Shared::default(), context).await
}

/// As [`verify`], for a caller that verifies many releases. It may have opened the main image.
pub async fn verify_sharing(
    spec: &Spec,
    main: Option<Result<OpenImage>>,
    shared: &Shared,
    context: &Context,
) -> Verified {
    let gatherer = Gatherer::new(shared, context);
    let opening = open_all(spec, main, shared, context)
        .map(Opened::from)
        .shared();
    let statements = opening.clone().then(main_statements).shared();

    let labelled = || statements.clone().map(|statements| statements.revision);
    let opened = async |place: usize| opening.clone().await[place].clone().ok();

    // The layers take longest, and all else is read meanwhile.
    let read_images = async { images(&spec.images, &opening.clone().await, context).await };
    let read_per_target = async {
        let spec = settled(spec, statements.clone()).await;
        let reads = spec.targets.iter().map(async |target| {
            let ((history, packages), other_names) = tokio::join!(
                gatherer.history_and_packages(&spec, target, labelled()),
                shared.names.read(&spec, target, &opened, context),
            );
            Release {
                images: Arc::default(),
                packages,
                history,
                other_names,
                previous: Previous::default(),
                trust: Trust::default(),
            }
        });
        let per_target = join_all(reads).await;
        let packages: Vec<&Packages> = per_target.iter().map(|release| &release.packages).collect();
        let declared = opening.clone().await;
        let (spec, opened) = add_deployed(spec, &declared, &packages, &gatherer, context).await;
        let deployed = images(&spec.images[declared.len()..], &opened, context).await;
        (spec, per_target, opened, deployed)
    };
    let read_previous = async {
        let spec = settled(spec, statements.clone()).await;
        let read = |target| gatherer.previous(&spec, target, labelled(), &opened);
        join_all(spec.targets.iter().map(read)).await
    };
    let (declared, (spec, per_target, opened_later, deployed), previous) =
        tokio::join!(read_images, read_per_target, read_previous);
    let images: Arc<[Image]> = declared.into_iter().chain(deployed).collect();

    let completions =
        izip!(&spec.targets, per_target, previous).map(|(target, release, previous)| {
            let release = Release {
                images: images.clone(),
                previous,
                ..release
            };
            complete(&gatherer, &spec, target, release)
        });
    let releases = join_all(completions).await;
    let opened = opening.await;
    let stores = opened
        .iter()
        .chain(&opened_later)
        .map(|image| Some(image.as_ref().ok()?.reader.store.clone()));
    let mut verified = Verified {
        stores: stores.collect(),
        ..judge(spec, releases, &context.stop).await
    };
    if let Err(reason) = context.stop.check() {
        note_stop(&mut verified, &reason);
    }
    verified
}

/// A run that was cut short still reports on what it read, unless the judging itself is too slow.
async fn judge(spec: Spec, releases: Vec<Release>, stop: &Stop) -> Verified {
    let inputs = (spec.clone(), releases.clone());
    let judging = blocking(|| Ok(Verified::judge(inputs.0, inputs.1, today())));
    let out_of_time = async {
        let reason = stop.stopped().await;
        tokio::time::sleep(TIME_TO_JUDGE_ONCE_STOPPED).await;
        Err(reason)
    };
    let judged = tokio::select! {
        judged = judging => judged,
        stopped = out_of_time => stopped,
    };
    judged.unwrap_or_else(|fault| Verified::unjudged(spec, releases, &fault))
}

/// What nobody asked for may go unread, but not because the run was cut short.
fn note_stop(verified: &mut Verified, reason: &Fault) {
    for target in verified
        .targets
        .iter_mut()
        .filter(|target| target.is_accepted())
    {
        let left_out = target.results.iter().find(|finding| finding.gap.is_some());
        let unknown = left_out.map(|finding| Judgement::unread(reason).by(finding.check));
        target.results.extend(unknown);
    }
}

async fn open_all(
    spec: &Spec,
    mut main: Option<Result<OpenImage>>,
    shared: &Shared,
    context: &Context,
) -> Vec<Result<OpenImage>> {
    let openings = (1..).zip(&spec.images).map(|(place, image)| {
        let already_open = main.take();
        async move {
            context
                .limits
                .enforce(Limit::Images, place, "the release")?;
            match already_open {
                Some(opened) => opened,
                None => shared.readers.open(&image.source, context).await,
            }
        }
    });
    join_all(openings).await
}

/// Waits for the image's labels only where they could change the spec.
async fn settled(spec: &Spec, statements: impl Future<Output = Statements>) -> Spec {
    if spec.depends_on_stated_version() {
        spec.with_stated_version(statements.await.version())
    } else {
        spec.clone()
    }
}

fn today() -> Date {
    jiff::Timestamp::now()
        .to_zoned_datetime(TimeZone::UTC)
        .date()
}

async fn main_statements(opened: Opened) -> Statements {
    match opened.first() {
        Some(Ok(image)) => image.statements().await,
        _ => Statements::default(),
    }
}

/// Adds the images that the packages deploy and that are to be read, and opens those.
async fn add_deployed(
    spec: Spec,
    declared: &Opened,
    packages: &[&Packages],
    gatherer: &Gatherer<'_>,
    context: &Context,
) -> (Spec, Vec<Result<OpenImage>>) {
    let digests: Vec<&Digest> = declared
        .iter()
        .flatten()
        .map(|image| &image.root.digest)
        .collect();
    let deployed = deployed_images(packages, &spec, &digests);
    let openings = (declared.len() as u64 + 1..)
        .zip(&deployed)
        .map(async |(place, image)| {
            context
                .limits
                .enforce(Limit::Images, place, "the release")?;
            gatherer.named_image(&image.references[0]).await
        });
    let opened = join_all(openings).await;
    (spec.with_deployed(deployed), opened)
}

async fn images(
    specs: &[ImageSpec],
    opened: &[Result<OpenImage>],
    context: &Context,
) -> Vec<Image> {
    let reads = specs.iter().zip(opened);
    join_all(reads.map(|(spec, opened)| gather::image(spec, opened, context))).await
}

/// Adds what can be read only once the images have been.
async fn complete(
    gatherer: &Gatherer<'_>,
    spec: &Spec,
    target: &Target,
    mut release: Release,
) -> Release {
    if spec.main_image().is_some() && checks::wants_dockerfile(&release.images[0]) {
        release.history.dockerfile = gatherer.dockerfile(spec, target, &release).await;
    }
    let stamped = checks::other_go_commits(&release);
    if !stamped.is_empty() {
        release.history.go_source = gatherer
            .go_source(spec, target, &release.history, stamped)
            .await;
    }
    release.trust = gatherer.trust(spec, target, &release).await;
    release
}
