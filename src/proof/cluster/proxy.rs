//! An HTTP request to a Service or a pod, by way of the API server. It arrives at the pod's own
//! address, as one from another pod would.

use std::time::Duration;

use http::{HeaderMap, Method};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::Client;
use serde_json::Value;

use super::object::{self, text};
use super::request::ApiError;
use crate::fault::{Fault, Result};

const LARGEST_BODY_MIB: usize = 16;
const ANSWERS_WITHIN: Duration = Duration::from_secs(30);
/// What the API server says when it has found nothing to pass a request to.
const NOBODY_ANSWERS: [&str; 5] = [
    "error trying to reach service",
    "no endpoints available",
    "no service port",
    "address not allowed",
    "does not have a host assigned",
];

pub struct ProxyRequest<'a> {
    /// A Service or a pod.
    pub target: &'a Value,
    pub scheme: &'a str,
    /// A number, or a name that the target gives it.
    pub port: &'a str,
    /// With its query.
    pub path: &'a str,
    pub method: Method,
    pub headers: HeaderMap,
    pub body: &'a str,
}

pub enum Reply {
    Answer {
        status: u16,
        body: String,
    },
    /// The request was not delivered, for this reason.
    Undelivered(String),
    /// It may have been delivered, but no whole answer came in time.
    Unanswered,
}

pub(super) async fn send(request: ProxyRequest<'_>, client: &Client) -> Result<Reply> {
    let exchange = tokio::time::timeout(ANSWERS_WITHIN, exchange(request, client));
    exchange.await.unwrap_or(Ok(Reply::Unanswered))
}

async fn exchange(request: ProxyRequest<'_>, client: &Client) -> Result<Reply> {
    let mut sent = http::Request::new(request.body.as_bytes().to_vec().into());
    let Some(url) = url(&request) else {
        return Ok(Reply::Undelivered(format!(
            "it has no port {}",
            request.port
        )));
    };
    let url = url.parse();
    *sent.uri_mut() =
        url.map_err(|_| Fault::unknown("its port or its path cannot be put in a URL"))?;
    *sent.method_mut() = request.method;
    *sent.headers_mut() = request.headers;
    let response = client
        .send(sent)
        .await
        .map_err(|error| ApiError::from(error).fault)?;

    let status = response.status().as_u16();
    let body = Limited::new(response.into_body(), LARGEST_BODY_MIB << 20);
    match body.collect().await {
        Ok(body) => interpret(
            status,
            String::from_utf8_lossy(&body.to_bytes()).into_owned(),
        ),
        Err(error) if error.is::<LengthLimitError>() => Err(Fault::unknown(format!(
            "the answer is over {LARGEST_BODY_MIB} MiB"
        ))),
        Err(_) => Ok(Reply::Unanswered),
    }
}

/// `None` for a pod that has no such port.
fn url(request: &ProxyRequest) -> Option<String> {
    let ProxyRequest {
        target,
        scheme,
        path,
        ..
    } = request;
    let (resource, port) = match object::kind(target) {
        "Service" => ("services", request.port.to_owned()),
        _ => ("pods", port_of_pod(target, request.port)?.to_string()),
    };
    let namespace = object::namespace(target).unwrap_or_default();
    let name = object::name(target);
    Some(format!(
        "/api/v1/namespaces/{namespace}/{resource}/{scheme}:{name}:{port}/proxy{path}"
    ))
}

/// The API server looks up the name of a Service's port, but not of a pod's.
fn port_of_pod(pod: &Value, port: &str) -> Option<u64> {
    let containers = object::items(&pod["spec"]["containers"]);
    let mut ports = containers.flat_map(|container| object::items(&container["ports"]));
    let named = ports.find(|declared| declared["name"] == port);
    named.map_or(port.parse().ok(), |named| named["containerPort"].as_u64())
}

/// The API server's own refusal must never pass for the target's answer.
fn interpret(status: u16, body: String) -> Result<Reply> {
    let parsed: Value = serde_json::from_str(&body).unwrap_or_default();
    if parsed["kind"] != "Status" || parsed["status"] != "Failure" {
        return Ok(Reply::Answer { status, body });
    }
    let message = text(&parsed["message"]);
    let is_about_target =
        ["services", "pods", "endpoints"].contains(&text(&parsed["details"]["kind"]));
    if status == 403 && is_about_target {
        return Err(Fault::unknown(format!(
            "the API server answered 403: {message}"
        )));
    }
    if is_about_target || NOBODY_ANSWERS.iter().any(|words| message.contains(words)) {
        return Ok(Reply::Undelivered(message.to_owned()));
    }
    Ok(Reply::Answer { status, body })
}
