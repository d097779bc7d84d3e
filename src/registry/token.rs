//! Docker's token protocol: what to ask a token server, and how to read its answer.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use docker_credential::DockerCredential;
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use serde::Deserialize;
use url::Url;

use crate::fault::{Fault, Result};
use crate::net::{self, Request};

/// The protocol's default.
const DEFAULT_LIFETIME_SECONDS: u64 = 60;
const LONGEST_LIFETIME_SECONDS: u64 = 24 * 60 * 60;

pub struct TokenRequest {
    pub realm: Url,
    pub request: Request,
    pub authorization: Option<HeaderValue>,
}

impl TokenRequest {
    /// The credential is left out where the network could read it.
    pub fn new(
        realm: &str,
        service: Option<&str>,
        scopes: &[String],
        credential: Option<&DockerCredential>,
    ) -> Result<Self> {
        let realm = Url::parse(realm)
            .map_err(|_| Fault::unknown("the registry names a token server that is not a URL"))?;
        let credential = credential.filter(|_| net::may_carry_secrets(&realm));
        let request = match credential {
            Some(DockerCredential::IdentityToken(token)) => by_form(&realm, service, scopes, token),
            _ => by_query(&realm, service, scopes),
        };
        Ok(Self {
            realm,
            request,
            authorization: basic_authorization(credential)?,
        })
    }
}

/// An identity token is an OAuth 2 refresh token.
fn by_form(realm: &Url, service: Option<&str>, scopes: &[String], token: &str) -> Request {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    form.append_pair("grant_type", "refresh_token");
    form.append_pair("refresh_token", token);
    form.append_pair("client_id", "relproof");
    if let Some(service) = service {
        form.append_pair("service", service);
    }
    form.append_pair("scope", &scopes.join(" "));
    Request::new(Method::POST, realm.clone())
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .bytes(form.finish().into())
}

fn by_query(realm: &Url, service: Option<&str>, scopes: &[String]) -> Request {
    let mut url = realm.clone();
    if let Some(service) = service {
        url.query_pairs_mut().append_pair("service", service);
    }
    for scope in scopes {
        url.query_pairs_mut().append_pair("scope", scope);
    }
    Request::get(url)
}

/// `None` unless the credential is a password.
pub fn basic_authorization(credential: Option<&DockerCredential>) -> Result<Option<HeaderValue>> {
    let Some(DockerCredential::UsernamePassword(user, password)) = credential else {
        return Ok(None);
    };
    let encoded = BASE64.encode(format!("{user}:{password}"));
    net::authorization("Basic", &encoded).map(Some)
}

/// Has no `Debug`, since it is a secret.
pub struct Token {
    pub value: String,
    pub lifetime: Duration,
}

#[derive(Deserialize)]
struct Fields {
    token: Option<String>,
    access_token: Option<String>,
    /// Of any type, so that an odd one does not cost the token.
    #[serde(default)]
    expires_in: serde_json::Value,
}

impl Token {
    pub fn parse(body: &[u8]) -> Option<Self> {
        let fields: Fields = serde_json::from_slice(body).ok()?;
        let mut values = [fields.token, fields.access_token].into_iter().flatten();
        let seconds = match fields.expires_in.as_u64() {
            None | Some(0) => DEFAULT_LIFETIME_SECONDS,
            Some(seconds) => seconds.min(LONGEST_LIFETIME_SECONDS),
        };
        Some(Self {
            value: values.find(|value| !value.is_empty())?,
            lifetime: Duration::from_secs(seconds),
        })
    }
}
