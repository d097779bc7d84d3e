//! The `http` step.

use std::time::Duration;

use http::{HeaderMap, Method};
use humantime::format_duration;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::expectation::NO_SUCH_OBJECT;
use super::format::{Answer, Http};
use super::selection::Selection;
use crate::fault::Result;
use crate::proof::cluster::object::{is_terminating, title, uid};
use crate::proof::cluster::{ProxyRequest, Reply, Session};
use crate::proof::halt::Halt;
use crate::report::Judgement;

const PAUSE: Duration = Duration::from_millis(250);

/// Asks until all that is selected has answered as expected.
pub async fn ask(
    step: &Http,
    mut selection: Selection<'_>,
    within: Duration,
    session: &Session<'_>,
) -> Result<(), Halt> {
    let deadline = Instant::now() + within;
    let mut answered: Vec<String> = Vec::new();
    loop {
        selection.move_to_end(&session.watches.log());
        let live: Vec<&Value> = selection
            .objects()
            .filter(|it| !is_terminating(it))
            .collect();
        let next = live
            .iter()
            .find(|it| !answered.iter().any(|done| done == uid(it)));
        let (found, may_repeat) = match next {
            None if live.is_empty() => (NO_SUCH_OBJECT.into(), true),
            None => return Ok(()),
            Some(target) => {
                let reply = session.api.proxy(step.request(target)).await?;
                if step.expect.is_met_by(&reply) {
                    answered.push(uid(target).to_owned());
                    continue;
                }
                let may_repeat = step.method().is_safe() || matches!(reply, Reply::Undelivered(_));
                (
                    format!("{}: {}", title(target), describe(&reply)),
                    may_repeat,
                )
            }
        };
        if !may_repeat || Instant::now() > deadline {
            let (name, within) = (selection.name, format_duration(within));
            let failure =
                Judgement::failed(format!("{name} did not answer as expected within {within}"));
            return Err(failure.contrast(step.expect.describe(), found).into());
        }
        sleep(PAUSE).await;
    }
}

fn describe(reply: &Reply) -> String {
    match reply {
        Reply::Answer { status, body } => format!("status {status}, {body}"),
        Reply::Undelivered(why) => why.clone(),
        Reply::Unanswered => "no whole answer".into(),
    }
}

impl Http {
    /// `None` if one cannot be sent, which is never so in a loaded scenario.
    pub(super) fn header_map(&self) -> Option<HeaderMap> {
        let pairs = self.headers.iter();
        pairs
            .map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)))
            .collect()
    }

    pub(super) fn path(&self) -> &str {
        self.path.as_deref().unwrap_or("/")
    }

    pub(super) fn method(&self) -> Method {
        self.method.clone().map_or(Method::GET, |method| method.0)
    }

    fn request<'a>(&'a self, target: &'a Value) -> ProxyRequest<'a> {
        ProxyRequest {
            target,
            scheme: if self.tls { "https" } else { "http" },
            port: &self.port,
            path: self.path(),
            method: self.method(),
            headers: self.header_map().unwrap_or_default(),
            body: &self.body,
        }
    }
}

impl Answer {
    fn is_met_by(&self, reply: &Reply) -> bool {
        let Reply::Answer { status, body } = reply else {
            return false;
        };
        let has_status = match self.status {
            Some(wanted) => wanted == *status,
            None => (200..300).contains(status),
        };
        has_status
            && self
                .contains
                .as_ref()
                .is_none_or(|text| body.contains(text))
    }

    fn describe(&self) -> String {
        let status = self
            .status
            .map_or("2xx".into(), |status| status.to_string());
        match &self.contains {
            Some(text) => format!("status {status}, with `{text}` in the body"),
            None => format!("status {status}"),
        }
    }
}
