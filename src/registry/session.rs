//! Answering a registry's challenge for one repository, with a token or a password.

use std::collections::BTreeSet;
use std::sync::Arc;

use docker_credential::DockerCredential;
use reqwest::StatusCode;
use reqwest::header::HeaderValue;
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use super::challenge::{Challenge, TokenChallenge};
use super::credentials::{self, Login};
use super::host::Host;
use super::token::{Token, TokenRequest, basic_authorization};
use crate::fault::{Fault, Result};
use crate::net::{self, Failure};
use crate::oci::Name;

const LONGEST_TOKEN_REPLY: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Pull,
    Push,
    /// Pull, as a stranger would. What is denied to a stranger counts as missing.
    Anonymous,
}

impl Access {
    pub(super) fn for_reading(self) -> Self {
        match self {
            Self::Pull | Self::Push => Self::Pull,
            Self::Anonymous => Self::Anonymous,
        }
    }
}

/// What one request presents.
#[derive(Clone, Default)]
pub struct Authorization {
    pub header: Option<HeaderValue>,
    /// How many logins led to this one, which tells whether a refused one is already replaced.
    generation: u64,
}

/// One request at a time logs in, and those that waited share the outcome.
pub struct Session {
    name: Name,
    pub access: Access,
    host: Arc<Host>,
    login: OnceCell<Login>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    authorization: Authorization,
    renew_at: Option<Instant>,
    challenge: Option<Challenge>,
    /// All that challenges have named. Mounting a blob needs a scope for a second repository.
    scopes: BTreeSet<String>,
    last_failure: Option<FailedLogin>,
}

struct FailedLogin {
    at: Instant,
    fault: Fault,
}

impl State {
    fn has_token(&self) -> bool {
        self.renew_at.is_some()
    }

    fn needs_login(&self, now: Instant) -> bool {
        self.authorization.generation == 0 || self.renew_at.is_some_and(|at| at <= now)
    }
}

impl Session {
    pub fn new(name: &Name, access: Access, host: Arc<Host>) -> Self {
        Self {
            name: name.clone(),
            access,
            host,
            login: OnceCell::new(),
            state: Mutex::default(),
        }
    }

    /// What to present now. It logs in first if a challenge is known and no token is valid.
    pub async fn authorization(&self) -> Result<Authorization> {
        let asked_at = Instant::now();
        let mut state = self.state.lock().await;
        if state.needs_login(asked_at) {
            self.log_in(&mut state, asked_at).await?;
        }
        Ok(state.authorization.clone())
    }

    /// What to present in place of one that the registry met with this challenge.
    pub async fn replace(
        &self,
        refused: &Authorization,
        challenge: Challenge,
    ) -> Result<Authorization> {
        let asked_at = Instant::now();
        let mut state = self.state.lock().await;
        match &challenge {
            Challenge::Bearer(challenge) => state.scopes.extend(challenge.scopes.iter().cloned()),
            // Harbor asks for a password on a route that it lacks, and the token serves all others.
            Challenge::Basic if state.has_token() => return Ok(state.authorization.clone()),
            Challenge::Basic => {}
        }
        self.host.first_challenge.get_or_init(|| challenge.clone());
        state.challenge = Some(challenge);

        let is_still_current = refused.generation == state.authorization.generation;
        if is_still_current || state.needs_login(asked_at) {
            self.log_in(&mut state, asked_at).await?;
        }
        Ok(state.authorization.clone())
    }

    /// Does nothing while no challenge is known. A login that failed after `asked_at`, while the
    /// caller waited for the lock, is not tried again.
    async fn log_in(&self, state: &mut State, asked_at: Instant) -> Result<()> {
        let known = state.challenge.as_ref().or(self.host.first_challenge.get());
        let Some(challenge) = known.cloned() else {
            return Ok(());
        };
        if let Some(failure) = &state.last_failure
            && failure.at >= asked_at
        {
            return Err(failure.fault.clone());
        }
        let outcome = self.answer(&challenge, state).await;
        if let Err(fault) = &outcome {
            state.last_failure = Some(FailedLogin {
                at: Instant::now(),
                fault: fault.clone(),
            });
        }
        outcome
    }

    async fn answer(&self, challenge: &Challenge, state: &mut State) -> Result<()> {
        match challenge {
            Challenge::Basic => {
                state.authorization.header = basic_authorization(self.credential().await)?;
                state.renew_at = None;
            }
            Challenge::Bearer(challenge) => {
                let token = self.token(challenge, &state.scopes).await?;
                state.authorization.header = Some(net::authorization("Bearer", &token.value)?);
                // A little early, so that it does not expire on the way.
                state.renew_at = Some(Instant::now() + token.lifetime * 9 / 10);
            }
        }
        state.authorization.generation += 1;
        Ok(())
    }

    async fn token(&self, challenge: &TokenChallenge, named: &BTreeSet<String>) -> Result<Token> {
        let request = TokenRequest::new(
            &challenge.realm,
            challenge.service.as_deref(),
            &self.scopes(named),
            self.credential().await,
        )?;
        self.host.with_retries(|| self.try_token(&request)).await
    }

    /// This repository's scope for this kind of access, and those named for any other.
    fn scopes(&self, named: &BTreeSet<String>) -> Vec<String> {
        let own_prefix = format!("repository:{}:", self.name.repository);
        let actions = match self.access {
            Access::Push => "pull,push",
            Access::Pull | Access::Anonymous => "pull",
        };
        let others = named.iter().filter(|scope| !scope.starts_with(&own_prefix));
        let mut scopes = vec![format!("{own_prefix}{actions}")];
        scopes.extend(others.cloned());
        scopes
    }

    async fn try_token(&self, ask: &TokenRequest) -> Result<Token, Failure> {
        let http = &self.host.http;
        let sent = http.send(&ask.realm, &ask.request, ask.authorization.as_ref());
        let response = net::reject_transient(sent.await?).await?;
        let status = response.status();
        if !status.is_success() {
            let description = format!("the token server {}", net::describe(response).await);
            let fault = match status {
                StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.denied(description),
                _ => Fault::unknown(description),
            };
            return Err(fault.into());
        }
        let body = http.body(response, LONGEST_TOKEN_REPLY).await?;
        let token = body.and_then(|body| Token::parse(&body));
        let server = net::address(&ask.realm);
        token.ok_or_else(|| Failure::transient(format!("{server} sent no token")))
    }

    async fn credential(&self) -> Option<&DockerCredential> {
        if self.access == Access::Anonymous || !self.host.may_carry_secrets() {
            return None;
        }
        let login = self.login.get_or_init(|| credentials::find(&self.name));
        match login.await {
            Login::Found { credential, .. } => Some(credential),
            Login::Unusable { .. } | Login::Absent => None,
        }
    }

    /// The fault for a 401 or a 403, with a remedy that fits what was sent.
    pub fn denied(&self, description: String) -> Fault {
        if self.access == Access::Anonymous {
            return Fault::missing(description);
        }
        let host = &self.host.name;
        let remedy = match self.login.get() {
            Some(Login::Found { file, .. }) => format!(
                "Check the name, and that the login from {} may use {}.",
                file.display(),
                self.name
            ),
            Some(Login::Unusable { reason }) => {
                format!("No credentials were sent, because {reason}.")
            }
            _ if !self.host.may_carry_secrets() => {
                format!("Credentials are never sent over plain HTTP. Serve {host} over TLS.")
            }
            _ => format!("Check the name, or log in with `docker login {host}`."),
        };
        Fault::unknown(description).remedy(remedy)
    }
}
