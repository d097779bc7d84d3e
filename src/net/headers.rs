//! Reading and making the headers that more than one caller needs.

use reqwest::Response;
use reqwest::header::{AsHeaderName, CONTENT_TYPE, HeaderMap, HeaderValue, LINK};
use url::Url;

use crate::fault::{Fault, Result};

pub fn header(response: &Response, name: impl AsHeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn is_html(response: &Response) -> bool {
    header(response, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"))
}

/// An `Authorization` value, marked so that it is never printed.
pub fn authorization(scheme: &str, secret: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(&format!("{scheme} {}", secret.trim()))
        .map_err(|_| Fault::unknown("a token holds characters that HTTP does not allow"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// Where the response's `rel="next"` link leads.
pub fn next_page(response: &Response) -> Option<Url> {
    response.url().join(next_link(response.headers())?).ok()
}

/// The parse_link_header crate is not used, because it refuses a target that is relative to the
/// page or holds a comma, and a list would then end early.
fn next_link(headers: &HeaderMap) -> Option<&str> {
    let values = headers.get_all(LINK).iter();
    let links = values
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split('<'));
    let (target, _parameters) = links
        .filter_map(|link| link.split_once('>'))
        .find(|(_target, parameters)| has_rel_next(parameters))?;
    Some(target)
}

fn has_rel_next(parameters: &str) -> bool {
    let unquoted = parameters.replace(['"', ' '], "");
    unquoted.split([';', ',']).any(|part| part == "rel=next")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_of(value: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(LINK, value.parse().unwrap())]);
        next_link(&headers).map(str::to_owned)
    }

    #[test]
    fn the_next_link_is_found_among_others_whatever_its_target_holds() {
        for target in ["https://a/b?n=1", "list?last=1", "?last=a,b;c", "/l?more"] {
            let value = format!(r#"</first>; rel="prev", <{target}>; rel="next", </z>; rel=last"#);
            assert_eq!(next_of(&value).as_deref(), Some(target));
        }
        assert_eq!(next_of(r#"</first>; rel="prev""#), None);
    }
}
