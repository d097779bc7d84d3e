//! The facts that depend on a target's rules: its history, its packages and its signatures.

use super::history::{CiQuery, HistoryReader};
use super::image::OpenImage;
use super::named;
use super::previous::{ImagePairs, PreviousReader};
use super::shared::Shared;
use super::trust::TrustReader;
use crate::context::Context;
use crate::fault::Result;
use crate::memo::Memo;
use crate::oci::{Reference, Source};
use crate::release::{CiFacts, Dockerfile, GoSource, History, Packages, Previous, Release, Trust};
use crate::spec::{Spec, Target};
use crate::version::Commit;

/// Serves all the targets of one release. What they share is read once, so that each is judged on
/// the same bytes.
pub struct Gatherer<'a> {
    context: &'a Context,
    shared: &'a Shared,
    ci_answers: Memo<CiQuery, Result<CiFacts>>,
    image_pairs: ImagePairs,
    trust: TrustReader,
}

impl<'a> Gatherer<'a> {
    pub fn new(shared: &'a Shared, context: &'a Context) -> Self {
        Self {
            context,
            shared,
            ci_answers: Memo::default(),
            image_pairs: ImagePairs::default(),
            trust: TrustReader::default(),
        }
    }

    /// `labelled` gives the commit that the labels name, and is awaited only if no other is known.
    pub async fn history_and_packages(
        &self,
        spec: &Spec,
        target: &Target,
        labelled: impl Future<Output = Option<Commit>>,
    ) -> (History, Packages) {
        let reader = self.history_reader(spec, target);
        if !target.packages_depend_on_commit() {
            return tokio::join!(reader.read(labelled), self.packages(spec, target, None));
        }
        let history = reader.read(labelled).await;
        let packages = self.packages(spec, target, history.merge_commit()).await;
        (history, packages)
    }

    /// `opened` gives each of the spec's images, if it can be read.
    pub async fn previous(
        &self,
        spec: &Spec,
        target: &Target,
        labelled: impl Future<Output = Option<Commit>>,
        opened: impl AsyncFn(usize) -> Option<OpenImage>,
    ) -> Previous {
        let Some(search) = spec.previous_search(target) else {
            return Previous::default();
        };
        let mut history = History::default();
        if target.packages_depend_on_commit() {
            history = self.history_reader(spec, target).read(labelled).await;
        }
        let reader = PreviousReader {
            spec,
            target,
            commit: history.merge_commit(),
            shared: self.shared,
            image_pairs: &self.image_pairs,
            context: self.context,
        };
        reader.read(search, opened).await
    }

    /// An image that the packages name, at the digest that its reference resolved to.
    pub async fn named_image(&self, reference: &Reference) -> Result<OpenImage> {
        let source = Source::Registry(reference.clone());
        self.shared.readers.open(&source, self.context).await
    }

    pub async fn trust(&self, spec: &Spec, target: &Target, release: &Release) -> Trust {
        self.trust.read(spec, target, release, self.context).await
    }

    pub async fn dockerfile(
        &self,
        spec: &Spec,
        target: &Target,
        release: &Release,
    ) -> Option<Dockerfile> {
        self.history_reader(spec, target).dockerfile(release).await
    }

    /// `stamped` are the commits that Go programs say they were built from.
    pub async fn go_source(
        &self,
        spec: &Spec,
        target: &Target,
        history: &History,
        stamped: Vec<Commit>,
    ) -> Option<GoSource> {
        self.history_reader(spec, target)
            .go_source(history, stamped)
            .await
    }

    fn history_reader<'r>(&'r self, spec: &'r Spec, target: &'r Target) -> HistoryReader<'r> {
        HistoryReader {
            spec,
            target,
            repositories: &self.shared.repositories,
            ci_answers: &self.ci_answers,
            context: self.context,
        }
    }

    async fn packages(&self, spec: &Spec, target: &Target, commit: Option<&Commit>) -> Packages {
        let packages = self
            .shared
            .packages
            .read(spec, target, commit, self.context)
            .await;
        let named_images =
            named::look_up(&packages, spec, &self.shared.readers, self.context).await;
        Packages {
            named_images,
            ..packages
        }
    }
}
