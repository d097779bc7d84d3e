//! How a registry asks for a login.

use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::Response;
use reqwest::header::WWW_AUTHENTICATE;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Challenge {
    /// Send the password with each request.
    Basic,
    /// Get a token first.
    Bearer(TokenChallenge),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TokenChallenge {
    /// The token server's URL.
    pub realm: String,
    pub service: Option<String>,
    pub scopes: Vec<String>,
}

impl Challenge {
    pub fn of(response: &Response) -> Option<Self> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        Self::choose(headers.filter_map(|value| value.to_str().ok()))
    }

    /// Of the challenges in these headers, a token is preferred to a password. A malformed header
    /// does not spoil the others.
    fn choose<'a>(headers: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let offered: Vec<ChallengeRef> = headers
            .into_iter()
            .flat_map(|header| ChallengeParser::new(header).map_while(Result::ok))
            .collect();
        let with_scheme = |scheme: &str| {
            let mut offered = offered.iter();
            offered.find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme))
        };
        if let Some(challenge) = with_scheme("Bearer").and_then(TokenChallenge::of) {
            return Some(Self::Bearer(challenge));
        }
        with_scheme("Basic").map(|_| Self::Basic)
    }
}

impl TokenChallenge {
    fn of(challenge: &ChallengeRef) -> Option<Self> {
        let scope = parameter(challenge, "scope").unwrap_or_default();
        Some(Self {
            realm: parameter(challenge, "realm")?,
            service: parameter(challenge, "service"),
            scopes: scope.split_whitespace().map(str::to_owned).collect(),
        })
    }
}

fn parameter(challenge: &ChallengeRef, wanted: &str) -> Option<String> {
    let mut parameters = challenge.params.iter();
    let (_name, value) = parameters.rfind(|(name, _value)| name.eq_ignore_ascii_case(wanted))?;
    Some(value.to_unescaped())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bearer_challenge_is_found_among_others_with_commas_in_its_values() {
        let header = concat!(
            r#"Basic realm="a,b", BEARER Realm="https://t/x?y=1",service=reg, "#,
            r#"scope="repository:a:pull,push""#
        );
        let expected = Challenge::Bearer(TokenChallenge {
            realm: "https://t/x?y=1".into(),
            service: Some("reg".into()),
            scopes: vec!["repository:a:pull,push".into()],
        });
        assert_eq!(Challenge::choose([header]), Some(expected));
        assert_eq!(
            Challenge::choose([r#"Basic realm="Bearer""#]),
            Some(Challenge::Basic)
        );
        assert_eq!(Challenge::choose(["Negotiate"]), None);
    }

    #[test]
    fn a_header_that_cannot_be_parsed_does_not_hide_the_next() {
        let headers = ["Negotiate YWJj==", "Basic realm=test"];
        assert_eq!(Challenge::choose(headers), Some(Challenge::Basic));
    }
}
