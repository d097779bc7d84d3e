//! Questions about a URL.

use url::{Host, Url};

use crate::fault::{Fault, Result};

/// A host and port, without the path and query, which may hold a signature.
pub fn address(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    match url.port() {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    }
}

/// Whether what is sent there is hidden from the network.
pub fn may_carry_secrets(url: &Url) -> bool {
    uses_tls(url) || is_loopback(url)
}

pub fn without_login(url: &Url) -> Url {
    let mut bare = url.clone();
    // These fail only for a URL that cannot have a login.
    let _ = bare.set_username("");
    let _ = bare.set_password(None);
    bare
}

pub fn uses_tls(url: &Url) -> bool {
    url.scheme() == "https"
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Where a location leads that the server at `base` gave.
pub fn resolve(base: &Url, location: &str) -> Result<Url> {
    base.join(location)
        .map_err(|error| Fault::unknown(format!("{} gave a bad location: {error}", address(base))))
}
