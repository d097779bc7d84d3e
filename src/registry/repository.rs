//! Sending a request for one repository, and logging in when the registry asks.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use futures::future::BoxFuture;
use reqwest::{Response, StatusCode};
use url::Url;

use super::challenge::Challenge;
use super::host::Host;
use super::lock::lock;
use super::not_found;
use super::session::{Access, Authorization, Session};
use crate::fault::{Fault, Result};
use crate::net::{self, Failure, Http, Request};
use crate::oci::{Name, Reference};

/// How often one request may lead to a login.
const MOST_LOGINS: usize = 3;
/// How many registries in a row may each redirect to the next.
const MOST_HOPS: usize = 3;
/// The header in which a registry names the digest of what it sends.
pub const CONTENT_DIGEST: &str = "docker-content-digest";

/// One repository of a registry, with one kind of access. The files beside this one add what can
/// be asked of it.
pub struct Repository {
    pub name: Name,
    pub(super) host: Arc<Host>,
    session: Session,
    /// How many registries redirected to it.
    hops: usize,
    /// Those in other registries that it has redirected to.
    onward: Mutex<HashMap<Name, Arc<Repository>>>,
    unresumable: Mutex<HashSet<String>>,
}

pub(super) enum Sent {
    Answered(Response),
    /// The registry asked for a login, which is now at hand. The request has to be sent again.
    LoggedIn,
}

impl Repository {
    pub(super) fn new(name: &Name, access: Access, host: Arc<Host>) -> Self {
        Self {
            name: name.clone(),
            session: Session::new(name, access, host.clone()),
            host,
            hops: 0,
            onward: Mutex::default(),
            unresumable: Mutex::default(),
        }
    }

    /// The paths of blobs whose parts did not fit together after a download was resumed.
    pub(super) fn unresumable(&self) -> MutexGuard<'_, HashSet<String>> {
        lock(&self.unresumable)
    }

    pub(super) fn http(&self) -> &Http {
        &self.host.http
    }

    pub(super) fn path(&self, rest: &str) -> String {
        format!("/v2/{}/{rest}", self.name.repository)
    }

    /// One attempt, logging in when challenged. Any status that is not transient is the caller's
    /// to read.
    pub(super) async fn send(&self, request: &Request) -> Result<Response, Failure> {
        let mut logins = 0;
        loop {
            match self.send_once(request, logins).await? {
                Sent::Answered(response) => return self.pass_on(request, response).await,
                Sent::LoggedIn => logins += 1,
            }
        }
    }

    /// Where a read was redirected to another registry that may want a login, sends it there as any
    /// request to that registry would be sent. This one's credentials stay here.
    fn pass_on<'a>(
        &'a self,
        request: &'a Request,
        response: Response,
    ) -> BoxFuture<'a, Result<Response, Failure>> {
        Box::pin(async move {
            // A stranger may be told that a private repository is absent.
            let may_want_login = matches!(
                response.status(),
                StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND
            );
            if may_want_login
                && !self.host.is_sender_of(&response)
                && let Some(request) = request.read_again_at(response.url())
                && let Some(onward) = self.onward_to(response.url())
            {
                self.http().discard(response).await;
                return onward.send(&request).await;
            }
            Ok(response)
        })
    }

    /// `None` for a URL that is no registry's, such as that of a store of blobs.
    fn onward_to(&self, url: &Url) -> Option<Arc<Self>> {
        let name = name_in(url).filter(|_| self.hops < MOST_HOPS)?;
        let new = || {
            let host = Host::at(&name.registry, url, self.host.http.clone());
            Arc::new(Self {
                hops: self.hops + 1,
                ..Self::new(&name, self.session.access.for_reading(), Arc::new(host))
            })
        };
        let mut onward = lock(&self.onward);
        Some(onward.entry(name.clone()).or_insert_with(new).clone())
    }

    /// `logins` is how often this request has led to a login already.
    pub(super) async fn send_once(
        &self,
        request: &Request,
        logins: usize,
    ) -> Result<Sent, Failure> {
        let _turn = self.host.wait_for_turn().await?;
        let presented = self.session.authorization().await?;
        let response = self.host.send(request, presented.header.as_ref()).await?;
        let Some(challenge) = self
            .challenge_to_answer(&response, &presented, logins)
            .await?
        else {
            return net::reject_transient(response).await.map(Sent::Answered);
        };
        let renewed = self.session.replace(&presented, challenge).await?;
        let was_refused_before = logins > 0 && renewed.header == presented.header;
        if renewed.header.is_none() || was_refused_before {
            return Ok(Sent::Answered(response));
        }
        self.http().discard(response).await;
        Ok(Sent::LoggedIn)
    }

    async fn challenge_to_answer(
        &self,
        response: &Response,
        presented: &Authorization,
        logins: usize,
    ) -> Result<Option<Challenge>, Failure> {
        let is_stranger = presented.header.is_none() && logins == 0;
        let may_log_in = self.host.is_sender_of(response) && logins < MOST_LOGINS;
        match response.status() {
            StatusCode::UNAUTHORIZED if may_log_in => Ok(Challenge::of(response)),
            // Some registries tell a stranger that a private repository is absent, and challenge
            // only at the root of their API.
            StatusCode::NOT_FOUND if is_stranger => self.host.root_challenge().await,
            _ => Ok(None),
        }
    }

    /// As `send`, for content. A proxy's or portal's page, sent with a success status, is not the
    /// release's content.
    pub(super) async fn read(&self, request: &Request) -> Result<Response, Failure> {
        let response = self.send(request).await?;
        let is_web_page =
            net::is_html(&response) && !response.headers().contains_key(CONTENT_DIGEST);
        if is_web_page && response.status().is_success() {
            let server = net::address(response.url());
            return Err(Failure::transient(format!("{server} sent a web page")));
        }
        Ok(response)
    }

    /// As `send`, for a request of which only the success matters.
    pub(super) async fn write(&self, request: &Request) -> Result<(), Failure> {
        let response = self.send(request).await?;
        self.expect_success(response).await
    }

    pub(super) async fn expect_success(&self, response: Response) -> Result<(), Failure> {
        if response.status().is_success() {
            return Ok(());
        }
        Err(self.refusal(response).await)
    }

    /// What an unwanted status means. Only a 404 says anything about the release.
    pub(super) async fn refusal(&self, response: Response) -> Failure {
        let status = response.status();
        let description = net::describe(response).await;
        let fault = match status {
            StatusCode::NOT_FOUND => not_found::missing(&description),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.session.denied(description),
            _ => Fault::unknown(description),
        };
        fault.into()
    }
}

/// The repository of a URL such as `https://HOST/v2/PATH/manifests/TAG`.
fn name_in(url: &Url) -> Option<Name> {
    let route = url.path().strip_prefix("/v2/")?;
    let path = route.rsplitn(3, '/').nth(2)?;
    let reference: Reference = format!("{}/{path}", net::address(url)).parse().ok()?;
    // A host with no dot or port would be read as a user of Docker Hub.
    Some(reference.name).filter(|name| name.repository == path)
}
