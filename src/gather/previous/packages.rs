//! The previous release's packages, rendered as this release's are and paired with them.

use std::sync::Arc;

use futures::future::join_all;

use super::{PREVIOUS, PreviousReader};
use crate::fault::{Fault, Result};
use crate::gather::render::{Configured, value_sets};
use crate::kubernetes::Objects;
use crate::release::{Chart, PackageKind, Packages, Previous, Rendering, RenderingPair, Unread};
use crate::spec::{ChartRules, Demand, Earlier, RenderDepth, Target};
use crate::version::{Version, VersionName};

/// The name of a rendering, and what helm says against it with the earlier chart's defaults.
type Reuse = (String, Result<Option<String>>);

impl PreviousReader<'_> {
    /// Fills in neither `images` nor `version`. The name is that of its first package.
    pub(super) async fn packages(&self, earlier: &Earlier) -> Previous {
        let mut previous = Previous::default();
        if self.spec.render_depth == RenderDepth::Nothing {
            return previous;
        }
        let as_it_was = self.spec.earlier_target(self.target, earlier);
        let reader = &self.shared.packages;
        let (mut before, after, reuses) = tokio::join!(
            reader.read(self.spec, &as_it_was, None, self.context),
            reader.read(self.spec, self.target, self.commit, self.context),
            self.reuses(&as_it_was),
        );
        if let (Some(old), Some(new)) = (before.readable_chart(), after.readable_chart())
            && let Err(fault) = self.check_is_earlier(old, new, earlier)
        {
            before.chart = Some(Err(fault));
        }
        previous.name = as_it_was
            .package_locations()
            .next()
            .map(ToString::to_string);
        previous.chart = before.readable_chart().map(|chart| chart.metadata.clone());
        for kind in [
            PackageKind::Chart,
            PackageKind::Bundle,
            PackageKind::Manifests,
        ] {
            self.pair(kind, &before, &after, &mut previous);
        }

        let charts = before.readable_chart().zip(after.readable_chart());
        if let Some((charts, rules)) = charts.zip(self.target.chart.rules()) {
            self.complete_charts(charts, rules, reuses, &mut previous)
                .await;
        }
        previous
    }

    pub(super) async fn own_chart(&self) -> Option<Chart> {
        let placeholders = self.target.placeholders(self.commit);
        let chart =
            self.shared
                .packages
                .chart(self.target.chart.rules()?, placeholders, self.context);
        chart.await.ok()
    }

    /// Where no chart carries a release, the search settles for the one of the same version, which
    /// may be any release's.
    fn check_is_earlier(&self, old: &Chart, new: &Chart, earlier: &Earlier) -> Result<()> {
        if self.spec.is_previous_package_given() || self.spec.main_image().is_none() {
            return Ok(());
        }
        let carries = |chart: &Chart, version: Option<&VersionName>| {
            let both = version.zip(chart.metadata.app_version.as_deref());
            both.is_some_and(|(version, carried)| version.is_carried_as(carried))
        };
        let own_version = self.target.version.as_ref().map(|claim| &claim.value);
        let is_anothers = carries(new, own_version) && !carries(old, earlier.version.as_ref());
        let versions =
            Version::parse(&new.metadata.version).zip(Version::parse(&old.metadata.version));
        let is_later = versions.is_some_and(|(new, old)| new.is_older_than(&old));
        if is_anothers || (is_later && self.spec.demand_for_previous_packages() == Demand::Usual) {
            return Err(Fault::unknown("no earlier chart has its appVersion")
                .remedy("Name its chart with --previous."));
        }
        Ok(())
    }

    fn pair(&self, kind: PackageKind, before: &Packages, after: &Packages, into: &mut Previous) {
        let of_kind = |packages: &'_ Packages| -> Vec<Rendering> {
            let all = packages.renderings.iter();
            all.filter(|rendering| rendering.kind == kind)
                .cloned()
                .collect()
        };
        let (old, new) = (of_kind(before), of_kind(after));
        if new.iter().all(|rendering| rendering.manifests().is_none()) {
            return;
        }
        let demand = self.spec.demand_for_previous_packages();
        let mut unread = |what: &str, fault: Fault, demand: Demand| {
            into.unread.push(Unread {
                what: format!("{what} of {PREVIOUS}"),
                fault,
                demand,
            });
        };
        let what = noun(kind);
        if let Some(fault) = before.fault_of(kind) {
            return unread(what, fault.clone(), demand);
        }
        if old.is_empty() {
            let fault = Fault::unknown("nothing says where that is");
            return unread(what, fault, Demand::Usual);
        }

        let pairs = match kind {
            PackageKind::Manifests => file_pairs(&old, &new),
            PackageKind::Chart | PackageKind::Bundle => same_named(&old, &new),
        };
        // Nobody runs the previous release with values or an overlay that it does not take.
        let demand = if pairs.is_empty() {
            demand
        } else {
            Demand::Usual
        };
        for rendering in &old {
            if let Err(fault) = &rendering.objects {
                unread(&rendering.name, fault.clone(), demand);
            }
        }
        into.renderings.extend(pairs);
    }

    /// Starts before it is known which sets both charts render with, to take no time of its own.
    async fn reuses(&self, as_it_was: &Target) -> Vec<Reuse> {
        let reader = &self.shared.packages;
        let Some((old_rules, rules)) = as_it_was.chart.rules().zip(self.target.chart.rules())
        else {
            return Vec::new();
        };
        let old = reader.chart(old_rules, as_it_was.placeholders(None), self.context);
        let (Ok(old), Some(chart)) = tokio::join!(old, self.own_chart()) else {
            return Vec::new();
        };
        let defaults = &old.source.values;
        if *defaults == chart.source.values || !self.spec.tries_reused_values() {
            return Vec::new();
        }
        let try_set = async |(name, values)| {
            let chart = &chart;
            let configured = Configured {
                chart,
                values,
                rules,
            };
            let said = reader
                .renderer
                .complaint_with_defaults(configured, defaults, self.context);
            (name, said.await)
        };
        join_all(value_sets(rules).into_iter().map(try_set)).await
    }

    async fn complete_charts(
        &self,
        (old, new): (&Chart, &Chart),
        rules: &ChartRules,
        reuses: Vec<Reuse>,
        previous: &mut Previous,
    ) {
        let renderer = &self.shared.packages.renderer;
        let sets = value_sets(rules);
        let complete = async |pair: &mut RenderingPair| {
            let Some((_, values)) = sets.iter().find(|(name, _)| *name == pair.name) else {
                return Ok(());
            };
            let unchanged = pair.clone();
            let has_refusals = move || Ok(!unchanged.refused().is_empty());
            if self.context.stop.guard_blocking(has_refusals).await? {
                let values = *values;
                let configured = |chart| Configured {
                    chart,
                    values,
                    rules,
                };
                pair.again = Some(tokio::try_join!(
                    renderer.again(configured(old), self.context),
                    renderer.again_as_upgrade(configured(new), self.context),
                )?);
            }
            if let Some((_, said)) = reuses.iter().find(|(name, _)| *name == pair.name) {
                pair.complaint_on_reuse = said.clone()?;
            }
            Ok(())
        };
        let completed = join_all(previous.renderings.iter_mut().map(complete)).await;
        for (pair, completed) in std::mem::take(&mut previous.renderings)
            .into_iter()
            .zip(completed)
        {
            match completed {
                Ok(()) => previous.renderings.push(pair),
                Err(fault) => previous.unread.push(Unread {
                    what: format!("{} of {PREVIOUS}", pair.name),
                    fault,
                    demand: self.spec.demand_for_previous_packages(),
                }),
            }
        }
    }
}

fn noun(kind: PackageKind) -> &'static str {
    match kind {
        PackageKind::Chart => "the chart",
        PackageKind::Bundle => "the bundle",
        PackageKind::Manifests => "the manifests",
    }
}

fn objects(rendering: &Rendering) -> Option<Arc<Objects>> {
    rendering.objects.clone().ok()?
}

fn pair_of(before: Arc<Objects>, new: &Rendering) -> Option<RenderingPair> {
    Some(RenderingPair {
        name: new.name.clone(),
        kind: new.kind,
        before,
        after: objects(new)?,
        again: None,
        complaint_on_reuse: None,
    })
}

fn same_named(old: &[Rendering], new: &[Rendering]) -> Vec<RenderingPair> {
    let pair = |new: &Rendering| {
        let old = old.iter().find(|old| old.name == new.name)?;
        pair_of(objects(old)?, new)
    };
    new.iter().filter_map(pair).collect()
}

/// Files may be alternatives to each other, so they go by their order where they can.
fn file_pairs(old: &[Rendering], new: &[Rendering]) -> Vec<RenderingPair> {
    if old.len() == new.len() {
        let pair = |(old, new)| pair_of(objects(old)?, new);
        return old.iter().zip(new).filter_map(pair).collect();
    }
    let all = old.iter().filter_map(Rendering::manifests);
    let all = Arc::new(Objects::new(
        all.flat_map(|file| file.list.clone()).collect(),
    ));
    new.iter()
        .filter_map(|new| pair_of(all.clone(), new))
        .collect()
}
