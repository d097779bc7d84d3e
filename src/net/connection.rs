//! Turns what went wrong with a connection into a failure of the right kind.

use std::error::Error;
use std::io;

use rustls::InvalidMessage;
use url::Url;

use super::failure::{Failure, FailureKind};
use super::urls::address;
use crate::fault::{Fault, with_causes};
use crate::text::without_url_secrets;

pub fn stalled(url: &Url) -> Failure {
    let fault = Fault::unknown(format!("{} stopped answering", address(url)));
    Failure::new(FailureKind::Connection, fault)
}

pub fn dripping(url: &Url) -> Failure {
    let fault = Fault::unknown(format!("{} sends next to nothing", address(url)));
    Failure::new(FailureKind::Connection, fault)
}

pub fn broken(url: &Url, error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let host = address(url);
    let fault = Fault::unknown(format!(
        "the connection to {host} failed: {}",
        explain(&error)
    ));
    match tls_cause(&error) {
        Some(rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented) => {
            let remedy =
                "If the server has a private certificate authority, give it with --ca-file.";
            Failure::new(FailureKind::Certificate, fault.remedy(remedy))
        }
        Some(rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType)) => {
            let remedy =
                format!("It seems not to speak TLS. If that is meant, give --plain-http {host}.");
            Failure::new(FailureKind::Permanent, fault.remedy(remedy))
        }
        _ => Failure::new(FailureKind::Connection, fault),
    }
}

/// The error and its causes, less the words with which every one of them begins.
fn explain(error: &reqwest::Error) -> String {
    without_url_secrets(&with_causes(error))
        .replace("error sending request: ", "")
        .replace("client error (Connect): ", "")
}

fn tls_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    std::iter::successors(Some(error), |error| direct_cause(*error))
        .find_map(|cause| cause.downcast_ref())
}

/// An `io::Error` leaves the error that it wraps out of its chain of sources.
fn direct_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}
