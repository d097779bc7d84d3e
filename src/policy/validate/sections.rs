//! The sections that a policy has for all its channels, and that each channel may replace.

use std::collections::BTreeMap;

use super::validator::{Validator, each, setting};
use crate::fault::Result;
use crate::policy::channel::{
    BundleSection, Channel, ChannelName, ChartSection, CiSection, GitSection, Sections,
};
use crate::policy::format::{self, Values};
use crate::policy::location::{LocationTemplate, WebAddress, is_chart_name};
use crate::policy::requirements::{RequiredRun, RunName};
use crate::policy::template::Template;
use crate::text::list;

impl Validator<'_> {
    pub fn channel(
        &self,
        name: &ChannelName,
        raw: format::Channel,
        base: &Sections,
    ) -> Result<Channel> {
        if raw.tags.is_empty() && !ChannelName::BUILT_IN.contains(name) {
            let message = format!(
                "a channel needs `tags`, unless it is one of {}",
                list(ChannelName::BUILT_IN)
            );
            return Err(self.file.error_on(name.as_str(), &message));
        }
        Ok(Channel {
            tags: raw.tags,
            version: raw.version,
            moves: raw.moves,
            sections: Sections {
                git: self.git(raw.git)?,
                chart: self.chart(raw.chart, base.chart.repository.as_ref())?,
                bundle: self.bundle(raw.kustomize)?,
                manifests: self.manifests(raw.manifests)?,
                ci: self.ci(raw.ci, base.ci.repository.as_deref())?,
            },
        })
    }

    pub fn git(&self, raw: format::Git) -> Result<GitSection> {
        Ok(GitSection {
            repository: setting(raw.repository, |place| Ok(self.path_or_url(&place)))?,
            branch: setting(raw.branch, |text| self.template(text))?,
            tag: setting(raw.tag, |text| self.template(text))?,
            annotated: raw.annotated,
            dockerfile: raw.dockerfile,
        })
    }

    pub fn chart(
        &self,
        raw: format::Chart,
        inherited_repository: Option<&WebAddress>,
    ) -> Result<ChartSection> {
        let repository = raw.repository.map(|url| url.0);
        let is_classic = repository.is_some() || inherited_repository.is_some();
        let location = |text: String| {
            if is_classic && is_chart_name(&text) {
                self.template(text).map(LocationTemplate::new)
            } else if repository.is_some() {
                let message = "with a `repository`, the reference is NAME or NAME:VERSION";
                Err(self.file.error_on(&text, message))
            } else {
                self.location(text)
            }
        };
        let anchored = |sets: BTreeMap<String, Values>| {
            sets.into_iter()
                .map(|(name, values)| (name, self.values(values)))
                .collect()
        };
        Ok(ChartSection {
            location: setting(raw.reference, location)?,
            repository,
            version: raw.version.map(|text| self.template(text)).transpose()?,
            app_version: raw
                .app_version
                .map(|text| self.template(text))
                .transpose()?,
            values: raw.values.map(anchored),
            kube_version: raw.kube_version,
            api_versions: raw.api_versions,
        })
    }

    pub fn bundle(&self, raw: format::Kustomize) -> Result<BundleSection> {
        Ok(BundleSection {
            location: setting(raw.reference, |text| self.location(text))?,
            overlays: raw.overlays,
        })
    }

    pub fn manifests(&self, raw: Option<Vec<String>>) -> Result<Option<Vec<LocationTemplate>>> {
        raw.map(|places| each(places, |text| self.location(text)))
            .transpose()
    }

    pub fn ci(&self, raw: format::Ci, inherited_repository: Option<&str>) -> Result<CiSection> {
        let runs = |runs: Vec<format::Run>| each(runs, |run| self.run(run));
        let section = CiSection {
            repository: raw.repository,
            commit: raw.commit.map(runs).transpose()?,
            pull_request: raw.pull_request.map(runs).transpose()?,
            wait: raw.wait.map(|wait| wait.0.into()),
        };
        let is_usable = match section.repository.as_deref().or(inherited_repository) {
            Some(repository) => is_github_name(repository),
            None => section.commit.is_none() && section.pull_request.is_none(),
        };
        if !is_usable {
            return Err(self
                .file
                .error_on("ci", "give `repository: OWNER/NAME` under `ci`"));
        }
        Ok(section)
    }

    fn run(&self, raw: format::Run) -> Result<RequiredRun<Template>> {
        let name = match (raw.workflow, raw.check) {
            (Some(workflow), None) => RunName::Workflow(workflow),
            (None, Some(check)) => RunName::Check(check),
            _ => {
                return Err(self
                    .file
                    .error_on("ci", "each run gives either `workflow` or `check`"));
            }
        };
        let git_ref = raw.git_ref.map(|text| self.template(text)).transpose()?;
        Ok(RequiredRun {
            name,
            event: raw.event,
            git_ref,
        })
    }
}

fn is_github_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_part = |part: &str| !matches!(part, "" | "." | "..") && part.chars().all(is_allowed);
    name.split_once('/')
        .is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}
