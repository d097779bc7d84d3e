//! The mistakes in a scenario that its types allow, above all those that let it pass by accident.

use http::Method;
use http::header::AUTHORIZATION;
use http::uri::PathAndQuery;

use super::format::{Apply, Definition, Expectation, Http, NoWrites, SetupStep, Step};
use super::manifests::is_identified;
use super::step::{Operation, SetupAction};
use crate::fault::Result;
use crate::oci::Digest;
use crate::yaml::{self, File};

/// What is wrong with a step, in words for its author.
type Mistake = &'static str;

pub fn validate(definition: &Definition, file: &File) -> Result<()> {
    if definition.name.trim().is_empty() {
        return Err(file.error_on("schema", "a scenario needs a `name`"));
    }
    let install = &definition.install;
    if !install.manifests.is_empty() && install.overlay.is_some() {
        return Err(file.error_on("overlay", "give `manifests` or `overlay`, not both"));
    }
    for step in &definition.setup {
        validate_setup_step(step, file)?;
    }
    let mut validator = StepValidator {
        definition,
        file,
        remembered: Vec::new(),
    };
    validator.steps(&definition.before_upgrade)?;
    validator.steps(&definition.steps)
}

fn validate_setup_step(step: &SetupStep, file: &File) -> Result<()> {
    match step.action() {
        None => Err(file.error_on("setup", "each set-up step has exactly one key")),
        Some(SetupAction::Download(download)) if !is_sha256(&download.sha256) => {
            Err(file.error_on("sha256", "give 64 hex digits, as `sha256sum` prints"))
        }
        Some(SetupAction::Image(image))
            if image.name.is_none() && image.reference.0.name().is_none() =>
        {
            Err(file.error_on("image", "an image from disk needs its name in `as`"))
        }
        Some(_) => Ok(()),
    }
}

fn is_sha256(hex: &str) -> bool {
    format!("sha256:{hex}").parse::<Digest>().is_ok()
}

struct StepValidator<'a> {
    definition: &'a Definition,
    file: &'a File,
    /// The objects of the `remember` steps so far.
    remembered: Vec<&'a str>,
}

impl<'a> StepValidator<'a> {
    fn steps(&mut self, steps: &'a [Step]) -> Result<()> {
        for (number, step) in (1..).zip(steps) {
            self.step(number, step)?;
        }
        Ok(())
    }

    fn step(&mut self, number: usize, step: &'a Step) -> Result<()> {
        let file = self.file;
        let error = |key: &str, mistake: Mistake| {
            let message = format!("step {number} ({}): {mistake}", step.title());
            file.error_on(step.name.as_deref().unwrap_or(key), &message)
        };
        let Some(operation) = step.operation() else {
            return Err(error("steps", "a step has exactly one action or assertion"));
        };
        self.objects(operation.objects())?;
        self.operation(operation)
            .map_err(|mistake| error(operation.key(), mistake))?;

        if let Operation::Remember(remember) = operation {
            self.remembered.push(&remember.object);
        }
        match operation.span() {
            Some(span) => self.steps(span.steps),
            None => Ok(()),
        }
    }

    fn objects(&self, names: &[String]) -> Result<()> {
        let selectors = &self.definition.objects;
        let Some(name) = names.iter().find(|name| !selectors.contains_key(*name)) else {
            return Ok(());
        };
        let known: Vec<&str> = selectors.keys().map(String::as_str).collect();
        let message = yaml::unknown("object", name, &known);
        Err(self.file.error_on(name, &message))
    }

    fn operation(&self, operation: Operation) -> Result<(), Mistake> {
        if let Some(span) = operation.span() {
            require(
                span.is_stated(),
                "say how long it holds, with `for` or `during`",
            )?;
        }
        match operation {
            Operation::Apply(apply) => self.apply(apply),
            Operation::Run(run) => require(!run.command.is_empty(), "`command` is empty"),
            Operation::Http(http) => self.http(http),
            Operation::Quiet(no_writes) => quiet(no_writes),
            Operation::Unchanged(no_writes) => names_objects(no_writes),
            Operation::Eventually(expectation) => eventually(expectation),
            Operation::Always(expectation) => always(expectation),
            Operation::Never(expectation) => never(expectation),
            Operation::Exactly(expectation) => exactly(expectation),
            Operation::Recreated(recreated) => require(
                self.remembered.contains(&recreated.object.as_str()),
                "no earlier step remembers this object",
            ),
            Operation::Patch(_)
            | Operation::Status(_)
            | Operation::AddFinalizer(_)
            | Operation::RemoveFinalizer(_)
            | Operation::Delete(_)
            | Operation::Remember(_)
            | Operation::Gone(_) => Ok(()),
        }
    }

    fn http(&self, http: &Http) -> Result<(), Mistake> {
        let selector = &self.definition.objects[&http.object];
        let is_target =
            selector.api_version == "v1" && matches!(&*selector.kind, "Service" | "Pod");
        require(is_target, "`http` needs a selection of Services or pods")?;
        let is_port = http
            .port
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-');
        require(
            is_port && !http.port.is_empty(),
            "`port` is a number or a name",
        )?;
        require(
            http.method() != Method::HEAD,
            "with no body, the API server's own error would pass for an answer; use GET",
        )?;
        let path = http.path();
        let is_path = path.starts_with('/') && path.parse::<PathAndQuery>().is_ok();
        require(
            is_path && !path.split(['/', '?']).any(|part| part == ".."),
            "`path` starts with `/`, is percent-encoded, and has no `..`",
        )?;
        let headers = http
            .header_map()
            .ok_or("a header has characters that HTTP does not allow")?;
        require(
            !headers.contains_key(AUTHORIZATION),
            "the API server keeps `Authorization` for itself; use a `run` step",
        )?;
        require(
            http.expect.contains.as_deref() != Some(""),
            "every body contains the empty text",
        )
    }

    fn apply(&self, apply: &Apply) -> Result<(), Mistake> {
        let sources = [
            apply.object.is_some(),
            apply.file.is_some(),
            !apply.manifests.is_empty(),
        ];
        let given = sources.iter().filter(|is_given| **is_given).count();
        require(given == 1, "give one of `object`, `file` and `manifests`")?;
        match &apply.object {
            Some(object) => require(
                self.definition.objects[object].name.is_some(),
                "an object to apply needs a `name` in its selector",
            )?,
            None => require(apply.with.is_empty(), "`with` goes with `object`")?,
        }
        require(
            apply.manifests.iter().all(is_identified),
            "each manifest needs apiVersion, kind and metadata.name",
        )
    }
}

fn require(holds: bool, mistake: Mistake) -> Result<(), Mistake> {
    if holds { Ok(()) } else { Err(mistake) }
}

fn quiet(no_writes: &NoWrites) -> Result<(), Mistake> {
    names_objects(no_writes)?;
    require(
        no_writes.time.is_some() && no_writes.during.is_empty(),
        "`quiet` takes `for`, and no `during`",
    )
}

fn eventually(expectation: &Expectation) -> Result<(), Mistake> {
    require(
        !expectation.span().is_stated(),
        "`eventually` takes `within`, not `for` or `during`",
    )?;
    has_no_times(expectation)?;
    is_of_event_or_state(expectation)?;
    has_a_real_status(expectation)
}

fn always(expectation: &Expectation) -> Result<(), Mistake> {
    has_no_within(expectation)?;
    require(
        expectation.event.is_none(),
        "an event cannot hold always: use `exactly` or `never`",
    )?;
    has_no_times(expectation)?;
    has_a_real_status(expectation)
}

fn never(expectation: &Expectation) -> Result<(), Mistake> {
    has_no_within(expectation)?;
    require(
        describes_a_state(expectation) || expectation.event.is_some(),
        "say what must never be so; for absence, write `always` with `count: 0`",
    )?;
    has_no_times(expectation)?;
    is_of_event_or_state(expectation)?;
    has_a_real_status(expectation)
}

fn exactly(expectation: &Expectation) -> Result<(), Mistake> {
    has_no_within(expectation)?;
    require(
        expectation.event.is_some() && expectation.times.is_some(),
        "`exactly` needs `event` and `times`",
    )?;
    is_of_event_or_state(expectation)
}

fn names_objects(no_writes: &NoWrites) -> Result<(), Mistake> {
    require(!no_writes.objects.is_empty(), "`objects` is empty")
}

fn has_no_within(expectation: &Expectation) -> Result<(), Mistake> {
    require(
        expectation.within.is_none(),
        "this takes `for` or `during`, not `within`",
    )
}

fn has_no_times(expectation: &Expectation) -> Result<(), Mistake> {
    require(expectation.times.is_none(), "`times` goes with `exactly`")
}

fn is_of_event_or_state(expectation: &Expectation) -> Result<(), Mistake> {
    require(
        expectation.event.is_none() || !describes_a_state(expectation),
        "assert an event and a state in steps of their own",
    )
}

fn has_a_real_status(expectation: &Expectation) -> Result<(), Mistake> {
    let condition = expectation.condition.as_ref();
    let Some(status) = condition.and_then(|condition| condition.status.as_ref()) else {
        return Ok(());
    };
    require(
        matches!(status.to_lowercase().as_str(), "true" | "false" | "unknown"),
        "a condition's status is True, False or Unknown",
    )
}

fn describes_a_state(expectation: &Expectation) -> bool {
    expectation.fields.is_some()
        || expectation.contains.is_some()
        || expectation.condition.is_some()
        || expectation.no_condition.is_some()
        || expectation.count.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;
    use crate::proof::fixtures::parse;

    /// The first mistake in one step.
    fn mistake(step: &str) -> Option<Mistake> {
        let definition = parse(
            "objects:
               one: {apiVersion: v1, kind: Pod, name: a}
               map: {apiVersion: v1, kind: ConfigMap}
               all: {apiVersion: v1, kind: Pod}",
        );
        let file = File::new("scenario.yaml".as_ref(), b"name: a", &Limits::default()).unwrap();
        let validator = StepValidator {
            definition: &definition,
            file: &file,
            remembered: vec!["one"],
        };
        let step: Step = parse(step);
        validator.operation(step.operation().unwrap()).err()
    }

    #[test]
    fn sound_steps_have_no_mistake() {
        for step in [
            "apply: {object: one, with: {a: b}}",
            "quiet: {objects: [one], for: 1s}",
            "recreated: {object: one}",
            "http: {object: all, port: 80, path: '/a?b=..c', headers: {Host: a}, expect: {status: 404}}",
            "eventually: {object: one, condition: {type: A, status: 'True'}, within: 1s}",
            "always: {object: one, count: 0, for: 1s}",
            "never: {object: one, event: {}, during: [gone: {object: all}]}",
            "exactly: {object: one, event: {}, times: 1, for: 1s}",
        ] {
            assert_eq!(mistake(step), None, "{step}");
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for (step, words) in [
            ("apply: {}", "give one of"),
            ("apply: {object: one, file: a}", "give one of"),
            ("apply: {file: a, with: {a: b}}", "`with` goes with"),
            ("apply: {object: all}", "needs a `name`"),
            ("apply: {manifests: [kind: Pod]}", "each manifest needs"),
            ("run: {command: []}", "`command` is empty"),
            ("http: {object: map, port: 80}", "Services or pods"),
            ("http: {object: one, port: 80/a}", "`port`"),
            ("http: {object: one, port: 80, method: HEAD}", "use GET"),
            ("http: {object: one, port: 80, path: /../a}", "`path`"),
            ("http: {object: one, port: 80, path: a}", "`path`"),
            (
                "http: {object: one, port: 80, headers: {a b: c}}",
                "a header",
            ),
            (
                "http: {object: one, port: 80, headers: {authorization: c}}",
                "`Authorization`",
            ),
            (
                "http: {object: one, port: 80, expect: {contains: ''}}",
                "empty text",
            ),
            ("quiet: {objects: [one]}", "`quiet` takes"),
            ("unchanged: {objects: [], for: 1s}", "`objects` is empty"),
            ("unchanged: {objects: [one]}", "how long it holds"),
            ("recreated: {object: all}", "no earlier step"),
            ("eventually: {object: one, for: 1s}", "`eventually` takes"),
            ("eventually: {object: one, times: 1}", "`times` goes with"),
            (
                "eventually: {object: one, event: {}, count: 1}",
                "steps of their own",
            ),
            (
                "eventually: {object: one, condition: {type: A, status: Ok}}",
                "True, False",
            ),
            ("always: {object: one, for: 1s, within: 1s}", "not `within`"),
            (
                "always: {object: one, for: 1s, event: {}}",
                "cannot hold always",
            ),
            ("never: {object: one, for: 1s}", "what must never be so"),
            (
                "exactly: {object: one, for: 1s, event: {}}",
                "`exactly` needs",
            ),
        ] {
            let found = mistake(step).unwrap_or("no mistake");
            assert!(found.contains(words), "{step}: {found}");
        }
    }
}
