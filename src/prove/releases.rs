//! A release and its predecessor, each verified when it is first needed, and only once.

use tokio::sync::OnceCell;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::policy::Route;
use crate::proof::{Input, Inputs, Named};
use crate::spec::Spec;
use crate::verify::{Verified, verify};

pub struct LazyRelease<'a> {
    pub spec: &'a Spec,
    pub context: &'a Context,
    verified: OnceCell<Verified>,
    previous: OnceCell<Result<Named<Verified>>>,
}

impl<'a> LazyRelease<'a> {
    pub fn new(spec: &'a Spec, context: &'a Context) -> Self {
        Self {
            spec,
            context,
            verified: OnceCell::new(),
            previous: OnceCell::new(),
        }
    }

    pub async fn verified(&self) -> &Verified {
        // Boxed, since a debug build keeps several copies of this large future on the stack.
        self.verified
            .get_or_init(|| Box::pin(verify(self.spec, self.context)))
            .await
    }

    pub async fn inputs(&self, route: Route) -> Inputs<'_> {
        let release = Input::new(self.verified().await);
        let previous = match route {
            Route::FirstInstallation => None,
            Route::Upgrade => Some(self.previous().await),
        };
        Inputs { release, previous }
    }

    /// Whatever the checks make of it, it is run.
    pub async fn previous(&self) -> Result<Named<Input<'_>>> {
        let read = self
            .previous
            .get_or_init(|| Box::pin(self.read_previous()))
            .await;
        let Named { name, release } = read.as_ref().map_err(Clone::clone)?;
        Ok(Named {
            name: name.clone(),
            release: Input::of_earlier(release),
        })
    }

    async fn read_previous(&self) -> Result<Named<Verified>> {
        let own = self.verified().await;
        let found = &own.first_target().release.previous;
        let Some(earlier) = &found.earlier else {
            let fault = match found.unread.first() {
                Some(unread) => unread.fault.clone().blameless().about(&unread.what),
                None => Fault::unknown("there is no previous release"),
            };
            return Err(fault.remedy("Name one with --previous."));
        };
        let name = found.name.clone().unwrap_or_default();
        let about = format!("the previous release, {name}");
        let spec = own
            .spec
            .of_previous(earlier)
            .map_err(|fault| fault.about(&about))?;
        let release = Box::pin(verify(&spec, self.context)).await;
        if is_same(own, &release) {
            let fault = Fault::unknown("it has the same image and packages as this one");
            return Err(fault
                .about(about)
                .remedy("Name an earlier one with --previous."));
        }
        Ok(Named { name, release })
    }
}

fn is_same(one: &Verified, other: &Verified) -> bool {
    let digests = |verified: &Verified| {
        let release = &verified.first_target().release;
        let packages = &release.packages;
        let chart = packages.readable_chart().map(|chart| &chart.bundle);
        let archives = chart.into_iter().chain(packages.readable_bundle());
        let mut digests = vec![release.images[0].digest().cloned()];
        digests.extend(archives.map(|bundle| bundle.package.digest()));
        digests.extend(
            packages
                .manifests
                .iter()
                .flatten()
                .map(|file| Some(file.digest.clone())),
        );
        digests
    };
    digests(one) == digests(other)
}
