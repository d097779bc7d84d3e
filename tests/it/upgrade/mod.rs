//! The release does not break those who run the one before.

mod charts;
mod crds;
mod finding;
mod images;
mod immutable;

use crate::objects::{ONLY_OBJECTS, chart_with, verify_in};
use crate::support::*;

const EARLIER: &str = "1.3.0";

/// From one file of plain manifests to another.
pub fn upgrade(before: &[Value], after: &[Value]) -> Ran {
    let sandbox = sandbox();
    sandbox
        .write("old.yaml", stream(before))
        .write("new.yaml", stream(after));
    verify_in(&sandbox, "--manifests new.yaml --previous old.yaml")
}

fn at(version: &str, image: Image) -> Vec<Image> {
    vec![image.label(VERSION_LABEL, version)]
}

fn compared_with(ran: &Ran) -> &str {
    ran.report["comparison"]["previous"].as_str().unwrap_or("")
}

/// What the report says has changed of this.
fn change<'a>(ran: &'a Ran, topic: &str) -> &'a Value {
    let changes = ran.report["comparison"]["changes"].as_array().unwrap();
    let found = changes.iter().find(|change| change["topic"] == topic);
    found.unwrap_or(&Value::Null)
}

/// The path of each GET that was sent more than once.
fn read_twice(server: &Server) -> Vec<String> {
    let mut paths: Vec<String> = server
        .requests()
        .into_iter()
        .filter(|request| request.method == "GET")
        .map(|request| request.path)
        .collect();
    paths.sort();
    let repeats = paths.windows(2).filter(|pair| pair[0] == pair[1]);
    repeats.map(|pair| pair[0].clone()).collect()
}
