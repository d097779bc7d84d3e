//! One result of one check.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check_id::CheckId;
use crate::fault::{Blame, Fault};
use crate::text::{clip, is_plain_web_address};

/// A release chooses some of the words in a result, and may choose megabytes of them.
const LONGEST_TEXT: usize = 2000;

/// From least to most serious.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The check does not apply.
    Skipped,
    Passed,
    /// It failed or warned, and the policy lets that through.
    Waived,
    /// Something is suspect, but not certainly wrong.
    Warned,
    /// It could not be checked.
    Unknown,
    /// The release is at fault.
    Failed,
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing failed and nothing is unknown. Exit status 0.
    Accepted,
    /// Nothing failed, but something could not be checked. Exit status 2.
    #[default]
    Incomplete,
    /// A check failed. Exit status 1.
    Rejected,
}

impl Verdict {
    pub fn of(results: &[Finding]) -> Self {
        match results.iter().map(|finding| finding.outcome).max() {
            Some(Outcome::Failed) => Self::Rejected,
            Some(Outcome::Unknown) | None => Self::Incomplete,
            Some(_) => Self::Accepted,
        }
    }

    /// The outcome whose colour and shape it is shown in.
    pub fn as_outcome(self) -> Outcome {
        match self {
            Self::Accepted => Outcome::Passed,
            Self::Incomplete => Outcome::Unknown,
            Self::Rejected => Outcome::Failed,
        }
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Self::Accepted => 0,
            Self::Rejected => 1,
            Self::Incomplete => 2,
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct Finding<Id = CheckId> {
    /// The check's id, as `relproof checks` lists it.
    pub check: Id,
    pub outcome: Outcome,
    /// The repository of the image that it is about. Absent for a result about the whole release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// Absent for a result about no one platform.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// In a promotion to several tags, those that it holds for. Absent where it holds for all,
    /// and on a result that passed or was skipped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    pub message: String,
    /// It passed as far as the start chain could be followed, which was not to its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// A path in the image, or the template or the file that an object is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The digest of the layer concerned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    /// The digest of the manifest concerned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The page of the CI run concerned, with which the message ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// What most likely brought it about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// The reason that the policy gives for waiving it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
    /// What the report lists as not verified because of it.
    #[serde(skip)]
    pub gap: Option<String>,
}

fn text(value: impl Display) -> Option<String> {
    Some(clip(&value.to_string(), LONGEST_TEXT))
}

/// What a check concludes, before its id is put on it. Only a [`Finding`] can go in a report.
pub type Judgement = Finding<()>;

impl Judgement {
    pub fn new(outcome: Outcome, message: impl Display) -> Self {
        Self {
            check: (),
            outcome,
            image: None,
            platform: None,
            targets: Vec::new(),
            message: clip(&message.to_string(), LONGEST_TEXT),
            partial: false,
            expected: None,
            found: None,
            path: None,
            layer: None,
            digest: None,
            link: None,
            cause: None,
            remedy: None,
            waiver: None,
            gap: None,
        }
    }

    pub fn passed(message: impl Display) -> Self {
        Self::new(Outcome::Passed, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(Outcome::Failed, message)
    }

    pub fn warned(message: impl Display) -> Self {
        Self::new(Outcome::Warned, message)
    }

    pub fn skipped(message: impl Display) -> Self {
        Self::new(Outcome::Skipped, message)
    }

    pub fn unknown(message: impl Display) -> Self {
        Self::new(Outcome::Unknown, message)
    }

    /// For what nobody asked for and could not be checked, which leaves no run incomplete. The
    /// report's list of gaps gives its remedy, or else `why`.
    pub fn unverified(what: impl Display, why: impl Display) -> Self {
        Self {
            gap: text(what),
            ..Self::skipped(why)
        }
    }

    /// Fails on certainty, and warns on suspicion.
    pub fn failed_if(is_certain: bool, message: impl Display) -> Self {
        Self::new(
            if is_certain {
                Outcome::Failed
            } else {
                Outcome::Warned
            },
            message,
        )
    }

    /// A failure if the fault is the release's, and otherwise unknown.
    pub fn of_fault(fault: &Fault) -> Self {
        let outcome = if fault.blame == Blame::Unknown {
            Outcome::Unknown
        } else {
            Outcome::Failed
        };
        Self {
            remedy: fault.remedy.clone(),
            ..Self::new(outcome, &fault.message)
        }
    }

    /// For a check that needed what could not be read. It is unknown whoever is at fault, so that
    /// waiving the fault never accepts what nobody looked at.
    pub fn unread(fault: &Fault) -> Self {
        Self {
            outcome: Outcome::Unknown,
            ..Self::of_fault(fault)
        }
    }

    pub fn by(self, check: CheckId) -> Finding {
        Finding {
            check,
            outcome: self.outcome,
            image: self.image,
            platform: self.platform,
            targets: self.targets,
            message: self.message,
            partial: self.partial,
            expected: self.expected,
            found: self.found,
            path: self.path,
            layer: self.layer,
            digest: self.digest,
            link: self.link,
            cause: self.cause,
            remedy: self.remedy,
            waiver: self.waiver,
            gap: self.gap,
        }
    }
}

impl<Id> Finding<Id> {
    /// Puts the thing that it is about in front of the message.
    #[must_use]
    pub fn about(self, what: impl Display) -> Self {
        Self {
            message: clip(&format!("{what}: {}", self.message), LONGEST_TEXT),
            ..self
        }
    }

    #[must_use]
    pub fn of_image(self, name: impl Display) -> Self {
        Self {
            image: text(name),
            ..self
        }
    }

    #[must_use]
    pub fn on(self, platform: impl Display) -> Self {
        Self {
            platform: text(platform),
            ..self
        }
    }

    #[must_use]
    pub fn contrast(self, expected: impl Display, found: impl Display) -> Self {
        Self {
            expected: text(expected),
            found: text(found),
            ..self
        }
    }

    #[must_use]
    pub fn at(self, path: impl Display) -> Self {
        Self {
            path: text(path),
            ..self
        }
    }

    #[must_use]
    pub fn in_layer(self, digest: impl Display) -> Self {
        Self {
            layer: text(digest),
            ..self
        }
    }

    #[must_use]
    pub fn in_manifest(self, digest: impl Display) -> Self {
        Self {
            digest: text(digest),
            ..self
        }
    }

    /// Ends the message with an address. It becomes a link only if it is a plain web address.
    #[must_use]
    pub fn linking(self, address: &str) -> Self {
        Self {
            message: clip(&format!("{}: {address}", self.message), LONGEST_TEXT),
            link: is_plain_web_address(address).then(|| address.to_owned()),
            ..self
        }
    }

    #[must_use]
    pub fn cause(self, cause: impl Display) -> Self {
        Self {
            cause: text(cause),
            ..self
        }
    }

    /// Keeps a remedy that is already there, which is the more specific.
    #[must_use]
    pub fn remedy(self, remedy: impl Display) -> Self {
        Self {
            remedy: self.remedy.or_else(|| text(remedy)),
            ..self
        }
    }

    /// As `remedy`, for a finding that may also be unknown.
    #[must_use]
    pub fn remedy_if_failed(self, remedy: impl Display) -> Self {
        if self.outcome == Outcome::Failed {
            self.remedy(remedy)
        } else {
            self
        }
    }

    /// For what cannot stop a release, however it turns out.
    #[must_use]
    pub fn only_warn_if(mut self, is_minor: bool) -> Self {
        if is_minor {
            self.outcome = self.outcome.min(Outcome::Warned);
        }
        self
    }

    /// The message without its link.
    pub fn words(&self) -> &str {
        let before_link = |link: &String| self.message.strip_suffix(link)?.strip_suffix(": ");
        self.link
            .as_ref()
            .and_then(before_link)
            .unwrap_or(&self.message)
    }

    pub fn is_notable(&self) -> bool {
        self.outcome > Outcome::Passed
    }

    pub fn details(&self) -> Vec<(&'static str, &str)> {
        let all = [
            ("expected", &self.expected),
            ("found", &self.found),
            ("layer", &self.layer),
            ("cause", &self.cause),
            ("remedy", &self.remedy),
            ("waiver", &self.waiver),
        ];
        all.into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)))
            .collect()
    }
}
