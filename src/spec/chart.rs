//! The chart that a target is deployed with, and how it is found.

use std::collections::BTreeMap;
use std::fmt;

use super::options::Options;
use super::packages::Wanted;
use crate::chart::Choice;
use crate::fault::Result;
use crate::oci::Name;
use crate::policy::{
    Address, ChartSection, Location, LocationTemplate, Placeholders, Template, Values, WebAddress,
};

/// A build of helm may default to a version so old that current charts refuse it.
const KUBE_VERSION: &str = "1.34.0";

#[derive(Debug, Clone)]
pub struct ChartRules {
    pub location: LocationTemplate,
    /// Where the policy says that users get it, wherever `--chart` finds it now.
    pub published: Option<LocationTemplate>,
    pub version: Option<Template>,
    pub app_version: Option<Template>,
    /// Named sets to render it with, besides its defaults.
    pub values: BTreeMap<String, Values>,
    pub cluster: AssumedCluster,
    /// There is no image whose version could choose it.
    pub(super) stands_alone: bool,
}

/// The cluster that a chart is rendered for, and that all objects are judged for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AssumedCluster {
    pub kube_version: String,
    /// Besides those that are built in.
    pub api_versions: Vec<String>,
}

impl AssumedCluster {
    pub(super) fn resolve(section: &ChartSection, options: &Options) -> Self {
        let stated = options
            .kube_version
            .as_ref()
            .or(section.kube_version.as_ref());
        Self {
            kube_version: stated.map_or(KUBE_VERSION, String::as_str).to_owned(),
            api_versions: section.api_versions.clone().unwrap_or_default(),
        }
    }
}

/// All that it takes to find one chart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ChartQuery {
    At(Address),
    InRegistry(Name, Choice),
    InClassicRepository {
        repository: WebAddress,
        name: String,
        choice: Choice,
    },
}

impl ChartRules {
    pub(super) fn resolve(section: &ChartSection, options: &Options) -> Wanted<Self> {
        let Some(location) = location(section, options) else {
            return Wanted::absent(&section.location, has_rules(section), options);
        };
        let mut values = section.values.clone().unwrap_or_default();
        values.extend(options.values.clone());
        values.extend(options.proof_values.clone());
        let of_policy = section.location.value();
        let of_policy =
            of_policy.map(|location| location.in_repository(section.repository.as_ref()));

        Wanted::Yes(Self {
            location,
            published: of_policy.filter(|location| !location.is_on_this_machine()),
            version: section.version.clone(),
            app_version: section.app_version.clone(),
            values,
            stands_alone: false,
            cluster: AssumedCluster::resolve(section, options),
        })
    }

    pub fn query(&self, values: Placeholders) -> Result<ChartQuery> {
        if let Some(repository) = self.location.classic_repository() {
            let text = self.location.template().fill(values)?;
            let (name, choice) = match text.split_once(':') {
                Some((name, version)) => (name, Choice::Version(version.to_owned())),
                None => (text.as_str(), self.choice(values)?),
            };
            return Ok(ChartQuery::InClassicRepository {
                repository: repository.clone(),
                name: name.to_owned(),
                choice,
            });
        }
        let name = match self.location.fill(values)? {
            Location::Complete(address) => return Ok(ChartQuery::At(address)),
            Location::Repository(name) => name,
        };
        Ok(match self.choice(values)? {
            Choice::Version(version) => ChartQuery::At(Address::tagged(&name, &version)?),
            choice => ChartQuery::InRegistry(name, choice),
        })
    }

    /// For a location that gives no version.
    fn choice(&self, values: Placeholders) -> Result<Choice> {
        if let Some(tied) = &self.version {
            return tied.fill(values).map(Choice::Version);
        }
        if self.stands_alone && self.app_version.is_none() && values.version.is_none() {
            return Ok(Choice::Newest);
        }
        let usual = Template::new("{version}");
        Ok(Choice::Carrying {
            app_version: self.app_version.as_ref().unwrap_or(&usual).fill(values)?,
            usual_version: values.version.map(str::to_owned),
        })
    }

    /// The registry's repository that users get it from.
    pub fn published_repository(&self) -> Option<Name> {
        self.published.as_ref()?.repository()
    }
}

fn location(section: &ChartSection, options: &Options) -> Option<LocationTemplate> {
    let given_repository = options.chart_repository.as_ref();
    let any_repository = given_repository.or(section.repository.as_ref());
    let Some(given) = &options.chart else {
        return Some(section.location.value()?.in_repository(any_repository));
    };
    Some(match given_repository {
        Some(_) => given.in_repository(given_repository),
        None => given.in_repository_if_versioned(section.repository.as_ref()),
    })
}

fn has_rules(section: &ChartSection) -> bool {
    let has_values = section.values.as_ref().is_some_and(|sets| !sets.is_empty());
    let has_versions = section.version.is_some() || section.app_version.is_some();
    has_values || has_versions || section.repository.is_some()
}

impl fmt::Display for ChartQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(address) => address.fmt(f),
            Self::InRegistry(name, _) => write!(f, "oci://{name}"),
            Self::InClassicRepository {
                repository, name, ..
            } => write!(f, "{name} in {repository}"),
        }
    }
}
