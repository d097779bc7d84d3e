//! Answering a registry's challenge, by Docker's token protocol or with a password.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use base64::Engine;
use docker_credential::DockerCredential::{self, IdentityToken, UsernamePassword};
use reqwest::header::{CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, Response, Url};
use serde::Deserialize;
use tokio::time::Instant;

use super::credentials::{self, Login};
use super::http::{Http, Request, address, secret};
use super::retry::{self, Failure};
use super::{Access, Repository};
use crate::fault::{Fault, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Challenge {
    Basic,
    Bearer {
        realm: String,
        service: Option<String>,
        scope: String,
    },
}

impl Challenge {
    pub fn of(response: &Response) -> Option<Self> {
        let headers = response
            .headers()
            .get_all(WWW_AUTHENTICATE)
            .iter()
            .filter_map(|value| value.to_str().ok());
        Self::parse(&headers.collect::<Vec<_>>().join(", "))
    }

    /// Of the challenges in a header, a token is preferred to a password.
    fn parse(header: &str) -> Option<Self> {
        let part =
            regex_lite::Regex::new(r#"([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?"#)
                .ok()?;
        let mut schemes: Vec<(String, HashMap<String, String>)> = Vec::new();
        for found in part.captures_iter(header) {
            let name = found[1].to_lowercase();
            match (found.get(2).or(found.get(3)), schemes.last_mut()) {
                (Some(value), Some((_, parameters))) => {
                    drop(parameters.insert(name, value.as_str().replace('\\', "")))
                }
                _ => schemes.push((name, HashMap::new())),
            }
        }
        let bearer = schemes
            .iter()
            .find(|(scheme, _)| scheme == "bearer")
            .and_then(|(_, parameters)| {
                let get = |name: &str| parameters.get(name).cloned();
                Some(Self::Bearer {
                    realm: get("realm")?,
                    service: get("service"),
                    scope: get("scope").unwrap_or_default(),
                })
            });
        bearer.or_else(|| {
            schemes
                .iter()
                .any(|(scheme, _)| scheme == "basic")
                .then_some(Self::Basic)
        })
    }
}

/// What one request presents.
#[derive(Clone, Default)]
pub struct Ticket {
    pub header: Option<HeaderValue>,
    generation: u64,
}

/// A repository's current ticket. One request at a time renews it, and those that waited share the outcome.
#[derive(Default)]
pub struct Grant {
    ticket: Ticket,
    renew_at: Option<Instant>,
    challenge: Option<Challenge>,
    scopes: BTreeSet<String>,
    failure: Option<(Instant, Fault)>,
}

#[derive(Deserialize)]
struct Token {
    token: Option<String>,
    access_token: Option<String>,
    expires_in: Option<serde_json::Value>,
}

impl Repository {
    /// The ticket to present, renewed if it has expired or has just been `refused`.
    pub(super) async fn ticket(&self, refused: Option<(&Ticket, Challenge)>) -> Result<Ticket> {
        let asked_at = Instant::now();
        let mut grant = self.grant.lock().await;
        let mut is_due =
            grant.ticket.generation == 0 || grant.renew_at.is_some_and(|at| at <= asked_at);
        if let Some((ticket, challenge)) = refused {
            is_due |= ticket.generation == grant.ticket.generation;
            if let Challenge::Bearer { scope, .. } = &challenge {
                grant
                    .scopes
                    .extend(scope.split_whitespace().map(str::to_owned));
            }
            self.host.challenge.get_or_init(|| challenge.clone());
            grant.challenge = Some(challenge);
        }
        let challenge = grant
            .challenge
            .as_ref()
            .or(self.host.challenge.get())
            .cloned();
        let Some(challenge) = challenge.filter(|_| is_due) else {
            return Ok(grant.ticket.clone());
        };
        if let Some((_, fault)) = grant.failure.as_ref().filter(|(at, _)| *at >= asked_at) {
            return Err(fault.clone());
        }
        match self.answer(&challenge, &grant.scopes).await {
            Ok((header, lifetime)) => {
                grant.renew_at = lifetime.map(|lifetime| Instant::now() + lifetime * 9 / 10);
                grant.ticket = Ticket {
                    header,
                    generation: grant.ticket.generation + 1,
                };
                Ok(grant.ticket.clone())
            }
            Err(fault) => Err(grant.failure.insert((Instant::now(), fault)).1.clone()),
        }
    }

    async fn answer(
        &self,
        challenge: &Challenge,
        scopes: &BTreeSet<String>,
    ) -> Result<(Option<HeaderValue>, Option<Duration>)> {
        let credential = self.credential().await;
        let Challenge::Bearer { realm, service, .. } = challenge else {
            return Ok((basic(credential)?, None));
        };
        let realm = Url::parse(realm)
            .map_err(|_| Fault::unknown("the registry names a token server that is not a URL"))?;
        let own = format!("repository:{}:", self.name.repository);
        let actions = if self.access == Access::Push {
            "pull,push"
        } else {
            "pull"
        };
        let others = scopes
            .iter()
            .filter(|scope| !scope.starts_with(&own))
            .cloned();
        let scopes: Vec<String> = std::iter::once(format!("{own}{actions}"))
            .chain(others)
            .collect();
        let credential = credential.filter(|_| Http::is_private(&realm));
        let (request, authorization) = (
            token_request(&realm, service.as_deref(), &scopes, credential),
            basic(credential)?,
        );
        let token = self.persist(|| async {
            let response = retry::unless_passing(
                self.http
                    .send(&realm, &request, authorization.clone())
                    .await?,
            )
            .await?;
            if !response.status().is_success() {
                let is_denial = matches!(response.status().as_u16(), 401 | 403);
                let said = format!("the token server {}", retry::describe(response).await);
                return Err(if is_denial {
                    self.denied(said)
                } else {
                    Fault::unknown(said)
                }
                .into());
            }
            let token = self
                .http
                .body(response, 1 << 20)
                .await?
                .and_then(|body| serde_json::from_slice::<Token>(&body).ok());
            let token = token.and_then(|token| {
                let value = [token.token, token.access_token]
                    .into_iter()
                    .flatten()
                    .find(|value| !value.is_empty())?;
                Some((
                    value,
                    token
                        .expires_in
                        .and_then(|seconds| seconds.as_u64())
                        .filter(|seconds| *seconds > 0),
                ))
            });
            token.ok_or_else(|| {
                Failure::Busy(
                    Fault::unknown(format!("{} sent no token", address(&realm))),
                    None,
                )
            })
        });
        let (token, seconds) = token.await?;
        Ok((
            Some(secret("Bearer", &token)?),
            Some(Duration::from_secs(seconds.unwrap_or(60).min(86_400))),
        ))
    }

    async fn credential(&self) -> Option<&DockerCredential> {
        if self.access == Access::Anonymous || !self.host.origin.get().is_some_and(Http::is_private)
        {
            return None;
        }
        match self
            .login
            .get_or_init(|| credentials::find(&self.name))
            .await
        {
            Login::Found { credential, .. } => Some(credential),
            Login::Anonymous(_) => None,
        }
    }

    pub(super) fn denied(&self, said: String) -> Fault {
        if self.access == Access::Anonymous {
            return Fault::missing(said);
        }
        let host = &self.host.name;
        Fault::unknown(said).remedy(match self.login.get() {
            Some(Login::Found { file, .. }) => {
                format!(
                    "Check the name, and that the login from {} may use {}.",
                    file.display(),
                    self.name
                )
            }
            Some(Login::Anonymous(Some(trouble))) => {
                format!("No credentials were sent, because {trouble}.")
            }
            _ if !self.host.origin.get().is_some_and(Http::is_private) => {
                format!("Credentials are never sent over plain HTTP. Serve {host} over TLS.")
            }
            _ => format!("Check the name, or log in with `docker login {host}`."),
        })
    }
}

fn basic(credential: Option<&DockerCredential>) -> Result<Option<HeaderValue>> {
    let Some(UsernamePassword(user, password)) = credential else {
        return Ok(None);
    };
    secret(
        "Basic",
        &base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}")),
    )
    .map(Some)
}

fn token_request(
    realm: &Url,
    service: Option<&str>,
    scopes: &[String],
    credential: Option<&DockerCredential>,
) -> Request {
    let service = service.map(|service| ("service", service));
    if let Some(IdentityToken(token)) = credential {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("grant_type", "refresh_token"),
                ("refresh_token", token),
                ("client_id", "relproof"),
            ])
            .extend_pairs(service)
            .append_pair("scope", &scopes.join(" "))
            .finish();
        let request = Request::new(Method::POST, realm.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        return request.bytes(form.into());
    }
    let mut url = realm.clone();
    url.query_pairs_mut()
        .extend_pairs(service)
        .extend_pairs(scopes.iter().map(|scope| ("scope", scope)));
    Request::get(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bearer_challenge_is_found_among_others_with_commas_in_its_values() {
        let header = r#"Basic realm="a,b", BEARER Realm="https://t/x?y=1",service=reg, scope="repository:a:pull,push""#;
        let (realm, scope) = ("https://t/x?y=1".into(), "repository:a:pull,push".into());
        assert_eq!(
            Challenge::parse(header),
            Some(Challenge::Bearer {
                realm,
                service: Some("reg".into()),
                scope
            })
        );
        assert_eq!(
            Challenge::parse(r#"Basic realm="Bearer""#),
            Some(Challenge::Basic)
        );
        assert_eq!(Challenge::parse("Negotiate"), None);
    }
}
