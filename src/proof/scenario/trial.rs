//! A scenario by itself, for tests and the fuzzer.

use std::hint::black_box;

use serde_json::Value;

use super::format::Step;
use super::step::Operation;
use super::{load, paths};
use crate::fault::Result;
use crate::yaml::File;

/// Holds each expectation against the fields that it asks for. No file that it names is read.
pub fn try_without_cluster(file: &File) -> Result<()> {
    let mut definition = load::parse(file)?;
    paths::resolve(&mut definition, file.folder());
    try_steps(&definition.before_upgrade);
    try_steps(&definition.steps);
    Ok(())
}

fn try_steps(steps: &[Step]) {
    for step in steps {
        black_box(step.title());
        let expectations = [&step.eventually, &step.always, &step.never, &step.exactly];
        for expectation in expectations.into_iter().flatten() {
            let object = expectation.fields.clone().unwrap_or_default();
            black_box(expectation.holds_for(&Value::from(object)));
        }
        if let Some(span) = step.operation().and_then(Operation::span) {
            try_steps(span.steps);
        }
    }
}
