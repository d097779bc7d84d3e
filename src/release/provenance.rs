//! What BuildKit's provenance says, in SLSA 0.2 or 1.

use base64::Engine;
use serde_json::Value;

use crate::oci::Digest;
use crate::text::clip;

const SLSA: &str = "https://slsa.dev/provenance/";
/// Where each version keeps BuildKit's own metadata, and the git context that the build was given.
const PLACES: [(&str, &str); 2] = [
    (
        "/metadata/https:~1~1mobyproject.org~1buildkit@v1#metadata",
        "/invocation/configSource",
    ),
    (
        "/runDetails/metadata/buildkit_metadata",
        "/buildDefinition/externalParameters/configSource",
    ),
];

#[derive(Debug, Clone)]
pub struct Dockerfile {
    /// Its name and where it was found.
    pub name: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Provenance {
    pub subjects: Vec<Digest>,
    /// As BuildKit wrote it, perhaps with `-dirty` after it.
    pub revision: Option<String>,
    pub dockerfile: Option<Dockerfile>,
}

impl Provenance {
    pub fn is_predicate(predicate_type: &str) -> bool {
        predicate_type.starts_with(SLSA)
    }

    /// `None` for a statement about something else.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, String> {
        let statement: Value =
            serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        if !statement["predicateType"]
            .as_str()
            .is_some_and(Self::is_predicate)
        {
            return Ok(None);
        }
        let find =
            |place: &str, rest: &str| statement["predicate"].pointer(&format!("{place}{rest}"));
        // A git context is what the builder itself checked out; `vcs` is only what its client said.
        let revision = PLACES.iter().flat_map(|(metadata, context)| {
            [
                find(context, "/digest/sha1"),
                find(metadata, "/vcs/revision"),
            ]
        });
        let sources = PLACES
            .iter()
            .filter_map(|(metadata, _)| find(metadata, "/source/infos")?.as_array())
            .flatten();
        let dockerfile = sources.into_iter().find_map(|source| {
            let text = base64::engine::general_purpose::STANDARD
                .decode(source["data"].as_str()?)
                .ok()?;
            let name = format!(
                "{} (from the provenance)",
                clip(source["filename"].as_str().unwrap_or("Dockerfile"), 200)
            );
            Some(Dockerfile {
                name,
                text: String::from_utf8(text).ok()?,
            })
        });
        let digests = statement["subject"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|subject| subject["digest"].as_object());
        Ok(Some(Self {
            subjects: digests
                .flatten()
                .filter_map(|(kind, hex)| format!("{kind}:{}", hex.as_str()?).parse().ok())
                .collect(),
            revision: revision
                .flatten()
                .filter_map(Value::as_str)
                .find(|text| !text.is_empty())
                .map(|text| clip(text, 100)),
            dockerfile,
        }))
    }
}
