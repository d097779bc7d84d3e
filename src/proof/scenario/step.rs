//! What one step does, and the mistakes in it that would let it pass by accident.

use super::format::{
    Apply, Change, Command, Definition, Delete, Expectation, Finalizer, Step, Stillness, Time, Wait,
};
use crate::fault::Result;
use crate::text::list;
use crate::yaml::{self, File};

#[derive(Debug, Clone, Copy)]
pub enum Act<'a> {
    Apply(&'a Apply),
    Patch(&'a Change),
    Status(&'a Change),
    AddFinalizer(&'a Finalizer),
    RemoveFinalizer(&'a Finalizer),
    Delete(&'a Delete),
    Run(&'a Command),
    Remember(&'a Wait),
    Quiet(&'a Stillness),
    Eventually(&'a Expectation),
    Always(&'a Expectation),
    Never(&'a Expectation),
    Exactly(&'a Expectation),
    Unchanged(&'a Stillness),
    Recreated(&'a Wait),
    Gone(&'a Wait),
}

impl Step {
    /// Its key and what it does. `None` unless it has exactly one.
    pub fn act(&self) -> Option<(&'static str, Act<'_>)> {
        let all = [
            ("apply", self.apply.as_ref().map(Act::Apply)),
            ("patch", self.patch.as_ref().map(Act::Patch)),
            ("status", self.status.as_ref().map(Act::Status)),
            (
                "addFinalizer",
                self.add_finalizer.as_ref().map(Act::AddFinalizer),
            ),
            (
                "removeFinalizer",
                self.remove_finalizer.as_ref().map(Act::RemoveFinalizer),
            ),
            ("delete", self.delete.as_ref().map(Act::Delete)),
            ("run", self.run.as_ref().map(Act::Run)),
            ("remember", self.remember.as_ref().map(Act::Remember)),
            ("quiet", self.quiet.as_ref().map(Act::Quiet)),
            ("eventually", self.eventually.as_ref().map(Act::Eventually)),
            ("always", self.always.as_ref().map(Act::Always)),
            ("never", self.never.as_ref().map(Act::Never)),
            ("exactly", self.exactly.as_ref().map(Act::Exactly)),
            ("unchanged", self.unchanged.as_ref().map(Act::Unchanged)),
            ("recreated", self.recreated.as_ref().map(Act::Recreated)),
            ("gone", self.gone.as_ref().map(Act::Gone)),
        ];
        let mut given = all.into_iter().filter_map(|(key, act)| Some((key, act?)));
        given.next().filter(|_| given.next().is_none())
    }

    pub fn title(&self) -> String {
        let made_up = || {
            self.act().map(|(key, act)| {
                format!("{key} {}", list(act.objects()))
                    .trim_end()
                    .to_owned()
            })
        };
        self.name.clone().or_else(made_up).unwrap_or_default()
    }
}

impl<'a> Act<'a> {
    pub fn objects(self) -> &'a [String] {
        match self {
            Self::Apply(apply) => apply.object.as_slice(),
            Self::Run(_) => &[],
            Self::Quiet(stillness) | Self::Unchanged(stillness) => &stillness.objects,
            Self::Patch(Change { object, .. })
            | Self::Status(Change { object, .. })
            | Self::AddFinalizer(Finalizer { object, .. })
            | Self::RemoveFinalizer(Finalizer { object, .. })
            | Self::Delete(Delete { object, .. })
            | Self::Remember(Wait { object, .. })
            | Self::Recreated(Wait { object, .. })
            | Self::Gone(Wait { object, .. })
            | Self::Eventually(Expectation { object, .. })
            | Self::Always(Expectation { object, .. })
            | Self::Never(Expectation { object, .. })
            | Self::Exactly(Expectation { object, .. }) => std::slice::from_ref(object),
        }
    }

    /// The steps and then the time over which it has to hold, if it is that kind of assertion.
    pub fn span(self) -> Option<(&'a [Step], Option<&'a Time>)> {
        match self {
            Self::Always(it) | Self::Never(it) | Self::Exactly(it) => {
                Some((&it.during, it.time.as_ref()))
            }
            Self::Unchanged(it) => Some((&it.during, it.time.as_ref())),
            _ => None,
        }
    }

    /// Whether its failing says something about the release's behaviour. A command may be a whole test suite.
    pub fn is_assertion(self) -> bool {
        self.span().is_some()
            || matches!(
                self,
                Self::Run(_)
                    | Self::Quiet(_)
                    | Self::Eventually(_)
                    | Self::Recreated(_)
                    | Self::Gone(_)
            )
    }

    fn mistake(self, definition: &Definition, remembered: &[String]) -> Option<&'static str> {
        let is_nameless = |object: &String| {
            definition
                .objects
                .get(object)
                .is_some_and(|selector| selector.name.is_none())
        };
        let has_state = |it: &Expectation| {
            it.fields.is_some()
                || it.condition.is_some()
                || it.no_condition.is_some()
                || it.count.is_some()
        };
        Some(match self {
            _ if self
                .span()
                .is_some_and(|(steps, time)| steps.is_empty() && time.is_none()) =>
            {
                "say how long it holds, with `for` or `during`"
            }
            Self::Apply(it)
                if [
                    it.object.is_some(),
                    it.file.is_some(),
                    !it.manifests.is_empty(),
                ]
                .iter()
                .filter(|given| **given)
                .count()
                    != 1 =>
            {
                "give one of `object`, `file` and `manifests`"
            }
            Self::Apply(it) if it.object.is_none() && !it.with.is_empty() => {
                "`with` goes with `object`"
            }
            Self::Apply(it) if it.object.as_ref().is_some_and(is_nameless) => {
                "an object to apply needs a `name` in its selector"
            }
            Self::Apply(it) if !it.manifests.iter().all(super::is_named) => {
                "each manifest needs apiVersion, kind and metadata.name"
            }
            Self::Run(it) if it.command.is_empty() => "`command` is empty",
            Self::Quiet(it) | Self::Unchanged(it) if it.objects.is_empty() => "`objects` is empty",
            Self::Quiet(it) if it.time.is_none() || !it.during.is_empty() => {
                "`quiet` takes `for`, and no `during`"
            }
            Self::Recreated(it) if !remembered.contains(&it.object) => {
                "no earlier step remembers this object"
            }
            Self::Eventually(it) if it.time.is_some() || !it.during.is_empty() => {
                "`eventually` takes `within`, not `for` or `during`"
            }
            Self::Always(it) | Self::Never(it) | Self::Exactly(it) if it.within.is_some() => {
                "this takes `for` or `during`, not `within`"
            }
            Self::Always(it) if it.event.is_some() => {
                "an event cannot hold always: use `exactly` or `never`"
            }
            Self::Never(it) if !has_state(it) && it.event.is_none() => {
                "say what must never be so; for absence, write `always` with `count: 0`"
            }
            Self::Exactly(it) if it.event.is_none() || it.times.is_none() => {
                "`exactly` needs `event` and `times`"
            }
            Self::Eventually(it) | Self::Always(it) | Self::Never(it) if it.times.is_some() => {
                "`times` goes with `exactly`"
            }
            Self::Eventually(it) | Self::Never(it) | Self::Exactly(it)
                if it.event.is_some() && has_state(it) =>
            {
                "assert an event and a state in steps of their own"
            }
            Self::Eventually(it) | Self::Always(it) | Self::Never(it)
                if it
                    .condition
                    .iter()
                    .flat_map(|condition| &condition.status)
                    .any(|status| {
                        !["true", "false", "unknown"].contains(&status.to_lowercase().as_str())
                    }) =>
            {
                "a condition's status is True, False or Unknown"
            }
            _ => return None,
        })
    }
}

pub fn validate(
    steps: &[Step],
    definition: &Definition,
    file: &File,
    remembered: &mut Vec<String>,
) -> Result<()> {
    let known: Vec<&str> = definition.objects.keys().map(String::as_str).collect();
    for (place, step) in steps.iter().enumerate() {
        let complain = |word: &str, why: &str| {
            file.error_on(
                step.name.as_deref().unwrap_or(word),
                &format!("step {} ({}): {why}", place + 1, step.title()),
            )
        };
        let (key, act) = step
            .act()
            .ok_or_else(|| complain("steps", "a step has exactly one action or assertion"))?;
        if let Some(object) = act
            .objects()
            .iter()
            .find(|object| !known.contains(&object.as_str()))
        {
            return Err(file.error_on(object, &yaml::unknown("object", object, &known)));
        }
        if let Some(why) = act.mistake(definition, remembered) {
            return Err(complain(key, why));
        }
        if let Act::Remember(it) = act {
            remembered.push(it.object.clone());
        }
        validate(
            act.span().map_or(&[], |(steps, _)| steps),
            definition,
            file,
            remembered,
        )?;
    }
    Ok(())
}
