//! Where a chart, a kustomize bundle or a file of manifests is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use url::Url;

use super::template::{Placeholder, Placeholders, Template};
use crate::fault::{Fault, Result};
use crate::oci::{Name, Reference};
use crate::text::{list, without_url_secrets};

const SCHEME: &str = "oci://";
const URL_FORM: &str =
    "write it as https://HOST/PATH, with any `/`, `?` or `#` in a password percent-encoded";

/// An `http` or `https` URL. It is shown without its password and query, which may be secret.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct WebAddress(Url);

impl WebAddress {
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Where a link leads from the folder that this names. As with Helm, the login goes along within
    /// the origin, and the query with a link that is relative.
    pub fn follow(&self, link: &str) -> Result<Self, String> {
        let mut folder = self.0.clone();
        folder.set_path(&format!("{}/", self.0.path().trim_end_matches('/')));
        let mut url = folder.join(link).map_err(|error| error.to_string())?;
        let is_at_home = url.origin() == self.0.origin();
        if is_at_home && url.username().is_empty() {
            // These fail only for a URL that cannot have a login.
            let _ = url.set_username(self.0.username());
            let _ = url.set_password(self.0.password());
        }
        if is_at_home && url.query().is_none() && !link.contains("://") {
            url.set_query(self.0.query());
        }
        url.as_str().parse()
    }

    pub fn has_secrets(&self) -> bool {
        !self.0.username().is_empty() || self.0.password().is_some() || self.0.query().is_some()
    }
}

impl FromStr for WebAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ if text.starts_with(SCHEME) => Err(format!(
                "a chart in a registry needs no repository: name it as {SCHEME}HOST/PATH/NAME"
            )),
            _ => Err(URL_FORM.into()),
        }
    }
}

impl fmt::Display for WebAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = self.0.clone();
        shown.set_fragment(None);
        f.write_str(&without_url_secrets(shown.as_str()))
    }
}

/// One package, ready to be read.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Address {
    Registry(Reference),
    Path(PathBuf),
    Url(WebAddress),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse()? {
            Location::Complete(address) => Ok(address),
            Location::Repository(name) => {
                Err(format!("give a version too, as {SCHEME}{name}:VERSION"))
            }
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => write!(f, "{SCHEME}{reference}"),
            Self::Path(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

/// A package as users name it, perhaps without its version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Complete(Address),
    Repository(Name),
}

impl Location {
    pub fn repository(&self) -> Option<&Name> {
        match self {
            Self::Complete(Address::Registry(Reference { name, .. })) | Self::Repository(name) => {
                Some(name)
            }
            Self::Complete(Address::Path(_) | Address::Url(_)) => None,
        }
    }
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(SCHEME) {
            Some(rest)
                if rest
                    .split('/')
                    .next()
                    .is_some_and(|host| host.contains('@')) =>
            {
                Err("log in to a registry with `helm registry login` or `docker login`".into())
            }
            Some(rest) if Reference::is_bare(rest) => rest.parse().map(Self::Repository),
            Some(rest) => in_registry(rest).map(Self::Complete),
            None if text.contains("://") => match text.parse() {
                Ok(url) => Ok(Self::Complete(Address::Url(url))),
                Err(_) if text.starts_with("http") => Err(URL_FORM.into()),
                Err(_) => Err("write oci://HOST/PATH:VERSION, https://HOST/PATH or a path".into()),
            },
            None if starts_with_login(text) => Err(URL_FORM.into()),
            None => Ok(Self::Complete(Address::Path(text.into()))),
        }
    }
}

/// As in `USER:PASSWORD@HOST/PATH`, which is a URL that lacks its scheme and is never shown.
fn starts_with_login(text: &str) -> bool {
    let Some((first_part, _)) = text.split_once('/') else {
        return false;
    };
    let login = first_part.rsplit_once('@');
    login.is_some_and(|(login, _)| login.contains(':'))
}

/// Helm writes a version's `+` as `_` in a tag.
fn in_registry(reference: &str) -> Result<Address, String> {
    reference.replace('+', "_").parse().map(Address::Registry)
}

impl Address {
    pub fn tagged(name: &Name, version: &str) -> Result<Self> {
        in_registry(&format!("{name}:{version}")).map_err(Fault::unknown)
    }
}

/// Whether the text could be `NAME[:VERSION]` in a classic Helm repository.
pub(super) fn is_chart_name(text: &str) -> bool {
    !text.contains('/') && !text.starts_with('.') && !text.ends_with(".tgz")
}

/// A location that may hold placeholders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LocationTemplate {
    template: Template,
    /// The classic Helm repository, where the template is `NAME[:VERSION]`.
    classic_repository: Option<WebAddress>,
}

impl LocationTemplate {
    pub fn new(template: Template) -> Self {
        Self {
            template,
            classic_repository: None,
        }
    }

    pub fn of_repository(name: &Name) -> Self {
        Self::new(Template::new(format!("{SCHEME}{name}")))
    }

    /// Only a chart's name can be in a classic repository. Any other location stays as it is.
    #[must_use]
    pub fn in_repository(&self, repository: Option<&WebAddress>) -> Self {
        let repository = repository.filter(|_| is_chart_name(self.template.as_str()));
        Self {
            template: self.template.clone(),
            classic_repository: repository.or(self.classic_repository()).cloned(),
        }
    }

    /// For an option that comes with no repository of its own: `app:1.4.0` is in this one, and
    /// `app` alone is a folder.
    #[must_use]
    pub fn in_repository_if_versioned(&self, repository: Option<&WebAddress>) -> Self {
        self.in_repository(repository.filter(|_| self.template.as_str().contains(':')))
    }

    /// Its whole repository, so that each release has its own package there.
    pub fn without_version(&self) -> Option<Self> {
        let text = match self.classic_repository {
            Some(_) => self.chart_name()?,
            None => format!("{SCHEME}{}", self.repository()?),
        };
        Some(Self {
            template: Template::new(text),
            ..self.clone()
        })
    }

    /// For a URL whose path spells this version, the same with `{version}` in its place.
    pub fn with_placeholder_for(&self, version: &str) -> Option<Self> {
        let (scheme, rest) = self.template.as_str().split_once("://")?;
        let (host, path) = rest.split_once('/')?;
        let general = path.replace(version, "{version}");
        (general != path).then(|| Self::new(Template::new(format!("{scheme}://{host}/{general}"))))
    }

    pub fn template(&self) -> &Template {
        &self.template
    }

    pub fn classic_repository(&self) -> Option<&WebAddress> {
        self.classic_repository.as_ref()
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.classic_repository.is_none() && !self.template.as_str().contains("://")
    }

    /// `None` outside a registry, and where the repository itself depends on a placeholder.
    pub fn repository(&self) -> Option<Name> {
        let (path, last) = self
            .template
            .as_str()
            .strip_prefix(SCHEME)?
            .rsplit_once('/')?;
        let name = last.split([':', '@']).next()?;
        format!("{path}/{name}").parse().ok()
    }

    /// The name that a repository of either kind has the chart under.
    pub fn chart_name(&self) -> Option<String> {
        let name = match self.classic_repository {
            Some(_) => self.template.as_str().split(':').next()?.to_owned(),
            None => self.repository()?.last_part().to_owned(),
        };
        (!name.contains('{')).then_some(name)
    }

    /// For one that is in no classic repository.
    pub fn fill(&self, values: Placeholders) -> Result<Location> {
        self.template.fill(values)?.parse().map_err(Fault::unknown)
    }

    /// A repository with no tag gets the release's.
    pub fn address(&self, values: Placeholders) -> Result<Address> {
        match self.fill(values)? {
            Location::Complete(address) => Ok(address),
            Location::Repository(name) => {
                Address::tagged(&name, &Template::new("{tag}").fill(values)?)
            }
        }
    }
}

impl fmt::Display for LocationTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_url_secrets(self.template.as_str()))
    }
}

impl FromStr for LocationTemplate {
    type Err = String;

    /// Text without placeholders is checked at once, and other text when it is filled in.
    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('{') {
            text.parse::<Location>()?;
        }
        let template = Template::new(text);
        match template
            .misspelt_placeholder()
            .filter(|_| text.contains("://"))
        {
            Some(word) => Err(format!(
                "{word} is none of {}",
                list(Placeholder::spellings())
            )),
            None => Ok(Self::new(template)),
        }
    }
}
